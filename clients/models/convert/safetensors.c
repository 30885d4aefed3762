#include "safetensors.h"

#include "gguf/byte_order.h"
#include "gguf/header.h"
#include "support/failure.h"
#include "support/json.h"
#include "system/system.h"

#include <stdlib.h>
#include <unistd.h>

static uint32_t known_type(const char *dtype) {
    return strcmp(dtype, "F32") == 0    ? TENON_TYPE_F32
           : strcmp(dtype, "F16") == 0  ? TENON_TYPE_F16
           : strcmp(dtype, "BF16") == 0 ? TENON_TYPE_BF16
           : strcmp(dtype, "U8") == 0   ? TENON_TYPE_I8
                                        : TENON_TYPE_LIMIT;
}

/* The next two return a phrase that completes "tensor NAME ...", or null if all is well. */

static const char *read_shape(const json_t *shape, source_tensor *tensor) {
    if (!json_is_array(shape)) {
        return "has no shape";
    }
    if (json_array_size(shape) > TENON_RANK) { /* as in a video encoder, which is left out */
        tensor->rank = TENON_RANK + 1;
        return NULL;
    }
    tenon_gguf_tensor measured = {.type = tensor->type, .rank = json_array_size(shape)};
    for (uint32_t d = 0; d < measured.rank; d++) {
        const json_t *length = json_array_get(shape, measured.rank - 1 - d);
        measured.shape[d] = json_is_integer(length) ? json_integer_value(length) : -1;
    }
    const char *fault = gguf_measure_tensor(&measured);
    if (!fault && tensor->type != TENON_TYPE_LIMIT && measured.bytes != tensor->bytes) {
        return "has data_offsets that do not fit its shape";
    }
    tensor->rank = measured.rank;
    memcpy(tensor->shape, measured.shape, sizeof tensor->shape);
    return fault;
}

static const char *read_entry(json_t *entry, uint64_t data_start, source_tensor *tensor) {
    const char *dtype;
    json_t *shape;
    json_int_t begin;
    json_int_t end;
    if (json_unpack(entry, "{ss so s[II!]}", "dtype", &dtype, "shape", &shape, "data_offsets",
                    &begin, &end) != 0 ||
        begin < 0 || end < begin) {
        return "lacks a valid dtype, shape or data_offsets";
    }
    if ((uint64_t)end > tensor->file->size - data_start) {
        return "runs past the end: the file is truncated";
    }
    snprintf(tensor->dtype, sizeof tensor->dtype, "%s", dtype);
    tensor->type = known_type(dtype);
    tensor->data = tensor->file->bytes + data_start + begin;
    tensor->bytes = end - begin;
    return read_shape(shape, tensor);
}

static tenon_status add_tensor(checkpoint *weights, source_tensor tensor, const char *name,
                               const char *path, tenon_error *error) {
    if (weights->tensor_count == TENON_GGUF_MAX_TENSORS || strlen(name) > TENON_GGUF_MAX_NAME) {
        return TENON_FAIL(error, TENON_BAD_FILE,
                          "%s exceeds the limit of %u tensors, or of %u bytes in a name", path,
                          TENON_GGUF_MAX_TENSORS, TENON_GGUF_MAX_NAME);
    }
    if (checkpoint_find(weights, name)) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s: tensor %s is in another shard too", path,
                          name);
    }
    tensor.name = strdup(name);
    if (!tensor.name) {
        return fail_memory(error, path);
    }
    name_table_add(&weights->names, tensor.name, weights->tensor_count);
    weights->tensors[weights->tensor_count++] = tensor;
    return TENON_OK;
}

static tenon_status add_tensors(checkpoint *weights, const mapping *file, json_t *header,
                                uint64_t data_start, const char *path, tenon_error *error) {
    json_object_del(header, "__metadata__");
    const char *name;
    json_t *entry;
    json_object_foreach(header, name, entry) {
        source_tensor tensor = {.file = file};
        const char *fault = read_entry(entry, data_start, &tensor);
        if (fault) {
            return TENON_FAIL(error, TENON_BAD_FILE, "%s: tensor %.255s %s", path, name, fault);
        }
        TRY(add_tensor(weights, tensor, name, path, error));
    }
    return TENON_OK;
}

static tenon_status add_file(checkpoint *weights, const char *path, tenon_error *error) {
    mapping *file = &weights->files[weights->file_count];
    TRY(mapping_open(path, file, error));
    weights->file_count++;
    uint64_t length = 0;
    if (file->size > sizeof length && !mapping_is_safetensors(file)) {
        const char *kind = mapping_kind(file);
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is not a safetensors file%s%s", path,
                          kind ? " but " : "", kind ? kind : "");
    }
    memcpy(&length, file->bytes, file->size < sizeof length ? file->size : sizeof length);
    from_little_endian(&length, 1, sizeof length);
    if (file->size <= sizeof length || length > file->size - sizeof length) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is truncated: it ends in its header", path);
    }
    json_t *header;
    TRY(load_json_header(file->bytes + sizeof length, length, path, &header, error));
    mapping_drop(file, file->bytes, file->size);
    tenon_status status = add_tensors(weights, file, header, sizeof length + length, path, error);
    json_decref(header);
    return status;
}

/* Adds each file that the index names, once. `seen` starts as an empty object. */
static tenon_status add_shards(checkpoint *weights, const char *folder, const char *index_path,
                               json_t *weight_map, json_t *seen, tenon_error *error) {
    if (!json_is_object(weight_map)) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s has no weight_map", index_path);
    }
    const char *tensor;
    json_t *value;
    json_object_foreach(weight_map, tensor, value) {
        const char *name = json_string_value(value);
        if (!name || system_file_name(name) != name) {
            return TENON_FAIL(error, TENON_BAD_FILE, "%s: %s is not given a file in the folder",
                              index_path, tensor);
        }
        if (json_object_get(seen, name)) {
            continue;
        }
        if (weights->file_count == TENON_GGUF_MAX_SHARDS) {
            return TENON_FAIL(error, TENON_BAD_FILE, "%s exceeds the limit of %u shards",
                              index_path, TENON_GGUF_MAX_SHARDS);
        }
        if (json_object_set_new(seen, name, json_true()) != 0) {
            return fail_memory(error, index_path);
        }
        char path[PATH_MAX];
        TRY(join_path(path, folder, name, error));
        TRY(add_file(weights, path, error));
    }
    return TENON_OK;
}

static tenon_status add_index(checkpoint *weights, const char *folder, const char *path,
                              tenon_error *error) {
    json_t *index;
    TRY(load_json_file(path, &index, error));
    json_t *seen = json_object();
    tenon_status status =
        add_shards(weights, folder, path, json_object_get(index, "weight_map"), seen, error);
    json_decref(seen);
    json_decref(index);
    return status;
}

static bool exists(char path[PATH_MAX], const char *folder, const char *name) {
    return join_path(path, folder, name, NULL) == TENON_OK && access(path, F_OK) == 0;
}

tenon_status checkpoint_open(const char *folder, checkpoint *weights, tenon_error *error) {
    weights->files = calloc(TENON_GGUF_MAX_SHARDS, sizeof *weights->files);
    weights->tensors = calloc(TENON_GGUF_MAX_TENSORS, sizeof *weights->tensors);
    if (!weights->files || !weights->tensors ||
        !name_table_init(&weights->names, TENON_GGUF_MAX_TENSORS)) {
        return fail_memory(error, folder);
    }
    char path[PATH_MAX];
    if (exists(path, folder, "model.safetensors")) {
        return add_file(weights, path, error);
    }
    if (exists(path, folder, "model.safetensors.index.json")) {
        return add_index(weights, folder, path, error);
    }
    bool pickled = exists(path, folder, "pytorch_model.bin") ||
                   exists(path, folder, "pytorch_model.bin.index.json");
    return TENON_FAIL(error, TENON_NOT_FOUND,
                      "%s has neither model.safetensors nor model.safetensors.index.json%s", folder,
                      pickled ? "; PyTorch's .bin files are not read" : "");
}

void checkpoint_close(checkpoint *weights) {
    for (uint32_t i = 0; i < weights->file_count; i++) {
        mapping_close(&weights->files[i]);
    }
    for (uint32_t i = 0; i < weights->tensor_count; i++) {
        free(weights->tensors[i].name);
    }
    name_table_free(&weights->names);
    free(weights->tensors);
    free(weights->files);
}

source_tensor *checkpoint_find(const checkpoint *weights, const char *name) {
    const name_slot *slot = name_table_slot(&weights->names, name);
    return slot->name ? &weights->tensors[slot->index] : NULL;
}

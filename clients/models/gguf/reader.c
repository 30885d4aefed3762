/* Opens a GGUF file with all of its shards, and finds things in it. */
#include "header.h"
#include "support/failure.h"
#include "values.h"

#include <inttypes.h>
#include <stdlib.h>

#define SHARD_SUFFIX "-%05u-of-%05u.gguf"

typedef struct shard {
    mapping file;
    gguf_header header;
    /* Its place, as its own metadata gives it: 0 of 1 for a whole model. */
    uint32_t number;
    uint32_t count;
} shard;

struct tenon_gguf {
    tenon_gguf_summary summary;
    shard *shards;
    gguf_spending spent;
    tenon_gguf_tensor **tensors;
    name_table tensor_names;
    char path[];
};

static tenon_status locate_tensors(shard *part, const char *path, tenon_error *error) {
    uint64_t size = part->file.size;
    /* A file with no data need not have the padding before it. */
    uint64_t start = part->header.data_offset < size ? part->header.data_offset : size;
    for (uint32_t i = 0; i < part->header.tensor_count; i++) {
        tenon_gguf_tensor *tensor = &part->header.tensors[i];
        if (tensor->offset > size - start || tensor->bytes > size - start - tensor->offset) {
            return TENON_FAIL(error, TENON_BAD_FILE,
                              "%s is truncated: it ends at byte %" PRIu64
                              ", before the end of tensor %s",
                              path, size, tensor->name);
        }
        tensor->offset += start;
        tensor->data = part->file.bytes + tensor->offset;
        tensor->shard = part->number;
    }
    return TENON_OK;
}

static tenon_status read_place(shard *part, const char *path, tenon_error *error) {
    const tenon_gguf_value *count = gguf_header_find(&part->header, "split.count");
    const tenon_gguf_value *number = gguf_header_find(&part->header, "split.no");
    part->count = 1;
    if (!count || (gguf_is_u32(count) && count->integer <= 1)) { /* merging leaves a count of 0 */
        return TENON_OK;
    }
    if (!gguf_is_u32(count) || count->integer > TENON_GGUF_MAX_SHARDS) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s: split.count is not a number up to %u", path,
                          TENON_GGUF_MAX_SHARDS);
    }
    if (!number || !gguf_is_u32(number) || number->integer >= count->integer) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s: split.no is not a number below split.count",
                          path);
    }
    part->number = number->integer;
    part->count = count->integer;
    return TENON_OK;
}

/* Close the shard even after a failure. */
static tenon_status open_shard(tenon_gguf *gguf, const char *path, shard *part,
                               tenon_error *error) {
    part->header.spent = gguf->spent;
    TRY(mapping_open(path, &part->file, error));
    TRY(gguf_header_parse(&part->file, path, &part->header, error));
    gguf->spent = part->header.spent;
    gguf->summary.tensor_count += part->header.tensor_count;
    gguf->summary.file_bytes += part->file.size;
    TRY(read_place(part, path, error));
    if (part->number > 0) { /* its header is not read again */
        mapping_drop(&part->file, part->file.bytes, part->file.size);
    }
    return locate_tensors(part, path, error);
}

static void close_shard(shard *part) {
    gguf_header_free(&part->header);
    mapping_close(&part->file);
}

static tenon_status open_sibling(tenon_gguf *gguf, const char *path, uint32_t number,
                                 tenon_error *error) {
    shard *part = &gguf->shards[number];
    uint32_t count = gguf->summary.shard_count;
    tenon_status status = open_shard(gguf, path, part, error);
    if (status == TENON_NOT_FOUND) {
        return TENON_FAIL(error, status, "shard %u of %u is missing: %s", number + 1, count, path);
    }
    if (status == TENON_OK && (part->number != number || part->count != count)) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is not what its name says but shard %u of %u",
                          path, part->number + 1, part->count);
    }
    return status;
}

/* Opens every shard but `given`, under the names that differ from its name in their number. */
static tenon_status open_siblings(tenon_gguf *gguf, uint32_t given, tenon_error *error) {
    uint32_t count = gguf->summary.shard_count;
    char suffix[32];
    size_t suffix_length = snprintf(suffix, sizeof suffix, SHARD_SUFFIX, given + 1, count);
    size_t length = strlen(gguf->path);
    if (length < suffix_length || strcmp(gguf->path + length - suffix_length, suffix) != 0) {
        return TENON_FAIL(error, TENON_BAD_FILE,
                          "%s is shard %u of %u: its name must end in %s to find the others",
                          gguf->path, given + 1, count, suffix);
    }
    char *path = strdup(gguf->path);
    tenon_status status = path ? TENON_OK : fail_memory(error, gguf->path);
    for (uint32_t i = 0; i < count && status == TENON_OK; i++) {
        if (i != given) {
            snprintf(path + length - suffix_length, suffix_length + 1, SHARD_SUFFIX, i + 1, count);
            status = open_sibling(gguf, path, i, error);
        }
    }
    free(path);
    return status;
}

static tenon_status open_shards(tenon_gguf *gguf, tenon_error *error) {
    shard given = {0};
    tenon_status status = open_shard(gguf, gguf->path, &given, error);
    gguf->shards = status == TENON_OK ? calloc(given.count, sizeof given) : NULL;
    if (!gguf->shards) {
        close_shard(&given);
        return status == TENON_OK ? fail_memory(error, gguf->path) : status;
    }
    gguf->summary.shard_count = given.count;
    gguf->shards[given.number] = given;
    if (given.count == 1) {
        return TENON_OK;
    }
    TRY(open_siblings(gguf, given.number, error));
    const tenon_gguf_value *promised = tenon_gguf_find(gguf, "split.tensors.count");
    if (promised && promised->integer != gguf->summary.tensor_count) {
        return TENON_FAIL(error, TENON_BAD_FILE,
                          "the shards of %s hold %u tensors, not %" PRId64 ": they do not match",
                          gguf->path, gguf->summary.tensor_count, promised->integer);
    }
    return TENON_OK;
}

static tenon_status index_tensors(tenon_gguf *gguf, tenon_error *error) {
    uint32_t count = gguf->summary.tensor_count;
    gguf->tensors = (tenon_gguf_tensor **)calloc(count + 1, sizeof *gguf->tensors);
    if (!gguf->tensors || !name_table_init(&gguf->tensor_names, count)) {
        return fail_memory(error, gguf->path);
    }
    uint32_t index = 0;
    for (uint32_t s = 0; s < gguf->summary.shard_count; s++) {
        const gguf_header *header = &gguf->shards[s].header;
        for (uint32_t i = 0; i < header->tensor_count; i++, index++) {
            tenon_gguf_tensor *tensor = gguf->tensors[index] = &header->tensors[i];
            tensor->index = index;
            if (!name_table_add(&gguf->tensor_names, tensor->name, index)) {
                return TENON_FAIL(error, TENON_BAD_FILE, "%s: tensor %s appears twice", gguf->path,
                                  tensor->name);
            }
        }
    }
    return TENON_OK;
}

tenon_status tenon_gguf_open(const char *path, tenon_gguf **result, tenon_error *error) {
    size_t path_bytes = strlen(path) + 1;
    tenon_gguf *gguf = calloc(1, sizeof *gguf + path_bytes);
    if (!gguf) {
        return fail_memory(error, path);
    }
    gguf->summary.size = sizeof gguf->summary;
    gguf->summary.path = memcpy(gguf->path, path, path_bytes);
    tenon_status status = open_shards(gguf, error);
    status = status == TENON_OK ? index_tensors(gguf, error) : status;
    if (status != TENON_OK) {
        tenon_gguf_close(gguf);
        return on_one_line(status, error);
    }
    const gguf_header *first = &gguf->shards[0].header;
    gguf->summary.version = first->version;
    gguf->summary.alignment = first->alignment;
    gguf->summary.key_count = first->value_count;
    *result = gguf;
    return TENON_OK;
}

void tenon_gguf_close(tenon_gguf *gguf) {
    if (!gguf) {
        return;
    }
    for (uint32_t i = 0; i < gguf->summary.shard_count; i++) {
        close_shard(&gguf->shards[i]);
    }
    name_table_free(&gguf->tensor_names);
    free((void *)gguf->tensors);
    free(gguf->shards);
    free(gguf);
}

const tenon_gguf_summary *tenon_gguf_describe(const tenon_gguf *gguf) {
    return &gguf->summary;
}

const tenon_gguf_value *tenon_gguf_find(const tenon_gguf *gguf, const char *key) {
    return gguf_header_find(&gguf->shards[0].header, key);
}

const tenon_gguf_value *tenon_gguf_value_at(const tenon_gguf *gguf, uint32_t index) {
    return index < gguf->summary.key_count ? &gguf->shards[0].header.values[index] : NULL;
}

const tenon_gguf_tensor *tenon_gguf_find_tensor(const tenon_gguf *gguf, const char *name) {
    const name_slot *slot = name_table_slot(&gguf->tensor_names, name);
    return slot->name ? gguf->tensors[slot->index] : NULL;
}

const tenon_gguf_tensor *tenon_gguf_tensor_at(const tenon_gguf *gguf, uint32_t index) {
    return index < gguf->summary.tensor_count ? gguf->tensors[index] : NULL;
}

const mapping *gguf_shard_file(const tenon_gguf *gguf, uint32_t number) {
    return &gguf->shards[number].file;
}

tenon_status tenon_gguf_check(const tenon_gguf *gguf, tenon_error *error) {
    for (uint32_t i = 0; i < gguf->summary.shard_count; i++) {
        TRY(on_one_line(mapping_check(&gguf->shards[i].file, error), error));
    }
    return TENON_OK;
}

void tenon_gguf_drop_pages(const tenon_gguf *gguf, const void *data, uint64_t bytes) {
    for (uint32_t i = 0; i < gguf->summary.shard_count; i++) {
        mapping_drop(&gguf->shards[i].file, data, bytes);
    }
}

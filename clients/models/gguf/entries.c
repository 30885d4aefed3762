/* Collects a writer's keys and tensors, and encodes them as a header. */
#include "support/failure.h"
#include "values.h"
#include "writer.h"

#include <stdlib.h>

static void refuse(tenon_gguf_writer *writer, const char *name, const char *fault) {
    if (writer->status == TENON_OK) {
        writer->status =
            TENON_FAIL(&writer->error, TENON_INVALID, "%s: %s %s", writer->file.path, name, fault);
    }
}

static void run_out_of_memory(tenon_gguf_writer *writer) {
    writer->status = fail_memory(&writer->error, writer->file.path);
}

static void put(tenon_gguf_writer *writer, encoded *to, const void *bytes, uint64_t size) {
    if (writer->status != TENON_OK || size == 0) {
        return;
    }
    if (size > to->capacity - to->size) {
        uint8_t *grown =
            size < SIZE_MAX / 2 - to->size ? realloc(to->bytes, 2 * (to->size + size)) : NULL;
        if (!grown) {
            run_out_of_memory(writer);
            return;
        }
        to->bytes = grown;
        to->capacity = 2 * (to->size + size);
    }
    memcpy(to->bytes + to->size, bytes, size);
    to->size += size;
}

static void put_u32(tenon_gguf_writer *writer, encoded *to, uint32_t number) {
    put(writer, to, &number, sizeof number);
}

static void put_u64(tenon_gguf_writer *writer, encoded *to, uint64_t number) {
    put(writer, to, &number, sizeof number);
}

static void put_string(tenon_gguf_writer *writer, encoded *to, const char *text, uint64_t length) {
    put_u64(writer, to, length);
    put(writer, to, text, length);
}

static void put_value(tenon_gguf_writer *writer, encoded *to, const tenon_gguf_value *value) {
    if (value->type == TENON_GGUF_STRING) {
        put_string(writer, to, value->text, value->count);
    } else if (value->type == TENON_GGUF_ARRAY) {
        put_u32(writer, to, value->element_type);
        put_u64(writer, to, value->count);
        tenon_gguf_value element = TENON_INIT(tenon_gguf_value);
        for (uint64_t i = 0; tenon_gguf_element(value, i, &element) == TENON_OK; i++) {
            put_value(writer, to, &element);
        }
    } else {
        uint8_t number[sizeof(uint64_t)];
        gguf_encode_number(value, number);
        put(writer, to, number, gguf_number_bytes(value->type));
    }
}

static bool may_list(tenon_gguf_writer *writer, const char *name) {
    if (writer->stage != WRITER_LISTING) {
        refuse(writer, name, "comes after the first tensor data");
    } else if (strlen(name) > TENON_GGUF_MAX_NAME) {
        refuse(writer, name, "has too long a name");
    }
    return writer->status == TENON_OK;
}

/* Gives a key a new value that so far has only its type. Null after any failure. */
static encoded *begin_value(tenon_gguf_writer *writer, const char *key, uint32_t type) {
    if (!may_list(writer, key)) {
        return NULL;
    }
    name_slot *slot = name_table_slot(&writer->key_names, key);
    if (!slot->name) {
        if (writer->key_count == TENON_GGUF_MAX_KEYS) {
            refuse(writer, key, "is one key too many");
            return NULL;
        }
        char *name = writer->keys[writer->key_count].name = strdup(key);
        if (!name) {
            run_out_of_memory(writer);
            return NULL;
        }
        *slot = (name_slot){name, writer->key_count++};
    }
    encoded *value = &writer->keys[slot->index].value;
    value->size = 0;
    put_u32(writer, value, type);
    return value;
}

void tenon_gguf_set_value(tenon_gguf_writer *writer, const tenon_gguf_value *value) {
    if (!tenon_gguf_type_name(value->type)) {
        refuse(writer, value->key, "has an unknown type");
    } else if (strcmp(value->key, GGUF_ALIGNMENT_KEY) == 0 && may_list(writer, value->key)) {
        if (gguf_alignment_of(value)) {
            writer->alignment = value->integer;
        } else {
            refuse(writer, value->key, GGUF_ALIGNMENT_FAULT);
        }
    }
    encoded *to = begin_value(writer, value->key, value->type);
    if (to) {
        put_value(writer, to, value);
    }
}

static void set(tenon_gguf_writer *writer, const char *key, tenon_gguf_value value) {
    value.size = sizeof value;
    value.key = key;
    tenon_gguf_set_value(writer, &value);
}

void tenon_gguf_set_u32(tenon_gguf_writer *writer, const char *key, uint32_t value) {
    set(writer, key, (tenon_gguf_value){.type = TENON_GGUF_U32, .integer = value});
}

void tenon_gguf_set_f32(tenon_gguf_writer *writer, const char *key, float value) {
    set(writer, key, (tenon_gguf_value){.type = TENON_GGUF_F32, .real = value});
}

void tenon_gguf_set_bool(tenon_gguf_writer *writer, const char *key, int32_t value) {
    set(writer, key, (tenon_gguf_value){.type = TENON_GGUF_BOOL, .integer = value != 0});
}

void tenon_gguf_set_string(tenon_gguf_writer *writer, const char *key, const char *value) {
    set(writer, key,
        (tenon_gguf_value){.type = TENON_GGUF_STRING, .text = value, .count = strlen(value)});
}

void tenon_gguf_set_array(tenon_gguf_writer *writer, const char *key, uint32_t element_type,
                          const void *elements, uint64_t count) {
    if (!gguf_number_bytes(element_type)) {
        refuse(writer, key, "is not an array of numbers");
        return;
    }
    set(writer, key,
        (tenon_gguf_value){.type = TENON_GGUF_ARRAY,
                           .element_type = element_type,
                           .elements = elements,
                           .count = count});
}

void tenon_gguf_set_strings(tenon_gguf_writer *writer, const char *key, const char *const *strings,
                            const uint64_t *lengths, uint64_t count) {
    encoded *to = begin_value(writer, key, TENON_GGUF_ARRAY);
    if (!to) {
        return;
    }
    put_u32(writer, to, TENON_GGUF_STRING);
    put_u64(writer, to, count);
    for (uint64_t i = 0; i < count; i++) {
        put_string(writer, to, strings[i], lengths ? lengths[i] : strlen(strings[i]));
    }
}

void tenon_gguf_copy_metadata(tenon_gguf_writer *writer, const tenon_gguf *from) {
    for (uint32_t i = 0; i < tenon_gguf_describe(from)->key_count; i++) {
        const tenon_gguf_value *value = tenon_gguf_value_at(from, i);
        if (strncmp(value->key, "split.", strlen("split.")) != 0) {
            tenon_gguf_set_value(writer, value);
        }
    }
}

static const char *describe_tensor(tenon_gguf_tensor *tensor, const int64_t *shape) {
    if (!tenon_type(tensor->type)) {
        return "has an unknown type";
    }
    if (tensor->rank > TENON_RANK) {
        return "has too many dimensions";
    }
    for (uint32_t d = 0; d < tensor->rank; d++) {
        tensor->shape[d] = shape[d];
    }
    return gguf_measure_tensor(tensor);
}

void tenon_gguf_add_tensor(tenon_gguf_writer *writer, const char *name, uint32_t type,
                           uint32_t rank, const int64_t *shape) {
    tenon_gguf_tensor tensor = {.type = type, .rank = rank};
    const char *fault = describe_tensor(&tensor, shape);
    if (fault) {
        refuse(writer, name, fault);
    } else if (writer->tensor_count == TENON_GGUF_MAX_TENSORS) {
        refuse(writer, name, "is one tensor too many");
    } else if (name_table_slot(&writer->tensor_names, name)->name) {
        refuse(writer, name, "is added twice");
    }
    if (!may_list(writer, name)) {
        return;
    }
    tensor.name = strdup(name);
    if (!tensor.name) {
        run_out_of_memory(writer);
        return;
    }
    name_table_add(&writer->tensor_names, tensor.name, writer->tensor_count);
    writer->tensors[writer->tensor_count++] = tensor;
}

void gguf_encode_header(tenon_gguf_writer *writer, encoded *to) {
    put(writer, to, "GGUF", 4);
    put_u32(writer, to, 3);
    put_u64(writer, to, writer->tensor_count);
    put_u64(writer, to, writer->key_count);
    for (uint32_t i = 0; i < writer->key_count; i++) {
        const key_entry *key = &writer->keys[i];
        put_string(writer, to, key->name, strlen(key->name));
        put(writer, to, key->value.bytes, key->value.size);
    }
    uint64_t offset = 0;
    for (uint32_t i = 0; i < writer->tensor_count; i++) {
        const tenon_gguf_tensor *tensor = &writer->tensors[i];
        put_string(writer, to, tensor->name, strlen(tensor->name));
        put_u32(writer, to, tensor->rank);
        put(writer, to, tensor->shape, tensor->rank * sizeof *tensor->shape);
        put_u32(writer, to, tensor->type);
        put_u64(writer, to, offset);
        offset += gguf_align(tensor->bytes, writer->alignment);
    }
}

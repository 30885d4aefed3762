#include "header.h"

#include "byte_order.h"
#include "support/failure.h"
#include "values.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct allocation {
    struct allocation *next;
    max_align_t memory[];
} allocation;

typedef struct parser {
    const mapping *file;
    const char *path;
    gguf_header *header;
    tenon_error *error;
    uint64_t position;
    const char *last_name; /* the key or tensor most recently begun, for messages */
} parser;

#define BAD_FILE(p, format, ...)                                                                   \
    TENON_FAIL((p)->error, TENON_BAD_FILE, "%s" format, (p)->path, __VA_ARGS__)

/* Zeroed memory that lasts as long as the header. */
static void *allocate(parser *p, size_t bytes) {
    allocation *block = calloc(1, sizeof *block + bytes);
    if (!block) {
        return NULL;
    }
    block->next = p->header->allocations;
    p->header->allocations = block;
    return block->memory;
}

static tenon_status spend(parser *p, uint64_t *spent, uint64_t amount, uint32_t limit,
                          const char *what) {
    if (amount > limit - *spent) {
        return BAD_FILE(p, " is damaged, or exceeds the limit of %u %s", limit, what);
    }
    *spent += amount;
    return TENON_OK;
}

/* Steps over `count` items of `width` bytes. */
static tenon_status take(parser *p, uint64_t count, uint32_t width, const uint8_t **start) {
    if (count > (p->file->size - p->position) / width) {
        return BAD_FILE(p, " is truncated: it ends at byte %" PRIu64 ", in its header%s%s",
                        p->file->size, p->last_name ? ", near " : "",
                        p->last_name ? p->last_name : "");
    }
    TRY(spend(p, &p->header->spent.header_bytes, count * width, TENON_GGUF_MAX_HEADER,
              "bytes in a header"));
    *start = p->file->bytes + p->position;
    p->position += count * width;
    return TENON_OK;
}

static tenon_status read_bytes(parser *p, void *to, uint64_t bytes) {
    const uint8_t *start;
    TRY(take(p, bytes, 1, &start));
    memcpy(to, start, bytes);
    return TENON_OK;
}

/* Copies `length` bytes and ends them with a zero. */
static tenon_status read_text(parser *p, uint64_t length, const char **text) {
    const uint8_t *start;
    TRY(take(p, length, 1, &start));
    char *copy = allocate(p, length + 1);
    if (!copy) {
        return fail_memory(p->error, p->path);
    }
    *text = memcpy(copy, start, length);
    return TENON_OK;
}

static tenon_status read_name(parser *p, const char **name) {
    uint64_t length;
    TRY(read_bytes(p, &length, sizeof length));
    TRY(spend(p, &(uint64_t){0}, length, TENON_GGUF_MAX_NAME, "bytes in a name"));
    TRY(read_text(p, length, name));
    if (strlen(*name) != length) {
        return BAD_FILE(p, " is damaged: the name that starts \"%s\" holds a zero byte", *name);
    }
    p->last_name = *name;
    return TENON_OK;
}

static tenon_status read_type(parser *p, uint32_t *type) {
    TRY(read_bytes(p, type, sizeof *type));
    if (!tenon_gguf_type_name(*type)) {
        return BAD_FILE(p, ": key %s has the unknown type %u", p->last_name, *type);
    }
    return TENON_OK;
}

static tenon_status index_strings(parser *p, tenon_gguf_value *array) {
    TRY(spend(p, &p->header->spent.strings, array->count, TENON_GGUF_MAX_STRINGS,
              "strings in arrays"));
    const char **starts = allocate(p, array->count * sizeof *starts);
    if (!starts) {
        return fail_memory(p->error, p->path);
    }
    array->elements = (const void *)starts;
    for (uint64_t i = 0; i < array->count; i++) {
        uint64_t length;
        const uint8_t *text;
        TRY(read_bytes(p, &length, sizeof length));
        TRY(take(p, length, 1, &text));
        starts[i] = (const char *)text - sizeof length;
    }
    return TENON_OK;
}

static tenon_status read_array(parser *p, tenon_gguf_value *array, uint64_t depth) {
    TRY(spend(p, &depth, 1, TENON_GGUF_MAX_DEPTH, "levels of arrays"));
    TRY(read_type(p, &array->element_type));
    TRY(read_bytes(p, &array->count, sizeof array->count));
    uint32_t width = gguf_number_bytes(array->element_type);
    if (width) {
        const uint8_t *numbers;
        TRY(take(p, array->count, width, &numbers));
        array->elements = numbers;
        return TENON_OK;
    }
    if (array->element_type == TENON_GGUF_STRING) {
        return index_strings(p, array);
    }
    TRY(spend(p, &p->header->spent.keys, array->count, TENON_GGUF_MAX_KEYS,
              "keys and inner arrays"));
    tenon_gguf_value *inner = allocate(p, array->count * sizeof *inner);
    if (!inner) {
        return fail_memory(p->error, p->path);
    }
    array->elements = inner;
    for (uint64_t i = 0; i < array->count; i++) {
        inner[i] =
            (tenon_gguf_value){.size = sizeof *inner, .type = array->type, .key = array->key};
        TRY(read_array(p, &inner[i], depth));
    }
    return TENON_OK;
}

static tenon_status read_value(parser *p, tenon_gguf_value *value) {
    value->size = sizeof *value;
    TRY(read_name(p, &value->key));
    TRY(read_type(p, &value->type));
    uint32_t width = gguf_number_bytes(value->type);
    if (width) {
        const uint8_t *number;
        TRY(take(p, 1, width, &number));
        gguf_decode_number(value, number);
        return TENON_OK;
    }
    if (value->type == TENON_GGUF_ARRAY) {
        return read_array(p, value, 0);
    }
    TRY(read_bytes(p, &value->count, sizeof value->count));
    TRY(spend(p, &p->header->spent.string_bytes, value->count, TENON_GGUF_MAX_STRING,
              "bytes in strings"));
    return read_text(p, value->count, &value->text);
}

uint32_t gguf_alignment_of(const tenon_gguf_value *value) {
    return gguf_is_u32(value) && value->integer <= TENON_GGUF_MAX_ALIGNMENT ? value->integer : 0;
}

static tenon_status read_metadata(parser *p, uint64_t count) {
    gguf_header *header = p->header;
    TRY(spend(p, &header->spent.keys, count, TENON_GGUF_MAX_KEYS, "keys"));
    header->values = allocate(p, count * sizeof *header->values);
    if (!header->values || !name_table_init(&header->keys, count)) {
        return fail_memory(p->error, p->path);
    }
    header->value_count = count;
    for (uint32_t i = 0; i < count; i++) {
        TRY(read_value(p, &header->values[i]));
        if (!name_table_add(&header->keys, header->values[i].key, i)) {
            return BAD_FILE(p, ": key %s appears twice", header->values[i].key);
        }
    }
    const tenon_gguf_value *alignment = gguf_header_find(header, GGUF_ALIGNMENT_KEY);
    header->alignment = alignment ? gguf_alignment_of(alignment) : GGUF_DEFAULT_ALIGNMENT;
    return header->alignment ? TENON_OK
                             : BAD_FILE(p, ": %s " GGUF_ALIGNMENT_FAULT, GGUF_ALIGNMENT_KEY);
}

const char *gguf_measure_tensor(tenon_gguf_tensor *tensor) {
    const int64_t most_values = INT64_MAX / 16; /* so that no size in bytes overflows */
    int64_t values = 1;
    bool empty = false;
    for (uint32_t d = 0; d < TENON_RANK; d++) {
        int64_t length = tensor->shape[d] = d < tensor->rank ? tensor->shape[d] : 1;
        if (length < 0 || length > most_values / values) {
            return "has an impossible shape";
        }
        empty |= length == 0;
        values *= length ? length : 1;
    }
    const tenon_type_info *type = tenon_type(tensor->type);
    if (type && tensor->shape[0] % type->block_length != 0) {
        return "has rows that are not whole blocks of its type";
    }
    tensor->bytes = empty ? 0 : tenon_row_bytes(tensor->type, values);
    return NULL;
}

static tenon_status read_tensor(parser *p, tenon_gguf_tensor *tensor) {
    tensor->size = sizeof *tensor;
    TRY(read_name(p, &tensor->name));
    TRY(read_bytes(p, &tensor->rank, sizeof tensor->rank));
    if (tensor->rank > TENON_RANK) {
        return BAD_FILE(p, ": tensor %s has %u dimensions; the limit is %d", tensor->name,
                        tensor->rank, TENON_RANK);
    }
    TRY(read_bytes(p, tensor->shape, tensor->rank * sizeof *tensor->shape));
    TRY(read_bytes(p, &tensor->type, sizeof tensor->type));
    TRY(read_bytes(p, &tensor->offset, sizeof tensor->offset));
    const char *fault = gguf_measure_tensor(tensor);
    if (!fault && tensor->offset % p->header->alignment != 0) {
        fault = "does not start at a multiple of the alignment";
    }
    return fault ? BAD_FILE(p, ": tensor %s %s", tensor->name, fault) : TENON_OK;
}

static tenon_status read_tensors(parser *p, uint64_t count) {
    gguf_header *header = p->header;
    TRY(spend(p, &header->spent.tensors, count, TENON_GGUF_MAX_TENSORS, "tensors"));
    header->tensors = allocate(p, count * sizeof *header->tensors);
    if (!header->tensors) {
        return fail_memory(p->error, p->path);
    }
    header->tensor_count = count;
    for (uint32_t i = 0; i < count; i++) {
        TRY(read_tensor(p, &header->tensors[i]));
    }
    header->data_offset = gguf_align(p->position, header->alignment);
    return TENON_OK;
}

static tenon_status read_version(parser *p) {
    if (memcmp(p->file->bytes, "GGUF", p->file->size < 4 ? p->file->size : 4) != 0) {
        const char *kind = mapping_kind(p->file);
        return BAD_FILE(p, " is not a GGUF file%s%s", kind ? " but " : "", kind ? kind : "");
    }
    uint32_t words[2];
    TRY(read_bytes(p, words, sizeof words));
    uint32_t version = p->header->version = words[1];
    if (version != 0 && version % 65536 == 0) {
        return TENON_FAIL(p->error, TENON_UNSUPPORTED,
                          "%s is a %s-endian GGUF file; this machine reads only %s-endian ones",
                          p->path, MACHINE_IS_BIG_ENDIAN ? "little" : "big",
                          MACHINE_IS_BIG_ENDIAN ? "big" : "little");
    }
    if (version != 2 && version != 3) {
        return TENON_FAIL(p->error, TENON_UNSUPPORTED,
                          "%s is GGUF version %u; only versions 2 and 3 are read", p->path,
                          version);
    }
    return TENON_OK;
}

tenon_status gguf_header_parse(const mapping *file, const char *path, gguf_header *header,
                               tenon_error *error) {
    parser p = {.file = file, .path = path, .header = header, .error = error};
    uint64_t tensor_count;
    uint64_t key_count;
    TRY(read_version(&p));
    TRY(read_bytes(&p, &tensor_count, sizeof tensor_count));
    TRY(read_bytes(&p, &key_count, sizeof key_count));
    TRY(read_metadata(&p, key_count));
    return read_tensors(&p, tensor_count);
}

void gguf_header_free(gguf_header *header) {
    while (header->allocations) {
        allocation *block = header->allocations;
        header->allocations = block->next;
        free(block);
    }
    name_table_free(&header->keys);
    *header = (gguf_header){0};
}

const tenon_gguf_value *gguf_header_find(const gguf_header *header, const char *key) {
    const name_slot *slot = name_table_slot(&header->keys, key);
    return slot->name ? &header->values[slot->index] : NULL;
}

/* The header of one GGUF file:
 *
 *     "GGUF"  u32 version  u64 tensors  u64 keys
 *     each key:     string name  u32 type  value
 *     each tensor:  string name  u32 rank  u64 shape[rank]  u32 type  u64 offset
 *     padding to the alignment; the offsets count from here
 *
 * A string is a u64 length and bytes. An array is a u32 type, a u64 count and the values. */
#ifndef GGUF_HEADER_H
#define GGUF_HEADER_H

#include "mapping.h"
#include "names.h"

#include <tenon/models/gguf.h>

#define GGUF_ALIGNMENT_KEY "general.alignment"
#define GGUF_DEFAULT_ALIGNMENT 32u

/* How much of each limit is spent. */
typedef struct gguf_spending {
    uint64_t header_bytes;
    uint64_t keys;
    uint64_t tensors;
    uint64_t strings;
    uint64_t string_bytes;
} gguf_spending;

typedef struct gguf_header {
    gguf_spending spent; /* by this file and the shards that were read before it */
    uint32_t version;
    uint32_t alignment;
    uint64_t data_offset;
    tenon_gguf_value *values;
    uint32_t value_count;
    name_table keys;
    tenon_gguf_tensor *tensors; /* with the offsets as written, and no data */
    uint32_t tensor_count;
    struct allocation *allocations;
} gguf_header;

/* Fills a header that is zeroed, but for what other shards have `spent`. It borrows the file's
 * bytes. Free it even after a failure. */
tenon_status gguf_header_parse(const mapping *file, const char *path, gguf_header *header,
                               tenon_error *error);
void gguf_header_free(gguf_header *header);
/* Null if there is no such key. */
const tenon_gguf_value *gguf_header_find(const gguf_header *header, const char *key);

/* The value of GGUF_ALIGNMENT_KEY, or 0 if it cannot be one. */
uint32_t gguf_alignment_of(const tenon_gguf_value *value);
#define GGUF_ALIGNMENT_FAULT "is not an integer from 1 to 2097152"

/* Checks a tensor's shape against its type, and sets its `bytes`. Returns a static phrase that
 * completes "tensor NAME ..." if it is wrong, else null. */
const char *gguf_measure_tensor(tenon_gguf_tensor *tensor);

/* The mapped file of a shard that exists. */
const mapping *gguf_shard_file(const tenon_gguf *gguf, uint32_t number);

static inline uint64_t gguf_align(uint64_t offset, uint32_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

#endif

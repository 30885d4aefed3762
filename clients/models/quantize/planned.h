/* A tensor that a new file will hold, matched with its source. */
#ifndef QUANTIZE_PLANNED_H
#define QUANTIZE_PLANNED_H

#include "gguf/mapping.h"

#include <tenon/models/gguf.h>

typedef struct planned_tensor {
    char name[TENON_GGUF_MAX_NAME + 1];
    uint32_t rank;
    int64_t shape[TENON_RANK];
    uint32_t type;
    uint32_t wanted_type; /* differs from `type` if the rows are not whole blocks of it */

    struct {
        const char *name;
        uint32_t type;
        const mapping *file;
        const uint8_t *data; /* may be misaligned */
        uint64_t bytes;
        bool is_little_endian; /* and not in the machine's order; only for floats */
    } source;
    /* These two are for float vectors and matrices. */
    bool transposed;
    /* Unless 0, the size of heads whose two halves are to be interleaved, along the last dimension
     * of the rank. */
    int64_t interleaved_head;
} planned_tensor;

static inline int64_t planned_rows(const planned_tensor *tensor) {
    return tensor->shape[0] ? tensor->shape[1] * tensor->shape[2] * tensor->shape[3] : 0;
}

#endif

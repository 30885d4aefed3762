/* Turns a source tensor into the bytes of its GGUF tensor, some rows at a time. */
#ifndef QUANTIZE_RECODER_H
#define QUANTIZE_RECODER_H

#include "bench.h"
#include "planned.h"

typedef struct recoder {
    workbench bench;
    int64_t capacity; /* in values */
    host_array gathered, decoded, encoded;
} recoder;

/* The inputs of TENON_OP_ENCODE that say which errors matter. Each may be null. */
typedef struct guide {
    const host_array *importance, *feedback, *order;
} guide;

/* Fills a zeroed recoder, with room for at least so many values. Close it even after a failure. */
tenon_status recoder_open(recoder *coder, tenon_context *context, int64_t values,
                          tenon_error *error);
void recoder_close(recoder *coder);

/* These take `rows` rows from `first`, which must fit the capacity, and in a checkpoint's tensor be
 * of one matrix. */

/* Leaves them in `decoded`, as f32 that the tensor's type can hold. */
tenon_status recoder_decode(recoder *coder, const planned_tensor *tensor, int64_t first,
                            int64_t rows);
/* From `decoded` to `encoded`. */
tenon_status recoder_encode(recoder *coder, const planned_tensor *tensor, int64_t rows,
                            const guide *hints);
/* Both. `bytes` last until the next call. A tensor that keeps its type keeps its bits. */
tenon_status recode_rows(recoder *coder, const planned_tensor *tensor, int64_t first, int64_t rows,
                         const guide *hints, const void **bytes);

#endif

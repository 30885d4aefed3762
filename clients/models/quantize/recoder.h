/* Turns a source tensor into the bytes of its GGUF tensor, some rows at a time. */
#ifndef QUANTIZE_RECODER_H
#define QUANTIZE_RECODER_H

#include "planned.h"

#include <tenon/tenon.h>

/* Host memory that graphs can use. */
typedef struct stage {
    void *memory;
    tenon_buffer *buffer;
} stage;

typedef struct recoder {
    tenon_context *context;
    tenon_stream *stream;
    int64_t capacity; /* in values */
    stage gathered, decoded, encoded;
} recoder;

/* Fills a zeroed recoder. Close it even after a failure. */
tenon_status recoder_open(recoder *coder, tenon_context *context, int64_t longest_row,
                          tenon_error *error);
void recoder_close(recoder *coder);

/* Recodes `rows` rows from `first`, which must fit its capacity, and in a checkpoint's tensor
 * be of one matrix. `bytes` last until the next call.
 * A tensor that keeps its type keeps its bits. */
tenon_status recode_rows(recoder *coder, const planned_tensor *tensor, int64_t first, int64_t rows,
                         const void **bytes, tenon_error *error);

#endif

/* Turns a source tensor into the bytes of its GGUF tensor, some rows at a time. */
#ifndef CONVERT_RECODER_H
#define CONVERT_RECODER_H

#include "manifest.h"

#include <tenon/tenon.h>

typedef struct recoder {
    tenon_context *context;
    tenon_stream *stream;
    int64_t capacity; /* in values */
    uint8_t *staging; /* rows on their way into the buffer, and then out of it */
    tenon_buffer *from;
    tenon_buffer *to;
} recoder;

/* Fills a zeroed recoder, with room for any row in the list. Close it even after a failure. */
tenon_status recoder_open(recoder *coder, tenon_context *context, const manifest *list,
                          tenon_error *error);
void recoder_close(recoder *coder);

/* Recodes `rows` rows from `first`, which must fit its capacity, into `staging`. */
tenon_status recode_rows(recoder *coder, const manifest_entry *entry, int64_t first, int64_t rows,
                         tenon_error *error);

#endif

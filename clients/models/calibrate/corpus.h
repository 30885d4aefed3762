/* The tokens that a model is measured on, as chunks that it reads one by one. */
#ifndef CALIBRATE_CORPUS_H
#define CALIBRATE_CORPUS_H

#include "model/model.h"
#include "quantize/meter.h"

typedef struct corpus {
    int32_t *tokens; /* the owner frees them */
    int64_t chunks, length;
} corpus;

static inline int64_t corpus_size(const corpus *text) {
    return text->chunks * text->length;
}

/* Cuts a text into chunks. If it has more than `most` tokens, they come from all over it. */
tenon_status corpus_from_text(corpus *made, const tenon_model *model, const char *text,
                              uint64_t bytes, int64_t most, tenon_error *error);
/* Makes room for about so many tokens. */
tenon_status corpus_allocate(corpus *made, const tenon_model *model, int64_t count,
                             tenon_error *error);
/* Fills one with what a decoder writes, each chunk from a random first token. */
tenon_status corpus_generate(corpus *text, const tenon_model *model, uint64_t seed,
                             meter *progress);
/* The starts of some evenly spaced chunks. `skipped` moves each to a later chunk. */
tenon_status corpus_sample(corpus *made, const corpus *from, int64_t chunks, int64_t length,
                           int64_t skipped, tenon_error *error);

#endif

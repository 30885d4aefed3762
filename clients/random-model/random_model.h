/* Models of a real model's shape with seeded random weights. Speed does not depend on what the
 * weights mean, so they serve for timing and for comparing backends without a download. */
#ifndef RANDOM_MODEL_H
#define RANDOM_MODEL_H

#include <stdbool.h>
#include <tenon/tenon.h>

#define RANDOM_SHAPES "tiny, deep, llama-250m, llama-1b, llama-8b, moe-1b and hybrid-1b"

typedef struct random_model {
    const char *shape;        /* one of those */
    const char *type;         /* of the matrices, or q4_K_M */
    const char *architecture; /* null for the shape's own */
    bool has_vocabulary;      /* of bytes and made-up words */
    uint32_t seed;
} random_model;

/* `context` encodes the weights. */
tenon_status write_random_model(tenon_context *context, const random_model *model, const char *path,
                                tenon_error *error);

#endif

/* Converting a Hugging Face model folder to GGUF. */
#ifndef TENON_MODELS_CONVERT_H
#define TENON_MODELS_CONVERT_H

#include <tenon/context.h>

typedef struct tenon_convert_config {
    uint32_t size;
    /* Of the matrices: f32, f16, bf16, q8_0 or q4_0. Vectors and position tables are f32, and q4_0
     * leaves the output matrix in q8_0. */
    uint32_t type;
    const char *folder; /* holds config.json, the safetensors files and the tokenizer */
    const char *output;
    /* Both may be null, and are called on the converting thread. `progress` counts the weights'
     * values; a non-zero result cancels. `notice` gets one line about a choice made on the way. */
    int32_t (*progress)(void *user, uint64_t done, uint64_t total);
    void (*notice)(void *user, const char *message);
    void *user;
} tenon_convert_config;

/* Whether a config may name this type. Any thread may call it. */
TENON_API int32_t tenon_convert_writes(uint32_t type);

/* Writes `output`, or leaves it as it was. A tensor or a setting that the file could not carry is
 * TENON_UNSUPPORTED. `context` converts the numbers. Any thread may call it. */
TENON_API tenon_status tenon_convert(tenon_context *context, const tenon_convert_config *config,
                                     tenon_error *error);

#endif

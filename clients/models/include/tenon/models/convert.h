/* Making a GGUF file from a Hugging Face folder, or from a GGUF file of another type. */
#ifndef TENON_MODELS_CONVERT_H
#define TENON_MODELS_CONVERT_H

#include <tenon/context.h>

enum {
    TENON_CONVERT_PURE = 1 /* 1.1. Every matrix gets the named type, or the mix's main one */
};

typedef struct tenon_convert_config {
    uint32_t size;
    /* Of the matrices, in any case: a float type, a quantized type that encodes, or a mix such as
     * q4_K_M. A name that llama-quantize has gives the types that it gives there. The output matrix
     * has at least 6 bits, and rows that are not whole blocks get a type that holds them. */
    const char *type;
    const char *input;
    const char *output;
    /* Both may be null, and are called on the converting thread. `progress` counts the weights'
     * values; a non-zero result cancels. `notice` gets one line about a choice made on the way. */
    int32_t (*progress)(void *user, uint64_t done, uint64_t total);
    void (*notice)(void *user, const char *message);
    void *user;
    uint32_t flags; /* 1.1: TENON_CONVERT_* */
} tenon_convert_config;

/* TENON_INVALID, with the reason, unless a config may name this type. Any thread may call it. */
TENON_API tenon_status tenon_convert_check_type(const char *type, tenon_error *error);

/* Both functions write `output` whole, or leave it as it was. `context` converts the numbers, on
 * its threads. A NaN, an infinity or a value too large for its new type is TENON_NOT_FINITE. Any
 * thread may call them. */

/* `input` is a folder with config.json, the safetensors files and the tokenizer. Vectors and
 * position tables become f32. A tensor or a setting that the file could not carry is
 * TENON_UNSUPPORTED. */
TENON_API tenon_status tenon_convert(tenon_context *context, const tenon_convert_config *config,
                                     tenon_error *error);

/* `input` is a GGUF file of any architecture, which may be `output`, or any shard of a split one.
 * The metadata is kept. So is each tensor that is not a weight matrix, unless the type is f32,
 * which applies to all but integers. */
TENON_API tenon_status tenon_quantize(tenon_context *context, const tenon_convert_config *config,
                                      tenon_error *error);

#endif

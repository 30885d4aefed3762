/* Making a GGUF file from a Hugging Face folder, or from a GGUF file of another type. */
#ifndef TENON_MODELS_CONVERT_H
#define TENON_MODELS_CONVERT_H

#include <tenon/context.h>

enum {
    TENON_CONVERT_PURE = 1, /* 1.1. Every matrix gets the named type, or the mix's main one */
    /* 1.1, for tenon_quantize. Runs the model on a text, and encodes each matrix so that its
     * outputs stay closest. Finished work waits in OUTPUT.partial, from which the same call goes
     * on. */
    TENON_CONVERT_CALIBRATE = 2
};

typedef struct tenon_convert_config {
    uint32_t size;
    /* Of the matrices, in any case: a float type, a quantized type, or a mix such as
     * q4_K_M. A name that llama-quantize has gives the types that it gives there. The output matrix
     * has at least 5 bits, and rows that are not whole blocks get a type that holds them. */
    const char *type;
    const char *input;
    const char *output;
    /* Both may be null, and are called on the converting thread. `progress` counts the weights'
     * values, or with a text shares of the time; a non-zero result cancels. `notice` gets one line
     * about a choice made on the way. */
    int32_t (*progress)(void *user, uint64_t done, uint64_t total);
    void (*notice)(void *user, const char *message);
    void *user;

    /* All below is 1.1, and may be zeros. */
    uint32_t flags; /* TENON_CONVERT_* */
    /* Each is PATTERN=TYPE. A matrix gets the type of the first whose PCRE2 regular expression
     * is found in its name. One that matches no matrix is TENON_INVALID. */
    uint32_t tensor_type_count;
    const char *const *tensor_types;
    const char *importance; /* the path of an importance matrix, in either of llama.cpp's forms */
    /* What the model is run on. To calibrate without a text, the model writes one from `seed`. */
    const char *text;
    uint64_t text_bytes;
    const char *text_name; /* which an importance matrix records */
    uint64_t seed;
    uint32_t token_count; /* the most to use; 0 is 32,768 to calibrate, and else all */
    /* One of these may take the place of `type` when calibrating. Each matrix then gets the type
     * that its effect on the logits earns, within so many bits of tensor data for each value, or so
     * many bytes of file. A size that cannot be reached is TENON_OUT_OF_RANGE. */
    float target_bits;
    uint64_t target_bytes;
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

/* 1.1. Runs the model `input` on `text`, and writes llama.cpp's importance matrix as GGUF. It reads
 * no type, flag or size from the config, and replaces only a file of that kind. */
TENON_API tenon_status tenon_measure_importance(tenon_context *context,
                                                const tenon_convert_config *config,
                                                tenon_error *error);

#endif

/* How each kind of Hugging Face model maps onto a GGUF architecture. A new one is a row in
 * families.c. */
#ifndef CONVERT_FAMILIES_H
#define CONVERT_FAMILIES_H

#include <stdbool.h>
#include <stdint.h>

/* The lengths that shapes are made of. */
enum extent {
    EXTENT_NONE,
    EXTENT_EMBEDDING,
    EXTENT_VOCABULARY,
    EXTENT_CONTEXT,
    EXTENT_FEED_FORWARD,
    EXTENT_HEAD,
    EXTENT_QUERIES, /* all heads together */
    EXTENT_KEYS,
    EXTENT_QKV,
    EXTENT_COUNT
};

/* What a model has or needs: some by its family, some by its settings. */
enum {
    TRAIT_QKV_BIAS = 1,
    TRAIT_OUTPUT_BIAS = 2,
    TRAIT_FEED_FORWARD_BIAS = 4,
    TRAIT_HEAD_NORMS = 8,
    TRAIT_ROPE = 16,
    TRAIT_ADJACENT_ROPE = 32, /* GGUF rotates adjacent values, where the source rotates halves */
    TRAIT_WINDOW = 64,        /* every layer attends to a sliding window, unless that is null */
    TRAIT_OPTIONAL_WINDOW = 128,
    TRAIT_TIED = 256,         /* the embedding is also the output matrix */
    TRAIT_ROPE_DIVISORS = 512 /* its GGUF has a tensor for Llama 3's scaling */
};

enum {
    RULE_ROTATED = 1,    /* its outputs go into RoPE */
    RULE_TRANSPOSED = 2, /* stored with its outputs innermost */
    RULE_IGNORED = 4     /* a buffer that old checkpoints carry and nothing reads */
};

typedef struct tensor_rule {
    const char *source; /* after the family's and the layer's prefixes; null ends a list */
    const char *target;
    enum extent shape[2]; /* as GGUF has it, innermost first */
    uint32_t flags;
    uint32_t needs; /* the traits without which there is no such tensor */
} tensor_rule;

/* A setting that GGUF cannot express, so that it must be absent, null or one of some values. */
typedef struct fixed_setting {
    const char *key;     /* null ends a list */
    const char *allowed; /* a JSON array */
} fixed_setting;

/* The names that a group of families gives to its settings and tensors. */
typedef struct dialect {
    const char *embedding, *layers, *heads, *feed_forward, *context, *epsilon;
    const char *epsilon_key; /* in GGUF */
    double default_epsilon;
    uint32_t default_widening; /* of the feed-forward layer; 0 if its setting is required */
    const fixed_setting *fixed;

    const char *prefix; /* which a checkpoint may leave out */
    const char *layer_prefix;
    const char *token_embedding;
    const tensor_rule *model_tensors;
    const tensor_rule *layer_tensors;
} dialect;

typedef struct family {
    const char *model_type; /* null ends the list */
    const char *class_name;
    const char *architecture;
    const dialect *dialect;
    uint32_t default_context;
    uint32_t traits;
    uint32_t optional_traits; /* the biases that its settings may add */
    uint32_t default_key_heads,
        default_head_size; /* transformers' own; 0 if other sizes imply them */
} family;

extern const family convert_families[];

#endif

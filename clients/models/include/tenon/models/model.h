/* Decoder language models: llama, qwen2, qwen3 and gpt2.
 *
 * A model holds the weights and never changes, so any number of threads may use it. A sequence
 * holds one text's cache and a stream; one thread at a time uses it, and several run at once. */
#ifndef TENON_MODELS_MODEL_H
#define TENON_MODELS_MODEL_H

#include <tenon/models/gguf.h>
#include <tenon/plan.h>

/* A model beyond one of these is refused. */
#define TENON_MODEL_MAX_LAYERS 1024u
#define TENON_MODEL_MAX_DIMENSION 16777216u /* any width or count, and a sequence's context */

/* A later release may have other defaults. */
#define TENON_DEFAULT_CONTEXT 4096u
#define TENON_DEFAULT_BATCH 512u

typedef struct tenon_model tenon_model;
typedef struct tenon_sequence tenon_sequence;

typedef struct tenon_model_summary {
    uint32_t size;
    uint32_t token_count; /* the vocabulary's: the length of a row of logits */
    const char *architecture;
    uint32_t layer_count;
    uint32_t trained_context;
    uint64_t parameter_count;
    uint64_t weight_bytes;
} tenon_model_summary;

/* The weights stay in the file's mapping, so `gguf` must outlive the model, as must `context`. An
 * unknown architecture or type, or a tensor or setting that would go unused, is TENON_UNSUPPORTED;
 * a missing or misshapen one is TENON_BAD_FILE. The message names it. */
TENON_API tenon_status tenon_model_create(tenon_context *context, const tenon_gguf *gguf,
                                          tenon_model **model, tenon_error *error);
/* Accepts null. Destroy its sequences first. */
TENON_API void tenon_model_destroy(tenon_model *model);
/* The model owns the result. */
TENON_API const tenon_model_summary *tenon_model_describe(const tenon_model *model);

typedef struct tenon_sequence_config {
    uint32_t size;
    /* Tokens that the cache holds. 0 is the trained context, up to TENON_DEFAULT_CONTEXT. */
    uint32_t context;
    /* The most tokens computed together. 0 is TENON_DEFAULT_BATCH. */
    uint32_t batch;
    uint32_t threads; /* 0 for the context's default */
    /* The cache's types, by name in any case. Null is "f16". */
    const char *key_type;
    const char *value_type;
} tenon_sequence_config;

/* An empty sequence. A null config means all defaults. The first sequence of a model gives the
 * layers their homes, so make the largest first. */
TENON_API tenon_status tenon_sequence_create(const tenon_model *model,
                                             const tenon_sequence_config *config,
                                             tenon_sequence **sequence, tenon_error *error);
/* Accepts null. */
TENON_API void tenon_sequence_destroy(tenon_sequence *sequence);
/* The tokens that it holds, and the most that it can. */
TENON_API uint32_t tenon_sequence_length(const tenon_sequence *sequence);
TENON_API uint32_t tenon_sequence_context(const tenon_sequence *sequence);
/* Forgets all but the first `length` tokens. More than it holds is TENON_OUT_OF_RANGE. */
TENON_API tenon_status tenon_sequence_rewind(tenon_sequence *sequence, uint32_t length,
                                             tenon_error *error);

typedef struct tenon_feed {
    uint32_t size;
    const int32_t *tokens;
    uint64_t token_count;
    /* Receives a row of logits for each of the last `logit_rows` tokens; null if that is 0. */
    float *logits;
    uint64_t logit_rows;
    /* Both may be null, are called on the feeding thread, and must not call Tenon. `should_abort`
     * is polled while a batch runs, and non-zero cancels. `progress` counts tokens before each. */
    int32_t (*should_abort)(void *user);
    void (*progress)(void *user, uint64_t done, uint64_t total);
    void *user;
    /* As in tenon_run_config, for every batch. */
    void (*timed)(void *user, const tenon_timing *timing);
    void *timed_user;
} tenon_feed;

/* Appends tokens. One outside the vocabulary, or more than the context has room for, is
 * TENON_OUT_OF_RANGE; a logit that is NaN or infinite is TENON_NOT_FINITE. After any failure the
 * sequence is as it was before the call, and `logits` is unspecified. */
TENON_API tenon_status tenon_sequence_feed(tenon_sequence *sequence, const tenon_feed *feed,
                                           tenon_error *error);

/* The plan that runs one batch of `token_count` tokens with `logit_rows` rows of logits, made now
 * if need be. The sequence owns it, until it is next fed, asked for a plan or destroyed. */
TENON_API tenon_status tenon_sequence_plan(tenon_sequence *sequence, uint32_t token_count,
                                           uint32_t logit_rows, const tenon_plan **plan,
                                           tenon_error *error);

#endif

/* Language models: decoders, which give logits, and encoders, which embed texts.
 *
 * A model holds the weights and never changes once it has a sequence, so any number of threads may
 * use it. A sequence holds one text, and one thread at a time uses it. Those that are created have
 * a cache and a stream each, and run at once. A sequence and its forks share theirs: they can be
 * fed in one batch, and calls on them from several threads take turns. */
#ifndef TENON_MODELS_MODEL_H
#define TENON_MODELS_MODEL_H

#include <tenon/models/gguf.h>
#include <tenon/plan.h>

/* A model beyond one of these is refused. */
#define TENON_MODEL_MAX_LAYERS 1024u
#define TENON_MODEL_MAX_DIMENSION 16777216u /* any width or count, and a sequence's context */
#define TENON_MODEL_MAX_ADAPTERS 8u         /* 1.1 */
#define TENON_DRAFT_MAX_TOKENS 31u          /* 1.1 */

/* A later release may have other defaults. The first is the room that a cache is given on an
 * accelerator when the config sets no context. */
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
    /* 1.1. Both are 0 unless it is an encoder. */
    uint32_t vector_length;
    uint32_t longest_text; /* in tokens: where its publisher cuts texts, or else its context */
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
/* 1.1. Adds a LoRA adapter, whose file must outlive the model, while the model has no sequence. A
 * scale of 1 is the adapter's own strength. A failure leaves the model as it was. */
TENON_API tenon_status tenon_model_adapt(tenon_model *model, const tenon_gguf *adapter, float scale,
                                         tenon_error *error);

typedef struct tenon_sequence_config {
    uint32_t size;
    /* The most tokens that a sequence may hold. 0 is the trained context. The cache grows as it is
     * used, except that on an accelerator it has room for this many from the start. */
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
/* 1.1. A sequence with the same tokens, whose cached state is shared and not copied. Either may
 * then be fed, rewound or destroyed. The fork does not draft. */
TENON_API tenon_status tenon_sequence_fork(tenon_sequence *sequence, tenon_sequence **fork,
                                           tenon_error *error);
/* Accepts null. */
TENON_API void tenon_sequence_destroy(tenon_sequence *sequence);
/* The tokens that it holds, and the most that it can. */
TENON_API uint32_t tenon_sequence_length(const tenon_sequence *sequence);
TENON_API uint32_t tenon_sequence_context(const tenon_sequence *sequence);
/* 1.1. Those tokens, until the next call that changes it. May be null if there are none. */
TENON_API const int32_t *tenon_sequence_tokens(const tenon_sequence *sequence);
/* Forgets all but the first `length` tokens. More than it holds is TENON_OUT_OF_RANGE. Where window
 * or recurrent layers no longer have their state for that length, the next feed computes it again.
 */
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
/* 1.1. Feeds `count` different forks of one sequence in the same batches. A failure, or any feed's
 * `should_abort`, leaves them all as they were. `progress` counts the tokens of all, and only the
 * first feed's `timed` is called. */
TENON_API tenon_status tenon_sequence_feed_together(tenon_sequence *const *sequences,
                                                    const tenon_feed *const *feeds, uint32_t count,
                                                    tenon_error *error);

/* The plan that runs one batch of `token_count` tokens with `logit_rows` rows of logits, made now
 * if need be. The sequence owns it, until the next call that changes it or a fork, or asks for a
 * plan. */
TENON_API tenon_status tenon_sequence_plan(tenon_sequence *sequence, uint32_t token_count,
                                           uint32_t logit_rows, const tenon_plan **plan,
                                           tenon_error *error);

/* All below is 1.1. */

enum {
    TENON_DRAFT_FROM_TEXT =
        1, /* guess that the text goes on as it did after the same tokens before */
    /* Draft even where that may change the logits' last bits. Otherwise every device in use must
     * have TENON_DEVICE_SAME_BITS, and a draft's ops must run where one token's do. */
    TENON_DRAFT_INEXACT = 2
};

typedef struct tenon_draft_config {
    uint32_t size;
    uint32_t flags;
    uint32_t most_tokens; /* in a draft; 0 is 15 */
    /* May be null. A sequence of a smaller model with the same vocabulary, whose likeliest tokens
     * are guesses too. Feeds rewind and feed it, so it must outlive them. */
    tenon_sequence *helper;
} tenon_draft_config;

/* From now on a feed of one token with its logits also computes guesses at the next tokens, when by
 * their odds and their measured time that pays. Feeding a token that was guessed then costs
 * nothing. Guesses show in no length and no result. A null config stops drafting. */
TENON_API tenon_status tenon_sequence_draft(tenon_sequence *sequence,
                                            const tenon_draft_config *config, tenon_error *error);
/* The guesses that were computed since then, and those of them that were fed. */
TENON_API void tenon_sequence_count_drafts(const tenon_sequence *sequence, uint64_t *drafted,
                                           uint64_t *accepted);

/* Writes its tokens and state, whole or not at all. Only a saved sequence or an empty file is
 * replaced. */
TENON_API tenon_status tenon_sequence_save(tenon_sequence *sequence, const char *path,
                                           tenon_error *error);
/* Makes it the sequence that was saved, or after a failure leaves it as it was. A file from another
 * model, or a damaged one, is TENON_BAD_FILE. If the cache's types differ, the next feed computes
 * the state from the tokens. */
TENON_API tenon_status tenon_sequence_restore(tenon_sequence *sequence, const char *path,
                                              tenon_error *error);

typedef struct tenon_texts {
    uint32_t size;
    uint32_t count;
    const int32_t *tokens;   /* of one text after another, each with its first and last marks */
    const uint32_t *lengths; /* each from 1 to the sequence's context */
    float *vectors;          /* receives `vector_length` values for each, whose squares sum to 1 */
    int32_t (*should_abort)(void *user); /* as in tenon_feed */
    void *user;
} tenon_texts;

/* For an encoder's sequence, which stays empty. Feeding one, or this on a decoder's, is
 * TENON_UNSUPPORTED. */
TENON_API tenon_status tenon_sequence_embed(tenon_sequence *sequence, const tenon_texts *texts,
                                            tenon_error *error);

#endif

/* Tiny random models for the decoder's tests: making, altering, loading and feeding them. */
#ifndef TESTS_TINY_MODEL_H
#define TESTS_TINY_MODEL_H

#include "support/scratch.h"

#include <tenon/models/model.h>

/* The prompt's length is a multiple of no kernel's tile. */
enum { VOCABULARY = 512, PROMPT_LENGTH = 37, LOGIT_COUNT = PROMPT_LENGTH * VOCABULARY };

/* Writes tiny.gguf, which the functions below use. */
void tiny_make(const char *architecture, const char *type);
void tiny_make_as(const char *shape, const char *architecture, const char *type, uint32_t seed);

/* Changes to the model. Each is left out if its first field is null. */
typedef struct tiny_edit {
    const char *key; /* is set to `text`, or else to `number`, as a u32 if that is whole */
    const char *text;
    double number;
    const char *dropped; /* a key or a tensor */
    const char *added;   /* an f32 vector, new or in a tensor's place, of `length` times `value` */
    int64_t length;
    float value;
} tiny_edit;

void tiny_rewrite(const tiny_edit *edit);

typedef struct tiny {
    tenon_context *context;
    tenon_gguf *gguf;
    tenon_model *model;
} tiny;

/* Runs on `backend` alone, with up to 8 threads whatever the machine has. A null backend or tier is
 * the best. Close it whether it loads or not. */
tenon_status tiny_load(tiny *t, const char *backend, const char *tier);
void tiny_close(tiny *t);

/* Fills `tokens` with a prompt; each seed gives another. */
void tiny_prompt(uint64_t seed, int32_t tokens[PROMPT_LENGTH]);
/* Feeds tokens, with logits for the last `rows`. */
tenon_status tiny_feed(tenon_sequence *sequence, const int32_t *tokens, uint64_t count,
                       float *logits, uint64_t rows);
/* The logits of a prompt in a new sequence. The config's size and context need not be set. */
void tiny_logits(const tiny *t, tenon_sequence_config config, uint64_t seed,
                 float logits[LOGIT_COUNT]);

#define ASSERT_SAME_ROWS(got, wanted, rows)                                                        \
    ck_assert_msg(have_same_bits((got), (wanted), (rows)), "the logits differ by %g",              \
                  relative_error((got), (wanted), (size_t)(rows)*VOCABULARY))
int have_same_bits(const void *a, const void *b, size_t rows);

#endif

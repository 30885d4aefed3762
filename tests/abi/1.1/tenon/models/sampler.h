/* Choosing the next token from logits. One thread at a time uses a sampler. The same settings and
 * logits give the same tokens. */
#ifndef TENON_MODELS_SAMPLER_H
#define TENON_MODELS_SAMPLER_H

#include <tenon/base.h>

typedef struct tenon_sampler tenon_sampler;

enum {
    /* 1.1. The filters see the probabilities before the temperature, as in llama.cpp. */
    TENON_SAMPLER_TEMPERATURE_LAST = 1
};

/* The penalties apply first, then the temperature, top_k, top_p and min_p. Among equal logits the
 * lower token ranks first. */
typedef struct tenon_sampler_config {
    uint32_t size;
    float temperature; /* divides the logits; 0 always takes the largest */
    uint32_t top_k;    /* keep this many of the likeliest tokens; 0 keeps all */
    float top_p; /* keep the fewest of those whose probabilities reach this; 0 and 1 keep all */
    uint64_t seed;

    /* 1.1 */
    uint32_t flags; /* TENON_SAMPLER_* */
    float min_p;    /* keep those that are at least this share as likely as the best */
    /* The penalties are for the tokens among the last `penalty_window` that were accepted. */
    uint32_t penalty_window;
    float repeat_penalty;    /* divides a positive logit and multiplies another; 0 and 1 do not */
    float presence_penalty;  /* is then taken off */
    float frequency_penalty; /* and this for each time that the token is there */
} tenon_sampler_config;

/* For rows of `token_count` logits. A null `config` is greedy. A negative or non-finite
 * temperature, a top_p or min_p outside [0, 1], or a penalty that is not finite is TENON_INVALID.
 */
TENON_API tenon_status tenon_sampler_create(const tenon_sampler_config *config,
                                            uint32_t token_count, tenon_sampler **sampler,
                                            tenon_error *error);
/* Accepts null. */
TENON_API void tenon_sampler_destroy(tenon_sampler *sampler);

/* 1.1. Tells the penalties of a token of the text, whether sampled or from the prompt. One outside
 * the row is ignored. */
TENON_API void tenon_sampler_accept(tenon_sampler *sampler, int32_t token);

/* Allocates nothing. A logit of minus infinity bans its token; NaN, plus infinity or a row with
 * every token banned is TENON_NOT_FINITE. */
TENON_API tenon_status tenon_sample(tenon_sampler *sampler, const float *logits, int32_t *token,
                                    tenon_error *error);

#endif

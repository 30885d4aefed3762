/* Choosing the next token from logits. One thread at a time uses a sampler. The same settings and
 * logits give the same tokens. */
#ifndef TENON_MODELS_SAMPLER_H
#define TENON_MODELS_SAMPLER_H

#include <tenon/base.h>

typedef struct tenon_sampler tenon_sampler;

/* Temperature applies first, then top_k, then top_p. Among equal logits the lower token ranks
 * first. */
typedef struct tenon_sampler_config {
    uint32_t size;
    float temperature; /* divides the logits; 0 always takes the largest */
    uint32_t top_k;    /* keep this many of the likeliest tokens; 0 keeps all */
    float top_p; /* keep the fewest of those whose probabilities reach this; 0 and 1 keep all */
    uint64_t seed;
} tenon_sampler_config;

/* For rows of `token_count` logits. A null `config` is greedy. A negative or non-finite
 * temperature, or a top_p outside [0, 1], is TENON_INVALID. */
TENON_API tenon_status tenon_sampler_create(const tenon_sampler_config *config,
                                            uint32_t token_count, tenon_sampler **sampler,
                                            tenon_error *error);
/* Accepts null. */
TENON_API void tenon_sampler_destroy(tenon_sampler *sampler);

/* Allocates nothing. A logit of minus infinity bans its token; NaN, plus infinity or a row with
 * every token banned is TENON_NOT_FINITE. */
TENON_API tenon_status tenon_sample(tenon_sampler *sampler, const float *logits, int32_t *token,
                                    tenon_error *error);

#endif

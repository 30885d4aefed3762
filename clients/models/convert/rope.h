/* A model's rotary embedding: its base, and the scaling that stretches its context. */
#ifndef CONVERT_ROPE_H
#define CONVERT_ROPE_H

#include "fields.h"

enum rope_scaling { SCALING_NONE, SCALING_LINEAR, SCALING_YARN, SCALING_LLAMA3 };

typedef struct rope_settings {
    double base;
    enum rope_scaling scaling;
    double factor;
    uint32_t original_context;
    double yarn_gain; /* beyond the usual 1 + 0.1 ln(factor) */
    /* Llama 3 slows a pair that turns fewer times than this in the original context, leaves one
     * that turns more than that, and blends between. */
    double low_turns, high_turns;
} rope_settings;

/* Takes rope_theta and rope_scaling, or rope_parameters, which holds both. Llama 3's scaling is
 * refused unless the architecture `has_divisors`. */
rope_settings take_rope(fields *config, uint32_t context, bool has_divisors);

/* What SCALING_LLAMA3 divides the frequency of a pair by. */
float rope_llama3_divisor(const rope_settings *rope, int64_t pair, int64_t head_size);

#endif

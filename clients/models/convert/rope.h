/* A model's rotary embedding: its base, and the scaling that stretches its context. */
#ifndef CONVERT_ROPE_H
#define CONVERT_ROPE_H

#include "architectures/metadata.h"

/* The last two become a tensor of divisors. */
enum scaling_kind {
    SCALING_NONE,
    SCALING_LINEAR,
    SCALING_YARN,
    SCALING_LLAMA3,
    SCALING_PROPORTIONAL
};

typedef struct rope_scaling {
    enum scaling_kind kind;
    double base, factor;
    double share; /* of a head's pairs, that turn */
    uint32_t original_context;
    double yarn_gain; /* beyond the usual 1 + 0.1 ln(factor) */
    bool truncates;
    /* Llama 3 slows a pair that turns fewer times than this in the original context, leaves one
     * that turns more than that, and blends between. */
    double low_turns, high_turns;
} rope_scaling;

/* Takes rope_theta and rope_scaling, or rope_parameters, which holds both. Sets the bases and
 * dimensions in `s`, and refuses a scaling that the architecture's files cannot carry. */
rope_scaling take_rope(fields *config, const architecture *kind, model_settings *s);
void write_scaling(const rope_scaling *rope, const architecture *kind, tenon_gguf_writer *writer);

static inline bool has_divisors(const rope_scaling *rope) {
    return rope->kind >= SCALING_LLAMA3;
}

/* What the frequency of a pair is divided by. */
float rope_divisor(const rope_scaling *rope, int64_t pair, int64_t dimensions);

#endif

#include "rope.h"

#include <float.h>
#include <math.h>

static enum rope_scaling take_scaling(fields *from, bool has_divisors) {
    static const char *const names[] = {[SCALING_NONE] = "default",
                                        [SCALING_LINEAR] = "linear",
                                        [SCALING_YARN] = "yarn",
                                        [SCALING_LLAMA3] = "llama3"};
    const char *key = peek_field(from, "rope_type") ? "rope_type" : "type";
    const char *name = json_string_value(peek_field(from, key));
    enum rope_scaling scaling = SCALING_NONE;
    for (size_t i = 0; name && i < sizeof names / sizeof *names; i++) {
        scaling = strcmp(name, names[i]) == 0 ? (enum rope_scaling)i : scaling;
    }
    take_fixed(from, key,
               has_divisors ? "[\"default\", \"linear\", \"yarn\", \"llama3\"]"
                            : "[\"default\", \"linear\", \"yarn\"]");
    json_object_del(from->object, "type");
    return scaling;
}

/* It must still be above 1 as the f32 that the file holds. */
static double take_base(fields *from, double fallback) {
    const json_t *base = peek_field(from, "rope_theta");
    if (base && json_number_value(base) < 1 + FLT_EPSILON) {
        refuse_field(from, TENON_BAD_FILE, "rope_theta", "but must be a number above 1");
    }
    return take_positive(from, "rope_theta", fallback);
}

static void take_yarn(fields *from, rope_settings *rope) {
    double usual_gain = rope->factor > 1 ? 1 + 0.1 * log(rope->factor) : 1;
    rope->yarn_gain = take_positive(from, "attention_factor", usual_gain) / usual_gain;
    take_fixed(from, "beta_fast", "[32]");
    take_fixed(from, "beta_slow", "[1]");
    take_fixed(from, "truncate", "[true]");
    take_flag(from, "finetuned", false); /* a note about training */
}

static void take_llama3(fields *from, rope_settings *rope) {
    rope->low_turns = take_positive(from, "low_freq_factor", REQUIRED);
    const json_t *high = peek_field(from, "high_freq_factor");
    if (json_number_value(high) < rope->low_turns) {
        refuse_field(from, TENON_BAD_FILE, "high_freq_factor",
                     "but must be at least low_freq_factor");
    }
    rope->high_turns = take_positive(from, "high_freq_factor", REQUIRED);
}

static void take_parameters(fields *from, rope_settings *rope, bool has_divisors) {
    rope->base = take_base(from, rope->base);
    rope->scaling = take_scaling(from, has_divisors);
    rope->original_context =
        take_count(from, "original_max_position_embeddings", rope->original_context);
    take_fixed(from, "partial_rotary_factor", "[1]");
    if (rope->scaling != SCALING_NONE) {
        rope->factor = take_positive(from, "factor", REQUIRED);
    }
    if (rope->scaling == SCALING_YARN) {
        take_yarn(from, rope);
    } else if (rope->scaling == SCALING_LLAMA3) {
        take_llama3(from, rope);
    }
    const char *key;
    json_t *value;
    json_object_foreach(from->object, key, value) {
        if (!json_is_null(value)) {
            refuse_field(from, TENON_UNSUPPORTED, key, "and would go unused");
        }
    }
}

rope_settings take_rope(fields *config, uint32_t context, bool has_divisors) {
    rope_settings rope = {.original_context = context, .yarn_gain = 1};
    rope.base = take_base(config, 10000);
    const json_t *older = peek_field(config, "rope_scaling");
    bool is_older = older && !(json_is_object(older) && json_object_size(older) == 0); /* it wins */
    const char *key = is_older ? "rope_scaling" : "rope_parameters";
    fields inner = *config;
    inner.object = peek_field(config, key);
    inner.scope = is_older ? "rope_scaling." : "rope_parameters.";
    if (json_is_object(inner.object)) {
        take_parameters(&inner, &rope, has_divisors);
        config->status = inner.status;
    } else if (inner.object) {
        refuse_field(config, TENON_BAD_FILE, key, "but must be an object");
    }
    rope.original_context =
        take_count(config, "original_max_position_embeddings", rope.original_context);
    return rope;
}

float rope_llama3_divisor(const rope_settings *rope, int64_t pair, int64_t head_size) {
    double frequency = pow(rope->base, -2.0 * (double)pair / (double)head_size);
    double turns = rope->original_context * frequency / (2 * M_PI);
    if (turns >= rope->high_turns) {
        return 1;
    }
    double kept = turns <= rope->low_turns
                      ? 0
                      : (turns - rope->low_turns) / (rope->high_turns - rope->low_turns);
    return (float)(1 / (kept + (1 - kept) / rope->factor));
}

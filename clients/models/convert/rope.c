#include "rope.h"

#include "support/json.h"

#include <float.h>
#include <math.h>

static const tensor_row *find_divisors(const architecture *kind) {
    const tensor_row *row = kind->model_tensors;
    while (row->name && strcmp(row->name, "rope_freqs.weight") != 0) {
        row++;
    }
    return row->name ? row : NULL;
}

/* Divisors that a file may have are Llama 3's, and those that it must have Gemma 4's. */
static enum scaling_kind take_scaling(fields *from, const tensor_row *divisors) {
    static const char *const names[] = {[SCALING_NONE] = "default",
                                        [SCALING_LINEAR] = "linear",
                                        [SCALING_YARN] = "yarn",
                                        [SCALING_LLAMA3] = "llama3",
                                        [SCALING_PROPORTIONAL] = "proportional"};
    const char *key = peek_field(from, "rope_type") ? "rope_type" : "type";
    const char *name = json_string_value(peek_field(from, key));
    enum scaling_kind scaling = SCALING_NONE;
    for (size_t i = 0; name && i < sizeof names / sizeof *names; i++) {
        scaling = strcmp(name, names[i]) == 0 ? (enum scaling_kind)i : scaling;
    }
    take_fixed(from, key,
               !divisors                    ? "[\"default\", \"linear\", \"yarn\"]"
               : divisors->flags & OPTIONAL ? "[\"default\", \"linear\", \"yarn\", \"llama3\"]"
                                            : "[\"default\", \"proportional\"]");
    json_object_del(from->object, "type");
    return divisors && !(divisors->flags & OPTIONAL) ? SCALING_PROPORTIONAL : scaling;
}

/* It must still be above 1 as the f32 that the file holds. */
static double take_base(fields *from, const char *key, double fallback) {
    const json_t *base = peek_field(from, key);
    if (base && json_number_value(base) < 1 + FLT_EPSILON) {
        refuse_field(from, TENON_BAD_FILE, key, "but must be a number above 1");
    }
    return take_positive(from, key, fallback);
}

static void take_yarn(fields *from, rope_scaling *rope) {
    double usual_gain = rope->factor > 1 ? 1 + 0.1 * log(rope->factor) : 1;
    rope->yarn_gain = take_positive(from, "attention_factor", usual_gain) / usual_gain;
    take_fixed(from, "beta_fast", "[32]");
    take_fixed(from, "beta_slow", "[1]");
    rope->truncates = take_flag(from, "truncate", true);
    take_flag(from, "finetuned", false); /* a note about training */
}

static void take_llama3(fields *from, rope_scaling *rope) {
    rope->low_turns = take_positive(from, "low_freq_factor", NO_DEFAULT);
    const json_t *high = peek_field(from, "high_freq_factor");
    if (json_number_value(high) < rope->low_turns) {
        refuse_field(from, TENON_BAD_FILE, "high_freq_factor",
                     "but must be at least low_freq_factor");
    }
    rope->high_turns = take_positive(from, "high_freq_factor", NO_DEFAULT);
}

/* Only a hybrid's files and Gemma 4's turn part of a head. */
static void take_share(fields *from, const architecture *kind, rope_scaling *rope) {
    const char *key = "partial_rotary_factor";
    if (kind->other_kind != LAYER_RECURRENT && rope->kind != SCALING_PROPORTIONAL) {
        take_fixed(from, key, "[1]");
    } else if (json_number_value(peek_field(from, key)) > 1) {
        refuse_field(from, TENON_BAD_FILE, key, "but must be at most 1");
    } else {
        rope->share = take_positive(from, key, rope->share);
    }
}

static void take_sections(fields *from, model_settings *s) {
    const json_t *sections = peek_field(from, "mrope_section");
    for (size_t i = 0; i < TENON_ROPE_SECTIONS; i++) {
        int64_t pairs = json_id(json_array_get(sections, i), TENON_MODEL_MAX_DIMENSION);
        s->rope_sections[i] = pairs > 0 ? (int32_t)pairs : 0;
    }
    json_object_del(from->object, "mrope_section");
    take_fixed(from, "mrope_interleaved", "[true]");
}

static void refuse_the_rest(fields *from) {
    const char *key;
    json_t *value;
    json_object_foreach(from->object, key, value) {
        if (!json_is_null(value)) {
            refuse_field(from, TENON_UNSUPPORTED, key, "and would go unused");
        }
    }
}

static void take_parameters(fields *from, const architecture *kind, model_settings *s,
                            rope_scaling *rope) {
    rope->base = take_base(from, "rope_theta", rope->base);
    rope->kind = take_scaling(from, find_divisors(kind));
    rope->original_context =
        take_count(from, "original_max_position_embeddings", rope->original_context);
    take_share(from, kind, rope);
    if (kind->other_kind == LAYER_RECURRENT) {
        take_sections(from, s);
    }
    if (rope->kind != SCALING_NONE) {
        rope->factor = take_positive(from, "factor", rope->kind == SCALING_PROPORTIONAL);
    }
    if (rope->kind == SCALING_YARN) {
        take_yarn(from, rope);
    } else if (rope->kind == SCALING_LLAMA3) {
        take_llama3(from, rope);
    }
    refuse_the_rest(from);
}

/* An object inside another, which may be absent. */
static fields open_inner(fields *outer, const char *key, const char *scope) {
    if (peek_field(outer, key) && !json_is_object(peek_field(outer, key))) {
        refuse_field(outer, TENON_BAD_FILE, key, "but must be an object");
    }
    return (fields){peek_field(outer, key), outer->path, scope, outer->status, outer->error};
}

static void take_window_base(fields *config, model_settings *s) {
    double base = take_base(config, "rope_local_base_freq", s->window_rope.base);
    fields both = open_inner(config, "rope_parameters", "rope_parameters.");
    fields own = open_inner(&both, "sliding_attention", "rope_parameters.sliding_attention.");
    s->window_rope.base = (float)take_base(&own, "rope_theta", base);
    take_fixed(&own, "rope_type", "[\"default\"]");
    refuse_the_rest(&own);
    json_object_del(both.object, "sliding_attention");
    config->status = own.status;
}

rope_scaling take_rope(fields *config, const architecture *kind, model_settings *s) {
    rope_scaling rope = {.share = 1, .original_context = (uint32_t)s->context, .yarn_gain = 1};
    rope.base = take_base(config, "rope_theta", s->rope.base);
    take_share(config, kind, &rope);
    if (s->has_window_rope) {
        take_window_base(config, s);
    }
    const json_t *older = peek_field(config, "rope_scaling");
    bool is_older = older && !(json_is_object(older) && json_object_size(older) == 0); /* it wins */
    fields inner = is_older ? open_inner(config, "rope_scaling", "rope_scaling.")
                            : open_inner(config, "rope_parameters", "rope_parameters.");
    if (s->has_window_rope && !is_older) {
        inner = open_inner(&inner, "full_attention", "rope_parameters.full_attention.");
    }
    take_parameters(&inner, kind, s, &rope);
    config->status = inner.status;
    rope.original_context =
        take_count(config, "original_max_position_embeddings", rope.original_context);
    s->rope.base = (float)rope.base;
    s->rope.dimensions = (uint32_t)((double)s->key_size * (has_divisors(&rope) ? 1 : rope.share));
    if ((s->rope.dimensions == 0 || s->rope.dimensions % 2) && config->status == TENON_OK) {
        config->status = TENON_FAIL(config->error, TENON_BAD_FILE,
                                    "%s: RoPE would turn %u values of a head, which are no pairs",
                                    config->path, s->rope.dimensions);
    }
    return rope;
}

void write_scaling(const rope_scaling *rope, const architecture *kind, tenon_gguf_writer *writer) {
    if (rope->kind != SCALING_LINEAR && rope->kind != SCALING_YARN) {
        return;
    }
    tenon_gguf_set_string(writer, metadata_key(kind, "rope.scaling.type").text,
                          rope->kind == SCALING_YARN ? "yarn" : "linear");
    tenon_gguf_set_f32(writer, metadata_key(kind, "rope.scaling.factor").text, (float)rope->factor);
    if (rope->kind == SCALING_LINEAR) {
        return;
    }
    tenon_gguf_set_u32(writer, metadata_key(kind, "rope.scaling.original_context_length").text,
                       rope->original_context);
    if (!rope->truncates || kind->has_exact_yarn) {
        tenon_gguf_set_bool(writer, metadata_key(kind, "rope.scaling.yarn_truncate").text,
                            rope->truncates);
    }
    if (rope->yarn_gain != 1) {
        tenon_gguf_set_f32(writer, metadata_key(kind, "rope.scaling.attn_factor").text,
                           (float)rope->yarn_gain);
    }
}

float rope_divisor(const rope_scaling *rope, int64_t pair, int64_t dimensions) {
    if (rope->kind == SCALING_PROPORTIONAL) { /* the other pairs stand still */
        return pair < (int64_t)(rope->share * (double)dimensions / 2) ? (float)rope->factor : 1e30f;
    }
    double frequency = pow(rope->base, -2.0 * (double)pair / (double)dimensions);
    double turns = rope->original_context * frequency / (2 * M_PI);
    if (turns >= rope->high_turns) {
        return 1;
    }
    double kept = turns <= rope->low_turns
                      ? 0
                      : (turns - rope->low_turns) / (rope->high_turns - rope->low_turns);
    return (float)(1 / (kept + (1 - kept) / rope->factor));
}

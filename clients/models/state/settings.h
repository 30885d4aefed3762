/* A model's sizes and constants. What it does not have is 0. */
#ifndef STATE_SETTINGS_H
#define STATE_SETTINGS_H

#include <stdbool.h>
#include <tenon/models/model.h>
#include <tenon/ops.h>

typedef enum layer_kind { LAYER_FULL, LAYER_WINDOW, LAYER_RECURRENT, LAYER_KINDS } layer_kind;

/* GGUF's numbers. */
enum { POOLING_MEAN = 1, POOLING_FIRST = 2, POOLING_LAST = 3 };

typedef struct layer_settings {
    layer_kind kind;
    bool keys_are_values; /* one matrix gives both */
    int64_t ffn_width, kv_heads, key_size, value_size;
    int64_t cache_layer; /* whose keys and values it reads: itself, or an earlier one */
} layer_settings;

/* No size is above TENON_MODEL_MAX_DIMENSION. */
typedef struct model_settings {
    int64_t layers, context, vocabulary, width, heads;
    int64_t ffn_width, kv_heads, key_size, value_size; /* unless a layer has its own */
    int64_t window, window_key_size, window_value_size;
    int64_t sharing_layers;    /* the last ones, which have no cache of their own */
    int64_t prediction_layers; /* in the file after `layers`, for guessing further tokens; unused */
    int64_t layer_input_width; /* of the embedding that a token has for each layer */
    int64_t experts, used_experts, expert_width, shared_expert_width;
    int64_t delta_taps, delta_key_size, delta_key_heads, delta_heads, delta_width;
    int64_t token_types, pooling;

    uint32_t norm_op;
    float epsilon;
    float embedding_scale, attention_scale, residual_scale, logit_divisor, logit_cap;
    bool is_encoder;
    bool has_rope, has_window_rope; /* without the second, every layer has `rope` */
    tenon_rope_params rope, window_rope;
    int32_t rope_sections[TENON_ROPE_SECTIONS]; /* for images; text has one position in all */

    uint32_t biases; /* QKV_BIAS and the like: those that a new file gets */
    layer_settings layer[TENON_MODEL_MAX_LAYERS];
} model_settings;

/* The values of a delta net's queries, keys and values together. */
static inline int64_t delta_channels(const model_settings *s) {
    return 2 * s->delta_key_heads * s->delta_key_size + s->delta_width;
}

#endif

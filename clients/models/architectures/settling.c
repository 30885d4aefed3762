#include "metadata.h"

void settings_start(const architecture *kind, model_settings *s) {
    memset(s, 0, sizeof *s);
    s->norm_op = kind->norm_op;
    s->is_encoder = kind->is_encoder;
    s->has_rope = kind->positions != LEARNED_POSITIONS;
    s->has_window_rope = kind->has_window_rope;
    s->rope = (tenon_rope_params){sizeof s->rope,
                                  .pairing = kind->positions == ROPE_HALVES ? TENON_ROPE_HALVES
                                                                            : TENON_ROPE_ADJACENT,
                                  .base = 10000, .frequency_scale = 1, .magnitude = 1};
    s->window_rope = s->rope;
}

void settings_spread(const architecture *kind, int64_t period, model_settings *s) {
    for (int64_t i = 0; i < s->layers; i++) {
        bool is_full = period && (i + 1) % period == 0;
        s->layer[i] = (layer_settings){is_full ? LAYER_FULL : kind->other_kind,
                                       .ffn_width = s->ffn_width, .kv_heads = s->kv_heads};
    }
}

/* A sharing layer reads the cache of the last layer of its kind that has one. */
static const char *settle_layers(model_settings *s) {
    int64_t owners[LAYER_KINDS] = {-1, -1, -1};
    for (int64_t i = 0; i < s->layers; i++) {
        layer_settings *layer = &s->layer[i];
        layer->kind = layer->kind == LAYER_WINDOW && !s->window ? LAYER_FULL : layer->kind;
        bool is_smaller = layer->kind == LAYER_WINDOW && s->window_key_size;
        layer->key_size = is_smaller ? s->window_key_size : s->key_size;
        layer->value_size = is_smaller ? s->window_value_size : s->value_size;
        owners[layer->kind] = i < s->layers - s->sharing_layers ? i : owners[layer->kind];
        layer->cache_layer = owners[layer->kind];
        if (layer->cache_layer < 0 || s->layer[layer->cache_layer].kv_heads != layer->kv_heads) {
            return "a layer that shares a cache has no earlier one like it";
        }
        if (layer->kind != LAYER_RECURRENT && (!layer->kv_heads || s->heads % layer->kv_heads)) {
            return "a layer's key heads do not divide the head count";
        }
    }
    return NULL;
}

const char *settings_settle(const architecture *kind, model_settings *s) {
    if (s->used_experts > s->experts || (s->experts && !s->used_experts)) {
        return "a token must use from one to all of the experts";
    }
    if (s->delta_heads &&
        (s->delta_heads % s->delta_key_heads || s->delta_width % s->delta_heads)) {
        return "the delta net's heads are no multiple of its key heads, or do not divide its width";
    }
    if (s->delta_taps == 1) {
        return "the delta net's convolution has only one tap";
    }
    if (s->pooling > POOLING_LAST) {
        return "the pooling is not of the mean, the first token or the last";
    }
    s->pooling = s->is_encoder && !s->pooling ? POOLING_MEAN : s->pooling;
    if (kind->settle) {
        kind->settle(s);
    }
    return settle_layers(s);
}

#include "tensors.h"

static int64_t length_of(const model_settings *s, const layer_settings *layer, extent which) {
    int64_t queries = s->heads * layer->key_size;
    int64_t keys = layer->kv_heads * layer->key_size;
    int64_t values = layer->kv_heads * layer->value_size;
    const int64_t lengths[EXTENT_COUNT] = {
        [NO_EXTENT] = 1,
        [ONE] = 1,
        [WIDTH] = s->width,
        [VOCABULARY] = s->vocabulary,
        [CONTEXT] = s->context,
        [TOKEN_TYPES] = s->token_types,
        [ROPE_PAIRS] = s->rope.dimensions / 2,
        [FFN] = layer->ffn_width,
        [HEADS] = s->heads,
        [HEAD] = layer->key_size,
        [QUERIES] = queries,
        [GATED_QUERIES] = 2 * queries,
        [KEYS] = keys,
        [VALUES] = values,
        [QKV] = queries + keys + values,
        [GATED_QKV] = 2 * queries + keys + values,
        [ATTENDED] = s->heads * layer->value_size,
        [EXPERTS] = s->experts,
        [EXPERT_FFN] = s->expert_width,
        [EXPERT_GATE_UP] = 2 * s->expert_width,
        [SHARED_FFN] = s->shared_expert_width,
        [DELTA_TAPS] = s->delta_taps,
        [DELTA_HEADS] = s->delta_heads,
        [DELTA_HEAD_PAIRS] = 2 * s->delta_heads,
        [DELTA_HEAD] = s->delta_heads ? s->delta_width / s->delta_heads : 0,
        [DELTA_VALUES] = s->delta_width,
        [DELTA_QKV] = delta_channels(s),
        [DELTA_GATED_QKV] = delta_channels(s) + s->delta_width,
        [LAYER_INPUT] = s->layer_input_width,
        [LAYER_INPUTS] = s->layer_input_width * s->layers,
    };
    return lengths[which];
}

void write_layer_prefix(char prefix[16], int64_t layer) {
    prefix[0] = '\0';
    if (layer != NO_LAYER) {
        snprintf(prefix, 16, "blk.%u.", (uint16_t)layer);
    }
}

bool list_tensor(const model_settings *s, int64_t layer, const tensor_row *row,
                 listed_tensor *tensor) {
    const layer_settings *own = &s->layer[layer == NO_LAYER ? 0 : layer];
    *tensor = (listed_tensor){row, .shape = {1, 1, 1, 1},
                              .is_ignored = row->flags & FOR_CACHE && own->cache_layer != layer};
    write_layer_prefix(tensor->prefix, layer);
    snprintf(tensor->name, sizeof tensor->name, "%s%s", tensor->prefix, row->name);
    bool is_empty = false;
    for (uint32_t d = 0; d < 3 && row->shape[d] != NO_EXTENT; d++) {
        tensor->shape[tensor->rank++] = length_of(s, own, row->shape[d]);
        is_empty |= tensor->shape[d] == 0;
    }
    uint32_t lacking = (own->kind == LAYER_RECURRENT ? IN_ATTENTION : IN_RECURRENT) |
                       (own->keys_are_values ? FOR_VALUES : 0) | (s->experts ? 0 : WITH_EXPERTS) |
                       (s->layer_input_width ? 0 : WITH_LAYER_INPUTS);
    return !is_empty && !(row->flags & lacking);
}

/* The weight without its first dimensions, under another ending of its name. */
static listed_tensor companion(const listed_tensor *weight, const char *ending, uint32_t dropped) {
    listed_tensor made = *weight;
    char *dot = strrchr(made.name, '.');
    snprintf(dot, sizeof made.name - (size_t)(dot - made.name), "%s", ending);
    for (uint32_t d = 0; d < TENON_RANK; d++) {
        made.shape[d] = d + dropped < TENON_RANK ? weight->shape[d + dropped] : 1;
    }
    made.rank = weight->rank > dropped ? weight->rank - dropped : 1;
    return made;
}

listed_tensor bias_of(const listed_tensor *weight) {
    return companion(weight, ".bias", weight->rank > 1);
}

listed_tensor scale_of(const listed_tensor *weight) {
    return companion(weight, ".scale", 2);
}

/* The buffers of one sequence. */
#include "decoder.h"

#include <inttypes.h>
#include <stdlib.h>

static tenon_status create_buffer(const tenon_model *model, const decoder_block *home,
                                  const char *name, uint64_t bytes, tenon_buffer **buffer,
                                  tenon_error *error) {
    char full_name[64];
    snprintf(full_name, sizeof full_name, "%s%s", home ? home->prefix : "", name);
    tenon_buffer_config config = TENON_INIT(tenon_buffer_config);
    config.bytes = bytes;
    config.name = full_name;
    config.group = home ? home->group : NULL;
    return tenon_buffer_create(model->context, &config, buffer, error);
}

static tenon_status cache_layout(const char *type_name, int64_t head_size, int64_t cells,
                                 int64_t heads, tenon_operand *layout, tenon_error *error) {
    uint32_t type;
    if (tenon_type_from_name(type_name, &type) != TENON_OK || tenon_type_is_integer(type)) {
        return TENON_FAIL(error, TENON_INVALID, "the cache cannot be of type '%s'", type_name);
    }
    if (head_size % tenon_type(type)->block_length != 0) {
        return TENON_FAIL(error, TENON_INVALID,
                          "a %s cache needs a head size that is a multiple of %u, not %" PRId64,
                          type_name, tenon_type(type)->block_length, head_size);
    }
    *layout = tenon_dense(type, head_size, cells, heads, 1);
    return TENON_OK;
}

static tenon_status create_caches(const tenon_model *model, decoder_state *state,
                                  tenon_error *error) {
    state->caches = calloc((size_t)model->settings.layers, sizeof *state->caches);
    if (!state->caches) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for a sequence");
    }
    tenon_status status = TENON_OK;
    for (int64_t i = 0; i < model->settings.layers && status == TENON_OK; i++) {
        const decoder_block *layer = &model->layers[i];
        status = create_buffer(model, layer, "cache_k", tenon_span(&state->key_layout),
                               &state->caches[i].keys, error);
        if (status == TENON_OK) {
            status = create_buffer(model, layer, "cache_v", tenon_span(&state->value_layout),
                                   &state->caches[i].values, error);
        }
    }
    return status;
}

tenon_status decoder_create_state(const tenon_model *model, const tenon_sequence_config *config,
                                  decoder_state *state, tenon_error *error) {
    const decoder_settings *s = &model->settings;
    uint64_t batch_bytes = config->batch * sizeof(int32_t);
    *state = (decoder_state){0};
    tenon_status status = cache_layout(config->key_type, s->key_size, config->context, s->kv_heads,
                                       &state->key_layout, error);
    if (status == TENON_OK) {
        status = cache_layout(config->value_type, s->value_size, config->context, s->kv_heads,
                              &state->value_layout, error);
    }
    if (status == TENON_OK) {
        status = create_buffer(model, NULL, "tokens", batch_bytes, &state->tokens, error);
    }
    if (status == TENON_OK) {
        status = create_buffer(model, NULL, "positions", batch_bytes, &state->positions, error);
    }
    status = status ? status : create_caches(model, state, error);
    return status ? status : decoder_resize_logits(model, state, 1, error);
}

tenon_status decoder_resize_logits(const tenon_model *model, decoder_state *state, uint32_t rows,
                                   tenon_error *error) {
    uint64_t bytes = (uint64_t)model->settings.vocabulary * rows * sizeof(float);
    tenon_buffer *logits;
    tenon_status status = create_buffer(model, NULL, "logits", bytes, &logits, error);
    if (status == TENON_OK) {
        tenon_buffer_destroy(state->logits);
        state->logits = logits;
        state->logit_rows = rows;
    }
    return status;
}

tenon_status decoder_revive_state(const tenon_model *model, const decoder_state *state,
                                  tenon_error *error) {
    tenon_buffer *const others[] = {state->tokens, state->positions, state->logits};
    tenon_status status = TENON_OK;
    for (size_t i = 0; i < sizeof others / sizeof *others && !status; i++) {
        status = tenon_buffer_fill(others[i], 0, 0, 0, error);
    }
    for (int64_t i = 0; i < model->settings.layers && !status; i++) {
        status = tenon_buffer_fill(state->caches[i].keys, 0, 0, 0, error);
        status = status ? status : tenon_buffer_fill(state->caches[i].values, 0, 0, 0, error);
    }
    return status;
}

void decoder_release_state(const tenon_model *model, decoder_state *state) {
    for (int64_t i = 0; state->caches && i < model->settings.layers; i++) {
        tenon_buffer_destroy(state->caches[i].keys);
        tenon_buffer_destroy(state->caches[i].values);
    }
    free(state->caches);
    tenon_buffer_destroy(state->tokens);
    tenon_buffer_destroy(state->positions);
    tenon_buffer_destroy(state->logits);
}

#include "cache.h"

#include "support/failure.h"
#include "system/system.h"

#include <inttypes.h>
#include <stdlib.h>

static tenon_status create_buffer(const cache *c, int64_t layer, const char *name, uint64_t bytes,
                                  tenon_buffer **buffer, tenon_error *error) {
    char full_name[48];
    snprintf(full_name, sizeof full_name, "blk.%" PRId64 ".%s", layer, name);
    const tenon_buffer_config config = {sizeof config, .bytes = bytes, .name = full_name,
                                        .group = c->groups[layer]};
    return tenon_buffer_create(c->context, &config, buffer, error);
}

static bool has_rows(const cache *c, int64_t layer) {
    const layer_settings *own = &c->settings->layer[layer];
    return !c->settings->is_encoder && own->kind != LAYER_RECURRENT && own->cache_layer == layer;
}

static tenon_status lay_out(cache *c, int side, const char *type_name, tenon_error *error) {
    uint32_t *type = &c->types[side];
    if (tenon_type_from_name(type_name, type) != TENON_OK || tenon_type_is_integer(*type)) {
        return TENON_FAIL(error, TENON_INVALID, "the cache cannot be of type '%s'", type_name);
    }
    for (int64_t i = 0; i < c->settings->layers; i++) {
        const layer_settings *layer = &c->settings->layer[i];
        int64_t size = side == KEY_ROWS ? layer->key_size : layer->value_size;
        if (has_rows(c, i) && size % tenon_type(*type)->block_length != 0) {
            return TENON_FAIL(error, TENON_INVALID,
                              "a %s cache needs a head size that is a multiple of %u, not %" PRId64,
                              type_name, tenon_type(*type)->block_length, size);
        }
        c->rows[i][side].layout = tenon_dense(*type, size, 0, layer->kv_heads, 1);
        c->has[layer->kind] = !c->settings->is_encoder;
    }
    return TENON_OK;
}

/* Rows can only be dropped behind a table, which a device might refuse and leave to a slower one.
 */
static bool reads_tables(const cache *c, int64_t layer) {
    const model_settings *s = c->settings;
    const layer_settings *own = &s->layer[layer];
    int64_t rows = s->window + PAGE_ROWS;
    const tenon_operand q = tenon_dense(TENON_TYPE_F32, own->key_size, 1, s->heads, 1);
    const tenon_operand k = tenon_dense(c->types[KEY_ROWS], own->key_size, rows, own->kv_heads, 1);
    const tenon_operand v =
        tenon_dense(c->types[VALUE_ROWS], own->value_size, rows, own->kv_heads, 1);
    const tenon_operand table = tenon_dense(TENON_TYPE_I32, rows, 1, 1, 1);
    const tenon_operand out = tenon_dense(TENON_TYPE_F32, own->value_size, 1, s->heads, 1);
    const tenon_operand *inputs[] = {&q, &k, &v, NULL, NULL, &table, NULL};
    const tenon_attention_params params = {sizeof params, TENON_ATTENTION_CAUSAL, .scale = 1,
                                           .window = (uint32_t)s->window};
    const tenon_node plain = {sizeof plain, TENON_OP_ATTENTION, NULL, &params, &out, inputs, 5};
    const tenon_node paged = {
        sizeof paged, TENON_OP_PAGED_ATTENTION, NULL, &params, &out, inputs, 7};
    uint32_t plain_device, paged_device;
    tenon_bid bid = TENON_INIT(tenon_bid);
    return tenon_context_query(c->context, &plain, &plain_device, &bid, NULL) == TENON_OK &&
           tenon_context_query(c->context, &paged, &paged_device, &bid, NULL) == TENON_OK &&
           plain_device == paged_device;
}

static void release_slot(const cache *c, tenon_buffer **buffers) {
    for (int64_t i = 0; buffers && i < c->settings->layers; i++) {
        tenon_buffer_destroy(buffers[i]);
    }
    free((void *)buffers);
}

tenon_operand slot_matrices(const model_settings *s) {
    return tenon_dense(TENON_TYPE_F32, s->delta_key_size, s->delta_width / s->delta_heads,
                       s->delta_heads, 1);
}

tenon_operand slot_inputs(const model_settings *s) {
    return tenon_dense(TENON_TYPE_F32, s->delta_taps - 1, delta_channels(s), 1, 1);
}

static tenon_status add_slot(cache *c, tenon_error *error) {
    const model_settings *s = c->settings;
    cache_slot *slots = system_resize_array(c->slots, c->slot_count + 1, sizeof *slots);
    c->slots = slots ? slots : c->slots;
    tenon_buffer **buffers =
        slots ? (tenon_buffer **)calloc((size_t)s->layers, sizeof *buffers) : NULL;
    if (!buffers) {
        return fail_memory(error, "a sequence's state");
    }
    const tenon_operand matrices = slot_matrices(s), inputs = slot_inputs(s);
    tenon_status status = TENON_OK;
    for (int64_t i = 0; i < s->layers && status == TENON_OK; i++) {
        if (s->layer[i].kind == LAYER_RECURRENT) {
            status = create_buffer(c, i, "state", tenon_span(&matrices) + tenon_span(&inputs),
                                   &buffers[i], error);
        }
    }
    if (status != TENON_OK) {
        release_slot(c, buffers);
        return status;
    }
    c->slots[c->slot_count++] = (cache_slot){0, buffers};
    return TENON_OK;
}

tenon_status cache_find_slot(cache *c, uint32_t previous, uint32_t *slot, tenon_error *error) {
    for (*slot = previous + 1; *slot < c->slot_count && c->slots[*slot].users;) {
        ++*slot;
    }
    return *slot < c->slot_count ? TENON_OK : add_slot(c, error);
}

tenon_status cache_open(cache *c, const tenon_sequence_config *config, tenon_error *error) {
    const model_settings *s = c->settings;
    c->most_tokens = config->context;
    c->rows = calloc((size_t)s->layers, sizeof *c->rows);
    if (!c->rows) {
        return fail_memory(error, "a sequence");
    }
    TRY(lay_out(c, KEY_ROWS, config->key_type, error));
    TRY(lay_out(c, VALUE_ROWS, config->value_type, error));
    for (int64_t i = 0; i < s->layers; i++) {
        if (s->layer[i].kind == LAYER_WINDOW) {
            c->drops_rows = reads_tables(c, i);
            break;
        }
    }
    return c->has[LAYER_RECURRENT] ? add_slot(c, error) : TENON_OK;
}

void cache_close(cache *c) {
    for (int64_t i = 0; c->rows && i < c->settings->layers; i++) {
        tenon_buffer_destroy(c->rows[i][KEY_ROWS].buffer);
        tenon_buffer_destroy(c->rows[i][VALUE_ROWS].buffer);
    }
    for (uint32_t i = 0; i < c->slot_count; i++) {
        release_slot(c, c->slots[i].buffers);
    }
    free(c->pools[LAYER_FULL].pages);
    free(c->pools[LAYER_WINDOW].pages);
    free(c->slots);
    free(c->rows);
}

/* One buffer at a time, so that growing takes little more than the new size. */
static tenon_status enlarge(const cache *c, int64_t layer, int side, uint32_t count,
                            tenon_error *error) {
    cache_rows *rows = &c->rows[layer][side];
    const tenon_operand *old = &rows->layout;
    cache_rows grown = {NULL, tenon_dense(old->type, old->shape[0], count, old->shape[2], 1)};
    TRY(create_buffer(c, layer, side == KEY_ROWS ? "cache_k" : "cache_v", tenon_span(&grown.layout),
                      &grown.buffer, error));
    bool has_contents = rows->buffer && c->pools[c->settings->layer[layer].kind].rows_in_use;
    tenon_status status = TENON_OK;
    for (int64_t head = 0; has_contents && head < old->shape[2] && status == TENON_OK; head++) {
        status = tenon_buffer_copy(grown.buffer, head * grown.layout.strides[2], rows->buffer,
                                   head * old->strides[2], old->strides[2], error);
    }
    tenon_buffer_destroy(status ? grown.buffer : rows->buffer);
    *rows = status ? *rows : grown;
    return status;
}

tenon_status cache_reserve(cache *c, layer_kind pool, uint32_t rows, tenon_error *error) {
    for (int64_t i = 0; i < c->settings->layers; i++) {
        for (int side = 0; side < ROW_SIDES; side++) {
            if (has_rows(c, i) && c->settings->layer[i].kind == pool &&
                c->rows[i][side].layout.shape[1] < rows) {
                TRY(enlarge(c, i, side, rows, error));
            }
        }
    }
    c->capacities[pool] = rows > c->capacities[pool] ? rows : c->capacities[pool];
    return TENON_OK;
}

bool cache_is_short(const cache *c) {
    return c->pools[LAYER_FULL].extent > c->capacities[LAYER_FULL] ||
           c->pools[LAYER_WINDOW].extent > c->capacities[LAYER_WINDOW];
}

/* By a quarter at least: copying then costs each row four more writes, and little memory is idle.
 */
tenon_status cache_grow(cache *c, tenon_error *error) {
    enum { STEP = 256 };
    for (layer_kind pool = 0; pool < (layer_kind)POOL_COUNT; pool++) {
        uint32_t needed = c->pools[pool].extent, capacity = c->capacities[pool];
        uint32_t rows = needed > capacity + capacity / 4 ? needed : capacity + capacity / 4;
        rows = (rows / STEP + 1) * STEP;
        rows = needed <= c->most_tokens && rows > c->most_tokens ? c->most_tokens : rows;
        TRY(needed > capacity ? cache_reserve(c, pool, rows, error) : TENON_OK);
    }
    return TENON_OK;
}

bool cache_is_empty(const cache *c) {
    uint32_t users = c->pools[LAYER_FULL].rows_in_use | c->pools[LAYER_WINDOW].rows_in_use;
    for (uint32_t i = 1; i < c->slot_count; i++) {
        users |= c->slots[i].users;
    }
    return users == 0;
}

static tenon_status revive(tenon_buffer *buffer, tenon_error *error) {
    return buffer ? tenon_buffer_fill(buffer, 0, 0, 0, error) : TENON_OK;
}

tenon_status cache_revive(const cache *c, tenon_error *error) {
    for (int64_t i = 0; i < c->settings->layers; i++) {
        TRY(revive(c->rows[i][KEY_ROWS].buffer, error));
        TRY(revive(c->rows[i][VALUE_ROWS].buffer, error));
        for (uint32_t slot = 0; slot < c->slot_count; slot++) {
            TRY(revive(c->slots[slot].buffers[i], error));
        }
    }
    return TENON_OK;
}

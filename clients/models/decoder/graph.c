/* The one decoder graph that every architecture shares. */
#include "decoder.h"

#include <math.h>
#include <tenon/builders.h>

typedef struct builder {
    const tenon_model *model;
    const decoder_settings *settings;
    const decoder_state *state;
    tenon_graph *graph;
    const decoder_block *block; /* whose parts are in use */
    tenon_tensor *positions;
    tenon_tensor *rope_factors;
} builder;

typedef struct heads {
    tenon_tensor *q, *k, *v; /* [head size, heads, tokens] */
} heads;

static tenon_tensor *named(const builder *b, tenon_tensor *x, const char *stem,
                           const char *suffix) {
    char name[64];
    snprintf(name, sizeof name, "%s%s%s", b->block->prefix, stem, suffix);
    return tenon_tensor_name(x, name);
}

static tenon_tensor *matrix_in(const builder *b, tenon_buffer *buffer, uint32_t type,
                               int64_t columns, int64_t rows) {
    tenon_operand layout = tenon_dense(type, columns, rows, 1, 1);
    return buffer ? tenon_graph_tensor(b->graph, &layout, buffer, 0) : NULL;
}

static tenon_tensor *tensor_of(const builder *b, const decoder_weight *weight) {
    return matrix_in(b, weight->buffer, weight->type, weight->columns, weight->rows);
}

static bool has(const builder *b, decoder_part part) {
    return b->block->weights[part].buffer != NULL;
}

static tenon_tensor *apply(const builder *b, uint32_t op, decoder_part part, tenon_tensor *x) {
    tenon_tensor *weight = tensor_of(b, &b->block->weights[part]);
    return named(b, tenon_binary(b->graph, op, weight, x), decoder_part_name(part), "");
}

static tenon_tensor *rescale(const builder *b, decoder_part part, tenon_tensor *x) {
    tenon_tensor *scale = tensor_of(b, &b->block->scales[part]);
    return scale ? named(b, tenon_binary(b->graph, TENON_OP_MUL, x, scale), decoder_part_name(part),
                         ".scaled")
                 : x;
}

/* With the part's scale first, if it has one. */
static tenon_tensor *add_bias(const builder *b, decoder_part part, tenon_tensor *x) {
    x = rescale(b, part, x);
    tenon_tensor *bias = tensor_of(b, &b->block->biases[part]);
    if (!bias) {
        return x;
    }
    return named(b, tenon_binary(b->graph, TENON_OP_ADD, x, bias), decoder_part_name(part),
                 ".biased");
}

static tenon_tensor *project(const builder *b, decoder_part part, tenon_tensor *x) {
    return add_bias(b, part, apply(b, TENON_OP_MATMUL, part, x));
}

static tenon_tensor *normalize(const builder *b, decoder_part part, tenon_tensor *x) {
    const char *name = decoder_part_name(part);
    tenon_tensor *scale = tensor_of(b, &b->block->weights[part]);
    x = tenon_norm(b->graph, b->model->architecture->norm_op, x, b->settings->epsilon);
    x = tenon_binary(b->graph, TENON_OP_MUL, named(b, x, name, ""), scale);
    return add_bias(b, part, named(b, x, name, ".scaled"));
}

static tenon_tensor *last_tokens(const builder *b, tenon_tensor *x, uint32_t dimension,
                                 int64_t count) {
    int64_t all = tenon_tensor_layout(x)->shape[dimension];
    return count == all ? x : tenon_slice(b->graph, x, dimension, all - count, count);
}

/* Swaps heads and tokens. */
static tenon_tensor *transposed(const builder *b, tenon_tensor *x) {
    return tenon_permute(b->graph, x, 0, 2, 1, 3);
}

/* Views part of each row of x, from value `start`, as `count` heads. */
static tenon_tensor *split_heads(const builder *b, tenon_tensor *x, int64_t start, int64_t size,
                                 int64_t count) {
    const tenon_operand *rows = tenon_tensor_layout(x);
    tenon_operand layout = tenon_dense(TENON_TYPE_F32, size, count, rows->shape[1], 1);
    layout.strides[2] = rows->strides[1];
    layout.strides[3] = rows->strides[2];
    return tenon_graph_view(b->graph, x, &layout, (uint64_t)start * sizeof(float));
}

static heads project_heads(const builder *b, tenon_tensor *x) {
    const decoder_settings *s = b->settings;
    heads h;
    int64_t k_start = 0;
    int64_t v_start = 0;
    if (has(b, PART_QKV)) {
        h.q = h.k = h.v = project(b, PART_QKV, x);
        k_start = s->heads * s->key_size;
        v_start = k_start + s->kv_heads * s->key_size;
    } else {
        h.q = apply(b, TENON_OP_MATMUL, PART_Q, x);
        h.k = apply(b, TENON_OP_MATMUL, PART_K, x);
        h.v = apply(b, TENON_OP_MATMUL, PART_V, x);
        h.q = add_bias(b, PART_Q, h.q);
        h.k = add_bias(b, PART_K, h.k);
        h.v = add_bias(b, PART_V, h.v);
    }
    h.q = split_heads(b, h.q, 0, s->key_size, s->heads);
    h.k = split_heads(b, h.k, k_start, s->key_size, s->kv_heads);
    h.v = split_heads(b, h.v, v_start, s->value_size, s->kv_heads);
    return h;
}

/* Gives queries or keys their norm and their position, where the architecture has those. */
static tenon_tensor *prepare_heads(const builder *b, decoder_part part, decoder_part norm,
                                   tenon_tensor *x) {
    if (has(b, norm)) {
        x = normalize(b, norm, x);
    }
    if (!decoder_uses_rope(b->model->architecture)) {
        return x;
    }
    tenon_tensor *inputs[] = {x, b->positions, b->rope_factors};
    x = tenon_graph_op(b->graph, TENON_OP_ROPE, &b->settings->rope, inputs, b->rope_factors ? 3 : 2,
                       NULL);
    return named(b, x, decoder_part_name(part), ".rotated");
}

/* Returns the whole cache. */
static tenon_tensor *remember(const builder *b, tenon_tensor *x, const tenon_operand *layout,
                              tenon_buffer *buffer) {
    tenon_tensor *cache = tenon_graph_tensor(b->graph, layout, buffer, 0);
    return tenon_set_rows(b->graph, transposed(b, x), b->positions, cache);
}

/* Writes through a transposed view, so that the result is a dense row for each token. */
static tenon_tensor *attend(const builder *b, tenon_tensor *q, tenon_tensor *keys,
                            tenon_tensor *values) {
    const decoder_settings *s = b->settings;
    int64_t tokens = tenon_tensor_layout(q)->shape[2];
    tenon_attention_params params = TENON_INIT(tenon_attention_params);
    params.flags = TENON_ATTENTION_CAUSAL | TENON_ATTENTION_VALID_LENGTH;
    params.scale = 1 / sqrtf((float)s->key_size);
    params.window = s->window;
    tenon_operand layout = tenon_dense(TENON_TYPE_F32, s->value_size, s->heads, tokens, 1);
    tenon_tensor *result = named(b, tenon_graph_transient(b->graph, &layout), "attention", "");
    tenon_tensor *inputs[] = {transposed(b, q), keys, values};
    named(b,
          tenon_graph_op(b->graph, TENON_OP_ATTENTION, &params, inputs, 3, transposed(b, result)),
          "attention", "");
    return tenon_reshape(b->graph, result, s->value_size * s->heads, tokens, 1, 1);
}

static tenon_tensor *add_residual(const builder *b, decoder_part part, tenon_tensor *x,
                                  tenon_tensor *residual) {
    x = tenon_binary(b->graph, TENON_OP_ADD, project(b, part, x), residual);
    return named(b, x, decoder_part_name(part), ".residual");
}

static tenon_tensor *feed_forward(const builder *b, tenon_tensor *x) {
    tenon_tensor *hidden = normalize(b, PART_FFN_NORM, x);
    if (has(b, PART_GATE)) {
        tenon_tensor *gate = apply(b, TENON_OP_MATMUL, PART_GATE, hidden);
        tenon_tensor *up = project(b, PART_UP, hidden);
        hidden = tenon_binary(b->graph, TENON_OP_SWIGLU, add_bias(b, PART_GATE, gate), up);
    } else {
        hidden = tenon_unary(b->graph, TENON_OP_GELU, project(b, PART_UP, hidden));
    }
    return add_residual(b, PART_DOWN, named(b, hidden, "ffn_activation", ""), x);
}

/* Caches every token of x, and returns the layer's output for the last `kept`; null for none. */
static tenon_tensor *layer(const builder *b, const decoder_cache *cache, tenon_tensor *x,
                           int64_t kept) {
    heads h = project_heads(b, normalize(b, PART_ATTENTION_NORM, x));
    h.q = prepare_heads(b, PART_Q, PART_Q_NORM, h.q);
    h.k = prepare_heads(b, PART_K, PART_K_NORM, h.k);
    tenon_tensor *keys = remember(b, h.k, &b->state->key_layout, cache->keys);
    tenon_tensor *values = remember(b, h.v, &b->state->value_layout, cache->values);
    if (kept == 0) {
        return NULL;
    }
    tenon_tensor *attended = attend(b, last_tokens(b, h.q, 2, kept), keys, values);
    x = add_residual(b, PART_ATTENTION_OUTPUT, attended, last_tokens(b, x, 1, kept));
    return feed_forward(b, x);
}

static tenon_tensor *embed(const builder *b, int64_t token_count) {
    tenon_tensor *tokens = matrix_in(b, b->state->tokens, TENON_TYPE_I32, token_count, 1);
    tenon_tensor *x = apply(b, TENON_OP_GET_ROWS, PART_TOKEN_EMBEDDING, tokens);
    if (has(b, PART_POSITION_EMBEDDING)) {
        tenon_tensor *place = apply(b, TENON_OP_GET_ROWS, PART_POSITION_EMBEDDING, b->positions);
        x = named(b, tenon_binary(b->graph, TENON_OP_ADD, x, place), "embedding", "");
    }
    return x;
}

static void write_logits(const builder *b, tenon_tensor *x, int64_t rows) {
    tenon_tensor *logits =
        matrix_in(b, b->state->logits, TENON_TYPE_F32, b->settings->vocabulary, rows);
    decoder_part head = has(b, PART_OUTPUT) ? PART_OUTPUT : PART_TOKEN_EMBEDDING;
    tenon_tensor *bias = tensor_of(b, &b->block->biases[PART_OUTPUT]);
    x = normalize(b, PART_OUTPUT_NORM, x);
    tenon_tensor *factors[] = {tensor_of(b, &b->block->weights[head]), x};
    bool is_last = !bias && !b->block->scales[PART_OUTPUT].buffer;
    x = tenon_graph_op(b->graph, TENON_OP_MATMUL, NULL, factors, 2, is_last ? logits : NULL);
    if (bias) {
        tenon_tensor *terms[] = {rescale(b, PART_OUTPUT, named(b, x, "output", "")), bias};
        tenon_graph_op(b->graph, TENON_OP_ADD, NULL, terms, 2, logits);
    } else if (!is_last) {
        tenon_copy(b->graph, rescale(b, PART_OUTPUT, named(b, x, "output", "")), logits);
    }
}

tenon_status decoder_build_graph(const tenon_model *model, const decoder_state *state,
                                 int64_t token_count, int64_t logit_rows, tenon_graph **graph,
                                 tenon_error *error) {
    builder b = {
        .model = model, .settings = &model->settings, .state = state, .block = &model->ends};
    tenon_status status = tenon_graph_create(model->context, &b.graph, error);
    if (status != TENON_OK) {
        return status;
    }
    b.positions = matrix_in(&b, state->positions, TENON_TYPE_I32, token_count, 1);
    b.rope_factors = tensor_of(&b, &model->ends.weights[PART_ROPE_FACTORS]);
    tenon_tensor *x = embed(&b, token_count);
    for (int64_t i = 0; i < model->settings.layers; i++) {
        b.block = &model->layers[i];
        x = layer(&b, &state->caches[i], x,
                  i + 1 < model->settings.layers ? token_count : logit_rows);
    }
    if (logit_rows > 0) {
        b.block = &model->ends;
        write_logits(&b, x, logit_rows);
    }
    status = tenon_graph_status(b.graph, error);
    if (status != TENON_OK) {
        tenon_graph_destroy(b.graph);
        return status;
    }
    *graph = b.graph;
    return TENON_OK;
}

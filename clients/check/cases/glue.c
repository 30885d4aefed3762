/* The small nodes between a layer's products, which a GPU runs several to a kernel. */
#include "../case.h"

#include <math.h>

static int unary(check_case *c, uint32_t op, int x, check_role role) {
    int out = check_add_like(c, x, role);
    check_params *params = NODE(c, op, out, x);
    if (op == TENON_OP_RMS_NORM || op == TENON_OP_L2_NORM) {
        params->norm = PARAMS(tenon_norm_params, .epsilon = 0.01f);
    } else if (op == TENON_OP_SOFTMAX) {
        params->softmax = PARAMS(tenon_softmax_params, .scale = 1.5f);
    } else if (op == TENON_OP_SCALE) {
        params->scale = PARAMS(tenon_scale_params, .scale = 2.5f, .bias = 0.25f);
    } else if (op == TENON_OP_CLAMP) {
        params->clamp = PARAMS(tenon_clamp_params, 0.3f, INFINITY);
    }
    return out;
}

static int vector_for(check_case *c, int x) {
    return TENSOR(c, F32, SHAPE(c->tensors[x].shape[0]), .role = WEIGHT);
}

/* Steps of 1/8, so that rounding decides no order, and there are ties. */
static double coarse_logit(check_spot *spot) {
    return floor(24 * fill_noise(spot)) / 8;
}

/* The chosen experts and their weights, which sum to 1. With `gating` 0 the softmax comes last. */
static check_case router(uint32_t gating, int64_t experts, int64_t tokens, bool sorts_all) {
    enum { USED = 3 };
    check_case c = {0};
    int logits = TENSOR(&c, F32, SHAPE(experts, tokens), .value = coarse_logit);
    int scores = unary(&c, gating ? gating : TENON_OP_SCALE, logits, TRANSIENT);
    int order = TENSOR(&c, I32, SHAPE(sorts_all ? experts : USED, tokens), .role = TRANSIENT);
    NODE(&c, TENON_OP_ARGSORT, order, scores)->argsort =
        PARAMS(tenon_argsort_params, TENON_DESCENDING, (uint32_t)c.tensors[order].shape[0]);
    int chosen =
        TENSOR(&c, I32, SHAPE(USED, tokens), .reshaped = order, .pitch = c.tensors[order].shape[0]);
    int picked = TENSOR(&c, F32, SHAPE(1, USED, tokens), .role = TRANSIENT);
    int table = TENSOR(&c, F32, SHAPE(1, experts, tokens), .reshaped = scores);
    NODE(&c, TENON_OP_GET_ROWS, picked, table, chosen);
    int weights = TENSOR(&c, F32, SHAPE(USED, tokens), .reshaped = picked);
    if (gating) {
        int sum = TENSOR(&c, F32, SHAPE(1, tokens), .role = TRANSIENT);
        NODE(&c, TENON_OP_SUM_ROWS, sum, weights);
        check_add_binary(&c, TENON_OP_DIV, weights, unary(&c, TENON_OP_CLAMP, sum, TRANSIENT),
                         OUTPUT);
    } else {
        unary(&c, TENON_OP_SOFTMAX, weights, OUTPUT);
    }
    NODE(&c, TENON_OP_COPY, TENSOR(&c, I32, SHAPE(USED, tokens), .role = OUTPUT), chosen);
    return c;
}

typedef enum residual { NO_RESIDUAL, NEW_RESIDUAL, RESIDUAL_IN_PLACE } residual;

static check_case sum_of_experts(int64_t used, int64_t tokens, residual kind) {
    enum { LENGTH = 70 };
    check_case c = {0};
    int x = TENSOR(&c, F32, SHAPE(LENGTH, used, tokens));
    int all = check_add_binary(&c, TENON_OP_MUL, x, TENSOR(&c, F32, SHAPE(1, used, tokens)),
                               TRANSIENT),
        sum = 0;
    for (int64_t i = 0; i < used; i++) {
        int term = TENSOR(&c, F32, SHAPE(LENGTH, tokens), .reshaped = all, .first = i * LENGTH,
                          .pitch = used * LENGTH);
        sum = i ? check_add_binary(&c, TENON_OP_ADD, sum, term,
                                   i + 1 < used || kind ? TRANSIENT : OUTPUT)
                : term;
    }
    if (kind) {
        int stream = check_add_like(&c, sum, INPUT);
        NODE(&c, TENON_OP_ADD, kind == NEW_RESIDUAL ? check_add_like(&c, sum, OUTPUT) : stream, sum,
             stream);
    }
    return c;
}

enum { CACHE_CELLS = 7 };

/* Keys with a norm for each head, on their way to the cache. One token goes to `cell`, which may be
 * past its end. */
static check_case normed_keys(uint32_t pairing, int64_t tokens, uint32_t cache_type, double cell) {
    enum { HEAD = 48, HEADS = 3 };
    check_case c = {.status = cell < CACHE_CELLS ? TENON_OK : TENON_OUT_OF_RANGE};
    int x = unary(&c, TENON_OP_RMS_NORM,
                  TENSOR(&c, F32, SHAPE(HEAD, HEADS, tokens), .view = PADDED), TRANSIENT);
    x = check_add_binary(&c, TENON_OP_MUL, x, vector_for(&c, x), TRANSIENT);
    int turned = check_add_like(&c, x, TRANSIENT);
    int positions = TENSOR(&c, I32, SHAPE(tokens), .value = fill_whole, .high = 50);
    NODE(&c, TENON_OP_ROPE, turned, x, positions)->rope = PARAMS(
        tenon_rope_params, .pairing = pairing, .dimensions = 32, .base = 100, .frequency_scale = 1,
        .magnitude = 1, .offset = pairing == TENON_ROPE_ADJACENT ? 6 : 0);
    int rows = TENSOR(&c, F32, SHAPE((int64_t)HEAD * HEADS, tokens), .reshaped = turned);
    int cells = TENSOR(&c, I64, SHAPE(tokens), .value = tokens > 1 ? fill_distinct : fill_constant,
                       .low = tokens > 1 ? 0 : cell, .high = CACHE_CELLS);
    NODE(&c, TENON_OP_SET_ROWS, TENSOR(&c, cache_type, SHAPE((int64_t)HEAD * HEADS, CACHE_CELLS)),
         rows, cells);
    return c;
}

static check_case gated_norm(uint32_t norm, int64_t length, check_role between) {
    check_case c = {0};
    int x = unary(&c, norm, TENSOR(&c, F32, SHAPE(length, 5, 2)), TRANSIENT);
    x = check_add_binary(&c, TENON_OP_MUL, x, vector_for(&c, x), between);
    check_add_binary(&c, TENON_OP_SWIGLU, check_add_like(&c, x, INPUT), x, OUTPUT);
    return c;
}

/* A delta net's decay, from a projection. */
static check_case decay(int64_t heads, int64_t tokens, bool in_place) {
    check_case c = {0};
    int x = TENSOR(&c, F32, SHAPE(heads, tokens), .low = -9, .high = 9);
    int rate =
        unary(&c, TENON_OP_SOFTPLUS,
              check_add_binary(&c, TENON_OP_ADD, x, vector_for(&c, x), TRANSIENT), TRANSIENT);
    int factors = vector_for(&c, x);
    NODE(&c, TENON_OP_MUL, in_place ? x : check_add_like(&c, x, OUTPUT), rate, factors);
    return c;
}

/* A state comes from its cell of a cache, takes some tokens, and is kept: in the cache, if that has
 * one cell. With no cells it is not gathered, and is replaced where it is. */
static check_case delta_step(int64_t length, int64_t tokens, int64_t cells, double cell) {
    enum { ROWS = 20, HEADS = 4 };
    int64_t size = length * ROWS * HEADS, results = (int64_t)ROWS * HEADS * tokens;
    check_case c = {.status = cell < fmax((double)cells, 1) ? TENON_OK : TENON_OUT_OF_RANGE};
    int cache = cells ? TENSOR(&c, F32, SHAPE(size, cells))
                      : TENSOR(&c, F32, SHAPE(length, ROWS, HEADS)),
        states = cache;
    if (cells) {
        int gathered = TENSOR(&c, F32, SHAPE(size), .role = TRANSIENT);
        NODE(&c, TENON_OP_GET_ROWS, gathered, cache,
             TENSOR(&c, I32, SHAPE(1), .value = fill_constant, .low = cell));
        states = TENSOR(&c, F32, SHAPE(length, ROWS, HEADS), .reshaped = gathered);
    }
    int q = TENSOR(&c, F32, SHAPE(length, 2, tokens));
    int k = unary(&c, TENON_OP_L2_NORM, check_add_like(&c, q, INPUT), TRANSIENT);
    int v = TENSOR(&c, F32, SHAPE(ROWS, HEADS, tokens));
    int gate = TENSOR(&c, F32, SHAPE(1, HEADS, tokens), .low = -1, .high = -0.001);
    int beta = TENSOR(&c, F32, SHAPE(1, HEADS, tokens), .high = 1);
    int all = TENSOR(&c, F32, SHAPE(results + size), .role = TRANSIENT);
    NODE(&c, TENON_OP_GATED_DELTA, all, q, k, v, gate, beta, states);
    int kept = cells > 1 ? TENSOR(&c, F32, SHAPE(size), .role = OUTPUT) : cache;
    const int64_t *shape = c.tensors[kept].shape;
    NODE(&c, TENON_OP_COPY, kept,
         TENSOR(&c, F32, SHAPE(shape[0], shape[1], shape[2]), .reshaped = all, .first = results));
    unary(&c, TENON_OP_NEG, TENSOR(&c, F32, SHAPE(results), .reshaped = all), OUTPUT);
    return c;
}

/* The states are rows of a weight, which a device may have packed for its product. */
static check_case learned_state(void) {
    enum { STATES = 64 };
    check_case c = delta_step(16, 1, STATES, 5);
    int table = c.nodes->inputs[0];
    c.tensors[table].role = WEIGHT;
    int x = TENSOR(&c, F32, SHAPE(c.tensors[table].shape[0]), .value = fill_exact);
    NODE(&c, TENON_OP_MATMUL, TENSOR(&c, F32, SHAPE(STATES), .role = OUTPUT), table, x);
    return c;
}

/* One token enters a window of each channel's last inputs, which a cache keeps as for delta_step.
 */
static check_case sliding_window(int64_t taps, int64_t cells, double cell, bool has_bias) {
    enum { CHANNELS = 300 };
    int64_t size = (taps - 1) * CHANNELS;
    check_case c = {.status = cell < (double)cells ? TENON_OK : TENON_OUT_OF_RANGE};
    int cache = cells > 1 ? TENSOR(&c, F32, SHAPE(size, cells))
                          : TENSOR(&c, F32, SHAPE(taps - 1, CHANNELS), .role = TRANSIENT);
    int table = cache, gathered = TENSOR(&c, F32, SHAPE(size), .role = TRANSIENT);
    if (cells == 1) {
        NODE(&c, TENON_OP_COPY, cache, check_add_like(&c, cache, INPUT));
        table = TENSOR(&c, F32, SHAPE(size), .reshaped = cache);
    }
    NODE(&c, TENON_OP_GET_ROWS, gathered, table,
         TENSOR(&c, I32, SHAPE(1), .value = fill_constant, .low = cell));
    int window = TENSOR(&c, F32, SHAPE(taps, 1, CHANNELS), .role = TRANSIENT);
    int start = TENSOR(&c, F32, SHAPE(taps - 1, CHANNELS), .reshaped = window, .pitch = taps);
    int end =
        TENSOR(&c, F32, SHAPE(taps - 1, CHANNELS), .reshaped = window, .first = 1, .pitch = taps);
    int last =
        TENSOR(&c, F32, SHAPE(1, CHANNELS), .reshaped = window, .first = taps - 1, .pitch = taps);
    NODE(&c, TENON_OP_COPY, start,
         TENSOR(&c, F32, SHAPE(taps - 1, CHANNELS), .reshaped = gathered));
    NODE(&c, TENON_OP_COPY, last, check_add_like(&c, last, INPUT));
    NODE(&c, TENON_OP_COPY, cells > 1 ? check_add_like(&c, end, OUTPUT) : cache, end);
    int x = TENSOR(&c, F32, SHAPE(1, 1, CHANNELS), .role = TRANSIENT);
    int filters = TENSOR(&c, F32, SHAPE(taps, 1, 1, CHANNELS), .role = WEIGHT);
    NODE(&c, TENON_OP_CONV_2D, x, filters, window)->window =
        PARAMS(tenon_window_params, .stride = {1, 1}, .dilation = {1, 1}, .groups = CHANNELS);
    unary(&c, TENON_OP_SILU,
          has_bias ? check_add_binary(&c, TENON_OP_ADD, x, check_add_like(&c, x, WEIGHT), TRANSIENT)
                   : x,
          OUTPUT);
    if (cells == 1) {
        unary(&c, TENON_OP_NEG, cache, OUTPUT);
    }
    return c;
}

void check_list_glue(check_list *list) {
    static const uint32_t gatings[] = {TENON_OP_SOFTMAX, TENON_OP_SIGMOID, 0};
    static const int64_t experts[] = {8, 129, 512, 600};
    for (size_t i = 0; i < COUNT(gatings) * COUNT(experts); i++) {
        check_add(list, router(gatings[i % 3], experts[i / 3], i % 2 ? 5 : 1, i % 4 < 3));
    }
    for (residual kind = NO_RESIDUAL; kind <= RESIDUAL_IN_PLACE; kind++) {
        check_add(list, sum_of_experts(2, 1, kind));
        check_add(list, sum_of_experts(8, 3, kind));
    }
    check_add(list, normed_keys(TENON_ROPE_HALVES, 1, F16, 4));
    check_add(list, normed_keys(TENON_ROPE_HALVES, 1, F16, CACHE_CELLS));
    check_add(list, normed_keys(TENON_ROPE_HALVES, 5, BF16, 6));
    check_add(list, normed_keys(TENON_ROPE_ADJACENT, 3, F32, 6));
    for (int i = 0; i < 2; i++) {
        check_add(list, gated_norm(TENON_OP_RMS_NORM, i ? 128 : 300, i ? TRANSIENT : OUTPUT));
        check_add(list, gated_norm(TENON_OP_L2_NORM, i ? 1 : 19, TRANSIENT));
        check_add(list, decay(32, 1, i));
        check_add(list, decay(48, i ? 14 : 7, i));
        for (int64_t cells = 0; cells < 3; cells++) {
            check_add(list, delta_step(i ? 128 : 19, i ? 1 : 3, cells, cells == 2));
        }
    }
    check_add(list, delta_step(16, 1, 2, 2));
    check_add(list, learned_state());
    check_add(list, sliding_window(4, 3, 2, false));
    check_add(list, sliding_window(4, 1, 0, true));
    check_add(list, sliding_window(2, 1, 0, false));
    check_add(list, sliding_window(3, 2, 2, true));
}

/* Cases of several nodes, of the kinds that backends fuse. */
#include "../case.h"

#include <math.h>

enum { WIDTH = 256, ROWS = 37 };

typedef struct chain {
    uint32_t type; /* of the weights */
    int64_t columns;
    check_role between; /* OUTPUT if an inner result escapes, so that a fusion must write it */
} chain;

static int product(check_case *c, uint32_t type, int x, int64_t rows, check_role role) {
    const int64_t *shape = c->tensors[x].shape;
    int w = TENSOR(c, type, SHAPE(shape[0], rows), .role = WEIGHT);
    int out = TENSOR(c, F32, SHAPE(rows, shape[1]), .role = role);
    NODE(c, TENON_OP_MATMUL, out, w, x);
    return out;
}

static int with_vector(check_case *c, uint32_t op, int x, check_role role) {
    int vector = TENSOR(c, F32, SHAPE(c->tensors[x].shape[0]), .role = WEIGHT);
    return check_add_binary(c, op, x, vector, role);
}

static int normalised(check_case *c, uint32_t op, int x, check_role role) {
    int out = check_add_like(c, x, role);
    NODE(c, op, out, x)->norm = PARAMS(tenon_norm_params, .epsilon = 0.01f);
    return out;
}

static int columns_of(check_case *c, chain it) {
    return TENSOR(c, F32, SHAPE(WIDTH, it.columns), .value = fill_exact);
}

/* With an epsilon of 3, these normalise to 1/2 and -1/2. */
static double balanced_signs(check_spot *spot) {
    uint64_t pair = (uint64_t)spot->index / 2;
    return (check_random(&pair) ^ (uint64_t)spot->index) & 1 ? 1 : -1;
}

/* Half a gain plus a bias is a whole number of 128ths, and peaks at 127 in each 16 values. */
static double small_gain(check_spot *spot) {
    return spot->at[0] % 16 == 7 ? 0 : floor(63 * fill_noise(spot)) / 64;
}

static double peaked_bias(check_spot *spot) {
    return (spot->at[0] % 16 == 7 ? 127 : floor(63 * fill_noise(spot))) / 128;
}

/* Unless the weights are f32, the products get columns that rounding leaves as they are. */
static check_case norm_and_projections(chain it, uint32_t norm) {
    check_case c = {0};
    bool has_bias = norm == TENON_OP_NORM;
    int x = normalised(&c, norm, columns_of(&c, it), TRANSIENT);
    x = with_vector(&c, TENON_OP_MUL, x, it.between);
    c.tensors[c.nodes[1].inputs[1]].value = has_bias ? small_gain : fill_exact;
    if (has_bias) {
        x = with_vector(&c, TENON_OP_ADD, x, TRANSIENT);
        c.tensors[c.nodes[2].inputs[1]].value = peaked_bias;
    }
    if (it.type != F32) {
        c.tensors[1].value = balanced_signs;
        c.nodes[0].params.norm.epsilon = 3;
    }
    product(&c, it.type, x, ROWS, OUTPUT);
    product(&c, it.type == F32 ? F32 : F16, x, 16, OUTPUT);
    return c;
}

static check_case gate_and_up(chain it, uint32_t op) {
    check_case c = {0};
    int x = columns_of(&c, it);
    int gate = product(&c, it.type, x, ROWS, it.between);
    int up = product(&c, it.type, x, ROWS, TRANSIENT);
    check_add_binary(&c, op, gate, up, OUTPUT);
    return c;
}

/* The last product's columns are not exact. */
static check_case feed_forward(chain it) {
    check_case c = {.slack = check_rounding_slack(it.type)};
    int x = columns_of(&c, it);
    int gate = product(&c, it.type, x, WIDTH, it.between);
    int up = product(&c, it.type, x, WIDTH, TRANSIENT);
    product(&c, it.type, check_add_binary(&c, TENON_OP_SWIGLU, gate, up, TRANSIENT), ROWS, OUTPUT);
    return c;
}

static check_case bias_and_residual(chain it, bool in_place) {
    check_case c = {0};
    int sum = product(&c, it.type, columns_of(&c, it), ROWS, it.between);
    sum = with_vector(&c, TENON_OP_ADD, sum, TRANSIENT);
    int residual = check_add_like(&c, sum, INPUT);
    NODE(&c, TENON_OP_ADD, in_place ? residual : check_add_like(&c, sum, OUTPUT), residual, sum);
    return c;
}

/* The last node overwrites what the first reads, and an inner result has two readers. */
static check_case activation_over_its_input(chain it, uint32_t op) {
    check_case c = {0};
    int x = columns_of(&c, it);
    int sum = product(&c, it.type, x, WIDTH, TRANSIENT);
    int active = check_add_like(&c, sum, it.between);
    NODE(&c, op, active, sum);
    NODE(&c, TENON_OP_ADD, x, active, sum);
    return c;
}

/* The product has the table packed, and rows are gathered from it. */
static check_case tied_embeddings(uint32_t type) {
    enum { TOKENS = 67 };
    check_case c = {0};
    int x = TENSOR(&c, F32, SHAPE(512), .value = fill_exact);
    product(&c, type, x, TOKENS, OUTPUT);
    int tokens = TENSOR(&c, I32, SHAPE(9), .value = fill_distinct, .high = TOKENS);
    int rows = TENSOR(&c, F32, SHAPE(512, 9), .role = OUTPUT);
    NODE(&c, TENON_OP_GET_ROWS, rows, c.nodes->inputs[0], tokens);
    return c;
}

static check_case elementwise_chain(uint32_t type, check_role between) {
    check_case c = {.slack = type == F32 ? 0 : SLACK_F16};
    int x = TENSOR(&c, type, SHAPE(ROWS, 5));
    x = with_vector(&c, TENON_OP_MUL, x, between);
    with_vector(&c, TENON_OP_ADD, x, OUTPUT);
    return c;
}

static check_case residual_and_norm(int64_t columns, check_role between) {
    check_case c = {0};
    int x = TENSOR(&c, F32, SHAPE(WIDTH + 3, columns));
    x = check_add_binary(&c, TENON_OP_ADD, x, check_add_like(&c, x, INPUT), between);
    with_vector(&c, TENON_OP_MUL, normalised(&c, TENON_OP_RMS_NORM, x, TRANSIENT), OUTPUT);
    return c;
}

/* [d, heads, tokens], rotated, as [d, tokens, heads]. */
static int rotated_heads(check_case *c, int64_t heads, int positions) {
    int x = TENSOR(c, F32, SHAPE(64, heads, c->tensors[positions].shape[0]));
    int turned = check_add_like(c, x, TRANSIENT);
    NODE(c, TENON_OP_ROPE, turned, x, positions)->rope =
        PARAMS(tenon_rope_params, .pairing = TENON_ROPE_HALVES, .dimensions = 64, .base = 10000,
               .frequency_scale = 1, .magnitude = 1);
    return TENSOR(c, F32, SHAPE(0), .swapped = turned);
}

static double last_cells(check_spot *spot) {
    return spot->tensor->high - (double)(spot->tensor->shape[0] - spot->at[0]);
}

static check_case cached_attention(uint32_t type, int64_t tokens) {
    enum { CELLS = 48, LENGTH = 37 };
    check_case c = {.valid_length = LENGTH, .slack = check_rounding_slack(type)};
    int positions = TENSOR(&c, I32, SHAPE(tokens), .value = last_cells, .high = LENGTH);
    int q = rotated_heads(&c, 4, positions);
    int k = rotated_heads(&c, 2, positions);
    int v = TENSOR(&c, F32, SHAPE(64, tokens, 2), .view = PERMUTED);
    int keys = TENSOR(&c, type, SHAPE(64, CELLS, 2), .filled_rows = LENGTH - tokens);
    int values = check_add_tensor(&c, &c.tensors[keys]);
    int out = TENSOR(&c, F32, SHAPE(64, tokens, 4), .role = OUTPUT, .view = PERMUTED);
    NODE(&c, TENON_OP_SET_ROWS, keys, k, positions);
    NODE(&c, TENON_OP_SET_ROWS, values, v, positions);
    NODE(&c, TENON_OP_ATTENTION, out, q, keys, values)->attention =
        PARAMS(tenon_attention_params, .scale = 0.4f,
               .flags = TENON_ATTENTION_CAUSAL | TENON_ATTENTION_VALID_LENGTH);
    return c;
}

/* How the start of a token's layer is built. */
typedef struct layer_start {
    uint32_t type, value_type, cache_type, pairing, dimensions;
    bool has_biases;
    bool is_flat; /* a cell of the cache has all heads, and each projection is finished in turn */
    double cell;
} layer_start;

enum { HEAD = 16, CACHE_CELLS = 5 };

static int heads_of(check_case *c, int x) {
    return TENSOR(c, F32, SHAPE(HEAD, c->tensors[x].shape[0] / HEAD), .reshaped = x);
}

static int rotated(check_case *c, layer_start it, int x, int positions, check_role role) {
    int heads = heads_of(c, x),
        turned = TENSOR(c, F32, SHAPE(HEAD, c->tensors[heads].shape[1]), .role = role);
    NODE(c, TENON_OP_ROPE, turned, heads, positions)->rope =
        PARAMS(tenon_rope_params, .pairing = it.pairing, .dimensions = it.dimensions, .base = 100,
               .frequency_scale = 1, .magnitude = 1);
    return turned;
}

static void remember(check_case *c, layer_start it, int x, int64_t heads, int cell) {
    int64_t length = it.is_flat ? HEAD * heads : HEAD, count = it.is_flat ? 1 : heads;
    int rows = TENSOR(c, F32, SHAPE(length, 1, count), .reshaped = x);
    NODE(c, TENON_OP_SET_ROWS, TENSOR(c, it.cache_type, SHAPE(length, CACHE_CELLS, count)), rows,
         cell);
}

/* A norm, the queries, keys and values of its result, their rotation, and the writes to the cache.
 */
static check_case start_of_a_layer(layer_start it) {
    enum { HEADS = 6, KEY_HEADS = 3 };
    check_case c = {.status = it.cell < CACHE_CELLS ? TENON_OK : TENON_OUT_OF_RANGE};
    int x = normalised(&c, TENON_OP_RMS_NORM,
                       TENSOR(&c, F32, SHAPE(WIDTH), .value = balanced_signs), TRANSIENT);
    c.nodes[0].params.norm.epsilon = 3;
    x = with_vector(&c, TENON_OP_MUL, x, TRANSIENT);
    c.tensors[c.nodes[1].inputs[1]].value = fill_exact;
    int positions = TENSOR(&c, I32, SHAPE(1), .value = fill_constant, .low = 11);
    int cell = TENSOR(&c, it.is_flat ? TENON_TYPE_I64 : I32, SHAPE(1), .value = fill_constant,
                      .low = it.cell);
    int q = product(&c, it.type, x, (int64_t)HEADS * HEAD, TRANSIENT);
    if (it.is_flat) {
        rotated(&c, it, q, positions, OUTPUT);
    }
    int v = product(&c, it.value_type, x, (int64_t)KEY_HEADS * HEAD, TRANSIENT);
    int k = product(&c, it.type, x, (int64_t)KEY_HEADS * HEAD, TRANSIENT);
    if (it.has_biases) {
        k = with_vector(&c, TENON_OP_ADD, k, TRANSIENT);
        v = with_vector(&c, TENON_OP_ADD, v, TRANSIENT);
    }
    if (!it.is_flat) {
        rotated(&c, it, q, positions, OUTPUT);
    }
    remember(&c, it, rotated(&c, it, k, positions, TRANSIENT), KEY_HEADS, cell);
    remember(&c, it, v, KEY_HEADS, cell);
    return c;
}

/* Of the experts that one token chose. */
static check_case gate_and_up_of_experts(uint32_t op) {
    check_case c = {0};
    int x = TENSOR(&c, F32, SHAPE(WIDTH), .value = fill_exact), factors[2];
    int ids = TENSOR(&c, I32, SHAPE(3), .value = fill_distinct, .high = 5);
    for (int i = 0; i < 2; i++) {
        int w = TENSOR(&c, TENON_TYPE_Q4_K, SHAPE(WIDTH, ROWS, 5), .role = WEIGHT);
        factors[i] = TENSOR(&c, F32, SHAPE(ROWS, 3), .role = TRANSIENT);
        NODE(&c, TENON_OP_MATMUL_ID, factors[i], w, x, ids);
    }
    check_add_binary(&c, op, factors[1], with_vector(&c, TENON_OP_ADD, factors[0], TRANSIENT),
                     OUTPUT);
    if (op == TENON_OP_CLAMPED_SWIGLU) {
        c.nodes[3].params.clamped_swiglu =
            PARAMS(tenon_clamped_swiglu_params, .alpha = 1.702f, .limit = 7);
    }
    return c;
}

static void list_token_chains(check_list *list) {
    enum {
        Q4_K = TENON_TYPE_Q4_K,
        Q6_K = TENON_TYPE_Q6_K,
        PAIRS = TENON_ROPE_ADJACENT,
        HALVES = TENON_ROPE_HALVES
    };
    static const layer_start starts[] = {
        {Q4_K, Q6_K, F16, PAIRS, HEAD, false, false, 3},
        {Q4_K, Q6_K, F16, HALVES, HEAD, true, true, 4},
        {TENON_TYPE_Q8_0, F16, BF16, HALVES, 12, true, false, 0},
        {F32, F32, F32, PAIRS, 8, false, true, 1},
        {Q4_K, Q6_K, F16, PAIRS, HEAD, false, false, CACHE_CELLS},
        {Q4_K, Q6_K, F16, HALVES, HEAD, true, true, 0x1p32},
    };
    for (size_t i = 0; i < COUNT(starts); i++) {
        check_add(list, start_of_a_layer(starts[i]));
    }
    check_add(list, gate_and_up_of_experts(TENON_OP_SWIGLU));
    check_add(list, gate_and_up_of_experts(TENON_OP_CLAMPED_SWIGLU));
}

static void list_chain(check_list *list, chain it) {
    check_add(list, norm_and_projections(it, TENON_OP_RMS_NORM));
    check_add(list, norm_and_projections(it, TENON_OP_NORM));
    check_add(list, gate_and_up(it, TENON_OP_SWIGLU));
    check_add(list, bias_and_residual(it, false));
    check_add(list, bias_and_residual(it, true));
    check_add(list, activation_over_its_input(it, it.columns == 1 ? TENON_OP_SILU : TENON_OP_GELU));
}

void check_list_chains(check_list *list) {
    static const uint32_t weights[] = {F32, F16, TENON_TYPE_Q4_0, TENON_TYPE_Q4_K};
    static const uint32_t caches[] = {F32, F16, TENON_TYPE_Q8_0};
    for (int64_t columns = 1; columns <= 9; columns += 8) {
        for (check_role between = OUTPUT; between <= TRANSIENT; between++) {
            for (size_t i = 0; i < COUNT(weights); i++) {
                list_chain(list, (chain){weights[i], columns, between});
            }
            check_add(list, residual_and_norm(columns, between));
            check_add(list, elementwise_chain(columns == 1 ? F16 : F32, between));
        }
        for (uint32_t op = TENON_OP_GEGLU; op <= TENON_OP_REGLU; op++) {
            check_add(list, gate_and_up((chain){TENON_TYPE_Q8_0, columns, TRANSIENT}, op));
        }
        for (size_t i = 0; i < COUNT(caches); i++) {
            check_add(list, cached_attention(caches[i], columns));
        }
    }
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        if (check_is_numeric(type)) {
            check_add(list, tied_embeddings(type));
            check_add(list, gate_and_up((chain){type, 1, TRANSIENT}, TENON_OP_SWIGLU));
        }
    }
    list_token_chains(list);
    check_add(list, feed_forward((chain){F16, 1, TRANSIENT}));
    check_add(list, feed_forward((chain){TENON_TYPE_Q8_0, 32, OUTPUT}));
    check_add_drilled(list, feed_forward((chain){TENON_TYPE_Q8_0, 32, TRANSIENT}));
    check_add_drilled(list, residual_and_norm(67, TRANSIENT));
    check_add_drilled(list, elementwise_chain(F32, TRANSIENT));
    check_add_drilled(list, gate_and_up((chain){TENON_TYPE_Q4_0, 1, TRANSIENT}, TENON_OP_SWIGLU));
}

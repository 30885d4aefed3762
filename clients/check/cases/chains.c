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

static int combine(check_case *c, uint32_t op, int a, int b, check_role role) {
    int out = check_add_like(c, a, role);
    NODE(c, op, out, a, b);
    return out;
}

static int with_vector(check_case *c, uint32_t op, int x, check_role role) {
    int vector = TENSOR(c, F32, SHAPE(c->tensors[x].shape[0]), .role = WEIGHT);
    return combine(c, op, x, vector, role);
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
    combine(&c, op, gate, up, OUTPUT);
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
    x = combine(&c, TENON_OP_ADD, x, check_add_like(&c, x, INPUT), between);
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
}

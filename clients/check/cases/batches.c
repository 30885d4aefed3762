/* Each of these computes a batch, and then some of its tokens by themselves. */
#include "../case.h"

typedef struct tokens {
    int64_t first, count;
} tokens;

/* Of a dense tensor whose last dimension above 1, `axis`, counts the tokens. */
static int slice(check_case *c, int x, int axis, tokens part) {
    check_tensor view = {c->tensors[x].type, .reshaped = x, .first = part.first};
    for (int d = 0; d < TENON_RANK; d++) {
        view.shape[d] = d == axis ? part.count : c->tensors[x].shape[d];
        view.first *= d < axis ? view.shape[d] : 1;
    }
    return check_add_tensor(c, &view);
}

static int part_of(check_case *c, int whole, int axis, tokens part) {
    check_tensor result = c->tensors[whole];
    result.shape[axis] = part.count;
    result.part_of = whole;
    result.part_axis = axis;
    result.part_start = part.first;
    return check_add_tensor(c, &result);
}

/* One column in five has a value that is a thousand times the rest. */
static double with_outliers(check_spot *spot) {
    double noise = fill_noise(spot);
    return spot->at[0] == 9 && spot->at[1] % 5 == 2 ? noise + (noise < 0 ? -1000 : 1000) : noise;
}

static check_case product(uint32_t type, int64_t depth, check_role weights) {
    enum { ROWS = 165, COLUMNS = 19 };
    static const tokens parts[] = {{0, 1}, {2, 1}, {3, 2}, {5, 3}, {8, 4}, {11, 6}};
    check_case c = {.slack = check_rounding_slack(type)};
    int w = TENSOR(&c, type, SHAPE(depth, ROWS), .role = weights);
    int x = TENSOR(&c, F32, SHAPE(depth, COLUMNS), .value = with_outliers);
    int all = TENSOR(&c, F32, SHAPE(ROWS, COLUMNS), .role = OUTPUT);
    NODE(&c, TENON_OP_MATMUL, all, w, x);
    for (size_t i = 0; i < COUNT(parts); i++) {
        int columns = slice(&c, x, 1, parts[i]);
        NODE(&c, TENON_OP_MATMUL, part_of(&c, all, 1, parts[i]), w, columns);
    }
    return c;
}

static check_case experts(uint32_t type) {
    enum { DEPTH = 512, ROWS = 64, EXPERTS = 3, USED = 2, TOKENS = 21 };
    const tokens part = {7, 1};
    check_case c = {.slack = check_rounding_slack(type)};
    int w = TENSOR(&c, type, SHAPE(DEPTH, ROWS, EXPERTS), .role = WEIGHT);
    int x = TENSOR(&c, F32, SHAPE(DEPTH, 1, TOKENS));
    int ids = TENSOR(&c, I32, SHAPE(USED, TOKENS), .value = fill_whole, .high = EXPERTS);
    int all = TENSOR(&c, F32, SHAPE(ROWS, USED, TOKENS), .role = OUTPUT);
    NODE(&c, TENON_OP_MATMUL_ID, all, w, x, ids);
    int column = slice(&c, x, 2, part), own_ids = slice(&c, ids, 1, part);
    NODE(&c, TENON_OP_MATMUL_ID, part_of(&c, all, 2, part), w, column, own_ids);
    return c;
}

static int by_head(check_case *c, int x) {
    return TENSOR(c, c->tensors[x].type, SHAPE(0), .swapped = x);
}

/* The smaller batches see the cache as it was when they were its last tokens. Their cells end on
 * both sides of a multiple of 256. */
static check_case attention(uint32_t type, int64_t head, tenon_attention_params params,
                            bool has_sinks) {
    enum { HEADS = 4, KEY_HEADS = 2, QUERIES = 40, CELLS = 530 };
    static const tokens parts[] = {{3, 1}, {QUERIES - 1, 1}, {19, 5}};
    check_case c = {.slack = type == F32 ? 0 : SLACK_F16};
    int q = TENSOR(&c, F32, SHAPE(head, HEADS, QUERIES));
    int k = TENSOR(&c, type, SHAPE(head, KEY_HEADS, CELLS)), v = check_add_like(&c, k, INPUT);
    int sinks = has_sinks ? TENSOR(&c, F32, SHAPE(HEADS)) : 0;
    int all = TENSOR(&c, F32, SHAPE(head, QUERIES, HEADS), .role = OUTPUT);
    for (size_t i = 0; i <= COUNT(parts); i++) {
        tokens part = i ? parts[i - 1] : (tokens){0, QUERIES},
               cells = {0, CELLS - QUERIES + part.first + part.count};
        int queries = by_head(&c, i ? slice(&c, q, 2, part) : q);
        int keys = by_head(&c, i ? slice(&c, k, 2, cells) : k);
        int values = by_head(&c, i ? slice(&c, v, 2, cells) : v);
        NODE(&c, TENON_OP_ATTENTION, i ? part_of(&c, all, 1, part) : all, queries, keys, values, 0,
             sinks)
            ->attention = params;
    }
    return c;
}

/* A row's length is a multiple of no vector's. */
static check_case rows(uint32_t op) {
    const tokens part = {5, 1};
    check_case c = {0};
    int x = TENSOR(&c, F32, SHAPE(301, 9)), one = slice(&c, x, 1, part),
        all = check_add_like(&c, x, OUTPUT);
    for (int i = 0; i < 2; i++) {
        check_params *params = NODE(&c, op, i ? part_of(&c, all, 1, part) : all, i ? one : x);
        if (op == TENON_OP_SOFTMAX) {
            params->softmax = PARAMS(tenon_softmax_params, .scale = 3);
        } else if (op == TENON_OP_SCALE) {
            params->scale = PARAMS(tenon_scale_params, .scale = 0.3f, .bias = 2);
        } else if (op >= TENON_OP_NORM) {
            params->norm = PARAMS(tenon_norm_params, .epsilon = 0.01f);
        }
    }
    return c;
}

void check_list_batches(check_list *list) {
    static const uint32_t caches[] = {F32, F16, BF16, TENON_TYPE_Q8_0, TENON_TYPE_Q4_0};
    static const uint32_t ops[] = {TENON_OP_SCALE, TENON_OP_SILU,     TENON_OP_GELU,
                                   TENON_OP_NORM,  TENON_OP_RMS_NORM, TENON_OP_SOFTMAX};
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        if (check_is_numeric(type)) {
            check_add(list, product(type, tenon_type(type)->block_length > 1 ? 768 : 601, WEIGHT));
        }
    }
    check_add(list, product(F16, 600, INPUT));
    check_add(list, experts(F16));
    check_add(list, experts(TENON_TYPE_Q4_K));
    tenon_attention_params params =
        PARAMS(tenon_attention_params, .scale = 0.4f, .flags = TENON_ATTENTION_CAUSAL);
    for (size_t i = 0; i < COUNT(caches); i++) {
        check_add(list, attention(caches[i], i == 0 ? 21 : 64, params, false));
    }
    params.window = 250;
    params.softcap = 3;
    check_add(list, attention(F16, 40, params, true));
    for (size_t i = 0; i < COUNT(ops); i++) {
        check_add(list, rows(ops[i]));
    }
}

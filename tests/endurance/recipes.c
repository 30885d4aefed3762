/* A program's nodes: ops on any view, and the chains that a model has and a plugin fuses. */
#include "program.h"
#include "support/suite.h"
#include "system/idioms.h"

#include <math.h>
#include <stdlib.h>

enum { F32 = TENON_TYPE_F32, EXPERTS = 4 };

#define ONE_OF(p, ...)                                                                             \
    ((int64_t[]){__VA_ARGS__})[below(&(p)->random, COUNT(((int[]){__VA_ARGS__})))]
#define NODE(number, count, ...)                                                                   \
    (struct instruction) {                                                                         \
        .op = (number), .input_count = (count), .inputs = { __VA_ARGS__ }                          \
    }

static bool one_in(struct program *p, uint32_t count) {
    return below(&p->random, count) == 0;
}

static uint32_t between(struct program *p, uint32_t first, uint32_t last) {
    return first + below(&p->random, last - first + 1);
}

static struct view pick_like(struct program *p, struct view x, bool is_written) {
    const int64_t *n = x.layout.shape;
    return pick(p, n[0], n[1], n[2], is_written);
}

static struct view append(struct program *p, struct instruction node, struct view output) {
    ck_assert_uint_lt(p->node_count, MOST_NODES);
    for (uint32_t i = 0; i < node.input_count; i++) {
        p->roots[node.inputs[i].root].is_read |= node.inputs[i].layout.size > 0;
    }
    p->roots[output.root].is_written = true;
    p->roots[output.root].is_read = false;
    node.output = output;
    p->nodes[p->node_count++] = node;
    return output;
}

/* The result, of `type` unless it is told otherwise, goes to a new transient, to its first input's
 * place or to any view. */
static struct view emit(struct program *p, struct instruction node, uint32_t type, int64_t n0,
                        int64_t n1, int64_t n2) {
    tenon_operand layout = tenon_dense(type, n0, n1, n2, 1);
    struct view first = node.inputs[0];
    uint32_t choice = below(&p->random, 12);
    if (choice == 0) {
        return append(p, node, pick(p, n0, n1, n2, true));
    }
    if (choice == 1 && tenon_same_shape(&first.layout, &layout) && tenon_is_dense(&first.layout) &&
        tenon_type_is_float(first.layout.type) &&
        !p->stores[p->roots[first.root].place.store].is_constant) {
        return append(p, node, first);
    }
    if (choice == 2) {
        layout = tenon_dense(ONE_OF(p, F32, TENON_TYPE_F16, TENON_TYPE_BF16), n0, n1, n2, 1);
    }
    return append(p, node, add_transient(p, layout, choice != 2));
}

static struct view emit_alike(struct program *p, struct instruction node) {
    const tenon_operand *x = &node.inputs[0].layout;
    return emit(p, node, x->type, x->shape[0], x->shape[1], x->shape[2]);
}

static struct view any_matrix(struct program *p) {
    int64_t columns = ONE_OF(p, 7, 32, 32, 64, 64, 256, 256);
    return pick(p, columns, ONE_OF(p, 1, 1, 2, 3, 5, 9, 17, 33), 1, false);
}

/* Of any type. Often an earlier one, whole or in part, which must then be unpacked. */
static struct view weights(struct program *p, int64_t columns, int64_t rows, int64_t planes) {
    for (uint32_t i = 0; i < p->root_count; i++) {
        struct view w = whole(p, i);
        const int64_t *n = w.layout.shape;
        if (p->stores[p->roots[i].place.store].is_constant && n[0] == columns && n[1] >= rows &&
            n[2] == planes && one_in(p, n[1] == rows ? 2 : 6)) {
            w.layout.offset = below(&p->random, n[1] - rows + 1) * w.layout.strides[1];
            w.layout.shape[1] = rows;
            return w;
        }
    }
    uint32_t type = F32;
    for (int tries = 0; tries < 3 && !one_in(p, 6); tries++) {
        uint32_t other = below(&p->random, TENON_TYPE_LIMIT);
        type = tenon_type(other) && columns % tenon_type(other)->block_length == 0 ? other : type;
    }
    return add_lasting(p, tenon_dense(type, columns, rows, planes, 1), 1.5f / sqrtf((float)columns),
                       true);
}

static struct view unary(struct program *p, struct view x) {
    uint32_t op = one_in(p, 6) ? ONE_OF(p, TENON_OP_SIN, TENON_OP_COS, TENON_OP_COPY)
                               : between(p, TENON_OP_SILU, TENON_OP_STEP);
    return emit_alike(p, NODE(op, 1, x));
}

static struct view with_parameters(struct program *p, struct view x) {
    static const struct instruction choices[] = {
        {TENON_OP_SCALE, .params.scale = {sizeof(tenon_scale_params), 0.7f, 0.1f}},
        {TENON_OP_CLAMP, .params.clamp = {sizeof(tenon_clamp_params), -0.5f, 0.25f}},
        {TENON_OP_LEAKY_RELU, .params.leaky_relu = {sizeof(tenon_leaky_relu_params), 0.1f}},
        {TENON_OP_DIAGONAL_MASK,
         .params.diagonal_mask = {sizeof(tenon_diagonal_mask_params), 2, 1}},
    };
    struct instruction node = choices[below(&p->random, COUNT(choices))];
    node.inputs[node.input_count++] = x;
    return emit_alike(p, node);
}

static struct view binary(struct program *p, struct view x) {
    uint32_t op = between(p, TENON_OP_ADD, TENON_OP_MUL);
    if (one_in(p, 2)) {
        struct view row = one_in(p, 2) ? weights(p, x.layout.shape[0], 1, 1) : x;
        bool is_usable = tenon_type_is_float(row.layout.type) && row.root != x.root;
        row = is_usable ? row : pick(p, x.layout.shape[0], 1, 1, false);
        return emit_alike(p, NODE(op, 2, x, row));
    }
    struct view other = pick_like(p, x, false);
    return emit_alike(p, one_in(p, 4) ? NODE(op, 2, other, x) : NODE(op, 2, x, other));
}

static struct view gate(struct program *p, struct view x, struct view up) {
    struct instruction node = NODE(between(p, TENON_OP_SWIGLU, TENON_OP_CLAMPED_SWIGLU), 2, x, up);
    if (node.op == TENON_OP_CLAMPED_SWIGLU) {
        node.params.clamped_swiglu =
            (tenon_clamped_swiglu_params){sizeof node.params.clamped_swiglu, 1.7f, .limit = 2};
    }
    return emit_alike(p, node);
}

static struct view norm(struct program *p, struct view x) {
    struct instruction node = NODE(between(p, TENON_OP_NORM, TENON_OP_L2_NORM), 1, x);
    node.params.norm = (tenon_norm_params){sizeof node.params.norm, 1e-2f};
    return emit_alike(p, node);
}

static struct view softmax(struct program *p, struct view x) {
    struct instruction node = NODE(TENON_OP_SOFTMAX, 3, x);
    node.params.softmax = (tenon_softmax_params){sizeof node.params.softmax, 0.5f, 0};
    if (one_in(p, 2)) {
        node.inputs[1] = pick(p, x.layout.shape[0], x.layout.shape[1], 1, false);
    }
    return emit_alike(p, one_in(p, 4) ? NODE(TENON_OP_LOG_SOFTMAX, 1, x) : node);
}

static struct view reduce_and_repeat(struct program *p, struct view x) {
    const int64_t *n = x.layout.shape;
    struct instruction node = NODE(ONE_OF(p, TENON_OP_SUM_ROWS, TENON_OP_MAX_ROWS), 1, x);
    struct view column = emit(p, node, x.layout.type, 1, n[1], n[2]);
    column = emit_alike(p, NODE(TENON_OP_TANH, 1, column));
    tenon_operand wide = tenon_dense(column.layout.type, n[0], n[1], n[2], 1);
    return append(p, NODE(TENON_OP_REPEAT, 1, column), add_transient(p, wide, false));
}

static struct view fill(struct program *p, struct view x) {
    struct instruction node = {TENON_OP_FILL,
                               .params.fill = {sizeof node.params.fill, .value = 0.375f}};
    append(p, node, pick_like(p, x, true));
    return x;
}

static int64_t product_rows(struct program *p, struct view x) {
    return x.layout.shape[0] > 64 || !one_in(p, 4) ? ONE_OF(p, 7, 32, 40, 64) : LONGEST_ROW;
}

static struct view multiply(struct program *p, struct view w, struct view x) {
    const int64_t *n = x.layout.shape;
    return emit(p, NODE(TENON_OP_MATMUL, 2, w, x), F32, w.layout.shape[1], n[1], n[2]);
}

static struct view project(struct program *p, struct view x, int64_t rows) {
    struct view y = multiply(p, weights(p, x.layout.shape[0], rows, 1), x);
    y = one_in(p, 3) ? binary(p, y) : y;
    return one_in(p, 4) ? unary(p, y) : y;
}

static struct view linear(struct program *p, struct view x) {
    if (one_in(p, 5)) {
        return norm(p, multiply(p, pick(p, x.layout.shape[0], 32, 1, false), x));
    }
    return project(p, x, product_rows(p, x));
}

static struct view feed_forward(struct program *p, struct view x) {
    x = one_in(p, 3) ? x : norm(p, x);
    x = one_in(p, 2) ? x : binary(p, x);
    int64_t rows = product_rows(p, x);
    struct view first = project(p, x, rows);
    struct view second = project(p, x, rows);
    return one_in(p, 4) ? second : gate(p, first, second);
}

static struct view embed(struct program *p, struct view x) {
    struct view table = weights(p, x.layout.shape[0], product_rows(p, x), 1);
    int64_t count = between(p, 1, 9);
    struct view ids = add_indices(p, count, 1, table.layout.shape[1]);
    return emit(p, NODE(TENON_OP_GET_ROWS, 2, table, ids), F32, x.layout.shape[0], count, 1);
}

/* The indices are computed, so they cross devices too. */
static struct view experts(struct program *p, struct view x) {
    int64_t tokens = between(p, 1, 9), depth = x.layout.shape[0];
    struct instruction top = NODE(TENON_OP_ARGSORT, 1, pick(p, EXPERTS, tokens, 1, false));
    top.params.argsort = (tenon_argsort_params){sizeof top.params.argsort, TENON_DESCENDING, 2};
    struct view ids =
        append(p, top, add_transient(p, tenon_dense(TENON_TYPE_I32, 2, tokens, 1, 1), true));
    int64_t rows = ONE_OF(p, 7, 32);
    struct view w = weights(p, depth, rows, EXPERTS);
    struct view columns = pick(p, depth, between(p, 1, 2), tokens, false);
    return emit(p, NODE(TENON_OP_MATMUL_ID, 3, w, columns, ids), F32, rows, 2, tokens);
}

static struct view rotate(struct program *p, struct view x) {
    const int64_t *n = x.layout.shape;
    struct instruction node = NODE(TENON_OP_ROPE, 3, x, add_indices(p, n[2], 1, 50));
    node.params.rope =
        (tenon_rope_params){sizeof node.params.rope, below(&p->random, 2), (uint32_t)n[0] / 2 * 2,
                            .base = 10000,           .frequency_scale = 1, .magnitude = 1};
    return emit_alike(p, node);
}

static struct view write_cache(struct program *p, struct view cells, int64_t size, int64_t heads) {
    uint32_t type = ONE_OF(p, F32, TENON_TYPE_F16, TENON_TYPE_Q8_0, TENON_TYPE_Q4_0);
    struct view rows = pick(p, size, cells.layout.shape[0], heads, false);
    struct view cache = add_lasting(p, tenon_dense(type, size, CELLS, heads, 1), 1, false);
    return append(p, NODE(TENON_OP_SET_ROWS, 2, rows, cells), cache);
}

static struct view attend(struct program *p, struct view x) {
    (void)x;
    int64_t size = ONE_OF(p, 32, 64), tokens = ONE_OF(p, 1, 1, 2, 9), heads = between(p, 1, 2);
    struct view cells = add_indices(p, tokens, 1, CELLS);
    struct view keys = write_cache(p, cells, size, heads);
    struct view values = write_cache(p, cells, size, heads);
    struct view queries = norm(p, pick(p, size, tokens, 2 * heads, false));
    struct instruction node = NODE(TENON_OP_ATTENTION, 5, queries, keys, values);
    node.params.attention =
        (tenon_attention_params){sizeof node.params.attention, below(&p->random, 4), .scale = 0.1f};
    return emit(p, node, F32, size, tokens, 2 * heads);
}

static struct view window(struct program *p, struct view x) {
    (void)x;
    struct view image = pick(p, 32, 5, 2, false);
    struct instruction node = NODE(between(p, TENON_OP_MAX_POOL, TENON_OP_MEAN_POOL), 1, image);
    tenon_window_params params = {sizeof params, {3, 3}, {1, 1}, {1, 1}, .padding = {1, 1}};
    if (one_in(p, 2)) {
        node.params.window = params;
        return emit_alike(p, node);
    }
    params.groups = 2;
    struct view kernel = pick(p, 3, 3, 1, false);
    kernel.layout.shape[3] = 2; /* both channels have the same taps */
    kernel.layout.strides[3] = 0;
    node = NODE(TENON_OP_CONV_2D, 2, kernel, image);
    node.params.window = params;
    return emit(p, node, F32, 32, 5, 2);
}

/* So that a wrong result cannot go unseen. */
static void keep_unread_results(struct program *p) {
    for (uint32_t i = p->root_count; i-- > 0;) {
        const struct root *root = &p->roots[i];
        if (!root->is_read && !p->stores[root->place.store].is_lasting) {
            append(p, NODE(TENON_OP_COPY, 1, whole(p, i)), add_lasting(p, root->layout, 0, false));
        }
    }
}

struct program *program_create(uint64_t seed, uint32_t node_count) {
    static struct view (*const recipes[])(struct program *, struct view) = {
        unary,  with_parameters, binary,           binary,       norm,  softmax, fill,
        linear, linear,          feed_forward,     feed_forward, embed, rotate,  experts,
        attend, window,          reduce_and_repeat};
    struct program *p = calloc(1, sizeof *p);
    ck_assert_ptr_nonnull(p);
    p->random = seed;
    p->valid_length = between(p, 9, CELLS);
    add_variables(p);
    for (struct view x = any_matrix(p); p->node_count < node_count;) {
        x = one_in(p, 5) ? any_matrix(p) : x;
        x = recipes[below(&p->random, COUNT(recipes))](p, x);
    }
    keep_unread_results(p);
    return p;
}

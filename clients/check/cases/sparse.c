/* Cases of the ops that rank cells for sparse attention, and mask all but the best. */
#include "../case.h"

#include <math.h>

static check_case key_scores(uint32_t type, int64_t d, int64_t heads, int64_t queries,
                             int64_t cells, bool masked) {
    check_case c = {.slack = type == F32 ? 0 : SLACK_F16};
    int q = TENSOR(&c, F32, SHAPE(d, queries, heads, 2), .value = fill_exact);
    int k = TENSOR(&c, type, SHAPE(d, cells, 1, 1 + heads % 2));
    int weights = TENSOR(&c, F32, SHAPE(heads, queries, 1, 2));
    int mask = masked ? TENSOR(&c, F16, SHAPE(cells, queries), .value = fill_mask) : 0;
    int out = TENSOR(&c, F32, SHAPE(cells, queries, 1, 2), .role = OUTPUT);
    NODE(&c, TENON_OP_KEY_SCORES, out, q, k, weights, mask);
    return c;
}

static check_case make_key_scores(uint32_t op, uint32_t type, int64_t n) {
    (void)op;
    return key_scores(type, 24, 3, 4, n, n % 4 == 1);
}

static double causal_mask(check_spot *spot) {
    return spot->at[0] <= 60 * spot->at[1] ? 0 : -INFINITY;
}

static double scores_with_holes(check_spot *spot) {
    return spot->at[0] % 7 == 3 ? NAN : fill_mask(spot);
}

enum { SCORED = 1, GROUPED = 2, EXTRA = 4 };

/* Some picks and cells are out of range on each side. */
static check_case sparse_mask(uint32_t type, int64_t cells, int parts) {
    check_case c = {0};
    int64_t choices = parts & GROUPED ? cells / 4 : cells;
    double end = (double)cells + 2;
    int mask = TENSOR(&c, type, SHAPE(cells, 3, 1, 2), .value = fill_mask);
    int picks = TENSOR(&c, I32, SHAPE(1 + choices / 2, 3, 2, 2), .value = fill_whole, .low = -2,
                       .high = (double)choices + 2);
    int scores =
        parts & SCORED ? TENSOR(&c, F32, SHAPE(choices, 3, 2, 2), .value = scores_with_holes) : 0;
    int members = parts & GROUPED ? TENSOR(&c, I32, SHAPE(3, choices), .value = fill_whole,
                                           .low = -2, .high = end)
                                  : 0;
    int extra = parts & EXTRA ? TENSOR(&c, I32, SHAPE(5, 3, 2, 2), .value = fill_whole, .low = -2,
                                       .high = end)
                              : 0;
    int out = TENSOR(&c, type, SHAPE(cells, 3, 2, 2), .role = OUTPUT);
    NODE(&c, TENON_OP_SPARSE_MASK, out, mask, picks, scores, members, extra);
    return c;
}

static check_case make_sparse_mask(uint32_t op, uint32_t type, int64_t n) {
    (void)op;
    return sparse_mask(type, n, SCORED | GROUPED | EXTRA);
}

void check_list_sparse(check_list *list) {
    check_add_op(list, make_key_scores, TENON_OP_KEY_SCORES, 0);
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        if (check_is_quantized(type)) {
            int64_t block = tenon_type(type)->block_length;
            check_add(list, key_scores(type, block < 64 ? 64 : block, 4, 2, 19, true));
        }
    }
    check_add(list, key_scores(F16, 128, 64, 1, 1031, true));
    check_add(list, key_scores(F32, 128, 37, 9, check_draw(list, 65, 140), false));
    check_add(list, key_scores(F32, 16, 0, 2, 9, true));
    check_case c = key_scores(F16, 64, 8, 11, 700, true);
    c.note = "a causal mask";
    c.tensors[4].value = causal_mask;
    check_add(list, c);

    check_add_op(list, make_sparse_mask, TENON_OP_SPARSE_MASK, 0);
    for (int parts = 0; parts < 2 * EXTRA; parts++) {
        check_add(list, sparse_mask(parts % 3 ? F16 : F32, check_draw(list, 2049, 2100), parts));
    }
}

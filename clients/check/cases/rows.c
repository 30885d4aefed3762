/* Cases of the ops that work on whole rows. */
#include "../case.h"

#include <math.h>

static check_case make_row_op(uint32_t op, uint32_t type, int64_t n) {
    check_case c = {0};
    while (op == TENON_OP_HADAMARD && n & (n - 1)) {
        n &= n - 1;
    }
    int x = TENSOR(&c, type, SHAPE(n, 3, 2, 2), .low = -3, .high = 5);
    check_params *params = NODE(&c, op, check_add_like(&c, x, OUTPUT), x);
    if (op <= TENON_OP_L2_NORM) { /* large enough to matter */
        params->norm = PARAMS(tenon_norm_params, .epsilon = op == TENON_OP_L2_NORM ? 2 : 0.1f);
    }
    return c;
}

static check_case reduction(uint32_t op, uint32_t type, int64_t n, int64_t rows) {
    check_case c = {0};
    int x = TENSOR(&c, type, SHAPE(n, rows, 2, 2), .low = -1, .high = 0.5);
    int out = TENSOR(&c, type, SHAPE(1, rows, 2, 2), .role = OUTPUT);
    NODE(&c, op, out, x);
    return c;
}

static check_case make_reduction(uint32_t op, uint32_t type, int64_t n) {
    return reduction(op, type, n, n ? 3 : 0);
}

/* Rows of -infinity, rows with some, and rows with a NaN. */
static double unusual_rows(check_spot *spot) {
    return spot->at[1] == 2 && spot->at[0] == 5 * spot->at[2] ? NAN : fill_mask(spot);
}

static check_case holding(check_case c, const char *note, check_value_filler *value, double low,
                          double high) {
    c.note = note;
    c.tensors[1].value = value;
    c.tensors[1].low = low;
    c.tensors[1].high = high;
    return c;
}

static check_case softmax(uint32_t type, int64_t n, bool masked, bool sunk, float max_bias) {
    enum { HEADS = 6 };
    check_case c = {.note = max_bias > 0 ? "ALiBi" : NULL};
    int x = TENSOR(&c, type, SHAPE(n, 3, HEADS, 2), .low = -8, .high = 8);
    int mask =
        masked ? TENSOR(&c, sunk ? F16 : type, SHAPE(n, 3, 1 + sunk, 2), .value = fill_mask) : 0;
    int sinks = sunk ? TENSOR(&c, F32, SHAPE(HEADS), .high = 6) : 0;
    NODE(&c, TENON_OP_SOFTMAX, check_add_like(&c, x, OUTPUT), x, mask, sinks)->softmax =
        PARAMS(tenon_softmax_params, .scale = 0.7f, .max_bias = max_bias);
    return c;
}

static check_case make_softmax(uint32_t op, uint32_t type, int64_t n) {
    (void)op;
    return softmax(type, n, true, n % 4 == 1, 0);
}

static check_case rope(uint32_t type, int64_t length, tenon_rope_params params, bool has_factors) {
    check_case c = {.note = params.pairing == TENON_ROPE_HALVES ? "halves" : "adjacent pairs"};
    int x = TENSOR(&c, type, SHAPE(length, 3, 5, 2));
    int positions = TENSOR(&c, I32, SHAPE(5, params.sections[0] ? TENON_ROPE_SECTIONS : 1),
                           .value = fill_whole, .low = -20, .high = 128);
    int factors =
        has_factors ? TENSOR(&c, F32, SHAPE(params.dimensions / 2), .low = 1, .high = 8) : 0;
    NODE(&c, TENON_OP_ROPE, check_add_like(&c, x, OUTPUT), x, positions, factors)->rope = params;
    return c;
}

static tenon_rope_params plain_rope(uint32_t pairing, int64_t dimensions) {
    return PARAMS(tenon_rope_params, .pairing = pairing, .dimensions = (uint32_t)dimensions,
                  .base = 5000, .frequency_scale = 1, .magnitude = 1);
}

static check_case make_rope(uint32_t op, uint32_t type, int64_t n) {
    (void)op;
    check_case c = rope(type, n ? 2 * n : 2, plain_rope(n / 2 % 2, n ? 2 * n : 2), n % 3 == 2);
    c.tensors[1].shape[1] = check_result(&c)->shape[1] = n ? 3 : 0;
    return c;
}

/* `params` has YaRN over 64 dimensions. */
static void list_rope_variants(check_list *list, tenon_rope_params params) {
    static const struct {
        const char *note;
        uint32_t flags, offset, sections[TENON_ROPE_SECTIONS];
    } variants[] = {
        {"inverse", TENON_ROPE_INVERSE, 0, {0}},
        {"YaRN's exact bounds", TENON_ROPE_YARN_EXACT, 0, {0}},
        {"an offset", 0, 7, {0}},
        {"sections", 0, 0, {8, 12, 0, 12}},
        {"sections that repeat, with an offset", TENON_ROPE_INVERSE, 16, {3, 2, 4, 1}},
        {"interleaved sections", TENON_ROPE_INTERLEAVED, 0, {11, 11, 8, 2}},
        {"axial sections", TENON_ROPE_AXIAL, 0, {16, 16, 0, 0}},
        {"axial sections that repeat", TENON_ROPE_AXIAL, 0, {5, 4, 3, 2}},
    };
    for (size_t i = 0; i < COUNT(variants); i++) {
        params.flags = variants[i].flags;
        params.offset = variants[i].offset;
        memcpy(params.sections, variants[i].sections, sizeof params.sections);
        check_case c = rope(i % 3 == 2 ? F16 : F32, 80, params, i % 2);
        c.note = variants[i].note;
        check_add(list, c);
        check_add_in_place(list, c, 0);
        if (params.offset && params.sections[0]) {
            check_add_views(list, c);
        }
    }
}

static void list_ropes(check_list *list, uint32_t pairing) {
    check_add(list, rope(F32, 128, plain_rope(pairing, 128), false));
    check_add(list, rope(F16, 64, plain_rope(pairing, 64), true));
    check_case partial = rope(F32, 81, plain_rope(pairing, 20), false);
    check_add(list, partial);
    check_add_in_place(list, partial, 0);

    tenon_rope_params params = plain_rope(pairing, 64);
    params.frequency_scale = 0.25f;
    params.magnitude = 1.14f;
    check_add(list, rope(F32, 64, params, false));
    params.yarn_mix = 0.9f;
    params.yarn_beta_fast = 32;
    params.yarn_beta_slow = 1;
    params.yarn_context = 2048;
    check_add(list, rope(F32, 64, params, false));
    check_add(list, rope(F32, 96, params, true));
    list_rope_variants(list, params);

    check_case far = rope(F32, 64, plain_rope(pairing, 64), false);
    far.tensors[2].low = 65536;
    far.tensors[2].high = 70000;
    far.slack = SLACK_8_BITS; /* an f32 angle of this size has about 8 bits after the point */
    far.note = "positions above 65,535";
    check_add(list, far);
}

static check_case sinkhorn(uint32_t type, int64_t n, int64_t count, uint32_t rounds) {
    check_case c = {0};
    int x = TENSOR(&c, type, SHAPE(n, n, count, 2), .low = -5, .high = 5);
    NODE(&c, TENON_OP_SINKHORN, check_add_like(&c, x, OUTPUT), x)->sinkhorn =
        PARAMS(tenon_sinkhorn_params, .rounds = rounds, .epsilon = 0.01f);
    return c;
}

static check_case make_sinkhorn(uint32_t op, uint32_t type, int64_t n) {
    (void)op;
    return sinkhorn(type, 4, n, 3);
}

static check_case argsort(uint32_t type, int64_t n, int64_t count, uint32_t order) {
    check_case c = {.note = order == TENON_ASCENDING ? "ascending" : "descending"};
    int x = TENSOR(&c, type, SHAPE(n, 3, 2));
    int out = TENSOR(&c, I32, SHAPE(count, 3, 2), .role = OUTPUT);
    NODE(&c, TENON_OP_ARGSORT, out, x)->argsort =
        PARAMS(tenon_argsort_params, .order = order, .count = (uint32_t)count);
    return c;
}

static check_case make_argsort(uint32_t op, uint32_t type, int64_t n) {
    (void)op;
    return argsort(type, n, n, n / 2 % 2);
}

static double unusual_keys(check_spot *spot) {
    static const double keys[] = {0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, -NAN};
    return keys[check_random(&spot->random) % COUNT(keys)];
}

void check_list_rows(check_list *list) {
    static const uint32_t ops[] = {TENON_OP_NORM,        TENON_OP_RMS_NORM, TENON_OP_L2_NORM,
                                   TENON_OP_LOG_SOFTMAX, TENON_OP_HADAMARD, TENON_OP_CUMSUM};
    for (size_t i = 0; i < COUNT(ops); i++) {
        check_add_op(list, make_row_op, ops[i], 1);
        check_add(list, make_row_op(ops[i], F32, 2051));
        check_add(list, make_row_op(ops[i], F32, LONG_ROW));
        check_add(list, holding(make_row_op(ops[i], F32, 32), "zeros", fill_constant, 0, 0));
        check_add(list, holding(make_row_op(ops[i], F16, 256), "sums pass f16's range", NULL, -2000,
                                2000));
    }
    check_case shifted = holding(make_row_op(TENON_OP_NORM, F32, 256),
                                 "a mean far above the deviation", NULL, 999, 1001);
    shifted.slack = SLACK_F16; /* the mean itself is an f32; the mean of squares would be lost */
    check_add(list, shifted);
    check_add(list,
              holding(make_row_op(TENON_OP_LOG_SOFTMAX, F32, 21), "-infinity", fill_mask, 0, 0));

    for (uint32_t op = TENON_OP_SUM_ROWS; op <= TENON_OP_MAX_ROWS; op++) {
        check_add_op(list, make_reduction, op, 0);
        check_add(list, reduction(op, F32, 0, 3));
        check_add(list, reduction(op, F32, 2051, 3));
        check_add(list, reduction(op, F32, LONG_ROW, 2));
        check_add(list,
                  holding(reduction(op, F32, 21, 3), "-infinity and NaN", unusual_rows, 0, 0));
        check_add(list, holding(reduction(op, F32, 21, 3), "negative values", NULL, -9, -8));
    }

    check_add_op(list, make_softmax, TENON_OP_SOFTMAX, 1);
    for (int i = 0; i < 4; i++) {
        check_add(list, softmax(F32, check_draw(list, 30, 70), i & 1, i & 2, i & 1 ? 8 : 0));
    }
    check_add(list, softmax(F32, 1031, false, false, 0));
    check_add(list, softmax(F32, LONG_ROW, false, false, 0));
    check_add(list, holding(softmax(F32, 21, false, false, 0), "-infinity", fill_mask, 0, 0));
    check_add(list, holding(softmax(F32, 21, false, true, 0), "logits past exp's range",
                            fill_constant, 3000, 0));

    check_add_op(list, make_rope, TENON_OP_ROPE, 1);
    list_ropes(list, TENON_ROPE_ADJACENT);
    list_ropes(list, TENON_ROPE_HALVES);

    check_add_op(list, make_sinkhorn, TENON_OP_SINKHORN, 0);
    check_add(list, sinkhorn(F32, 1, 3, 1));
    check_add(list, sinkhorn(F32, 7, 300, 20));
    check_add(list, holding(sinkhorn(F32, 4, 5, 1), "logits past exp's range", NULL, 3000, 3002));

    check_add_op(list, make_argsort, TENON_OP_ARGSORT, 0);
    for (uint32_t order = TENON_ASCENDING; order <= TENON_DESCENDING; order++) {
        check_add(list, holding(argsort(F32, 37, 37, order), "ties and NaN", unusual_keys, 0, 0));
        check_add(list, holding(argsort(F32, 129, 8, order), "ties", fill_whole, 0, 40));
        check_add(list, argsort(F32, 2051, 1, order));
        check_add(list, argsort(F32, LONG_ROW, order == TENON_ASCENDING ? 9 : LONG_ROW, order));
        check_add(list, argsort(F16, 2051, 2051, order));
        check_add(list, holding(argsort(F32, 2051, 300, order), "ties", fill_whole, -90, 90));
        check_add(list, holding(argsort(F32, 2051, 40, order), "ties and NaN", unusual_keys, 0, 0));
    }
}

/* Cases of matmul, matmul_id and mix_rows. Tensor 1 is the weights and tensor 2 the columns. */
#include "../case.h"

static check_case matmul(uint32_t type, check_role role, int64_t k, int64_t m, int64_t n) {
    check_case c = {0};
    int w = TENSOR(&c, type, SHAPE(k, m), .role = role);
    int x = TENSOR(&c, F32, SHAPE(k, n), .value = fill_exact);
    int out = TENSOR(&c, F32, SHAPE(m, n), .role = OUTPUT);
    NODE(&c, TENON_OP_MATMUL, out, w, x);
    return c;
}

static check_case batched(check_case c) {
    c.tensors[1].shape[2] = c.tensors[1].shape[3] = 2;
    for (int t = 2; t <= 3; t++) {
        c.tensors[t].shape[2] = 4;
        c.tensors[t].shape[3] = 2 + 2 * (c.tensors[1].shape[1] % 2);
    }
    return c;
}

static check_case make_matmul(uint32_t op, uint32_t type, int64_t n) {
    (void)op;
    check_case c = batched(matmul(type, INPUT, n, 5, n ? 3 : 0));
    c.tensors[2].type = type;
    return c;
}

/* `slots` is 1 if a token's experts share one column. */
static check_case routed(check_case c, int64_t experts, int64_t used, int64_t slots) {
    int64_t tokens = c.tensors[2].shape[1];
    c.tensors[1].shape[2] = experts;
    c.tensors[2].shape[1] = slots;
    c.tensors[3].shape[1] = used;
    c.tensors[2].shape[2] = c.tensors[3].shape[2] = tokens;
    c.nodes->op = TENON_OP_MATMUL_ID;
    c.nodes->inputs[2] =
        TENSOR(&c, I32, SHAPE(used, tokens), .value = fill_whole, .high = (double)experts);
    return c;
}

static check_case make_matmul_id(uint32_t op, uint32_t type, int64_t n) {
    (void)op;
    check_case c = routed(matmul(type, INPUT, n, 7, n ? 5 : 0), 4, 3, n % 4 == 1 ? 3 : 1);
    c.tensors[2].type = type;
    return c;
}

static check_case inexact(check_case c) {
    c.note = "columns that rounding changes";
    c.tensors[2].value = fill_uneven;
    c.slack = check_rounding_slack(c.tensors[1].type);
    return c;
}

/* A hair inside the values that rounding keeps, but for each peak. To nearest it goes back to them,
 * and any other way it loses a whole step. The hair itself counts as error, so it must stay within
 * the slack even where a row's terms cancel. */
static double nearly_exact(check_spot *spot) {
    return fill_exact(spot) * (spot->at[0] % 16 == 7 ? 1 : 1 - 0x1p-18);
}

static check_case nearly_rounded(check_case c) {
    c.note = "columns must be rounded to nearest";
    c.tensors[2].value = nearly_exact;
    c.slack = 1e-4;
    return c;
}

/* A weight that does not fill its buffer is never packed. */
static check_case unpacked(check_case c) {
    c.note = "a constant that is not packed";
    c.tensors[1].view = SHIFTED;
    return c;
}

/* Columns of the largest code: all positive, all negative, alternating, and zeros. */
static double extreme_columns(check_spot *spot) {
    const double signs[] = {1, -1, spot->at[0] % 2 ? 1 : -1, 0};
    return 127 * 8192 * signs[spot->at[1] % 4];
}

/* The largest code, with each pattern of signs over four values in a span of its own. */
static double signed_quads(check_spot *spot) {
    return (spot->at[0] / 256 >> spot->at[0] % 4 & 1 ? -127 : 127) * 8192;
}

static void list_extremes(check_list *list, uint32_t type) {
    for (int i = 0; i < 4; i++) {
        check_case c = matmul(type, i % 2 ? WEIGHT : INPUT, 256, 64, i < 2 ? 1 : 9);
        c.note = "extreme codes and scales";
        c.tensors[1].block = fill_largest_block;
        c.tensors[2].value = extreme_columns;
        check_add(list, c);
    }
    for (int64_t columns = 1; columns <= 9; columns += 8) {
        check_case c = matmul(type, WEIGHT, 2048, 64, columns);
        c.note = "extreme codes and scales, by every pattern of signs";
        c.tensors[1].block = fill_largest_block;
        c.tensors[2].value = signed_quads;
        check_add(list, c);
    }
    check_case c = matmul(type, WEIGHT, 256, 33, 2);
    c.note = "the smallest scales";
    c.tensors[1].block = fill_smallest_block;
    check_add(list, c);
}

/* Two huge values in two columns of three, in places that differ. */
static double with_outliers(check_spot *spot) {
    int64_t column = spot->at[1] + spot->at[2];
    bool is_huge = column % 3 < 2 && spot->at[0] % 1200 == (1000 + 345 * column) % 1100;
    return is_huge ? 512 : fill_exact(spot);
}

/* One scale for an outlier and its neighbours would err by 6e-3. */
static void list_outliers(check_list *list, uint32_t type) {
    static const int64_t widths[] = {1, 2, 9};
    for (size_t i = 0; i < COUNT(widths) + (type == TENON_TYPE_Q4_0); i++) {
        check_case c = i < COUNT(widths) ? matmul(type, WEIGHT, 2304, 19, widths[i])
                                         : routed(matmul(type, WEIGHT, 2304, 19, 11), 3, 2, 2);
        c.note = "columns with outliers";
        c.tensors[2].value = with_outliers;
        c.slack = 1e-3;
        check_add(list, c);
    }
}

static void list_type(check_list *list, uint32_t type) {
    int64_t block = tenon_type(type)->block_length;
    for (check_role role = INPUT; role <= WEIGHT; role++) {
        int64_t k = 512 + (block < 256 ? 2 * check_draw(list, 0, 2) + 1 : 1) * block;
        int64_t m = 2 * check_draw(list, 33, 39) + 1;
        check_add(list, matmul(type, role, k, m, 1));
        check_add(list, matmul(type, role, k - 256, m - 32, check_draw(list, 2, 8)));
        check_add(list, matmul(type, role, k - 256, 35, check_draw(list, 17, 23)));
        check_add(list, matmul(type, role, block == 1 ? 9 : block, 17, 2));
        check_add(list, matmul(type, role, block == 1 ? 17 : 3 * block, 3, 5));
    }
    check_add(list, matmul(type, WEIGHT, 512, 16, 131));
    /* Enough blocks and rows that the rms of the result stands for each row's. */
    check_add(list, inexact(matmul(type, WEIGHT, 1024, 67, 1)));
    check_add(list, inexact(matmul(type, WEIGHT, 1024, 19, 9)));
    for (int64_t columns = 1; columns <= 17; columns += 16) {
        check_add(list, nearly_rounded(matmul(type, WEIGHT, 256, 32, columns)));
        check_add(list, unpacked(matmul(type, WEIGHT, 256, 64, columns)));
        check_add(list, matmul(type, WEIGHT, LONG_ROW - LONG_ROW % 256, 16, columns));
    }
    check_add_drilled(list, matmul(type, WEIGHT, 256, 32, 17));
    check_add(list, batched(matmul(type, WEIGHT, 256, 16, 1)));
    check_add(list, routed(matmul(type, WEIGHT, 512, 32, 1), 4, 2, 1));
    check_add(list, routed(matmul(type, WEIGHT, 256, 19, 11), 3, 2, 2));
    check_add(list, routed(matmul(type, INPUT, 256, 19, 3), 5, 2, 1));
    if (block > 1) {
        list_extremes(list, type);
        list_outliers(list, type);
    } else {
        check_add(list, matmul(type, WEIGHT, 208, 16, 67));
    }
}

static double sum_of_squares(check_spot *spot) {
    (void)spot;
    return 16777216;
}

static void ones_in_the_last_row(check_spot *spot, uint8_t *block) {
    if (spot->at[1] == spot->tensor->shape[1] - 1) {
        memset(block + 2, 1, 32);
        block[1] = 0x3c; /* a scale of 1 */
    }
}

static double length_in_the_last_row(check_spot *spot) {
    return spot->at[0] == spot->tensor->shape[0] - 1 ? 4096 : 0;
}

static void list_limits(check_list *list) {
    check_case c = matmul(F16, INPUT, 256, 1, 1);
    c.note = "no sum lives in f16";
    c.tensors[1] = c.tensors[2] =
        (check_tensor){F16, SHAPE(256), .value = fill_constant, .low = 256};
    check_result(&c)->known = sum_of_squares;
    check_add(list, c);

    for (check_view view = DENSE; view <= SHIFTED; view++) { /* packed, and then plain */
        c = matmul(TENON_TYPE_Q8_0, WEIGHT, 4096, 524289, 1);
        c.note = "offsets pass 2^31";
        c.is_large = true;
        c.tensors[1].block = ones_in_the_last_row;
        c.tensors[1].view = view;
        c.tensors[2] = (check_tensor){F32, SHAPE(4096), .value = fill_constant, .low = 1};
        check_result(&c)->known = length_in_the_last_row;
        check_add(list, c);
    }
    check_add(list, routed(matmul(F16, WEIGHT, 4, 2, 8192), 16, 8, 1));

    static const double bad_ids[][2] = {{0, -1}, {0, 4}, {0, INT32_MAX}};
    for (size_t i = 0; i < COUNT(bad_ids); i++) {
        c = routed(matmul(i ? TENON_TYPE_Q4_0 : F32, WEIGHT, 64, 32, i == 1 ? 1 : 9), 4, 2, 1);
        c.note = "an expert is out of range";
        c.status = TENON_OUT_OF_RANGE;
        c.tensors[4].value = fill_list;
        c.tensors[4].list = bad_ids[i];
        c.tensors[4].list_count = 2;
        check_add(list, c);
    }
    c = routed(matmul(F16, INPUT, 32, 4, 9), 0, 1, 1);
    c.note = "there is no expert";
    c.status = TENON_OUT_OF_RANGE;
    check_add(list, c);
}

static void list_skipped_experts(check_list *list) {
    static const double ids[] = {2, -1, -1, -1, 0, 3, -1}, all_skipped[] = {-1},
                        too_low[] = {-1, -2};
    static const uint32_t types[] = {F32, F16, TENON_TYPE_Q4_0, TENON_TYPE_Q4_K};
    for (size_t i = 0; i < 2 * COUNT(types) + 2; i++) {
        int64_t tokens = i % 2 ? 37 : 1;
        check_case c = routed(matmul(types[i / 2 % COUNT(types)], WEIGHT, 256, 64, tokens), 4, 2,
                              1 + (int64_t)i / 2 % 2);
        c.note = "skipped experts";
        c.nodes->params.index = PARAMS(tenon_index_params, .flags = TENON_INDEX_SKIP);
        c.tensors[4] = (check_tensor){I32, SHAPE(2, tokens), LIST(ids)};
        if (i == 2 * COUNT(types)) {
            c.tensors[4] = (check_tensor){I32, SHAPE(2, tokens), LIST(all_skipped)};
        } else if (i > 2 * COUNT(types)) {
            c.tensors[4] = (check_tensor){I32, SHAPE(2, tokens), LIST(too_low)};
            c.status = TENON_OUT_OF_RANGE;
        }
        check_add(list, c);
    }
}

static check_case mix_rows(uint32_t type, int64_t n, int64_t from, int64_t to, bool has_base) {
    check_case c = {0};
    int x = TENSOR(&c, type, SHAPE(n, from, 3, 2));
    int weights = TENSOR(&c, type, SHAPE(from, to, 3, 2));
    int base = has_base ? TENSOR(&c, type, SHAPE(n, to, 3, 2)) : 0;
    int out = TENSOR(&c, type, SHAPE(n, to, 3, 2), .role = OUTPUT);
    NODE(&c, TENON_OP_MIX_ROWS, out, x, weights, base);
    return c;
}

static check_case make_mix_rows(uint32_t op, uint32_t type, int64_t n) {
    (void)op;
    return mix_rows(type, n, 4, 3, n % 4 == 1);
}

void check_list_products(check_list *list) {
    static const uint32_t common[] = {F32, F16, TENON_TYPE_Q4_0, TENON_TYPE_Q4_K};
    list_skipped_experts(list);
    check_add_op(list, make_mix_rows, TENON_OP_MIX_ROWS, 0);
    check_add(list, mix_rows(F32, 4099, 4, 4, true));
    check_add(list, mix_rows(F32, 70, 19, 1, false));
    check_add(list, mix_rows(F32, 70, 0, 2, true));
    check_add_op(list, make_matmul, TENON_OP_MATMUL, 0);
    check_add_op(list, make_matmul_id, TENON_OP_MATMUL_ID, 0);
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        if (check_is_numeric(type)) {
            list_type(list, type);
        }
    }
    for (size_t i = 0; i < COUNT(common); i++) {
        for (int64_t columns = 2; columns <= 9; columns++) {
            check_add(list, matmul(common[i], WEIGHT, 256, 33, columns));
        }
        check_add(list, matmul(common[i], WEIGHT, 4352, 33, 3));
        check_add_drilled(list, matmul(common[i], WEIGHT, 1024, 128, 1));
        check_add(list, matmul(common[i], WEIGHT, 256, 1031, 1));
        check_add(list, matmul(common[i], INPUT, 0, 5, 3));
        check_case wide = matmul(common[i], WEIGHT, 2304, 515, 515);
        wide.is_large = true;
        check_add(list, wide);
    }
    check_add(list, matmul(TENON_TYPE_Q4_0, WEIGHT, 32, 131, 323));
    check_add(list, routed(matmul(TENON_TYPE_Q8_0, WEIGHT, 32, 48, 160), 2, 4, 4));
    check_add_views(list, batched(matmul(TENON_TYPE_Q8_0, WEIGHT, 64, 18, 2)));
    check_add_views(list, routed(matmul(TENON_TYPE_Q4_0, WEIGHT, 64, 18, 5), 4, 2, 2));
    list_limits(list);
}

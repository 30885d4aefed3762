#include "cpu.h"

#include <stdlib.h>

static const double BOUND = 2e-6;

static void assert_product_agrees(tenon_operand w, tenon_operand x) {
    assert_op_agrees(TENON_OP_MATMUL, NULL, INPUTS(w, x),
                     SHAPE(w.shape[1], x.shape[1], x.shape[2], x.shape[3]), BOUND);
}

START_TEST(every_type_multiplies_packed_or_plain_at_any_width) {
    uint32_t type = numeric_types[_i];
    int64_t depth = 1280 + 3 * tenon_type(type)->block_length;
    tenon_operand w = noise(type, SHAPE(depth, 103), 1);
    for (int64_t columns = 1; columns <= 9; columns += columns == 1 ? 1 + _i % 3 : 3) {
        assert_product_agrees(as_weight(w), exact_columns(SHAPE(depth, columns), 2));
    }
    assert_product_agrees(w, exact_columns(SHAPE(depth), 3));
    assert_product_agrees(w, exact_columns(SHAPE(depth, 13), 3));
}
END_TEST

START_TEST(large_products_are_cut_into_blocks) {
    assert_product_agrees(as_weight(noise(TENON_TYPE_Q4_0, SHAPE(32, 200), 1)),
                          exact_columns(SHAPE(32, 701), 2));
    /* One thread and three cut these differently: 256 rows and 64, and then 64 and one tile. */
    for (int64_t rows = 8300; rows > 0; rows -= 8000) {
        assert_product_agrees(as_weight(noise(TENON_TYPE_Q4_K, SHAPE(256, rows), 1)),
                              exact_columns(SHAPE(256), 2));
        assert_product_agrees(as_weight(noise(F16, SHAPE(32, rows), 1)),
                              exact_columns(SHAPE(32, 9), 2));
    }
}
END_TEST

/* A huge value and its negative meet equal weights, so the results are of the ordinary values
 * alone. */
START_TEST(outliers_do_not_swamp_their_neighbours) {
    static const uint32_t types[] = {TENON_TYPE_Q4_0, TENON_TYPE_Q8_0, TENON_TYPE_Q4_K,
                                     TENON_TYPE_Q6_K, TENON_TYPE_IQ2_XS};
    static const int64_t widths[] = {1, 2, 5, 310};
    enum { DEPTH = 1024, ROWS = 70 };
    uint32_t type = types[_i % 5];
    int64_t columns = widths[_i / 5], half = tenon_row_bytes(type, DEPTH / 2);
    tenon_operand w = noise(type, SHAPE(DEPTH, ROWS), 1), x = noise(F32, SHAPE(DEPTH, columns), 2);
    for (int64_t row = 0; row < ROWS; row++) {
        memcpy(tenon_row_at(&w, row, 0, 0) + half, tenon_row_at(&w, row, 0, 0), half);
    }
    for (int64_t column = 0; column < columns; column += 1 + column % 2) {
        float *values = (float *)tenon_row_at(&x, column, 0, 0) + 37 * column % (DEPTH / 2);
        values[0] = 1000;
        values[DEPTH / 2] = -1000;
    }
    assert_op_agrees(TENON_OP_MATMUL, NULL, INPUTS(as_weight(w), x), SHAPE(ROWS, columns), 0.03);
}
END_TEST

START_TEST(experts_multiply_their_tokens) {
    int64_t tokens = _i % 2 ? 250 : 1, slots = _i / 2 ? 3 : 1;
    tenon_operand ids = zeros(I32, SHAPE(3, tokens));
    for (int64_t i = 0; i < 3 * tokens; i++) { /* expert 4 gets more than one run, and 1 nothing */
        ((int32_t *)ids.memory)[i] = (const int32_t[]){4, 0, 4, 2, 4, 3, 4}[i % 7];
    }
    const struct inputs *inputs = INPUTS(as_weight(noise(TENON_TYPE_MXFP4, SHAPE(288, 64, 5), 1)),
                                         exact_columns(SHAPE(288, slots, tokens), 2), ids);
    assert_op_agrees(TENON_OP_MATMUL_ID, NULL, inputs, SHAPE(64, 3, tokens), BOUND);
    *(int32_t *)ids.memory = _i % 2 ? 5 : -1;
    ASSERT_FAILS(run_op(TENON_OP_MATMUL_ID, NULL, inputs, zeros(F32, SHAPE(64, 3, tokens))),
                 TENON_OUT_OF_RANGE, "result");
}
END_TEST

START_TEST(batches_and_views_multiply) {
    tenon_operand x = exact_columns(SHAPE(64, 3, 4, 6), 2);
    assert_product_agrees(as_weight(noise(TENON_TYPE_Q8_0, SHAPE(64, 32, 2, 2), 1)), x);
    assert_product_agrees(as_weight(noise(TENON_TYPE_Q8_0, SHAPE(64, 37, 2, 3), 1)), x);
    assert_product_agrees(transposed(noise(F16, SHAPE(19, 33), 1), 0, 1),
                          transposed(noise(BF16, SHAPE(5, 33, 2), 2), 0, 1));
    for (int i = 0; use_setting(i); i++) {
        tenon_operand none = zeros(F32, SHAPE(0, 2));
        ASSERT_VALUES(compute(TENON_OP_MATMUL, NULL, INPUTS(none, none), SHAPE(2, 2)), 0, 0, 0, 0);
    }
}
END_TEST

/* Rows of one repeated byte hold a format's extreme codes and factors. */
START_TEST(nothing_saturates) {
    static const uint8_t fills[] = {0x00, 0xff, 0x7f, 0x80};
    static const struct {
        uint32_t type;
        int scales_start, scales_end, factors_start, factors_end;
    } formats[] = {{TENON_TYPE_Q4_0, 0, 2, 0, 0},
                   {TENON_TYPE_Q5_0, 0, 2, 0, 0},
                   {TENON_TYPE_Q8_0, 0, 2, 0, 0},
                   {TENON_TYPE_Q4_K, 0, 4, 4, 16},
                   {TENON_TYPE_Q6_K, 208, 210, 192, 208}};
    tenon_operand w = zeros(formats[_i].type, SHAPE(256, 32));
    for (int64_t at = 0; at < (int64_t)tenon_span(&w); at++) {
        int64_t row = at / w.strides[1], i = at % w.strides[0];
        bool is_factor = i >= formats[_i].factors_start && i < formats[_i].factors_end;
        uint8_t *byte = (uint8_t *)w.memory + at;
        *byte = fills[(is_factor ? row / 4 : row) % 4];
        if (i >= formats[_i].scales_start && i < formats[_i].scales_end) {
            *byte = i % 2 ? 0x7b : 0xff; /* the largest f16 */
        }
    }
    for (int sign = -1; sign <= 1; sign += 2) {
        assert_product_agrees(as_weight(w), constant(F32, SHAPE(256), sign * 1e6));
        assert_product_agrees(as_weight(w), constant(F32, SHAPE(256, 7), sign * 1e6));
    }
}
END_TEST

START_TEST(columns_keep_nan_and_survive_tiny_values) {
    tenon_operand w = noise(numeric_types[_i], SHAPE(256, 2), 1);
    tenon_operand x = constant(F32, SHAPE(256, 3), 1e-40);
    memset(x.memory, 0, 256 * sizeof(float));
    ((float *)x.memory)[2 * 256 + 77] = NAN;
    for (int i = 0; use_setting(i); i++) {
        const float *got = compute(TENON_OP_MATMUL, NULL, INPUTS(w, x), SHAPE(2, 3));
        ck_assert(got[0] == 0 && fabsf(got[2]) < 1e-36f && isnan(got[4]) && isnan(got[5]));
    }
}
END_TEST

START_TEST(sums_do_not_live_in_f16) {
    tenon_operand halves = constant(F16, SHAPE(256), 256);
    for (int i = 0; use_setting(i); i++) {
        ASSERT_VALUES(compute(TENON_OP_MATMUL, NULL, INPUTS(halves, halves), SHAPE(1)), 16777216);
    }
}
END_TEST

START_TEST(offsets_pass_2_to_the_31) {
    enum { K = 4096, M = 524289 };
    tenon_operand w = zeros(TENON_TYPE_Q8_0, SHAPE(K, M));
    tenon_operand ones = constant(TENON_TYPE_Q8_0, SHAPE(K), 127);
    memcpy(tenon_row_at(&w, M - 1, 0, 0), ones.memory, tenon_span(&ones));
    rig.backend = "cpu";
    for (int packed = 0; packed < 2; packed++) {
        const struct inputs *inputs =
            INPUTS(packed ? as_weight(w) : w, constant(F32, SHAPE(K), 127));
        ASSERT_VALUES(compute(TENON_OP_MATMUL, NULL, inputs, SHAPE(M)) + M - 2, 0, K * 127 * 127);
    }
}
END_TEST

static float *gather_from_a_packed_weight(const void *call) {
    const tenon_operand *w = call;
    tenon_operand rows = zeros(F32, SHAPE(w->shape[0], 4)), product = zeros(F32, SHAPE(70));
    tenon_operand indices = listed(I32, SHAPE(4), VALUES(69, 0, 63, 21));
    tenon_operand x = zeros(F32, SHAPE(w->shape[0]));
    tenon_graph *graph = start_graph();
    tenon_tensor *table = tensor_in(graph, w);
    tenon_graph_op(graph, TENON_OP_GET_ROWS, NULL,
                   (tenon_tensor *[]){table, tensor_in(graph, &indices)}, 2,
                   tensor_in(graph, &rows));
    tenon_graph_op(graph, TENON_OP_MATMUL, NULL, (tenon_tensor *[]){table, tensor_in(graph, &x)}, 2,
                   tensor_in(graph, &product));
    ASSERT_OK(run_graph(graph));
    return rows.memory;
}

START_TEST(tied_embeddings_are_gathered_exactly) {
    tenon_operand w = as_weight(noise(numeric_types[_i], SHAPE(2304, 70), 1));
    assert_agrees(gather_from_a_packed_weight, &w, (size_t)4 * 2304, 0);
}
END_TEST

enum { WIDTH = 96 };

/* A seeded chain of the ops that fuse, whose results are reused, overwritten and exposed. */
static float *run_random_chain(const void *call) {
    uint64_t seed = *(const uint64_t *)call;
    int64_t columns = seed % 2 ? 1 : 5;
    tenon_operand state = noise(F32, SHAPE(WIDTH, columns), seed);
    tenon_operand w[] = {as_weight(noise(F32, SHAPE(WIDTH, WIDTH), 1)),
                         noise(F16, SHAPE(WIDTH, WIDTH), 2)};
    tenon_operand bias = noise(F32, SHAPE(WIDTH), 3), out = zeros(F32, SHAPE(WIDTH, columns));
    tenon_graph *graph = start_graph();
    tenon_tensor *lasting = tensor_in(graph, &state), *vector = tensor_in(graph, &bias);
    tenon_tensor *x = lasting;
    for (int layer = 0; layer < 4; layer++) {
        uint32_t bits = random_bits(&seed);
        tenon_tensor *normal =
            tenon_norm(graph, bits & 1 ? TENON_OP_NORM : TENON_OP_RMS_NORM, x, 1);
        tenon_tensor *scaled =
            tenon_binary(graph, TENON_OP_MUL, normal, bits & 2 ? vector : normal);
        tenon_tensor *a = tenon_binary(graph, TENON_OP_MATMUL, tensor_in(graph, &w[0]), scaled);
        tenon_tensor *b = tenon_binary(graph, TENON_OP_MATMUL, tensor_in(graph, &w[1]),
                                       bits & 4 ? scaled : normal);
        a = bits & 8 ? tenon_binary(graph, TENON_OP_ADD, a, bits & 16 ? vector : x) : a;
        b = bits & 32 ? tenon_unary(graph, TENON_OP_GELU, b) : b;
        tenon_tensor *joined = tenon_binary(graph, TENON_OP_SWIGLU, a, b);
        tenon_tensor *down = tenon_binary(graph, TENON_OP_MATMUL, tensor_in(graph, &w[0]), joined);
        tenon_tensor *terms[] = {down, (tenon_tensor *[]){x, a, scaled, joined}[bits >> 6 & 3]};
        x = tenon_graph_op(graph, TENON_OP_ADD, NULL, terms, 2, bits & 256 ? lasting : NULL);
    }
    tenon_copy(graph, x, tensor_in(graph, &out));
    ASSERT_OK(run_graph(graph));
    return out.memory;
}

START_TEST(fused_chains_give_the_results_of_their_nodes) {
    uint64_t seed = _i;
    assert_agrees(run_random_chain, &seed, seed % 2 ? WIDTH : 5 * WIDTH, 1e-4);
}
END_TEST

TCase *cpu_matmul_tests(void) {
    TCase *tests = rig_case("matmul");
    add_sweep(tests, every_type_multiplies_packed_or_plain_at_any_width, NUMERIC_TYPES);
    tcase_add_test(tests, large_products_are_cut_into_blocks);
    add_sweep(tests, outliers_do_not_swamp_their_neighbours, 20);
    tcase_add_loop_test(tests, experts_multiply_their_tokens, 0, 4);
    tcase_add_test(tests, batches_and_views_multiply);
    tcase_add_loop_test(tests, nothing_saturates, 0, 5);
    tcase_add_loop_test(tests, columns_keep_nan_and_survive_tiny_values, 0, NUMERIC_TYPES);
    tcase_add_test(tests, sums_do_not_live_in_f16);
    if (getenv("TENON_TEST_LARGE")) {
        tcase_add_test(tests, offsets_pass_2_to_the_31);
    }
    add_sweep(tests, tied_embeddings_are_gathered_exactly, NUMERIC_TYPES);
    add_sweep(tests, fused_chains_give_the_results_of_their_nodes, 40);
    return tests;
}

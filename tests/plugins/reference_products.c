/* matmul and attention. */
#include "reference.h"

#include <stdlib.h>

START_TEST(matmul_shares_a_batch_of_weights_with_consecutive_batches) {
    tenon_operand w = listed(F32, SHAPE(2, 2, 2), VALUES(1, 2, 3, 4, 5, 6, 7, 8));
    tenon_operand x = listed(F32, SHAPE(2, 1, 4), VALUES(1, 0, 0, 1, 1, 1, 1, -1));
    ASSERT_VALUES(compute(TENON_OP_MATMUL, NULL, INPUTS(w, x), SHAPE(2, 1, 4)), 1, 3, 2, 4, 11, 15,
                  -1, -1);
}
END_TEST

START_TEST(matmul_takes_every_type) {
    enum { K = 512, M = 37, N = 3 };
    tenon_operand w = noise(numeric_types[_i], SHAPE(K, M), 1), x = noise(F32, SHAPE(K, N), 2);
    const float *got = compute(TENON_OP_MATMUL, NULL, INPUTS(w, x), SHAPE(M, N));
    const float *weights = values_of(w), *columns = x.memory;
    for (int i = 0; i < M * N; i++) {
        double sum = 0;
        for (int k = 0; k < K; k++) {
            sum += (double)weights[i % M * K + k] * columns[i / M * K + k];
        }
        ASSERT_VALUES(&got[i], sum);
    }
}
END_TEST

START_TEST(sums_are_wide) {
    tenon_operand halves = constant(F16, SHAPE(256), 256);
    ASSERT_VALUES(compute(TENON_OP_MATMUL, NULL, INPUTS(halves, halves), SHAPE(1)), 16777216);
    tenon_operand w = listed(F32, SHAPE(3), VALUES(1e10, 1, -1e10));
    ASSERT_VALUES(compute(TENON_OP_MATMUL, NULL, INPUTS(w, constant(F32, SHAPE(3), 1)), SHAPE(1)),
                  1);
    w = constant(TENON_TYPE_Q8_0, SHAPE(256), -65504 * 127);
    ASSERT_VALUES(
        compute(TENON_OP_MATMUL, NULL, INPUTS(w, constant(F16, SHAPE(256), 65504)), SHAPE(1)),
        -256.0 * 127 * 65504 * 65504);
}
END_TEST

START_TEST(empty_sums_are_zero) {
    tenon_operand none = zeros(F32, SHAPE(0, 2));
    ASSERT_VALUES(compute(TENON_OP_MATMUL, NULL, INPUTS(none, none), SHAPE(2, 2)), 0, 0, 0, 0);
    tenon_attention_params params = {sizeof params, .scale = 1};
    none = zeros(F32, SHAPE(2, 0));
    ASSERT_VALUES(
        compute(TENON_OP_ATTENTION, &params, INPUTS(zeros(F32, SHAPE(2)), none, none), SHAPE(2)), 0,
        0);
}
END_TEST

START_TEST(offsets_pass_2_to_the_31) {
    enum { K = 4096, M = 524289 };
    tenon_operand w = zeros(TENON_TYPE_Q8_0, SHAPE(K, M));
    for (int64_t start = 0; start < w.strides[1]; start += w.strides[0]) {
        uint8_t *block = (uint8_t *)tenon_row_at(&w, M - 1, 0, 0) + start;
        block[1] = 0x3c; /* a scale of 1 */
        memset(block + 2, 1, 32);
    }
    float *got = compute(TENON_OP_MATMUL, NULL, INPUTS(w, constant(F32, SHAPE(K), 1)), SHAPE(M));
    ASSERT_VALUES(got + M - 2, 0, K);
}
END_TEST

START_TEST(attention_weighs_values_by_capped_scores) {
    tenon_attention_params params = {sizeof params, .scale = 0.5f, .max_bias = 1, .softcap = 2};
    tenon_operand q = listed(F32, SHAPE(2), VALUES(1, 2)),
                  k = listed(F16, SHAPE(2, 2), VALUES(0, 0, 2, 1));
    tenon_operand v = listed(BF16, SHAPE(1, 2), VALUES(3, 5)),
                  mask = listed(F16, SHAPE(2), VALUES(0, 6));
    double weight = exp(2 * tanh(1) + 6 / 2.0);
    ASSERT_VALUES(compute(TENON_OP_ATTENTION, &params,
                          INPUTS(q, k, v, mask, constant(F32, SHAPE(1), 1)), SHAPE(1)),
                  (3 + 5 * weight) / (1 + weight + M_E));
}
END_TEST

START_TEST(consecutive_heads_share_keys) {
    tenon_attention_params params = {sizeof params, .scale = 1};
    tenon_operand kv = listed(F32, SHAPE(1, 1, 2), VALUES(1, 2));
    ASSERT_VALUES(compute(TENON_OP_ATTENTION, &params, INPUTS(zeros(F32, SHAPE(1, 1, 4)), kv, kv),
                          SHAPE(1, 1, 4)),
                  1, 1, 2, 2);
}
END_TEST

START_TEST(attention_sees_only_causal_valid_cells) {
    tenon_attention_params params = {sizeof params, TENON_ATTENTION_VALID_LENGTH, .scale = 1};
    tenon_operand kv = listed(F16, SHAPE(1, 6), VALUES(1, 3, 5, 7, NAN, NAN));
    const struct inputs *inputs = INPUTS(zeros(F32, SHAPE(1, 3)), kv, kv);
    rig.valid_length = 4;
    ASSERT_VALUES(compute(TENON_OP_ATTENTION, &params, inputs, SHAPE(1, 3)), 4, 4, 4);
    params.flags |= TENON_ATTENTION_CAUSAL;
    ASSERT_VALUES(compute(TENON_OP_ATTENTION, &params, inputs, SHAPE(1, 3)), 2, 3, 4);
    params.window = 2;
    ASSERT_VALUES(compute(TENON_OP_ATTENTION, &params, inputs, SHAPE(1, 3)), 2, 4, 6);
    rig.valid_length = 1;
    ASSERT_VALUES(compute(TENON_OP_ATTENTION, &params, inputs, SHAPE(1, 3)), 0, 0, 1);
}
END_TEST

START_TEST(a_query_with_every_key_masked_gives_zeros) {
    enum { QUERIES = 32, KEYS = 256, MASKED = 14 };
    int64_t size = _i % 2 ? 512 : 64;
    tenon_operand sinks = _i / 2 ? zeros(F32, SHAPE(1)) : ABSENT;
    tenon_operand mask = zeros(F32, SHAPE(KEYS, QUERIES));
    for (int i = 0; i < MASKED * KEYS; i++) {
        ((float *)mask.memory)[i] = -INFINITY;
    }
    tenon_attention_params params = {sizeof params, .scale = 1};
    tenon_operand q = zeros(F32, SHAPE(size, QUERIES)), kv = constant(F16, SHAPE(size, KEYS), 1);
    float *got =
        compute(TENON_OP_ATTENTION, &params, INPUTS(q, kv, kv, mask, sinks), SHAPE(size, QUERIES));
    float seen = _i / 2 ? KEYS / (KEYS + 1.0f) : 1;
    int wrong = 0;
    for (int64_t i = 0; i < size * QUERIES; i++) {
        wrong += got[i] != (i / size < MASKED ? 0 : seen);
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(attention_takes_odd_head_sizes) {
    int64_t size = (const int64_t[]){40, 72, 88}[_i];
    tenon_operand v = zeros(F32, SHAPE(size, 3));
    for (int64_t i = 0; i < 3 * size; i++) {
        int64_t key = i / size;
        ((float *)v.memory)[i] = (float)(i % size + key);
    }
    tenon_attention_params params = {sizeof params, .scale = 1};
    const struct inputs *inputs = INPUTS(zeros(F32, SHAPE(size)), noise(F16, SHAPE(size, 3), 1), v);
    float *got = compute(TENON_OP_ATTENTION, &params, inputs, SHAPE(size));
    for (int d = 0; d < size; d++) {
        ASSERT_VALUES(&got[d], d + 1);
    }
}
END_TEST

START_TEST(attention_takes_every_type_of_cache) {
    tenon_attention_params params = {sizeof params, .scale = 0.0625f};
    tenon_operand q = noise(F32, SHAPE(256, 2), 1), kv = noise(numeric_types[_i], SHAPE(256, 5), 2);
    tenon_operand wide = zeros(F32, SHAPE(256, 5));
    memcpy(wide.memory, values_of(kv), tenon_span(&wide));
    float *got = compute(TENON_OP_ATTENTION, &params, INPUTS(q, kv, kv), SHAPE(256, 2));
    float *wanted = compute(TENON_OP_ATTENTION, &params, INPUTS(q, wide, wide), SHAPE(256, 2));
    ck_assert_double_eq(relative_error(got, wanted, 512), 0);
}
END_TEST

TCase *product_tests(void) {
    TCase *tests = rig_case("products");
    tcase_add_test(tests, matmul_shares_a_batch_of_weights_with_consecutive_batches);
    tcase_add_loop_test(tests, matmul_takes_every_type, 0, NUMERIC_TYPES);
    tcase_add_test(tests, sums_are_wide);
    tcase_add_test(tests, empty_sums_are_zero);
    if (getenv("TENON_TEST_LARGE")) {
        tcase_add_test(tests, offsets_pass_2_to_the_31);
    }
    tcase_add_test(tests, attention_weighs_values_by_capped_scores);
    tcase_add_test(tests, consecutive_heads_share_keys);
    tcase_add_test(tests, attention_sees_only_causal_valid_cells);
    tcase_add_loop_test(tests, a_query_with_every_key_masked_gives_zeros, 0, 4);
    tcase_add_loop_test(tests, attention_takes_odd_head_sizes, 0, 3);
    tcase_add_loop_test(tests, attention_takes_every_type_of_cache, 0, NUMERIC_TYPES);
    return tests;
}

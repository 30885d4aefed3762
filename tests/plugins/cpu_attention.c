#include "cpu.h"

static const double BOUND = 3e-6;

/* One query takes the driver that splits the keys, and many the one that tiles the queries. */
static const int64_t query_counts[] = {1, 3, 45};

static void assert_attention_agrees(const tenon_attention_params *params, const struct inputs *in) {
    const int64_t *q = in->x[0].shape;
    assert_op_agrees(TENON_OP_ATTENTION, params, in, SHAPE(in->x[2].shape[0], q[1], q[2], q[3]),
                     BOUND);
}

START_TEST(every_type_of_cache_is_read) {
    uint32_t type = numeric_types[_i / 3];
    int64_t size = tenon_type(type)->block_length > 64 ? 256 : 64;
    tenon_attention_params params = {sizeof params, TENON_ATTENTION_CAUSAL, .scale = 0.1f};
    assert_attention_agrees(&params, INPUTS(noise(F32, SHAPE(size, query_counts[_i % 3], 6), 1),
                                            noise(type, SHAPE(size, 301, 2), 2),
                                            noise(type, SHAPE(size, 301, 2), 3)));
}
END_TEST

START_TEST(odd_sizes_batches_and_views) {
    int64_t size = (const int64_t[]){40, 72, 88, 7}[_i / 3], queries = query_counts[_i % 3];
    tenon_attention_params params = {sizeof params, .scale = 1};
    assert_attention_agrees(&params,
                            INPUTS(transposed(noise(F16, SHAPE(size, 2, queries, 4), 1), 1, 2),
                                   transposed(noise(F32, SHAPE(size, 2, 3, 2), 2), 1, 2),
                                   transposed(noise(F16, SHAPE(3, size + 8, 2, 2), 3), 0, 1)));
}
END_TEST

START_TEST(masks_slopes_caps_and_sinks) {
    int64_t queries = query_counts[_i];
    tenon_attention_params params = {sizeof params, .scale = 1, .max_bias = 4, .softcap = 3};
    tenon_operand mask = noise(F32, SHAPE(333, queries), 4);
    for (int64_t i = 0; i < tenon_elements(&mask); i++) {
        float *cell = (float *)mask.memory + i;
        *cell = i % 333 < 128 || i % 11 == 0 ? -INFINITY : *cell;
    }
    assert_attention_agrees(
        &params, INPUTS(noise(F32, SHAPE(32, queries, 3), 1), noise(F16, SHAPE(32, 333), 2),
                        noise(F16, SHAPE(32, 333), 3), mask, noise(F32, SHAPE(3), 5)));
}
END_TEST

START_TEST(cells_past_the_valid_length_change_nothing) {
    tenon_attention_params params = {
        sizeof params, TENON_ATTENTION_CAUSAL | TENON_ATTENTION_VALID_LENGTH, .scale = 0.5f,
        .window = (const uint32_t[]){0, 5, 270}[_i / 3]};
    for (rig.valid_length = 2; rig.valid_length < 600; rig.valid_length += 277) {
        tenon_operand cache = noise(F16, SHAPE(48, 600), 2);
        memset(tenon_row_at(&cache, rig.valid_length, 0, 0), 0xff,
               (600 - rig.valid_length) * cache.strides[1]);
        assert_attention_agrees(
            &params, INPUTS(noise(F32, SHAPE(48, query_counts[_i % 3], 2), 1), cache, cache));
    }
}
END_TEST

START_TEST(a_query_with_every_key_masked_gives_zeros) {
    enum { KEYS = 256 };
    int64_t size = _i % 2 ? 512 : 64, queries = _i / 4 ? 32 : 3, masked = _i / 4 ? 14 : 2;
    tenon_operand sinks = _i / 2 % 2 ? zeros(F32, SHAPE(1)) : ABSENT;
    tenon_operand mask = zeros(F32, SHAPE(KEYS, queries)), kv = constant(F16, SHAPE(size, KEYS), 1);
    for (int64_t i = 0; i < masked * KEYS; i++) {
        ((float *)mask.memory)[i] = -INFINITY;
    }
    tenon_attention_params params = {sizeof params, .scale = 1};
    const struct inputs *inputs = INPUTS(zeros(F32, SHAPE(size, queries)), kv, kv, mask, sinks);
    for (int i = 0; use_setting(i); i++) {
        const float *got = compute(TENON_OP_ATTENTION, &params, inputs, SHAPE(size, queries));
        double seen = sinks.memory ? KEYS / (KEYS + 1.0) : 1;
        ASSERT_VALUES(got + masked * size - 2, 0, 0, seen, seen);
    }
    assert_attention_agrees(&params, inputs);
}
END_TEST

TCase *cpu_attention_tests(void) {
    TCase *tests = rig_case("attention");
    add_sweep(tests, every_type_of_cache_is_read, 3 * NUMERIC_TYPES);
    tcase_add_loop_test(tests, odd_sizes_batches_and_views, 0, 12);
    tcase_add_loop_test(tests, masks_slopes_caps_and_sinks, 0, 3);
    tcase_add_loop_test(tests, cells_past_the_valid_length_change_nothing, 0, 9);
    tcase_add_loop_test(tests, a_query_with_every_key_masked_gives_zeros, 0, 8);
    return tests;
}

/* A buffer behaves as one block of bytes, whichever tensors name them and whatever Tenon packs. */
#include "program.h"

enum { BLOCK_BYTES = 4096, SIDE = 64, WEIGHTS = SIDE * SIDE };

/* Tensors come and go at overlapping addresses, beside a plain copy of the block. */
START_TEST(random_accesses_agree_with_plain_memory) {
    uint8_t plain[BLOCK_BYTES], got[BLOCK_BYTES];
    uint64_t seed = _i;
    ggml_tensor *all = vector(weights, 0, BLOCK_BYTES / 4), *x = vector(weights, 0, 1);
    for (int step = 0; step < 100; step++) {
        size_t length = 2 + random_bits(&seed) % 40;
        size_t start = random_bits(&seed) % (BLOCK_BYTES / 4 - length) * sizeof(float);
        size_t offset = random_bits(&seed) % 4, bytes = length * 4 - offset - step % 3;
        uint8_t value = random_bits(&seed), *place = plain + start + offset;
        resize(x, (int64_t)length, 1);
        x->data = (char *)all->data + start;
        if (step % 60 == 0) {
            clear(weights, value);
            memset(plain, value, sizeof plain);
        } else if (value % 3 == 0) {
            fill(x, value, offset, bytes);
            memset(place, value, bytes);
        } else if (value % 3 == 1) {
            for (size_t i = 0; i < bytes; i++) {
                place[i] = random_bits(&seed);
            }
            write_bytes(x, place, offset, bytes);
        }
        read_bytes(x, got, offset, bytes);
        ck_assert_mem_eq(got, place, bytes);
    }
    read_bytes(all, got, 0, sizeof got);
    ck_assert_mem_eq(got, plain, sizeof got);
}
END_TEST

/* Row r of the weights is r, r + 1, r + 2 and so on. The input picks out column 1. */
static ggml_tensor *multiply(float *values) {
    for (int i = 0; i < WEIGHTS; i++) {
        int row = i / SIDE;
        values[i] = (float)(row + i % SIDE);
    }
    clear(scratch, 0);
    ggml_tensor *w = set_values(matrix(weights, 0, SIDE, SIDE), values, WEIGHTS * sizeof *values);
    ggml_tensor *y =
        node(vector(scratch, 1024, SIDE), OP_MUL_MAT, w, SET(vector(scratch, 0, SIDE), 0, 1));
    ASSERT_COMPUTES();
    ASSERT_HOLDS(y, 1, 2, 3);
    return y;
}

START_TEST(weights_can_be_read_after_a_graph) {
    float values[WEIGHTS];
    ggml_tensor *w = multiply(values)->sources[0];
    assert_holds(w, values, sizeof values, __FILE__, __LINE__);
    ASSERT_HOLDS(view(w, 2 * SIDE + 5, 2), 7, 8);
}
END_TEST

START_TEST(a_graph_uses_rewritten_weights) {
    float values[WEIGHTS];
    ggml_tensor *y = multiply(values);
    if (_i == 0) {
        SET(view(y->sources[0], SIDE + 1, 1), 9);
    } else {
        clear(weights, 0);
    }
    ASSERT_COMPUTES();
    ASSERT_HOLDS(y, _i ? 0 : 1, _i ? 0 : 9, _i ? 0 : 3);
}
END_TEST

START_TEST(a_buffer_counts_as_used_until_it_is_released) {
    size_t before, after, total;
    device->memory(device, &before, &total);
    release_buffer(&weights);
    device->memory(device, &after, &total);
    ck_assert_uint_eq(after - before, 64 << 10);
}
END_TEST

TCase *buffer_tests(void) {
    TCase *tests = tcase_create("buffers");
    tcase_add_checked_fixture(tests, open_newest_program, close_program);
    tcase_add_loop_test(tests, random_accesses_agree_with_plain_memory, 0, 3);
    tcase_add_test(tests, weights_can_be_read_after_a_graph);
    tcase_add_loop_test(tests, a_graph_uses_rewritten_weights, 0, 2);
    tcase_add_test(tests, a_buffer_counts_as_used_until_it_is_released);
    return tests;
}

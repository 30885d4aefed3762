/* Nodes that Tenon lacks are left to ggml, or run on its CPU if they write to our buffers. */
#include "program.h"

enum { UNKNOWN_NAME, NEXT_WORD, LAST_WORD, NEXT_SOURCE, LAST_SOURCE, UNKNOWN_TYPE, ODDITIES };

START_TEST(what_is_not_understood_is_refused_before_storage_exists) {
    ggml_tensor *x = vector(NULL, 0, 4), *y = scale(vector(NULL, 0, 4), x, 2);
    ck_assert(device->supports_op(device, y));
    y->op = _i == UNKNOWN_NAME ? OP_REVERSE : OP_SCALE;
    y->words[2] = _i == NEXT_WORD;
    y->words[GGML_PARAMETER_WORDS - 1] = _i == LAST_WORD;
    y->sources[1] = _i == NEXT_SOURCE ? x : NULL;
    y->sources[GGML_SOURCES - 1] = _i == LAST_SOURCE ? x : NULL;
    x->type = _i == UNKNOWN_TYPE ? 1000 : TENON_TYPE_F32;
    ck_assert(!device->supports_op(device, y));
}
END_TEST

START_TEST(a_lacking_write_to_our_buffer_is_accepted_and_borrowed) {
    ggml_tensor *cache = SET(vector(weights, 0, 4), 1, 2, 3, 4);
    ggml_tensor *y = node(view(cache, 1, 3), OP_REVERSE, view(cache, 1, 3), NULL);
    y->buffer = NULL; /* ggml asks before it has set a view's buffer */
    ck_assert(device->supports_op(device, y));
    y->buffer = weights;
    ASSERT_COMPUTES();
    ASSERT_HOLDS(cache, 1, 4, 3, 2);
    ASSERT_LOGGED("REVERSE");
}
END_TEST

START_TEST(only_the_lacking_node_of_a_graph_is_borrowed) {
    ggml_tensor *x = vector(weights, 0, 2), *a = scale(vector(scratch, 0, 2), x, 2);
    ggml_tensor *reversed = node(vector(scratch, 64, 2), OP_REVERSE, a, NULL);
    ggml_tensor *y = node(vector(scratch, 0, 2), OP_ADD, a, reversed);
    for (int i = 1; i <= 2; i++) {
        SET(x, i, 10);
        ASSERT_COMPUTES();
        ASSERT_HOLDS(y, 2 * i + 20, 2 * i + 20);
        ck_assert_int_eq(ggml->cpu_nodes, i);
    }
}
END_TEST

START_TEST(without_a_cpu_a_lacking_node_fails_the_graph) {
    ggml->lacks_cpu = true;
    node(vector(scratch, 0, 2), OP_REVERSE, vector(weights, 0, 2), NULL);
    ck_assert_int_eq(compute(), GGML_FAILED);
    ASSERT_LOGGED("neither Tenon nor ggml's CPU runs REVERSE");
}
END_TEST

TCase *lacking_tests(void) {
    TCase *tests = tcase_create("lacking");
    tcase_add_checked_fixture(tests, open_newest_program, close_program);
    tcase_add_loop_test(tests, what_is_not_understood_is_refused_before_storage_exists, 0,
                        ODDITIES);
    tcase_add_test(tests, a_lacking_write_to_our_buffer_is_accepted_and_borrowed);
    tcase_add_test(tests, only_the_lacking_node_of_a_graph_is_borrowed);
    tcase_add_test(tests, without_a_cpu_a_lacking_node_fails_the_graph);
    return tests;
}

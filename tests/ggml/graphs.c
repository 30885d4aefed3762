/* What a graph leaves in memory, in the ways that ggml shares addresses, and a run's settings. */
#include "program.h"

/* ggml's allocator gives the result its source's address; an op that asks for it makes a view. */
START_TEST(an_op_runs_in_place) {
    ggml_tensor *x = SET(vector(weights, 0, 2), 1, 2);
    scale(_i ? view(x, 0, 2) : vector(weights, 0, 2), x, 3);
    ASSERT_COMPUTES();
    ASSERT_COMPUTES();
    ASSERT_HOLDS(x, 9, 18);
}
END_TEST

START_TEST(an_unflagged_result_can_be_read) {
    ggml_tensor *x = SET(vector(weights, 0, 16), 1, 2);
    ggml_tensor *a = scale(vector(scratch, 64, 16), x, 2);
    ggml_tensor *before = scale(vector(scratch, 0, 16), a, 3);
    ggml_tensor *after = scale(vector(scratch, 128, 16), before, 5);
    scale(vector(weights, 64, 16), after, 7); /* the address of `a`, in another buffer */
    ASSERT_COMPUTES();
    ASSERT_HOLDS(a, 2, 4);
    ASSERT_HOLDS(before, 6, 12);
    ASSERT_HOLDS(after, 30, 60);
}
END_TEST

START_TEST(a_result_is_used_before_its_place_is_taken) {
    ggml_tensor *a = scale(vector(scratch, 0, 4), SET(vector(weights, 0, 4), 1, 2, 3, 4), 2);
    ggml_tensor *low = node(view(a, 0, 2), OP_VIEW, a, NULL);
    ggml_tensor *high = scale(view(a, 2, 2), view(a, 2, 2), 10);
    ggml_tensor *sum = node(vector(scratch, 64, 2), OP_ADD, low, high);
    ggml_tensor *last = scale(vector(scratch, 0, 2), sum, -1);
    ASSERT_COMPUTES();
    ASSERT_HOLDS(sum, 62, 84);
    ASSERT_HOLDS(last, -62, -84);
}
END_TEST

/* The flag is on the result, or on a view of the part that the later result leaves alone. */
START_TEST(an_output_outlasts_a_result_that_overlaps_it) {
    ggml_tensor *a = scale(vector(scratch, 0, 4), SET(vector(weights, 0, 4), 1, 2, 3, 4), 2);
    ggml_tensor *high = node(view(a, 2, 2), OP_VIEW, a, NULL);
    (_i ? high : a)->flags |= GGML_FLAG_OUTPUT;
    scale(vector(scratch, 0, 2), scale(vector(scratch, 64, 2), high, 3), 5);
    ASSERT_COMPUTES();
    ASSERT_HOLDS(high, 6, 8);
}
END_TEST

START_TEST(a_source_without_storage_fails_the_graph) {
    scale(vector(scratch, 0, 2), vector(NULL, 0, 2), 2);
    ck_assert_int_eq(compute(), GGML_FAILED);
    ASSERT_LOGGED("is not in a Tenon buffer");
}
END_TEST

/* Two keys get equal weights. The scores are read again afterwards, or the softmax takes their
 * place. */
START_TEST(attention_in_three_nodes_is_one_unless_its_scores_are_read) {
    ggml_tensor *k = SET(matrix(weights, 0, 2, 2), 1, 3, 2, 2),
                *q = SET(vector(weights, 64, 2), 1, 1);
    ggml_tensor *v = SET(matrix(weights, 128, 2, 2), 2, 4, 10, 30);
    ggml_tensor *scores = node(vector(scratch, 0, 2), OP_MUL_MAT, k, q);
    ggml_tensor *shares = node(vector(scratch, _i ? 192 : 0, 2), OP_SOFT_MAX, scores, NULL);
    memcpy(shares->words, &(float){0.5f}, sizeof(float));
    ggml_tensor *y = node(vector(scratch, 64, 2), OP_MUL_MAT, v, shares);
    ggml_tensor *z = scale(vector(scratch, 0, 2), _i ? scores : y, 2);
    ASSERT_COMPUTES();
    ASSERT_HOLDS(y, 3, 20);
    ASSERT_HOLDS(z, _i ? 8 : 6, _i ? 8 : 40);
    ck_assert_uint_eq(last_steps, _i ? 4 : 2);
}
END_TEST

static bool is_set(void *flag) {
    return *(bool *)flag;
}

START_TEST(the_callback_aborts_a_graph) {
    typedef void setter(ggml_backend *, bool (*)(void *), void *);
    bool aborts = true;
    ((setter *)extension("ggml_backend_set_abort_callback"))(backend, is_set, &aborts);
    ggml_tensor *x = SET(vector(weights, 0, 2), 1, 2), *y = SET(vector(scratch, 0, 2), 0, 0);
    node(y, _i ? OP_REVERSE : OP_ADD, x, _i ? NULL : x);
    ck_assert_int_eq(compute(), GGML_ABORTED);
    ASSERT_HOLDS(y, 0, 0);
    aborts = false;
    ASSERT_COMPUTES();
    ASSERT_HOLDS(y, 2, _i ? 1 : 4);
}
END_TEST

START_TEST(the_thread_count_reaches_the_run) {
    int threads = _i ? 300 : 1; /* ggml's programs may ask for more than there are cores */
    set_threads(threads);
    ggml_tensor *y = scale(vector(scratch, 0, 2), SET(vector(weights, 0, 2), 1, 2), 2);
    ASSERT_COMPUTES();
    ASSERT_HOLDS(y, 2, 4);
    ck_assert_uint_eq(last_threads, threads);
}
END_TEST

TCase *graph_tests(void) {
    TCase *tests = tcase_create("graphs");
    tcase_add_checked_fixture(tests, open_newest_program, close_program);
    tcase_add_loop_test(tests, an_op_runs_in_place, 0, 2);
    tcase_add_test(tests, an_unflagged_result_can_be_read);
    tcase_add_test(tests, a_result_is_used_before_its_place_is_taken);
    tcase_add_loop_test(tests, an_output_outlasts_a_result_that_overlaps_it, 0, 2);
    tcase_add_loop_test(tests, attention_in_three_nodes_is_one_unless_its_scores_are_read, 0, 2);
    tcase_add_test(tests, a_source_without_storage_fails_the_graph);
    tcase_add_loop_test(tests, the_callback_aborts_a_graph, 0, 2);
    tcase_add_loop_test(tests, the_thread_count_reaches_the_run, 0, 2);
    return tests;
}

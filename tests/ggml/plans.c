/* A plan is used again exactly while its nodes and their memory are unchanged. */
#include "program.h"

#include "ggml/plans.h"

static ggml_tensor *x, *y;

/* The memory is touched as a whole first, so that no test moves it by chance. */
static void run_first_graph(void) {
    open_newest_program();
    fill(vector(scratch, 0, 64), 0, 0, 256);
    x = SET(vector(scratch, 0, 4), 1, 2, 3, 4);
    resize(x, 2, 1);
    y = scale(vector(scratch, 64, 2), x, 2);
    ASSERT_COMPUTES();
    ASSERT_HOLDS(y, 2, 4);
}

static void run_with_factor(float factor) {
    graph.count = 0;
    scale(y, x, factor);
    ASSERT_COMPUTES();
    ASSERT_HOLDS(y, factor, 2 * factor);
}

START_TEST(new_values_and_names_need_no_new_plan) {
    SET(x, 5, 6);
    y->name[0] = 'y';
    ASSERT_COMPUTES();
    ASSERT_HOLDS(y, 10, 12);
    ck_assert_int_eq(plans_made, 1);
}
END_TEST

START_TEST(changed_shapes_and_addresses_are_noticed) {
    resize(x, 3, 1);
    resize(y, 3, 1);
    ASSERT_COMPUTES();
    ASSERT_HOLDS(y, 2, 4, 6);
    x->data = (float *)x->data + 1;
    ASSERT_COMPUTES();
    ASSERT_HOLDS(y, 4, 6, 8);
}
END_TEST

START_TEST(a_plan_follows_memory_that_a_larger_tensor_takes_in) {
    SET(vector(scratch, 0, 1024), 5, 6);
    ASSERT_COMPUTES();
    ASSERT_HOLDS(y, 10, 12);
}
END_TEST

START_TEST(a_graph_and_its_start_each_keep_a_plan) {
    ggml_tensor *z = scale(vector(scratch, 128, 2), y, 3);
    for (int i = 0; i < 4; i++) {
        SET(z, 0, 0);
        graph.count = i % 2 ? 1 : 2;
        ASSERT_COMPUTES();
        ASSERT_HOLDS(z, i % 2 ? 0 : 6);
    }
    ck_assert_int_eq(plans_made, 2);
}
END_TEST

START_TEST(the_cache_keeps_only_the_plans_used_last) {
    for (int i = 0; i < MOST_PLANS + 10; i++) {
        run_with_factor(3 + i);
        run_with_factor(2);
    }
    ck_assert_int_eq(plans_made, MOST_PLANS + 11);
    ck_assert_int_eq(plans_alive, MOST_PLANS);
}
END_TEST

START_TEST(releasing_a_buffer_drops_the_plans_that_hold_it) {
    ck_assert_int_eq(plans_alive, 1);
    release_buffer(&scratch);
    ck_assert_int_eq(plans_alive, 0);
}
END_TEST

TCase *plan_tests(void) {
    TCase *tests = tcase_create("plans");
    tcase_add_checked_fixture(tests, run_first_graph, close_program);
    tcase_add_test(tests, new_values_and_names_need_no_new_plan);
    tcase_add_test(tests, changed_shapes_and_addresses_are_noticed);
    tcase_add_test(tests, a_plan_follows_memory_that_a_larger_tensor_takes_in);
    tcase_add_test(tests, a_graph_and_its_start_each_keep_a_plan);
    tcase_add_test(tests, the_cache_keeps_only_the_plans_used_last);
    tcase_add_test(tests, releasing_a_buffer_drops_the_plans_that_hold_it);
    return tests;
}

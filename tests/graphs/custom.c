/* Custom ops among ordinary ones. Each test runs with acme.c loaded from a file, and linked. */
#include "application.h"

enum { FROM_FILE, LINKED, SOURCES };

static float values[4];

static tenon_tensor *open_with_acme(int source) {
    const tenon_linked_plugin acme = {sizeof acme, "acme", tenon_plugin_entry},
                              *plugins[] = {&acme};
    tenon_context_config config = {sizeof config, .plugins = plugins};
    config.plugin_count = source == LINKED;
    config.plugin_path = source == FROM_FILE ? ACME_FOLDER : NULL;
    open_application(&config);
    memcpy(values, (float[]){1, 2, 3, 4}, sizeof values);
    return matrix(TENON_TYPE_F32, 4, 1, values);
}

static tenon_tensor *wrap(const char *name, tenon_tensor *x, uint32_t distance, tenon_tensor *to) {
    return tenon_custom(graph, name, &distance, sizeof distance, &x, 1, to);
}

START_TEST(a_custom_op_runs_between_others) {
    tenon_tensor *x = open_with_acme(_i);
    tenon_tensor *wrapped = wrap("acme.wrap", tenon_scale(graph, x, 10, 0), 1,
                                 tenon_transient_like(graph, x, TENON_TYPE_F32));
    tenon_accumulate(graph, x, wrapped);
    ASSERT_OK(run_application());
    ck_assert_mem_eq(values, ((float[]){21, 32, 43, 14}), sizeof values);
}
END_TEST

START_TEST(a_custom_op_may_write_its_input) {
    tenon_tensor *x = open_with_acme(_i);
    wrap("acme.wrap", x, 3, x);
    ASSERT_OK(run_application());
    ck_assert_mem_eq(values, ((float[]){4, 1, 2, 3}), sizeof values);
}
END_TEST

START_TEST(a_name_that_nobody_knows_is_in_the_message) {
    tenon_tensor *x = open_with_acme(_i);
    wrap("acme.unwrap", x, 1, x);
    ASSERT_FAILS(run_application(), TENON_UNSUPPORTED, "acme.unwrap");
}
END_TEST

START_TEST(the_plugins_refusal_and_failure_reach_the_caller) {
    tenon_tensor *x = open_with_acme(_i);
    wrap("acme.wrap", x, 4, x);
    ASSERT_FAILS(run_application(), TENON_OUT_OF_RANGE, "a whole turn");
    restart_graph();
    x = matrix(TENON_TYPE_F16, 4, 1, NULL);
    wrap("acme.wrap", x, 1, x);
    ASSERT_FAILS(run_application(), TENON_UNSUPPORTED, "a dense f32 vector");
}
END_TEST

TCase *custom_tests(void) {
    TCase *tests = tcase_create("custom");
    tcase_add_checked_fixture(tests, NULL, close_application);
    tcase_add_loop_test(tests, a_custom_op_runs_between_others, 0, SOURCES);
    tcase_add_loop_test(tests, a_custom_op_may_write_its_input, 0, SOURCES);
    tcase_add_loop_test(tests, a_name_that_nobody_knows_is_in_the_message, 0, SOURCES);
    tcase_add_loop_test(tests, the_plugins_refusal_and_failure_reach_the_caller, 0, SOURCES);
    return tests;
}

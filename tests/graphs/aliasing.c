/* A builder's result is a tensor of its own, even in shapes where a view would hold its values. */
#include "application.h"

static tenon_tensor *rearrange(int builder, tenon_tensor *x) {
    switch (builder) {
    case 0:
        return tenon_window_partition(graph, x, 1);
    case 1:
        return tenon_window_merge(graph, x, 1, 1);
    case 2:
        return tenon_pad(graph, x, NULL, NULL);
    default:
        return tenon_repeat(graph, x, 2, 1, 1, 1);
    }
}

START_TEST(writing_a_result_leaves_the_input) {
    float input[] = {1, 2}, doubled[2];
    open_application(NULL);
    tenon_tensor *result = rearrange(_i, matrix(TENON_TYPE_F32, 2, 1, input));
    tenon_copy(graph, tenon_accumulate(graph, result, result),
               matrix(TENON_TYPE_F32, 2, 1, doubled));
    ASSERT_OK(run_application());
    for (int i = 0; i < 2; i++) {
        ck_assert_float_eq(input[i], i + 1);
        ck_assert_float_eq(doubled[i], 2 * (i + 1));
    }
}
END_TEST

TCase *aliasing_tests(void) {
    TCase *tests = tcase_create("aliasing");
    tcase_add_checked_fixture(tests, NULL, close_application);
    tcase_add_loop_test(tests, writing_a_result_leaves_the_input, 0, 4);
    return tests;
}

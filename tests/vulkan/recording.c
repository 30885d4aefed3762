/* Barriers, replay, and how work is cut up. */
#include "gpu/rig.h"
#include "spy.h"

START_TEST(a_third_run_records_nothing) {
    ASSERT_OK(open_rig(NULL));
    stored count = filled(64, 1, 0);
    tenon_binary_into(graph, TENON_OP_ADD, count.tensor, filled(64, 1, 1).tensor, count.tensor);
    ASSERT_OK(run_rig(NULL));
    ASSERT_OK(run_rig(NULL));
    spy.recordings = spy.submissions = 0;
    for (int i = 0; i < 5; i++) {
        ASSERT_OK(tenon_plan_run(plan, NULL, &test_error));
    }
    ASSERT_OK(tenon_stream_wait(stream, &test_error));
    ck_assert_uint_eq(spy.recordings, 0);
    ck_assert_uint_eq(spy.submissions, 5);
    assert_filled(count, 7);
    close_rig();
}
END_TEST

/* Each row is the tensors of two copies, from and to, and whether a barrier must part them. */
START_TEST(barriers_stand_only_between_dependent_steps) {
    static const int copies[][5] = {
        {0, 1, 2, 3, 0}, {0, 1, 0, 2, 0}, {0, 1, 1, 2, 1}, {0, 1, 2, 0, 1}, {0, 1, 2, 1, 1}};
    const int *own = copies[_i];
    ASSERT_OK(open_rig(NULL));
    tenon_tensor *all = filled(64, 4, 1).tensor;
    for (int i = 0; i < 4; i += 2) {
        tenon_copy(graph, tenon_slice(graph, all, 1, own[i], 1),
                   tenon_slice(graph, all, 1, own[i + 1], 1));
    }
    ASSERT_OK(run_rig(NULL));
    ck_assert_uint_eq(spy.dispatches, 2);
    ck_assert_uint_eq(spy.kernel_barriers, own[4]);
    close_rig();
}
END_TEST

START_TEST(products_share_their_columns_until_those_change) {
    ASSERT_OK(open_rig("vulkan.reverse=1"));
    stored x = filled(64, 1, 1), weight = filled(64, 8, 2), results[3];
    for (int i = 0; i < 3; i++) {
        if (i == 2) {
            tenon_binary_into(graph, TENON_OP_ADD, x.tensor, x.tensor, x.tensor);
        }
        results[i] = filled(8, 1, 0);
        tenon_binary_into(graph, TENON_OP_MATMUL, weight.tensor, x.tensor, results[i].tensor);
    }
    ASSERT_OK(run_rig(NULL));
    ck_assert_uint_eq(spy.dispatches, 6);
    for (int i = 0; i < 3; i++) {
        assert_filled(results[i], i == 2 ? 256 : 128);
    }
    close_rig();
}
END_TEST

static int32_t after_two_submissions(void *user) {
    (void)user;
    return spy.submissions >= 2;
}

START_TEST(a_long_step_is_cut_up_and_can_be_cancelled) {
    ASSERT_OK(open_rig("vulkan.workgroups=100"));
    stored result = filled(2048, 2048, 0);
    tenon_binary_into(graph, TENON_OP_MATMUL, filled(32, 2048, 1).tensor,
                      filled(32, 2048, 2).tensor, result.tensor);
    ASSERT_OK(tenon_plan_create(stream, graph, &plan, &test_error));
    tenon_step_report step = TENON_INIT(tenon_step_report);
    ASSERT_OK(tenon_plan_step(plan, 0, &step));
    spy.submissions = 0;
    ASSERT_OK(run_rig(NULL));
    ck_assert_uint_eq(spy.largest_dispatch, 100);
    bool is_long = step.nanoseconds > 50000000; /* as it is in software */
    ck_assert(!is_long || spy.submissions >= 4);
    assert_filled(result, 64);
    if (is_long) {
        spy.submissions = 0;
        ASSERT_FAILS(run_rig(&(tenon_run_config){sizeof(tenon_run_config),
                                                 .should_abort = after_two_submissions}),
                     TENON_CANCELLED, "");
        ck_assert_uint_eq(spy.submissions, 2);
        ASSERT_OK(run_rig(NULL));
    }
    close_rig();
}
END_TEST

TCase *recording_tests(void) {
    TCase *tests = tcase_create("recording");
    tcase_add_test(tests, a_third_run_records_nothing);
    tcase_add_loop_test(tests, barriers_stand_only_between_dependent_steps, 0, 5);
    tcase_add_test(tests, products_share_their_columns_until_those_change);
    tcase_add_test(tests, a_long_step_is_cut_up_and_can_be_cancelled);
    return tests;
}

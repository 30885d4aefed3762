/* Finding cards, and losing them. */
#include "gpu/rig.h"
#include "stand_in/stand_in.h"

START_TEST(an_old_driver_is_named) {
    stand_in.driver = 11080;
    assert_skipped("too old: it is for CUDA 11.8");
}
END_TEST

START_TEST(an_integrated_card_counts_the_page_cache_as_free) {
    stand_in.integrated = 1;
    stand_in.megabytes = 64;
    ASSERT_OK(open_rig(NULL));
    ck_assert_uint_eq(find_gpu().report.memory_bytes, 60 << 20);
    close_rig();
}
END_TEST

START_TEST(a_driver_without_a_card_is_skipped) {
    stand_in.cards = 0;
    assert_skipped("no CUDA-capable device");
}
END_TEST

START_TEST(a_driver_that_fails_to_start_is_tried_once) {
    stand_in.cards = 99;
    assert_skipped("cannot start");
    ck_assert_int_eq(stand_in.calls, 2); /* once for each of those two contexts */
}
END_TEST

START_TEST(an_old_card_is_named) {
    stand_in.capability = 61;
    assert_skipped("no code for stand-in 0, which is sm_61");
}
END_TEST

START_TEST(a_future_card_runs_the_ptx) {
    stand_in.capability = 990;
    ASSERT_OK(open_rig(NULL));
    stored result = filled(64, 1, 0);
    tenon_copy(graph, filled(64, 1, 3).tensor, result.tensor);
    ASSERT_OK(run_rig(NULL));
    assert_filled(result, 3);
    close_rig();
}
END_TEST

START_TEST(a_wrong_option_is_named) {
    ASSERT_FAILS(open_rig("cuda.graphs=yes"), TENON_INVALID, "graphs takes 0 to 1, not 'yes'");
    close_rig();
}
END_TEST

START_TEST(an_excluded_plugin_never_calls_the_driver) {
    tenon_context_config config = {sizeof config, .backend = "-cuda"};
    ASSERT_OK(tenon_context_create(&config, &context, &test_error));
    ck_assert_int_eq(stand_in.calls, 0);
    close_rig();
}
END_TEST

/* Before the first run, before the one that records, and before a replay. */
START_TEST(a_faulted_card_is_a_status) {
    ASSERT_OK(open_rig(NULL));
    stored x = filled(64, 1, 1);
    tenon_binary_into(graph, TENON_OP_ADD, x.tensor, x.tensor, x.tensor);
    ASSERT_OK(tenon_plan_create(stream, graph, &plan, &test_error));
    for (int run = 0; run < _i; run++) {
        ASSERT_OK(run_rig(NULL));
    }
    stand_in.is_lost = 1;
    ASSERT_FAILS(run_rig(NULL), TENON_DEVICE_FAILED, "an illegal memory access");
    ASSERT_FAILS(tenon_buffer_fill(x.buffer, 0, 0, 4, &test_error), TENON_DEVICE_FAILED,
                 "CUDA error 700");
    close_rig();
}
END_TEST

TCase *device_tests(void) {
    TCase *tests = tcase_create("devices");
    tcase_add_test(tests, an_old_driver_is_named);
    tcase_add_test(tests, an_integrated_card_counts_the_page_cache_as_free);
    tcase_add_test(tests, a_driver_without_a_card_is_skipped);
    tcase_add_test(tests, a_driver_that_fails_to_start_is_tried_once);
    tcase_add_test(tests, an_old_card_is_named);
    tcase_add_test(tests, a_future_card_runs_the_ptx);
    tcase_add_test(tests, a_wrong_option_is_named);
    tcase_add_test(tests, an_excluded_plugin_never_calls_the_driver);
    tcase_add_loop_test(tests, a_faulted_card_is_a_status, 0, 3);
    return tests;
}

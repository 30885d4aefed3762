/* What is particular to AMD's cards. */
#include "cuda/stand_in/stand_in.h"
#include "gpu/rig.h"

START_TEST(a_runtime_without_a_card_is_skipped) {
    stand_in.cards = 0;
    assert_skipped("it finds no card");
}
END_TEST

START_TEST(an_old_runtime_is_named) {
    stand_in.driver = 5020;
    assert_skipped("too old: it is 5.2,");
}
END_TEST

START_TEST(a_card_without_code_is_named) {
    stand_in.capability = 0x803;
    assert_skipped("no code for stand-in 0, which is gfx803: this build is for gfx");
}
END_TEST

/* A row has 32 threads. */
START_TEST(a_launch_of_too_many_threads_is_refused) {
    ASSERT_OK(open_rig(NULL));
    for (int64_t rows = (1 << 27) - 8; rows <= 1 << 27; rows += 8) {
        tenon_operand x = tenon_dense(TENON_TYPE_F32, 4, rows, 1, 1);
        tenon_norm_params params = {sizeof params, .epsilon = 1};
        tenon_node node = {
            sizeof node, TENON_OP_RMS_NORM, .output = &x, (const tenon_operand *[]){&x},
            1,           .params = &params};
        tenon_bid bid = TENON_INIT(tenon_bid);
        tenon_status status =
            tenon_device_query(context, find_gpu().index, &node, &bid, &test_error);
        ck_assert_int_eq(status, rows < 1 << 27 ? TENON_OK : TENON_UNSUPPORTED);
    }
    ck_assert_ptr_nonnull(strstr(test_error.message, "2^32 threads"));
    close_rig();
}
END_TEST

TCase *device_tests(void) {
    TCase *tests = tcase_create("devices");
    tcase_add_test(tests, a_runtime_without_a_card_is_skipped);
    tcase_add_test(tests, an_old_runtime_is_named);
    tcase_add_test(tests, a_card_without_code_is_named);
    tcase_add_test(tests, a_launch_of_too_many_threads_is_refused);
    return tests;
}

/* The budget, and running out. */
#include "gpu/rig.h"
#include "stand_in/stand_in.h"

START_TEST(the_budget_is_most_of_what_is_free) {
    stand_in.megabytes = 160;
    ASSERT_OK(open_rig(NULL));
    tenon_device_report device = TENON_INIT(tenon_device_report);
    for (uint32_t i = 0; device.role != TENON_ROLE_ACCELERATOR; i++) {
        ASSERT_OK(tenon_context_device(context, i, &device));
    }
    ck_assert_uint_eq((device.memory_bytes + 512) >> 10, 150 << 10);
    close_rig();
}
END_TEST

static int32_t never(void *user) {
    (void)user;
    return 0;
}

static tenon_status run_and_read(stored result, float *value) {
    tenon_status status =
        run_rig(&(tenon_run_config){sizeof(tenon_run_config), .should_abort = never});
    return status ? status : tenon_buffer_read(result.buffer, 0, value, sizeof *value, &test_error);
}

/* Whichever call fails, the status names the cause, nothing leaks, and the next try works. */
START_TEST(any_call_may_run_out_of_memory) {
    int failures = 0;
    for (int64_t call = 1; call == 1 || stand_in.calls >= call - 1; call++) {
        stand_in.calls = 0;
        stand_in.failing_call = call;
        tenon_status status = open_rig(NULL);
        if (status == TENON_OK) {
            stored a = filled(64, 1, 3), result = filled(64, 1, 0);
            tenon_binary_into(graph, TENON_OP_MUL, tenon_unary(graph, TENON_OP_SQR, a.tensor),
                              a.tensor, result.tensor);
            for (int run = 0; run < 4; run++) {
                float value = 0;
                tenon_status own = run_and_read(result, &value);
                ck_assert_msg(own ? !status : value == 27, "call %d: %s", (int)call,
                              test_error.message);
                status = own ? own : status;
                ck_assert(own == TENON_OK || own == TENON_NO_MEMORY);
            }
        }
        failures += status != TENON_OK;
        ck_assert_msg(status == TENON_OK || strstr(test_error.message, "out of memory"), "%s",
                      test_error.message);
        close_rig();
    }
    ck_assert_int_gt(failures, 50);
}
END_TEST

TCase *memory_tests(void) {
    TCase *tests = tcase_create("memory");
    tcase_add_test(tests, the_budget_is_most_of_what_is_free);
    tcase_add_test(tests, any_call_may_run_out_of_memory);
    return tests;
}

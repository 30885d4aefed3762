/* The budget, and running out. */
#include "../../plugins/cuda/parameters.h"
#include "gpu/rig.h"
#include "stand_in/stand_in.h"

START_TEST(the_budget_is_most_of_what_is_free) {
    stand_in.megabytes = 160;
    ASSERT_OK(open_rig(NULL));
    uint64_t held = (150 << 20) - find_gpu().report.memory_bytes; /* by the device's own queue */
    ck_assert_uint_le(held, sizeof(queue_state));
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
            }
        }
        failures += status != TENON_OK;
        ck_assert_msg(status == TENON_OK || strstr(test_error.message, "out of memory") ||
                          strstr(test_error.message, "no room"),
                      "%s", test_error.message);
        close_rig();
    }
    ck_assert_int_gt(failures, 50);
}
END_TEST

static uint64_t workspace_for(int64_t columns) {
    tenon_operand weights = tenon_dense(TENON_TYPE_Q4_0, 4096, 4096, 1, 1),
                  x = tenon_dense(TENON_TYPE_F32, 4096, columns, 1, 1);
    tenon_node node = {sizeof node, TENON_OP_MATMUL, .output = &x,
                       (const tenon_operand *[]){&weights, &x}, 2};
    tenon_bid bid = TENON_INIT(tenon_bid);
    ASSERT_OK(tenon_device_query(context, find_gpu().index, &node, &bid, &test_error));
    return bid.workspace_bytes;
}

/* Layers are placed for the largest batch, so no smaller one may need more. */
START_TEST(a_smaller_batch_needs_no_more_workspace) {
    ASSERT_OK(open_rig(NULL));
    for (int64_t columns = 1; columns < 512; columns++) {
        ck_assert_uint_le(workspace_for(columns), workspace_for(columns + 1));
    }
    close_rig();
}
END_TEST

TCase *memory_tests(void) {
    TCase *tests = tcase_create("memory");
    tcase_add_test(tests, the_budget_is_most_of_what_is_free);
    tcase_add_test(tests, any_call_may_run_out_of_memory);
    tcase_add_test(tests, a_smaller_batch_needs_no_more_workspace);
    return tests;
}

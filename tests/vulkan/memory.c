/* Allocation. */
#include "gpu/rig.h"
#include "spy.h"

START_TEST(small_buffers_share_allocations) {
    enum { BUFFERS = 300 };
    ASSERT_OK(open_rig(NULL));
    stored results[BUFFERS];
    for (int i = 0; i < BUFFERS; i++) {
        results[i] = filled(1 + 37 * i, 1, 0);
        tenon_copy(graph, filled(1 + 37 * i, 1, (float)i).tensor, results[i].tensor);
    }
    unsigned before = spy.allocations;
    ASSERT_OK(run_rig(NULL));
    ck_assert_uint_le(spy.allocations - before, 6); /* a block, a queue's three and staging */
    for (int i = 0; i < BUFFERS; i++) {
        assert_filled(results[i], (float)i);
    }
    close_rig();
}
END_TEST

/* Whichever allocation is the first to fail, the result is right or the status names the cause. */
START_TEST(running_out_of_memory_is_a_status) {
    unsigned failures = 0;
    for (unsigned first = 1; first == 1 || spy.allocations >= first - 1; first++) {
        spy = (spy_record){.failing_allocation = first};
        tenon_status status = open_rig(NULL);
        if (status == TENON_OK) {
            stored a = filled(64, 1, 3), result = filled(64, 1, 0);
            tenon_binary_into(graph, TENON_OP_MUL, tenon_unary(graph, TENON_OP_SQR, a.tensor),
                              a.tensor, result.tensor);
            status = run_rig(NULL);
            if (status == TENON_OK) {
                assert_filled(result, 27);
            }
        }
        failures += status != TENON_OK;
        ck_assert_msg(status == TENON_OK || strstr(test_error.message, "memory"), "%s",
                      test_error.message);
        close_rig();
    }
    ck_assert_uint_gt(failures, 4);
}
END_TEST

START_TEST(a_tensor_past_the_largest_buffer_is_refused) {
    ASSERT_OK(open_rig(NULL));
    tenon_operand huge = tenon_dense(TENON_TYPE_F32, 32768, 32769, 1, 1);
    tenon_node node = {sizeof node, TENON_OP_NEG, .output = &huge, (const tenon_operand *[]){&huge},
                       1};
    ASSERT_FAILS(
        tenon_device_query(context, find_gpu().index, &node, &TENON_INIT(tenon_bid), &test_error),
        TENON_UNSUPPORTED, "largest buffer");
    close_rig();
}
END_TEST

TCase *memory_tests(void) {
    TCase *tests = tcase_create("memory");
    tcase_add_test(tests, small_buffers_share_allocations);
    tcase_add_test(tests, running_out_of_memory_is_a_status);
    tcase_add_test(tests, a_tensor_past_the_largest_buffer_is_refused);
    return tests;
}

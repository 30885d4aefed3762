/* Allocation, transfers and packing. */
#include "rig.h"

#include <stdlib.h>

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

static uint8_t *random_bytes(uint64_t count) {
    uint8_t *bytes = malloc(count);
    for (uint64_t i = 0, state = 1; i < count; i++) {
        bytes[i] = (uint8_t)random_bits(&state);
    }
    return bytes;
}

static void assert_holds(stored x, const uint8_t *wanted) {
    uint64_t count = tenon_buffer_bytes(x.buffer);
    uint8_t *got = malloc(count);
    ASSERT_OK(tenon_buffer_read(x.buffer, 0, got, count, &test_error));
    bool is_same = memcmp(got, wanted, count) == 0;
    free(got);
    ck_assert(is_same);
}

START_TEST(transfers_take_any_offset_and_bounded_staging) {
    const uint64_t count = (50 << 20) + 3;
    ASSERT_OK(open_rig(NULL));
    stored x = zeroed(TENON_TYPE_I8, (int64_t)count, 1, 0), other = zeroed(TENON_TYPE_I8, 16, 1, 0);
    tenon_copy(graph, tenon_slice(graph, x.tensor, 0, 0, 16), other.tensor);
    ASSERT_OK(run_rig(NULL));
    ck_assert_str_eq(tenon_buffer_home(x.buffer), "vulkan:0");

    uint8_t *wanted = random_bytes(count);
    wanted[0] = 0;
    ASSERT_OK(tenon_buffer_write(x.buffer, 1, wanted + 1, count - 1, &test_error));
    for (uint64_t i = 0; i < 48; i++) { /* each alignment of the start and of the end */
        ASSERT_OK(tenon_buffer_fill(x.buffer, 64 * i + i % 4, (uint8_t)i, 1 + i / 4, &test_error));
        memset(wanted + 64 * i + i % 4, (int)i, 1 + i / 4);
    }
    ASSERT_OK(tenon_buffer_copy(x.buffer, 30000001, x.buffer, 7, 5000003, &test_error));
    memcpy(wanted + 30000001, wanted + 7, 5000003);
    assert_holds(x, wanted);
    ck_assert_uint_lt(spy.mapped_bytes, 33 << 20);
    free(wanted);
    close_rig();
}
END_TEST

static void assert_reads_back_plain(uint32_t type) {
    ASSERT_OK(open_rig(NULL));
    stored weight = zeroed(type, 768, 32, TENON_BUFFER_CONSTANT);
    uint8_t *wanted = random_bytes(tenon_buffer_bytes(weight.buffer));
    ASSERT_OK(tenon_buffer_write(weight.buffer, 0, wanted, tenon_buffer_bytes(weight.buffer),
                                 &test_error));
    tenon_binary_into(graph, TENON_OP_MATMUL, weight.tensor, filled(768, 1, 1).tensor,
                      filled(32, 1, 0).tensor);
    ASSERT_OK(tenon_plan_create(stream, graph, &plan, &test_error));
    tenon_step_report step = TENON_INIT(tenon_step_report);
    ASSERT_OK(tenon_plan_step(plan, 0, &step));
    bool needs_packing = tenon_type(type)->block_bytes % 16 != 0;
    ck_assert_int_eq((step.node->inputs[0]->flags & TENON_OPERAND_PACKED) != 0, needs_packing);
    assert_holds(weight, wanted);
    free(wanted);
    close_rig();
}

START_TEST(packed_weights_read_back_plain) {
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        if (tenon_type(type) && tenon_type(type)->block_length > 1) {
            assert_reads_back_plain(type);
        }
    }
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
    tenon_device_report device = TENON_INIT(tenon_device_report);
    uint32_t index = 0;
    while (tenon_context_device(context, index, &device) == TENON_OK &&
           device.role != TENON_ROLE_ACCELERATOR) {
        index++;
    }
    ASSERT_FAILS(tenon_device_query(context, index, &node, &TENON_INIT(tenon_bid), &test_error),
                 TENON_UNSUPPORTED, "largest buffer");
    close_rig();
}
END_TEST

TCase *memory_tests(void) {
    TCase *tests = tcase_create("memory");
    tcase_add_test(tests, small_buffers_share_allocations);
    tcase_add_test(tests, transfers_take_any_offset_and_bounded_staging);
    tcase_add_test(tests, packed_weights_read_back_plain);
    tcase_add_test(tests, running_out_of_memory_is_a_status);
    tcase_add_test(tests, a_tensor_past_the_largest_buffer_is_refused);
    return tests;
}

/* What holds for every GPU plugin. */
#include "rig.h"

#include <stdbool.h>
#include <stdlib.h>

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
    ck_assert_str_eq(tenon_buffer_home(x.buffer), GPU ":0");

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
    ck_assert_uint_lt(mapped_host_bytes(), 33 << 20);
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

START_TEST(a_recording_follows_a_binding) {
    ASSERT_OK(open_rig(NULL));
    stored both = filled(64, 2, 3), result = filled(64, 1, 0);
    tenon_operand row = tenon_dense(TENON_TYPE_F32, 64, 1, 1, 1);
    tenon_tensor *x = tenon_graph_tensor(graph, &row, both.buffer, 0);
    tenon_binary_into(graph, TENON_OP_ADD, x, x, result.tensor);
    ASSERT_OK(tenon_buffer_fill(both.buffer, 256, 0, 256, &test_error));
    for (uint64_t run = 0; run < 9; run++) {
        tenon_binding binding = {sizeof binding, x, both.buffer, run / 3 % 2 * 256};
        ASSERT_OK(run_rig(&(tenon_run_config){sizeof(tenon_run_config),
                                              .bindings = (const tenon_binding *[]){&binding}, 1}));
        assert_filled(result, binding.offset ? 0 : 6);
    }
    close_rig();
}
END_TEST

START_TEST(a_bad_index_names_its_node_once) {
    ASSERT_OK(open_rig(NULL));
    stored index = zeroed(TENON_TYPE_I32, 1, 1, 0), row = filled(64, 1, 0);
    tenon_tensor_name(tenon_binary_into(graph, TENON_OP_GET_ROWS, filled(64, 3, 5).tensor,
                                        index.tensor, row.tensor),
                      "embedding");
    for (int32_t run = 0; run < 6; run++) {
        ASSERT_OK(
            tenon_buffer_write(index.buffer, 0, &(int32_t){3 - run % 2}, sizeof run, &test_error));
        ASSERT_FAILS(run_rig(NULL), run % 2 ? TENON_OK : TENON_OUT_OF_RANGE,
                     run % 2 ? "" : "embedding");
    }
    assert_filled(row, 5);
    close_rig();
}
END_TEST

START_TEST(two_devices_share_a_graph) {
    show_two_devices();
    tenon_context_config config = {sizeof config, .backend = GPU,
                                   .ops = "add=" GPU ":0,mul=" GPU ":1", .strict = 1};
    ASSERT_OK(tenon_context_create(&config, &context, &test_error));
    ASSERT_OK(tenon_graph_create(context, &graph, &test_error));
    ASSERT_OK(tenon_stream_create(context, &stream, &test_error));
    stored a = filled(64, 1, 1), b = filled(64, 1, 5), product = filled(64, 1, 0);
    tenon_binary_into(graph, TENON_OP_MUL, tenon_binary(graph, TENON_OP_ADD, a.tensor, a.tensor),
                      b.tensor, product.tensor);
    ASSERT_OK(run_rig(NULL));
    ck_assert_str_eq(tenon_buffer_home(a.buffer), GPU ":0");
    ck_assert_str_eq(tenon_buffer_home(product.buffer), GPU ":1");
    assert_filled(product, 10);
    close_rig();
}
END_TEST

static tenon_status query(const tenon_node *node) {
    return tenon_device_query(context, find_gpu().index, node, &TENON_INIT(tenon_bid), &test_error);
}

/* Each op is taken at its limit, and refused one past it. */
START_TEST(a_state_or_a_sinkhorn_past_the_limit_is_refused) {
    ASSERT_OK(open_rig(NULL));
    tenon_status wanted = _i ? TENON_UNSUPPORTED : TENON_OK;
    int64_t size = 256 + _i;
    tenon_operand row = tenon_dense(TENON_TYPE_F32, size, 1, 1, 1);
    tenon_operand state = tenon_dense(TENON_TYPE_F32, size, size, 1, 1);
    tenon_operand both = tenon_dense(TENON_TYPE_F32, size + size * size, 1, 1, 1);
    tenon_node rwkv = {sizeof rwkv, TENON_OP_RWKV_WKV6, .output = &both,
                       (const tenon_operand *[]){&row, &row, &row, &row, &row, &state}, 6};
    ASSERT_FAILS(query(&rwkv), wanted, _i ? "more than 256 values" : "");

    tenon_operand square = tenon_dense(TENON_TYPE_F32, 32 + _i, 32 + _i, 1, 1);
    tenon_sinkhorn_params params = {sizeof params, .rounds = 1};
    tenon_node sinkhorn = {sizeof sinkhorn,
                           TENON_OP_SINKHORN,
                           .params = &params,
                           .output = &square,
                           (const tenon_operand *[]){&square},
                           1};
    ASSERT_FAILS(query(&sinkhorn), wanted, _i ? "larger than 32 by 32" : "");
    close_rig();
}
END_TEST

TCase *common_tests(void) {
    TCase *tests = tcase_create("common");
    tcase_add_test(tests, transfers_take_any_offset_and_bounded_staging);
    tcase_add_test(tests, packed_weights_read_back_plain);
    tcase_add_test(tests, a_recording_follows_a_binding);
    tcase_add_test(tests, a_bad_index_names_its_node_once);
    tcase_add_test(tests, two_devices_share_a_graph);
    tcase_add_loop_test(tests, a_state_or_a_sinkhorn_past_the_limit_is_refused, 0, 2);
    return tests;
}

/* Where cost puts nodes, and the transfers that follow. */
#include "rig.h"

/* out = w (x + x), where x and out are the program's. */
static void build_add_then_matmul(void) {
    tenon_tensor *x = variable("x", 2, 1);
    tenon_tensor *sum = tenon_tensor_name(binary(TENON_OP_ADD, x, x), "sum");
    binary_into(TENON_OP_MATMUL, weight("w", 2, 2), sum, variable("out", 2, 1));
}

static void expect(const char *wanted_steps, const char *out) {
    ASSERT_OK(make_plan());
    ck_assert_str_eq(steps(), wanted_steps);
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("out"), out);
}

START_TEST(the_cheapest_device_wins_but_never_the_reference) {
    ASSERT_OK(OPEN(&reference, &cpu, &npu, &gpu));
    build_add_then_matmul();
    expect("add@gpu matmul@gpu", "10 22");
    ck_assert_str_eq(tenon_buffer_home(buffer_named("w")), "gpu");
}
END_TEST

/* Eight bytes each way: 16 ns on the fast link and 16,000 on the slow one, to save 900. */
START_TEST(a_cheap_op_is_not_sent_across_an_expensive_link) {
    gpu.traits.link_bytes_per_second = _i ? 1000000 : 1000000000;
    ASSERT_OK(OPEN(&cpu, &gpu));
    tenon_tensor *x = variable("x", 2, 1);
    binary_into(TENON_OP_ADD, x, x, variable("out", 2, 1));
    expect(_i ? "add@plain" : "add@gpu", "2 4");
}
END_TEST

START_TEST(a_costly_op_is_worth_the_link) {
    gpu.traits.link_bytes_per_second = 1000000;
    gpu.op_nanoseconds[TENON_OP_ADD] = 2000;
    cpu.op_nanoseconds[TENON_OP_MATMUL] = 1000000;
    ASSERT_OK(OPEN(&cpu, &gpu));
    build_add_then_matmul();
    expect("add@plain sum:host>gpu matmul@gpu", "10 22");
}
END_TEST

/* One crossing of 8,000 ns pays for three muls that save 3,000 each; three crossings would not. */
START_TEST(a_crossing_is_charged_once) {
    gpu.traits.link_bytes_per_second = 1000000;
    gpu.refuses[TENON_OP_ADD] = true;
    cpu.op_nanoseconds[TENON_OP_MUL] = 3100;
    ASSERT_OK(OPEN(&cpu, &gpu));
    tenon_tensor *x = variable("x", 2, 1), *y = weight("w", 2, 1);
    tenon_tensor *sum = tenon_tensor_name(binary(TENON_OP_ADD, x, x), "sum");
    for (int i = 0; i < 3; i++) {
        y = binary(TENON_OP_MUL, y, sum);
    }
    ASSERT_OK(make_plan());
    ck_assert_str_eq(steps(), "add@plain sum:host>gpu mul@gpu mul@gpu mul@gpu");
}
END_TEST

START_TEST(a_small_saving_does_not_pay_for_changing_device) {
    gpu.traits.switch_nanoseconds = _i ? 5000 : 0;
    cpu.op_nanoseconds[TENON_OP_MATMUL] = 1000000;
    cpu.op_nanoseconds[TENON_OP_ADD] = 1;
    ASSERT_OK(OPEN(&cpu, &gpu));
    tenon_tensor *w = weight("w", 2, 2);
    tenon_tensor *y = tenon_tensor_name(binary(TENON_OP_MATMUL, w, variable("x", 2, 1)), "y");
    tenon_tensor *z = tenon_tensor_name(binary(TENON_OP_ADD, y, y), "z");
    binary_into(TENON_OP_MATMUL, w, z, variable("out", 2, 1));
    expect(_i ? "matmul@gpu add@gpu matmul@gpu"
              : "matmul@gpu y:gpu>host add@plain z:host>gpu matmul@gpu",
           "54 118");
}
END_TEST

START_TEST(cpu_plugins_share_memory) {
    npu = (struct fake){"wide", TENON_ROLE_CPU, .bid.nanoseconds = 999};
    npu.refuses[TENON_OP_ADD] = true;
    ASSERT_OK(OPEN(&cpu, &npu));
    build_add_then_matmul();
    expect("add@plain matmul@wide", "10 22");
}
END_TEST

START_TEST(a_refused_segment_is_planned_elsewhere) {
    gpu.takes_segments = true;
    gpu.spoiling_op = TENON_OP_MATMUL;
    ASSERT_OK(OPEN(&cpu, &gpu));
    build_add_then_matmul();
    ASSERT_OK(make_plan());
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("out"), "10 22");
    ck_assert(gpu.preparations == 1 && gpu.runs == 0 && cpu.runs == 2);

    ASSERT_OK(OPEN(&gpu));
    build_add_then_matmul();
    ASSERT_FAILS(make_plan(), TENON_UNSUPPORTED, "add \"sum\": gpu: its compiler gave up");
}
END_TEST

START_TEST(many_refused_segments_cost_one_more_round) {
    gpu.takes_segments = cpu.takes_segments = true;
    gpu.spoiling_op = TENON_OP_MUL;
    gpu.refuses[TENON_OP_ADD] = true;
    ASSERT_OK(OPEN(&cpu, &gpu));
    tenon_tensor *x = variable("x", 2, 1);
    for (int i = 0; i < 20; i++) {
        x = binary(i % 2 ? TENON_OP_MUL : TENON_OP_ADD, x, x);
    }
    ASSERT_OK(make_plan());
    ck_assert_uint_eq(gpu.preparations, 10);
    ck_assert_uint_eq(cpu.preparations, 10 + 1);
}
END_TEST

START_TEST(a_tensor_past_the_largest_buffer_goes_elsewhere) {
    gpu.traits.largest_buffer = 4096;
    rig.config.backend = "gpu";
    ASSERT_OK(OPEN(&cpu, &gpu));
    binary_into(TENON_OP_MATMUL, weight("w", 1025, 1), variable("x", 1025, 1),
                variable("out", 1, 1));
    expect("matmul@plain", "30");
    ck_assert_ptr_nonnull(strstr(rig.log, "larger than the device's largest buffer"));
}
END_TEST

START_TEST(a_value_crosses_once_for_all_its_readers) {
    gpu.refuses[TENON_OP_ADD] = true;
    ASSERT_OK(OPEN(&cpu, &gpu));
    tenon_tensor *x = variable("x", 2, 1);
    tenon_tensor *sum = tenon_tensor_name(binary(TENON_OP_ADD, x, x), "sum");
    tenon_tensor *square = binary(TENON_OP_MUL, sum, sum);
    binary_into(TENON_OP_MUL, binary(TENON_OP_MUL, square, sum), x, variable("out", 2, 1));
    expect("add@plain sum:host>gpu x:host>gpu mul@gpu mul@gpu mul@gpu", "8 128");
}
END_TEST

START_TEST(only_results_that_stay_in_their_segment_are_internal) {
    gpu.refuses[TENON_OP_ADD] = true;
    ASSERT_OK(OPEN(&cpu, &gpu));
    tenon_tensor *w = weight("w", 2, 1);
    tenon_tensor *inner = binary(TENON_OP_MUL, w, w);
    tenon_tensor *escaping = binary(TENON_OP_MUL, inner, inner);
    binary_into(TENON_OP_ADD, escaping, escaping, variable("out", 2, 1));
    expect("mul@gpu mul@gpu unnamed:gpu>host add@plain", "2 32");
    tenon_step_report step[4];
    for (uint32_t i = 0; i < 4; i++) {
        step[i] = TENON_INIT(tenon_step_report);
        ASSERT_OK(tenon_plan_step(rig.plan, i, &step[i]));
    }
    ck_assert_uint_eq(step[0].node->inputs[0]->flags, TENON_OPERAND_CONSTANT);
    ck_assert_uint_eq(step[0].node->output->flags, TENON_OPERAND_INTERNAL);
    ck_assert_uint_eq(step[0].node->output->readers, 2);
    ck_assert_ptr_eq(step[1].node->inputs[0], step[0].node->output);
    ck_assert_uint_eq(step[1].node->output->flags, 0);
    ck_assert_uint_eq(step[3].node->output->flags, 0);
    ck_assert(step[0].segment == step[1].segment && step[1].segment != step[3].segment);
    ck_assert(step[0].producers[0] == -1 && step[2].producers[0] == 1 && step[3].producers[1] == 2);
    ck_assert_uint_eq(step[2].bytes, 8);
}
END_TEST

/* A product of rows with no values is zero, and needs both empty inputs on its device. */
START_TEST(empty_tensors_cross_devices) {
    rig.config.ops = _i ? "add=gpu,matmul=cpu" : "add=cpu,matmul=gpu";
    ASSERT_OK(OPEN(&cpu, &gpu));
    tenon_tensor *x = variable("x", 2, 2);
    tenon_tensor *sum = binary(TENON_OP_ADD, x, x);
    tenon_tensor *empty = variable("empty", 0, 2);
    tenon_copy(rig.graph, binary(TENON_OP_ADD, empty, empty), variable("void", 0, 2));
    tenon_tensor *zeros = binary(TENON_OP_MATMUL, empty, tenon_slice(rig.graph, x, 0, 1, 0));
    binary_into(TENON_OP_MATMUL, tenon_slice(rig.graph, sum, 0, 0, 0),
                binary(TENON_OP_MUL, empty, empty), variable("out", 2, 2));
    binary_into(TENON_OP_ADD, zeros, sum, x);
    ASSERT_OK(make_plan());
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("out"), "0 0 0 0");
    ck_assert_str_eq(values("x"), "2 4 6 8");
    ck_assert(cpu.runs == 2 && gpu.runs == 2);
}
END_TEST

START_TEST(a_graph_with_nothing_to_do_runs) {
    ASSERT_OK(OPEN(&gpu));
    tenon_copy(rig.graph, variable("x", 3, 0), variable("out", 3, 0));
    expect("", "");
}
END_TEST

START_TEST(overlaps_are_staged_unless_exactly_in_place) {
    ASSERT_OK(OPEN(_i ? &gpu : &cpu));
    tenon_tensor *out = variable("out", 4, 1);
    binary_into(TENON_OP_ADD, out, out, out);
    /* Another tensor in the same buffer: hazards are found by bytes. */
    tenon_copy(rig.graph, tenon_slice(rig.graph, out, 0, 0, 3),
               matrix_in(buffer_named("out"), 3, 1, sizeof(float)));
    expect(_i ? "add@gpu out:gpu>gpu copy@gpu" : "add@plain out:host>host copy@plain", "2 2 4 6");
}
END_TEST

START_TEST(devices_of_one_plugin_copy_directly) {
    gpu.device_count = 2;
    gpu.has_peers = _i;
    rig.config.ops = "add=gpu:0,matmul=gpu:1";
    ASSERT_OK(OPEN(&gpu));
    build_add_then_matmul();
    expect("add@gpu:0 sum:gpu:0>gpu:1 matmul@gpu:1", "10 22");
    ck_assert_uint_eq(gpu.peer_copies, _i);
}
END_TEST

TCase *placement_tests(void) {
    TCase *tests = rig_case("placement");
    tcase_add_test(tests, the_cheapest_device_wins_but_never_the_reference);
    tcase_add_loop_test(tests, a_cheap_op_is_not_sent_across_an_expensive_link, 0, 2);
    tcase_add_test(tests, a_costly_op_is_worth_the_link);
    tcase_add_test(tests, a_crossing_is_charged_once);
    tcase_add_loop_test(tests, a_small_saving_does_not_pay_for_changing_device, 0, 2);
    tcase_add_test(tests, cpu_plugins_share_memory);
    tcase_add_test(tests, a_refused_segment_is_planned_elsewhere);
    tcase_add_test(tests, many_refused_segments_cost_one_more_round);
    tcase_add_test(tests, a_tensor_past_the_largest_buffer_goes_elsewhere);
    tcase_add_test(tests, a_value_crosses_once_for_all_its_readers);
    tcase_add_test(tests, only_results_that_stay_in_their_segment_are_internal);
    tcase_add_loop_test(tests, empty_tensors_cross_devices, 0, 2);
    tcase_add_test(tests, a_graph_with_nothing_to_do_runs);
    tcase_add_loop_test(tests, overlaps_are_staged_unless_exactly_in_place, 0, 2);
    tcase_add_loop_test(tests, devices_of_one_plugin_copy_directly, 0, 2);
    return tests;
}

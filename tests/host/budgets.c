/* Where groups and buffers get their homes, and what each device may spend. */
#include "rig.h"

enum { SIDE = 32, LAYER_BYTES = SIDE * SIDE * 4, SCRATCH_BYTES = 2 * SIDE * 4 };

static const char *const LAYERS[] = {"0", "1", "2", "3", "4", "5"};
enum { LAYER_COUNT = sizeof LAYERS / sizeof LAYERS[0] };

/* Each layer is a group with one weight. The program's buffers stay on the host. */
static void build_model(int64_t tokens) {
    static float input[SIDE * SIDE], output[SIDE * SIDE];
    uint64_t bytes = (uint64_t)tokens * SIDE * sizeof(float);
    input[1] = 1;
    memset(output, 0, sizeof output);
    tenon_buffer *in =
        rig_buffer((tenon_buffer_config){.bytes = bytes, .name = "x", .memory = input});
    tenon_buffer *out =
        rig_buffer((tenon_buffer_config){.bytes = bytes, .name = "out", .memory = output});
    tenon_tensor *x = matrix_in(in, SIDE, tokens, 0);
    for (int i = 0; i < LAYER_COUNT; i++) {
        new_group(LAYERS[i]);
        x = binary(TENON_OP_MATMUL, weight(LAYERS[i], SIDE, SIDE), x);
    }
    new_group(NULL);
    tenon_copy(rig.graph, x, matrix_in(out, SIDE, tokens, 0));
}

static const char *homes(void) {
    static char text[256];
    int length = 0;
    for (int i = 0; i < LAYER_COUNT; i++) {
        length += snprintf(text + length, sizeof text - (size_t)length, " %s",
                           tenon_buffer_home(buffer_named(LAYERS[i])));
    }
    return text + 1;
}

/* Runs the model, and compares its result with that of the CPU alone. */
static void expect_homes(const char *wanted) {
    char result[1024];
    build_model(1);
    ASSERT_OK(make_plan());
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(homes(), wanted);
    for (uint32_t i = 0; i < tenon_context_device_count(rig.context); i++) {
        tenon_device_report report = device_report(i);
        ck_assert(report.role == TENON_ROLE_CPU || report.memory_used <= report.memory_bytes);
    }
    snprintf(result, sizeof result, "%s", values("out"));
    rig.config.backend = rig.config.ops = rig.config.options = NULL;
    ASSERT_OK(OPEN(&cpu));
    build_model(1);
    ASSERT_OK(make_plan());
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("out"), result);
    ck_assert_ptr_null(strstr(result, "0 0 0"));
}

static uint64_t room_for(uint64_t layers) {
    return layers * LAYER_BYTES + SCRATCH_BYTES;
}

START_TEST(a_model_spills_over_two_small_devices_and_the_cpu) {
    gpu.traits.memory_bytes = room_for(2);
    npu.traits.memory_bytes = room_for(3);
    ASSERT_OK(OPEN(&cpu, &npu, &gpu));
    expect_homes("gpu gpu npu npu npu host");
    ck_assert(gpu.runs >= 2 && npu.runs == 3);
}
END_TEST

START_TEST(scratch_is_reserved_first) {
    gpu.traits.memory_bytes = room_for(2) - 1;
    ASSERT_OK(OPEN(&cpu, &gpu));
    expect_homes("gpu host host host host host");
}
END_TEST

START_TEST(placing_the_largest_graph_keeps_room_for_it) {
    gpu.traits.memory_bytes = room_for(4);
    ASSERT_OK(OPEN(&cpu, &gpu));
    build_model(SIDE); /* its scratch is as large as two layers */
    ck_assert_ptr_null(tenon_buffer_home(buffer_named("0")));
    ASSERT_OK(tenon_graph_place(rig.graph, &test_error));
    ck_assert_str_eq(homes(), "gpu gpu host host host host");
}
END_TEST

START_TEST(the_list_orders_the_filling) {
    gpu.traits.memory_bytes = npu.traits.memory_bytes = room_for(2);
    rig.config.backend = "npu,gpu";
    ASSERT_OK(OPEN(&cpu, &gpu, &npu));
    expect_homes("npu npu gpu gpu host host");
}
END_TEST

START_TEST(a_pin_brings_its_weights) {
    rig.config.ops = "matmul=npu";
    ASSERT_OK(OPEN(&cpu, &gpu, &npu));
    expect_homes("npu npu npu npu npu npu");
}
END_TEST

START_TEST(a_device_that_lacks_the_op_gets_no_weights) {
    gpu.refuses[TENON_OP_MATMUL] = true;
    ASSERT_OK(OPEN(&cpu, &gpu));
    expect_homes("host host host host host host");
}
END_TEST

START_TEST(an_option_caps_a_device) {
    gpu.device_count = 2;
    rig.config.options = "gpu:1.memory=4.5K, GPU.memory = 13k";
    ASSERT_OK(OPEN(&cpu, &gpu));
    ck_assert_uint_eq(device_report(2).memory_bytes, 4608);
    expect_homes("gpu:0 gpu:0 gpu:0 gpu:1 host host");
}
END_TEST

START_TEST(one_card_seen_twice_is_budgeted_once) {
    gpu.traits.memory_bytes = npu.traits.memory_bytes = room_for(2);
    gpu.traits.uuid[15] = 7;
    npu.traits.uuid[15] = 7 + _i;
    ASSERT_OK(OPEN(&cpu, &gpu, &npu));
    expect_homes(_i ? "gpu gpu npu npu host host" : "gpu gpu host host host host");
}
END_TEST

START_TEST(each_view_of_a_card_keeps_its_scratch) {
    gpu.traits.memory_bytes = npu.traits.memory_bytes = room_for(3);
    gpu.traits.uuid[0] = npu.traits.uuid[0] = 1;
    rig.config.options = "gpu.memory=5K";
    ASSERT_OK(OPEN(&cpu, &gpu, &npu));
    expect_homes("gpu npu host host host host");
}
END_TEST

START_TEST(shared_memory_comes_out_of_the_hosts) {
    gpu.traits.flags = TENON_DEVICE_SHARED_MEMORY;
    rig.config.options = "host.memory=33K"; /* the weights take 24K until they move */
    ASSERT_OK(OPEN(&cpu, &gpu));
    expect_homes("gpu gpu host host host host");
}
END_TEST

START_TEST(a_report_says_whether_a_device_works_in_host_memory) {
    gpu.traits.flags = TENON_DEVICE_SHARED_MEMORY;
    npu.traits.memory_bytes = 0;
    ASSERT_OK(OPEN(&cpu, &gpu, &npu));
    for (uint32_t i = 0; i < 3; i++) {
        tenon_device_report device = TENON_INIT(tenon_device_report);
        ASSERT_OK(tenon_context_device(rig.context, i, &device));
        ck_assert_uint_eq(device.flags, strcmp(device.name, "gpu") == 0
                                            ? TENON_DEVICE_SHARED_MEMORY
                                            : TENON_DEVICE_IN_HOST_MEMORY);
    }
}
END_TEST

START_TEST(memory_that_was_only_reported_sends_weights_back) {
    gpu.true_memory_bytes = room_for(2);
    ASSERT_OK(OPEN(&cpu, &gpu));
    expect_homes("gpu gpu host host host host");
}
END_TEST

START_TEST(scratch_that_does_not_fit_is_planned_elsewhere) {
    gpu.bid.workspace_bytes = gpu.traits.memory_bytes + 1;
    ASSERT_OK(OPEN(&cpu, &gpu));
    tenon_tensor *x = variable("x", 2, 1);
    binary_into(TENON_OP_ADD, x, x, x);
    ASSERT_OK(make_plan());
    ck_assert_str_eq(steps(), "add@plain");
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("x"), "2 4");
}
END_TEST

START_TEST(a_later_buffer_joins_its_group) {
    gpu.op_nanoseconds[TENON_OP_ADD] = 5000;
    ASSERT_OK(OPEN(&cpu, &gpu));
    new_group("layer");
    tenon_tensor *w = weight("w", 2, 2);
    binary(TENON_OP_MATMUL, w, w);
    ASSERT_OK(make_plan());
    new_graph();
    tenon_tensor *cache = variable("cache", 2, 1);
    binary_into(TENON_OP_ADD, cache, cache, cache);
    ASSERT_OK(make_plan());
    ck_assert_str_eq(steps(), "add@gpu");
}
END_TEST

START_TEST(a_chain_needs_scratch_for_two_results) {
    ASSERT_OK(OPEN(&gpu));
    tenon_tensor *x = variable("x", SIDE, SIDE);
    for (int i = 0; i < 100; i++) {
        x = binary(TENON_OP_ADD, x, x);
    }
    ASSERT_OK(make_plan());
    ck_assert_uint_eq(device_report(0).memory_used, UINT64_C(3) * LAYER_BYTES);
}
END_TEST

static double seconds_to_plan_a_chain(int length, bool in_groups) {
    ASSERT_OK(OPEN(&cpu));
    tenon_tensor *x = variable("x", 1, 1), *sum = x;
    for (int i = 0; i < length; i++) {
        new_group(in_groups ? "own" : NULL);
        tenon_buffer *buffer;
        const tenon_buffer_config config = {sizeof config, .bytes = 4, .group = rig.group};
        ASSERT_OK(tenon_buffer_create(rig.context, &config, &buffer, &test_error));
        sum = binary(TENON_OP_ADD, sum, matrix_in(buffer, 1, 1, 0));
        tenon_buffer_destroy(buffer);
    }
    tenon_copy(rig.graph, sum, x);
    return time_plan();
}

START_TEST(many_groups_are_placed_in_linear_time) {
    double without = seconds_to_plan_a_chain(10000, false);
    ck_assert_double_lt(seconds_to_plan_a_chain(10000, true), 10 * without + 0.05);
}
END_TEST

TCase *budget_tests(void) {
    TCase *tests = rig_case("budgets");
    tcase_add_test(tests, a_model_spills_over_two_small_devices_and_the_cpu);
    tcase_add_test(tests, scratch_is_reserved_first);
    tcase_add_test(tests, placing_the_largest_graph_keeps_room_for_it);
    tcase_add_test(tests, the_list_orders_the_filling);
    tcase_add_test(tests, a_pin_brings_its_weights);
    tcase_add_test(tests, a_device_that_lacks_the_op_gets_no_weights);
    tcase_add_test(tests, an_option_caps_a_device);
    tcase_add_loop_test(tests, one_card_seen_twice_is_budgeted_once, 0, 2);
    tcase_add_test(tests, each_view_of_a_card_keeps_its_scratch);
    tcase_add_test(tests, shared_memory_comes_out_of_the_hosts);
    tcase_add_test(tests, a_report_says_whether_a_device_works_in_host_memory);
    tcase_add_test(tests, memory_that_was_only_reported_sends_weights_back);
    tcase_add_test(tests, scratch_that_does_not_fit_is_planned_elsewhere);
    tcase_add_test(tests, a_later_buffer_joins_its_group);
    tcase_add_test(tests, a_chain_needs_scratch_for_two_results);
    tcase_add_test(tests, many_groups_are_placed_in_linear_time);
    return tests;
}

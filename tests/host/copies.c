/* Weights that serve several devices, and devices that are opened again. */
#include "rig.h"

static const float WEIGHTS[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

/* In a group; wrapped or not. */
static void add_weight(bool is_wrapped) {
    new_group("layer");
    if (is_wrapped) {
        rig_buffer((tenon_buffer_config){.flags = TENON_BUFFER_CONSTANT,
                                         .bytes = sizeof WEIGHTS,
                                         .name = "w",
                                         .memory = (void *)WEIGHTS});
    } else {
        counting_buffer("w", TENON_BUFFER_CONSTANT, 16, 1);
    }
    new_group(NULL);
}

/* A new graph: the weight times x, or for TENON_OP_ADD its sum with x. */
static void use_weight(uint32_t op) {
    new_graph();
    bool multiplies = op == TENON_OP_MATMUL;
    tenon_tensor *w = matrix_in(buffer_named("w"), 2, 8, 0), *x = variable("x", 2, 1);
    binary_into(op, w, x, variable("y", multiplies ? 8 : 2, multiplies ? 1 : 8));
}

#define PRODUCTS "5 11 17 23 29 35 41 47"
#define SUMS "2 4 4 6 6 8 8 10 10 12 12 14 14 16 16 18"

static void expect_run(const char *wanted, const char *result) {
    ASSERT_OK(make_plan());
    ck_assert_str_eq(steps(), wanted);
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("y"), result);
}

/* In either order of planning, wrapped or not, and packed on both. */
START_TEST(each_device_has_the_weight_that_it_uses) {
    gpu.refuses[TENON_OP_ADD] = true;
    gpu.packs = cpu.packs = true;
    ASSERT_OK(OPEN(&cpu, &gpu));
    add_weight(_i / 2);
    for (int round = _i % 2; round < 4; round++) {
        use_weight(round % 2 ? TENON_OP_ADD : TENON_OP_MATMUL);
        expect_run(round % 2 ? "add@plain" : "matmul@gpu", round % 2 ? SUMS : PRODUCTS);
    }
    ck_assert_str_eq(tenon_buffer_home(buffer_named("w")), _i % 2 ? "host" : "gpu");
}
END_TEST

START_TEST(a_write_reaches_every_copy) {
    gpu.refuses[TENON_OP_ADD] = true;
    ASSERT_OK(OPEN(&cpu, &gpu));
    add_weight(false);
    use_weight(TENON_OP_ADD);
    expect_run("add@plain", SUMS);
    use_weight(TENON_OP_MATMUL);
    expect_run("matmul@gpu", PRODUCTS);
    ASSERT_OK(tenon_buffer_write(buffer_named("w"), 0, &(float){0}, 4, &test_error));
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("y"), "4 11 17 23 29 35 41 47");
}
END_TEST

START_TEST(graphs_that_are_placed_together_share_a_home) {
    gpu.refuses[TENON_OP_ADD] = true;
    ASSERT_OK(OPEN(&cpu, &gpu));
    add_weight(false);
    use_weight(TENON_OP_MATMUL);
    tenon_graph *graphs[] = {rig.graph, NULL};
    rig.graph = NULL;
    use_weight(TENON_OP_ADD);
    graphs[1] = rig.graph;
    ASSERT_OK(tenon_graph_place_together(graphs, 2, &test_error));
    tenon_graph_destroy(graphs[0]);
    ck_assert_str_eq(tenon_buffer_home(buffer_named("w")), "host");
}
END_TEST

static void multiply_columns(int64_t count, const char *wanted) {
    new_graph();
    tenon_tensor *w = matrix_in(buffer_named("w"), 2, 8, 0), *x = variable("x", 2, count);
    binary_into(TENON_OP_MATMUL, w, x, variable("y", 8, count));
    ASSERT_OK(make_plan());
    ck_assert_str_eq(steps(), wanted);
    ASSERT_OK(run_plan(NULL));
    ck_assert_int_eq(strncmp(values("y"), PRODUCTS, strlen(PRODUCTS)), 0);
}

/* Its 64 bytes take 64 ns or 6,400. The CPU keeps its packed copy meanwhile. */
START_TEST(a_spilled_weight_is_streamed_if_that_is_cheaper) {
    gpu.traits.link_bytes_per_second = _i == 2 ? 10000000 : 1000000000;
    cpu.packs = true;
    rig.config.options = "host.offload=0";
    ASSERT_OK(OPEN(&cpu, &gpu));
    add_weight(_i);
    multiply_columns(1, "matmul@plain");
    multiply_columns(8, _i == 2 ? "matmul@plain" : "w:host>gpu matmul@gpu");
    uint32_t packed_units = cpu.packed_units;
    multiply_columns(1, "matmul@plain");
    ck_assert(packed_units > 0 && cpu.packed_units == packed_units);
    tenon_step_report step = TENON_INIT(tenon_step_report);
    ASSERT_OK(tenon_plan_step(rig.plan, 0, &step));
    ck_assert(step.node->inputs[0]->flags & TENON_OPERAND_PACKED);
}
END_TEST

START_TEST(weights_leave_a_device_that_refused_their_segment) {
    gpu.takes_segments = true;
    gpu.spoiling_op = TENON_OP_MATMUL;
    ASSERT_OK(OPEN(&cpu, &gpu));
    add_weight(_i);
    for (int round = 0; round < 3; round++) {
        use_weight(TENON_OP_MATMUL);
        expect_run("matmul@plain", PRODUCTS);
        ck_assert_str_eq(tenon_buffer_home(buffer_named("w")), "host");
        ck_assert_uint_eq(gpu.devices[0].bytes_held, 0);
    }
    ck_assert_uint_eq(gpu.preparations, 2);
}
END_TEST

START_TEST(weights_leave_for_another_card_too) {
    gpu.takes_segments = true;
    gpu.spoiling_op = TENON_OP_MATMUL;
    ASSERT_OK(OPEN(&cpu, &gpu, &npu));
    add_weight(_i);
    use_weight(TENON_OP_MATMUL);
    ASSERT_OK(make_plan());
    ck_assert_ptr_nonnull(strstr(steps(), "matmul@npu"));
    ck_assert_uint_eq(gpu.devices[0].bytes_held, device_report(1).memory_used);
}
END_TEST

START_TEST(copies_on_the_host_keep_to_its_budget) {
    gpu.refuses[TENON_OP_ADD] = true;
    rig.config.options = "host.memory=10K";
    ASSERT_OK(OPEN(&cpu, &gpu));
    tenon_buffer *weights[8];
    for (int round = 0; round < 2; round++) {
        new_graph();
        tenon_tensor *x = variable("x", 2, 1);
        for (int i = 0; i < 8; i++) {
            weights[i] = round ? weights[i] : counting_buffer("w", TENON_BUFFER_CONSTANT, 1024, 1);
            tenon_tensor *w = matrix_in(weights[i], 2, round ? 1 : 512, 0);
            binary(round ? TENON_OP_ADD : TENON_OP_MATMUL, w, x);
        }
        ASSERT_OK(make_plan());
    }
    ck_assert_uint_gt(device_report(0).memory_used, 8 << 10);
    ck_assert_uint_lt(device_report(0).memory_used, 10 << 10);
}
END_TEST

/* The graphs are planned one by one, as a program written for ABI 1.0 does. */
START_TEST(a_cache_leaves_a_device_that_takes_only_prompts) {
    ASSERT_OK(OPEN(&cpu, &gpu));
    new_group("layer");
    tenon_buffer *cache = counting_buffer("cache", 0, 8, 1);
    new_group(NULL);
    for (int64_t tokens = 3; tokens > 0; tokens--) {
        gpu.refuses[TENON_OP_ATTENTION] = tokens < 3;
        new_graph();
        tenon_tensor *cells = matrix_in(cache, 2, 4, 0);
        tenon_graph_op(rig.graph, TENON_OP_ATTENTION, &TENON_INIT(tenon_attention_params),
                       (tenon_tensor *[]){variable("q", 2, tokens), cells, cells}, 3, NULL);
        ASSERT_OK(make_plan());
        ck_assert_str_eq(tenon_buffer_home(cache), tokens > 1 ? "gpu" : "host");
    }
    ck_assert_str_eq(steps(), "attention@plain");
    ck_assert_str_eq(values("cache"), "1 2 3 4 5 6 7 8");
}
END_TEST

static void run_on_gpu(bool is_wrapped) {
    gpu.takes_segments = gpu.packs = true;
    ASSERT_OK(OPEN(&cpu, &gpu));
    add_weight(is_wrapped);
    use_weight(TENON_OP_MATMUL);
    expect_run("matmul@gpu", PRODUCTS);
}

START_TEST(a_sound_device_opens_again_and_loses_nothing) {
    run_on_gpu(_i);
    ASSERT_OK(tenon_device_reopen(rig.context, 1, &test_error));
    ck_assert_int_eq(gpu.held, 1);
    ck_assert_str_eq(values("y"), PRODUCTS);
    ASSERT_OK(tenon_buffer_fill(buffer_named("y"), 0, 0, 32, &test_error));
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(steps(), "matmul@gpu");
    ck_assert_str_eq(values("y"), PRODUCTS);
}
END_TEST

START_TEST(what_a_lost_device_held_must_be_written_again) {
    run_on_gpu(true);
    gpu.is_lost = true;
    ASSERT_OK(tenon_device_reopen(rig.context, 1, &test_error));
    ASSERT_FAILS(tenon_buffer_read(buffer_named("y"), 0, &(float){0}, 4, &test_error),
                 TENON_DEVICE_FAILED, "\"y\" was lost");
    ASSERT_OK(tenon_buffer_fill(buffer_named("y"), 0, 0, 0, &test_error));
    ASSERT_FAILS(run_plan(NULL), TENON_DEVICE_FAILED, "\"x\" was lost");
    ASSERT_OK(tenon_buffer_write(buffer_named("x"), 0, WEIGHTS, 8, &test_error));
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(steps(), "matmul@gpu");
    ck_assert_str_eq(values("y"), PRODUCTS);
}
END_TEST

START_TEST(work_goes_elsewhere_until_the_device_opens) {
    run_on_gpu(false);
    gpu.open_status = TENON_DEVICE_FAILED;
    ASSERT_FAILS(tenon_device_reopen(rig.context, 1, &test_error), TENON_DEVICE_FAILED,
                 "gpu: its driver says no");
    ck_assert_int_eq(gpu.held, 0);
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(steps(), "matmul@plain");
    gpu.open_status = TENON_OK;
    ASSERT_OK(tenon_device_reopen(rig.context, 1, &test_error));
    use_weight(TENON_OP_MATMUL);
    expect_run("matmul@gpu", PRODUCTS);
    ASSERT_FAILS(tenon_device_reopen(rig.context, 2, &test_error), TENON_OUT_OF_RANGE,
                 "no device 2");
}
END_TEST

TCase *copy_tests(void) {
    TCase *tests = rig_case("copies");
    tcase_add_loop_test(tests, each_device_has_the_weight_that_it_uses, 0, 4);
    tcase_add_test(tests, a_write_reaches_every_copy);
    tcase_add_test(tests, graphs_that_are_placed_together_share_a_home);
    tcase_add_loop_test(tests, a_spilled_weight_is_streamed_if_that_is_cheaper, 0, 3);
    tcase_add_loop_test(tests, weights_leave_a_device_that_refused_their_segment, 0, 2);
    tcase_add_loop_test(tests, weights_leave_for_another_card_too, 0, 2);
    tcase_add_test(tests, copies_on_the_host_keep_to_its_budget);
    tcase_add_test(tests, a_cache_leaves_a_device_that_takes_only_prompts);
    tcase_add_loop_test(tests, a_sound_device_opens_again_and_loses_nothing, 0, 2);
    tcase_add_test(tests, what_a_lost_device_held_must_be_written_again);
    tcase_add_test(tests, work_goes_elsewhere_until_the_device_opens);
    return tests;
}

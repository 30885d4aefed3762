/* The environment variables, their API equivalents, and queries. */
#include "rig.h"

#include <stdlib.h>

/* Plans an add and then a matmul, which share nothing. */
static tenon_status plan_two_ops(void) {
    tenon_tensor *x = variable("x", 2, 1), *w = weight("w", 2, 2);
    binary(TENON_OP_ADD, x, x);
    tenon_tensor_name(binary(TENON_OP_MATMUL, w, w), "product");
    return make_plan();
}

static void expect_steps(const char *wanted) {
    ASSERT_OK(plan_two_ops());
    ck_assert_str_eq(steps(), wanted);
}

static const struct {
    const char *backend, *ops, *steps;
    uint32_t gpus_opened;
    bool npu_opened;
} CHOICES[] = {
    {"", "", "add@gpu:0 matmul@gpu:0", 7, true},
    {" , ", " ", "add@gpu:0 matmul@gpu:0", 7, true},
    {"cpu", "", "add@plain matmul@plain", 0, false},
    {"exact", "", "add@exact matmul@exact", 0, false},
    {"reference,gpu", "", "add@exact matmul@exact", 7, false},
    {"npu,gpu", "", "add@npu matmul@npu", 7, true},
    {" GPU : 1 , Cpu ", "", "add@gpu:1 matmul@gpu:1", 2, false},
    {"accelerator", "", "add@gpu:0 matmul@gpu:0", 7, true},
    {"-gpu", "", "add@npu matmul@npu", 0, true},
    {"-gpu:0", "", "add@gpu:1 matmul@gpu:1", 6, true},
    {"-accelerator", "", "add@plain matmul@plain", 0, false},
    {"", "MatMul = cpu", "add@gpu:0 matmul@plain", 7, true},
    {"cpu", "add=npu,add=reference", "add@npu matmul@plain", 0, true},
};

START_TEST(variables_choose_devices_and_leave_the_unlisted_closed) {
    gpu.device_count = 2;
    setenv("TENON_BACKEND", CHOICES[_i].backend, 1);
    setenv("TENON_OPS", CHOICES[_i].ops, 1);
    ASSERT_OK(OPEN(&cpu, &gpu, &npu, &reference));
    expect_steps(CHOICES[_i].steps);
    ck_assert_uint_eq(gpu.opened, CHOICES[_i].gpus_opened);
    ck_assert_uint_eq(npu.opened, CHOICES[_i].npu_opened);
    ck_assert_str_eq(rig.log, "");
}
END_TEST

static const struct {
    const char *variable, *value;
    tenon_status status;
    const char *message;
} MISTAKES[] = {
    {"TENON_BACKEND", "nonsense", TENON_NOT_FOUND, "\"nonsense\" (found: plain, gpu, npu)"},
    {"TENON_BACKEND", "cpu,npu", TENON_NOT_FOUND, "npu is not usable: its driver says no"},
    {"TENON_BACKEND", "gpu:2", TENON_NOT_FOUND, "gpu:2 is not usable: it has no such device"},
    {"TENON_BACKEND", "gpu:9", TENON_NOT_FOUND, "gpu:9 is not usable: there is no such device"},
    {"TENON_BACKEND", "gpu,-gpu", TENON_NOT_FOUND, "gpu is not usable: excluded"},
    {"TENON_BACKEND", "gpu:x", TENON_INVALID, "\"gpu:x\" is not NAME or NAME:NUMBER"},
    {"TENON_BACKEND", "-", TENON_INVALID, "is not NAME"},
    {"TENON_BACKEND", "cpu\ngpu", TENON_NOT_FOUND, "\"cpu gpu\""},
    {"TENON_OPS", "add=\033[1m", TENON_INVALID, "TENON_OPS holds the control character 0x1b"},
    {"TENON_OPS", "matmul", TENON_INVALID, "\"matmul\" is not OP=BACKEND"},
    {"TENON_OPS", "matmult=cpu", TENON_INVALID, "there is no op \"matmult\""},
    {"TENON_OPS", "add=npu", TENON_NOT_FOUND, "TENON_OPS: npu is not usable: its driver"},
    {"TENON_STRICT", "maybe", TENON_INVALID, "TENON_STRICT: \"maybe\""},
    {"TENON_THREADS", "0", TENON_INVALID, "TENON_THREADS: \"0\""},
    {"TENON_THREADS", "-2", TENON_INVALID, "TENON_THREADS: \"-2\""},
    {"TENON_THREADS", "4294967298", TENON_INVALID, "from 1 to 4096"},
    {"TENON_LOG", "loud", TENON_INVALID, "TENON_LOG: \"loud\""},
    {"TENON_OPTIONS", "memory=4G", TENON_INVALID, "\"memory\" is not NAME.KEY=VALUE"},
    {"TENON_OPTIONS", "gpu.memory=4X", TENON_INVALID, "gpu.memory is \"4X\", not a size"},
    {"TENON_OPTIONS", "host.cpus=many", TENON_INVALID, "host.cpus: \"many\""},
};

START_TEST(a_wrong_setting_is_an_error_with_its_reason) {
    gpu.device_count = 2;
    npu.open_status = TENON_NOT_FOUND;
    setenv(MISTAKES[_i].variable, MISTAKES[_i].value, 1);
    ASSERT_FAILS(OPEN(&cpu, &gpu, &npu), MISTAKES[_i].status, MISTAKES[_i].message);
}
END_TEST

static const char *const LISTS[] = {"TENON_BACKEND", "TENON_OPS", "TENON_OPTIONS",
                                    "TENON_PLUGIN_PATH"};

START_TEST(a_setting_has_a_limit_on_its_length) {
    char blanks[16384 + 2] = "";
    setenv(LISTS[_i], memset(blanks, ' ', 16384), 1);
    ASSERT_OK(OPEN(&cpu));
    setenv(LISTS[_i], memset(blanks, ' ', 16384 + 1), 1);
    ASSERT_FAILS(OPEN(&cpu), TENON_INVALID, "exceeds the limit of 16384 bytes");
}
END_TEST

START_TEST(the_api_wins) {
    const char *const variables[] = {"TENON_BACKEND", "TENON_OPS",        "TENON_STRICT",
                                     "TENON_THREADS", "TENON_OPTIONS",    "TENON_LOG",
                                     "TENON_CPU_ISA", "TENON_PLUGIN_PATH"};
    for (size_t i = 0; i < sizeof variables / sizeof variables[0]; i++) {
        setenv(variables[i], "nonsense", 1);
    }
    rig.config.backend = "npu";
    rig.config.ops = rig.config.plugin_path = "";
    rig.config.strict = -1;
    rig.config.threads = 3;
    rig.config.options = "host.cpus=4";
    rig.config.log_level = TENON_LOG_WARNING;
    rig.config.cpu_isa = "small";
    cpu.option_key = "isa";
    npu.refuses[TENON_OP_ADD] = true;
    ASSERT_OK(OPEN(&cpu, &gpu, &npu));
    expect_steps("add@plain matmul@npu");
    ck_assert_uint_eq(tenon_context_threads(rig.context), 3);
    ck_assert_str_eq(cpu.option_value, "small");
    ck_assert_str_eq(rig.log, "");
}
END_TEST

START_TEST(a_fallback_warns_once_and_only_of_heavy_ops) {
    gpu.refuses[TENON_OP_ADD] = gpu.refuses[TENON_OP_MATMUL] = cpu.refuses[TENON_OP_MATMUL] = true;
    rig.config.backend = "gpu";
    ASSERT_OK(OPEN(&reference, &cpu, &gpu));
    expect_steps("add@plain matmul@exact");
    ASSERT_OK(make_plan());
    ck_assert_str_eq(rig.log, "2 matmul \"product\" falls back to exact: plain: it lacks the op; "
                              "gpu: it lacks the op\n");
}
END_TEST

START_TEST(strict_forbids_a_fallback) {
    setenv("TENON_STRICT", "1", 1);
    gpu.refuses[TENON_OP_ADD] = true;
    ASSERT_OK(OPEN(&cpu, &gpu));
    expect_steps("add@plain matmul@gpu"); /* a choice by cost is not one */
    *(_i ? &rig.config.backend : &rig.config.ops) = _i ? "gpu" : "add=gpu";
    ASSERT_OK(OPEN(&cpu, &gpu));
    ASSERT_FAILS(plan_two_ops(), TENON_UNSUPPORTED,
                 "add \"#0\" falls back to plain, which TENON_STRICT forbids: gpu: it lacks");
}
END_TEST

START_TEST(a_context_without_plugins_says_so) {
    ASSERT_OK(OPEN(NULL));
    ASSERT_FAILS(plan_two_ops(), TENON_UNSUPPORTED, "no plugin is in use");
}
END_TEST

START_TEST(a_software_device_never_wins_by_cost) {
    gpu.device_count = 2;
    gpu.emulated_devices = 3;
    ASSERT_OK(OPEN(&cpu, &gpu));
    expect_steps("add@plain matmul@plain");
    ck_assert(tenon_context_device_count(rig.context) == 1 && gpu.held == 0);
    ck_assert(!gpu.host->wants_software(gpu.host, 0));
    rig.config.options = "host.software=1";
    ASSERT_OK(OPEN(&cpu, &gpu));
    ck_assert_uint_eq(tenon_context_device_count(rig.context), 3);
    expect_steps("add@plain matmul@plain");
    rig.config.options = NULL;
    rig.config.backend = "gpu";
    ASSERT_OK(OPEN(&cpu, &gpu));
    expect_steps("add@gpu:0 matmul@gpu:0");
    rig.config.backend = "accelerator";
    ASSERT_OK(OPEN(&cpu, &gpu, &npu));
    expect_steps("add@npu matmul@npu");
}
END_TEST

START_TEST(threads_are_capped_at_the_cpus) {
    setenv("TENON_OPTIONS", "host.cpus=6", 1);
    ASSERT_OK(OPEN(&cpu));
    ck_assert_uint_eq(tenon_context_threads(rig.context), 6);
    setenv("TENON_THREADS", "16", 1);
    ASSERT_OK(OPEN(&cpu));
    ck_assert_uint_eq(tenon_context_threads(rig.context), 6);
    setenv("TENON_THREADS", " 2 ", 1);
    cpu.bid.thread_workspace_bytes = 100;
    ASSERT_OK(OPEN(&cpu));
    ASSERT_OK(plan_two_ops());
    const uint32_t asked[] = {0, 5, 9}, given[] = {2, 5, 6};
    for (int i = 0; i < 3; i++) {
        ASSERT_OK(run_plan(&(tenon_run_config){sizeof(tenon_run_config), .threads = asked[i]}));
        ck_assert_uint_eq(cpu.threads, given[i]);
    }
}
END_TEST

START_TEST(options_reach_their_plugins) {
    setenv("TENON_OPTIONS", "gpu.mode=a,gpu.mode=b, accelerator.mode=c,gpu.mood=d", 1);
    setenv("TENON_CPU_ISA", "avx2", 1);
    setenv("TENON_BACKEND", "-absent", 1);
    gpu.option_key = npu.option_key = "mode";
    cpu.option_key = "isa";
    ASSERT_OK(OPEN(&cpu, &gpu, &npu));
    ck_assert_str_eq(gpu.option_value, "b");
    ck_assert_str_eq(npu.option_value, "c");
    ck_assert_str_eq(cpu.option_value, "avx2");
    ck_assert_str_eq(rig.log, "2 TENON_BACKEND: there is no \"absent\" to exclude\n"
                              "2 no open device uses the option gpu.mood\n");
    gpu.open_status = TENON_INVALID;
    ASSERT_FAILS(OPEN(&cpu, &gpu), TENON_INVALID, "gpu: its driver says no");
}
END_TEST

START_TEST(the_log_level_filters_messages) {
    const char *const levels[] = {"off", "", "INFO", "1"};
    const char *const logs[] = {"", "2 plain: note\n", "2 plain: note\n3 plain: detail\n", ""};
    setenv("TENON_LOG", levels[_i], 1);
    ASSERT_OK(OPEN(&cpu));
    rig.log[0] = '\0';
    cpu.host->log(cpu.host, TENON_LOG_WARNING, "note");
    cpu.host->log(cpu.host, TENON_LOG_INFO, "detail");
    ck_assert_str_eq(rig.log, logs[_i]);
}
END_TEST

START_TEST(a_custom_op_is_pinned_by_its_name) {
    rig.config.ops = "acme.fill=npu";
    ASSERT_OK(OPEN(&gpu, &npu));
    float value = 7;
    tenon_custom_params params = {sizeof params, sizeof value, "acme.fill", &value};
    tenon_graph_op(rig.graph, TENON_OP_CUSTOM, &params, NULL, 0, variable("a", 2, 1));
    params.name = "acme.other";
    value = 8;
    tenon_graph_op(rig.graph, TENON_OP_CUSTOM, &params, NULL, 0, variable("b", 1, 1));
    ASSERT_OK(make_plan());
    ck_assert_str_eq(steps(), "custom@npu custom@gpu");
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("a"), "7 7");
    ck_assert_str_eq(values("b"), "8");
}
END_TEST

START_TEST(a_lone_node_can_be_asked_about) {
    gpu.refuses[TENON_OP_MUL] = true;
    ASSERT_OK(OPEN(&cpu, &gpu, &npu));
    tenon_operand x = tenon_dense(TENON_TYPE_F32, 4, 2, 1, 1), y = x;
    const tenon_operand *inputs[] = {&x, &y};
    tenon_node node = {sizeof node, TENON_OP_MUL, .inputs = inputs, .input_count = 2};
    tenon_bid bid = TENON_INIT(tenon_bid);
    uint32_t device = 0;
    ASSERT_OK(tenon_context_query(rig.context, &node, &device, &bid, &test_error));
    ck_assert(device == 2 && bid.nanoseconds == 200);
    tenon_bid unsized = {0};
    ASSERT_FAILS(tenon_context_query(rig.context, &node, &device, &unsized, &test_error),
                 TENON_INVALID, "size of a tenon_bid");
    ASSERT_FAILS(tenon_device_query(rig.context, 0, &node, &unsized, &test_error), TENON_INVALID,
                 "size of a tenon_bid");
    ASSERT_FAILS(tenon_device_query(rig.context, 1, &node, &bid, &test_error), TENON_UNSUPPORTED,
                 "it lacks the op");
    ASSERT_FAILS(tenon_device_query(rig.context, 3, &node, &bid, &test_error), TENON_OUT_OF_RANGE,
                 "no device 3");
    cpu.refuses[TENON_OP_MUL] = npu.refuses[TENON_OP_MUL] = true;
    node.output = &y;
    ASSERT_FAILS(tenon_context_query(rig.context, &node, &device, &bid, &test_error),
                 TENON_UNSUPPORTED, "no selected device runs it: plain: it lacks the op; gpu:");
    node.output = NULL;
    y.shape[0] = 3;
    ASSERT_FAILS(tenon_device_query(rig.context, 0, &node, &bid, &test_error), TENON_INVALID,
                 "does not repeat");
    x.shape[0] = 0;
    ASSERT_OK(tenon_device_query(rig.context, 1, &node, &bid, &test_error));
    ck_assert_uint_eq(bid.nanoseconds, 0);
}
END_TEST

TCase *selection_tests(void) {
    TCase *tests = rig_case("selection");
    tcase_add_loop_test(tests, variables_choose_devices_and_leave_the_unlisted_closed, 0,
                        sizeof CHOICES / sizeof CHOICES[0]);
    tcase_add_loop_test(tests, a_wrong_setting_is_an_error_with_its_reason, 0,
                        sizeof MISTAKES / sizeof MISTAKES[0]);
    tcase_add_loop_test(tests, a_setting_has_a_limit_on_its_length, 0,
                        sizeof LISTS / sizeof LISTS[0]);
    tcase_add_test(tests, the_api_wins);
    tcase_add_test(tests, a_fallback_warns_once_and_only_of_heavy_ops);
    tcase_add_loop_test(tests, strict_forbids_a_fallback, 0, 2);
    tcase_add_test(tests, a_context_without_plugins_says_so);
    tcase_add_test(tests, a_software_device_never_wins_by_cost);
    tcase_add_test(tests, threads_are_capped_at_the_cpus);
    tcase_add_test(tests, options_reach_their_plugins);
    tcase_add_loop_test(tests, the_log_level_filters_messages, 0, 4);
    tcase_add_test(tests, a_custom_op_is_pinned_by_its_name);
    tcase_add_test(tests, a_lone_node_can_be_asked_about);
    return tests;
}

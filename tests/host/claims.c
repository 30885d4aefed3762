/* Bids for several nodes. */
#include "rig.h"

#include <math.h>
#include <stdlib.h>

/* A matmul, and the add that takes its result. */
static uint32_t match_pair(void *device, const tenon_segment *claim, uint64_t *inner) {
    (void)device;
    const tenon_node *last = claim->nodes[claim->node_count - 1];
    if (claim->node_count == 1) {
        return last->op == TENON_OP_MATMUL ? TENON_CLAIM_OPEN : 0;
    }
    *inner = 1;
    return last->op == TENON_OP_ADD && last->inputs[0] == claim->nodes[0]->output
               ? TENON_CLAIM_WHOLE
               : 0;
}

/* `npu` takes such pairs and nothing else. */
static void open_with_pairs(void) {
    npu.takes_segments = true;
    npu.match = match_pair;
    npu.traits.memory_bytes = 0;
    memset(npu.refuses, true, sizeof npu.refuses);
    ASSERT_OK(OPEN(&cpu, &npu));
}

static tenon_tensor *product(void) {
    tenon_tensor *w = weight("w", 2, 2);
    return binary(TENON_OP_MATMUL, w, variable("x", 2, 1));
}

static void add_pair(void) {
    tenon_tensor *sum = product(), *b = variable("b", 2, 1);
    binary_into(TENON_OP_ADD, sum, b, variable("y", 2, 1));
}

static void expect_plan(const char *wanted, const char *result) {
    ASSERT_OK(make_plan());
    ck_assert_str_eq(steps(), wanted);
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("y"), result);
}

START_TEST(a_claim_competes_with_the_sum_of_its_nodes) {
    npu.claim_bid.nanoseconds = _i ? 2001 : 1999;
    open_with_pairs();
    add_pair();
    expect_plan(_i ? "matmul@plain add@plain" : "matmul@npu add@npu", "6 13");
    tenon_step_report step = TENON_INIT(tenon_step_report);
    ASSERT_OK(tenon_plan_step(rig.plan, 0, &step));
    ck_assert_uint_eq(step.claim_length, _i ? 1 : 2);
    ck_assert_uint_eq(step.nanoseconds, 1000);
}
END_TEST

START_TEST(a_listed_device_gets_its_claim_at_any_cost) {
    npu.claim_bid.nanoseconds = 1000000;
    rig.config.backend = "npu";
    rig.config.strict = 1;
    open_with_pairs();
    add_pair();
    expect_plan("matmul@npu add@npu", "6 13");
}
END_TEST

START_TEST(other_nodes_go_before_or_after_a_claim) {
    open_with_pairs();
    tenon_tensor *sum = product(), *b = variable("b", 2, 1);
    tenon_copy(rig.graph, b, variable("z", 2, 1));
    tenon_tensor *square = binary(TENON_OP_MUL, b, b);
    binary_into(TENON_OP_ADD, sum, square, variable("y", 2, 1));
    expect_plan("mul@plain matmul@npu add@npu copy@plain", "6 15");
    tenon_step_report step = TENON_INIT(tenon_step_report);
    ASSERT_OK(tenon_plan_step(rig.plan, 3, &step));
    ck_assert_uint_eq(step.node_index, 1);
}
END_TEST

START_TEST(no_inner_value_escapes) {
    open_with_pairs();
    tenon_tensor *sum = product(), *b = variable("b", 2, 1);
    binary_into(TENON_OP_MUL, binary(TENON_OP_ADD, sum, b), sum, variable("y", 2, 1));
    expect_plan("matmul@plain add@plain mul@plain", "30 143");
}
END_TEST

/* The mul overwrites what the matmul reads, and the add reads that. */
START_TEST(a_node_that_must_come_between_prevents_a_claim) {
    open_with_pairs();
    tenon_tensor *w = weight("w", 2, 2), *x = variable("x", 2, 1);
    tenon_tensor *sum = binary(TENON_OP_MATMUL, w, x);
    binary_into(TENON_OP_MUL, x, x, x);
    binary_into(TENON_OP_ADD, sum, x, variable("y", 2, 1));
    expect_plan("matmul@plain mul@plain add@plain", "6 15");
}
END_TEST

START_TEST(the_first_run_s_cost_is_shared_among_the_runs) {
    npu.claim_bid.first_nanoseconds = 20000;
    open_with_pairs();
    add_pair();
    tenon_graph_expect(rig.graph, &(tenon_usage){sizeof(tenon_usage), .runs = _i ? 9 : 11});
    expect_plan(_i ? "matmul@plain add@plain" : "matmul@npu add@npu", "6 13");
}
END_TEST

static const struct {
    uint32_t stated;
    bool is_taken;
    const char *options;
} PRECISIONS[] = {{4, false, ""},
                  {4, true, "host.precision=4"},
                  {0, true, ""},
                  {0, false, "host.precision=11"},
                  {11, true, "host.precision=11"}};

START_TEST(the_application_limits_the_precision) {
    cpu.bid.precision = 24;
    gpu.bid.precision = npu.claim_bid.precision = PRECISIONS[_i].stated;
    rig.config.options = PRECISIONS[_i].options;
    open_with_pairs();
    add_pair();
    expect_plan(PRECISIONS[_i].is_taken ? "matmul@npu add@npu" : "matmul@plain add@plain", "6 13");
    ASSERT_OK(OPEN(&cpu, &gpu));
    add_pair();
    ASSERT_OK(make_plan());
    ck_assert_int_eq(strstr(steps(), "matmul@gpu") != NULL, PRECISIONS[_i].is_taken);
}
END_TEST

START_TEST(a_lazy_plan_is_prepared_when_it_runs) {
    rig.config.options = "host.lazy=1";
    open_with_pairs();
    add_pair();
    ASSERT_OK(make_plan());
    ck_assert_str_eq(steps(), "matmul@npu add@npu");
    ck_assert_uint_eq(npu.preparations, 0);
    ASSERT_OK(run_plan(NULL));
    ASSERT_OK(run_plan(NULL));
    ck_assert_str_eq(values("y"), "6 13");
    ck_assert_uint_eq(npu.preparations, 1);
}
END_TEST

static uint8_t identity[16];

static uint32_t match_and_identify(void *device, const tenon_segment *claim, uint64_t *inner) {
    const tenon_node *node = claim->nodes[0];
    if (node->op == TENON_OP_MATMUL) {
        ck_assert(!npu.host->identify(npu.host, node->inputs[1], identity));
        ck_assert(npu.host->identify(npu.host, node->inputs[0], identity));
    }
    return match_pair(device, claim, inner);
}

START_TEST(an_identity_follows_the_contents_alone) {
    uint8_t first[sizeof identity];
    for (int round = 0; round < 2; round++) {
        open_with_pairs();
        npu.match = match_and_identify;
        memcpy(first, identity, sizeof first);
        add_pair();
        ASSERT_OK(make_plan());
    }
    ck_assert_mem_eq(first, identity, sizeof first);
    ASSERT_OK(tenon_buffer_write(buffer_named("w"), 12, &(float){5}, 4, &test_error));
    ASSERT_OK(run_plan(NULL));
    ck_assert_mem_ne(first, identity, sizeof first);
    ck_assert_str_eq(values("y"), "6 15");
}
END_TEST

/* Half the nodes make results that the other half then sum, so all are alive at once. */
static double seconds_to_plan(uint32_t node_count) {
    new_graph();
    tenon_tensor *w = weight("w", 2, 2), *x = variable("x", 2, 1), *sum = x;
    tenon_tensor **results = calloc(node_count / 2, sizeof *results);
    for (uint32_t i = 0; i < node_count / 2; i++) {
        results[i] = binary(TENON_OP_MATMUL, w, x);
    }
    for (uint32_t i = 0; i < node_count / 2; i++) {
        sum = binary(TENON_OP_ADD, results[i * 7 % (node_count / 2)], sum);
    }
    free(results);
    double first = time_plan();
    return fmin(first, time_plan());
}

/* Linear work would be 5 times, and quadratic 25. Both graphs outgrow the caches, within which a
 * node is planned several times as fast. */
START_TEST(planning_takes_linear_time) {
    gpu.takes_segments = true;
    gpu.match = match_pair;
    ASSERT_OK(OPEN(&cpu, &gpu));
    double small = seconds_to_plan(50000);
    ck_assert_double_lt(seconds_to_plan(250000), 15 * small);
}
END_TEST

TCase *claim_tests(void) {
    TCase *tests = rig_case("claims");
    tcase_add_loop_test(tests, a_claim_competes_with_the_sum_of_its_nodes, 0, 2);
    tcase_add_test(tests, a_listed_device_gets_its_claim_at_any_cost);
    tcase_add_test(tests, other_nodes_go_before_or_after_a_claim);
    tcase_add_test(tests, no_inner_value_escapes);
    tcase_add_test(tests, a_node_that_must_come_between_prevents_a_claim);
    tcase_add_loop_test(tests, the_first_run_s_cost_is_shared_among_the_runs, 0, 2);
    tcase_add_loop_test(tests, the_application_limits_the_precision, 0,
                        sizeof PRECISIONS / sizeof *PRECISIONS);
    tcase_add_test(tests, a_lazy_plan_is_prepared_when_it_runs);
    tcase_add_test(tests, an_identity_follows_the_contents_alone);
    tcase_add_test(tests, planning_takes_linear_time);
    return tests;
}

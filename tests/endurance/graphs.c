/* Random graphs on random machines: against the reference, and with each thing failing in turn.
 * TENON_TEST_SEED is the first seed, and TENON_TEST_SEEDS how many each test takes. */
#include "cards.h"
#include "support/suite.h"
#include "trial.h"

#include <inttypes.h>
#include <stdlib.h>

enum { USUAL_SEEDS = 100, NODES = 24, NODES_WITH_FAULTS = 5 };

static struct trial trial;

static uint64_t setting(const char *name, uint64_t usual) {
    const char *text = getenv(name);
    return text && *text ? strtoull(text, NULL, 10) : usual;
}

/* What the plans held, so that the test cannot come to miss what it is for. */
struct variety {
    uint32_t fused, packed, in_place, staged, between_cards, split;
    bool ops[TENON_OP_LIMIT], weight_types[TENON_TYPE_LIMIT];
};

static void note_fusion(void *user, const tenon_timing *timing) {
    ((struct variety *)user)->fused += timing->node_count > 1 && strstr(timing->device, "cpu");
}

static void note_variety(struct variety *seen) {
    const tenon_run_config profile = {sizeof profile, .valid_length = CELLS, .timed = note_fusion,
                                      .timed_user = seen};
    ASSERT_OK(tenon_plan_run(trial.plan, &profile, &test_error));
    tenon_stream_wait(trial.stream, NULL); /* its inputs are whatever the story left */
    uint32_t devices = 0;
    tenon_step_report step = TENON_INIT(tenon_step_report);
    for (uint32_t i = 0; tenon_plan_step(trial.plan, i, &step) == TENON_OK; i++) {
        if (!step.node) {
            seen->staged += strcmp(step.from, step.to) == 0;
            seen->between_cards += strcmp(step.from, step.to) != 0 && strstr(step.from, "card") &&
                                   strstr(step.to, "card");
            continue;
        }
        devices |= 1u << step.device;
        seen->ops[step.node->op] = true;
        if (step.node->input_count > 0) {
            const tenon_operand *x = step.node->inputs[0];
            seen->packed += (x->flags & TENON_OPERAND_PACKED) != 0;
            seen->in_place += tenon_overlap(x, step.node->output);
            seen->weight_types[x->type] |= step.node->op == TENON_OP_MATMUL;
        }
    }
    seen->split += __builtin_popcount(devices) >= 3;
}

static int count_true(const bool *flags, size_t count) {
    int sum = 0;
    while (count > 0) {
        sum += flags[--count];
    }
    return sum;
}

START_TEST(results_are_the_references_however_a_graph_is_split) {
    uint64_t first = setting("TENON_TEST_SEED", 1),
             count = setting("TENON_TEST_SEEDS", USUAL_SEEDS);
    struct variety seen = {0};
    for (uint64_t seed = first; seed - first < count; seed++) {
        fprintf(stderr, "seed %" PRIu64 "\r", seed); /* in case of a crash */
        trial_prepare(&trial, seed, NODES);
        struct story story = trial_story(&trial);
        story_tell(&story);
        note_variety(&seen);
        story.end(&trial);
        program_destroy(trial.program);
    }
    int ops = count_true(seen.ops, TENON_OP_LIMIT);
    int types = count_true(seen.weight_types, TENON_TYPE_LIMIT);
    printf("%" PRIu64 " graphs, %u on 3 devices or more: %d ops, %d weight types, %u fused groups, "
           "%u packed weights, %u nodes in place, %u staged inputs, %u copies between cards\n",
           count, seen.split, ops, types, seen.fused, seen.packed, seen.in_place, seen.staged,
           seen.between_cards);
    if (count >= USUAL_SEEDS) {
        ck_assert(seen.split > count / 2 && ops >= 40 && types >= 12);
        ck_assert(seen.fused && seen.packed && seen.in_place && seen.staged && seen.between_cards);
    }
}
END_TEST

static const struct fault faults[] = {
    {ALLOCATIONS, .status = TENON_NO_MEMORY}, {ALLOCATIONS, TENON_NO_MEMORY, .persists = true},
    {CALLS, .status = TENON_DEVICE_FAILED},   {CALLS, TENON_DEVICE_FAILED, .persists = true},
    {CALLS, .status = TENON_NO_MEMORY},       {CALLS, TENON_NO_MEMORY, .persists = true},
};

START_TEST(each_allocation_and_each_plugin_call_may_fail) {
    uint64_t first = setting("TENON_TEST_SEED", 1), count = setting("TENON_TEST_SEEDS", 1);
    for (uint64_t seed = first; seed - first < count; seed++) {
        fprintf(stderr, "seed %" PRIu64 "\r", seed);
        trial_prepare(&trial, seed, NODES_WITH_FAULTS);
        struct story story = trial_story(&trial);
        story_fail_each(&story, faults[_i]);
        program_destroy(trial.program);
    }
}
END_TEST

static TCase *random_tests(void) {
    TCase *tests = tcase_create("random");
    tcase_add_checked_fixture(tests, kernels_open, NULL);
    tcase_add_test(tests, results_are_the_references_however_a_graph_is_split);
    return tests;
}

static TCase *fault_tests(void) {
    TCase *tests = tcase_create("faults");
    tcase_add_checked_fixture(tests, kernels_open, NULL);
    tcase_add_loop_test(tests, each_allocation_and_each_plugin_call_may_fail, 0,
                        sizeof faults / sizeof *faults);
    return tests;
}

int main(void) {
    return run_suite("graphs", (TCase * (*const[])(void)){random_tests, fault_tests, NULL});
}

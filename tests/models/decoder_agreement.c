/* The CPU plugin's logits: near the reference's on every tier, whether a prompt comes whole or
 * token by token, and the same to the bit on any number of threads and, where it says so, for any
 * batch. */
#include "support/tiers.h"
#include "tiny_model.h"

#include <stdbool.h>

#define F32_BOUND 1e-4
#define F16_BOUND 3e-3
#define QUANTIZED_BOUND 0.04

static const struct {
    const char *architecture, *weights, *cache;
    double bound;
} models[] = {
    {"llama", "f32", "f32", F32_BOUND},          {"qwen2", "f32", "f32", F32_BOUND},
    {"qwen3", "f32", "f32", F32_BOUND},          {"gpt2", "f32", "f32", F32_BOUND},
    {"llama", "f32", "f16", F16_BOUND},          {"llama", "f16", "f16", F16_BOUND},
    {"llama", "bf16", "f16", F16_BOUND},         {"llama", "q4_0", "f16", QUANTIZED_BOUND},
    {"llama", "q5_0", "f16", QUANTIZED_BOUND},   {"llama", "q8_0", "q8_0", QUANTIZED_BOUND},
    {"llama", "q4_K_M", "f16", QUANTIZED_BOUND}, {"qwen2", "q4_K", "f16", QUANTIZED_BOUND},
    {"qwen3", "q6_K", "f16", QUANTIZED_BOUND},   {"gpt2", "q8_0", "f16", QUANTIZED_BOUND},
    {"qwen35moe", "f32", "f32", F32_BOUND},      {"gemma4", "f32", "f32", F32_BOUND},
    {"gpt-oss", "f32", "f32", F32_BOUND},
};

/* One model of each, on the best tier; `tenon check` holds the other tiers to the same types. */
static const char *const other_types[] = {
    "q4_1",   "q5_1",  "q8_1",    "q2_K",  "q3_K",   "q5_K",   "q8_K",  "iq1_s", "iq1_m", "iq2_xxs",
    "iq2_xs", "iq2_s", "iq3_xxs", "iq3_s", "iq4_nl", "iq4_xs", "tq1_0", "tq2_0", "mxfp4", "nvfp4",
};

static const uint32_t more_threads[] = {2, 3, 8};

static float wanted[LOGIT_COUNT], on_one_thread[LOGIT_COUNT], got[LOGIT_COUNT];

static void assert_claims_same_bits(const tiny *t) {
    tenon_device_report device = TENON_INIT(tenon_device_report);
    for (uint32_t i = 0; device.role != TENON_ROLE_CPU; i++) {
        ck_assert_int_eq(tenon_context_device(t->context, i, &device), TENON_OK);
    }
    ck_assert(device.flags & TENON_DEVICE_SAME_BITS);
}

static void check_tier(const char *tier, tenon_sequence_config config, double bound) {
    tiny t;
    ASSERT_OK(tiny_load(&t, "cpu", tier));
    tier = tier ? tier : "the best tier";
    config.threads = 1;
    tiny_logits(&t, config, 1, on_one_thread);
    double error = relative_error(on_one_thread, wanted, LOGIT_COUNT);
    ck_assert_msg(error < bound, "%s, batch %u: an error of %g", tier, config.batch, error);
    for (int i = 0; i < (int)COUNT(more_threads); i++) {
        config.threads = more_threads[i];
        tiny_logits(&t, config, 1, got);
        ck_assert_msg(have_same_bits(got, on_one_thread, PROMPT_LENGTH),
                      "%s, batch %u: %u threads differ from 1", tier, config.batch, config.threads);
    }
    assert_claims_same_bits(&t);
    if (config.batch > 1) {
        for (config.batch = 1; config.batch < 20; config.batch = 4 * config.batch - 1) {
            tiny_logits(&t, config, 1, got);
            ck_assert_msg(have_same_bits(got, on_one_thread, PROMPT_LENGTH),
                          "%s: batches of %u differ from the whole", tier, config.batch);
        }
    }
    tiny_close(&t);
}

static void ask_the_reference(const char *architecture, const char *weights,
                              tenon_sequence_config config) {
    tiny_make(architecture, weights);
    tiny t;
    ASSERT_OK(tiny_load(&t, "reference", NULL));
    tiny_logits(&t, config, 1, wanted);
    tiny_close(&t);
}

START_TEST(agrees_with_the_reference_and_itself) {
    tenon_sequence_config config = {.key_type = models[_i].cache, .value_type = models[_i].cache};
    ask_the_reference(models[_i].architecture, models[_i].weights, config);
    const char *tiers[MOST_TIERS];
    for (int i = 0, count = list_tiers(tiers); i < count; i++) {
        config.batch = PROMPT_LENGTH;
        check_tier(tiers[i], config, models[_i].bound);
        config.batch = 1;
        check_tier(tiers[i], config, models[_i].bound);
    }
}
END_TEST

START_TEST(agrees_in_every_other_type) {
    ask_the_reference("llama", other_types[_i], (tenon_sequence_config){0});
    tiny t;
    ASSERT_OK(tiny_load(&t, "cpu", NULL));
    for (uint32_t batch = 1; batch <= PROMPT_LENGTH; batch += PROMPT_LENGTH - 1) {
        tiny_logits(&t, (tenon_sequence_config){.batch = batch}, 1, got);
        double error = relative_error(got, wanted, LOGIT_COUNT);
        ck_assert_msg(error < QUANTIZED_BOUND, "%s, batch %u: an error of %g", other_types[_i],
                      batch, error);
    }
    tiny_close(&t);
}
END_TEST

START_TEST(leaves_nothing_to_the_reference) {
    tiny_make(models[_i].architecture, models[_i].weights);
    tiny t;
    tenon_sequence *sequence;
    ASSERT_OK(tiny_load(&t, NULL, NULL));
    ASSERT_OK(tenon_sequence_create(t.model, NULL, &sequence, &test_error));
    for (uint32_t tokens = 1; tokens <= 256; tokens *= 16) {
        const tenon_plan *plan;
        ASSERT_OK(tenon_sequence_plan(sequence, tokens, 1, &plan, &test_error));
        for (uint32_t i = 0; i < tenon_plan_step_count(plan); i++) {
            tenon_step_report step = TENON_INIT(tenon_step_report);
            tenon_device_report device = TENON_INIT(tenon_device_report);
            ck_assert_int_eq(tenon_plan_step(plan, i, &step), TENON_OK);
            ck_assert_int_eq(tenon_context_device(t.context, step.device, &device), TENON_OK);
            ck_assert_msg(!step.node || device.role != TENON_ROLE_REFERENCE, "%s", step.name);
        }
    }
    tenon_sequence_destroy(sequence);
    tiny_close(&t);
}
END_TEST

static TCase *agreement(void) {
    TCase *tests = scratch_case("agreement");
    add_sweep(tests, agrees_with_the_reference_and_itself, COUNT(models));
    add_sweep(tests, agrees_in_every_other_type, COUNT(other_types));
    tcase_add_loop_test(tests, leaves_nothing_to_the_reference, 0, COUNT(models));
    return tests;
}

int main(void) {
    return run_suite("decoder agreement", (TCase * (*const[])(void)){agreement, NULL});
}

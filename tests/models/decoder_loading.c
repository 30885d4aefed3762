/* Loading: whatever a file holds is used, or refused by name. */
#include "tiny_model.h"

static tiny t;

static const struct {
    const char *architecture;
    tiny_edit edit;
    tenon_status status;
    const char *message;
} refused[] = {
    /* clang-format off */
    {"llama", {"general.architecture", .text = "mamba"}, TENON_UNSUPPORTED,
     "unknown architecture 'mamba'; Tenon runs llama, qwen2, qwen3, qwen3moe"},
    {"llama", {.dropped = "general.architecture"}, TENON_BAD_FILE, "general.architecture"},
    {"llama", {"general.architecture", .text = "clip"}, TENON_BAD_FILE, "an mmproj file"},
    {"llama", {"general.type", .text = "adapter"}, TENON_BAD_FILE, "a LoRA adapter"},

    {"llama", {"llama.expert_count", .number = 8}, TENON_UNSUPPORTED, "llama.expert_count"},
    {"llama", {"llama.logit_scale", .number = 0.5}, TENON_UNSUPPORTED, "llama.logit_scale"},
    {"llama", {"llama.attention.causal", .number = 0}, TENON_UNSUPPORTED, "attention.causal"},
    {"llama", {"llama.rope.scaling.type", .text = "longrope"}, TENON_UNSUPPORTED, "'longrope'"},
    {"qwen2", {"qwen2.attention.sliding_window", .number = 8}, TENON_UNSUPPORTED, "sliding_window"},
    {"gpt2", {"gpt2.rope.freq_base", .number = 100}, TENON_UNSUPPORTED, "gpt2.rope.freq_base"},

    {"llama", {.dropped = "llama.block_count"}, TENON_BAD_FILE, "llama.block_count is missing"},
    {"gpt2", {.dropped = "gpt2.attention.layer_norm_epsilon"}, TENON_BAD_FILE, "epsilon is missing"},
    {"llama", {"llama.block_count", .number = 4e9}, TENON_BAD_FILE, "beyond the limit of 16777216"},
    {"llama", {"llama.block_count", .number = 1025}, TENON_BAD_FILE, "block_count is 1025, beyond the limit of 1024"},
    {"llama", {"llama.block_count", .text = "2"}, TENON_BAD_FILE, "llama.block_count"},
    {"llama", {"llama.attention.head_count", .number = 0}, TENON_BAD_FILE, "head_count is 0"},
    {"llama", {"llama.attention.head_count_kv", .number = 3}, TENON_BAD_FILE, "does not divide"},
    {"llama", {"llama.rope.dimension_count", .number = 66}, TENON_BAD_FILE, "than the head size"},
    {"llama", {"llama.rope.freq_base", .number = -1}, TENON_BAD_FILE, "freq_base is negative"},
    {"qwen3moe", {"qwen3moe.expert_used_count", .number = 5}, TENON_BAD_FILE, "from one to all"},
    {"qwen35", {"qwen35.ssm.group_count", .number = 3}, TENON_BAD_FILE, "no multiple of its key heads"},
    {"qwen35", {"qwen35.nextn_predict_layers", .number = 2}, TENON_BAD_FILE, "leaves no layer"},
    {"gemma4", {"gemma4.attention.shared_kv_layers", .number = 1}, TENON_BAD_FILE, "no earlier one"},
    {"granite", {"granite.rope.scaling.finetuned", .number = 0}, TENON_UNSUPPORTED, "finetuned"},
    {"bert", {"bert.pooling_type", .number = 4}, TENON_BAD_FILE, "the pooling is not"},
    {"gpt-oss", {.dropped = "blk.1.ffn_up_exps.bias"}, TENON_BAD_FILE, "up_exps.bias is missing"},

    {"llama", {.added = "blk.0.attn_q_norm.weight", 64}, TENON_UNSUPPORTED, "attn_q_norm.weight is"},
    {"qwen2", {.added = "rope_freqs.weight", 32}, TENON_UNSUPPORTED, "rope_freqs.weight is no part"},
    {"llama", {"llama.block_count", .number = 1}, TENON_UNSUPPORTED, "tensor blk.1."},
    {"llama", {"llama.block_count", .number = 3}, TENON_BAD_FILE, "blk.2.attn_norm.weight is miss"},
    {"llama", {.dropped = "token_embd.weight"}, TENON_BAD_FILE, "token_embd.weight is missing"},
    {"qwen3", {.dropped = "blk.1.attn_k_norm.weight"}, TENON_BAD_FILE, "k_norm.weight is missing"},
    {"gpt2", {.dropped = "blk.0.ffn_up.bias"}, TENON_BAD_FILE, "ffn_up.bias is missing"},
    {"llama", {.added = "output_norm.weight", 255}, TENON_BAD_FILE,
     "output_norm.weight has the shape [255, 1, 1, 1], but the settings call for [256, 1]"},
    /* clang-format on */
};

START_TEST(refuses_by_name) {
    tiny_make(refused[_i].architecture, "q4_K");
    tiny_rewrite(&refused[_i].edit);
    ASSERT_FAILS(tiny_load(&t, NULL, NULL), refused[_i].status, refused[_i].message);
    tiny_close(&t);
}
END_TEST

static const struct {
    tiny_edit edit;
    int changes_logits;
} accepted[] = {
    {{"llama.expert_count", .number = 0}, 0},
    {{"llama.attention.causal", .number = 1}, 0},
    {{"llama.rope.scaling.type", .text = "none"}, 0},
    {{"general.name", .text = "another"}, 0},
    {{.added = "rope_freqs.weight", 32, 1}, 0},
    {{.added = "rope_freqs.weight", 32, 8}, 1},
    {{"llama.rope.scaling.factor", .number = 4}, 1},
    {{"llama.rope.scale_linear", .number = 4}, 1},
    {{"llama.rope.scaling.attn_factor", .number = 1.5}, 1},
    {{"llama.rope.freq_base", .number = 100}, 1},
    {{"llama.rope.dimension_count", .number = 16}, 1},
    {{"llama.attention.layer_norm_rms_epsilon", .number = 0.5}, 1},
    {{.added = "blk.1.ffn_gate.bias", 512, 1}, 1},
    {{.added = "blk.0.attn_output.bias", 256, 1}, 1},
    {{.added = "output.bias", VOCABULARY, 1}, 1},
    {{.added = "blk.0.attn_v.scale", 1, 1}, 0},
    {{.added = "blk.0.attn_v.scale", 1, 3}, 1},
    {{.added = "blk.1.ffn_down.scale", 1, 3}, 1},
    {{.added = "blk.1.ffn_down.input_scale", 1, 3}, 0},
};

static void compute(float logits[LOGIT_COUNT]) {
    ASSERT_OK(tiny_load(&t, NULL, NULL));
    tiny_logits(&t, (tenon_sequence_config){0}, 1, logits);
    tiny_close(&t);
}

START_TEST(uses_what_it_accepts) {
    static float before[LOGIT_COUNT], after[LOGIT_COUNT];
    tiny_make("llama", "q4_K");
    compute(before);
    tiny_rewrite(&accepted[_i].edit);
    compute(after);
    if (accepted[_i].changes_logits) {
        ck_assert_double_gt(relative_error(after, before, LOGIT_COUNT), 0.05);
    } else {
        ASSERT_SAME_ROWS(after, before, PROMPT_LENGTH);
    }
}
END_TEST

START_TEST(takes_an_encoder_whose_labels_are_a_leftover) {
    tiny_make("bert", "q4_K");
    tiny_rewrite(&(tiny_edit){"bert.classifier.output_labels", .text = "LABEL_0"});
    ASSERT_OK(tiny_load(&t, NULL, NULL));
    ck_assert_uint_eq(tenon_model_describe(t.model)->vector_length, 256);
    tiny_close(&t);
}
END_TEST

static tenon_status try_sequence(tenon_sequence_config config, uint32_t context) {
    config.size = sizeof config;
    tenon_sequence *sequence = NULL;
    tenon_status status = tenon_sequence_create(t.model, &config, &sequence, &test_error);
    ck_assert_uint_eq(sequence ? tenon_sequence_context(sequence) : 0, context);
    tenon_sequence_destroy(sequence);
    return status;
}

START_TEST(takes_the_trained_context_by_default) {
    tiny_make("llama", "q4_K");
    ASSERT_OK(tiny_load(&t, NULL, NULL));
    ck_assert_uint_eq(tenon_model_describe(t.model)->trained_context, 32768);
    ASSERT_OK(try_sequence((tenon_sequence_config){0}, 32768));
    ASSERT_OK(try_sequence((tenon_sequence_config){.context = 5000}, 5000));
    tiny_close(&t);
}
END_TEST

START_TEST(refuses_a_cache_that_cannot_be) {
    tiny_make("gpt2", "q4_K");
    ASSERT_OK(tiny_load(&t, NULL, NULL));
    ASSERT_OK(try_sequence((tenon_sequence_config){0}, 256));
    ASSERT_FAILS(try_sequence((tenon_sequence_config){.context = 257}, 0), TENON_OUT_OF_RANGE,
                 "more than the 256");
    ASSERT_FAILS(try_sequence((tenon_sequence_config){.key_type = "i32"}, 0), TENON_INVALID,
                 "'i32'");
    ASSERT_FAILS(try_sequence((tenon_sequence_config){.value_type = "q4_K"}, 0), TENON_INVALID,
                 "a multiple of 256, not 64");
    tiny_close(&t);
}
END_TEST

static TCase *loading(void) {
    TCase *tests = scratch_case("loading");
    tcase_add_loop_test(tests, refuses_by_name, 0, COUNT(refused));
    tcase_add_loop_test(tests, uses_what_it_accepts, 0, COUNT(accepted));
    tcase_add_test(tests, takes_an_encoder_whose_labels_are_a_leftover);
    tcase_add_test(tests, takes_the_trained_context_by_default);
    tcase_add_test(tests, refuses_a_cache_that_cannot_be);
    return tests;
}

int main(void) {
    return run_suite("decoder loading", (TCase * (*const[])(void)){loading, NULL});
}

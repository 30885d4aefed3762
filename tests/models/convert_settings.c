/* Conversion of config.json: each setting is carried over, or refused by name. */
#include "hub_folder.h"

static tenon_status convert_llama(const char *settings) {
    hub_llama("BF16");
    hub_set(settings);
    hub_save(1);
    return hub_convert(TENON_TYPE_F32);
}

#define YARN "'rope_scaling': {'rope_type': 'yarn', 'factor': 4"

static const struct {
    const char *settings;
    const char *key;
    double value; /* 0 if the key must be absent */
} carried[] = {
    {"{}", "llama.attention.head_count_kv", 2},
    {"{}", "llama.attention.key_length", HUB_HEAD},
    {"{}", "llama.context_length", 2048},
    {"{}", "llama.rope.freq_base", 10000},
    {"{'rms_norm_eps': 0.25}", "llama.attention.layer_norm_rms_epsilon", 0.25},
    {"{'rope_theta': 500000, 'rope_scaling': null}", "llama.rope.freq_base", 500000},
    {"{'rope_parameters': {'rope_type': 'default', 'rope_theta': 7.0}}", "llama.rope.freq_base", 7},
    {"{'rope_scaling': {'type': 'linear', 'factor': 2.5}}", "llama.rope.scaling.factor", 2.5},
    {"{" YARN "}}", "llama.rope.scaling.original_context_length", 2048},
    {"{" YARN "}}", "llama.rope.scaling.attn_factor", 0},
    {"{" YARN ", 'attention_factor': 1}}", "llama.rope.scaling.attn_factor", 0.8782488562},
    {"{" YARN "}, 'rope_parameters': {'rope_type': 'linear', 'factor': 2}}",
     "llama.rope.scaling.factor", 4},
    {"{" YARN ", 'original_max_position_embeddings': 64}, 'original_max_position_embeddings': 32}",
     "llama.rope.scaling.original_context_length", 32},
    {"{'model_type': 'mistral'}", "llama.attention.sliding_window", 4096},
    {"{'model_type': 'mistral', 'sliding_window': 5}", "llama.attention.sliding_window", 5},
    {"{'model_type': 'mistral', 'sliding_window': null}", "llama.attention.sliding_window", 0},
    {"{'sliding_window': 5}", "llama.attention.sliding_window", 0},
};

START_TEST(carries_a_setting) {
    ASSERT_OK(convert_llama(carried[_i].settings));
    const tenon_gguf_value *value = tenon_gguf_find(hub_result, carried[_i].key);
    ck_assert_int_eq(value != NULL, carried[_i].value != 0);
    ck_assert_double_eq_tol(value ? value->real : 0, carried[_i].value, 1e-7);
}
END_TEST

static const struct {
    const char *settings;
    tenon_status status;
    const char *message;
} refused[] = {
    {"{'model_type': 'mamba'}", TENON_UNSUPPORTED,
     "\"mamba\", but convert knows only llama, mistral"},
    {"{'architectures': ['LlamaForTokenClassification']}", TENON_UNSUPPORTED, "TokenClass"},
    {"{'hidden_act': 'gelu'}", TENON_UNSUPPORTED, "hidden_act is \"gelu\""},
    {"{'quantization_config': {'bits': 4}}", TENON_UNSUPPORTED, "quantization_config"},
    {"{'partial_rotary_factor': 0.5}", TENON_UNSUPPORTED, "partial_rotary_factor is 0.5"},
    {"{'rope_scaling': {'type': 'dynamic', 'factor': 2}}", TENON_UNSUPPORTED, "\"dynamic\""},
    {"{'rope_scaling': {'factor': 2}}", TENON_UNSUPPORTED,
     "rope_scaling.factor is 2, and would go"},
    {"{'rope_scaling': {'type': 'linear'}}", TENON_BAD_FILE, "rope_scaling.factor is missing"},
    {"{'rope_scaling': 2}", TENON_BAD_FILE, "must be an object"},
    {"{" YARN ", 'mscale': 0.7}}", TENON_UNSUPPORTED, "mscale"},
    {"{'model_type': 'qwen3_moe'}", TENON_UNSUPPORTED, "norm_topk_prob is false"},
    {"{'model_type': 'gemma3_text', 'query_pre_attn_scalar': 3}", TENON_UNSUPPORTED,
     "query_pre_attn_scalar is 3"},
    {"{'model_type': 'granitemoe', 'num_local_experts': 2, 'num_experts_per_tok': 3}",
     TENON_BAD_FILE, "from one to all"},
    {"{'is_causal': false}", TENON_UNSUPPORTED, "is_causal"},
    {"{'transformers_weights': 'other.safetensors'}", TENON_UNSUPPORTED, "transformers_weights"},
    {"{'model_type': 'qwen2', 'use_sliding_window': true, 'max_window_layers': 0}",
     TENON_UNSUPPORTED, "use_sliding_window"},
    {"{'model_type': 'qwen3', 'layer_types': ['sliding_attention']}", TENON_UNSUPPORTED,
     "layer_types"},
    {"{'model_type': 'qwen2', 'rope_scaling': {'rope_type': 'llama3'}}", TENON_UNSUPPORTED,
     "rope_scaling.rope_type is \"llama3\""},
    {"{'model_type': 'qwen3', 'attention_bias': true}", TENON_UNSUPPORTED, "attention_bias"},
    {"{'hidden_size': '32'}", TENON_BAD_FILE, "hidden_size is \"32\""},
    {"{'hidden_size': null}", TENON_BAD_FILE, "hidden_size is missing"},
    {"{'num_attention_heads': 0}", TENON_BAD_FILE, "num_attention_heads is 0,"},
    {"{'num_key_value_heads': 3}", TENON_BAD_FILE, "num_key_value_heads"},
    {"{'head_dim': 7}", TENON_BAD_FILE, "odd size"},
    {"{'head_dim': 16777216, 'num_attention_heads': 512}", TENON_BAD_FILE,
     "implies [8589934592, 32]"},
    {"{'num_hidden_layers': 1024}", TENON_BAD_FILE, "lacks the tensor layers.1."},
    {"{'num_hidden_layers': 1025}", TENON_BAD_FILE, "from 1 to 1024"},
    {"{'max_position_embeddings': 16777217}", TENON_BAD_FILE, "from 1 to 16777216"},
    {"{'rope_theta': 1.00000001}", TENON_BAD_FILE,
     "rope_theta is 1.00000001, but must be a number above 1"},
    {"{'rope_parameters': {'rope_theta': 0.5}}", TENON_BAD_FILE,
     "rope_parameters.rope_theta is 0.5"},
    {"{'vocab_size': 1e30}", TENON_BAD_FILE, "vocab_size"},
    {"{'rms_norm_eps': -1}", TENON_BAD_FILE, "rms_norm_eps"},
    {"{'tie_word_embeddings': 'true'}", TENON_BAD_FILE, "true or false"},
};

START_TEST(refuses_a_setting) {
    ASSERT_FAILS(convert_llama(refused[_i].settings), refused[_i].status, refused[_i].message);
}
END_TEST

/* The four pairs turn 81.5, 8.15, 0.815 and 0.0815 times in 512 positions. */
START_TEST(turns_llama3_scaling_into_divisors) {
    ASSERT_OK(convert_llama("{'rope_scaling': {'rope_type': 'llama3', 'factor': 8,"
                            " 'low_freq_factor': 1, 'high_freq_factor': 16,"
                            " 'original_max_position_embeddings': 512}}"));
    const tenon_gguf_tensor *divisors = tenon_gguf_find_tensor(hub_result, "rope_freqs.weight");
    ck_assert(divisors && divisors->shape[0] == 4);
    ck_assert_double_lt(relative_error(divisors->data, (float[]){1, 1.844978f, 8, 8}, 4), 1e-6);
    ck_assert_ptr_null(tenon_gguf_find(hub_result, "llama.rope.scaling.factor"));
}
END_TEST

START_TEST(reads_a_config_as_editors_save_it) {
    hub_gpt2();
    hub_save(1);
    save_text("config.json",
              "\xef\xbb\xbf{\r\n\t\"model_type\": \"gpt2\", \"n_embd\": 32.0,\r\n"
              "\"n_layer\": 1, \"n_head\": 4, \"n_positions\": 6, \"vocab_size\": 10,"
              "\"model_max_length\": 1000000000000000019884624838656}\r\n");
    ASSERT_OK(hub_convert(TENON_TYPE_F32));
    ck_assert_int_eq(tenon_gguf_find(hub_result, "gpt2.feed_forward_length")->integer, 128);
    ck_assert_ptr_nonnull(strstr(hub_notices, "no tokenizer"));
    save_bytes("config.json", "\xff\xfe{\0}\0", 6);
    ASSERT_FAILS(hub_convert(TENON_TYPE_F32), TENON_BAD_FILE, "UTF-16");
    save_text("config.json", "{\n\"n_embd\": 32,\n}");
    ASSERT_FAILS(hub_convert(TENON_TYPE_F32), TENON_BAD_FILE, "config.json: bad JSON at line 3");
    ck_assert_int_eq(remove("config.json"), 0);
    ASSERT_FAILS(hub_convert(TENON_TYPE_F32), TENON_NOT_FOUND, "config.json");
}
END_TEST

static TCase *settings(void) {
    TCase *tests = scratch_case("settings");
    tcase_add_loop_test(tests, carries_a_setting, 0, COUNT(carried));
    tcase_add_loop_test(tests, refuses_a_setting, 0, COUNT(refused));
    tcase_add_test(tests, turns_llama3_scaling_into_divisors);
    tcase_add_test(tests, reads_a_config_as_editors_save_it);
    return tests;
}

int main(void) {
    return run_suite("convert settings", (TCase * (*const[])(void)){settings, NULL});
}

/* gpt-oss: experts with biases, attention with sinks, and a window in every other layer. */
#include "usual.h"

/* clang-format off */
static const setting_row settings[] = {EXPERT_SETTINGS("intermediate_size"), {0}};

static const tensor_row model_tensors[] = {END_ROWS(0, 0), {0}};

#define EXPERT (BIASED | TRANSPOSED)

static const tensor_row layer_tensors[] = {
    NORM_ROW("attn_norm", "input_layernorm", 0),
    NORM_ROW("post_attention_norm", "post_attention_layernorm", 0),
    QKV_ROWS, ATTENTION_OUTPUT_ROW,
    {"attn_sinks.weight",    "self_attn.sinks",          {HEADS},                      .flags = 0},
    {"ffn_gate_inp.weight",  "mlp.router.weight",        {WIDTH, EXPERTS},             .flags = BIASED | KEPT_FLOAT},
    {"ffn_gate_exps.weight", "mlp.experts.gate_up_proj", {WIDTH, EXPERT_FFN, EXPERTS}, .flags = EXPERT | EVEN_OUTPUTS},
    {"ffn_up_exps.weight",   "mlp.experts.gate_up_proj", {WIDTH, EXPERT_FFN, EXPERTS}, .flags = EXPERT | ODD_OUTPUTS},
    {"ffn_down_exps.weight", "mlp.experts.down_proj",    {EXPERT_FFN, WIDTH, EXPERTS}, .flags = EXPERT},
    {0},
};
/* clang-format on */

/* Experts in MXFP4 are converted as they are. */
static void take(fields *config, model_settings *s) {
    (void)s;
    const json_t *method =
        json_object_get(peek_field(config, "quantization_config"), "quant_method");
    if (json_is_string(method) && strcmp(json_string_value(method), "mxfp4") == 0) {
        json_object_del(config->object, "quantization_config");
    }
}

static tenon_tensor *layer(const builder *b, tenon_tensor *x) {
    x = add_residual(b, attention(b, normalize(b, "attn_norm", x), 0), x);
    tenon_tensor *normed = normalize(b, "post_attention_norm", x);
    return add_residual(b, experts(b, normed, normed, TENON_OP_CLAMPED_SWIGLU), x);
}

/* clang-format off */
const architecture gpt_oss_architecture = {
    .name = "gpt-oss",
    .norm_op = TENON_OP_RMS_NORM,
    .positions = ROPE_HALVES,
    .has_exact_yarn = true,
    .other_kind = LAYER_WINDOW,
    .period = 2,
    .settings = settings,
    .model_tensors = model_tensors,
    .layer_tensors = layer_tensors,
    .hubs = {{"gpt_oss", "GptOssForCausalLM",
              JSON({"max_position_embeddings": 131072, "num_key_value_heads": 8, "head_dim": 64,
                    "sliding_window": 128, "rms_norm_eps": 1e-5, "num_experts_per_tok": 4,
                    "rope_theta": 150000, "rope_parameters": {"rope_type": "yarn", "factor": 32,
                        "truncate": false, "original_max_position_embeddings": 4096}}),
              JSON({"swiglu_alpha": [1.702], "swiglu_limit": [7], "attention_bias": [true]}),
              .biases = QKV_BIAS | OUTPUT_BIAS, .has_window = true, .take = take}},
    .embed = embed_tokens,
    .layer = layer,
};
/* clang-format on */

/* Granite 3, dense and with experts: Llama with four constant factors, which the blocks apply. */
#include "usual.h"

/* clang-format off */
#define FACTORS \
    REAL(embedding_scale, "embedding_scale", "embedding_multiplier"), \
    REAL(attention_scale, "attention.scale", "attention_multiplier"), \
    REAL(residual_scale, "residual_scale", "residual_multiplier"), \
    REAL(logit_divisor, "logit_scale", "logits_scaling"), \
    NEUTRAL("rope.scaling.finetuned", 1), /* false would mean no RoPE */ \
    NEUTRAL("expert_shared_feed_forward_length", 0)

static const setting_row dense_settings[] = {FACTORS, {0}};

static const setting_row expert_settings[] = {
    FACTORS,
    SIZE(experts, "expert_count", "num_local_experts"),
    SIZE(used_experts, "expert_used_count", "num_experts_per_tok"),
    {0},
};

static const tensor_row model_tensors[] = {END_ROWS(0, OPTIONAL), {0}};

static const tensor_row dense_tensors[] = {
    LLAMA_NORM_ROWS, QKV_ROWS, ATTENTION_OUTPUT_ROW, GATED_FFN_ROWS, {0},
};

static const tensor_row expert_tensors[] = {
    LLAMA_NORM_ROWS, QKV_ROWS, ATTENTION_OUTPUT_ROW,
    {"ffn_gate_inp.weight",  "block_sparse_moe.router.layer.weight",  {WIDTH, EXPERTS},      .flags = KEPT_FLOAT},
    {"ffn_gate_exps.weight", "block_sparse_moe.input_linear.weight",  {WIDTH, FFN, EXPERTS}, .flags = FIRST_HALF},
    {"ffn_up_exps.weight",   "block_sparse_moe.input_linear.weight",  {WIDTH, FFN, EXPERTS}, .flags = SECOND_HALF},
    {"ffn_down_exps.weight", "block_sparse_moe.output_linear.weight", {FFN, WIDTH, EXPERTS}, .flags = 0},
    {0},
};

#define GRANITE(model_type, class_name, biases) \
    .norm_op = TENON_OP_RMS_NORM, \
    .positions = ROPE_ADJACENT, \
    .model_tensors = model_tensors, \
    .hubs = {{model_type, class_name, \
              JSON({"max_position_embeddings": 2048, "embedding_multiplier": 1, \
                    "attention_multiplier": 1, "residual_multiplier": 1, "logits_scaling": 1}), \
              JSON({"hidden_act": ["silu", "swish"]}), .optional_biases = (biases)}}, \
    .embed = embed_tokens

const architecture granite_architecture = {
    .name = "granite", .settings = dense_settings, .layer_tensors = dense_tensors,
    .layer = llama_layer,
    GRANITE("granite", "GraniteForCausalLM", QKV_BIAS | OUTPUT_BIAS | MLP_BIAS),
};

const architecture granitemoe_architecture = {
    .name = "granitemoe", .settings = expert_settings, .layer_tensors = expert_tensors,
    .layer = llama_layer_of_experts,
    GRANITE("granitemoe", "GraniteMoeForCausalLM", QKV_BIAS | OUTPUT_BIAS),
};
/* clang-format on */

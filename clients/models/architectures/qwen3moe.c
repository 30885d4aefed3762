/* Qwen3 with experts in every layer. */
#include "usual.h"

/* clang-format off */
static const setting_row settings[] = {
    EXPERT_SETTINGS("moe_intermediate_size"),
    NEUTRAL("expert_shared_feed_forward_length", 0),
    {0},
};

static const tensor_row model_tensors[] = {END_ROWS(0, OPTIONAL), {0}};

static const tensor_row layer_tensors[] = {
    LLAMA_NORM_ROWS, QKV_ROWS, HEAD_NORM_ROWS(0), ATTENTION_OUTPUT_ROW,
    {"ffn_gate_inp.weight", "mlp.gate.weight", {WIDTH, EXPERTS}, .flags = KEPT_FLOAT},
    EXPERT_ROWS("mlp.experts.", 0),
    {0},
};

const architecture qwen3moe_architecture = {
    .name = "qwen3moe",
    .norm_op = TENON_OP_RMS_NORM,
    .positions = ROPE_HALVES,
    .settings = settings,
    .model_tensors = model_tensors,
    .layer_tensors = layer_tensors,
    .hubs = {{"qwen3_moe", "Qwen3MoeForCausalLM",
              JSON({"max_position_embeddings": 32768, "num_key_value_heads": 4,
                    "num_experts_per_tok": 8, "norm_topk_prob": false}),
              JSON({"hidden_act": ["silu", "swish"], "norm_topk_prob": [true],
                    "decoder_sparse_step": [1], "mlp_only_layers": [[]],
                    "use_sliding_window": [false]}), .prefixes = NULL}},
    .embed = embed_tokens,
    .layer = llama_layer_of_experts,
};
/* clang-format on */

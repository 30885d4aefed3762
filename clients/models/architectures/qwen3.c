/* Dense Qwen3: Llama with a norm on each head of Q and K. */
#include "qwen.h"

/* clang-format off */
static const tensor_row model_tensors[] = {END_ROWS(0, OPTIONAL), {0}};

static const tensor_row layer_tensors[] = {
    LLAMA_NORM_ROWS, QKV_ROWS, HEAD_NORM_ROWS(0), ATTENTION_OUTPUT_ROW, GATED_FFN_ROWS, {0},
};

const architecture qwen3_architecture = {
    .name = "qwen3",
    .norm_op = TENON_OP_RMS_NORM,
    .positions = ROPE_HALVES,
    .model_tensors = model_tensors,
    .layer_tensors = layer_tensors,
    .hubs = {{"qwen3", "Qwen3ForCausalLM",
              JSON({"max_position_embeddings": 32768, "num_key_value_heads": 32, "head_dim": 128}),
              JSON({"hidden_act": ["silu", "swish"]}),
              .take = qwen_refuse_window}},
    .embed = embed_tokens,
    .layer = llama_layer,
};
/* clang-format on */

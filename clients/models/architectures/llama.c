/* Llama 2 and 3, Mistral and SmolLM2. */
#include "usual.h"

/* clang-format off */
static const tensor_row model_tensors[] = {
    END_ROWS(0, OPTIONAL),
    {"rope_freqs.weight", NULL, {ROPE_PAIRS}, .flags = OPTIONAL},
    {0},
};

static const tensor_row layer_tensors[] = {
    LLAMA_NORM_ROWS, QKV_ROWS, ATTENTION_OUTPUT_ROW, GATED_FFN_ROWS, {0},
};
/* clang-format on */

tenon_tensor *llama_layer(const builder *b, tenon_tensor *x) {
    x = add_residual(b, attention(b, normalize(b, "attn_norm", x), 0), x);
    return add_residual(b, feed_forward(b, normalize(b, "ffn_norm", x), TENON_OP_SWIGLU), x);
}

tenon_tensor *llama_layer_of_experts(const builder *b, tenon_tensor *x) {
    x = add_residual(b, attention(b, normalize(b, "attn_norm", x), 0), x);
    tenon_tensor *normed = normalize(b, "ffn_norm", x);
    return add_residual(b, experts(b, normed, normed, TENON_OP_SWIGLU), x);
}

/* clang-format off */
#define FIXED JSON({"hidden_act": ["silu", "swish"], "rope_interleaved": [false]})

const architecture llama_architecture = {
    .name = "llama",
    .norm_op = TENON_OP_RMS_NORM,
    .positions = ROPE_ADJACENT,
    .other_kind = LAYER_WINDOW,
    .model_tensors = model_tensors,
    .layer_tensors = layer_tensors,
    .hubs = {
        {"llama", "LlamaForCausalLM", JSON({"max_position_embeddings": 2048}), FIXED,
         .optional_biases = QKV_BIAS | OUTPUT_BIAS | MLP_BIAS},
        {"mistral", "MistralForCausalLM",
         JSON({"max_position_embeddings": 131072, "num_key_value_heads": 8, "sliding_window": 4096}),
         FIXED, .has_window = true},
    },
    .embed = embed_tokens,
    .layer = llama_layer,
};
/* clang-format on */

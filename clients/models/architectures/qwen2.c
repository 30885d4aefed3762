/* Qwen2 and Qwen2.5: Llama with biases on Q, K and V. */
#include "qwen.h"

void qwen_refuse_window(fields *config, model_settings *s) {
    enum { DEFAULT_FULL_LAYERS = 28 };
    const json_t *full_layers = peek_field(config, "max_window_layers");
    if (!json_is_null(json_object_get(config->object, "sliding_window")) &&
        !peek_field(config, "layer_types") &&
        (full_layers ? json_number_value(full_layers) : DEFAULT_FULL_LAYERS) < (double)s->layers) {
        take_fixed(config, "use_sliding_window", "[false]");
    }
}

/* clang-format off */
static const tensor_row model_tensors[] = {END_ROWS(0, OPTIONAL), {0}};

static const tensor_row layer_tensors[] = {
    LLAMA_NORM_ROWS, QKV_ROWS, ATTENTION_OUTPUT_ROW, GATED_FFN_ROWS, {0},
};

const architecture qwen2_architecture = {
    .name = "qwen2",
    .norm_op = TENON_OP_RMS_NORM,
    .positions = ROPE_HALVES,
    .model_tensors = model_tensors,
    .layer_tensors = layer_tensors,
    .hubs = {{"qwen2", "Qwen2ForCausalLM",
              JSON({"max_position_embeddings": 32768, "num_key_value_heads": 32}),
              JSON({"hidden_act": ["silu", "swish"]}),
              .biases = QKV_BIAS, .take = qwen_refuse_window}},
    .embed = embed_tokens,
    .layer = llama_layer,
};
/* clang-format on */

/* Gemma 3's text model. Five layers in six see a window, and each block has a norm after it too. */
#include "usual.h"

/* clang-format off */
static const setting_row settings[] = {
    REAL(logit_cap, "final_logit_softcapping", "final_logit_softcapping"),
    {0},
};

static const tensor_row model_tensors[] = {END_ROWS(PLUS_ONE, OPTIONAL), {0}};

static const tensor_row layer_tensors[] = {
    NORM_ROW("attn_norm", "input_layernorm", PLUS_ONE),
    NORM_ROW("post_attention_norm", "post_attention_layernorm", PLUS_ONE),
    NORM_ROW("ffn_norm", "pre_feedforward_layernorm", PLUS_ONE),
    NORM_ROW("post_ffw_norm", "post_feedforward_layernorm", PLUS_ONE),
    QKV_ROWS, HEAD_NORM_ROWS(PLUS_ONE), ATTENTION_OUTPUT_ROW, GATED_FFN_ROWS,
    {0},
};
/* clang-format on */

/* GGUF has no key for it. The 27B model is the only one of 62 layers. */
static int64_t query_scalar(const model_settings *s) {
    return s->layers == 62 && s->width >= s->heads ? s->width / s->heads : s->key_size;
}

static void take(fields *config, model_settings *s) {
    char allowed[32];
    snprintf(allowed, sizeof allowed, "[%lld]", (long long)query_scalar(s));
    take_fixed(config, "query_pre_attn_scalar", allowed);
}

static void settle(model_settings *s) {
    s->embedding_scale = sqrtf((float)s->width);
    s->attention_scale = 1 / sqrtf((float)query_scalar(s));
}

static tenon_tensor *layer(const builder *b, tenon_tensor *x) {
    tenon_tensor *y = attention(b, normalize(b, "attn_norm", x), 0);
    x = add_residual(b, normalize(b, "post_attention_norm", y), x);
    y = feed_forward(b, normalize(b, "ffn_norm", x), TENON_OP_GEGLU);
    return add_residual(b, normalize(b, "post_ffw_norm", y), x);
}

/* clang-format off */
const architecture gemma3_architecture = {
    .name = "gemma3",
    .norm_op = TENON_OP_RMS_NORM,
    .positions = ROPE_HALVES,
    .has_window_rope = true,
    .other_kind = LAYER_WINDOW,
    .period = 6,
    .settings = settings,
    .settle = settle,
    .model_tensors = model_tensors,
    .layer_tensors = layer_tensors,
    .hubs = {{"gemma3 gemma3_text", "Gemma3ForCausalLM Gemma3ForConditionalGeneration",
              JSON({"vocab_size": 262208, "max_position_embeddings": 131072, "num_attention_heads": 8,
                    "num_key_value_heads": 4, "head_dim": 256, "query_pre_attn_scalar": 256,
                    "sliding_window": 4096, "rope_theta": 1e6, "tie_word_embeddings": true}),
              JSON({"hidden_activation": ["gelu_pytorch_tanh"], "attn_logit_softcapping": [null],
                    "use_bidirectional_attention": [false]}),
              .ignored = "*vision_tower.* *multi_modal_projector.*", .has_window = true, .take = take}},
    .embed = embed_tokens,
    .layer = layer,
};
/* clang-format on */

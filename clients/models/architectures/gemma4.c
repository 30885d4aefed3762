/* Gemma 4's text models. Layers with full attention have larger heads. The small models give each
 * layer an embedding of its own, and their last layers read earlier ones' caches. One has experts
 * beside its feed-forward block. */
#include "usual.h"

#include <stdlib.h>

/* clang-format off */
static const setting_row settings[] = {
    REAL(logit_cap, "final_logit_softcapping", "final_logit_softcapping"),
    SIZE(window_key_size, "attention.key_length_swa", NULL),
    SIZE(window_value_size, "attention.value_length_swa", NULL),
    AMOUNT(sharing_layers, "attention.shared_kv_layers", "num_kv_shared_layers"),
    AMOUNT(layer_input_width, "embedding_length_per_layer_input", "hidden_size_per_layer_input"),
    AMOUNT(experts, "expert_count", "num_experts"),
    AMOUNT(used_experts, "expert_used_count", "top_k_experts"),
    AMOUNT(expert_width, "expert_feed_forward_length", "moe_intermediate_size expert_intermediate_size"),
    {0},
};

static const tensor_row model_tensors[] = {
    END_ROWS(0, OPTIONAL),
    {"rope_freqs.weight",           NULL,                                {ROPE_PAIRS},               .flags = 0},
    {"per_layer_token_embd.weight", "embed_tokens_per_layer.weight",     {LAYER_INPUTS, VOCABULARY}, .flags = TABLE},
    {"per_layer_model_proj.weight", "per_layer_model_projection.weight", {WIDTH, LAYER_INPUTS},      .flags = 0},
    {"per_layer_proj_norm.weight",  "per_layer_projection_norm.weight",  {LAYER_INPUT},              .flags = 0},
    {0},
};

static const tensor_row layer_tensors[] = {
    NORM_ROW("attn_norm", "input_layernorm", 0),
    NORM_ROW("post_attention_norm", "post_attention_layernorm", 0),
    NORM_ROW("ffn_norm", "pre_feedforward_layernorm", 0),
    NORM_ROW("post_ffw_norm", "post_feedforward_layernorm", 0),
    QKV_ROWS_OF(QUERIES, QKV, OPTIONAL), HEAD_NORM_ROWS(0), ATTENTION_OUTPUT_ROW, GATED_FFN_ROWS,
    {"layer_output_scale.weight", "layer_scalar", {ONE}, .flags = OPTIONAL},

    NORM_ROW("post_ffw_norm_1", "post_feedforward_layernorm_1", WITH_EXPERTS),
    NORM_ROW("pre_ffw_norm_2", "pre_feedforward_layernorm_2", WITH_EXPERTS),
    NORM_ROW("post_ffw_norm_2", "post_feedforward_layernorm_2", WITH_EXPERTS),
    {"ffn_gate_inp.weight", "router.proj.weight",      {WIDTH, EXPERTS}, .flags = KEPT_FLOAT | UNSCALED},
    {"ffn_gate_inp.scale",  "router.scale",            {WIDTH},          .flags = WITH_EXPERTS},
    {"ffn_down_exps.scale", "router.per_expert_scale", {EXPERTS},        .flags = OPTIONAL},
    EXPERT_ROWS("experts.", UNSCALED),

    {"inp_gate.weight", "per_layer_input_gate.weight", {WIDTH, LAYER_INPUT}, .flags = 0},
    {"proj.weight",     "per_layer_projection.weight", {LAYER_INPUT, WIDTH}, .flags = 0},
    NORM_ROW("post_norm", "post_per_layer_input_norm", WITH_LAYER_INPUTS),
    {0},
};
/* clang-format on */

/* Newer checkpoints list each layer that differs. GGUF has one head size for all the full ones. */
static void take_layer_list(fields *config, model_settings *s) {
    json_t *list = peek_field(config, "per_layer_config");
    bool is_first = true;
    for (int64_t i = 0; i < s->layers; i++) {
        const char *key;
        json_t *entry;
        fields own = *config;
        own.object = NULL;
        own.scope = "per_layer_config.N.";
        json_object_foreach(list, key, entry) {
            own.object = strtoll(key, NULL, 10) == i ? entry : own.object;
        }
        int64_t size = take_count(&own, "head_dim", (uint32_t)s->window_key_size);
        s->layer[i].kv_heads = take_count(&own, "num_key_value_heads", (uint32_t)s->kv_heads);
        bool is_full = s->layer[i].kind == LAYER_FULL;
        s->key_size = is_full && is_first ? size : s->key_size;
        is_first &= !is_full;
        config->status = own.status;
        if (json_object_size(own.object) || size != (is_full ? s->key_size : s->window_key_size)) {
            refuse_field(config, TENON_UNSUPPORTED, "per_layer_config", "which GGUF cannot carry");
        }
    }
    json_object_del(config->object, "per_layer_config");
}

static void take(fields *config, model_settings *s) {
    bool joins_values = take_flag(config, "attention_k_eq_v", false);
    bool widens = take_flag(config, "use_double_wide_mlp", false);
    int64_t full_heads = take_count(config, "num_global_key_value_heads", (uint32_t)s->kv_heads);
    s->window_key_size = s->window_value_size = s->key_size;
    s->key_size = take_count(config, "global_head_dim", 512);
    s->layer[s->layers - 1].kind = LAYER_FULL;
    for (int64_t i = 0; i < s->layers; i++) {
        layer_settings *layer = &s->layer[i];
        layer->keys_are_values = joins_values && layer->kind == LAYER_FULL;
        layer->kv_heads = layer->keys_are_values ? full_heads : s->kv_heads;
        layer->ffn_width *= widens && i >= s->layers - s->sharing_layers ? 2 : 1;
    }
    if (json_object_get(config->object, "per_layer_config")) {
        take_layer_list(config, s);
    }
    s->value_size = s->key_size;
    if (!take_flag(config, "enable_moe_block", false)) {
        s->experts = s->used_experts = s->expert_width = 0;
    }
}

static void settle(model_settings *s) {
    s->embedding_scale = sqrtf((float)s->width);
    s->attention_scale = 1;
}

static tenon_tensor *embed(builder *b) {
    const model_settings *s = b->settings;
    tenon_tensor *x = embed_tokens(b);
    if (s->layer_input_width) {
        int64_t size = s->layer_input_width, tokens = columns_of(x);
        tenon_tensor *own = look_up(b, "per_layer_token_embd", b->tokens);
        tenon_tensor *mixed = project(b, "per_layer_model_proj", x);
        mixed = tenon_reshape(b->graph, scaled(b, mixed, 1 / s->embedding_scale), size,
                              s->layers * tokens, 1, 1);
        mixed = tenon_reshape(b->graph, normalize(b, "per_layer_proj_norm", mixed),
                              size * s->layers, tokens, 1, 1);
        b->layer_inputs = scaled(b, add(b, mixed, scaled(b, own, sqrtf((float)size))), sqrtf(0.5f));
    }
    return x;
}

static tenon_tensor *routed_experts(const builder *b, tenon_tensor *x) {
    tenon_tensor *route = multiply(b, normalize(b, NULL, x), weight(b, "ffn_gate_inp", ".scale"));
    route = scaled(b, route, 1 / b->settings->embedding_scale);
    tenon_tensor *y = experts(b, normalize(b, "pre_ffw_norm_2", x), route, TENON_OP_GEGLU);
    return normalize(b, "post_ffw_norm_2", y);
}

static tenon_tensor *add_layer_input(const builder *b, tenon_tensor *x) {
    int64_t size = b->settings->layer_input_width;
    tenon_tensor *input = tenon_slice(b->graph, b->layer_inputs, 0, b->layer_index * size, size);
    tenon_tensor *y = tenon_binary(b->graph, TENON_OP_GEGLU, project(b, "inp_gate", x),
                                   columns_like(b, input, x));
    return add_residual(b, normalize(b, "post_norm", project(b, "proj", y)), x);
}

static tenon_tensor *layer(const builder *b, tenon_tensor *x) {
    tenon_tensor *y = attention(b, normalize(b, "attn_norm", x), NORMED_VALUES);
    x = add_residual(b, normalize(b, "post_attention_norm", y), x);
    y = feed_forward(b, normalize(b, "ffn_norm", x), TENON_OP_GEGLU);
    if (b->settings->experts) {
        y = normalize(b, "post_ffw_norm_1", y);
        y = add(b, y, routed_experts(b, x));
    }
    x = add_residual(b, normalize(b, "post_ffw_norm", y), x);
    x = b->layer_inputs ? add_layer_input(b, x) : x;
    tenon_tensor *scale = weight(b, "layer_output_scale", ".weight");
    return scale ? multiply(b, x, scale) : x;
}

/* clang-format off */
const architecture gemma4_architecture = {
    .name = "gemma4",
    .norm_op = TENON_OP_RMS_NORM,
    .positions = ROPE_HALVES,
    .has_window_rope = true,
    .other_kind = LAYER_WINDOW,
    .period = 6,
    .settings = settings,
    .settle = settle,
    .model_tensors = model_tensors,
    .layer_tensors = layer_tensors,
    .hubs = {{"gemma4 gemma4_text", "Gemma4ForCausalLM Gemma4ForConditionalGeneration",
              JSON({"vocab_size": 262144, "max_position_embeddings": 131072, "num_attention_heads": 8,
                    "num_key_value_heads": 4, "head_dim": 256, "sliding_window": 512,
                    "hidden_size_per_layer_input": 256, "tie_word_embeddings": true,
                    "rope_parameters": {"full_attention": {"rope_type": "proportional",
                        "partial_rotary_factor": 0.25, "rope_theta": 1e6}}}),
              JSON({"hidden_activation": ["gelu_pytorch_tanh"], "use_bidirectional_attention": ["vision"]}),
              .ignored = "*vision_tower.* *audio_tower.* *embed_vision.* *embed_audio.*",
              .has_window = true, .take = take}},
    .embed = embed,
    .layer = layer,
};
/* clang-format on */

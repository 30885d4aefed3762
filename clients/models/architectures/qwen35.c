/* Qwen3.5, dense and with experts. Three delta nets come before each gated attention. */
#include "usual.h"

/* clang-format off */
#define HYBRID_SETTINGS \
    SIZE(delta_taps, "ssm.conv_kernel", "linear_conv_kernel_dim"), \
    SIZE(delta_key_size, "ssm.state_size", "linear_key_head_dim"), \
    SIZE(delta_key_heads, "ssm.group_count", "linear_num_key_heads"), \
    SIZE(delta_heads, "ssm.time_step_rank", "linear_num_value_heads"), \
    SIZE(delta_width, "ssm.inner_size", NULL), \
    AMOUNT(prediction_layers, "nextn_predict_layers", NULL), \
    NEUTRAL("rope.dimension_sections", NAN)

static const setting_row dense_settings[] = {HYBRID_SETTINGS, {0}};

static const setting_row expert_settings[] = {
    HYBRID_SETTINGS,
    EXPERT_SETTINGS("moe_intermediate_size"),
    SIZE(shared_expert_width, "expert_shared_feed_forward_length", "shared_expert_intermediate_size"),
    {0},
};

static const tensor_row model_tensors[] = {END_ROWS(PLUS_ONE, OPTIONAL), {0}};

#define DELTA (IN_RECURRENT | REGROUPED)
#define HYBRID_ROWS \
    NORM_ROW("attn_norm", "input_layernorm", PLUS_ONE), \
    NORM_ROW("post_attention_norm", "post_attention_layernorm", PLUS_ONE), \
    QKV_ROWS_OF(GATED_QUERIES, GATED_QKV, 0), HEAD_NORM_ROWS(PLUS_ONE), ATTENTION_OUTPUT_ROW, \
    {"attn_qkv_gate.weight",  NULL, {WIDTH, DELTA_GATED_QKV},  .flags = IN_RECURRENT | OPTIONAL}, \
    {"ssm_beta_alpha.weight", NULL, {WIDTH, DELTA_HEAD_PAIRS}, .flags = IN_RECURRENT | OPTIONAL}, \
    {"attn_qkv.weight",   "linear_attn.in_proj_qkv.weight", {WIDTH, DELTA_QKV},      DELTA, "attn_qkv_gate.weight"}, \
    {"attn_gate.weight",  "linear_attn.in_proj_z.weight",   {WIDTH, DELTA_VALUES},   DELTA, "attn_qkv_gate.weight"}, \
    {"ssm_beta.weight",   "linear_attn.in_proj_b.weight",   {WIDTH, DELTA_HEADS},    DELTA, "ssm_beta_alpha.weight"}, \
    {"ssm_alpha.weight",  "linear_attn.in_proj_a.weight",   {WIDTH, DELTA_HEADS},    DELTA, "ssm_beta_alpha.weight"}, \
    {"ssm_conv1d.weight", "linear_attn.conv1d.weight",      {DELTA_TAPS, DELTA_QKV}, .flags = DELTA | TABLE | KEPT_FLOAT}, \
    {"ssm_dt.bias",       "linear_attn.dt_bias",            {DELTA_HEADS},           .flags = DELTA}, \
    {"ssm_a",             "linear_attn.A_log",              {DELTA_HEADS},           .flags = DELTA | NEGATED_EXP}, \
    {"ssm_norm.weight",   "linear_attn.norm.weight",        {DELTA_HEAD},            .flags = IN_RECURRENT}, \
    {"ssm_out.weight",    "linear_attn.out_proj.weight",    {DELTA_VALUES, WIDTH},   .flags = IN_RECURRENT | REGROUPED_INPUTS}

static const tensor_row dense_tensors[] = {HYBRID_ROWS, GATED_FFN_ROWS, {0}};

static const tensor_row expert_tensors[] = {
    HYBRID_ROWS,
    {"ffn_gate_inp.weight", "mlp.gate.weight", {WIDTH, EXPERTS}, .flags = KEPT_FLOAT},
    EXPERT_ROWS("mlp.experts.", 0),
    {"ffn_gate_inp_shexp.weight", "mlp.shared_expert_gate.weight",      {WIDTH},             .flags = 0},
    {"ffn_gate_shexp.weight",     "mlp.shared_expert.gate_proj.weight", {WIDTH, SHARED_FFN}, .flags = 0},
    {"ffn_up_shexp.weight",       "mlp.shared_expert.up_proj.weight",   {WIDTH, SHARED_FFN}, .flags = 0},
    {"ffn_down_shexp.weight",     "mlp.shared_expert.down_proj.weight", {SHARED_FFN, WIDTH}, .flags = 0},
    {0},
};
/* clang-format on */

static void take(fields *config, model_settings *s) {
    uint32_t most = TENON_MODEL_MAX_DIMENSION / (uint32_t)s->delta_heads;
    s->delta_width = s->delta_heads * take_up_to(config, "linear_value_head_dim", 128, most);
}

static void settle(model_settings *s) {
    if (s->rope_sections[0] == 0) {
        memcpy(s->rope_sections, (int32_t[]){11, 11, 10, 0}, sizeof s->rope_sections);
    }
}

static tenon_tensor *layer(const builder *b, tenon_tensor *x) {
    tenon_tensor *normed = normalize(b, "attn_norm", x);
    bool is_recurrent = b->layer->kind == LAYER_RECURRENT;
    x = add_residual(b, is_recurrent ? delta_net(b, normed) : attention(b, normed, GATED_HEADS), x);
    normed = normalize(b, "post_attention_norm", x);
    if (!b->settings->experts) {
        return add_residual(b, feed_forward(b, normed, TENON_OP_SWIGLU), x);
    }
    tenon_tensor *routed = experts(b, normed, normed, TENON_OP_SWIGLU);
    return add_residual(b, add(b, routed, shared_expert(b, normed, TENON_OP_SWIGLU)), x);
}

/* clang-format off */
#define HYBRID(model_types, classes) \
    .norm_op = TENON_OP_RMS_NORM, \
    .positions = ROPE_HALVES, \
    .other_kind = LAYER_RECURRENT, \
    .period = 4, \
    .settle = settle, \
    .model_tensors = model_tensors, \
    .hubs = {{model_types, classes, \
              JSON({"max_position_embeddings": 32768, "head_dim": 256, "partial_rotary_factor": 0.25, \
                    "linear_conv_kernel_dim": 4, "linear_key_head_dim": 128, \
                    "linear_num_key_heads": 16, "linear_num_value_heads": 32}), \
              JSON({"hidden_act": ["silu", "swish"]}), \
              .ignored = "model.visual.* visual.* mtp.*", .take = take}}, \
    .embed = embed_tokens, \
    .layer = layer

const architecture qwen35_architecture = {
    .name = "qwen35", .settings = dense_settings, .layer_tensors = dense_tensors,
    HYBRID("qwen3_5 qwen3_5_text", "Qwen3_5ForCausalLM Qwen3_5ForConditionalGeneration"),
};

const architecture qwen35moe_architecture = {
    .name = "qwen35moe", .settings = expert_settings, .layer_tensors = expert_tensors,
    HYBRID("qwen3_5_moe qwen3_5_moe_text", "Qwen3_5MoeForCausalLM Qwen3_5MoeForConditionalGeneration"),
};
/* clang-format on */

/* Rows and settings that many architectures have in common with Llama. */
#ifndef ARCHITECTURES_USUAL_H
#define ARCHITECTURES_USUAL_H

#include "architecture.h"

/* clang-format off */
#define END_ROWS(norm_flags, output_flags) \
    {"token_embd.weight",  "embed_tokens.weight", {WIDTH, VOCABULARY}, .flags = TABLE}, \
    {"output_norm.weight", "norm.weight",         {WIDTH},             .flags = (norm_flags)}, \
    {"output.weight",      "lm_head.weight",      {WIDTH, VOCABULARY}, .flags = (output_flags)}

#define NORM_ROW(name, hub_name, norm_flags) \
    {name ".weight", hub_name ".weight", {WIDTH}, .flags = (norm_flags)}

#define LLAMA_NORM_ROWS \
    NORM_ROW("attn_norm", "input_layernorm", 0), \
    NORM_ROW("ffn_norm", "post_attention_layernorm", 0)

#define QKV_ROWS_OF(queries, all, value_flags) \
    {"attn_qkv.weight", NULL,                    {WIDTH, all},     IN_ATTENTION | OPTIONAL, NULL}, \
    {"attn_q.weight", "self_attn.q_proj.weight", {WIDTH, queries}, IN_ATTENTION | QKV_BIAS | ROTATED, "attn_qkv.weight"}, \
    {"attn_k.weight", "self_attn.k_proj.weight", {WIDTH, KEYS},    IN_ATTENTION | QKV_BIAS | ROTATED | FOR_CACHE, "attn_qkv.weight"}, \
    {"attn_v.weight", "self_attn.v_proj.weight", {WIDTH, VALUES},  IN_ATTENTION | QKV_BIAS | FOR_VALUES | FOR_CACHE | (value_flags), "attn_qkv.weight"}

#define QKV_ROWS QKV_ROWS_OF(QUERIES, QKV, 0)

#define HEAD_NORM_ROWS(norm_flags) \
    {"attn_q_norm.weight", "self_attn.q_norm.weight", {HEAD}, .flags = IN_ATTENTION | (norm_flags)}, \
    {"attn_k_norm.weight", "self_attn.k_norm.weight", {HEAD}, .flags = IN_ATTENTION | FOR_CACHE | (norm_flags)}

#define ATTENTION_OUTPUT_ROW \
    {"attn_output.weight", "self_attn.o_proj.weight", {ATTENDED, WIDTH}, .flags = IN_ATTENTION | OUTPUT_BIAS}

#define GATED_FFN_ROWS \
    {"ffn_gate.weight", "mlp.gate_proj.weight", {WIDTH, FFN}, .flags = MLP_BIAS}, \
    {"ffn_up.weight",   "mlp.up_proj.weight",   {WIDTH, FFN}, .flags = MLP_BIAS}, \
    {"ffn_down.weight", "mlp.down_proj.weight", {FFN, WIDTH}, .flags = MLP_BIAS}

/* A checkpoint has a tensor for each expert, or one for all. */
#define EXPERT_ROWS(in, down_flags) \
    {"ffn_gate_up_exps.weight", NULL, {WIDTH, EXPERT_GATE_UP, EXPERTS}, .flags = OPTIONAL}, \
    {"ffn_gate_exps.weight", in "#.gate_proj.weight " in "gate_up_proj", {WIDTH, EXPERT_FFN, EXPERTS}, FIRST_HALF, "ffn_gate_up_exps.weight"}, \
    {"ffn_up_exps.weight",   in "#.up_proj.weight " in "gate_up_proj",   {WIDTH, EXPERT_FFN, EXPERTS}, SECOND_HALF, "ffn_gate_up_exps.weight"}, \
    {"ffn_down_exps.weight", in "#.down_proj.weight " in "down_proj",    {EXPERT_FFN, WIDTH, EXPERTS}, .flags = (down_flags)}

#define EXPERT_SETTINGS(width_key) \
    SIZE(experts, "expert_count", "num_local_experts num_experts"), \
    SIZE(used_experts, "expert_used_count", "num_experts_per_tok"), \
    SIZE(expert_width, "expert_feed_forward_length", width_key)
/* clang-format on */

/* Attention and then a SwiGLU, each after its norm. */
tenon_tensor *llama_layer(const builder *b, tenon_tensor *x);
/* The same with experts. */
tenon_tensor *llama_layer_of_experts(const builder *b, tenon_tensor *x);

#endif

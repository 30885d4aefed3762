#include "families.h"

#include <stddef.h>

/* clang-format off */
#define EMBEDDING EXTENT_EMBEDDING
#define HIDDEN EXTENT_FEED_FORWARD

static const fixed_setting llama_fixed[] = {
    {"hidden_act", "[\"silu\", \"swish\"]"},
    {"partial_rotary_factor", "[1]"},
    {"rope_interleaved", "[false]"},
    {0},
};

static const tensor_rule llama_model_tensors[] = {
    {"norm.weight",         "output_norm.weight", {EMBEDDING}, 0, 0},
    {"rotary_emb.inv_freq", .flags = RULE_IGNORED},
    {0},
};

static const tensor_rule llama_layer_tensors[] = {
    {"input_layernorm.weight",          "attn_norm.weight",   {EMBEDDING},                 0, 0},
    {"self_attn.q_proj.weight",         "attn_q.weight",      {EMBEDDING, EXTENT_QUERIES}, RULE_ROTATED, 0},
    {"self_attn.k_proj.weight",         "attn_k.weight",      {EMBEDDING, EXTENT_KEYS},    RULE_ROTATED, 0},
    {"self_attn.v_proj.weight",         "attn_v.weight",      {EMBEDDING, EXTENT_KEYS},    0, 0},
    {"self_attn.q_proj.bias",           "attn_q.bias",        {EXTENT_QUERIES},            RULE_ROTATED, TRAIT_QKV_BIAS},
    {"self_attn.k_proj.bias",           "attn_k.bias",        {EXTENT_KEYS},               RULE_ROTATED, TRAIT_QKV_BIAS},
    {"self_attn.v_proj.bias",           "attn_v.bias",        {EXTENT_KEYS},               0, TRAIT_QKV_BIAS},
    {"self_attn.q_norm.weight",         "attn_q_norm.weight", {EXTENT_HEAD},               0, TRAIT_HEAD_NORMS},
    {"self_attn.k_norm.weight",         "attn_k_norm.weight", {EXTENT_HEAD},               0, TRAIT_HEAD_NORMS},
    {"self_attn.o_proj.weight",         "attn_output.weight", {EXTENT_QUERIES, EMBEDDING}, 0, 0},
    {"self_attn.o_proj.bias",           "attn_output.bias",   {EMBEDDING},                 0, TRAIT_OUTPUT_BIAS},
    {"post_attention_layernorm.weight", "ffn_norm.weight",    {EMBEDDING},                 0, 0},
    {"mlp.gate_proj.weight",            "ffn_gate.weight",    {EMBEDDING, HIDDEN},         0, 0},
    {"mlp.gate_proj.bias",              "ffn_gate.bias",      {HIDDEN},                    0, TRAIT_FEED_FORWARD_BIAS},
    {"mlp.up_proj.weight",              "ffn_up.weight",      {EMBEDDING, HIDDEN},         0, 0},
    {"mlp.up_proj.bias",                "ffn_up.bias",        {HIDDEN},                    0, TRAIT_FEED_FORWARD_BIAS},
    {"mlp.down_proj.weight",            "ffn_down.weight",    {HIDDEN, EMBEDDING},         0, 0},
    {"mlp.down_proj.bias",              "ffn_down.bias",      {EMBEDDING},                 0, TRAIT_FEED_FORWARD_BIAS},
    {"self_attn.rotary_emb.inv_freq",   .flags = RULE_IGNORED},
    {0},
};

static const fixed_setting gpt2_fixed[] = {
    {"activation_function", "[\"gelu_new\", \"gelu_pytorch_tanh\", \"gelu_fast\"]"},
    {"scale_attn_weights", "[true]"},
    {"scale_attn_by_inverse_layer_idx", "[false]"},
    {"add_cross_attention", "[false]"},
    {0},
};

static const tensor_rule gpt2_model_tensors[] = {
    {"wpe.weight",  "position_embd.weight", {EMBEDDING, EXTENT_CONTEXT}, 0, 0},
    {"ln_f.weight", "output_norm.weight",   {EMBEDDING},                 0, 0},
    {"ln_f.bias",   "output_norm.bias",     {EMBEDDING},                 0, 0},
    {0},
};

static const tensor_rule gpt2_layer_tensors[] = {
    {"ln_1.weight",        "attn_norm.weight",   {EMBEDDING},             0, 0},
    {"ln_1.bias",          "attn_norm.bias",     {EMBEDDING},             0, 0},
    {"attn.c_attn.weight", "attn_qkv.weight",    {EMBEDDING, EXTENT_QKV}, RULE_TRANSPOSED, 0},
    {"attn.c_attn.bias",   "attn_qkv.bias",      {EXTENT_QKV},            0, 0},
    {"attn.c_proj.weight", "attn_output.weight", {EMBEDDING, EMBEDDING},  RULE_TRANSPOSED, 0},
    {"attn.c_proj.bias",   "attn_output.bias",   {EMBEDDING},             0, 0},
    {"ln_2.weight",        "ffn_norm.weight",    {EMBEDDING},             0, 0},
    {"ln_2.bias",          "ffn_norm.bias",      {EMBEDDING},             0, 0},
    {"mlp.c_fc.weight",    "ffn_up.weight",      {EMBEDDING, HIDDEN},     RULE_TRANSPOSED, 0},
    {"mlp.c_fc.bias",      "ffn_up.bias",        {HIDDEN},                0, 0},
    {"mlp.c_proj.weight",  "ffn_down.weight",    {HIDDEN, EMBEDDING},     RULE_TRANSPOSED, 0},
    {"mlp.c_proj.bias",    "ffn_down.bias",      {EMBEDDING},             0, 0},
    {"attn.bias",          .flags = RULE_IGNORED},
    {"attn.masked_bias",   .flags = RULE_IGNORED},
    {0},
};
/* clang-format on */

static const dialect llama_dialect = {
    .embedding = "hidden_size",
    .layers = "num_hidden_layers",
    .heads = "num_attention_heads",
    .feed_forward = "intermediate_size",
    .context = "max_position_embeddings",
    .epsilon = "rms_norm_eps",
    .epsilon_key = "attention.layer_norm_rms_epsilon",
    .default_epsilon = 1e-6,
    .fixed = llama_fixed,
    .prefix = "model.",
    .layer_prefix = "layers.",
    .token_embedding = "embed_tokens.weight",
    .model_tensors = llama_model_tensors,
    .layer_tensors = llama_layer_tensors,
};

static const dialect gpt2_dialect = {
    .embedding = "n_embd",
    .layers = "n_layer",
    .heads = "n_head",
    .feed_forward = "n_inner",
    .context = "n_positions",
    .epsilon = "layer_norm_epsilon",
    .epsilon_key = "attention.layer_norm_epsilon",
    .default_epsilon = 1e-5,
    .default_widening = 4,
    .fixed = gpt2_fixed,
    .prefix = "transformer.",
    .layer_prefix = "h.",
    .token_embedding = "wte.weight",
    .model_tensors = gpt2_model_tensors,
    .layer_tensors = gpt2_layer_tensors,
};

const family convert_families[] = {
    {"llama", "LlamaForCausalLM", "llama", &llama_dialect, 2048,
     TRAIT_ROPE | TRAIT_ADJACENT_ROPE | TRAIT_ROPE_DIVISORS,
     TRAIT_QKV_BIAS | TRAIT_OUTPUT_BIAS | TRAIT_FEED_FORWARD_BIAS, 0, 0},
    {"mistral", "MistralForCausalLM", "llama", &llama_dialect, 131072,
     TRAIT_ROPE | TRAIT_ADJACENT_ROPE | TRAIT_ROPE_DIVISORS | TRAIT_WINDOW, 0, 8, 0},
    {"qwen2", "Qwen2ForCausalLM", "qwen2", &llama_dialect, 32768,
     TRAIT_ROPE | TRAIT_QKV_BIAS | TRAIT_OPTIONAL_WINDOW, 0, 32, 0},
    {"qwen3", "Qwen3ForCausalLM", "qwen3", &llama_dialect, 32768,
     TRAIT_ROPE | TRAIT_HEAD_NORMS | TRAIT_OPTIONAL_WINDOW, 0, 32, 128},
    {"gpt2", "GPT2LMHeadModel", "gpt2", &gpt2_dialect, 1024, TRAIT_TIED, 0, 0, 0},
    {0},
};

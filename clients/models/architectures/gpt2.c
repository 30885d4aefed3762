/* GPT-2. */
#include "architecture.h"

/* clang-format off */
static const tensor_row model_tensors[] = {
    {"token_embd.weight",    "wte.weight",     {WIDTH, VOCABULARY}, .flags = TABLE},
    {"position_embd.weight", "wpe.weight",     {WIDTH, CONTEXT},    .flags = TABLE | KEPT_FLOAT},
    {"output_norm.weight",   "ln_f.weight",    {WIDTH},             .flags = BIASED},
    {"output.weight",        "lm_head.weight", {WIDTH, VOCABULARY}, .flags = OPTIONAL},
    {0},
};

static const tensor_row layer_tensors[] = {
    {"attn_norm.weight",   "ln_1.weight",        {WIDTH},           .flags = BIASED},
    {"ffn_norm.weight",    "ln_2.weight",        {WIDTH},           .flags = BIASED},
    {"attn_qkv.weight",    "attn.c_attn.weight", {WIDTH, QKV},      .flags = BIASED | TRANSPOSED},
    {"attn_output.weight", "attn.c_proj.weight", {ATTENDED, WIDTH}, .flags = BIASED | TRANSPOSED},
    {"ffn_up.weight",      "mlp.c_fc.weight",    {WIDTH, FFN},      .flags = BIASED | TRANSPOSED},
    {"ffn_down.weight",    "mlp.c_proj.weight",  {FFN, WIDTH},      .flags = BIASED | TRANSPOSED},
    {0},
};
/* clang-format on */

static tenon_tensor *embed(builder *b) {
    tenon_tensor *x = embed_tokens(b);
    return add(b, x, look_up(b, "position_embd", b->positions));
}

static tenon_tensor *layer(const builder *b, tenon_tensor *x) {
    x = add_residual(b, attention(b, normalize(b, "attn_norm", x), 0), x);
    return add_residual(b, plain_feed_forward(b, normalize(b, "ffn_norm", x), TENON_OP_GELU), x);
}

/* clang-format off */
const architecture gpt2_architecture = {
    .name = "gpt2",
    .norm_op = TENON_OP_NORM,
    .model_tensors = model_tensors,
    .layer_tensors = layer_tensors,
    .hubs = {{"gpt2", "GPT2LMHeadModel",
              JSON({"n_positions": 1024, "layer_norm_epsilon": 1e-5, "tie_word_embeddings": true}),
              JSON({"activation_function": ["gelu_new", "gelu_pytorch_tanh", "gelu_fast"],
                    "scale_attn_weights": [true], "scale_attn_by_inverse_layer_idx": [false],
                    "add_cross_attention": [false]}),
              .prefixes = "transformer.", .layers = "h.", .ignored = "*.attn.bias *.attn.masked_bias"}},
    .embed = embed,
    .layer = layer,
};
/* clang-format on */

/* BERT, as an encoder of texts into vectors. Each norm comes after its block's residual. */
#include "architecture.h"

/* clang-format off */
static const setting_row settings[] = {
    SIZE(token_types, "tokenizer.ggml.token_type_count", "type_vocab_size"),
    AMOUNT(pooling, "pooling_type", NULL),
    NEUTRAL("attention.causal", 0),
    NEUTRAL("classifier.output_labels", NAN), /* a real classifier has tensors too */
    {0},
};

static const tensor_row model_tensors[] = {
    {"token_embd.weight",      "embeddings.word_embeddings.weight",       {WIDTH, VOCABULARY},  .flags = TABLE},
    {"token_types.weight",     "embeddings.token_type_embeddings.weight", {WIDTH, TOKEN_TYPES}, .flags = TABLE | KEPT_FLOAT},
    {"position_embd.weight",   "embeddings.position_embeddings.weight",   {WIDTH, CONTEXT},     .flags = TABLE | KEPT_FLOAT},
    {"token_embd_norm.weight", "embeddings.LayerNorm.weight",             {WIDTH},              .flags = BIASED},
    {0},
};

static const tensor_row layer_tensors[] = {
    {"attn_qkv.weight",          NULL,                                {WIDTH, QKV},      OPTIONAL | BIASED, NULL},
    {"attn_q.weight",            "attention.self.query.weight",       {WIDTH, QUERIES},  BIASED, "attn_qkv.weight"},
    {"attn_k.weight",            "attention.self.key.weight",         {WIDTH, KEYS},     BIASED, "attn_qkv.weight"},
    {"attn_v.weight",            "attention.self.value.weight",       {WIDTH, VALUES},   BIASED, "attn_qkv.weight"},
    {"attn_output.weight",       "attention.output.dense.weight",     {ATTENDED, WIDTH}, BIASED, NULL},
    {"attn_output_norm.weight",  "attention.output.LayerNorm.weight", {WIDTH},           BIASED, NULL},
    {"ffn_up.weight",            "intermediate.dense.weight",         {WIDTH, FFN},      BIASED, NULL},
    {"ffn_down.weight",          "output.dense.weight",               {FFN, WIDTH},      BIASED, NULL},
    {"layer_output_norm.weight", "output.LayerNorm.weight",           {WIDTH},           BIASED, NULL},
    {0},
};
/* clang-format on */

/* A text by itself is all of the first type. */
static tenon_tensor *embed(builder *b) {
    tenon_tensor *type = tenon_slice(b->graph, weight(b, "token_types", ".weight"), 1, 0, 1);
    tenon_tensor *x = add(b, embed_tokens(b), type);
    return normalize(b, "token_embd_norm", add(b, x, look_up(b, "position_embd", b->positions)));
}

static tenon_tensor *layer(const builder *b, tenon_tensor *x) {
    x = normalize(b, "attn_output_norm", add_residual(b, attention(b, x, 0), x));
    tenon_tensor *y = plain_feed_forward(b, x, TENON_OP_GELU_ERF);
    return normalize(b, "layer_output_norm", add_residual(b, y, x));
}

/* clang-format off */
const architecture bert_architecture = {
    .name = "bert",
    .norm_op = TENON_OP_NORM,
    .is_encoder = true,
    .settings = settings,
    .model_tensors = model_tensors,
    .layer_tensors = layer_tensors,
    .hubs = {{"bert", "BertModel BertForMaskedLM BertForPreTraining",
              JSON({"max_position_embeddings": 512, "layer_norm_eps": 1e-12, "type_vocab_size": 2}),
              JSON({"hidden_act": ["gelu"], "position_embedding_type": ["absolute"],
                    "is_decoder": [false], "add_cross_attention": [false]}),
              .prefixes = "bert.", .layers = "encoder.layer.", .ignored = "*pooler.* cls.* *.position_ids"}},
    .embed = embed,
    .layer = layer,
};
/* clang-format on */

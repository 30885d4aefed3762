#include "random_model.h"

#include "random_weights.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

typedef struct model_shape {
    const char *name;
    uint32_t layers, width, ffn_width, heads, kv_heads, vocabulary;
    const char *architecture; /* if it allows only one */
    uint32_t head_size;       /* unless it is the width's share */
    uint32_t experts, used_experts;
    uint32_t delta_heads;
} model_shape;

static const model_shape shapes[] = {
    {"tiny", 2, 256, 512, 4, 2, .vocabulary = 512},
    {"deep", 8, 256, 256, 4, 2, .vocabulary = 512},           /* for sharing among devices */
    {"llama-250m", 4, 2048, 8192, 32, 8, .vocabulary = 2048}, /* four layers of the next */
    {"llama-1b", 16, 2048, 8192, 32, 8, .vocabulary = 128256},
    {"llama-8b", 32, 4096, 14336, 32, 8, .vocabulary = 128256},
    {"moe-1b", 24, 1024, 512, 16, 8, 49152, "qwen3moe", .experts = 32, .used_experts = 8},
    {"hybrid-1b", 24, 1024, 3584, 8, 2, 248320, "qwen35", .head_size = 256, .delta_heads = 16},
};

/* Of a hybrid, whose every fourth layer has attention and the others a delta net. */
enum { ATTENTION_INTERVAL = 4, DELTA_HEAD_SIZE = 128, DELTA_TAPS = 4 };

enum { MAX_TENSORS = 512, ROPE_CONTEXT = 32768, GPT2_CONTEXT = 256 };

typedef struct maker {
    const char *architecture;
    bool is_gpt2;
    model_shape shape;
    uint32_t type, richer_type; /* the second for the matrices that are most sensitive */
    tenon_gguf_writer *writer;
    char prefix[24];
    random_weights tensors[MAX_TENSORS];
    int tensor_count;
} maker;

static bool is(const maker *m, const char *architecture) {
    return strcmp(m->architecture, architecture) == 0;
}

static tenon_status choose(maker *m, const random_model *model, tenon_error *error) {
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        if (strcmp(model->shape, shapes[i].name) == 0) {
            m->shape = shapes[i];
        }
    }
    if (!m->shape.name) {
        return TENON_FAIL(error, TENON_INVALID, "unknown shape '%s'; there are " RANDOM_SHAPES,
                          model->shape);
    }
    const char *own = m->shape.architecture;
    m->architecture = model->architecture ? model->architecture : own ? own : "llama";
    m->is_gpt2 = is(m, "gpt2");
    m->shape.head_size = m->shape.head_size ? m->shape.head_size : m->shape.width / m->shape.heads;
    if (own && !is(m, own)) {
        return TENON_FAIL(error, TENON_INVALID, "%s has the architecture %s", model->shape, own);
    }
    if (m->is_gpt2) {
        m->shape.kv_heads = m->shape.heads;
    } else if (!own && !is(m, "llama") && !is(m, "qwen2") && !is(m, "qwen3")) {
        return TENON_FAIL(error, TENON_INVALID, "unknown architecture '%s'", m->architecture);
    }
    bool is_mix = strcasecmp(model->type, "q4_K_M") == 0;
    if (tenon_type_from_name(is_mix ? "q4_K" : model->type, &m->type) != TENON_OK ||
        tenon_type_is_integer(m->type)) {
        return TENON_FAIL(error, TENON_INVALID, "'%s' is not a weight type", model->type);
    }
    m->richer_type = is_mix ? TENON_TYPE_Q6_K : m->type;
    return TENON_OK;
}

static void set_size(const maker *m, const char *name, uint32_t value) {
    char key[64];
    snprintf(key, sizeof key, "%s.%s", m->architecture, name);
    tenon_gguf_set_u32(m->writer, key, value);
}

static void set_real(const maker *m, const char *name, float value) {
    char key[64];
    snprintf(key, sizeof key, "%s.%s", m->architecture, name);
    tenon_gguf_set_f32(m->writer, key, value);
}

static void add_hybrid_settings(const maker *m) {
    static const int32_t sections[] = {11, 11, 10, 0};
    tenon_gguf_set_array(m->writer, "qwen35.rope.dimension_sections", TENON_GGUF_I32, sections, 4);
    set_size(m, "attention.key_length", m->shape.head_size);
    set_size(m, "attention.value_length", m->shape.head_size);
    set_size(m, "full_attention_interval", ATTENTION_INTERVAL);
    set_size(m, "ssm.conv_kernel", DELTA_TAPS);
    set_size(m, "ssm.state_size", DELTA_HEAD_SIZE);
    set_size(m, "ssm.inner_size", m->shape.delta_heads * DELTA_HEAD_SIZE);
    set_size(m, "ssm.group_count", m->shape.delta_heads);
    set_size(m, "ssm.time_step_rank", m->shape.delta_heads);
}

static void add_settings(const maker *m) {
    const model_shape *s = &m->shape;
    tenon_gguf_set_string(m->writer, "general.architecture", m->architecture);
    set_size(m, "context_length", m->is_gpt2 ? GPT2_CONTEXT : ROPE_CONTEXT);
    set_size(m, "block_count", s->layers);
    set_size(m, "embedding_length", s->width);
    set_size(m, "feed_forward_length", s->ffn_width);
    set_size(m, "attention.head_count", s->heads);
    set_size(m, "attention.head_count_kv", s->kv_heads);
    set_size(m, "vocab_size", s->vocabulary);
    if (m->is_gpt2) {
        set_real(m, "attention.layer_norm_epsilon", 1e-5f);
    } else {
        set_real(m, "attention.layer_norm_rms_epsilon", 1e-5f);
        set_size(m, "rope.dimension_count", s->head_size / (s->delta_heads ? 4 : 1));
        set_real(m, "rope.freq_base", 500000);
    }
    if (s->experts) {
        set_size(m, "expert_count", s->experts);
        set_size(m, "expert_used_count", s->used_experts);
        set_size(m, "expert_feed_forward_length", s->ffn_width);
    }
    if (s->delta_heads) {
        add_hybrid_settings(m);
    }
}

/* SentencePiece: three special tokens, the bytes, the space, and then numbered words. */
static tenon_status add_vocabulary(const maker *m, tenon_error *error) {
    enum { NORMAL = 1, UNKNOWN = 2, CONTROL = 3, BYTE = 6, SPECIALS = 3, SPACE = SPECIALS + 256 };
    static const char *const specials[SPECIALS] = {"<unk>", "<s>", "</s>"};
    uint32_t count = m->shape.vocabulary;
    char(*spellings)[16] = calloc(count, sizeof *spellings);
    const char **tokens = calloc(count, sizeof *tokens);
    int32_t *kinds = calloc(count, sizeof *kinds);
    float *scores = calloc(count, sizeof *scores);
    bool has_memory = spellings && tokens && kinds && scores;
    for (uint32_t i = 0; i < count && has_memory; i++) {
        if (i < SPACE) {
            snprintf(spellings[i], sizeof *spellings, "<0x%02X>", i - SPECIALS);
        } else {
            snprintf(spellings[i], sizeof *spellings, "\u2581%.0u", i - SPACE);
        }
        tokens[i] = i < SPECIALS ? specials[i] : spellings[i];
        kinds[i] = i == 0 ? UNKNOWN : i < SPECIALS ? CONTROL : i < SPACE ? BYTE : NORMAL;
    }
    if (has_memory) {
        tenon_gguf_set_strings(m->writer, "tokenizer.ggml.tokens", tokens, NULL, count);
        tenon_gguf_set_array(m->writer, "tokenizer.ggml.token_type", TENON_GGUF_I32, kinds, count);
        tenon_gguf_set_array(m->writer, "tokenizer.ggml.scores", TENON_GGUF_F32, scores, count);
        tenon_gguf_set_u32(m->writer, "tokenizer.ggml.bos_token_id", 1);
        tenon_gguf_set_u32(m->writer, "tokenizer.ggml.eos_token_id", 2);
    }
    free(spellings);
    free(tokens);
    free(kinds);
    free(scores);
    return has_memory ? TENON_OK : TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for tokens");
}

/* The shape ends with a 0. */
static void add_tensor(maker *m, const char *stem, const char *suffix, const int64_t *shape,
                       random_weights weights) {
    char name[64];
    snprintf(name, sizeof name, "%s%s%s", m->prefix, stem, suffix);
    uint32_t rank = 0;
    for (weights.count = 1; shape[rank]; rank++) {
        weights.count *= shape[rank];
    }
    tenon_gguf_add_tensor(m->writer, name, weights.type, rank, shape);
    m->tensors[m->tensor_count++] = weights;
}

static void add_bias(maker *m, const char *stem, int64_t length) {
    add_tensor(m, stem, ".bias", (int64_t[]){length, 0},
               (random_weights){TENON_TYPE_F32, .deviation = 0.1f});
}

static void add_norm(maker *m, const char *stem, int64_t length) {
    add_tensor(m, stem, ".weight", (int64_t[]){length, 0},
               (random_weights){TENON_TYPE_F32, .mean = 1, .deviation = 0.1f});
    if (m->is_gpt2) {
        add_bias(m, stem, length);
    }
}

/* A `count` of 0 makes one plain matrix. */
static void add_matrices(maker *m, const char *stem, int64_t columns, int64_t rows, int64_t count,
                         uint32_t type) {
    add_tensor(m, stem, ".weight", (int64_t[]){columns, rows, count, 0},
               (random_weights){type, .deviation = 1 / sqrtf((float)columns)});
}

static void add_matrix(maker *m, const char *stem, int64_t columns, int64_t rows, uint32_t type,
                       bool has_bias) {
    add_matrices(m, stem, columns, rows, 0, type);
    if (has_bias) {
        add_bias(m, stem, rows);
    }
}

static void add_attention(maker *m, uint32_t sensitive) {
    const model_shape *s = &m->shape;
    int64_t inner = (int64_t)s->head_size * s->heads,
            kv_width = (int64_t)s->head_size * s->kv_heads;
    if (m->is_gpt2) {
        add_matrix(m, "attn_qkv", s->width, 3 * inner, m->type, true);
    } else { /* a hybrid's queries come with their gates */
        add_matrix(m, "attn_q", s->width, inner * (s->delta_heads ? 2 : 1), m->type,
                   is(m, "qwen2"));
        add_matrix(m, "attn_k", s->width, kv_width, m->type, is(m, "qwen2"));
        add_matrix(m, "attn_v", s->width, kv_width, sensitive, is(m, "qwen2"));
    }
    if (is(m, "qwen3") || s->architecture) {
        add_norm(m, "attn_q_norm", s->head_size);
        add_norm(m, "attn_k_norm", s->head_size);
    }
    add_matrix(m, "attn_output", inner, s->width, m->type, m->is_gpt2);
}

static void add_delta_net(maker *m, uint32_t sensitive) {
    int64_t width = m->shape.width, heads = m->shape.delta_heads, inner = heads * DELTA_HEAD_SIZE;
    add_matrix(m, "attn_qkv", width, 3 * inner, sensitive, false);
    add_matrix(m, "attn_gate", width, inner, m->type, false);
    add_matrix(m, "ssm_conv1d", DELTA_TAPS, 3 * inner, TENON_TYPE_F32, false);
    add_bias(m, "ssm_dt", heads);
    add_tensor(m, "ssm_a", "", (int64_t[]){heads, 0},
               (random_weights){TENON_TYPE_F32, .mean = -0.1f, .deviation = 0.02f});
    add_matrix(m, "ssm_beta", width, heads, m->type, false);
    add_matrix(m, "ssm_alpha", width, heads, m->type, false);
    add_norm(m, "ssm_norm", DELTA_HEAD_SIZE);
    add_matrix(m, "ssm_out", inner, width, m->type, false);
}

static void add_feed_forward(maker *m, uint32_t sensitive) {
    const model_shape *s = &m->shape;
    if (s->experts) {
        add_matrix(m, "ffn_gate_inp", s->width, s->experts, TENON_TYPE_F32, false);
        add_matrices(m, "ffn_gate_exps", s->width, s->ffn_width, s->experts, m->type);
        add_matrices(m, "ffn_up_exps", s->width, s->ffn_width, s->experts, m->type);
        add_matrices(m, "ffn_down_exps", s->ffn_width, s->width, s->experts, sensitive);
        return;
    }
    if (!m->is_gpt2) {
        add_matrix(m, "ffn_gate", s->width, s->ffn_width, m->type, false);
    }
    add_matrix(m, "ffn_up", s->width, s->ffn_width, m->type, m->is_gpt2);
    add_matrix(m, "ffn_down", s->ffn_width, s->width, sensitive, m->is_gpt2);
}

static void add_layer(maker *m, uint32_t index) {
    bool is_hybrid = m->shape.delta_heads > 0;
    uint32_t sensitive = index % 2 == 0 ? m->richer_type : m->type;
    snprintf(m->prefix, sizeof m->prefix, "blk.%u.", index);
    add_norm(m, "attn_norm", m->shape.width);
    add_norm(m, is_hybrid ? "post_attention_norm" : "ffn_norm", m->shape.width);
    (is_hybrid && (index + 1) % ATTENTION_INTERVAL ? add_delta_net : add_attention)(m, sensitive);
    add_feed_forward(m, sensitive);
}

static void add_tensors(maker *m) {
    add_matrix(m, "token_embd", m->shape.width, m->shape.vocabulary, m->richer_type, false);
    if (m->is_gpt2) {
        add_matrix(m, "position_embd", m->shape.width, GPT2_CONTEXT, TENON_TYPE_F32, false);
    }
    add_norm(m, "output_norm", m->shape.width);
    for (uint32_t i = 0; i < m->shape.layers; i++) {
        add_layer(m, i);
    }
}

tenon_status write_random_model(tenon_context *context, const random_model *model, const char *path,
                                tenon_error *error) {
    maker m = {0};
    tenon_status status = choose(&m, model, error);
    status = status ? status : tenon_gguf_writer_create(path, &m.writer, error);
    if (status != TENON_OK) {
        return status;
    }
    add_settings(&m);
    add_tensors(&m);
    tenon_gguf_set_string(m.writer, "tokenizer.ggml.model",
                          model->has_vocabulary ? "llama" : "no_vocab");
    status = model->has_vocabulary ? add_vocabulary(&m, error) : TENON_OK;
    unsigned short state[] = {0x330e, (unsigned short)model->seed,
                              (unsigned short)(model->seed >> 16)};
    for (int i = 0; i < m.tensor_count && status == TENON_OK; i++) {
        status = write_random_weights(context, state, &m.tensors[i], m.writer, error);
    }
    status = status ? status : tenon_gguf_writer_finish(m.writer, error);
    tenon_gguf_writer_destroy(m.writer);
    return status;
}

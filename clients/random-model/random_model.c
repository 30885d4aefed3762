#include "random_model.h"

#include "random_weights.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

typedef struct model_shape {
    const char *name;
    uint32_t layers, width, ffn_width, heads, kv_heads, vocabulary;
} model_shape;

static const model_shape shapes[] = {
    {"tiny", 2, 256, 512, 4, 2, 512},
    {"deep", 8, 256, 256, 4, 2, 512},             /* for sharing among devices */
    {"llama-250m", 4, 2048, 8192, 32, 8, 2048},   /* four layers of the next, for quick sweeps */
    {"llama-1b", 16, 2048, 8192, 32, 8, 128256},  /* Llama 3.2 1B */
    {"llama-8b", 32, 4096, 14336, 32, 8, 128256}, /* Llama 3.1 8B, with its embeddings tied */
};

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
        return TENON_FAIL(error, TENON_INVALID,
                          "unknown shape '%s'; there are tiny, llama-250m, llama-1b and llama-8b",
                          model->shape);
    }
    m->architecture = model->architecture;
    m->is_gpt2 = is(m, "gpt2");
    if (m->is_gpt2) {
        m->shape.kv_heads = m->shape.heads;
    } else if (!is(m, "llama") && !is(m, "qwen2") && !is(m, "qwen3")) {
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
        set_size(m, "rope.dimension_count", s->width / s->heads);
        set_real(m, "rope.freq_base", 500000);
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

/* A `rows` of 0 makes a vector. */
static void add_tensor(maker *m, const char *stem, const char *suffix, int64_t columns,
                       int64_t rows, random_weights weights) {
    char name[64];
    snprintf(name, sizeof name, "%s%s.%s", m->prefix, stem, suffix);
    const int64_t shape[] = {columns, rows};
    tenon_gguf_add_tensor(m->writer, name, weights.type, rows ? 2 : 1, shape);
    weights.count = columns * (rows ? rows : 1);
    m->tensors[m->tensor_count++] = weights;
}

static void add_bias(maker *m, const char *stem, int64_t length) {
    add_tensor(m, stem, "bias", length, 0, (random_weights){TENON_TYPE_F32, .deviation = 0.1f});
}

static void add_norm(maker *m, const char *stem, int64_t length) {
    add_tensor(m, stem, "weight", length, 0,
               (random_weights){TENON_TYPE_F32, .mean = 1, .deviation = 0.1f});
    if (m->is_gpt2) {
        add_bias(m, stem, length);
    }
}

static void add_matrix(maker *m, const char *stem, int64_t columns, int64_t rows, uint32_t type,
                       bool has_bias) {
    add_tensor(m, stem, "weight", columns, rows,
               (random_weights){type, .deviation = 1 / sqrtf((float)columns)});
    if (has_bias) {
        add_bias(m, stem, rows);
    }
}

static void add_layer(maker *m, uint32_t index) {
    int64_t width = m->shape.width;
    int64_t head_size = width / m->shape.heads;
    int64_t kv_width = head_size * m->shape.kv_heads;
    uint32_t sensitive = index % 2 == 0 ? m->richer_type : m->type;
    snprintf(m->prefix, sizeof m->prefix, "blk.%u.", index);
    add_norm(m, "attn_norm", width);
    add_norm(m, "ffn_norm", width);
    if (m->is_gpt2) {
        add_matrix(m, "attn_qkv", width, 3 * width, m->type, true);
    } else {
        add_matrix(m, "attn_q", width, width, m->type, is(m, "qwen2"));
        add_matrix(m, "attn_k", width, kv_width, m->type, is(m, "qwen2"));
        add_matrix(m, "attn_v", width, kv_width, sensitive, is(m, "qwen2"));
        add_matrix(m, "ffn_gate", width, m->shape.ffn_width, m->type, false);
    }
    if (is(m, "qwen3")) {
        add_norm(m, "attn_q_norm", head_size);
        add_norm(m, "attn_k_norm", head_size);
    }
    add_matrix(m, "attn_output", width, width, m->type, m->is_gpt2);
    add_matrix(m, "ffn_up", width, m->shape.ffn_width, m->type, m->is_gpt2);
    add_matrix(m, "ffn_down", m->shape.ffn_width, width, sensitive, m->is_gpt2);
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

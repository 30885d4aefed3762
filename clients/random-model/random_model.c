#include "random_model.h"

#include "architectures/metadata.h"
#include "random_weights.h"
#include "support/failure.h"

#include <stdlib.h>
#include <strings.h>

/* An architecture takes the sizes that it has settings for. A 0 gets a small one. */
typedef struct model_shape {
    const char *name;
    uint32_t layers, width, ffn_width, heads, kv_heads, vocabulary;
    const char *architecture; /* if it allows only one */
    uint32_t head_size;       /* unless it is the width's share */
    uint32_t experts, used_experts;
    uint32_t delta_heads, delta_size;
} model_shape;

static const model_shape shapes[] = {
    {"tiny", 2, 256, 512, 4, 2, .vocabulary = 512},
    {"deep", 8, 256, 256, 4, 2, .vocabulary = 512},           /* for sharing among devices */
    {"llama-250m", 4, 2048, 8192, 32, 8, .vocabulary = 2048}, /* four layers of the next */
    {"llama-1b", 16, 2048, 8192, 32, 8, .vocabulary = 128256},
    {"llama-8b", 32, 4096, 14336, 32, 8, .vocabulary = 128256},
    {"moe-1b", 24, 1024, 512, 16, 8, 49152, "qwen3moe", .experts = 32, .used_experts = 8},
    {"hybrid-1b", 24, 1024, 3584, 8, 2, 248320, "qwen35", 256, .delta_heads = 16,
     .delta_size = 128},
};

enum { ROPE_CONTEXT = 32768, LEARNED_CONTEXT = 256, WINDOW = 24, LONGEST_TABLE = 64 };

typedef struct maker {
    const architecture *kind;
    model_shape shape;
    model_settings settings;
    uint32_t type, richer_type; /* the second for the matrices that are most sensitive */
    tenon_gguf_writer *writer;
    random_weights *tensors;
    int tensor_count;
} maker;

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
    const char *name = model->architecture ? model->architecture : own ? own : "llama";
    if (own && strcmp(name, own) != 0) {
        return TENON_FAIL(error, TENON_INVALID, "%s has the architecture %s", model->shape, own);
    }
    m->kind = find_architecture(name);
    if (!m->kind) {
        return TENON_FAIL(error, TENON_INVALID, "unknown architecture '%s'", name);
    }
    bool is_mix = strcasecmp(model->type, "q4_K_M") == 0;
    if (tenon_type_from_name(is_mix ? "q4_K" : model->type, &m->type) != TENON_OK ||
        tenon_type_is_integer(m->type)) {
        return TENON_FAIL(error, TENON_INVALID, "'%s' is not a weight type", model->type);
    }
    m->richer_type = is_mix ? TENON_TYPE_Q6_K : m->type;
    return TENON_OK;
}

static int64_t or_else(uint32_t size, int64_t usual) {
    return size ? size : usual;
}

static void take_own_settings(maker *m) {
    const model_shape *shape = &m->shape;
    model_settings *s = &m->settings;
    int64_t delta_heads = or_else(shape->delta_heads, 4),
            delta_size = or_else(shape->delta_size, 64);
    const model_settings offered = {
        .window_key_size = s->key_size,
        .window_value_size = s->key_size,
        .sharing_layers = s->layers > m->kind->period ? s->layers - m->kind->period : 0,
        .layer_input_width = 256,
        .experts = or_else(shape->experts, 4),
        .used_experts = or_else(shape->used_experts, 2),
        .expert_width = s->ffn_width,
        .shared_expert_width = s->ffn_width,
        .delta_taps = 4,
        .delta_key_size = delta_size,
        .delta_key_heads = or_else(shape->delta_heads, 2),
        .delta_heads = delta_heads,
        .delta_width = delta_heads * delta_size,
        .token_types = 2,
        .logit_divisor = 2,
        .residual_scale = 0.5f,
        .logit_cap = 30};
    for (const setting_row *row = m->kind->settings; row && row->key; row++) {
        if (row->kind != SETTING_NEUTRAL) {
            memcpy(setting_field(s, row), setting_field(&offered, row),
                   row->kind == SETTING_REAL ? sizeof(float) : sizeof(int64_t));
        }
    }
}

/* A model of fewer layers than its period still has both kinds. */
static void make_settings(maker *m) {
    const model_shape *shape = &m->shape;
    const architecture *kind = m->kind;
    model_settings *s = &m->settings;
    settings_start(kind, s);
    s->layers = shape->layers;
    s->context = s->has_rope ? ROPE_CONTEXT : LEARNED_CONTEXT;
    s->vocabulary = shape->vocabulary;
    s->width = shape->width;
    s->ffn_width = shape->ffn_width;
    s->heads = shape->heads;
    s->kv_heads = s->has_rope ? shape->kv_heads : shape->heads;
    s->key_size = s->value_size = or_else(shape->head_size, shape->width / shape->heads);
    s->window = kind->other_kind == LAYER_WINDOW && kind->period ? WINDOW : 0;
    s->epsilon = 1e-5f;
    s->biases = kind->hubs->biases;
    s->rope.base = 500000;
    s->rope.dimensions = (uint32_t)s->key_size / (kind->other_kind == LAYER_RECURRENT ? 4 : 1);
    take_own_settings(m);
    settings_spread(kind, kind->period < s->layers ? kind->period : s->layers, s);
    settings_settle(kind, s);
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

static bool is_sensitive(const listed_tensor *tensor, int64_t layer) {
    const tensor_row *row = tensor->row;
    return layer == NO_LAYER
               ? row->shape[1] == VOCABULARY
               : layer % 2 == 0 && (row->flags & FOR_VALUES || row->shape[1] == DELTA_QKV ||
                                    strncmp(row->name, "ffn_down", 8) == 0);
}

static void add_tensor(maker *m, const listed_tensor *tensor, int64_t layer) {
    uint32_t flags = tensor->row->flags;
    random_weights w = {TENON_TYPE_F32, tensor->shape[0] * tensor->shape[1] * tensor->shape[2],
                        .deviation = 0.1f};
    bool is_bias = strstr(tensor->name, ".bias");
    if (flags & NEGATED_EXP) {
        w.mean = -0.1f;
        w.deviation = 0.02f;
    } else if (tensor->rank == 1) {
        w.mean = !is_bias && !strstr(tensor->name, "shexp");
    } else if (!is_bias) {
        w.type = flags & KEPT_FLOAT            ? w.type
                 : is_sensitive(tensor, layer) ? m->richer_type
                                               : m->type;
        w.deviation = 1 / sqrtf((float)tensor->shape[0]);
    }
    tenon_gguf_add_tensor(m->writer, tensor->name, w.type, tensor->rank, tensor->shape);
    m->tensors[m->tensor_count++] = w;
}

/* Those that a converted file would have, with tied embeddings where they may be. */
static void add_tensors(maker *m) {
    for (int64_t layer = NO_LAYER; layer < m->settings.layers; layer++) {
        for (const tensor_row *row = layer == NO_LAYER ? m->kind->model_tensors
                                                       : m->kind->layer_tensors;
             row->name; row++) {
            listed_tensor tensor;
            if ((row->flags & OPTIONAL && (!row->hub_names || layer == NO_LAYER)) ||
                !list_tensor(&m->settings, layer, row, &tensor) || tensor.is_ignored) {
                continue;
            }
            add_tensor(m, &tensor, layer);
            if (gets_bias(&m->settings, &tensor)) {
                listed_tensor bias = bias_of(&tensor);
                add_tensor(m, &bias, layer);
            }
        }
    }
}

tenon_status write_random_model(tenon_context *context, const random_model *model, const char *path,
                                tenon_error *error) {
    maker m = {0};
    TRY(choose(&m, model, error));
    TRY(tenon_gguf_writer_create(path, &m.writer, error));
    m.tensors = calloc((size_t)(m.shape.layers + 1) * LONGEST_TABLE, sizeof *m.tensors);
    if (!m.tensors) {
        tenon_gguf_writer_destroy(m.writer);
        return fail_memory(error, path);
    }
    make_settings(&m);
    settings_write(m.kind, &m.settings, m.writer);
    add_tensors(&m);
    tenon_gguf_set_string(m.writer, "tokenizer.ggml.model",
                          model->has_vocabulary ? "llama" : "no_vocab");
    tenon_status status = model->has_vocabulary ? add_vocabulary(&m, error) : TENON_OK;
    unsigned short state[] = {0x330e, (unsigned short)model->seed,
                              (unsigned short)(model->seed >> 16)};
    for (int i = 0; i < m.tensor_count && status == TENON_OK; i++) {
        status = write_random_weights(context, state, &m.tensors[i], m.writer, error);
    }
    status = status ? status : tenon_gguf_writer_finish(m.writer, error);
    tenon_gguf_writer_destroy(m.writer);
    free(m.tensors);
    return status;
}

#include "choice.h"

#include "support/failure.h"

#include <fnmatch.h>
#include <stdlib.h>

/* Weights of several dimensions that ops other than a matmul read, or that are small and decide
 * much. */
/* clang-format off */
static const char *const float_patterns[] = {
    "*norm.*",
    /* routers and other selectors */
    "*ffn_gate_inp.*", "*ffn_router_*", "*engram_gate.*", "*indexer.[kq]_proj.*",
    /* positions and other tables that are added */
    "*position_embd*", "*pos_embd*", "token_types.*", "*attn_rel_b*", "*.rel_pos*",
    /* convolutions, image patches and audio codebooks */
    "*.dw.*", "*conv.weight", "*conv[0-9]*", "*conv_dw*", "*conv_grp*", "*.patch_embd*",
    "*.patch_merger*", "*sam.neck.*", "*sam.net_*", "*.codebook*", "*.code_embd*",
    /* RWKV's mixing vectors and low-rank pairs */
    "*time_mix_first.*", "*time_mix_[wvag][012].*", "*time_mix_decay_w[12].*", "*time_mix_lerp*",
    /* Gemma 3n's stream mixers */
    "*altup*", "*laurel*", "*per_layer_model_proj*",
};
/* clang-format on */

typedef enum role {
    ROLE_OTHER,
    ROLE_OUTPUT,
    ROLE_EMBEDDING,
    ROLE_VALUES,
    ROLE_KEYS,
    ROLE_QUERIES,
    ROLE_ATTENTION_OUTPUT,
    ROLE_GATE,
    ROLE_UP,
    ROLE_DOWN,
    ROLE_COUNT
} role;

static const struct {
    const char *pattern;
    role role;
} roles[] = {
    {"output.weight", ROLE_OUTPUT},
    {"token_embd.weight", ROLE_EMBEDDING},
    {"per_layer_token_embd.weight", ROLE_EMBEDDING},
    {"*attn_v.weight", ROLE_VALUES},
    {"*attn_qkv.weight", ROLE_VALUES},
    {"*attn_kv_b.weight", ROLE_VALUES},
    {"*attn_k.weight", ROLE_KEYS},
    {"*attn_output.weight", ROLE_ATTENTION_OUTPUT},
    {"*attn_q.weight", ROLE_QUERIES},
    {"*ffn_up*", ROLE_UP},
    {"*ffn_gate*", ROLE_GATE},
    {"*ffn_down*", ROLE_DOWN},
};

/* A walk over the matrices, from the first layer to the last. */
typedef struct walk {
    const scheme *how;
    const model_outline *model;
    bool is_tied; /* the embedding serves as the output matrix */
    int64_t value_matrices;
    int64_t seen[ROLE_COUNT];
} walk;

static bool matches(const planned_tensor *tensor, const char *pattern) {
    return fnmatch(pattern, tensor->name, 0) == 0;
}

bool is_weight_matrix(const planned_tensor *tensor) {
    for (size_t i = 0; i < sizeof float_patterns / sizeof *float_patterns; i++) {
        if (matches(tensor, float_patterns[i])) {
            return false;
        }
    }
    return matches(tensor, "*weight") && planned_rows(tensor) > 1 && tensor->shape[3] == 1 &&
           !tenon_type_is_integer(tensor->source.type);
}

static role role_of(const planned_tensor *tensor) {
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
        if (matches(tensor, roles[i].pattern)) {
            return roles[i].role;
        }
    }
    return ROLE_OTHER;
}

bool is_searched(const planned_tensor *tensor) {
    return is_weight_matrix(tensor) && tensor->type != tensor->source.type &&
           type_fitting(tensor->type) != FITS_NEVER;
}

int64_t layer_of(const planned_tensor *tensor) {
    return strncmp(tensor->name, "blk.", 4) == 0 ? strtoll(tensor->name + 4, NULL, 10) : -1;
}

static int by_layer(const void *a, const void *b) {
    const planned_tensor *x = *(planned_tensor *const *)a;
    const planned_tensor *y = *(planned_tensor *const *)b;
    return layer_of(x) == layer_of(y)  ? strcmp(x->name, y->name)
           : layer_of(x) < layer_of(y) ? -1
                                       : 1;
}

static bool is(const walk *w, const char *architecture) {
    return strcmp(w->model->architecture, architecture) == 0;
}

/* The first and the last eighth, and every third in between. */
static bool is_favoured(int64_t index, int64_t count) {
    return index < count / 8 || index >= count * 7 / 8 || (index - count / 8) % 3 == 2;
}

/* In these, many heads share each value matrix, so that its bits are cheap. */
static bool has_70b_shape(const walk *w) {
    if (w->model->layers == 80) {
        return (is(w, "llama") && w->model->heads_per_key > 1) || is(w, "qwen2") || is(w, "deci") ||
               is(w, "olmo");
    }
    return w->model->layers == 68 && is(w, "jais2");
}

static uint32_t values_type(const walk *w, int64_t index) {
    bool is_widely_shared = w->model->heads_per_key >= 4;
    switch (w->how->mix) {
    case MIX_Q2_K:
        return is_widely_shared ? TENON_TYPE_Q4_K : TENON_TYPE_Q3_K;
    case MIX_Q2_K_S:
    case MIX_IQ3_XS:
    case MIX_IQ3_S:
        return is_widely_shared ? TENON_TYPE_Q4_K : w->how->type;
    case MIX_IQ3_XXS:
        return is_widely_shared      ? TENON_TYPE_Q4_K
               : w->model->is_guided ? TENON_TYPE_IQ3_XXS
                                     : TENON_TYPE_IQ3_S;
    case MIX_IQ3_M:
        return TENON_TYPE_Q4_K;
    case MIX_Q3_K_M:
        return index < 2 ? TENON_TYPE_Q5_K : TENON_TYPE_Q4_K;
    case MIX_Q3_K_L:
        return TENON_TYPE_Q5_K;
    case MIX_IQ4:
        return is_widely_shared ? TENON_TYPE_Q5_K : w->how->type;
    case MIX_Q4_K_S:
        return index < 4 ? TENON_TYPE_Q5_K : TENON_TYPE_Q4_K;
    case MIX_Q4_K_M:
    case MIX_Q5_K_M:
        return is_favoured(index, w->value_matrices) ? TENON_TYPE_Q6_K : w->how->type;
    default:
        return w->how->type;
    }
}

static uint32_t down_type(const walk *w, int64_t layer) {
    int64_t layers = w->model->layers;
    bool favoured = is_favoured(layer, layers), is_falcon = is(w, "falcon");
    switch (w->how->mix) {
    case MIX_USUAL:
        return !w->model->is_guided || layer >= layers / 8 ? w->how->type
               : w->how->type == TENON_TYPE_Q4_0           ? TENON_TYPE_Q4_1
               : w->how->type == TENON_TYPE_Q5_0           ? TENON_TYPE_Q5_1
                                                           : w->how->type;
    case MIX_Q2_K:
        return TENON_TYPE_Q3_K;
    case MIX_Q2_K_S:
        return layer < layers / 8 ? TENON_TYPE_Q4_K : TENON_TYPE_Q2_K;
    case MIX_IQ3_XXS:
        return w->model->is_guided  ? TENON_TYPE_IQ3_XXS
               : layer < layers / 8 ? TENON_TYPE_Q4_K
                                    : TENON_TYPE_Q3_K;
    case MIX_IQ3_M:
        return layer < layers / 8 || (w->model->experts == 8 && favoured) ? TENON_TYPE_Q4_K
                                                                          : TENON_TYPE_IQ3_S;
    case MIX_Q3_K_M:
        return layer < layers / 16      ? TENON_TYPE_Q5_K
               : favoured || !is_falcon ? TENON_TYPE_Q4_K
                                        : TENON_TYPE_Q3_K;
    case MIX_Q3_K_L:
        return is_falcon ? TENON_TYPE_Q4_K : TENON_TYPE_Q5_K;
    case MIX_IQ4:
        return layer < layers / 8 && !w->model->is_guided ? TENON_TYPE_Q5_K : w->how->type;
    case MIX_Q4_K_S:
        return layer < layers / 8 && !is_falcon ? TENON_TYPE_Q5_K : TENON_TYPE_Q4_K;
    case MIX_Q4_K_M:
        return !favoured                           ? TENON_TYPE_Q4_K
               : is_falcon && layer >= layers / 16 ? TENON_TYPE_Q5_K
                                                   : TENON_TYPE_Q6_K;
    case MIX_Q5_K_M:
        return favoured ? TENON_TYPE_Q6_K : TENON_TYPE_Q5_K;
    default:
        return w->how->type;
    }
}

static uint32_t attention_output_type(const walk *w) {
    mix kind = w->how->mix;
    if (is(w, "falcon")) {
        return kind == MIX_Q3_K_L ? TENON_TYPE_Q4_K : w->how->type;
    }
    if (w->model->experts == 8) {
        return kind == MIX_USUAL || kind == MIX_Q2_K_S || kind == MIX_Q3_K_L ? w->how->type
                                                                             : TENON_TYPE_Q5_K;
    }
    return kind == MIX_Q2_K                          ? TENON_TYPE_Q3_K
           : kind == MIX_IQ3_XXS                     ? TENON_TYPE_IQ3_S
           : kind == MIX_Q3_K_M || kind == MIX_IQ3_M ? TENON_TYPE_Q4_K
           : kind == MIX_Q3_K_L                      ? TENON_TYPE_Q5_K
                                                     : w->how->type;
}

static bool is_under_3_bits(mix kind) {
    return kind == MIX_IQ1 || kind == MIX_IQ2 || kind == MIX_IQ2_S;
}

static uint32_t under_3_bits_type(const walk *w, role part, int64_t index) {
    mix kind = w->how->mix;
    uint32_t raised = kind == MIX_IQ2_S ? TENON_TYPE_IQ3_S : TENON_TYPE_Q2_K;
    switch (part) {
    case ROLE_EMBEDDING:
        return raised;
    case ROLE_VALUES:
        return w->model->heads_per_key >= 4 || w->model->experts >= 4 ? TENON_TYPE_Q4_K : raised;
    case ROLE_KEYS:
        return w->model->experts == 8 ? TENON_TYPE_Q4_K : w->how->type;
    case ROLE_DOWN:
        return index < w->model->layers / 8 ? raised : w->how->type;
    case ROLE_ATTENTION_OUTPUT:
        return w->model->experts == 8 ? TENON_TYPE_Q5_K
               : kind == MIX_IQ1      ? TENON_TYPE_IQ2_XXS
               : kind == MIX_IQ2_S    ? raised
                                      : w->how->type;
    default:
        return w->how->type;
    }
}

/* Of the matrices that only the two smallest iq3 mixes treat apart. */
static uint32_t other_type(const walk *w, role part, int64_t layer) {
    int64_t layers = w->model->layers;
    bool is_scorer = part == ROLE_QUERIES || part == ROLE_KEYS;
    bool is_inner =
        (part == ROLE_GATE || part == ROLE_UP) && layer >= layers / 8 && layer < layers * 7 / 8;
    if (w->how->mix == MIX_IQ3_XXS) {
        return is_scorer                ? TENON_TYPE_IQ2_S
               : part == ROLE_EMBEDDING ? TENON_TYPE_IQ3_S
                                        : w->how->type;
    }
    return w->how->mix == MIX_IQ3_XS && (is_scorer || is_inner) ? TENON_TYPE_IQ3_XXS : w->how->type;
}

static uint32_t mixed_type(walk *w, const planned_tensor *tensor, role part) {
    int64_t index = w->seen[part]++, layer = w->model->experts > 1 ? layer_of(tensor) : index;
    if (is_under_3_bits(w->how->mix)) {
        return under_3_bits_type(w, part, index);
    }
    /* Beside eight experts, attention is a small share of the file. */
    if (w->model->experts == 8 && (part == ROLE_VALUES || part == ROLE_KEYS)) {
        return TENON_TYPE_Q8_0;
    }
    if (part == ROLE_VALUES) {
        uint32_t type = values_type(w, index);
        return has_70b_shape(w) && (type == TENON_TYPE_Q3_K || type == TENON_TYPE_Q4_K)
                   ? TENON_TYPE_Q5_K
                   : type;
    }
    if (part == ROLE_DOWN) {
        return down_type(w, layer);
    }
    return part == ROLE_ATTENTION_OUTPUT ? attention_output_type(w) : other_type(w, part, layer);
}

static uint32_t matrix_type(walk *w, const planned_tensor *tensor) {
    uint32_t type = w->how->type;
    role part = role_of(tensor);
    if (tensor->exponents.data && type != TENON_TYPE_F32 && w->how->mix != MIX_PURE) {
        return TENON_TYPE_MXFP4; /* it was trained so: more bits add nothing */
    }
    if (w->how->mix == MIX_PURE || w->how->mix == MIX_COPY) {
        return w->how->mix == MIX_PURE ? type : tensor->source.type;
    }
    if (w->how->mix == MIX_MXFP4_MOE) {
        return tensor->shape[2] > 1 && matches(tensor, "*exps*") ? TENON_TYPE_MXFP4
                                                                 : TENON_TYPE_Q8_0;
    }
    if (part == ROLE_OUTPUT || (part == ROLE_EMBEDDING && w->is_tied)) {
        /* The logits take this matrix's error undamped. */
        if (tenon_type(type)->block_bytes >= tenon_type(type)->block_length) {
            return type;
        }
        bool fits = tensor->shape[0] % tenon_type(TENON_TYPE_Q6_K)->block_length == 0;
        bool is_small = is_under_3_bits(w->how->mix) || w->how->mix == MIX_IQ3_XXS;
        return !fits || is(w, "falcon") ? TENON_TYPE_Q8_0
               : is_small               ? TENON_TYPE_Q5_K
                                        : TENON_TYPE_Q6_K;
    }
    if (part == ROLE_EMBEDDING &&
        (type == TENON_TYPE_TQ1_0 || type == TENON_TYPE_TQ2_0 || type == TENON_TYPE_Q2_0)) {
        return TENON_TYPE_Q4_K; /* a ternary model's embedding is not ternary */
    }
    return w->how->mix == MIX_OUTPUT ? type : mixed_type(w, tensor, part);
}

const planned_tensor *output_matrix(const planned_tensor *tensors, uint32_t count) {
    const planned_tensor *embedding = NULL;
    for (const planned_tensor *t = tensors; t < tensors + count; t++) {
        if (role_of(t) == ROLE_OUTPUT) {
            return t;
        }
        embedding = strcmp(t->name, "token_embd.weight") == 0 ? t : embedding;
    }
    return embedding;
}

tenon_status choose_types(const scheme *how, const model_outline *model, planned_tensor *tensors,
                          uint32_t count, tenon_error *error) {
    planned_tensor **matrices = (planned_tensor **)calloc(count + 1, sizeof *matrices);
    if (!matrices) {
        return fail_memory(error, "the list of tensors");
    }
    const planned_tensor *output = output_matrix(tensors, count);
    walk w = {.how = how, .model = model, .is_tied = output && role_of(output) == ROLE_EMBEDDING};
    uint32_t matrix_count = 0;
    for (planned_tensor *tensor = tensors; tensor < tensors + count; tensor++) {
        if (is_weight_matrix(tensor)) {
            matrices[matrix_count++] = tensor;
            w.value_matrices += role_of(tensor) == ROLE_VALUES;
        } else if (how->type == TENON_TYPE_F32 && !tenon_type_is_integer(tensor->type)) {
            tensor->type = TENON_TYPE_F32;
        }
        tensor->wanted_type = tensor->type;
    }
    qsort((void *)matrices, matrix_count, sizeof *matrices, by_layer);
    for (uint32_t i = 0; i < matrix_count; i++) {
        matrices[i]->wanted_type = matrix_type(&w, matrices[i]);
        matrices[i]->type = type_for_rows(matrices[i]->wanted_type, matrices[i]->shape[0]);
    }
    free((void *)matrices);
    return TENON_OK;
}

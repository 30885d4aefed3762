#include "unfused.h"

typedef struct chain {
    const survey *s;
    size_t at;
} chain;

static bool has_op(const ggml_tensor *node, const char *op) {
    return strcmp(ggml.op_name(node), op) == 0;
}

/* A product that asks for no more than a precision of its sums. */
static bool is_plain_product(const ggml_tensor *node) {
    return has_op(node, "MUL_MAT") && !node->words[1] && !node->words[3];
}

/* Moves on to the next node that does work, if it has this op and alone reads the current one. */
static const ggml_tensor *follow(chain *c, const char *op, int source) {
    const ggml_tensor *current = c->s->nodes[c->at];
    const surveyed *result = survey_find(c->s, current);
    size_t n = c->at + 1;
    while (n < c->s->node_count && !survey_find(c->s, c->s->nodes[n])->is_written) {
        n++;
    }
    if (n == c->s->node_count || !result->is_transient || result->readers != 1 ||
        c->s->nodes[n]->sources[source] != current || !has_op(c->s->nodes[n], op)) {
        return NULL;
    }
    c->at = n;
    return c->s->nodes[n];
}

/* Scores may be capped, as outer * tanh(inner * score). Returns the softmax. */
static const ggml_tensor *follow_scores(chain *c, tenon_attention_params *params) {
    const ggml_tensor *inner = follow(c, "SCALE", 0);
    const ggml_tensor *outer = inner && follow(c, "TANH", 0) ? follow(c, "SCALE", 0) : NULL;
    if (inner && (!outer || inner->words[1] || outer->words[1])) {
        return NULL;
    }
    const ggml_tensor *softmax = follow(c, "SOFT_MAX", 0);
    if (softmax) {
        params->scale = word_as_float(softmax->words[0]);
        params->max_bias = word_as_float(softmax->words[1]);
    }
    if (softmax && inner) {
        params->softcap = params->scale * word_as_float(outer->words[0]);
        params->scale = params->softcap * word_as_float(inner->words[0]);
    }
    return softmax;
}

void describe_unfused_attention(translation *t, const unfused_attention *found) {
    t->out = value_of(found->result);
    for (int i = 0; i < UNFUSED_SOURCES; i++) {
        t->in[i] = value_of(found->sources[i]);
    }
}

void emit_unfused_attention(translation *t, const unfused_attention *found) {
    value v = permuted(t->in[2], 1, 0, 2, 3);
    if (found->copies_values) {
        v = dense_copy(t, v, v.layout.type);
    }
    EMIT(t, TENON_OP_ATTENTION, &found->params, t->out, t->in[0], t->in[1], v,
         trimmed(t->in[3], 1, t->in[0].layout.shape[1]), t->in[4]);
}

/* The role of the device that would run it, or 0. */
static uint32_t role_for(const tenon_context *context, const unfused_attention *found) {
    translation t = {.context = context};
    describe_unfused_attention(&t, found);
    emit_unfused_attention(&t, found);
    return t.is_refused ? 0 : t.role;
}

bool find_unfused_attention(const tenon_context *context, const survey *s, size_t first,
                            unfused_attention *found) {
    const ggml_tensor *scores = s->nodes[first];
    chain c = {s, first};
    tenon_attention_params params = TENON_INIT(tenon_attention_params);
    const ggml_tensor *softmax = is_plain_product(scores) ? follow_scores(&c, &params) : NULL;
    const ggml_tensor *result = softmax ? follow(&c, "MUL_MAT", 1) : NULL;
    if (!result || !is_plain_product(result)) {
        return false;
    }
    *found =
        (unfused_attention){.last = c.at,
                            .result = result,
                            .sources = {scores->sources[1], scores->sources[0], result->sources[0],
                                        softmax->sources[1], softmax->sources[2]},
                            .params = params,
                            .copies_values = true};
    uint32_t role = role_for(context, found);
    found->copies_values = role == TENON_ROLE_ACCELERATOR;
    return found->copies_values || (role == TENON_ROLE_CPU && role_for(context, found) == role);
}

#include "translate.h"

#include "buffers.h"
#include "ops/rule.h"

/* About what leaving a graph and coming back costs, with the copies of small operands. */
enum { HANDOVER_NANOSECONDS = 100000 };

static const rule *rule_for(const ggml_tensor *node) {
    static const rule *const tables[] = {moving_rules, product_rules, elementwise_rules, row_rules,
                                         window_rules};
    const char *name = ggml.op_name(node);
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        for (const rule *r = tables[i]; r->name; r++) {
            if (r->name[0] == name[0] && strcmp(r->name, name) == 0) {
                return r;
            }
        }
    }
    return NULL;
}

bool is_view(const ggml_tensor *node) {
    static const char *const names[] = {"NONE", "VIEW", "RESHAPE", "PERMUTE", "TRANSPOSE"};
    const char *name = ggml.op_name(node);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(name, names[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* A newer ggml may give a meaning to any word or source that the rule does not read. */
static bool is_understood(const rule *r, const ggml_tensor *node) {
    for (uint32_t i = r->words; i < GGML_PARAMETER_WORDS; i++) {
        if (node->words[i]) {
            return false;
        }
    }
    for (uint32_t i = r->sources; i < GGML_SOURCES; i++) {
        if (node->sources[i]) {
            return false;
        }
    }
    return true;
}

static tenon_operand layout_of(const ggml_tensor *x) {
    tenon_operand layout = TENON_INIT(tenon_operand);
    layout.type = (uint32_t)x->type;
    for (int d = 0; d < TENON_RANK; d++) {
        layout.shape[d] = x->shape[d];
        layout.strides[d] = (int64_t)x->strides[d];
    }
    return layout;
}

/* Leaves each value without a tensor. */
static void describe(translation *t, const rule *r, const ggml_tensor *node) {
    t->op = r->op;
    t->words = node->words;
    t->out = (value){.layout = layout_of(node)};
    t->is_refused |= !tenon_type(t->out.layout.type);
    for (uint32_t i = 0; i < r->sources; i++) {
        t->in[i] = node->sources[i] ? (value){.layout = layout_of(node->sources[i])} : ABSENT;
        t->is_refused |= !tenon_type(t->in[i].layout.type);
    }
}

support node_support(const tenon_context *context, const ggml_tensor *node) {
    if (is_view(node) || is_empty(node)) {
        return NODE_RUNS;
    }
    const rule *r = rule_for(node);
    if (!r || !is_understood(r, node)) {
        return NODE_LACKING;
    }
    translation t = {.context = context};
    describe(&t, r, node);
    if (!t.is_refused) {
        r->translate(&t);
    }
    if (t.is_refused) {
        return NODE_LACKING;
    }
    bool is_slow = t.reference_nanoseconds > HANDOVER_NANOSECONDS;
    return is_slow || t.is_unlike_ggml ? NODE_DECLINED : NODE_RUNS;
}

tenon_status check_place(const ggml_tensor *x, tenon_error *error) {
    if (is_empty(x) || (is_in_tenon(x) && x->data)) {
        return TENON_OK;
    }
    return TENON_FAIL(error, TENON_INVALID, "tensor \"%s\" is not in a Tenon buffer", x->name);
}

static tenon_status reserve_lasting(const survey *s, tenon_error *error) {
    tenon_status status = TENON_OK;
    for (const surveyed *it = s->tensors; it < s->tensors + s->count && !status; it++) {
        const ggml_tensor *x = it->address;
        if (it->is_operand && !is_empty(x) && !survey_find(s, root_of(x))->is_transient) {
            status = check_place(x, error);
            status = status ? status : storage_reserve(x, it->is_written, error);
        }
    }
    return status;
}

static tenon_tensor *name_like(tenon_tensor *made, const ggml_tensor *x) {
    return tenon_tensor_name(made, x->name);
}

static tenon_tensor *twin_of(tenon_graph *graph, const survey *s, const ggml_tensor *x) {
    surveyed *own = survey_find(s, x), *root = survey_find(s, root_of(x));
    if (own->twin) {
        return own->twin;
    }
    tenon_operand layout = layout_of(x);
    if (is_empty(x) || own->is_transient) {
        own->twin = name_like(tenon_graph_transient(graph, &layout), x);
    } else if (root->is_transient) {
        uint64_t offset = (uintptr_t)x->data - (uintptr_t)root->address->data;
        own->twin = tensor_of(graph, (value){layout, root->twin, offset});
    } else {
        uint64_t offset;
        tenon_buffer *buffer = storage_locate(x, &offset);
        own->twin = name_like(tenon_graph_tensor(graph, &layout, buffer, offset), x);
    }
    return own->twin;
}

tenon_status translate_graph(tenon_graph *graph, const survey *s, tenon_error *error) {
    tenon_status status = reserve_lasting(s, error);
    for (size_t n = 0; n < s->node_count && status == TENON_OK; n++) {
        const ggml_tensor *node = s->nodes[n];
        if (!survey_find(s, node)->is_written) {
            continue;
        }
        const rule *r = rule_for(node);
        translation t = {.graph = graph};
        describe(&t, r, node);
        t.out.tensor = twin_of(graph, s, node);
        for (uint32_t i = 0; i < r->sources; i++) {
            t.in[i].tensor = node->sources[i] ? twin_of(graph, s, node->sources[i]) : NULL;
        }
        r->translate(&t);
        status = tenon_graph_status(graph, error);
    }
    return status;
}

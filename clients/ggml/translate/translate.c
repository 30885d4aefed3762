#include "translate.h"

#include "../storage.h"
#include "rule.h"
#include "unfused.h"

/* About what leaving a graph and coming back costs, with the copies of small operands. */
enum { HANDOVER_NANOSECONDS = 100000 };

static const rule *rule_for(const ggml_tensor *node) {
    static const rule *const tables[] = {moving_rules, product_rules,    elementwise_rules,
                                         row_rules,    recurrence_rules, window_rules,
                                         border_rules};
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

/* Leaves each value without a tensor. */
static void describe(translation *t, const rule *r, const ggml_tensor *node) {
    t->op = r->op;
    t->words = node->words;
    t->skips_experts = ggml.shim->skips_experts;
    t->out = value_of(node);
    refuse_if(t, !tenon_type(t->out.layout.type), "its type is unknown");
    for (uint32_t i = 0; i < r->sources; i++) {
        t->in[i] = value_of(node->sources[i]);
        refuse_if(t, !tenon_type(t->in[i].layout.type), "the type of a source is unknown");
    }
}

support node_support(const ggml_tensor *node, tenon_error *why) {
    if (is_view(node) || is_empty(node)) {
        return NODE_RUNS;
    }
    const rule *r = rule_for(node);
    translation t = {.context = storage.context, .why = why};
    refuse_if(&t, !r, "the adapter does not translate this op");
    refuse_if(&t, r && !is_understood(r, node), "it has a parameter or a source that is unknown");
    if (r && !t.is_refused) {
        describe(&t, r, node);
    }
    if (r && !t.is_refused) {
        r->translate(&t);
    }
    if (t.is_refused) {
        return NODE_LACKING;
    }
    refuse_if(&t, t.reference_nanoseconds > HANDOVER_NANOSECONDS,
              "only the slow reference runs it");
    refuse_if(&t, t.is_unlike_ggml, "Tenon would quantize to other codes than ggml's");
    return t.is_refused ? NODE_DECLINED : NODE_RUNS;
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
    tenon_operand layout = value_of(x).layout;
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

static void attach(translation *t, const survey *s, const ggml_tensor *node,
                   const ggml_tensor *const *sources, uint32_t count) {
    t->out.tensor = twin_of(t->graph, s, node);
    for (uint32_t i = 0; i < count; i++) {
        t->in[i].tensor = sources[i] ? twin_of(t->graph, s, sources[i]) : NULL;
    }
}

/* Returns the index of the last node that it has translated with this one. */
static size_t translate_node(translation *t, const survey *s, size_t n) {
    unfused_attention found;
    if (find_unfused_attention(storage.context, s, n, &found)) {
        describe_unfused_attention(t, &found);
        attach(t, s, s->nodes[found.last], found.sources, UNFUSED_SOURCES);
        emit_unfused_attention(t, &found);
        return found.last;
    }
    const ggml_tensor *node = s->nodes[n];
    const rule *r = rule_for(node);
    describe(t, r, node);
    attach(t, s, node, (const ggml_tensor *const *)node->sources, r->sources);
    r->translate(t);
    return n;
}

tenon_status translate_graph(tenon_graph *graph, const survey *s, tenon_error *error) {
    tenon_status status = reserve_lasting(s, error);
    for (size_t n = 0; n < s->node_count && status == TENON_OK; n++) {
        surveyed *node = survey_find(s, s->nodes[n]);
        if (node->is_written) {
            translation t = {.graph = graph};
            n = translate_node(&t, s, n);
            node->added = t.added;
            status = tenon_graph_status(graph, error);
        }
    }
    return status;
}

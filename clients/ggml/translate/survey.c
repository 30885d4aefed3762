#include "survey.h"

#include <stdlib.h>

static uint32_t *slot_of(const survey *s, const ggml_tensor *x) {
    size_t at = ((uintptr_t)x * UINT64_C(0x9e3779b97f4a7c15) >> 32) % s->slot_count;
    while (s->slots[at] && s->tensors[s->slots[at] - 1].address != x) {
        at = (at + 1) % s->slot_count;
    }
    return &s->slots[at];
}

surveyed *survey_find(const survey *s, const ggml_tensor *x) {
    return &s->tensors[*slot_of(s, x) - 1];
}

static surveyed *add(survey *s, const ggml_tensor *x) {
    uint32_t *slot = slot_of(s, x);
    if (!*slot) {
        s->tensors[s->count] = (surveyed){.address = x, .was = *x};
        *slot = (uint32_t)++s->count;
    }
    return &s->tensors[*slot - 1];
}

static void add_operand(survey *s, const ggml_tensor *x, size_t node) {
    add(s, x)->is_operand = true;
    add(s, root_of(x))->last_use = node;
}

static bool overlap(const ggml_tensor *a, const ggml_tensor *b) {
    uintptr_t a_start = (uintptr_t)a->data, b_start = (uintptr_t)b->data;
    return a->buffer == b->buffer && a_start < b_start + ggml.tensor_bytes(b) &&
           b_start < a_start + ggml.tensor_bytes(a);
}

/* ggml's programs read results that carry no flag, and RPC hides later uses. But where a later
 * result takes a tensor's place, ggml's allocator has itself found that its uses are over. */
static bool is_replaced(const survey *s, const surveyed *root, size_t writer) {
    for (size_t n = root->last_use > writer ? root->last_use : writer + 1; n < s->node_count; n++) {
        const ggml_tensor *later = s->nodes[n];
        if (!later->view_of && overlap(later, root->address) && survey_find(s, later)->is_written) {
            return true;
        }
    }
    return false;
}

static size_t count_operands(ggml_tensor *const *nodes, size_t count) {
    size_t operands = count;
    for (size_t n = 0; n < count; n++) {
        for (int i = 0; i < GGML_SOURCES; i++) {
            operands += nodes[n]->sources[i] != NULL;
        }
    }
    return operands;
}

bool survey_create(survey *s, ggml_tensor *const *nodes, size_t count) {
    size_t most = 2 * count_operands(nodes, count); /* each may be a view of another */
    *s = (survey){.node_count = count,
                  .nodes = malloc(count * sizeof *s->nodes),
                  .tensors = malloc(most * sizeof *s->tensors),
                  .slots = calloc(most + 1, sizeof *s->slots),
                  .slot_count = most + 1};
    if (!s->nodes || !s->tensors || !s->slots) {
        return false;
    }
    memcpy(s->nodes, nodes, count * sizeof *nodes);
    for (size_t n = 0; n < count; n++) {
        surveyed *node = add(s, nodes[n]);
        if (!is_computed(nodes[n])) {
            continue;
        }
        node->is_written = true;
        add_operand(s, nodes[n], n);
        for (int i = 0; i < GGML_SOURCES; i++) {
            if (nodes[n]->sources[i]) {
                add_operand(s, nodes[n]->sources[i], n);
                add(s, root_of(nodes[n]->sources[i]))->readers++;
            }
        }
    }
    for (size_t n = 0; n < count; n++) {
        surveyed *node = survey_find(s, nodes[n]);
        node->is_transient = node->is_written && !nodes[n]->view_of && is_replaced(s, node, n);
    }
    for (size_t i = 0; i < s->count; i++) { /* older ggmls flag a view and not its root */
        if (s->tensors[i].was.flags & GGML_FLAG_OUTPUT) {
            add(s, root_of(s->tensors[i].address))->is_transient = false;
        }
    }
    // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): the nodes are among them
    surveyed *fitted = realloc(s->tensors, s->count * sizeof *fitted);
    s->tensors = fitted ? fitted : s->tensors;
    return true;
}

void survey_destroy(survey *s) {
    free(s->nodes);
    free(s->tensors);
    free(s->slots);
}

bool survey_still_holds(const survey *s, ggml_tensor *const *nodes, size_t count) {
    if (count < s->node_count || memcmp(nodes, s->nodes, s->node_count * sizeof *nodes) != 0) {
        return false;
    }
    /* In this order, each address is known to be alive before it is read. */
    const size_t from = offsetof(ggml_tensor, buffer), bytes = offsetof(ggml_tensor, name) - from;
    for (const surveyed *it = s->tensors; it < s->tensors + s->count; it++) {
        if (it->address->type != it->was.type ||
            memcmp((const char *)it->address + from, (const char *)&it->was + from, bytes) != 0) {
            return false;
        }
    }
    return true;
}

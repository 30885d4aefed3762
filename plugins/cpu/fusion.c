#include "fusion.h"

#include "runs/states.h"

typedef struct matcher {
    const cpu_kernels *kernels;
    const tenon_node *const *nodes;
    uint32_t count;
    uint32_t taken;
} matcher;

static const tenon_node *next(const matcher *m) {
    return m->taken < m->count ? m->nodes[m->taken] : NULL;
}

/* Whether a result may stay unwritten, as f32, once `readers` nodes are fused with its writer. */
static bool is_private_f32(const tenon_operand *x, uint32_t readers) {
    return is_private(x, readers) && x->type == TENON_TYPE_F32;
}

static bool is_taken_result(const matcher *m, const tenon_operand *x) {
    for (uint32_t i = 0; i < m->taken; i++) {
        if (tenon_overlap(m->nodes[i]->output, x)) {
            return true;
        }
    }
    return false;
}

/* Takes the next node if it is elementwise on `result`, with any other input from outside. */
static bool take_link(matcher *m, const tenon_operand *result, cpu_chain *chain) {
    const tenon_node *node = next(m);
    if (!node || chain->count == CPU_MOST_LINKS || !is_private_f32(result, 1) ||
        !m->kernels->maps[node->op] || node->inputs[0] != result ||
        (node->input_count > 1 && is_taken_result(m, node->inputs[1]))) {
        return false;
    }
    chain->links[chain->count++] = node;
    m->taken++;
    return true;
}

/* Whether the two cut their columns into the same runs. */
static bool are_siblings(const tenon_node *a, const tenon_node *b) {
    return a->op == b->op && a->inputs[1] == b->inputs[1] &&
           (a->op == TENON_OP_MATMUL || a->inputs[2] == b->inputs[2]) &&
           tenon_index_skips(a->params) == tenon_index_skips(b->params) &&
           a->inputs[0]->shape[2] == b->inputs[0]->shape[2] &&
           a->inputs[0]->shape[3] == b->inputs[0]->shape[3];
}

static bool take_product(matcher *m, cpu_matmul_group *group) {
    const tenon_node *node = next(m);
    if (!node || (node->op != TENON_OP_MATMUL && node->op != TENON_OP_MATMUL_ID) ||
        group->count == CPU_MOST_PRODUCTS || is_taken_result(m, node->inputs[0]) ||
        (node->op == TENON_OP_MATMUL_ID && is_taken_result(m, node->inputs[2])) ||
        (group->count > 0 && !are_siblings(group->products[0].matmul, node))) {
        return false;
    }
    for (uint32_t i = 0; i < group->count; i++) {
        if (tenon_overlap(cpu_product_result(&group->products[i]), node->inputs[1])) {
            return false;
        }
    }
    group->products[group->count++].matmul = node;
    m->taken++;
    return true;
}

static bool take_any_link(matcher *m, cpu_matmul_group *group) {
    for (uint32_t i = 0; i < group->count; i++) {
        cpu_product *product = &group->products[i];
        if (take_link(m, cpu_product_result(product), &product->after)) {
            return true;
        }
    }
    return false;
}

static void take_join(matcher *m, cpu_matmul_group *group) {
    const tenon_node *node = next(m);
    if (!node || group->count != 2 || !m->kernels->maps[node->op] || node->input_count != 2) {
        return;
    }
    const tenon_operand *a = cpu_product_result(&group->products[0]);
    const tenon_operand *b = cpu_product_result(&group->products[1]);
    bool is_swapped = node->inputs[0] == b && node->inputs[1] == a;
    if ((is_swapped || (node->inputs[0] == a && node->inputs[1] == b)) && is_private_f32(a, 1) &&
        is_private_f32(b, 1) && tenon_same_shape(a, b)) {
        cpu_product first = group->products[is_swapped];
        group->products[1] = group->products[!is_swapped];
        group->products[0] = first;
        group->join = node;
        m->taken++;
    }
}

/* A block reads each value just before it writes the same place, and no other. */
static bool is_in_place(const tenon_operand *out, const tenon_operand *in) {
    return out->offset == in->offset && tenon_same_layout(out, in);
}

/* Whether the blocks of `writer`, in any order, can write `out` while the group runs. */
static bool can_write(const cpu_matmul_group *group, const tenon_operand *out, uint32_t writer) {
    for (uint32_t i = 0; i < group->count; i++) {
        const cpu_product *product = &group->products[i];
        bool same_block = group->join || i == writer;
        if (tenon_overlap(out, product->matmul->inputs[0]) ||
            (!same_block && tenon_overlap(out, cpu_product_result(product)))) {
            return false;
        }
        for (uint32_t k = 0; k < product->after.count; k++) {
            const tenon_node *link = product->after.links[k];
            if (link->input_count > 1 && tenon_overlap(out, link->inputs[1]) &&
                !(same_block && is_in_place(out, link->inputs[1]))) {
                return false;
            }
        }
    }
    return true;
}

static bool is_safe(const cpu_matmul_group *group) {
    if (group->join) {
        return can_write(group, group->join->output, 0);
    }
    for (uint32_t i = 0; i < group->count; i++) {
        if (!can_write(group, cpu_product_result(&group->products[i]), i)) {
            return false;
        }
    }
    return true;
}

/* Takes as many of the matcher's nodes as may start a group, and gives whether they are one. */
static bool take_group(matcher *m, cpu_matmul_group *group) {
    *group = (cpu_matmul_group){0};
    const tenon_operand *columns = NULL;
    if (m->nodes[0]->op == TENON_OP_NORM || m->nodes[0]->op == TENON_OP_RMS_NORM) {
        group->norm = m->nodes[m->taken++];
        do {
            columns = m->nodes[m->taken - 1]->output;
        } while (take_link(m, columns, &group->before));
    }
    if (columns && next(m) && (next(m)->input_count < 2 || next(m)->inputs[1] != columns)) {
        return false;
    }
    while (take_product(m, group) || take_any_link(m, group)) {
    }
    take_join(m, group);
    return group->count > 0 && (!columns || is_private_f32(columns, group->count)) &&
           (m->taken == 1 || is_safe(group));
}

bool cpu_fuse(const cpu_kernels *kernels, const tenon_node *const *nodes, uint32_t count,
              cpu_matmul_group *group) {
    matcher m = {kernels, nodes, count, 0};
    return take_group(&m, group) && m.taken == count;
}

static bool is_written(const cpu_matmul_group *group, const tenon_operand *result) {
    bool is_last = group->join && group->join->output == result;
    for (uint32_t i = 0; i < group->count && !group->join; i++) {
        is_last |= cpu_product_result(&group->products[i]) == result;
    }
    return is_last;
}

static uint32_t match(void *device, const tenon_segment *claim, uint64_t *inner) {
    node_run trip = find_state_trip(claim->nodes, claim->node_count).run;
    if (trip.fitting == claim->node_count) {
        *inner = trip.taken ? trip.inner : 0;
        return (trip.taken ? TENON_CLAIM_WHOLE : 0) | (trip.is_full ? 0 : TENON_CLAIM_OPEN);
    }
    const cpu_device *cpu = device;
    matcher m = {&cpu->kernels, claim->nodes, claim->node_count, 0};
    cpu_matmul_group group;
    bool is_whole = take_group(&m, &group) && m.count > 1;
    if (m.taken < m.count) {
        return 0;
    }
    for (uint32_t i = 0; i < m.count && is_whole; i++) {
        *inner |= (uint64_t)!is_written(&group, m.nodes[i]->output) << i;
    }
    return (is_whole ? TENON_CLAIM_WHOLE : 0) | (group.join ? 0 : TENON_CLAIM_OPEN);
}

/* A fused node neither stores its input nor wakes the threads, which is about half of its time. */
static const char *query(void *device, const tenon_segment *claim, tenon_bid *bid) {
    for (uint32_t i = 0; i < claim->node_count; i++) {
        const tenon_node *node = claim->nodes[i];
        if (node->op != TENON_OP_MATMUL && node->op != TENON_OP_MATMUL_ID &&
            node->op != TENON_OP_GATED_DELTA) {
            uint64_t saved = cpu_estimate(device, node, 0) / 2;
            bid->nanoseconds -= saved < bid->nanoseconds ? saved : 0;
        }
    }
    return NULL;
}

const tenon_claim_table cpu_claim_table = {sizeof cpu_claim_table, match, query,
                                           TENON_CLAIM_FUSIONS};

/* Choosing the kernel for the next nodes. */
#include "gpu/backend.h"
#include "gpu/mixtures.h"

/* Returns how many nodes it took, which may be none. */
static uint32_t add_fused(program *p, const tenon_node *const *nodes, uint32_t count) {
    uint32_t taken = add_projections(p, nodes, count);
    if (taken > 0 || count == 1) {
        return taken;
    }
    state_trip trip = find_state_trip(nodes, count);
    if (trip.run.taken) {
        p->node_name = nodes[0]->name;
        add_recurrence(p, &trip);
        return trip.run.taken;
    }
    sliding_step slide = find_sliding_step(nodes, count);
    if (slide.run.taken) {
        p->node_name = nodes[0]->name;
        add_sliding_step(p, &slide);
        return slide.run.taken;
    }
    mixture mix = find_mixture(nodes, count);
    if (mix.run.taken) {
        const tenon_operand *inputs[] = {mix.x, &mix.weights, mix.has_base ? &mix.base : NULL};
        add_mix_rows(p, &(tenon_node){sizeof(tenon_node), TENON_OP_MIX_ROWS, .output = &mix.result,
                                      .inputs = inputs, .input_count = COUNT(inputs)});
        return mix.run.taken;
    }
    chain links = find_chain(nodes, count);
    if (links.run.taken > (find_fusion(nodes, count).partner ? 2 : 1)) {
        p->node_name = nodes[links.run.taken - 1]->name;
        add_chain(p, &links);
        return links.run.taken;
    }
    return 0;
}

uint32_t add_nodes(program *p, const tenon_node *const *nodes, uint32_t count) {
    static void (*const unfused[FAMILY_COUNT])(program *, const tenon_node *) = {
        [FAMILY_MOVE] = add_move,
        [FAMILY_ELEMENTWISE] = add_elementwise,
        [FAMILY_SOFTMAX] = add_softmax,
        [FAMILY_ROPE] = add_rope,
        [FAMILY_HADAMARD] = add_hadamard,
        [FAMILY_ARGSORT] = add_argsort,
        [FAMILY_ATTENTION] = add_attention,
        [FAMILY_WINDOW] = add_window,
        [FAMILY_CUMSUM] = add_cumsum,
        [FAMILY_SINKHORN] = add_sinkhorn,
        [FAMILY_MIX_ROWS] = add_mix_rows,
        [FAMILY_KEY_SCORES] = add_key_scores,
        [FAMILY_SPARSE_MASK] = add_sparse_mask};
    bool fuses = manner_of(p->device).fuses;
    uint32_t taken = fuses ? add_fused(p, nodes, count) : 0;
    if (taken > 0) {
        return taken;
    }
    const tenon_node *node = nodes[0];
    op_family family = family_of(node->op);
    fusion fused = find_fusion(nodes, fuses ? count : 1);
    p->node_name = node->name;
    if (family == FAMILY_PRODUCT) {
        fused = fused.partner && takes_addend(node, fused) ? fused : find_fusion(nodes, 1);
        add_product(p, node, fused);
    } else if (family == FAMILY_NORM) {
        add_norm(p, node, fused);
    } else if (family == FAMILY_RECURRENCE) {
        add_recurrence(p, &(state_trip){.node = node});
    } else if (unfused[family]) {
        unfused[family](p, node);
    } else {
        p->refusal = "it has no kernel for this op";
    }
    return fused.partner ? 2 : 1;
}

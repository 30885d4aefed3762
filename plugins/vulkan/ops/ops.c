#include "ops.h"

uint64_t workgroups_over(program *p, const tenon_operand *x, int64_t width) {
    uint64_t threads = howmany(x->shape[0], width) * tenon_rows(x);
    if (threads > INT32_MAX) {
        p->refusal = "it needs 2^31 threads";
    }
    return howmany(threads, THREADS);
}

uint32_t threads_for_row(const program *p, int64_t length) {
    const VkPhysicalDeviceLimits *limits = &p->device->can.properties.limits;
    bool allows_more =
        MIN(limits->maxComputeWorkGroupInvocations, limits->maxComputeWorkGroupSize[0]) >= 512;
    return length <= 128 ? 32 : length >= 2048 && allows_more ? 512 : THREADS;
}

bool is_wide_f32(const tenon_operand *x) {
    return !x || (x->type == TENON_TYPE_F32 && is_wide(x));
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
        [FAMILY_SPARSE_MASK] = add_sparse_mask,
        [FAMILY_RECURRENCE] = add_recurrence};
    const tenon_node *node = nodes[0];
    op_family family = family_of(node->op);
    count = p->device->can.tuned.fusion ? count : 1;
    uint32_t taken =
        p->is_estimate || !p->device->can.tuned.fusion ? 0 : add_projections(p, nodes, count);
    if (taken > 0) {
        return taken;
    }
    fusion fused = find_fusion(nodes, count);
    p->node_name = node->name;
    if (family == FAMILY_PRODUCT) {
        add_product(p, node, fused);
    } else if (family == FAMILY_NORM) {
        add_norm(p, node, fused);
    } else if (unfused[family]) {
        unfused[family](p, node);
    } else {
        p->refusal = "it has no shader for this op";
    }
    return fused.partner ? 2 : 1;
}

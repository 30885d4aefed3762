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

static void add_node(program *p, const tenon_node *node, fusion fused) {
    switch (family_of(node->op)) {
    case FAMILY_MOVE:
        add_move(p, node);
        break;
    case FAMILY_ELEMENTWISE:
        add_elementwise(p, node);
        break;
    case FAMILY_NORM:
        add_norm(p, node, fused.result, fused.partner);
        break;
    case FAMILY_SOFTMAX:
        add_softmax(p, node);
        break;
    case FAMILY_ROPE:
        add_rope(p, node);
        break;
    case FAMILY_HADAMARD:
        add_hadamard(p, node);
        break;
    case FAMILY_ARGSORT:
        add_argsort(p, node);
        break;
    case FAMILY_PRODUCT:
        add_product(p, node, fused.result, fused.partner);
        break;
    case FAMILY_ATTENTION:
        add_attention(p, node);
        break;
    case FAMILY_WINDOW:
        add_window(p, node);
        break;
    default:
        p->refusal = "it has no shader for this op";
    }
}

uint32_t add_nodes(program *p, const tenon_node *const *nodes, uint32_t count) {
    fusion fused = find_fusion(nodes, count);
    p->node_name = nodes[0]->name;
    add_node(p, nodes[0], fused);
    return fused.partner ? 2 : 1;
}

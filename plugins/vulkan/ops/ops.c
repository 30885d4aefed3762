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

static bool is_among(uint32_t op, uint32_t first, uint32_t last) {
    return op >= first && op <= last;
}

static void add_node(program *p, const tenon_node *node) {
    uint32_t op = node->op;
    if (is_among(op, TENON_OP_COPY, TENON_OP_REPEAT)) {
        add_move(p, node);
    } else if (op == TENON_OP_DIAGONAL_MASK || is_among(op, TENON_OP_ADD, TENON_OP_DIV) ||
               is_among(op, TENON_OP_SCALE, TENON_OP_LEAKY_RELU) ||
               is_among(op, TENON_OP_SILU, TENON_OP_COS) ||
               is_among(op, TENON_OP_SWIGLU, TENON_OP_CLAMPED_SWIGLU)) {
        add_elementwise(p, node);
    } else if (is_among(op, TENON_OP_NORM, TENON_OP_L2_NORM) ||
               is_among(op, TENON_OP_SUM_ROWS, TENON_OP_MAX_ROWS)) {
        add_norm(p, node, node->output, NULL);
    } else if (is_among(op, TENON_OP_SOFTMAX, TENON_OP_LOG_SOFTMAX)) {
        add_softmax(p, node);
    } else if (op == TENON_OP_ROPE) {
        add_rope(p, node);
    } else if (op == TENON_OP_HADAMARD) {
        add_hadamard(p, node);
    } else if (op == TENON_OP_ARGSORT) {
        add_argsort(p, node);
    } else if (is_among(op, TENON_OP_MATMUL, TENON_OP_MATMUL_ID)) {
        add_product(p, node, node->output, NULL);
    } else if (op == TENON_OP_ATTENTION) {
        add_attention(p, node);
    } else if (is_among(op, TENON_OP_IM2COL, TENON_OP_CONV_2D) ||
               is_among(op, TENON_OP_MAX_POOL, TENON_OP_MEAN_POOL)) {
        add_window(p, node);
    } else {
        p->refusal = "it has no shader for this op";
    }
}

static bool is_same_or_apart(const tenon_operand *a, const tenon_operand *b) {
    return !tenon_overlap(a, b) || (a->offset == b->offset && tenon_same_layout(a, b));
}

/* If `next` is the only reader of the node's result, and joins whole rows of an operand to it by
 * `op`: that operand. */
static const tenon_operand *partner_in(const tenon_node *node, const tenon_node *next,
                                       uint32_t op) {
    const tenon_operand *inner = node->output;
    if (next->op != op || !(inner->flags & TENON_OPERAND_INTERNAL) || inner->readers != 1 ||
        inner->type != TENON_TYPE_F32 || !tenon_same_shape(inner, next->output) ||
        (next->inputs[0] != inner && next->inputs[1] != inner)) {
        return NULL;
    }
    const tenon_operand *partner = next->inputs[next->inputs[0] == inner];
    return partner->type == TENON_TYPE_F32 && partner->shape[0] == inner->shape[0] ? partner : NULL;
}

static bool add_fused(program *p, const tenon_node *node, const tenon_node *next) {
    const tenon_operand *result = next->output, *partner;
    if (is_among(node->op, TENON_OP_NORM, TENON_OP_L2_NORM) &&
        (partner = partner_in(node, next, TENON_OP_MUL)) &&
        is_same_or_apart(result, node->inputs[0])) {
        add_norm(p, node, result, partner);
        return true;
    }
    /* The columns are in the workspace before the result is written. */
    if (node->op == TENON_OP_MATMUL && (partner = partner_in(node, next, TENON_OP_ADD)) &&
        !tenon_overlap(result, node->inputs[0])) {
        add_product(p, node, result, partner);
        return true;
    }
    return false;
}

uint32_t add_nodes(program *p, const tenon_node *const *nodes, uint32_t count) {
    p->node_name = nodes[0]->name;
    if (count > 1 && add_fused(p, nodes[0], nodes[1])) {
        return 2;
    }
    add_node(p, nodes[0]);
    return 1;
}

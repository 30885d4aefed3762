#include "ops.h"

launch_shape over_values(program *p, CUfunction kernel, const tenon_operand *x, int64_t width,
                         uint32_t sharers) {
    uint64_t runs = howmany(x->shape[0], width) * tenon_rows(x);
    if (runs > INT32_MAX) {
        p->refusal = "it needs 2^31 threads";
    }
    return (launch_shape){kernel, howmany(runs, THREADS / sharers), THREADS, 0};
}

launch_shape over_rows(CUfunction kernel, const tenon_operand *x, int64_t width) {
    int64_t most = tenon_rows(x) < 256 ? 1024 : THREADS; /* many rows fill the card as it is */
    int64_t threads = MIN(roundup(howmany(x->shape[0], width), WARP), most);
    return (launch_shape){kernel, tenon_rows(x), MAX(threads, WARP), REDUCTION_BYTES};
}

void allow_for_parts(program *p, uint64_t end) {
    enum { MULTIPROCESSOR_BYTES = 132 << 10 }; /* a tile of 128 by 256 f32, and a little more */
    program_workspace(
        p, &end,
        tenon_dense(TENON_TYPE_I8, MULTIPROCESSOR_BYTES, p->device->multiprocessors, 1, 1));
}

bool is_dense_f32(const tenon_operand *x) {
    return x->type == TENON_TYPE_F32 && tenon_has_dense_rows(x);
}

/* f32 and bf16 weights may read their columns in place, and a product may have no workspace for
 * another kind of result. */
static bool can_take_addend(const tenon_node *node, fusion fused) {
    bool reads_in_place =
        tenon_type_is_float(node->inputs[0]->type) && node->inputs[0]->type != TENON_TYPE_F16;
    return !(reads_in_place && tenon_overlap(fused.result, node->inputs[1])) &&
           is_dense_f32(fused.result) && is_dense_f32(fused.partner);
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
    count = p->device->tuned.fusion ? count : 1;
    uint32_t taken = p->device->tuned.fusion ? add_projections(p, nodes, count) : 0;
    if (taken > 0) {
        return taken;
    }
    fusion fused = find_fusion(nodes, count);
    p->node_name = node->name;
    if (family == FAMILY_PRODUCT) {
        fused = fused.partner && can_take_addend(node, fused) ? fused : find_fusion(nodes, 1);
        add_product(p, node, fused);
    } else if (family == FAMILY_NORM) {
        add_norm(p, node, fused);
    } else if (unfused[family]) {
        unfused[family](p, node);
    } else {
        p->refusal = "it has no kernel for this op";
    }
    return fused.partner ? 2 : 1;
}

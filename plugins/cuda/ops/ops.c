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
    enum { MULTIPROCESSOR_BYTES = 256 << 10 }; /* two tiles of 128 by 256 f32 */
    program_workspace(
        p, &end,
        tenon_dense(TENON_TYPE_I8, MULTIPROCESSOR_BYTES, p->device->multiprocessors, 1, 1));
}

bool is_dense_f32(const tenon_operand *x) {
    return x->type == TENON_TYPE_F32 && tenon_has_dense_rows(x);
}

/* f32 and bf16 weights may read their columns in place, and a product may have no workspace for
 * another kind of result. */
bool takes_addend(const tenon_node *node, fusion fused) {
    bool reads_in_place =
        tenon_type_is_float(node->inputs[0]->type) && node->inputs[0]->type != TENON_TYPE_F16;
    return !(reads_in_place && tenon_overlap(fused.result, node->inputs[1])) &&
           is_dense_f32(fused.result) && is_dense_f32(fused.partner);
}

/* ssm_scan, gated_delta and the two of RWKV. */
#include "ops.h"

enum { KEPT = 8 }; /* among the operands */

void add_recurrence(program *p, const state_trip *trip) {
    const tenon_node *node = trip->node;
    const kernel_set *kernels = &p->device->kernels;
    const tenon_operand *kept = trip->kept.shape[0] ? &trip->kept : NULL;
    recurrence r;
    const char *refusal = describe_recurrence(trip, RECURRENCE_LANE_VALUES, &r);
    if (refusal) {
        p->refusal = refusal;
        return;
    }
    CUfunction kernel = node->op == TENON_OP_SSM_SCAN      ? kernels->ssm_scan
                        : node->op == TENON_OP_GATED_DELTA ? kernels->gated_delta
                        : node->op == TENON_OP_RWKV_WKV6   ? kernels->rwkv_wkv6
                                                           : kernels->rwkv_wkv7;
    work rows = {{kernel, howmany(r.rows, RECURRENCE_THREADS / r.lanes), RECURRENCE_THREADS, 0},
                 {node->output, &r.states, [KEPT] = kept},
                 .parameters.recurrence = {.is_transposed = r.is_transposed,
                                           .sequences = (uint32_t)r.sequences,
                                           .tokens = (uint32_t)r.tokens,
                                           .snapshots = r.snapshots,
                                           .lanes = r.lanes},
                 .operations = r.operations,
                 .written = 1 | 1 << KEPT};
    memcpy(rows.operands + 2, r.inputs, sizeof r.inputs);
    program_add(p, &rows);
}

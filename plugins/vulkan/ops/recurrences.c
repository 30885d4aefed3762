/* ssm_scan, gated_delta and the two of RWKV. */
#include "ops.h"

enum { RECURRENCE_THREADS = 64, LANE_VALUES = 16 }; /* the second as in shaders/recurrences.comp */

enum { KEPT = 8 }; /* among the operands */

void add_recurrence(program *p, const state_trip *trip) {
    const tenon_node *node = trip->node;
    const tenon_operand *kept = trip->kept.shape[0] ? &trip->kept : NULL;
    recurrence r;
    const char *refusal = describe_recurrence(trip, LANE_VALUES, &r);
    if (refusal) {
        p->refusal = refusal;
        return;
    }
    bool has_wide_inputs = true;
    for (size_t i = 0; i < COUNT(r.inputs); i++) {
        if (r.inputs[i] && r.inputs[i]->shape[0] == r.states.shape[0]) {
            has_wide_inputs &= is_wide_f32(r.inputs[i]);
        }
    }
    /* The stored states end where the result does, so they are aligned if all of it is. */
    bool has_wide_states = !r.is_transposed && is_wide_f32(&r.states) &&
                           is_wide_f32(node->output) && is_wide_f32(kept);
    work rows = {{SHADER_RECURRENCES,
                  {RECURRENCE_THREADS, node->op, r.lanes, has_wide_inputs, has_wide_states}},
                 howmany(r.rows, RECURRENCE_THREADS / r.lanes),
                 {node->output, &r.states, [KEPT] = kept},
                 {{(uint32_t)r.sequences}, {(uint32_t)r.tokens}, {r.snapshots}},
                 .operations = r.operations,
                 .written = 1 | 1 << KEPT};
    memcpy(rows.operands + 2, r.inputs, sizeof r.inputs);
    program_add(p, &rows);
}

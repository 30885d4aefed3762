/* The layers of Mamba, RWKV and the delta nets. ops.h defines the recurrences and the shapes of
 * their inputs. With no tokens the results are empty, and the final states are the initial ones. */
#ifndef TENON_BUILDERS_RECURRENT_H
#define TENON_BUILDERS_RECURRENT_H

#include <tenon/builders_windows.h>

/* x [k - 1 + n, c, b], the last k - 1 inputs of each channel and then n new ones, and kernel [k, c]
 * -> [c, n, b] f32: out[z, t] = x[t : t + k, z] . kernel[:, z]. */
static inline tenon_tensor *tenon_ssm_conv(tenon_graph *graph, tenon_tensor *x,
                                           tenon_tensor *kernel) {
    const int64_t *inputs = tenon_tensor_layout(x)->shape;
    const int64_t *taps = tenon_tensor_layout(kernel)->shape;
    int64_t tokens = inputs[0] - taps[0] + 1;
    if (taps[0] < 1 || tokens < 0 || taps[1] != inputs[1] || taps[2] * taps[3] != 1) {
        return tenon_graph_fail(graph, TENON_INVALID,
                                "ssm_conv needs a kernel [k, c] and inputs [k - 1 + n, c, b]");
    }
    tenon_window_params window = tenon_window(0, 1, 0, 1);
    tenon_tensor *channels =
        tenon_conv_1d_depthwise(graph, tenon_permute(graph, kernel, 0, 2, 1, 3),
                                tokens ? x : tenon_slice(graph, x, 0, 0, 0), &window);
    return tenon_copy(graph, tenon_permute(graph, channels, 1, 0, 2, 3), NULL);
}

/* Dense views of a recurrence's output; both are null if the graph has failed. */
typedef struct tenon_recurrence {
    tenon_tensor *results;
    tenon_tensor *states;
} tenon_recurrence;

/* Splits `output` into results in the shape of `x`, and a state like those of `states` for each
 * sequence. */
static inline tenon_recurrence tenon_split_recurrence(tenon_graph *graph, tenon_tensor *output,
                                                      const tenon_tensor *x,
                                                      const tenon_tensor *states,
                                                      int64_t sequences) {
    const int64_t *n = tenon_tensor_layout(x)->shape, *s = tenon_tensor_layout(states)->shape;
    tenon_operand results = tenon_dense(TENON_TYPE_F32, n[0], n[1], n[2], n[3]);
    tenon_operand finals = tenon_dense(TENON_TYPE_F32, s[0], s[1], s[2], sequences);
    tenon_recurrence parts;
    parts.states = tenon_graph_view(graph, output, &finals, tenon_span(&results));
    parts.results = tenon_graph_view(graph, output, &results, 0);
    parts.states = parts.results ? parts.states : NULL;
    return parts;
}

/* TENON_OP_SSM_SCAN -> results [d, h, n, b] and states [s, d, h, b]. */
static inline tenon_recurrence tenon_ssm_scan(tenon_graph *graph, tenon_tensor *states,
                                              tenon_tensor *x, tenon_tensor *dt, tenon_tensor *a,
                                              tenon_tensor *b, tenon_tensor *c, tenon_tensor *ids) {
    tenon_tensor *inputs[] = {states, x, dt, a, b, c, ids};
    tenon_tensor *output = tenon_graph_op(graph, TENON_OP_SSM_SCAN, NULL, inputs, 7, NULL);
    return tenon_split_recurrence(graph, output, x, states, tenon_tensor_layout(x)->shape[3]);
}

/* TENON_OP_RWKV_WKV6 -> results [s, h, n] and states [s, s, h, b]. */
static inline tenon_recurrence tenon_rwkv_wkv6(tenon_graph *graph, tenon_tensor *k, tenon_tensor *v,
                                               tenon_tensor *r, tenon_tensor *first,
                                               tenon_tensor *decay, tenon_tensor *states) {
    tenon_tensor *inputs[] = {k, v, r, first, decay, states};
    tenon_tensor *output = tenon_graph_op(graph, TENON_OP_RWKV_WKV6, NULL, inputs, 6, NULL);
    return tenon_split_recurrence(graph, output, k, states, tenon_tensor_layout(states)->shape[3]);
}

/* 1.1. TENON_OP_RWKV_WKV7 -> results [s, h, n] and states [s, s, h, b]. */
static inline tenon_recurrence tenon_rwkv_wkv7(tenon_graph *graph, tenon_tensor *r,
                                               tenon_tensor *decay, tenon_tensor *k,
                                               tenon_tensor *v, tenon_tensor *a, tenon_tensor *b,
                                               tenon_tensor *states) {
    tenon_tensor *inputs[] = {r, decay, k, v, a, b, states};
    tenon_tensor *output = tenon_graph_op(graph, TENON_OP_RWKV_WKV7, NULL, inputs, 7, NULL);
    return tenon_split_recurrence(graph, output, r, states, tenon_tensor_layout(states)->shape[3]);
}

/* 1.1. TENON_OP_GATED_DELTA -> results [d, h, n, b] and states [s, d, h, b * (1 + snapshots)]: the
 * final ones, and then each snapshot. */
static inline tenon_recurrence tenon_gated_delta(tenon_graph *graph, tenon_tensor *q,
                                                 tenon_tensor *k, tenon_tensor *v,
                                                 tenon_tensor *gate, tenon_tensor *beta,
                                                 tenon_tensor *states, uint32_t snapshots) {
    tenon_recurrence_params params = TENON_INIT(tenon_recurrence_params);
    params.snapshots = snapshots;
    tenon_tensor *inputs[] = {q, k, v, gate, beta, states};
    tenon_tensor *output = tenon_graph_op(graph, TENON_OP_GATED_DELTA, &params, inputs, 6, NULL);
    int64_t sequences = output ? tenon_tensor_layout(v)->shape[3] : 0;
    return tenon_split_recurrence(graph, output, v, states, sequences * (1 + (int64_t)snapshots));
}

#endif

/* im2col, convolution and the pools. */
#include "ops.h"

enum { TILE_SIDE = 64 };

void add_window(program *p, const tenon_node *node) {
    const tenon_operand *result = node->output;
    windowing w;
    const char *refusal = describe_window(node, &w);
    if (refusal) {
        p->refusal = refusal;
        return;
    }
    work taps = {{SHADER_WINDOWS, {THREADS, node->op}},
                 workgroups_over(p, result, 1),
                 {result, w.image, w.filters},
                 .operations = w.operations};
    for (int d = 0; d < 2; d++) {
        taps.scalars[d].whole = w.params.kernel[d];
        taps.scalars[2 + d].whole = w.params.stride[d];
        taps.scalars[4 + d].whole = w.params.dilation[d];
        taps.scalars[6 + d].whole = w.params.padding[d];
    }
    uint32_t groups = w.params.groups;
    taps.scalars[8].whole = groups;
    taps.scalars[9].whole = (w.params.flags & TENON_WINDOW_SKIP_PADDING) != 0;
    if (w.is_tiled) {
        taps.kernel = (kernel){SHADER_CONV, {THREADS}};
        taps.workgroups = howmany(result->shape[0] * result->shape[1], TILE_SIDE) *
                          howmany(result->shape[2] / groups, TILE_SIDE) * groups * result->shape[3];
    }
    program_add(p, &taps);
}

void add_sliding_step(program *p, const sliding_step *it) {
    work each = {{SHADER_SLIDE, {THREADS}},
                 workgroups_over(p, &it->operands[SLID_RESULT], 1),
                 .scalars = {{it->has_silu}},
                 .bytes = 4 * (double)tenon_span(&it->operands[SLID_WINDOW])};
    each.written = list_sliding_operands(it, each.operands);
    program_add(p, &each);
}

/* im2col, convolution and the pools. */
#include "ops.h"

void add_window(program *p, const tenon_node *node) {
    const kernel_set *kernels = &p->device->kernels;
    const tenon_operand *result = node->output;
    windowing w;
    const char *refusal = describe_window(node, &w);
    if (refusal) {
        p->refusal = refusal;
        return;
    }
    work taps = {over_values(p, kernels->windows, result, 1, 1),
                 {result, w.image, w.filters},
                 {.window = {.op = node->op,
                             .groups = w.params.groups,
                             .skips_padding = w.params.flags & TENON_WINDOW_SKIP_PADDING}},
                 .operations = w.operations};
    window_parameters *own = &taps.parameters.window;
    for (int d = 0; d < 2; d++) {
        own->window[d] = w.params.kernel[d];
        own->stride[d] = w.params.stride[d];
        own->dilation[d] = w.params.dilation[d];
        own->padding[d] = w.params.padding[d];
    }
    if (w.is_tiled) {
        int64_t tiles = howmany(result->shape[0] * result->shape[1], FLOAT_TILE_ROWS) *
                        howmany(result->shape[2] / own->groups, FLOAT_TILE_COLUMNS);
        taps.launch = (launch_shape){kernels->convolve, tiles * own->groups * result->shape[3],
                                     THREADS, FLOAT_TILE_SHARED_BYTES};
    }
    program_add(p, &taps);
}

void add_sliding_step(program *p, const sliding_step *it) {
    work each = {over_values(p, p->device->kernels.slide, &it->operands[SLID_RESULT], 1, 1),
                 .parameters.slide.has_silu = it->has_silu,
                 .bytes = 4 * (double)tenon_span(&it->operands[SLID_WINDOW])};
    each.written = list_sliding_operands(it, each.operands);
    program_add(p, &each);
}

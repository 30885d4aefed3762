/* im2col, convolution and the pools. */
#include "ops.h"

enum { TILE_SIDE = 64, FEWEST_TILED_FILTERS = 8 };

void add_window(program *p, const tenon_node *node) {
    const tenon_window_params *params = node->params;
    bool convolves = node->op == TENON_OP_CONV_2D;
    const tenon_operand *result = node->output, *image = node->inputs[convolves],
                        *filters = convolves ? node->inputs[0] : NULL;
    uint32_t groups = MAX(params->groups, 1);
    work taps = {{SHADER_WINDOWS, {THREADS, node->op}},
                 workgroups_over(p, result, 1),
                 .operands = {result, image, filters}};
    double per_result = node->op == TENON_OP_IM2COL ? 0
                        : convolves                 ? 2 * (double)filters->shape[2]
                                                    : 1;
    for (int d = 0; d < 2; d++) {
        taps.scalars[d].whole = convolves ? (uint32_t)filters->shape[d] : params->kernel[d];
        taps.scalars[2 + d].whole = params->stride[d];
        taps.scalars[4 + d].whole = params->dilation[d];
        taps.scalars[6 + d].whole = params->padding[d];
        per_result *= taps.scalars[d].whole;
        if (image->shape[d] + 2 * (int64_t)params->padding[d] > INT32_MAX) {
            p->refusal = "the padded image is 2^31 wide";
        }
    }
    taps.scalars[8].whole = groups;
    taps.scalars[9].whole = (params->flags & TENON_WINDOW_SKIP_PADDING) != 0;
    taps.operations = per_result * (double)tenon_elements(result);
    if (convolves && result->shape[2] / groups >= FEWEST_TILED_FILTERS) {
        taps.kernel = (kernel){SHADER_CONV, {THREADS}};
        taps.workgroups = howmany(result->shape[0] * result->shape[1], TILE_SIDE) *
                          howmany(result->shape[2] / groups, TILE_SIDE) * groups * result->shape[3];
    } else {
        taps.operations *= 8; /* each tap is two loads */
    }
    program_add(p, &taps);
}

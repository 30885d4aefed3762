/* Convolution and pooling. ops.h defines the ops, their sizes and tenon_window_params.
 *
 * A 2-D builder takes images x [w, h, c, b]. A 1-D builder takes signals x [w, c, b], and reads
 * only the width's entries of the window. An empty input gives an empty result, and a convolution
 * over no channels gives zeros. */
#ifndef TENON_BUILDERS_WINDOWS_H
#define TENON_BUILDERS_WINDOWS_H

#include <tenon/builders_basic.h>
#include <tenon/builders_moving.h>

/* A window that is the same along both axes. `size` may be 0 for a convolution. */
static inline tenon_window_params tenon_window(uint32_t size, uint32_t stride, uint32_t padding,
                                               uint32_t dilation) {
    tenon_window_params window = TENON_INIT(tenon_window_params);
    for (int axis = 0; axis < 2; axis++) {
        window.kernel[axis] = size;
        window.stride[axis] = stride;
        window.padding[axis] = padding;
        window.dilation[axis] = dilation;
    }
    return window;
}

/* -> [kw * kh * c, ow, oh, b]: the values of each window as a row. */
static inline tenon_tensor *tenon_im2col(tenon_graph *graph, tenon_tensor *x,
                                         const tenon_window_params *window) {
    return tenon_graph_op(graph, TENON_OP_IM2COL, window, &x, 1, NULL);
}

/* kernel [kw, kh, c / groups, oc] -> [ow, oh, oc, b] f32. */
static inline tenon_tensor *tenon_conv_2d(tenon_graph *graph, tenon_tensor *kernel, tenon_tensor *x,
                                          const tenon_window_params *window) {
    tenon_tensor *inputs[] = {kernel, x};
    return tenon_graph_op(graph, TENON_OP_CONV_2D, window, inputs, 2, NULL);
}

/* kernel [kw, kh, 1, m * c] -> [ow, oh, m * c, b] f32: m filters for each channel alone. The
 * window's groups are not read. */
static inline tenon_tensor *tenon_conv_2d_depthwise(tenon_graph *graph, tenon_tensor *kernel,
                                                    tenon_tensor *x,
                                                    const tenon_window_params *window) {
    int64_t channels = tenon_tensor_layout(x)->shape[2];
    if (tenon_tensor_layout(kernel)->shape[2] != 1 || channels > UINT32_MAX) {
        return tenon_graph_fail(graph, TENON_INVALID,
                                "a depthwise convolution needs a kernel of one input channel, and "
                                "fewer than 2^32 channels");
    }
    tenon_window_params grouped;
    tenon_read_sized(&grouped, sizeof grouped, window);
    grouped.groups = (uint32_t)channels;
    return tenon_conv_2d(graph, channels ? kernel : tenon_slice(graph, kernel, 2, 0, 0), x,
                         &grouped);
}

/* kernel [kw, kh, oc, c] -> f32 of oc channels: the gradient of tenon_conv_2d at its image. */
static inline tenon_tensor *tenon_conv_transpose_2d(tenon_graph *graph, tenon_tensor *kernel,
                                                    tenon_tensor *x,
                                                    const tenon_window_params *window) {
    tenon_tensor *inputs[] = {kernel, x};
    return tenon_graph_op(graph, TENON_OP_CONV_TRANSPOSE_2D, window, inputs, 2, NULL);
}

/* -> [ow, oh, c, b]. `op` is TENON_OP_MAX_POOL or TENON_OP_MEAN_POOL. */
static inline tenon_tensor *tenon_pool_2d(tenon_graph *graph, uint32_t op, tenon_tensor *x,
                                          const tenon_window_params *window) {
    if (op != TENON_OP_MAX_POOL && op != TENON_OP_MEAN_POOL) {
        return tenon_graph_fail(graph, TENON_INVALID, "pooling needs max_pool or mean_pool");
    }
    return tenon_graph_op(graph, op, window, &x, 1, NULL);
}

/* 1.1. kernel [kw, kh, kd, c * oc], whose last index is z + c * o, and one volume x [w, h, d, c] ->
 * [ow, oh, od, oc] f32. `depth` gives the third axis in its width's entries. The planes that each
 * output plane sees become the channels of a 2-D convolution. */
static inline tenon_tensor *tenon_conv_3d(tenon_graph *graph, tenon_tensor *kernel, tenon_tensor *x,
                                          const tenon_window_params *window,
                                          const tenon_window_params *depth) {
    const int64_t *k = tenon_tensor_layout(kernel)->shape, *n = tenon_tensor_layout(x)->shape;
    const uint32_t padding[TENON_RANK] = {0, 0, depth->padding[0], 0};
    int64_t stride = depth->stride[0], dilation = depth->dilation[0],
            last = n[2] + 2 * (int64_t)padding[2] - 1;
    if (n[3] < 1 || k[3] % n[3] != 0 || k[2] < 1 || stride < 1 || dilation < 1 || last < 0 ||
        k[2] - 1 > last / dilation) {
        return tenon_graph_fail(graph, TENON_INVALID,
                                "conv_3d needs channels that divide the kernel's, and a window "
                                "that fits the padded depth");
    }
    int64_t planes = (last - dilation * (k[2] - 1)) / stride + 1;
    tenon_tensor *padded = tenon_pad(graph, x, padding, padding);
    const tenon_operand *volume = tenon_tensor_layout(padded);
    tenon_operand taps = tenon_dense(volume->type, n[0] * n[1], k[2], n[3], planes);
    taps.strides[1] = k[2] > 1 ? volume->strides[2] * dilation : 0;
    taps.strides[2] = volume->strides[3];
    taps.strides[3] = planes > 1 ? volume->strides[2] * stride : 0;
    tenon_tensor *images = tenon_reshape_any(graph, tenon_graph_view(graph, padded, &taps, 0), n[0],
                                             n[1], k[2] * n[3], planes);
    tenon_tensor *filters = tenon_reshape_any(graph, kernel, k[0], k[1], k[2] * n[3], k[3] / n[3]);
    return tenon_permute(graph, tenon_conv_2d(graph, filters, images, window), 0, 1, 3, 2);
}

/* The window with a height of 1. */
static inline tenon_window_params tenon_window_1d(const tenon_window_params *window) {
    tenon_window_params flat;
    tenon_read_sized(&flat, sizeof flat, window);
    flat.kernel[1] = flat.stride[1] = flat.dilation[1] = 1;
    flat.padding[1] = 0;
    return flat;
}

/* A view of [w, c, b] as [w, 1, c, b]. */
static inline tenon_tensor *tenon_signal_as_image(tenon_graph *graph, tenon_tensor *x) {
    if (tenon_tensor_layout(x)->shape[3] != 1) {
        return tenon_graph_fail(graph, TENON_INVALID,
                                "a 1-D convolution needs tensors of at most three dimensions");
    }
    return tenon_permute(graph, x, 0, 3, 1, 2);
}

/* The shape of the three 2-D convolutions' builders. */
typedef tenon_tensor *tenon_convolution(tenon_graph *graph, tenon_tensor *kernel, tenon_tensor *x,
                                        const tenon_window_params *window);

/* One of those over signals, with a kernel and a result that have no height either. */
static inline tenon_tensor *tenon_convolve_signal(tenon_graph *graph, tenon_convolution *convolve,
                                                  tenon_tensor *kernel, tenon_tensor *x,
                                                  const tenon_window_params *window) {
    tenon_window_params flat = tenon_window_1d(window);
    kernel = tenon_signal_as_image(graph, kernel);
    x = tenon_signal_as_image(graph, x);
    return tenon_permute(graph, convolve(graph, kernel, x, &flat), 0, 2, 3, 1);
}

/* kernel [k, c / groups, oc] -> [ow, oc, b] f32. */
static inline tenon_tensor *tenon_conv_1d(tenon_graph *graph, tenon_tensor *kernel, tenon_tensor *x,
                                          const tenon_window_params *window) {
    return tenon_convolve_signal(graph, tenon_conv_2d, kernel, x, window);
}

/* kernel [k, 1, m * c] -> [ow, m * c, b] f32. */
static inline tenon_tensor *tenon_conv_1d_depthwise(tenon_graph *graph, tenon_tensor *kernel,
                                                    tenon_tensor *x,
                                                    const tenon_window_params *window) {
    return tenon_convolve_signal(graph, tenon_conv_2d_depthwise, kernel, x, window);
}

/* kernel [k, oc, c] -> [(w - 1) * stride + dilation * (k - 1) + 1 - 2 * padding, oc, b] f32. */
static inline tenon_tensor *tenon_conv_transpose_1d(tenon_graph *graph, tenon_tensor *kernel,
                                                    tenon_tensor *x,
                                                    const tenon_window_params *window) {
    return tenon_convolve_signal(graph, tenon_conv_transpose_2d, kernel, x, window);
}

/* x [w, ...] -> [ow, ...]: pools each row. */
static inline tenon_tensor *tenon_pool_1d(tenon_graph *graph, uint32_t op, tenon_tensor *x,
                                          const tenon_window_params *window) {
    tenon_window_params flat = tenon_window_1d(window);
    return tenon_pool_2d(graph, op, x, &flat);
}

#endif

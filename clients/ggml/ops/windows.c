/* Convolutions and pooling. In ggml's convolutions the kernel is the first source. */
#include "rule.h"

#include <tenon/builders_windows.h>

enum { POOL_MAX = 0, POOL_MEAN = 1 };

/* [w, c, b] as [w, 1, c, b]. */
static value as_image(value signal) {
    return permuted(signal, 0, 3, 1, 2);
}

/* From six words: the strides, the paddings and the dilations. */
static tenon_window_params window_of(const translation *t) {
    tenon_window_params window = TENON_INIT(tenon_window_params);
    for (int axis = 0; axis < 2; axis++) {
        window.kernel[axis] = (uint32_t)t->in[0].layout.shape[axis];
        window.stride[axis] = (uint32_t)t->words[axis];
        window.padding[axis] = (uint32_t)t->words[2 + axis];
        window.dilation[axis] = (uint32_t)t->words[4 + axis];
    }
    return window;
}

/* Word 6 says whether it has two dimensions. */
static void im2col(translation *t) {
    tenon_window_params window = window_of(t);
    if (t->words[6]) {
        EMIT(t, TENON_OP_IM2COL, &window, t->out, t->in[1]);
    } else {
        window = tenon_window_1d(&window);
        EMIT(t, TENON_OP_IM2COL, &window, permuted(t->out, 0, 1, 3, 2), as_image(t->in[1]));
    }
}

static void conv_2d(translation *t) {
    tenon_window_params window = window_of(t);
    EMIT(t, TENON_OP_CONV_2D, &window, t->out, t->in[0], t->in[1]);
}

static void conv_2d_depthwise(translation *t) {
    tenon_window_params window = window_of(t);
    window.groups = (uint32_t)t->in[1].layout.shape[2];
    EMIT(t, TENON_OP_CONV_2D, &window, t->out, t->in[0], t->in[1]);
}

/* Signals [k - 1 + n, c, b] and a kernel [k, c] -> [c, n, b]. */
static void ssm_conv(translation *t) {
    tenon_window_params window = tenon_window(0, 1, 0, 1);
    window.groups = (uint32_t)t->in[0].layout.shape[1];
    EMIT(t, TENON_OP_CONV_2D, &window, permuted(t->out, 1, 3, 0, 2), permuted(t->in[1], 0, 2, 3, 1),
         as_image(t->in[0]));
}

static void conv_transpose_1d(translation *t) {
    tenon_window_params window =
        tenon_window(0, (uint32_t)t->words[0], (uint32_t)t->words[1], (uint32_t)t->words[2]);
    window = tenon_window_1d(&window);
    EMIT(t, TENON_OP_CONV_TRANSPOSE_2D, &window, as_image(t->out), as_image(t->in[0]),
         as_image(t->in[1]));
}

static void conv_transpose_2d(translation *t) {
    tenon_window_params window = tenon_window(0, (uint32_t)t->words[0], 0, 1);
    EMIT(t, TENON_OP_CONV_TRANSPOSE_2D, &window, t->out, t->in[0], t->in[1]);
}

static void pool(translation *t, const tenon_window_params *window) {
    t->is_refused |= t->words[0] != POOL_MAX && t->words[0] != POOL_MEAN;
    uint32_t op = t->words[0] == POOL_MAX ? TENON_OP_MAX_POOL : TENON_OP_MEAN_POOL;
    EMIT(t, op, window, t->out, t->in[0]);
}

/* Unlike ggml's 2-D mean, its 1-D mean leaves the padding out. */
static void pool_1d(translation *t) {
    tenon_window_params window =
        tenon_window((uint32_t)t->words[1], (uint32_t)t->words[2], (uint32_t)t->words[3], 1);
    window = tenon_window_1d(&window);
    window.flags = t->words[0] == POOL_MEAN ? TENON_WINDOW_SKIP_PADDING : 0;
    pool(t, &window);
}

static void pool_2d(translation *t) {
    tenon_window_params window = tenon_window(0, 1, 0, 1);
    for (int axis = 0; axis < 2; axis++) {
        window.kernel[axis] = (uint32_t)t->words[1 + axis];
        window.stride[axis] = (uint32_t)t->words[3 + axis];
        window.padding[axis] = (uint32_t)t->words[5 + axis];
    }
    pool(t, &window);
}

const rule window_rules[] = {
    {"IM2COL", im2col, 2, 7, 0},
    {"CONV_2D", conv_2d, 2, 6, 0},
    {"CONV_2D_DW", conv_2d_depthwise, 2, 6, 0},
    {"SSM_CONV", ssm_conv, 2, 0, 0},
    {"CONV_TRANSPOSE_1D", conv_transpose_1d, 2, 3, 0},
    {"CONV_TRANSPOSE_2D", conv_transpose_2d, 2, 1, 0},
    {"POOL_1D", pool_1d, 1, 4, 0},
    {"POOL_2D", pool_2d, 1, 7, 0},
    {0},
};

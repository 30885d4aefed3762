/* Convolutions, pooling and resizing. In ggml's convolutions the kernel is the first source. */
#include "rule.h"

enum { POOL_MAX = 0, POOL_MEAN = 1 };

/* [w, c, b] as [w, 1, c, b]. */
static value as_image(value signal) {
    return permuted(signal, 0, 3, 1, 2);
}

/* From the words: the strides of all `axes`, then their paddings, and their dilations. */
static tenon_window_params window_among(const translation *t, int axes) {
    tenon_window_params window = TENON_INIT(tenon_window_params);
    for (int axis = 0; axis < 2; axis++) {
        window.kernel[axis] = (uint32_t)t->in[0].layout.shape[axis];
        window.stride[axis] = (uint32_t)t->words[axis];
        window.padding[axis] = (uint32_t)t->words[axes + axis];
        window.dilation[axis] = (uint32_t)t->words[2 * axes + axis];
    }
    return window;
}

static tenon_window_params window_of(const translation *t) {
    return window_among(t, 2);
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

/* For three dimensions, the planes that each output plane sees become its channels. This gives
 * those of one volume of the source, [w, h, d, c * volumes], as images [w, h, kd * c, planes]. Word
 * 9 is c. */
static value stack_planes(translation *t, int64_t volume, int64_t planes) {
    int64_t channels = t->words[9], taps = t->in[0].layout.shape[2], padding = t->words[5];
    value x = sliced(t->in[1], 3, volume * channels, channels);
    const int64_t *n = t->in[1].layout.shape;
    if (padding || !tenon_is_dense(&x.layout)) {
        value padded = temporary(t, x.layout.type, n[0], n[1], n[2] + 2 * padding, channels);
        emit_fill(t, sliced(padded, 2, 0, padding), 0, 0);
        emit_fill(t, sliced(padded, 2, padding + n[2], padding), 0, 0);
        emit_copy(t, sliced(padded, 2, padding, n[2]), x);
        x = padded;
    }
    x = reshaped(t, x, n[0] * n[1], n[2] + 2 * padding, channels, 1);
    int64_t plane = x.layout.strides[1];
    x = restrided(restrided(x, 1, taps, plane * t->words[8]), 3, planes, plane * t->words[2]);
    return reshaped(t, dense_copy(t, x, x.layout.type), n[0], n[1], taps * channels, planes);
}

static int64_t count_volumes(translation *t) {
    refuse_if(t, t->words[9] < 1, "it has no channels");
    return t->is_refused ? 0 : t->in[1].layout.shape[3] / t->words[9];
}

static void im2col_3d(translation *t) {
    tenon_window_params window = window_among(t, 3);
    for (int64_t i = 0, volumes = count_volumes(t); i < volumes; i++) {
        int64_t planes = t->out.layout.shape[3] / volumes;
        EMIT(t, TENON_OP_IM2COL, &window, sliced(t->out, 3, i * planes, planes),
             stack_planes(t, i, planes));
    }
}

/* Word 11 counts the output channels. */
static void conv_3d(translation *t) {
    tenon_window_params window = window_among(t, 3);
    const int64_t *k = t->in[0].layout.shape;
    value kernel = reshaped(t, t->in[0], k[0], k[1], k[2] * t->words[9], t->words[11]);
    for (int64_t i = 0, volumes = count_volumes(t); i < volumes; i++) {
        value out = permuted(sliced(t->out, 3, i * t->words[11], t->words[11]), 0, 1, 3, 2);
        EMIT(t, TENON_OP_CONV_2D, &window, out, kernel, stack_planes(t, i, out.layout.shape[3]));
    }
}

/* Columns [k * c, n] are added up to signals [w, c]. The words are the stride, c and the padding.
 */
static void col2im_1d(translation *t) {
    int64_t taps = t->in[0].layout.shape[0] / t->out.layout.shape[1];
    tenon_window_params window =
        tenon_window((uint32_t)taps, (uint32_t)t->words[0], (uint32_t)t->words[2], 1);
    window = tenon_window_1d(&window);
    EMIT(t, TENON_OP_IM2COL_BACK, &window, as_image(t->out), t->in[0]);
}

/* The low byte of word 0 numbers the filters as Tenon does, and the flags follow it in Tenon's
 * order. */
static void resize(translation *t) {
    tenon_resize_params params = {sizeof params, t->words[0] & 0xff, (uint32_t)t->words[0] >> 8};
    EMIT(t, TENON_OP_RESIZE, &params, t->out, t->in[0]);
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
    refuse_if(t, t->words[0] != POOL_MAX && t->words[0] != POOL_MEAN,
              "the kind of pooling is unknown");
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
    {"IM2COL_3D", im2col_3d, 2, 10, 0},
    {"CONV_3D", conv_3d, 2, 12, 0},
    {"COL2IM_1D", col2im_1d, 1, 3, 0},
    {"UPSCALE", resize, 1, 1, 0},
    {"CONV_2D_DW", conv_2d_depthwise, 2, 6, 0},
    {"SSM_CONV", ssm_conv, 2, 0, 0},
    {"CONV_TRANSPOSE_1D", conv_transpose_1d, 2, 3, 0},
    {"CONV_TRANSPOSE_2D", conv_transpose_2d, 2, 1, 0},
    {"POOL_1D", pool_1d, 1, 4, 0},
    {"POOL_2D", pool_2d, 1, 7, 0},
    {0},
};

/* Cases of convolution, pooling, im2col and its gradient. */
#include "../case.h"

#include <math.h>

typedef struct window {
    const char *note;
    uint32_t kernel[2], stride[2], dilation[2], padding[2], groups;
    int64_t height, channels, out_channels;
} window;

/* The two axes differ wherever they can. */
static const window WINDOWS[] = {
    {"stride, dilation and padding", {3, 2}, {2, 1}, {1, 2}, {2, 1}, 1, 5, 3, 2},
    {"3 by 3", {3, 3}, {1, 1}, {1, 1}, {1, 1}, 0, 7, 5, 9},
    {"1 by 1", {1, 1}, {1, 1}, {1, 1}, {0, 0}, 1, 3, 17, 19},
    {"one dimension", {5, 1}, {3, 1}, {2, 1}, {4, 0}, 1, 1, 8, 5},
    {"patches", {4, 2}, {4, 2}, {1, 1}, {0, 0}, 1, 7, 3, 8},
    {"two groups", {2, 3}, {1, 2}, {3, 1}, {0, 1}, 2, 6, 4, 6},
    {"depthwise", {3, 3}, {2, 2}, {1, 1}, {1, 1}, 9, 6, 9, 9},
    {"windows wholly in the padding", {2, 1}, {1, 1}, {1, 1}, {3, 1}, 1, 4, 2, 2},
};

static check_case windowed(uint32_t op, uint32_t type, const window *w, int64_t width,
                           int64_t batches) {
    bool transposes = op == TENON_OP_CONV_TRANSPOSE_2D;
    bool has_kernel = transposes || op == TENON_OP_CONV_2D;
    tenon_window_params params =
        PARAMS(tenon_window_params, .groups = op == TENON_OP_CONV_2D ? w->groups : 0);
    int64_t size[2] = {width, w->height};
    for (int d = 0; d < 2; d++) {
        params.kernel[d] = has_kernel ? 0 : w->kernel[d];
        params.stride[d] = w->stride[d];
        params.dilation[d] = w->dilation[d];
        params.padding[d] = w->padding[d];
        int64_t loss = (int64_t)w->dilation[d] * (w->kernel[d] - 1) - 2 * (int64_t)w->padding[d];
        size[d] = transposes ? (size[d] - 1) * w->stride[d] + 1 + loss
                             : (size[d] - loss - 1) / w->stride[d] + 1;
    }

    check_case c = {.note = w->note};
    int x = TENSOR(&c, type, SHAPE(width, w->height, w->channels, batches),
                   .value = has_kernel ? fill_exact : NULL);
    if (has_kernel) {
        int64_t inputs = w->channels / (params.groups ? params.groups : 1);
        int kernel = TENSOR(&c, type,
                            SHAPE(w->kernel[0], w->kernel[1], transposes ? w->out_channels : inputs,
                                  transposes ? inputs : w->out_channels),
                            .role = WEIGHT);
        int out =
            TENSOR(&c, F32, SHAPE(size[0], size[1], w->out_channels, batches), .role = OUTPUT);
        NODE(&c, op, out, kernel, x)->window = params;
    } else if (op == TENON_OP_MAX_POOL || op == TENON_OP_MEAN_POOL) {
        int out = TENSOR(&c, type, SHAPE(size[0], size[1], w->channels, batches), .role = OUTPUT);
        NODE(&c, op, out, x)->window = params;
    } else {
        bool is_back = op == TENON_OP_IM2COL_BACK;
        int columns = TENSOR(
            &c, type, SHAPE(w->channels * w->kernel[0] * w->kernel[1], size[0], size[1], batches));
        NODE(&c, op, is_back ? x : columns, is_back ? columns : x)->window = params;
        check_result(&c)->role = OUTPUT;
    }
    return c;
}

static check_case make_windowed(uint32_t op, uint32_t type, int64_t n) {
    return windowed(op, type, WINDOWS, n / 2 + 2, n ? 2 : 0);
}

static double sometimes_nan(check_spot *spot) {
    return spot->index % 29 == 3 ? NAN : fill_noise(spot) - 2;
}

static check_case resize(uint32_t type, int64_t w, int64_t h, int64_t ow, int64_t oh,
                         uint32_t filter, uint32_t flags) {
    static const char *const filters[] = {"nearest", "linear", "cubic"};
    check_case c = {.note = flags & TENON_RESIZE_ANTIALIAS ? "antialiased" : filters[filter]};
    int x = TENSOR(&c, type, SHAPE(w, h, 2, 3));
    int out = TENSOR(&c, type, SHAPE(ow, oh, 3, 2), .role = OUTPUT);
    NODE(&c, TENON_OP_RESIZE, out, x)->resize =
        PARAMS(tenon_resize_params, .filter = filter, .flags = flags);
    return c;
}

static check_case make_resize(uint32_t op, uint32_t type, int64_t n) {
    (void)op;
    return resize(type, 7, 4, n, 5, (uint32_t)n % 3, 0);
}

static void list_resizes(check_list *list) {
    static const int64_t sizes[][4] = {{5, 7, 37, 14}, {61, 23, 9, 5}, {1, 9, 4, 1}, {8, 8, 8, 8}};
    check_add_op(list, make_resize, TENON_OP_RESIZE, 0);
    for (uint32_t i = 0; i < 8 * COUNT(sizes); i++) {
        const int64_t *n = sizes[i / 8];
        bool is_smooth = i / 2 % 4 == 3;
        check_add(list,
                  resize(F32, n[0], n[1], n[2], n[3], is_smooth ? TENON_RESIZE_LINEAR : i / 2 % 4,
                         (i % 2 ? TENON_RESIZE_ALIGN_CORNERS : 0) |
                             (is_smooth ? TENON_RESIZE_ANTIALIAS : 0)));
    }
}

void check_list_windows(check_list *list) {
    static const uint32_t ops[] = {
        TENON_OP_IM2COL,   TENON_OP_CONV_2D,   TENON_OP_CONV_TRANSPOSE_2D,
        TENON_OP_MAX_POOL, TENON_OP_MEAN_POOL, TENON_OP_IM2COL_BACK};
    static const window samples = {"65,536 samples", {3, 1}, {1, 1}, {1, 1}, {1, 0}, 1, 1, 1, 1};
    list_resizes(list);
    for (size_t i = 0; i < COUNT(ops); i++) {
        check_add_op(list, make_windowed, ops[i], 0);
        for (size_t w = 1; w < COUNT(WINDOWS); w++) {
            check_case c =
                windowed(ops[i], w % 2 ? F16 : F32, &WINDOWS[w], check_draw(list, 9, 21), 1);
            c.tensors[1].type = F32;
            check_add(list, c);
        }
        check_add(list, windowed(ops[i], F32, &samples, 65536, 1));
    }
    for (size_t w = 0; w < COUNT(WINDOWS); w++) {
        check_case mean = windowed(TENON_OP_MEAN_POOL, F32, &WINDOWS[w], 11, 1);
        mean.note = "padding is not counted";
        mean.nodes->params.window.flags = TENON_WINDOW_SKIP_PADDING;
        check_add(list, mean);
    }
    check_case c = windowed(TENON_OP_MAX_POOL, F32, WINDOWS, 19, 1);
    c.note = "negative values and NaN";
    c.tensors[1].value = sometimes_nan;
    check_add(list, c);
}

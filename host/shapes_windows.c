/* Shape rules of convolution, pooling and resizing. */
#include "layout.h"
#include "shape_checks.h"

/* The length that `count` points cover, `step` apart; -1 if it is too large. With that bound,
 * plugins can compute a tap's place in 64 bits. */
static int64_t extent(int64_t count, int64_t step) {
    return count - 1 > LARGEST_EXTENT / step ? -1 : (count - 1) * step + 1;
}

static const char *check_window(const tenon_node *node, const tenon_operand *kernel) {
    const tenon_window_params *params = node->params;
    for (int axis = 0; axis < 2; axis++) {
        REQUIRE(params->stride[axis] && params->dilation[axis], "a stride or dilation is 0");
        REQUIRE(kernel || params->kernel[axis], "the window's size is 0");
        REQUIRE(!kernel || !params->kernel[axis] || params->kernel[axis] == kernel->shape[axis],
                "the window's size is set, and is not the kernel's");
    }
    REQUIRE(params->groups <= 1 || node->op == TENON_OP_CONV_2D, "only conv_2d has groups");
    REQUIRE(params->flags <= TENON_WINDOW_SKIP_PADDING, "a flag is unknown");
    REQUIRE(!params->flags || node->op == TENON_OP_MEAN_POOL, "only mean_pool can skip padding");
    for (uint32_t i = 0; i < node->input_count; i++) {
        REQUIRE(is_float(node->inputs[i]), "an input is not float");
    }
    return NULL;
}

/* Sets ow and oh. Without a kernel, the window's size is in the parameters. */
static const char *count_windows(const tenon_node *node, const tenon_operand *kernel,
                                 const tenon_operand *image, int64_t *counts) {
    const tenon_window_params *params = node->params;
    const char *fault = check_window(node, kernel);
    REQUIRE(!fault, fault);
    for (int axis = 0; axis < 2; axis++) {
        int64_t taps = kernel ? kernel->shape[axis] : params->kernel[axis];
        int64_t padded = image->shape[axis] + 2 * (int64_t)params->padding[axis];
        counts[axis] = 0;
        if (taps && image->shape[axis]) {
            int64_t window = extent(taps, params->dilation[axis]);
            REQUIRE(window > 0 && window <= padded, "the window is larger than the padded image");
            counts[axis] = (padded - window) / params->stride[axis] + 1;
        }
    }
    return NULL;
}

static const char *lay_out_columns(const tenon_node *node, const tenon_operand *image,
                                   tenon_operand *columns) {
    const tenon_window_params *params = node->params;
    uint64_t taps = (uint64_t)params->kernel[0] * params->kernel[1];
    REQUIRE(!__builtin_mul_overflow(taps, image->shape[2], &columns->shape[0]),
            "the tensor is too large");
    columns->shape[3] = image->shape[3];
    return count_windows(node, NULL, image, columns->shape + 1);
}

const char *shape_im2col(const tenon_node *node, tenon_operand *result) {
    return lay_out_columns(node, node->inputs[0], result);
}

const char *shape_im2col_back(const tenon_node *node, tenon_operand *result) {
    REQUIRE(is_float(result), "the destination is not float");
    tenon_operand columns;
    const char *fault = lay_out_columns(node, result, &columns);
    REQUIRE(!fault, fault);
    REQUIRE(tenon_same_shape(node->inputs[0], &columns),
            "the gradient does not have the shape of the destination's im2col");
    return NULL;
}

const char *shape_pool(const tenon_node *node, tenon_operand *result) {
    return count_windows(node, NULL, node->inputs[0], result->shape);
}

const char *shape_conv_2d(const tenon_node *node, tenon_operand *result) {
    const tenon_window_params *params = node->params;
    const tenon_operand *kernel = node->inputs[0], *x = node->inputs[1];
    int64_t groups = params->groups ? params->groups : 1;
    REQUIRE(divides(groups, x->shape[2]) && divides(groups, kernel->shape[3]),
            "the groups do not divide the channels");
    REQUIRE(kernel->shape[2] == x->shape[2] / groups,
            "the kernel's input channels are not those of one group of the image");
    *result = tenon_dense(TENON_TYPE_F32, 0, 0, kernel->shape[3], x->shape[3]);
    return count_windows(node, kernel, x, result->shape);
}

const char *shape_conv_transpose_2d(const tenon_node *node, tenon_operand *result) {
    const tenon_window_params *params = node->params;
    const tenon_operand *kernel = node->inputs[0], *x = node->inputs[1];
    const char *fault = check_window(node, kernel);
    REQUIRE(!fault, fault);
    REQUIRE(kernel->shape[3] == x->shape[2], "the kernel's input channels are not the image's");
    *result = tenon_dense(TENON_TYPE_F32, 0, 0, kernel->shape[2], x->shape[3]);
    for (int axis = 0; axis < 2; axis++) {
        if (kernel->shape[axis] && x->shape[axis]) {
            int64_t window = extent(kernel->shape[axis], params->dilation[axis]);
            int64_t starts = extent(x->shape[axis], params->stride[axis]);
            REQUIRE(window > 0 && starts > 0, "the tensor is too large");
            result->shape[axis] = starts + window - 1 - 2 * (int64_t)params->padding[axis];
            REQUIRE(result->shape[axis] >= 0, "the padding is larger than the result");
        }
    }
    return NULL;
}

const char *shape_resize(const tenon_node *node, tenon_operand *result) {
    const tenon_resize_params *params = node->params;
    const tenon_operand *x = node->inputs[0];
    REQUIRE(params->filter <= TENON_RESIZE_CUBIC, "the filter is unknown");
    REQUIRE(params->flags < 2 * TENON_RESIZE_ANTIALIAS, "a flag is unknown");
    REQUIRE(!(params->flags & TENON_RESIZE_ANTIALIAS) || params->filter == TENON_RESIZE_LINEAR,
            "only the linear filter has antialiasing");
    REQUIRE(is_float(x) && is_float(result), "the input or the destination is not float");
    REQUIRE(tenon_elements(x) || !tenon_elements(result), "the input is empty");
    for (int d = 0; d < TENON_RANK; d++) {
        REQUIRE(x->shape[d] <= INT32_MAX && result->shape[d] <= INT32_MAX,
                "a dimension is too long");
    }
    return NULL;
}

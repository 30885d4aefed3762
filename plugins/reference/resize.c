/* Resampling images. ops.h gives the filters. */
#include "op.h"

#include <math.h>

/* The inputs `first` to `last` that one output weighs along one axis. They may pass the edges. */
typedef struct reach {
    int64_t first, last, length;
    double centre, width;
} reach;

static reach reach_of(const job *task, int axis, int64_t i) {
    const tenon_resize_params *params = task->params;
    int64_t length = task->inputs[0]->shape[axis], in = length, out = task->output->shape[axis];
    bool is_aligned = params->flags & TENON_RESIZE_ALIGN_CORNERS;
    if (is_aligned && in > 1 && out > 1) {
        in--, out--;
    }
    if (params->filter == TENON_RESIZE_NEAREST) {
        return (reach){i * in / out, i * in / out, length, 0, 1};
    }
    double ratio = (double)in / (double)out;
    double centre =
        is_aligned ? fmin((double)i * ratio, (double)length - 1) : ((double)i + 0.5) * ratio - 0.5;
    double width = params->flags & TENON_RESIZE_ANTIALIAS ? fmax(ratio, 1) : 1;
    double radius = params->filter == TENON_RESIZE_CUBIC ? 2 : width;
    return (reach){(int64_t)ceil(centre - radius), (int64_t)floor(centre + radius), length, centre,
                   width};
}

static int64_t inside(const reach *r, int64_t k) {
    return k < 0 ? 0 : k < r->length ? k : r->length - 1;
}

static double weight_of(const tenon_resize_params *params, const reach *r, int64_t k) {
    const double a = -0.75, x = fabs((double)k - r->centre) / r->width;
    if (params->filter == TENON_RESIZE_NEAREST) {
        return 1;
    }
    if (params->filter == TENON_RESIZE_CUBIC) {
        return x <= 1 ? (a + 2) * x * x * x - (a + 3) * x * x + 1 : a * (x - 1) * (x - 2) * (x - 2);
    }
    bool is_left_out = params->flags & TENON_RESIZE_ANTIALIAS && inside(r, k) != k;
    return is_left_out ? 0 : fmax(0, 1 - x);
}

static double sample(const job *task, row plane, const reach *across, const reach *down) {
    double sum = 0, total = 0, value;
    for (int64_t y = down->first; y <= down->last; y++) {
        plane.i1 = inside(down, y);
        for (int64_t x = across->first; x <= across->last; x++) {
            double weight = weight_of(task->params, down, y) * weight_of(task->params, across, x);
            row_load_part(&value, task->inputs[0], plane, inside(across, x), 1);
            sum += weight * value;
            total += weight;
        }
    }
    return sum / total;
}

static tenon_status resize(const job *task, row at) {
    const int64_t *in = task->inputs[0]->shape, *out = task->output->shape;
    row plane = {0, at.i2 * in[2] / out[2], at.i3 * in[3] / out[3]};
    reach down = reach_of(task, 1, at.i1);
    for (int64_t i = 0; i < out[0]; i++) {
        reach across = reach_of(task, 0, i);
        task->scratch[i] = sample(task, plane, &across, &down);
    }
    row_store(task->output, at, task->scratch);
    return TENON_OK;
}

static void measure_resize(const tenon_node *node, work *needs) {
    double shrinking =
        (double)tenon_elements(node->inputs[0]) / (double)tenon_elements(node->output);
    needs->operations *= 20 * fmax(shrinking, 1);
}

const reference_op resize_ops[] = {
    {TENON_OP_RESIZE, resize, .measure = measure_resize},
    {0},
};

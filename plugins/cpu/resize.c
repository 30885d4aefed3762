/* resize, one axis after the other: an output row is a blend of input rows, which is then sampled.
 */
#include "ops.h"
#include "rows.h"

#include <math.h>

typedef struct axis {
    const tenon_resize_params *params;
    int64_t length;  /* of the input */
    int64_t in, out; /* the ratio of the two grids */
    double width;    /* of the linear filter, each way */
    int64_t taps;
} axis;

typedef struct resize_space {
    int32_t *places, *rows; /* [tap][output], and [tap] */
    float *weights, *row_weights, *blend, *spare, *values;
} resize_space;

static axis axis_of(const tenon_node *node, int d) {
    const tenon_resize_params *params = node->params;
    int64_t in = node->inputs[0]->shape[d], out = node->output->shape[d];
    int64_t ends = params->flags & TENON_RESIZE_ALIGN_CORNERS && in > 1 && out > 1;
    axis a = {params, in, in - ends, out - ends, 1, 1};
    if (params->flags & TENON_RESIZE_ANTIALIAS) {
        a.width = fmax((double)a.in / (double)a.out, 1);
    }
    if (params->filter != TENON_RESIZE_NEAREST) {
        a.taps = params->filter == TENON_RESIZE_CUBIC ? 4 : 2 * (int64_t)ceil(a.width);
    }
    return a;
}

static double cubic(double x) {
    return x < 1 ? (1.25 * x - 2.25) * x * x + 1 : ((-0.75 * x + 3.75) * x - 6) * x + 3;
}

/* Writes the taps of output `i`, `step` apart. */
static void find_taps(const axis *a, int64_t i, int32_t *places, float *weights, int64_t step) {
    if (a->params->filter == TENON_RESIZE_NEAREST) {
        *places = (int32_t)(i * a->in / a->out);
        *weights = 1;
        return;
    }
    double ratio = (double)a->in / (double)a->out, total = 0;
    double centre = a->params->flags & TENON_RESIZE_ALIGN_CORNERS
                        ? fmin((double)i * ratio, (double)a->length - 1)
                        : ((double)i + 0.5) * ratio - 0.5;
    int64_t first = (int64_t)floor(centre) + 1 - a->taps / 2;
    for (int64_t t = 0; t < a->taps; t++) {
        int64_t place = cpu_min(cpu_max(first + t, 0), a->length - 1);
        double distance = fabs((double)(first + t) - centre);
        double weight = a->params->filter == TENON_RESIZE_CUBIC ? cubic(distance)
                                                                : fmax(1 - distance / a->width, 0);
        weight = a->params->flags & TENON_RESIZE_ANTIALIAS && place != first + t ? 0 : weight;
        places[t * step] = (int32_t)place;
        weights[t * step] = (float)weight;
        total += weight;
    }
    for (int64_t t = 0; t < a->taps; t++) {
        weights[t * step] /= (float)total;
    }
}

static resize_space carve(cpu_carver *carver, const tenon_node *node, int64_t padded) {
    int64_t across = axis_of(node, 0).taps * padded, down = axis_of(node, 1).taps;
    resize_space s;
    s.places = cpu_carve(carver, across * (int64_t)sizeof(int32_t));
    s.rows = cpu_carve(carver, down * (int64_t)sizeof(int32_t));
    s.weights = cpu_carve_floats(carver, across);
    s.row_weights = cpu_carve_floats(carver, down);
    s.blend = cpu_carve_floats(carver, node->inputs[0]->shape[0]);
    s.spare = cpu_carve_floats(carver, node->inputs[0]->shape[0]);
    s.values = cpu_carve_floats(carver, padded);
    return s;
}

static void run_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const cpu_kernels *kernels = job->kernels;
    const tenon_operand *x = job->node->inputs[0], *out = job->node->output;
    int64_t padded = cpu_round_up(out->shape[0], kernels->attention.lanes);
    resize_space s = carve(&(cpu_carver){scratch, 0}, job->node, padded);
    axis across = axis_of(job->node, 0), down = axis_of(job->node, 1);
    for (int64_t i = 0; i < padded; i++) {
        find_taps(&across, cpu_min(i, out->shape[0] - 1), s.places + i, s.weights + i, padded);
    }
    for (int64_t i = begin; i < end; i++) {
        cpu_place at = cpu_place_of(out, i);
        int64_t channel = at.i2 * x->shape[2] / out->shape[2],
                image = at.i3 * x->shape[3] / out->shape[3];
        find_taps(&down, at.i1, s.rows, s.row_weights, 1);
        memset(s.blend, 0, across.length * sizeof(float));
        for (int64_t t = 0; t < down.taps; t++) {
            const char *row = tenon_row_at(x, s.rows[t], channel, image);
            kernels->add_scaled(s.blend, cpu_load(kernels, x, row, 0, across.length, s.spare),
                                s.row_weights[t], across.length);
        }
        memset(s.values, 0, padded * sizeof(float));
        for (int64_t t = 0; t < across.taps; t++) {
            kernels->add_gathered(s.values, s.blend, s.places + t * padded, s.weights + t * padded,
                                  padded);
        }
        cpu_store(job, out, cpu_row(out, at), 0, out->shape[0], s.values);
    }
}

static const char *query(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    cpu_carver carver = {0};
    carve(&carver, node, cpu_round_up(node->output->shape[0], device->kernels.attention.lanes));
    bid->thread_workspace_bytes = carver.used;
    bid->nanoseconds = cpu_estimate(
        device, node, 16 * (double)axis_of(node, 0).taps * (double)tenon_elements(node->output));
    return NULL;
}

static void run(cpu_job *job) {
    const tenon_operand *out = job->node->output;
    cpu_for_ranges(job, tenon_rows(out), out->shape[0] + job->node->inputs[0]->shape[0], run_range);
}

const cpu_op cpu_resize = {query, run};

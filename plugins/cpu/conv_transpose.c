/* conv_transpose_2d. Results that are a stride apart meet the same taps and consecutive inputs, so
 * a task takes a tile of those in every channel, and each tap is one product. */
#include "conv_taps.h"
#include "ops.h"

static int64_t tile_length(const cpu_kernels *kernels) {
    return kernels->attention.tile_rows;
}

static int64_t tiles_in_phase(const cpu_job *job) {
    const tenon_window_params *window = job->node->params;
    return cpu_divide_up(job->node->output->shape[0],
                         window->stride[0] * tile_length(job->kernels));
}

/* The workspace holds the filters in f32, as [input channel, output channel, tap]. */
static void prepare_filters(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    (void)scratch;
    tenon_operand channels = *job->node->inputs[0];
    const tenon_operand *filters = job->node->inputs[0];
    channels.shape[0] = filters->shape[3];
    channels.strides[0] = filters->strides[3];
    for (int64_t i = begin; i < end; i++) {
        int64_t tap = i / filters->shape[2];
        const char *first =
            (char *)tenon_row_at(filters, tap / filters->shape[0], i % filters->shape[2], 0) +
            tap % filters->shape[0] * filters->strides[0];
        cpu_decode(job->kernels, &channels, first, 0, channels.shape[0],
                   (float *)job->launch->workspace + i * channels.shape[0]);
    }
}

/* Whether tap `k` of some input, which may lie outside the image, falls on result `place`. */
static bool find_input(const tenon_window_params *window, int axis, int64_t place, int64_t k,
                       int64_t *input) {
    int64_t distance = place - cpu_tap(window, axis, 0, k);
    *input = distance / window->stride[axis];
    return distance % window->stride[axis] == 0;
}

/* A tile of inputs from `first` on in each channel, with zeros outside the image. */
static void gather_inputs(const cpu_job *job, int64_t first, int64_t row, int64_t batch,
                          float *panel) {
    const tenon_operand *x = job->node->inputs[1];
    int64_t length = tile_length(job->kernels);
    cpu_inside inside = cpu_points_inside(first, 1, length, x->shape[0]);
    if (inside.end - inside.begin < length) {
        memset(panel, 0, x->shape[2] * length * sizeof *panel);
    }
    for (int64_t z = 0; z < x->shape[2] && inside.begin < inside.end; z++) {
        cpu_decode(job->kernels, x, tenon_row_at(x, row, z, batch), first + inside.begin,
                   inside.end - inside.begin, panel + z * length + inside.begin);
    }
}

static void run_tile(cpu_job *job, int64_t first, int64_t row, int64_t batch, float *sums) {
    const tenon_window_params *window = job->node->params;
    const tenon_operand *filters = job->node->inputs[0], *out = job->node->output;
    int64_t length = tile_length(job->kernels), inputs = filters->shape[3], outputs = out->shape[2];
    float *panel = sums + outputs * length;
    memset(sums, 0, outputs * length * sizeof *sums);
    for (int64_t tap = 0, i, j; tap < filters->shape[0] * filters->shape[1] && inputs > 0; tap++) {
        if (find_input(window, 0, first, tap % filters->shape[0], &i) &&
            find_input(window, 1, row, tap / filters->shape[0], &j) && j >= 0 &&
            j < job->node->inputs[1]->shape[1]) {
            gather_inputs(job, i, j, batch, panel);
            const float *weights = (const float *)job->launch->workspace + tap * outputs * inputs;
            job->kernels->attention.multiply(
                &(cpu_tile_product){sums, panel, weights, inputs, 1, inputs, outputs, true});
        }
    }
    tenon_operand phase = *out;
    phase.strides[0] *= window->stride[0];
    int64_t count = cpu_min(length, cpu_divide_up(out->shape[0] - first, window->stride[0]));
    for (int64_t o = 0; o < outputs; o++) {
        cpu_store(job, &phase, (char *)tenon_row_at(out, row, o, batch) + first * out->strides[0],
                  0, count, sums + o * length);
    }
}

static void run_tiles(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_operand *out = job->node->output;
    int64_t stride = ((const tenon_window_params *)job->node->params)->stride[0],
            tiles = tiles_in_phase(job);
    for (int64_t task = begin; task < end; task++) {
        int64_t start = task % tiles * stride * tile_length(job->kernels), row = task / tiles;
        for (int64_t first = start; first < cpu_min(start + stride, out->shape[0]); first++) {
            run_tile(job, first, row % out->shape[1], row / out->shape[1], scratch);
        }
    }
}

static const char *query(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    const tenon_operand *filters = node->inputs[0], *x = node->inputs[1];
    bid->workspace_bytes = tenon_elements(filters) * sizeof(float);
    bid->thread_workspace_bytes =
        (filters->shape[2] + filters->shape[3]) * tile_length(&device->kernels) * sizeof(float);
    bid->nanoseconds = cpu_estimate(device, node,
                                    (double)tenon_elements(filters) *
                                        (double)(x->shape[0] * x->shape[1] * x->shape[3]));
    return NULL;
}

static void run(cpu_job *job) {
    const tenon_operand *filters = job->node->inputs[0], *out = job->node->output;
    if (filters->shape[3] > 0) {
        cpu_for_ranges(job, tenon_elements(filters) / filters->shape[3], filters->shape[3],
                       prepare_filters);
    }
    cpu_for_each(job, tiles_in_phase(job) * out->shape[1] * out->shape[3], run_tiles);
}

const cpu_op cpu_conv_transpose_2d = {query, run};

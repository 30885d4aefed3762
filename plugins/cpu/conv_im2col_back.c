/* im2col_back: overlapping windows are added up, a line of each at a time. */
#include "ops.h"
#include "rows.h"

static void add_line(const cpu_job *job, float *sums, int64_t window, const float *taps) {
    const tenon_window_params *p = job->node->params;
    int64_t width = job->node->output->shape[0], first = window * p->stride[0] - p->padding[0];
    if (p->dilation[0] == 1) {
        int64_t begin = cpu_max(-first, 0), end = cpu_min(p->kernel[0], width - first);
        if (begin < end) {
            job->kernels->add_scaled(sums + first + begin, taps + begin, 1, end - begin);
        }
        return;
    }
    for (int64_t k = 0, at = first; k < p->kernel[0] && at < width; k++, at += p->dilation[0]) {
        if (at >= 0) {
            sums[at] += taps[k];
        }
    }
}

static void run_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_window_params *p = job->node->params;
    const tenon_operand *columns = job->node->inputs[0], *out = job->node->output;
    float *spare = scratch;
    for (int64_t i = begin; i < end; i++) {
        cpu_place at = cpu_place_of(out, i);
        char *row = cpu_row(out, at);
        float *sums = memset(cpu_target(out, row, 0, spare), 0, out->shape[0] * sizeof(float));
        for (int64_t ky = 0; ky < p->kernel[1]; ky++) {
            int64_t offset = at.i1 + p->padding[1] - ky * p->dilation[1], y = offset / p->stride[1];
            int64_t start = (ky + at.i2 * p->kernel[1]) * p->kernel[0];
            bool falls_here = offset >= 0 && offset % p->stride[1] == 0 && y < columns->shape[2];
            for (int64_t x = 0; falls_here && x < columns->shape[1]; x++) {
                add_line(job, sums, x,
                         cpu_load(job->kernels, columns, tenon_row_at(columns, x, y, at.i3), start,
                                  p->kernel[0], spare + out->shape[0]));
            }
        }
        cpu_store(job, out, row, 0, out->shape[0], sums);
    }
}

static const char *query(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    const tenon_window_params *p = node->params;
    bid->thread_workspace_bytes = (node->output->shape[0] + p->kernel[0]) * sizeof(float);
    bid->nanoseconds = cpu_estimate(device, node, 32 * (double)tenon_elements(node->inputs[0]));
    return NULL;
}

static void run(cpu_job *job) {
    int64_t rows = tenon_rows(job->node->output);
    cpu_for_ranges(job, rows, 4 * tenon_elements(job->node->inputs[0]) / rows, run_range);
}

const cpu_op cpu_im2col_back = {query, run};

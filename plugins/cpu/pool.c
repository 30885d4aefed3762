/* max_pool and mean_pool. Lanes run across windows, or along each one if they are few and wide. */
#include "conv_taps.h"
#include "ops.h"

#include <math.h>

static bool is_mean(const cpu_job *job) {
    return job->node->op == TENON_OP_MEAN_POOL;
}

static float identity(const cpu_job *job) {
    return is_mean(job) ? 0 : -INFINITY;
}

static inline float larger(float a, float b) {
    return ((b > a) | (b != b)) ? b : a; /* no branch, so that its loops become vector code */
}

static void keep_larger(float *restrict peaks, const float *restrict x, int64_t count) {
    enum { RUN = 8 };
    int64_t i = 0;
    for (; i + RUN <= count; i += RUN) {
        for (int j = 0; j < RUN; j++) {
            peaks[i + j] = larger(peaks[i + j], x[i + j]);
        }
    }
    for (; i < count; i++) {
        peaks[i] = larger(peaks[i], x[i]);
    }
}

static void pool_across(const cpu_job *job, const cpu_pixels *pixels, float *results, float *taps) {
    const tenon_window_params *window = job->node->params;
    cpu_tap_source tap = {job->node->inputs[0], 0, 0, pixels->channel, identity(job)};
    cpu_gather_tap(job, pixels, &tap, results);
    for (tap.kx = 1; tap.ky < window->kernel[1]; tap.ky++, tap.kx = 0) {
        for (; tap.kx < window->kernel[0]; tap.kx++) {
            cpu_gather_tap(job, pixels, &tap, taps);
            if (is_mean(job)) {
                job->kernels->add_scaled(results, taps, 1, pixels->count);
            } else {
                keep_larger(results, taps, pixels->count);
            }
        }
    }
}

static cpu_inside taps_inside(const cpu_job *job, int axis, int64_t i) {
    const tenon_window_params *window = job->node->params;
    return cpu_points_inside(cpu_tap(window, axis, i, 0), window->dilation[axis],
                             window->kernel[axis], job->node->inputs[0]->shape[axis]);
}

static float reduce(const cpu_job *job, float result, const float *taps, int64_t count) {
    if (is_mean(job)) {
        return result + job->kernels->sum(taps, count);
    }
    bool has_nan = isnan(result) || isnan(job->kernels->sum_squares(taps, 0, count));
    return has_nan ? NAN : job->kernels->peak(taps, result, count);
}

/* The window of the first of the pixels. */
static float pool_along(const cpu_job *job, const cpu_pixels *pixel, float *taps) {
    const tenon_window_params *window = job->node->params;
    const tenon_operand *x = job->node->inputs[0];
    cpu_inside columns = taps_inside(job, 0, pixel->column), rows = taps_inside(job, 1, pixel->row);
    float result = identity(job);
    for (int64_t ky = rows.begin; ky < rows.end; ky++) {
        const char *row =
            tenon_row_at(x, cpu_tap(window, 1, pixel->row, ky), pixel->channel, pixel->batch);
        for (int64_t kx = columns.begin; kx < columns.end; kx += CPU_PIECE) {
            int64_t count = cpu_min(CPU_PIECE, columns.end - kx);
            cpu_decode_points(job->kernels, x, row, cpu_tap(window, 0, pixel->column, kx),
                              window->dilation[0], count, taps);
            result = reduce(job, result, taps, count);
        }
    }
    return result;
}

static void next_pixel(const cpu_job *job, cpu_pixels *pixel) {
    if (++pixel->column == job->node->output->shape[0]) {
        pixel->column = 0;
        pixel->row++;
    }
}

static void divide_sums(const cpu_job *job, cpu_pixels pixels, float *sums) {
    const tenon_window_params *window = job->node->params;
    if (!(window->flags & TENON_WINDOW_SKIP_PADDING)) {
        float area = (float)window->kernel[0] * (float)window->kernel[1];
        job->kernels->rescale(sums, sums, 0, 1 / area, pixels.count);
        return;
    }
    for (int64_t i = 0; i < pixels.count; i++, next_pixel(job, &pixels)) {
        cpu_inside columns = taps_inside(job, 0, pixels.column);
        cpu_inside rows = taps_inside(job, 1, pixels.row);
        sums[i] /= (float)cpu_max((columns.end - columns.begin) * (rows.end - rows.begin), 1);
    }
}

static void pool_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_window_params *window = job->node->params;
    float *results = scratch, *taps = results + CPU_PIECE;
    for (int64_t block = begin; block < end; block++) {
        cpu_pixels pixels = cpu_pixel_block(job->node->output, CPU_PIECE, block);
        if (window->kernel[0] > job->node->output->shape[0]) {
            cpu_pixels pixel = pixels;
            for (int64_t i = 0; i < pixels.count; i++, next_pixel(job, &pixel)) {
                results[i] = pool_along(job, &pixel, taps);
            }
        } else {
            pool_across(job, &pixels, results, taps);
        }
        if (is_mean(job)) {
            divide_sums(job, pixels, results);
        }
        cpu_store_pixels(job, &pixels, results);
    }
}

static double window_area(const tenon_node *node) {
    const tenon_window_params *window = node->params;
    return (double)window->kernel[0] * window->kernel[1];
}

static const char *query_pool(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    double taps = window_area(node) * (double)tenon_elements(node->output);
    bid->thread_workspace_bytes = sizeof(float) * 2 * CPU_PIECE;
    bid->nanoseconds = cpu_estimate(device, node, taps * CPU_TAP_COST);
    return NULL;
}

static void run_pool(cpu_job *job) {
    cpu_for_pixels(job, window_area(job->node), pool_range);
}

const cpu_op cpu_pool = {query_pool, run_pool};

#include "conv_taps.h"

#include <math.h>

int64_t cpu_pixel_blocks(const tenon_operand *output, int64_t length) {
    return cpu_divide_up(output->shape[0] * output->shape[1], length);
}

cpu_pixels cpu_pixel_block(const tenon_operand *output, int64_t length, int64_t index) {
    const int64_t *shape = output->shape;
    int64_t blocks = cpu_pixel_blocks(output, length);
    int64_t first = index % blocks * length, plane = index / blocks;
    return (cpu_pixels){first % shape[0], first / shape[0],
                        cpu_min(length, shape[0] * shape[1] - first), plane % shape[2],
                        plane / shape[2]};
}

void cpu_for_pixels(cpu_job *job, double taps, cpu_range_function *function) {
    const int64_t *shape = job->node->output->shape;
    double values = taps * (double)cpu_min(shape[0] * shape[1], CPU_PIECE);
    cpu_for_ranges(job, cpu_pixel_blocks(job->node->output, CPU_PIECE) * shape[2] * shape[3],
                   (int64_t)fmin(values, INT32_MAX), function);
}

void cpu_store_pixels(cpu_job *job, const cpu_pixels *pixels, const float *values) {
    const tenon_operand *output = job->node->output;
    int64_t column = pixels->column, row = pixels->row;
    for (int64_t done = 0, count; done < pixels->count; done += count, column = 0, row++) {
        count = cpu_min(output->shape[0] - column, pixels->count - done);
        cpu_store(job, output, tenon_row_at(output, row, pixels->channel, pixels->batch), column,
                  count, values + done);
    }
}

cpu_inside cpu_points_inside(int64_t first, int64_t step, int64_t count, int64_t size) {
    cpu_inside inside = {0, count};
    if (first < 0) {
        inside.begin = cpu_min(cpu_divide_up(-first, step), count);
    }
    if (first + (count - 1) * step >= size) {
        inside.end = cpu_divide_up(cpu_max(size - first, 0), step);
    }
    return inside;
}

void cpu_decode_points(const cpu_kernels *kernels, const tenon_operand *x, const char *row,
                       int64_t first, int64_t step, int64_t count, float *to) {
    const char *from = row + first * x->strides[0];
    int64_t stride = count > 1 ? step * x->strides[0] : 0;
    if (x->type == TENON_TYPE_F32) {
        cpu_copy_strided((char *)to, sizeof *to, from, stride, sizeof *to, count);
    } else {
        tenon_operand points = {.type = x->type, .shape = {count}, .strides = {stride}};
        cpu_decode(kernels, &points, from, 0, count, to);
    }
}

static void fill(float *to, int64_t count, float value) {
    for (int64_t i = 0; i < count; i++) {
        to[i] = value;
    }
}

void cpu_gather_tap(const cpu_job *job, const cpu_pixels *pixels, const cpu_tap_source *tap,
                    float *to) {
    const tenon_window_params *window = job->node->params;
    const tenon_operand *x = tap->x;
    int64_t column = pixels->column, step = window->stride[0];
    for (int64_t left = pixels->count, row = pixels->row; left > 0; column = 0, row++) {
        int64_t count = cpu_min(job->node->output->shape[0] - column, left);
        int64_t first = cpu_tap(window, 0, column, tap->kx), y = cpu_tap(window, 1, row, tap->ky);
        cpu_inside inside = {0, 0};
        if (y >= 0 && y < x->shape[1]) {
            inside = cpu_points_inside(first, step, count, x->shape[0]);
        }
        fill(to, inside.begin, tap->outside);
        if (inside.begin < inside.end) {
            cpu_decode_points(job->kernels, x, tenon_row_at(x, y, tap->channel, pixels->batch),
                              first + inside.begin * step, step, inside.end - inside.begin,
                              to + inside.begin);
        }
        fill(to + inside.end, count - inside.end, tap->outside);
        to += count;
        left -= count;
    }
}

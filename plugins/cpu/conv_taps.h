/* What convolution and pooling share: one tap of many windows, as consecutive f32. */
#ifndef CPU_CONV_TAPS_H
#define CPU_CONV_TAPS_H

#include "rows.h"

enum { CPU_TAP_COST = 8 }; /* of gathering a value, in multiply-adds */

/* Consecutive values of one channel of the output, which may cover several rows. */
typedef struct cpu_pixels {
    int64_t column, row; /* of the first */
    int64_t count;
    int64_t channel, batch;
} cpu_pixels;

/* How many blocks of `length` pixels a channel has. */
int64_t cpu_pixel_blocks(const tenon_operand *output, int64_t length);
/* Block `index` of those in all channels and batches. */
cpu_pixels cpu_pixel_block(const tenon_operand *output, int64_t length, int64_t index);
/* Calls `function` with ranges of the output's blocks of CPU_PIECE pixels, of `taps` taps each. */
void cpu_for_pixels(cpu_job *job, double taps, cpu_range_function *function);
void cpu_store_pixels(cpu_job *job, const cpu_pixels *pixels, const float *values);

static inline int64_t cpu_tap(const tenon_window_params *window, int axis, int64_t i, int64_t k) {
    return i * window->stride[axis] + k * window->dilation[axis] - window->padding[axis];
}

/* Of `count` points, `step` apart from `first`, those from `begin` to `end` - 1 are in an image. */
typedef struct cpu_inside {
    int64_t begin, end;
} cpu_inside;
cpu_inside cpu_points_inside(int64_t first, int64_t step, int64_t count, int64_t size);

/* Decodes such points of a row of `x`, all inside it. */
void cpu_decode_points(const cpu_kernels *kernels, const tenon_operand *x, const char *row,
                       int64_t first, int64_t step, int64_t count, float *to);

typedef struct cpu_tap_source {
    const tenon_operand *x;
    int64_t kx, ky, channel;
    float outside; /* the value of the padding */
} cpu_tap_source;

/* The tap of each pixel's window. */
void cpu_gather_tap(const cpu_job *job, const cpu_pixels *pixels, const cpu_tap_source *tap,
                    float *to);

#endif

/* Kernels whose values move between lanes. */
#ifndef CPU_VECTOR_SHUFFLING_KERNELS_H
#define CPU_VECTOR_SHUFFLING_KERNELS_H

#include "row_kernels.h"

static void IN_TIER(row_ramp)(float *to, float value, float step, int64_t first, int64_t count) {
    for (int64_t i = 0; i < count; i += LANES) {
        vfloat places = to_float(lane_numbers()) + (float)(first + i);
        vfloat x = multiply_add(places, splat(step), splat(value));
        if (i + LANES <= count) {
            store(to + i, x);
        } else {
            store_part(to + i, x, count - i);
        }
    }
}

static void IN_TIER(row_add_gathered)(float *to, const float *x, const int32_t *places,
                                      const float *weights, int64_t count) {
    for (int64_t i = 0; i < count; i += LANES) {
        vfloat found = (vfloat)gather((const uint32_t *)x, load_int(places + i));
        store(to + i, multiply_add(found, load(weights + i), load(to + i)));
    }
}

/* Each value first becomes the sum of the LANES that end at it. A vector of running sums is then
 * the one before it plus those. */
static void IN_TIER(row_running_sums)(float *to, const float *x, int64_t count, float *spare) {
    float *sums = spare + LANES;
    int64_t padded = (count + LANES - 1) / LANES * LANES;
    store(spare, splat(0));
    store(sums + padded - LANES, splat(0));
    memcpy(sums, x, count * sizeof(float));
    for (int64_t reach = 1; reach < LANES; reach *= 2) {
        for (int64_t i = padded - LANES; i >= 0; i -= LANES) {
            store(sums + i, load(sums + i) + load(sums + i - reach));
        }
    }
    vfloat running = splat(0);
    for (int64_t i = 0; i < padded; i += LANES) {
        running += load(sums + i);
        store(sums + i, running);
    }
    memcpy(to, sums, count * sizeof(float));
}

/* The sums of neighbours fill the first half, and their differences the second. */
INLINE void hadamard_stage(float *to, const float *x, int64_t half) {
    int64_t i = 0;
    for (; i + LANES <= half; i += LANES) {
        vint low = load_int(x + 2 * i), high = load_int(x + 2 * i + LANES);
        vfloat a = (vfloat)evens(low, high), b = (vfloat)odds(low, high);
        store(to + i, a + b);
        store(to + half + i, a - b);
    }
    for (; i < half; i++) {
        to[i] = x[2 * i] + x[2 * i + 1];
        to[half + i] = x[2 * i] - x[2 * i + 1];
    }
}

static void IN_TIER(row_hadamard)(float *to, const float *x, int64_t count, float *spare) {
    for (int64_t done = 1; done < count; done *= 2) {
        float *next = x == spare ? to : spare;
        hadamard_stage(next, x, count / 2);
        x = next;
    }
    IN_TIER(row_rescale)(to, x, 0, 1 / sqrtf((float)count), count);
}

/* Divides each of `n` lines, `apart` floats from the last, whose vectors are `step` apart. */
INLINE void normalize_lines(float *x, int64_t n, int64_t apart, int64_t step, float epsilon) {
    for (float *line = x; line < x + n * apart; line += apart) {
        vfloat sum = splat(epsilon);
        for (int64_t i = 0; i < n; i++) {
            sum += load(line + i * step);
        }
        for (int64_t i = 0; i < n; i++) {
            store(line + i * step, load(line + i * step) / sum);
        }
    }
}

static void IN_TIER(sinkhorn_lanes)(float *x, int64_t n, const tenon_sinkhorn_params *params) {
    const int64_t row_floats = n * LANES;
    for (float *row = x; row < x + n * row_floats; row += row_floats) {
        vfloat peak = load(row);
        for (int64_t i = LANES; i < row_floats; i += LANES) {
            peak = larger(load(row + i), peak);
        }
        for (int64_t i = 0; i < row_floats; i += LANES) {
            store(row + i, exp_of(load(row + i) - peak));
        }
    }
    normalize_lines(x, n, row_floats, LANES, 0);
    IN_TIER(row_rescale)(x, x, -params->epsilon, 1, n * row_floats);
    for (uint32_t round = 0; round < params->rounds; round++) {
        if (round > 0) {
            normalize_lines(x, n, row_floats, LANES, params->epsilon);
        }
        normalize_lines(x, n, LANES, row_floats, params->epsilon);
    }
}

/* Dealing a square's values out to its two halves, once for each bit of a lane's number, swaps its
 * rows and columns. */
INLINE void transpose_square(char *to, size_t to_stride, const char *from, size_t from_stride,
                             int bytes) {
    vint rows[LANES], dealt[LANES];
    UNROLLED for (size_t i = 0; i < LANES; i++) {
        rows[i] = bytes == 4 ? load_int(from + i * from_stride) : load_u16(from + i * from_stride);
    }
    UNROLLED for (int level = 0; level < LANE_LEVELS; level++) {
        UNROLLED for (size_t i = 0; i < LANES / 2; i++) {
            dealt[i] = evens(rows[2 * i], rows[2 * i + 1]);
            dealt[i + LANES / 2] = odds(rows[2 * i], rows[2 * i + 1]);
        }
        UNROLLED for (size_t i = 0; i < LANES; i++) {
            rows[i] = dealt[i];
        }
    }
    UNROLLED for (size_t i = 0; i < LANES; i++) {
        if (bytes == 4) {
            memcpy(to + i * to_stride, &rows[i], sizeof rows[i]);
        } else {
            store_u16(to + i * to_stride, rows[i]);
        }
    }
}

INLINE void transpose_values(char *to, size_t to_stride, const char *from, size_t from_stride,
                             int64_t rows, int64_t columns, int bytes) {
    int64_t square_rows = rows / LANES * LANES, square_columns = columns / LANES * LANES;
    for (int64_t i = 0; i < square_rows; i += LANES) {
        for (int64_t j = 0; j < square_columns; j += LANES) {
            transpose_square(to + j * to_stride + i * bytes, to_stride,
                             from + i * from_stride + j * bytes, from_stride, bytes);
        }
    }
    for (int64_t j = square_columns; j < columns; j++) {
        for (int64_t i = 0; i < square_rows; i++) {
            memcpy(to + j * to_stride + i * bytes, from + i * from_stride + j * bytes, bytes);
        }
    }
    for (int64_t i = square_rows; i < rows; i++) {
        for (int64_t j = 0; j < columns; j++) {
            memcpy(to + j * to_stride + i * bytes, from + i * from_stride + j * bytes, bytes);
        }
    }
}

static void IN_TIER(transpose)(char *to, size_t to_stride, const char *from, size_t from_stride,
                               int64_t rows, int64_t columns, int bytes) {
    if (bytes == 4) {
        transpose_values(to, to_stride, from, from_stride, rows, columns, 4);
    } else {
        transpose_values(to, to_stride, from, from_stride, rows, columns, 2);
    }
}

static void install_shuffling(cpu_kernels *kernels) {
    kernels->ramp = IN_TIER(row_ramp);
    kernels->add_gathered = IN_TIER(row_add_gathered);
    kernels->running_sums = IN_TIER(row_running_sums);
    kernels->hadamard = IN_TIER(row_hadamard);
    kernels->sinkhorn = IN_TIER(sinkhorn_lanes);
    kernels->transpose = IN_TIER(transpose);
}

#endif

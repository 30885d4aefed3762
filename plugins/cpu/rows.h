/* Rows of any numeric type and stride, seen as consecutive f32. */
#ifndef CPU_ROWS_H
#define CPU_ROWS_H

#include "job.h"

/* Ops that need no whole row work on pieces of this length: a whole number of any block. */
enum { CPU_PIECE = 2048 };

typedef struct cpu_place {
    int64_t i1, i2, i3;
} cpu_place;

static inline cpu_place cpu_place_of(const tenon_operand *x, int64_t row) {
    int64_t plane = row / x->shape[1];
    return (cpu_place){row % x->shape[1], plane % x->shape[2], plane / x->shape[2]};
}

static inline int64_t cpu_wrap(int64_t index, int64_t count) {
    return index < count ? index : count == 1 ? 0 : index % count;
}

/* The row at a place, in an operand that repeats as far as needed. */
static inline char *cpu_row(const tenon_operand *x, cpu_place at) {
    return tenon_row_at(x, cpu_wrap(at.i1, x->shape[1]), cpu_wrap(at.i2, x->shape[2]),
                        cpu_wrap(at.i3, x->shape[3]));
}

static inline bool cpu_has_f32_rows(const tenon_operand *x) {
    return x->type == TENON_TYPE_F32 && tenon_has_dense_rows(x);
}

typedef struct cpu_piece {
    cpu_place at;
    int64_t start;
    int64_t count;
} cpu_piece;

/* Calls `function` with ranges of the pieces of `x`, which cpu_piece_of locates. */
void cpu_for_pieces(cpu_job *job, const tenon_operand *x, cpu_range_function *function);
cpu_piece cpu_piece_of(const tenon_operand *x, int64_t index);

/* Copies `count` values or blocks of `bytes` each. */
void cpu_copy_strided(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                      int64_t bytes, int64_t count);

/* Fills `bytes` with copies of the first `done` of them. */
void cpu_repeat_bytes(void *run, int64_t done, int64_t bytes);

static inline void cpu_set_floats(float *to, float value, int64_t count) {
    if (count > 0) {
        *to = value;
        cpu_repeat_bytes(to, sizeof *to, count * (int64_t)sizeof *to);
    }
}

/* One value of a row of i32 or i64. */
static inline int64_t cpu_index(const tenon_operand *x, const char *row, int64_t index) {
    const void *at = row + index * x->strides[0];
    return x->type == TENON_TYPE_I32 ? *(const int32_t *)at : *(const int64_t *)at;
}

/* Decodes `count` values of a row of `x`, from value `start`. The row repeats as far as needed. */
void cpu_decode(const cpu_kernels *kernels, const tenon_operand *x, const char *row, int64_t start,
                int64_t count, float *to);

/* The same values: where they are if they are already consecutive f32, and otherwise in `spare`. */
static inline const float *cpu_load(const cpu_kernels *kernels, const tenon_operand *x,
                                    const char *row, int64_t start, int64_t count, float *spare) {
    if (cpu_has_f32_rows(x) && start + count <= x->shape[0]) {
        return (const float *)row + start;
    }
    cpu_decode(kernels, x, row, start, count, spare);
    return spare;
}

/* Where to compute values that cpu_store will put in a row. */
static inline float *cpu_target(const tenon_operand *x, char *row, int64_t start, float *spare) {
    return cpu_has_f32_rows(x) ? (float *)row + start : spare;
}

/* Fails the job, and stores nothing, if a quantized `x` is given a value that is not finite. */
void cpu_store(cpu_job *job, const tenon_operand *x, char *row, int64_t start, int64_t count,
               const float *values);

#endif

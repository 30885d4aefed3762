#include "rows.h"

/* Strided floats pass through a buffer of this many, so that they use the same codecs. */
enum { GATHERED = 256 };

void cpu_for_pieces(cpu_job *job, const tenon_operand *x, cpu_range_function *function) {
    cpu_for_ranges(job, tenon_rows(x) * cpu_divide_up(x->shape[0], CPU_PIECE),
                   cpu_min(x->shape[0], CPU_PIECE), function);
}

cpu_piece cpu_piece_of(const tenon_operand *x, int64_t index) {
    int64_t per_row = cpu_divide_up(x->shape[0], CPU_PIECE);
    int64_t start = index % per_row * CPU_PIECE;
    return (cpu_piece){cpu_place_of(x, index / per_row), start,
                       cpu_min(CPU_PIECE, x->shape[0] - start)};
}

static inline void copy_each(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                             size_t bytes, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        memcpy(to + i * to_stride, from + i * from_stride, bytes);
    }
}

void cpu_copy_strided(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                      int64_t bytes, int64_t count) {
    if (to_stride == bytes && from_stride == bytes) {
        memcpy(to, from, bytes * count);
    } else if (bytes == 4) {
        copy_each(to, to_stride, from, from_stride, 4, count);
    } else if (bytes == 2) {
        copy_each(to, to_stride, from, from_stride, 2, count);
    } else {
        copy_each(to, to_stride, from, from_stride, bytes, count);
    }
}

void cpu_repeat_bytes(void *run, int64_t done, int64_t bytes) {
    for (; done < bytes; done *= 2) {
        memcpy((char *)run + done, run, cpu_min(done, bytes - done));
    }
}

static void decode_run(const cpu_kernels *kernels, const tenon_operand *x, const char *row,
                       int64_t start, int64_t count, float *to) {
    const format *codec = &kernels->codecs[x->type];
    if (tenon_has_dense_rows(x)) {
        codec->decode(to, row + (start ? tenon_row_bytes(x->type, start) : 0), count);
        return;
    }
    float gathered[GATHERED];
    int64_t bytes = tenon_row_bytes(x->type, 1);
    for (int64_t done = 0; done < count; done += GATHERED) {
        int64_t part = cpu_min(GATHERED, count - done);
        cpu_copy_strided((char *)gathered, bytes, row + (start + done) * x->strides[0],
                         x->strides[0], bytes, part);
        codec->decode(to + done, gathered, part);
    }
}

void cpu_decode(const cpu_kernels *kernels, const tenon_operand *x, const char *row, int64_t start,
                int64_t count, float *to) {
    if (count == 0) {
        return;
    }
    int64_t period = x->shape[0];
    start = cpu_wrap(start, period);
    int64_t head = cpu_min(count, period - start);
    decode_run(kernels, x, row, start, head, to);
    int64_t done = cpu_min(count, period);
    if (done > head) {
        decode_run(kernels, x, row, 0, done - head, to + head);
    }
    cpu_repeat_bytes(to, done * (int64_t)sizeof(float), count * (int64_t)sizeof(float));
}

void cpu_store(cpu_job *job, const tenon_operand *x, char *row, int64_t start, int64_t count,
               const float *values) {
    const format *codec = &job->kernels->codecs[x->type];
    if (!tenon_type_is_float(x->type) && x->type != TENON_TYPE_I32 &&
        !formats_all_finite(values, count)) {
        job->status = TENON_NOT_FINITE;
    } else if (tenon_has_dense_rows(x)) {
        void *to = row + tenon_row_bytes(x->type, start);
        if (to != values) {
            codec->encode(to, values, count);
        }
    } else {
        float gathered[GATHERED];
        int64_t bytes = tenon_row_bytes(x->type, 1);
        for (int64_t done = 0; done < count; done += GATHERED) {
            int64_t part = cpu_min(GATHERED, count - done);
            codec->encode(gathered, values + done, part);
            cpu_copy_strided(row + (start + done) * x->strides[0], x->strides[0],
                             (const char *)gathered, bytes, bytes, part);
        }
    }
}

#include "transpose.h"

/* A dimension of 1 goes, and one that continues the last in both operands joins it. */
static void join_dimensions(tenon_operand *a, tenon_operand *b) {
    int last = 0;
    for (int d = 1; d < TENON_RANK; d++) {
        int64_t count = a->shape[d], before = a->shape[last];
        a->shape[d] = b->shape[d] = 1;
        if (a->strides[d] == before * a->strides[last] &&
            b->strides[d] == before * b->strides[last]) {
            a->shape[last] = b->shape[last] = before * count;
        } else if (count > 1) {
            last += before > 1;
            a->shape[last] = b->shape[last] = count;
            a->strides[last] = a->strides[d];
            b->strides[last] = b->strides[d];
        }
    }
}

void cpu_swap_dimensions(tenon_operand *x, int a, int b) {
    int64_t count = x->shape[a], stride = x->strides[a];
    x->shape[a] = x->shape[b];
    x->strides[a] = x->strides[b];
    x->shape[b] = count;
    x->strides[b] = stride;
}

enum { SHORT_ROW = 8 }; /* finding one costs more than copying it */

/* The dimension along which many values are consecutive, or -1. */
static int dense_dimension(const tenon_operand *x) {
    for (int d = 0; d < TENON_RANK; d++) {
        if (x->shape[d] >= SHORT_ROW && x->strides[d] == tenon_type(x->type)->block_bytes) {
            return d;
        }
    }
    return -1;
}

static int first_long_dimension(const tenon_operand *x) {
    int best = 0;
    for (int d = 1; d < TENON_RANK && x->shape[best] < SHORT_ROW; d++) {
        best = x->shape[d] > x->shape[best] ? d : best;
    }
    return best;
}

bool cpu_choose_rows(tenon_operand *to, tenon_operand *from) {
    join_dimensions(to, from);
    int best = dense_dimension(to) < 0 ? first_long_dimension(to) : dense_dimension(to);
    cpu_swap_dimensions(to, 0, best);
    cpu_swap_dimensions(from, 0, best);
    int across = dense_dimension(from);
    int64_t bytes = tenon_row_bytes(from->type, 1);
    if (dense_dimension(to) != 0 || across <= 0 || (bytes != 2 && bytes != 4)) {
        return false;
    }
    cpu_swap_dimensions(to, 1, across);
    cpu_swap_dimensions(from, 1, across);
    return true;
}

enum { SIDE = CPU_TRANSPOSE_SIDE };

/* A tile that changes its type is transposed into the scratch, and converted from there. */
static void transpose_tile(cpu_job *job, int64_t start, cpu_place at, char *scratch) {
    const tenon_operand *from = job->node->inputs[0], *to = job->node->output;
    int64_t length = cpu_min(SIDE, to->shape[0] - start),
            rows = cpu_min(SIDE, to->shape[1] - at.i1);
    int64_t bytes = from->strides[1];
    const char *source = cpu_row(from, at) + start * from->strides[0];
    char *row = cpu_row(to, at);
    if (from->type == to->type) {
        job->kernels->transpose(row + start * bytes, to->strides[1], source, from->strides[0],
                                length, rows, (int)bytes);
        return;
    }
    job->kernels->transpose(scratch, SIDE * bytes, source, from->strides[0], length, rows,
                            (int)bytes);
    for (int64_t i = 0; i < rows; i++, row += to->strides[1]) {
        float *values = cpu_target(to, row, start, (float *)scratch + (size_t)SIDE * SIDE);
        job->kernels->codecs[from->type].decode(values, scratch + i * SIDE * bytes, length);
        cpu_store(job, to, row, start, length, values);
    }
}

static void transpose_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const int64_t *n = job->node->output->shape;
    int64_t across = cpu_divide_up(n[0], SIDE), down = cpu_divide_up(n[1], SIDE);
    for (int64_t i = begin; i < end; i++) {
        int64_t plane = i / across / down;
        cpu_place at = {i / across % down * SIDE, plane % n[2], plane / n[2]};
        transpose_tile(job, i % across * SIDE, at, scratch);
    }
}

void cpu_transpose(cpu_job *job) {
    const int64_t *n = job->node->output->shape;
    cpu_for_ranges(job, cpu_divide_up(n[0], SIDE) * cpu_divide_up(n[1], SIDE) * n[2] * n[3],
                   cpu_min(n[0], SIDE) * cpu_min(n[1], SIDE), transpose_range);
}

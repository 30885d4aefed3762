/* Where earlier rounding has left misses that follow from a matrix's inputs, the matrix is first
 * changed to make up for them, by least squares. In the whitener's terms that change is a column
 * for each input, and each column is kept as far as the two halves of the text agree on it. */
#include "rounding.h"

#include "support/failure.h"

#include <math.h>
#include <stdlib.h>

/* A column's agreement is judged as if it had this many more rows, which agree as all columns do.
 */
#define PRIOR_ROWS 64.0

void rounder_close(rounder *r) {
    recoder_close(&r->coder);
    factor_free(&r->factor);
    array_free(&r->colourer);
    array_free(&r->changes);
}

static tenon_tensor *misses_of(const workbench *bench, const moments *m, int64_t expert, int half) {
    return bench_floats(bench, &m->sums, misses_at(m, expert, half), m->site->length,
                        m->miss_length);
}

/* Misses of an outcome become the change itself. Those of an input become what turns a matrix into
 * its change. */
static tenon_status whiten_misses(rounder *r, const moments *m, int64_t expert) {
    workbench *bench = &r->coder.bench;
    int64_t n = m->site->length;
    TRY(bench_reserve(bench, &r->colourer, n * n));
    TRY(bench_begin(bench));
    tenon_tensor *whitener = bench_floats(bench, &r->factor.whitener, 0, n, n);
    tenon_copy(bench->graph, tenon_transpose(bench->graph, whitener),
               bench_floats(bench, &r->colourer, 0, n, n));
    for (int half = 0; half < HALVES; half++) {
        tenon_tensor *misses = misses_of(bench, m, expert, half);
        bench_product(bench, m->site->outcome_length ? misses : whitener,
                      m->site->outcome_length ? whitener : misses, misses);
    }
    return bench_run(bench);
}

/* Leaves the halves' sum in the first, with each column times the share that is not noise. `sums`
 * has room for two rows. */
static void join_halves(float *restrict first, const float *restrict second, float *restrict sums,
                        int64_t n, int64_t rows) {
    float *agreed = memset(sums, 0, 2 * (size_t)n * sizeof *sums), *energy = sums + n;
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t i = 0, at = row * n; i < n; i++, at++) {
            agreed[i] += 4 * first[at] * second[at];
            first[at] += second[at];
            energy[i] += first[at] * first[at];
        }
    }
    double all_agreed = 0, all_energy = 0, prior = PRIOR_ROWS / (double)(rows * n);
    for (int64_t i = 0; i < n; i++) {
        all_agreed += agreed[i];
        all_energy += energy[i];
    }
    for (int64_t i = 0; i < n; i++) {
        double share = (agreed[i] + prior * all_agreed) / (energy[i] + prior * all_energy);
        agreed[i] = share > 0 ? (float)share : 0;
    }
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t i = 0; i < n; i++) {
            first[row * n + i] *= agreed[i];
        }
    }
}

/* Changes the decoded rows, which start at row `first` of the expert's matrix. */
static tenon_status make_up(rounder *r, const moments *m, int64_t expert, int64_t first,
                            int64_t rows) {
    workbench *bench = &r->coder.bench;
    int64_t n = m->site->length;
    TRY(bench_reserve(bench, &r->changes, (HALVES * rows + 2) * n));
    TRY(bench_begin(bench));
    for (int half = 0; half < HALVES; half++) {
        tenon_tensor *misses = misses_of(bench, m, expert, half);
        tenon_tensor *change = bench_floats(bench, &r->changes, half * rows * n, n, rows);
        if (m->site->outcome_length) {
            tenon_copy(bench->graph, tenon_slice(bench->graph, misses, 1, first, rows), change);
        } else {
            bench_product(bench, bench_floats(bench, &r->coder.decoded, 0, n, rows), misses,
                          change);
        }
    }
    TRY(bench_run(bench));
    float *changes = r->changes.memory;
    join_halves(changes, changes + rows * n, changes + HALVES * rows * n, n, rows);

    TRY(bench_begin(bench));
    tenon_tensor *weights = bench_floats(bench, &r->coder.decoded, 0, n, rows);
    tenon_tensor *change = bench_product(bench, bench_floats(bench, &r->changes, 0, n, rows),
                                         bench_floats(bench, &r->colourer, 0, n, n), NULL);
    tenon_binary_into(bench->graph, TENON_OP_ADD, weights, change, weights);
    return bench_run(bench);
}

static tenon_status round_expert(rounder *r, const rounding *job, const rounded_matrix *matrix,
                                 int64_t expert) {
    const planned_tensor *tensor = &matrix->tensor;
    const factor *f = &r->factor;
    const guide hints = job->moments ? (guide){&f->importance, &f->feedback, &f->order}
                                     : (guide){.importance = &r->changes};
    int64_t count = tensor->shape[1], row_bytes = tenon_row_bytes(tensor->type, tensor->shape[0]);
    int64_t pieces = (count - 1) / (r->coder.capacity / tensor->shape[0]) + 1;
    for (int64_t piece = 0; piece < pieces; piece++) {
        int64_t first = count * piece / pieces, rows = count * (piece + 1) / pieces - first;
        TRY(meter_poll(r->meter));
        TRY(recoder_decode(&r->coder, tensor, expert * count + first, rows));
        if (job->moments && job->moments->miss_length) {
            TRY(make_up(r, job->moments, expert, first, rows));
        }
        TRY(recoder_encode(&r->coder, tensor, rows, &hints));
        memcpy((char *)matrix->blocks + (expert * count + first) * row_bytes,
               r->coder.encoded.memory, (size_t)(rows * row_bytes));
    }
    return job->visit ? job->visit(job->user, tensor, expert, &hints) : TENON_OK;
}

tenon_status round_matrices(rounder *r, rounding *job) {
    workbench *bench = &r->coder.bench;
    const int64_t *shape = job->matrices[0].tensor.shape;
    int64_t block = 0;
    for (rounded_matrix *it = job->matrices; it < job->matrices + job->count; it++) {
        int64_t own = tenon_type(it->tensor.type)->block_length;
        block = own > block ? own : block;
        if (!(it->blocks = malloc(planned_bytes(&it->tensor, it->tensor.type) + 1))) {
            return fail_memory(bench->error, it->tensor.name);
        }
    }
    if (!job->moments) { /* zeros stand for an even importance */
        array_free(&r->changes);
        TRY(bench_reserve(bench, &r->changes, shape[0]));
    }
    for (int64_t expert = 0; expert < shape[2]; expert++) {
        if (job->moments) {
            TRY(factor_make(&r->factor, bench, job->moments, expert, block, job->evenness));
            TRY(job->moments->miss_length ? whiten_misses(r, job->moments, expert) : TENON_OK);
        }
        for (uint32_t i = 0; i < job->count; i++) {
            TRY(round_expert(r, job, &job->matrices[i], expert));
        }
    }
    return TENON_OK;
}

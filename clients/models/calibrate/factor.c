#include "factor.h"

#include "support/failure.h"

#include <math.h>
#include <stdlib.h>

enum { RUN = 32, LEAF = 32 };

/* An expert is taken to have seen this many more tokens, with the variances of all. */
#define PRIOR_TOKENS 8.0

/* Variance that no other input explains is added to each, so that nothing relies on a likeness that
 * holds only in this text. These are shares of the input's own variance and of a usual one's. */
#define OWN_DAMPING 0.02f
#define EVEN_DAMPING 0.1f
/* And this share of its own, up to 4 usual ones, for each input that there is to a token. */
#define SCARCITY_DAMPING 2.5f

static void damp(float *variances, const moments *m, int64_t expert, float evenness) {
    const float *sums = m->sums.memory;
    int64_t n = m->site->length, tokens = 0;
    for (int64_t e = 0; e < m->site->experts; e++) {
        tokens += m->counts[e];
    }
    double spread = 0;
    for (int64_t i = 0; i < n; i++) {
        double all = 0;
        for (int64_t e = 0; e < m->site->experts; e++) {
            all += sums[products_at(m, e) + i * (n + 1)];
        }
        variances[i] = (float)(sums[products_at(m, expert) + i * (n + 1)] +
                               all * PRIOR_TOKENS / (double)tokens);
        spread += sqrtf(variances[i]) / (double)n;
    }
    float scarcity = SCARCITY_DAMPING * (float)n / (float)(m->counts[expert] + 1);
    float usual = spread > 0 ? (float)(spread * spread) : 1;
    for (int64_t i = 0; i < n; i++) {
        variances[i] += OWN_DAMPING * variances[i] + scarcity * fminf(variances[i], 4 * usual) +
                        (EVEN_DAMPING + evenness) * usual;
    }
}

typedef struct ranked_run {
    double block_energy, energy;
    int32_t block, run;
} ranked_run;

static int by_energy(const void *a, const void *b) {
    const ranked_run *x = a, *y = b;
    if (x->block != y->block) {
        return x->block_energy != y->block_energy ? (x->block_energy > y->block_energy ? -1 : 1)
                                                  : x->block - y->block;
    }
    return x->energy != y->energy ? (x->energy > y->energy ? -1 : 1) : x->run - y->run;
}

/* The inputs that matter most go first, while there are most others to take up their errors. */
static tenon_status choose_order(int32_t *order, const float *variances, int64_t n, int64_t block,
                                 tenon_error *error) {
    int64_t count = n / RUN;
    // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): a row has at least one block
    ranked_run *runs = calloc((size_t)count, sizeof *runs);
    if (!runs) {
        return fail_memory(error, "the order of the inputs");
    }
    for (int64_t r = 0; r < count; r++) {
        runs[r].run = (int32_t)r;
        runs[r].block = (int32_t)(r * RUN / block);
        for (int64_t i = runs[r].block * block; i < (runs[r].block + 1) * block; i++) {
            runs[r].block_energy += variances[i];
            runs[r].energy += i / RUN == r ? variances[i] : 0;
        }
    }
    qsort(runs, (size_t)count, sizeof *runs, by_energy);
    for (int64_t r = 0; r < count; r++) {
        order[r] = runs[r].run;
    }
    free(runs);
    return TENON_OK;
}

/* H has a diagonal of ones here. */
typedef struct inversion {
    workbench *bench;
    const host_array *h, *r;
    int64_t n;
} inversion;

/* H = T T' for an upper triangular T, found from the last input back, and R is its inverse. */
static void invert_leaf(const inversion *job, int64_t start) {
    int64_t n = job->n;
    const float *h = (const float *)job->h->memory + start * (n + 1);
    float *r = (float *)job->r->memory + start * (n + 1);
    double t[LEAF][LEAF], inverse[LEAF][LEAF];
    for (int j = LEAF - 1; j >= 0; j--) {
        for (int i = j; i >= 0; i--) {
            double rest = h[i * n + j];
            for (int k = j + 1; k < LEAF; k++) {
                rest -= t[i][k] * t[j][k];
            }
            t[i][j] = i == j ? sqrt(fmax(rest, OWN_DAMPING / 2)) : rest / t[j][j];
        }
    }
    for (int j = 0; j < LEAF; j++) {
        for (int i = j; i >= 0; i--) {
            double rest = i == j;
            for (int k = i + 1; k <= j; k++) {
                rest -= t[i][k] * inverse[k][j];
            }
            inverse[i][j] = rest / t[i][i];
            r[i * n + j] = (float)inverse[i][j];
        }
    }
}

static tenon_tensor *part(const inversion *job, const host_array *of, int64_t row, int64_t rows,
                          int64_t column, int64_t columns) {
    tenon_tensor *band = bench_floats(job->bench, of, row * job->n, job->n, rows);
    return tenon_slice(job->bench->graph, band, 0, column, columns);
}

/* With H = [A B; B' C] and R = [R1 X; 0 R2]: R2 comes from C, Y = B R2', R1 comes from A - Y Y',
 * and X = -R1 Y R2. Y waits in the place of X. */
static tenon_status invert(const inversion *job, int64_t start, int64_t count) {
    if (count == LEAF) {
        invert_leaf(job, start);
        return TENON_OK;
    }
    workbench *bench = job->bench;
    int64_t head = count / LEAF / 2 * LEAF, tail = count - head, middle = start + head;
    TRY(invert(job, middle, tail));
    TRY(bench_begin(bench));
    tenon_tensor *y = bench_product(bench, part(job, job->h, start, head, middle, tail),
                                    part(job, job->r, middle, tail, middle, tail),
                                    part(job, job->r, start, head, middle, tail));
    tenon_tensor *a = part(job, job->h, start, head, start, head);
    tenon_binary_into(bench->graph, TENON_OP_SUB, a, bench_product(bench, y, y, NULL), a);
    TRY(bench_run(bench));

    TRY(invert(job, start, head));
    TRY(bench_begin(bench));
    y = part(job, job->r, start, head, middle, tail);
    tenon_tensor *r2 = bench_transposed(bench, part(job, job->r, middle, tail, middle, tail));
    tenon_tensor *turned = tenon_scale(bench->graph, bench_product(bench, r2, y, NULL), -1, 0);
    bench_product(bench, part(job, job->r, start, head, start, head), turned, y);
    return bench_run(bench);
}

/* Writes the correlations in the order of the search. `scales` are one over each deviation. */
static void correlate(float *to, const float *products, const float *scales, const int32_t *order,
                      int64_t n) {
    for (int64_t i = 0; i < n; i++) {
        int64_t row = (int64_t)order[i / RUN] * RUN + i % RUN;
        for (int64_t run = 0; run < n / RUN; run++) {
            int64_t column = (int64_t)order[run] * RUN;
            for (int k = 0; k < RUN; k++) {
                to[i * n + run * RUN + k] =
                    products[row * n + column + k] * scales[row] * scales[column + k];
            }
        }
        to[i * n + i] = 1;
    }
}

/* `feedback` holds R of the correlations, and the scales follow the importance. */
static void finish(factor *f, int64_t n) {
    const int32_t *order = f->order.memory;
    float *importance = f->importance.memory;
    const float *scales = importance + n;
    for (int64_t i = 0; i < n; i++) {
        float *row = (float *)f->feedback.memory + i * n,
              *own = (float *)f->whitener.memory + i * n;
        float pivot = row[i] * scales[(int64_t)order[i / RUN] * RUN + i % RUN];
        for (int64_t run = 0; run < n / RUN; run++, row += RUN) {
            int64_t column = (int64_t)order[run] * RUN;
            for (int k = 0; k < RUN; k++) {
                own[column + k] = row[k] * scales[column + k];
                row[k] = own[column + k] * (-1 / pivot);
            }
        }
        importance[i] = 1 / (pivot * pivot);
    }
}

tenon_status factor_make(factor *f, workbench *bench, const moments *m, int64_t expert,
                         int64_t block, float evenness) {
    int64_t n = m->site->length;
    TRY(bench_reserve(bench, &f->importance, 2 * n));
    TRY(bench_reserve(bench, &f->order, n / RUN));
    TRY(bench_reserve(bench, &f->feedback, n * n));
    TRY(bench_reserve(bench, &f->whitener, n * n));
    float *scales = (float *)f->importance.memory + n;
    damp(scales, m, expert, evenness);
    TRY(choose_order(f->order.memory, scales, n, block, bench->error));
    for (int64_t i = 0; i < n; i++) {
        scales[i] = 1 / sqrtf(scales[i]);
    }
    correlate(f->whitener.memory, (const float *)m->sums.memory + products_at(m, expert), scales,
              f->order.memory, n);
    memset(f->feedback.memory, 0, (size_t)(n * n) * sizeof(float));
    TRY(invert(&(inversion){bench, &f->whitener, &f->feedback, n}, 0, n));
    finish(f, n);
    return TENON_OK;
}

void factor_free(factor *f) {
    array_free(&f->importance);
    array_free(&f->feedback);
    array_free(&f->order);
    array_free(&f->whitener);
}

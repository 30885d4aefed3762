/* The products run on the 8-bit kernels, with blocks along the tokens. That adds noise far below
 * the damping, and none that depends on another channel's size. */
#include "moments.h"

#include "support/failure.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { BLOCK = 32, PANEL = 256, USUAL_SIZES = 4 };

tenon_status moments_open(moments *m, const workbench *bench, const site *where, bool has_misses) {
    m->site = where;
    m->miss_length = !has_misses             ? 0
                     : where->outcome_length ? where->outcome_length
                                             : where->length;
    m->counts = calloc((size_t)where->experts, sizeof *m->counts);
    return m->counts ? bench_reserve(bench, &m->sums, products_at(m, where->experts))
                     : fail_memory(bench->error, "the sums over the text");
}

void moments_close(moments *m) {
    array_free(&m->sums);
    free(m->counts);
    *m = (moments){0};
}

/* Which of a token's picks is the expert, or -1. */
static int64_t pick_of(const site *where, const sight *seen, int64_t token, int64_t expert) {
    for (int64_t pick = 0; pick < where->picks; pick++) {
        if (where->experts == 1 ||
            ((const int32_t *)seen->ids.memory)[token * where->picks + pick] == expert) {
            return pick;
        }
    }
    return -1;
}

static const float *input_of(const site *where, const sight *seen, int64_t token, int64_t pick) {
    int64_t row = token * where->inputs + (where->inputs > 1 ? pick : 0);
    return (const float *)seen->inputs.memory + row * where->length;
}

/* to = (a - b) * factor, where `b` may be null. A site's lengths are not all whole blocks. */
static void scale_difference(float *restrict to, const float *restrict a, const float *restrict b,
                             float factor, int64_t count) {
    static const float zeros[BLOCK];
    int64_t i = 0;
    for (; i + BLOCK <= count; i += BLOCK) {
        const float *taken = b ? b + i : zeros;
        for (int k = 0; k < BLOCK; k++) {
            to[i + k] = (a[i + k] - taken[k]) * factor;
        }
    }
    for (; i < count; i++) {
        to[i] = (a[i] - (b ? b[i] : 0)) * factor;
    }
}

static const float *outcome_of(const moments *m, const sight *seen, int64_t token) {
    return (const float *)seen->outcomes.memory + token * m->miss_length;
}

/* The largest magnitude in a token's outcome, in either model. */
static float outcome_size(const moments *m, const sight *seen, const sight *exact, int64_t token) {
    const float *got = outcome_of(m, seen, token), *wanted = outcome_of(m, exact, token);
    float most = FLT_MIN;
    for (int64_t i = 0; i < m->miss_length; i++) {
        float own = fabsf(got[i]) > fabsf(wanted[i]) ? fabsf(got[i]) : fabsf(wanted[i]);
        most = own > most ? own : most;
    }
    return most;
}

/* The sum that a few tokens carry, such as a text's first, is a thousand times the others', and so
 * are its misses. A norm follows, so they matter no more. They count as if the sum had this size.
 */
static float largest_counted(const moments *m, const sight *seen, const sight *exact,
                             int64_t tokens) {
    if (!m->miss_length || !m->site->joins_sum) {
        return INFINITY;
    }
    double logs = 0;
    for (int64_t token = 0; token < tokens; token++) {
        logs += logf(outcome_size(m, seen, exact, token));
    }
    return USUAL_SIZES * (float)exp(logs / (double)tokens);
}

/* Writes a row of input and miss for each of the expert's tokens, and returns their number. A token
 * counts by the share that it gives the expert. */
static int64_t gather(const moments *m, float *to, const sight *seen, const sight *exact,
                      int64_t tokens, int64_t expert) {
    const site *where = m->site;
    int64_t count = 0, n = where->length, length = m->miss_length;
    float limit = largest_counted(m, seen, exact, tokens);
    for (int64_t token = 0; token < tokens; token++) {
        int64_t pick = pick_of(where, seen, token, expert);
        if (pick < 0) {
            continue;
        }
        const float *x = input_of(where, seen, token, pick), *shares = seen->shares.memory;
        float *row = to + count++ * (n + length), gain = m->gain;
        gain *= where->experts > 1 ? shares[token * where->picks + pick] * (float)where->picks : 1;
        scale_difference(row, x, NULL, gain, n);
        if (length && where->outcome_length) {
            gain *= where->joins_sum ? fminf(1, limit / outcome_size(m, seen, exact, token)) : 1;
            scale_difference(row + n, outcome_of(m, exact, token), outcome_of(m, seen, token),
                             gain / where->outcome_factor, length);
        } else if (length) {
            pick = where->inputs > 1 ? pick_of(where, exact, token, expert) : 0;
            scale_difference(row + n, pick < 0 ? x : input_of(where, exact, token, pick), x, gain,
                             n);
        }
    }
    return count;
}

static void add_product(const workbench *bench, tenon_tensor *sum, tenon_tensor *a,
                        tenon_tensor *b) {
    tenon_binary_into(bench->graph, TENON_OP_ADD, sum, bench_product(bench, a, b, NULL), sum);
}

/* The symmetric matrix gets only its upper panels. Both its factors are rounded alike, which keeps
 * it positive. */
static tenon_status add_rows(moments *m, workbench *bench, const host_array *rows, int64_t count,
                             int64_t expert) {
    int64_t n = m->site->length;
    char name[TENON_GGUF_MAX_NAME + 16];
    snprintf(name, sizeof name, "the input of %s", m->site->name);
    TRY(bench_begin(bench));
    tenon_graph *graph = bench->graph;
    tenon_tensor *all =
        bench_transposed(bench, bench_floats(bench, rows, 0, n + m->miss_length, count));
    tenon_tensor *x = tenon_slice(graph, all, 1, 0, n);
    tenon_tensor *blocks = tenon_copy(
        graph, x, tenon_tensor_name(tenon_transient_like(graph, x, TENON_TYPE_Q8_0), name));
    tenon_copy(graph, blocks, x);
    tenon_tensor *products = bench_floats(bench, &m->sums, products_at(m, expert), n, n);
    int64_t step = n / 4 > PANEL ? n / 4 / PANEL * PANEL : PANEL;
    for (int64_t start = 0; start < n; start += step) {
        int64_t own = step < n - start ? step : n - start;
        add_product(
            bench,
            tenon_slice(graph, tenon_slice(graph, products, 1, start, own), 0, start, n - start),
            tenon_slice(graph, x, 1, start, own), tenon_slice(graph, blocks, 1, start, n - start));
    }
    if (m->miss_length) {
        add_product(bench,
                    bench_floats(bench, &m->sums, misses_at(m, expert, m->batches % HALVES), n,
                                 m->miss_length),
                    tenon_slice(graph, all, 1, n, m->miss_length), blocks);
    }
    return bench_run(bench);
}

static float gain_for(const float *values, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += fabsf(values[i]);
    }
    return sum > 1e-30 * (double)count ? (float)((double)count / sum) : 1;
}

tenon_status moments_add(moments *m, workbench *bench, const sight *seen, const sight *exact,
                         int64_t tokens, host_array *spare) {
    const site *where = m->site;
    int64_t length = where->length + m->miss_length;
    TRY(bench_reserve(bench, spare, (tokens + BLOCK) * length));
    if (m->batches == 0) {
        m->gain = gain_for(seen->inputs.memory, tokens * where->inputs * where->length);
    }
    for (int64_t expert = 0; expert < where->experts; expert++) {
        int64_t count = gather(m, spare->memory, seen, exact, tokens, expert);
        int64_t padding = (BLOCK - count % BLOCK) % BLOCK;
        memset((float *)spare->memory + count * length, 0,
               (size_t)(padding * length) * sizeof(float));
        m->counts[expert] += count;
        TRY(count ? add_rows(m, bench, spare, count + padding, expert) : TENON_OK);
    }
    m->batches++;
    return TENON_OK;
}

void moments_finish(moments *m) {
    int64_t n = m->site->length;
    for (int64_t expert = 0; expert < m->site->experts; expert++) {
        float *products = (float *)m->sums.memory + products_at(m, expert);
        for (int64_t first = 0; first < n; first += BLOCK) {
            for (int64_t i = first; i < n; i++) {
                for (int64_t j = first; j < first + BLOCK && j < i; j++) {
                    products[i * n + j] = products[j * n + i];
                }
            }
        }
    }
}

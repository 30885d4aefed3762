/* argsort. Where few of a row's values are wanted, a bound first drops most of the others. */
#include "ops.h"
#include "rows.h"

enum { MOST_RANKED = 160, DIGITS = 256 }; /* with more keys, a radix sort is faster */

/* Keys, and where in the row each was. */
typedef struct entries {
    int32_t *keys, *places;
} entries;

typedef struct sort_space {
    entries row, peaks, spare;
} sort_space;

static sort_space carve(cpu_carver *carver, int64_t length) {
    entries all[3];
    for (int i = 0; i < 3; i++) {
        all[i].keys = cpu_carve(carver, length * (int64_t)sizeof(int32_t));
        all[i].places = cpu_carve(carver, length * (int64_t)sizeof(int32_t));
    }
    return (sort_space){all[0], all[1], all[2]};
}

static uint32_t digit_of(int32_t key, int place) {
    return ((uint32_t)key ^ INT32_MAX) >> 8 * place & (DIGITS - 1);
}

/* Four passes, so the entries end where they began. */
static void sort_by_digits(entries from, entries to, int64_t count) {
    uint32_t starts[4][DIGITS] = {{0}};
    for (int64_t i = 0; i < count; i++) {
        for (int place = 0; place < 4; place++) {
            starts[place][digit_of(from.keys[i], place)]++;
        }
    }
    for (int place = 0; place < 4; place++) {
        for (uint32_t digit = 0, start = 0; digit < DIGITS; digit++) {
            uint32_t many = starts[place][digit];
            starts[place][digit] = start;
            start += many;
        }
        for (int64_t i = 0; i < count; i++) {
            uint32_t at = starts[place][digit_of(from.keys[i], place)]++;
            to.keys[at] = from.keys[i];
            to.places[at] = from.places[i];
        }
        entries sorted = to;
        to = from;
        from = sorted;
    }
}

/* Returns the places in the order of their keys, the largest first. */
static const int32_t *sort(const cpu_kernels *kernels, entries all, entries spare, int64_t count) {
    if (count > MOST_RANKED) {
        sort_by_digits(all, spare, count);
        return all.places;
    }
    kernels->order.rank(spare.keys, all.keys, count);
    for (int64_t i = 0; i < count; i++) {
        spare.places[spare.keys[i]] = all.places[i];
    }
    return spare.places;
}

/* A key that at least `wanted` of the row's reach: that many of its parts have such a peak. */
static int32_t bound_of(const cpu_kernels *kernels, const sort_space *s, int64_t length,
                        int64_t wanted) {
    int64_t parts = cpu_round_up(2 * wanted, kernels->attention.lanes);
    if (length < 3 * parts) {
        return INT32_MIN;
    }
    kernels->order.find_peaks(s->peaks.keys, s->row.keys, parts, length / parts);
    memcpy(s->peaks.places, s->peaks.keys, parts * sizeof(int32_t));
    return sort(kernels, s->peaks, s->spare, parts)[wanted - 1];
}

static void run_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const cpu_kernels *kernels = job->kernels;
    const tenon_argsort_params *params = job->node->params;
    const tenon_operand *in = job->node->inputs[0], *out = job->node->output;
    int64_t length = in->shape[0];
    sort_space s = carve(&(cpu_carver){scratch, 0}, length);
    for (int64_t i = begin; i < end; i++) {
        cpu_place at = cpu_place_of(out, i);
        const float *x = cpu_load(kernels, in, cpu_row(in, at), 0, length, (float *)s.spare.keys);
        kernels->order.make_keys(s.row.keys, x, length, params->order);
        int32_t least = bound_of(kernels, &s, length, params->count);
        int64_t count = kernels->order.collect(s.row.keys, s.row.places, length, least);
        cpu_copy_strided(cpu_row(out, at), out->strides[0],
                         (const char *)sort(kernels, s.row, s.spare, count), sizeof(int32_t),
                         sizeof(int32_t), params->count);
    }
}

static const char *query(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    cpu_carver carver = {0};
    carve(&carver, node->inputs[0]->shape[0]);
    bid->thread_workspace_bytes = carver.used;
    bid->nanoseconds = cpu_estimate(device, node,
                                    8 * (double)tenon_elements(node->inputs[0]) +
                                        200 * (double)tenon_elements(node->output));
    return NULL;
}

static void run(cpu_job *job) {
    const tenon_operand *out = job->node->output;
    cpu_for_ranges(job, tenon_rows(out), job->node->inputs[0]->shape[0] + 16 * out->shape[0],
                   run_range);
}

const cpu_op cpu_argsort = {query, run};

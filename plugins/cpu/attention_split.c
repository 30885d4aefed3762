/* Each part of the keys gets a softmax of its own; a row's parts are then merged in order. */
#include "attention.h"

#include <math.h>

enum {
    PART_KEYS = ATTENTION_MOST_CELLS,
    DECODED_KEYS = 32 /* at a time, of a cache that the tier cannot read in place */
};

typedef struct split_space {
    float *queries, *scores, *cells, *row;
} split_space;

static int64_t padded(const attention *a, const tenon_operand *cache) {
    return cpu_round_up(cache->shape[0], a->kernels->attention.lanes);
}

static int64_t part_bytes(const attention *a) {
    return cpu_round_up(a->rows * (padded(a, a->v) + 2) * (int64_t)sizeof(float), 64);
}

/* One row of a part's result, in the shared workspace. The other rows follow it. */
static cpu_softmax part_at(const cpu_job *job, int64_t index, int64_t r) {
    const attention *a = job->state;
    float *sums = (float *)((char *)job->launch->workspace + index * part_bytes(a));
    float *peak = sums + a->rows * padded(a, a->v);
    return (cpu_softmax){peak + r, peak + a->rows + r, sums + r * padded(a, a->v)};
}

static split_space carve(cpu_carver *carver, const attention *a) {
    int64_t longest = cpu_max(padded(a, a->k), padded(a, a->v));
    split_space space;
    space.queries = cpu_carve_floats(carver, a->rows * padded(a, a->k));
    space.scores = cpu_carve_floats(carver, a->rows * PART_KEYS);
    space.cells = cpu_carve_floats(carver, DECODED_KEYS * longest);
    space.row = cpu_carve_floats(carver, cpu_max(PART_KEYS, longest));
    return space;
}

void attention_split_reserve(const attention *a, tenon_bid *bid) {
    cpu_carver carver = {0};
    carve(&carver, a);
    bid->thread_workspace_bytes = carver.used;
    bid->workspace_bytes = a->lanes * cpu_divide_up(a->length, PART_KEYS) * part_bytes(a);
}

static int64_t first_key(const attention *a) {
    return a->lengths ? 0 : attention_row_of(a, 0, 0).first / PART_KEYS * PART_KEYS;
}

static int64_t lane_parts(const attention *a) {
    return cpu_divide_up(a->length - first_key(a), PART_KEYS);
}

/* Gives the next cells of a cache in a form that the returned kernels read. */
static const cpu_cell_kernels *next_cells(const attention *a, const tenon_operand *cache,
                                          cpu_cells *cells, float *spare) {
    const cpu_attention_kernels *all = &a->kernels->attention;
    const cpu_cell_kernels *own = &(cells->rows ? all->paged_cells : all->cells)[cache->type];
    if (own->score && tenon_has_dense_rows(cache) && cache->shape[0] == padded(a, cache)) {
        return own;
    }
    cells->count = cpu_min(cells->count, DECODED_KEYS);
    *cells = attention_decode_cells(a, cache, *cells, padded(a, cache), spare);
    return &all->cells[TENON_TYPE_F32];
}

static void weigh_row(const attention *a, const attention_row *row, int64_t first, int64_t count,
                      float *scores, float *spare) {
    if (a->params->softcap != 0) {
        a->kernels->soft_cap(scores, a->params->softcap, count);
    }
    if (a->mask) {
        attention_load_mask(a, row, first, count, spare);
        a->kernels->add_scaled(scores, spare, 1, count);
    }
    for (int64_t key = 0; key < cpu_min(row->first - first, count); key++) {
        scores[key] = -INFINITY;
    }
    for (int64_t key = cpu_max(row->end - first, 0); key < count; key++) {
        scores[key] = -INFINITY;
    }
}

/* How many of a part's keys come before those that the mask hides from every row. */
static int64_t part_length(const attention *a, int64_t lane, int64_t first) {
    int64_t count = cpu_min(PART_KEYS, attention_length(a, lane) - first);
    if (count <= 0 || first + count <= attention_row_of(a, lane, 0).first) {
        return 0;
    }
    int64_t longest = a->mask ? 0 : count;
    for (int64_t r = 0; r < a->rows && longest < count; r++) {
        attention_row row = attention_row_of(a, lane, r);
        longest += attention_mask_reach(a, &row, first + longest, count - longest).count;
    }
    return longest;
}

/* Each dimension of transposed values is to a row's weights as a key is to a query. Returns false
 * if the tier cannot read them so. */
static bool weigh_transposed(const attention *a, const attention_span *span, float *weights,
                             float *sums) {
    const cpu_cell_kernels *kernels = &a->kernels->attention.cells[a->v->type];
    int64_t count = cpu_round_up(span->count, a->kernels->attention.lanes), dv = a->v->shape[0];
    if (!attention_is_transposed(a, a->v) || !kernels->score ||
        dv % cpu_max(16, a->kernels->attention.lanes) != 0 || count == 0 ||
        span->first + count > a->length) {
        return false;
    }
    for (int64_t r = 0; r < a->rows; r++) {
        memmove(weights + r * count, weights + r * PART_KEYS, span->count * sizeof(float));
        memset(weights + r * count + span->count, 0, (count - span->count) * sizeof(float));
    }
    cpu_cells lines = {attention_cells(a, a->v, span, 0).first, a->v->strides[0], dv, count, NULL};
    kernels->score(sums, dv, weights, a->rows, &lines);
    return true;
}

static void attend_part(const attention *a, int64_t lane, int64_t first, const cpu_softmax *p,
                        const split_space *space) {
    attention_span span;
    attention_locate(a, lane, first, part_length(a, lane, first), &span);
    int64_t count = span.count, d = padded(a, a->k);
    memset(space->queries, 0, a->rows * d * sizeof(float));
    for (int64_t r = 0; r < a->rows; r++) {
        attention_row row = attention_row_of(a, lane, r);
        attention_load_query(a, &row, space->queries + r * d);
    }
    cpu_cells cells;
    for (int64_t done = 0; done < count; done += cells.count) {
        cells = attention_cells(a, a->k, &span, done);
        next_cells(a, a->k, &cells, space->cells)
            ->score(space->scores + done, PART_KEYS, space->queries, a->rows, &cells);
    }
    for (int64_t r = 0; r < a->rows; r++) {
        attention_row row = attention_row_of(a, lane, r);
        float *scores = space->scores + r * PART_KEYS;
        weigh_row(a, &row, first, count, scores, space->row);
        attention_hide_holes(a, &span, count, scores, 1);
        a->kernels->attention.soften_row(scores, count,
                                         &(cpu_softmax){p->peak + r, p->total + r, NULL});
    }
    if (weigh_transposed(a, &span, space->scores, p->sums)) {
        return;
    }
    memset(p->sums, 0, a->rows * padded(a, a->v) * sizeof(float));
    for (int64_t done = 0; done < count; done += cells.count) {
        cells = attention_cells(a, a->v, &span, done);
        next_cells(a, a->v, &cells, space->cells)
            ->weigh(p->sums, space->scores + done, PART_KEYS, a->rows, &cells);
    }
}

static void run_parts(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const attention *a = job->state;
    split_space space = carve(&(cpu_carver){scratch, 0}, a);
    int64_t parts = lane_parts(a);
    for (int64_t i = begin; i < end; i++) {
        cpu_softmax p = part_at(job, i, 0);
        attend_part(a, i / parts, first_key(a) + i % parts * PART_KEYS, &p, &space);
    }
}

static void merge_rows(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const attention *a = job->state;
    float *sums = carve(&(cpu_carver){scratch, 0}, a).row;
    int64_t parts = lane_parts(a), dv = padded(a, a->v);
    for (int64_t i = begin; i < end; i++) {
        int64_t lane = i / a->rows, r = i % a->rows;
        attention_row row = attention_row_of(a, lane, r);
        float peak, total;
        attention_start_row(a, &row, &peak, &total);
        memset(sums, 0, dv * sizeof(float));
        for (int64_t k = 0; k < parts; k++) {
            cpu_softmax part = part_at(job, lane * parts + k, r);
            a->kernels->attention.merge_row(&(cpu_softmax){&peak, &total, sums}, &part, dv);
        }
        attention_finish_row(job, &row, sums, total);
    }
}

void attention_split_run(cpu_job *job) {
    const attention *a = job->state;
    cpu_for_each(job, a->lanes * lane_parts(a), run_parts);
    cpu_for_ranges(job, a->lanes * a->rows, lane_parts(a) * padded(a, a->v), merge_rows);
}

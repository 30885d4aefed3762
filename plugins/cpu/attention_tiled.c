/* Each query of a tile has its own vector lane, so the softmax needs no sum across lanes. */
#include "attention.h"

#include <math.h>

enum {
    CHUNK_KEYS = ATTENTION_MOST_CELLS,
    WEIGHED_KEYS = 64, /* at a time, so that their values stay in the first-level cache */
    TASK_TILES = 8     /* at most; they share the decoding of each chunk */
};

/* Arrays are [index][row of the tile]. */
typedef struct tile {
    float *queries; /* as score_tile takes them */
    cpu_softmax all;
    attention_row *rows;
    int64_t row_count;
} tile;

typedef struct tiled_space {
    tile tiles[TASK_TILES];
    cpu_softmax part;
    float *keys, *values, *scores, *mask, *row;
    attention_reach *reaches; /* of the current tile's rows in the current chunk */
} tiled_space;

static cpu_softmax carve_softmax(cpu_carver *carver, int64_t length, int64_t width) {
    float *peak = cpu_carve_floats(carver, (2 + length) * width);
    return peak ? (cpu_softmax){peak, peak + width, peak + 2 * width} : (cpu_softmax){0};
}

static tiled_space carve(cpu_carver *carver, const attention *a) {
    int64_t width = a->kernels->attention.tile_rows, d = a->k->shape[0], dv = a->v->shape[0];
    tiled_space space = {0};
    for (tile *t = space.tiles; t < space.tiles + TASK_TILES; t++) {
        t->queries = cpu_carve_floats(carver, cpu_round_up(d, a->kernels->attention.lanes) * width);
        t->all = carve_softmax(carver, dv, width);
        t->rows = cpu_carve(carver, width * (int64_t)sizeof(attention_row));
    }
    space.part = carve_softmax(carver, dv, width);
    space.keys = cpu_carve_floats(carver, CHUNK_KEYS * d);
    space.values = cpu_carve_floats(carver, CHUNK_KEYS * dv);
    space.scores = cpu_carve_floats(carver, CHUNK_KEYS * width);
    space.mask = cpu_carve_floats(carver, CHUNK_KEYS);
    space.reaches = cpu_carve(carver, width * (int64_t)sizeof(attention_reach));
    space.row = cpu_carve_floats(carver, cpu_max(d, dv));
    return space;
}

void attention_tiled_reserve(const attention *a, tenon_bid *bid) {
    cpu_carver carver = {0};
    carve(&carver, a);
    bid->thread_workspace_bytes = carver.used;
}

static void start_tile(const attention *a, tile *t, int64_t lane, int64_t first_row, float *spare) {
    int64_t width = a->kernels->attention.tile_rows, d = a->k->shape[0];
    int64_t lanes = a->kernels->attention.lanes, room = cpu_divide_up(d, lanes);
    t->row_count = cpu_min(width, a->rows - first_row);
    memset(t->all.sums, 0, a->v->shape[0] * width * sizeof(float));
    for (int64_t r = 0; r < width; r++) { /* spare lanes repeat the last row */
        t->rows[r] = attention_row_of(a, lane, first_row + cpu_min(r, t->row_count - 1));
        attention_start_row(a, &t->rows[r], &t->all.peak[r], &t->all.total[r]);
        attention_load_query(a, &t->rows[r], spare);
        for (int64_t lane_start = 0; lane_start < lanes; lane_start++) {
            float *to = t->queries + lane_start * room * width + r;
            for (int64_t i = lane_start; i < d; i += lanes, to += width) {
                *to = spare[i];
            }
        }
    }
}

static void finish_tile(cpu_job *job, const tile *t, float *spare) {
    const attention *a = job->state;
    int64_t width = a->kernels->attention.tile_rows, dv = a->v->shape[0];
    for (int64_t r = 0; r < t->row_count; r++) {
        for (int64_t i = 0; i < dv; i++) {
            spare[i] = t->all.sums[i * width + r];
        }
        attention_finish_row(job, &t->rows[r], spare, t->all.total[r]);
    }
}

/* Notes the mask's reach for each row, and gives the longest. */
static int64_t survey_mask(const attention *a, const tile *t, int64_t first, int64_t count,
                           attention_reach *reaches) {
    int64_t longest = 0;
    for (int64_t r = 0; r < t->row_count; r++) {
        bool is_repeated =
            r > 0 && cpu_row(a->mask, t->rows[r].at) == cpu_row(a->mask, t->rows[r - 1].at);
        reaches[r] =
            is_repeated ? reaches[r - 1] : attention_mask_reach(a, &t->rows[r], first, count);
        longest = cpu_max(longest, reaches[r].count);
    }
    return longest;
}

static void apply_mask(const attention *a, const tile *t, int64_t first, int64_t count,
                       const tiled_space *space) {
    int64_t width = a->kernels->attention.tile_rows;
    for (int64_t r = 0; r < t->row_count; r++) {
        attention_reach reach = space->reaches[r];
        if (!reach.is_clear) {
            attention_load_mask(a, &t->rows[r], first, reach.count, space->mask);
            for (int64_t key = 0; key < reach.count; key++) {
                space->scores[key * width + r] += space->mask[key];
            }
        }
        for (int64_t key = reach.count; key < count; key++) {
            space->scores[key * width + r] = -INFINITY;
        }
    }
}

static void adjust_scores(const attention *a, const tile *t, int64_t first, int64_t count,
                          const tiled_space *space) {
    int64_t width = a->kernels->attention.tile_rows;
    float *scores = space->scores;
    if (a->params->softcap != 0) {
        a->kernels->soft_cap(scores, a->params->softcap, count * width);
    }
    if (a->mask) {
        apply_mask(a, t, first, count, space);
    }
    if (t->rows[0].end >= first + count && t->rows[t->row_count - 1].first <= first) {
        return;
    }
    for (int64_t r = 0; r < t->row_count; r++) {
        for (int64_t key = 0; key < cpu_min(t->rows[r].first - first, count); key++) {
            scores[key * width + r] = -INFINITY;
        }
        for (int64_t key = cpu_max(t->rows[r].end - first, 0); key < count; key++) {
            scores[key * width + r] = -INFINITY;
        }
    }
}

static void attend_chunk(const attention *a, const tile *t, const attention_span *span,
                         int64_t count, const cpu_cells *keys, const cpu_cells *values,
                         const tiled_space *space) {
    const cpu_attention_kernels *kernels = &a->kernels->attention;
    kernels->score_tile(&(cpu_tile_product){space->scores, t->queries, (const float *)keys->first,
                                            keys->stride / sizeof(float), 1, keys->length, count,
                                            false});
    adjust_scores(a, t, span->first, count, space);
    attention_hide_holes(a, span, count, space->scores, kernels->tile_rows);
    kernels->soften_tile(space->scores, count, &space->part);
    for (int64_t key = 0; key < count; key += WEIGHED_KEYS) {
        kernels->multiply(&(cpu_tile_product){
            space->part.sums, space->scores + key * kernels->tile_rows,
            (const float *)cpu_cell(values, key), 1, values->stride / sizeof(float),
            cpu_min(WEIGHED_KEYS, count - key), values->length, key > 0});
    }
    kernels->merge_tile(&t->all, &space->part, values->length);
}

static cpu_cells load_cells(const attention *a, const tenon_operand *cache,
                            const attention_span *span, float *spare) {
    return attention_decode_cells(a, cache, attention_cells(a, cache, span, 0), cache->shape[0],
                                  spare);
}

static void attend(const attention *a, int64_t lane, int64_t tile_count, const tiled_space *space) {
    const tile *last = &space->tiles[tile_count - 1];
    int64_t start = space->tiles[0].rows[0].first, end = last->rows[last->row_count - 1].end;
    for (int64_t first = start - start % CHUNK_KEYS; first < end; first += CHUNK_KEYS) {
        cpu_cells keys = {0}, values = {0};
        attention_span span;
        attention_locate(a, lane, first, cpu_min(CHUNK_KEYS, end - first), &span);
        for (const tile *t = space->tiles; t <= last && span.count > 0; t++) {
            int64_t count = cpu_min(CHUNK_KEYS, t->rows[t->row_count - 1].end - first);
            if (a->mask && count > 0) {
                count = survey_mask(a, t, first, count, space->reaches);
            }
            if (count <= 0 || first + count <= t->rows[0].first) {
                continue;
            }
            if (!keys.first) {
                keys = load_cells(a, a->k, &span, space->keys);
                values = load_cells(a, a->v, &span, space->values);
            }
            attend_chunk(a, t, &span, count, &keys, &values, space);
        }
    }
}

static int64_t lane_tiles(const attention *a) {
    return cpu_divide_up(a->rows, a->kernels->attention.tile_rows);
}

static int64_t task_tiles(const cpu_job *job) {
    const attention *a = job->state;
    return cpu_min(TASK_TILES, cpu_divide_up(lane_tiles(a) * a->lanes, 4LL * job->launch->threads));
}

static void run_tasks(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const attention *a = job->state;
    tiled_space space = carve(&(cpu_carver){scratch, 0}, a);
    int64_t step = task_tiles(job), lane_tasks = cpu_divide_up(lane_tiles(a), step);
    for (int64_t task = begin; task < end; task++) {
        /* A lane's late queries see the most keys, so they go first. */
        int64_t lane = task / lane_tasks, first_tile = (lane_tasks - 1 - task % lane_tasks) * step;
        int64_t count = cpu_min(step, lane_tiles(a) - first_tile);
        for (int64_t i = 0; i < count; i++) {
            start_tile(a, &space.tiles[i], lane, (first_tile + i) * a->kernels->attention.tile_rows,
                       space.row);
        }
        attend(a, lane, count, &space);
        for (int64_t i = 0; i < count; i++) {
            finish_tile(job, &space.tiles[i], space.row);
        }
    }
}

void attention_tiled_run(cpu_job *job) {
    const attention *a = job->state;
    cpu_for_each(job, a->lanes * cpu_divide_up(lane_tiles(a), task_tiles(job)), run_tasks);
}

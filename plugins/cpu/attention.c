#include "attention.h"

#include "ops.h"

#include <float.h>
#include <math.h>

int64_t attention_length(const attention *a, int64_t lane) {
    return a->lengths
               ? cpu_index(a->lengths, tenon_row_at(a->lengths, 0, 0, 0), lane / a->k->shape[2])
               : a->length;
}

attention_row attention_row_of(const attention *a, int64_t lane, int64_t row) {
    int64_t key_heads = a->k->shape[2];
    attention_row r = {
        {row / a->group, lane % key_heads * a->group + row % a->group, lane / key_heads},
        0,
        attention_length(a, lane)};
    if (a->params->flags & TENON_ATTENTION_CAUSAL) {
        r.end = cpu_max(r.end - a->q->shape[1] + r.at.i1 + 1, 0);
        r.first = a->params->window ? cpu_max(r.end - a->params->window, 0) : 0;
    }
    return r;
}

void attention_load_query(const attention *a, const attention_row *row, float *to) {
    int64_t length = a->q->shape[0];
    a->kernels->rescale(to, cpu_load(a->kernels, a->q, cpu_row(a->q, row->at), 0, length, to), 0,
                        a->params->scale, length);
}

void attention_start_row(const attention *a, const attention_row *row, float *peak, float *total) {
    *peak = -FLT_MAX;
    *total = 0;
    if (a->sinks) {
        float sink;
        cpu_decode(a->kernels, a->sinks, tenon_row_at(a->sinks, 0, 0, 0), row->at.i2, 1, &sink);
        *peak = fmaxf(sink, -FLT_MAX);
        *total = expf(sink - *peak);
    }
}

void attention_finish_row(cpu_job *job, const attention_row *row, float *sums, float total) {
    const attention *a = job->state;
    char *to = cpu_row(a->out, row->at);
    float *values = cpu_target(a->out, to, 0, sums);
    a->kernels->rescale(values, sums, 0, total == 0 ? 0 : 1 / total, a->out->shape[0]);
    cpu_store(job, a->out, to, 0, a->out->shape[0], values);
}

void attention_load_mask(const attention *a, const attention_row *row, int64_t first, int64_t count,
                         float *to) {
    cpu_decode(a->kernels, a->mask, cpu_row(a->mask, row->at), first, count, to);
    if (a->params->max_bias != 0) {
        float slope = cpu_alibi_slope(a->params->max_bias, row->at.i2, a->q->shape[2]);
        a->kernels->rescale(to, to, 0, slope, count);
    }
}

static uint32_t bits_of(uint32_t type, const char *cell) {
    uint32_t wide;
    uint16_t narrow;
    if (type == TENON_TYPE_F32) {
        memcpy(&wide, cell, sizeof wide);
        return wide;
    }
    memcpy(&narrow, cell, sizeof narrow);
    return narrow;
}

static bool is_hidden(uint32_t type, const char *cell) {
    uint32_t narrow_infinity = type == TENON_TYPE_F16 ? 0xfc00 : 0xff80;
    return bits_of(type, cell) == (type == TENON_TYPE_F32 ? 0xff800000 : narrow_infinity);
}

attention_reach attention_mask_reach(const attention *a, const attention_row *row, int64_t first,
                                     int64_t count) {
    if (!tenon_has_dense_rows(a->mask)) {
        return (attention_reach){count, false};
    }
    int64_t size = a->mask->type == TENON_TYPE_F32 ? 4 : 2;
    const char *first_cell = (const char *)cpu_row(a->mask, row->at) + first * size;
    bool is_even = memcmp(first_cell, first_cell + size, (count - 1) * size) == 0;
    if (is_even && is_hidden(a->mask->type, first_cell)) {
        return (attention_reach){0, true};
    }
    while (is_hidden(a->mask->type, first_cell + (count - 1) * size)) {
        count--;
    }
    is_even = is_even || memcmp(first_cell, first_cell + size, (count - 1) * size) == 0;
    return (attention_reach){count, is_even && bits_of(a->mask->type, first_cell) == 0};
}

static const char *entries_of(const attention *a, int64_t lane) {
    return tenon_row_at(a->table, lane / a->k->shape[2], 0, 0);
}

void attention_locate(const attention *a, int64_t lane, int64_t first, int64_t count,
                      attention_span *span) {
    span->lane = lane;
    span->first = first;
    span->count = count;
    span->has_holes = false;
    if (!a->table) {
        return;
    }
    const char *entries = entries_of(a, lane);
    int64_t known = count ? cpu_min(count + CPU_CELLS_AHEAD, attention_length(a, lane) - first) : 0;
    int32_t shown = -1;
    for (int64_t i = 0; i < count && shown < 0; i++) {
        shown = (int32_t)cpu_index(a->table, entries, first + i);
    }
    span->count = shown < 0 ? 0 : count;
    for (int64_t i = 0; i < count + CPU_CELLS_AHEAD; i++) {
        int32_t row = i < known ? (int32_t)cpu_index(a->table, entries, first + i) : shown;
        span->has_holes |= row < 0 && i < count;
        span->rows[i] = row < 0 ? shown : row;
    }
}

void attention_hide_holes(const attention *a, const attention_span *span, int64_t count,
                          float *scores, int64_t width) {
    for (int64_t i = 0; span->has_holes && i < count; i++) {
        if (cpu_index(a->table, entries_of(a, span->lane), span->first + i) < 0) {
            cpu_set_floats(scores + i * width, -INFINITY, width);
        }
    }
}

cpu_cells attention_cells(const attention *a, const tenon_operand *cache,
                          const attention_span *span, int64_t start) {
    int64_t batch = span->lane / cache->shape[2] / (a->q->shape[3] / cache->shape[3]);
    return (cpu_cells){tenon_row_at(cache, a->table ? 0 : span->first + start,
                                    span->lane % cache->shape[2], batch),
                       cache->strides[1], span->count - start, cache->shape[0],
                       a->table ? span->rows + start : NULL};
}

static void decode_transposed(const attention *a, const tenon_operand *cache,
                              const cpu_cells *cells, int64_t length, float *to) {
    enum { LINES = 16 };
    float lines[LINES][ATTENTION_MOST_CELLS];
    for (int64_t first = 0; first < length; first += LINES) {
        int64_t count = cpu_min(LINES, length - first);
        for (int64_t i = 0; i < count; i++) {
            if (first + i < cells->length) {
                a->kernels->codecs[cache->type].decode(
                    lines[i], cells->first + (first + i) * cache->strides[0], cells->count);
            } else {
                memset(lines[i], 0, sizeof lines[i]);
            }
        }
        a->kernels->transpose((char *)(to + first), length * sizeof(float), (char *)lines,
                              sizeof lines[0], count, cells->count, sizeof(float));
    }
}

cpu_cells attention_decode_cells(const attention *a, const tenon_operand *cache, cpu_cells cells,
                                 int64_t length, float *spare) {
    bool is_whole = length == cells.length && tenon_has_dense_rows(cache) && !cells.rows;
    if (is_whole && cache->type == TENON_TYPE_F32) {
        return cells;
    }
    if (is_whole && cache->strides[1] == tenon_row_bytes(cache->type, length)) {
        a->kernels->codecs[cache->type].decode(spare, cells.first, cells.count * length);
    } else if (attention_is_transposed(a, cache)) {
        decode_transposed(a, cache, &cells, length, spare);
    } else {
        for (int64_t i = 0; i < cells.count; i++) {
            float *to = spare + i * length;
            cpu_decode(a->kernels, cache, cpu_cell(&cells, i), 0, cells.length, to);
            memset(to + cells.length, 0, (length - cells.length) * sizeof(float));
        }
    }
    return (cpu_cells){(const char *)spare, length * sizeof(float), cells.count, length, NULL};
}

static attention describe(const cpu_kernels *kernels, const tenon_node *node) {
    const tenon_operand *const *in = node->inputs;
    int64_t group = in[0]->shape[2] / in[1]->shape[2];
    bool is_paged = node->op == TENON_OP_PAGED_ATTENTION;
    int64_t cells = is_paged ? in[5]->shape[0] : in[1]->shape[1];
    return (attention){
        .kernels = kernels,
        .params = node->params,
        .q = in[0],
        .k = in[1],
        .v = in[2],
        .mask = in[3],
        .sinks = in[4],
        .out = node->output,
        .table = is_paged ? in[5] : NULL,
        .lengths = is_paged ? in[6] : NULL,
        .cells = cells,
        .length = cells,
        .group = group,
        .lanes = in[1]->shape[2] * in[0]->shape[3],
        .rows = in[0]->shape[1] * group,
    };
}

/* Few tiles over a long cache would leave most cores idle. */
static bool is_tiled(const attention *a) {
    enum { LONG_CACHE = 1024, MOST_SPLIT_ROWS = 64, FEW_TILES = 8 };
    int64_t tile_rows = a->kernels->attention.tile_rows;
    bool is_narrow =
        a->cells >= LONG_CACHE && a->rows <= MOST_SPLIT_ROWS &&
        (a->q->shape[1] == 1 || a->lanes * cpu_divide_up(a->rows, tile_rows) < FEW_TILES);
    return a->rows >= tile_rows && !is_narrow;
}

static const char *query(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    attention a = describe(&device->kernels, node);
    if (a.q->shape[0] == 0) {
        return "the head size is 0";
    }
    (is_tiled(&a) ? attention_tiled_reserve : attention_split_reserve)(&a, bid);
    double scores = (double)tenon_rows(a.q) * (double)a.length;
    bid->nanoseconds = cpu_estimate(device, node, scores * (double)(a.k->shape[0] + a.v->shape[0]));
    cpu_state_precision(bid, true);
    return NULL;
}

/* Whether a paged cache's lengths and rows are in range. Sets the longest length. */
static bool check_table(attention *a) {
    int64_t longest = 0, last_row = -1;
    for (int64_t lane = 0; lane < a->lanes; lane += a->k->shape[2]) {
        int64_t length = attention_length(a, lane);
        if (length < 0 || length > a->cells) {
            return false;
        }
        const char *entries = entries_of(a, lane);
        for (int64_t i = 0; i < length; i++) {
            last_row = cpu_max(last_row, cpu_index(a->table, entries, i));
        }
        longest = cpu_max(longest, length);
    }
    a->length = longest;
    return last_row < a->k->shape[1];
}

static void run(cpu_job *job) {
    attention a = describe(job->kernels, job->node);
    if (a.params->flags & TENON_ATTENTION_VALID_LENGTH) {
        a.length = job->launch->valid_length;
    }
    if (a.table && !check_table(&a)) {
        job->status = TENON_OUT_OF_RANGE;
        return;
    }
    job->state = &a;
    (is_tiled(&a) ? attention_tiled_run : attention_split_run)(job);
    job->state = NULL;
}

const cpu_op cpu_attention = {query, run};

/* Attention's products and its softmax. */
#ifndef CPU_VECTOR_ATTENTION_KERNELS_H
#define CPU_VECTOR_ATTENTION_KERNELS_H

#include "float_matmul.h"
#include "softmax_parts.h"

INLINE void product_tile(const void *argument, int64_t first, int columns,
                         UNUSED const void *kind) {
    const cpu_tile_product *p = argument;
    const float *x = p->x + first * p->column_step;
    float_tile tile;
    float *sums = p->sums + first * TILE_ROWS;
    clear_tile(tile, columns);
    if (p->accumulate) {
        UNROLLED for (int64_t i = 0; i < (int64_t)columns * TILE_VECTORS; i++) {
            tile[i / TILE_VECTORS][i % TILE_VECTORS] = load(sums + i * LANES);
        }
    }
    if (p->column_step == 1) { /* constant offsets leave the address registers free */
        accumulate_tile(tile, columns, p->panel, x, 1, p->depth_step, p->depth, multiply_add_at);
    } else {
        accumulate_tile(tile, columns, p->panel, x, p->column_step, p->depth_step, p->depth,
                        multiply_add_at);
    }
    write_tile(tile, columns, sums, TILE_ROWS, false);
}

INLINE void for_tile_columns(const cpu_tile_product *p, int64_t first, tile_function *function) {
    for (; first + FLOAT_COLUMNS <= p->column_count; first += FLOAT_COLUMNS) {
        function(p, first, FLOAT_COLUMNS, NULL);
    }
    narrow_tile(p, first, p->column_count - first, FLOAT_COLUMNS, function, NULL);
}

static void multiply_tile(const cpu_tile_product *p) {
    for_tile_columns(p, 0, product_tile);
}

/* Term `k` of a lane's chain. The first starts it. */
INLINE void add_term(float_tile tile, int columns, const float *panel, const float *x,
                     size_t column_step, int64_t k, bool is_first) {
    UNROLLED for (int c = 0; c < columns; c++) {
        const float *value = &x[c * column_step + k * LANES];
        UNROLLED for (int64_t v = 0; v < TILE_VECTORS; v++) {
            vfloat queries = load(panel + k * TILE_ROWS + v * LANES);
            tile[c][v] = is_first ? queries * *value : multiply_add_at(queries, value, tile[c][v]);
        }
    }
}

/* A chain for each lane of score_rows, joined in the tree that `fold` makes. Chains are short, so
 * the usual heads get code with no loop in one. `head` points to that length, or is null. */
INLINE void score_columns(const void *argument, int64_t first, int columns, const void *head) {
    const cpu_tile_product *p = argument;
    const int64_t depth = head ? *(const int *)head : p->depth, room = (depth + LANES - 1) / LANES;
    const size_t column_step = head ? (size_t)depth : p->column_step;
    const float *panel = p->panel, *x = p->x + first * column_step;
    float waiting[LANE_LEVELS][FLOAT_COLUMNS * TILE_ROWS];
    _Pragma("GCC unroll 1") for (int lane = 0; lane < LANES;
                                 lane++, panel += room * TILE_ROWS, x++) {
        float_tile tile;
        clear_tile(tile, columns);
        if (head) {
            UNROLLED for (int64_t k = 0; k < room; k++) {
                add_term(tile, columns, panel, x, column_step, k, k == 0);
            }
        } else {
            accumulate_tile(tile, columns, panel, x, column_step, LANES,
                            (int64_t)((uint64_t)(depth - lane + LANES - 1) / LANES),
                            multiply_add_at);
        }
        const int levels = __builtin_ctz(~(unsigned)lane);
        _Pragma("GCC unroll 1") for (int level = 0; level < levels; level++) {
            UNROLLED for (int64_t i = 0; i < (int64_t)columns * TILE_VECTORS; i++) {
                tile[i / TILE_VECTORS][i % TILE_VECTORS] += load(waiting[level] + i * LANES);
            }
        }
        write_tile(tile, columns,
                   levels < LANE_LEVELS ? waiting[levels] : p->sums + first * TILE_ROWS, TILE_ROWS,
                   false);
    }
}

static void score_tile(const cpu_tile_product *p) {
    static const int heads[] = {64, 80, 96, 128};
    int64_t first = 0;
    UNROLLED for (size_t i = 0; i < sizeof heads / sizeof *heads; i++) {
        for (; p->depth == heads[i] && p->column_step == (size_t)heads[i] &&
               first + FLOAT_COLUMNS <= p->column_count;
             first += FLOAT_COLUMNS) {
            score_columns(p, first, FLOAT_COLUMNS, &heads[i]);
        }
    }
    for_tile_columns(p, first, score_columns);
}

static void add_rectified(float *to, const float *sums, const float *weights, int64_t columns) {
    vfloat totals[TILE_VECTORS];
    memcpy(totals, to, sizeof totals);
    for (int64_t c = 0; c < columns; c++, sums += TILE_ROWS) {
        UNROLLED for (int64_t v = 0; v < TILE_VECTORS; v++) {
            totals[v] =
                multiply_add_at(larger(splat(0), load(sums + v * LANES)), weights + c, totals[v]);
        }
    }
    memcpy(to, totals, sizeof totals);
}

/* A few queries share each decoded cell. Cells are taken in batches that stay in the cache. */
enum { QUERY_ROWS = 4, CELL_BATCH = 16, CELL_VECTORS = 2 };

typedef struct cell_call {
    float *to;
    const float *from;
    size_t stride;
    cpu_cells cells; /* one batch */
    row_reader *read;
    bool is_paged;
} cell_call;

INLINE const char *cell_at(const cell_call *call, int64_t key) {
    return call->cells.first + (call->is_paged ? call->cells.rows[key] : key) * call->cells.stride;
}

/* Fetches a later cell, as far as an f16 one reaches. The address may be past the cache. */
INLINE void prefetch_cell(const cell_call *call, int64_t key, const char *cell) {
    const cpu_cells *cells = &call->cells;
    const char *later = call->is_paged ? cell_at(call, key + CPU_CELLS_AHEAD)
                                       : cell + cells->stride * CPU_CELLS_AHEAD;
    size_t bytes =
        cells->stride < 2 * (size_t)cells->length ? cells->stride : 2 * (size_t)cells->length;
    for (size_t at = 0; at < bytes; at += LINE_BYTES) {
        __builtin_prefetch(later + at, 0, 2);
    }
}

INLINE void score_rows(const void *argument, int64_t first, int rows, UNUSED const void *kind) {
    const cell_call *call = argument;
    const cpu_cells *keys = &call->cells;
    const float *queries = call->from + first * keys->length;
    vint dots[QUERY_ROWS][CELL_BATCH];
    for (int64_t key = 0; key < CELL_BATCH; key += 2) {
        /* Past the last key, it is read again. */
        int64_t last = keys->count - 1;
        const int64_t pair[2] = {key < last ? key : last, key + 1 < last ? key + 1 : last};
        const char *cells[2] = {cell_at(call, pair[0]), cell_at(call, pair[1])};
        if (first == 0) {
            prefetch_cell(call, pair[0], cells[0]);
            prefetch_cell(call, pair[1], cells[1]);
        }
        vfloat sums[QUERY_ROWS][2] = {{{0}}};
        for (int64_t i = 0; i < keys->length; i += LANES) {
            vfloat a = call->read(cells[0], i), b = call->read(cells[1], i);
            UNROLLED for (int r = 0; r < rows; r++) {
                vfloat query = load(queries + r * keys->length + i);
                sums[r][0] = multiply_add(a, query, sums[r][0]);
                sums[r][1] = multiply_add(b, query, sums[r][1]);
            }
        }
        UNROLLED for (int r = 0; r < rows; r++) {
            dots[r][key] = (vint)sums[r][0];
            dots[r][key + 1] = (vint)sums[r][1];
        }
    }
    _Pragma("GCC unroll 1") for (int r = 0; r < rows; r++) {
        fold(dots[r], CELL_BATCH, LANE_LEVELS, add_as_floats);
        memcpy(call->to + (first + r) * call->stride, dots[r], CELL_BATCH * sizeof(float));
    }
}

INLINE void weigh_vectors(const cell_call *call, int64_t first, int rows, int64_t start,
                          int vectors) {
    const cpu_cells *values = &call->cells;
    float *to = call->to + first * values->length + start;
    vfloat sums[QUERY_ROWS][CELL_VECTORS];
    UNROLLED for (int r = 0; r < rows; r++) {
        UNROLLED for (int64_t v = 0; v < vectors; v++) {
            sums[r][v] = load(to + r * values->length + v * LANES);
        }
    }
    for (int64_t key = 0; key < values->count; key++) {
        const char *cell = cell_at(call, key);
        if (first == 0 && start == 0) {
            prefetch_cell(call, key, cell);
        }
        UNROLLED for (int64_t v = 0; v < vectors; v++) {
            vfloat value = call->read(cell, start + v * LANES);
            UNROLLED for (int r = 0; r < rows; r++) {
                const float *weight = &call->from[(first + r) * call->stride + key];
                sums[r][v] = multiply_add_at(value, weight, sums[r][v]);
            }
        }
    }
    UNROLLED for (int r = 0; r < rows; r++) {
        UNROLLED for (int64_t v = 0; v < vectors; v++) {
            store(to + r * values->length + v * LANES, sums[r][v]);
        }
    }
}

INLINE void weigh_rows(const void *argument, int64_t first, int rows, UNUSED const void *kind) {
    enum { STEP = CELL_VECTORS * LANES };
    const cell_call *call = argument;
    int64_t start = 0;
    for (; start + STEP <= call->cells.length; start += STEP) {
        weigh_vectors(call, first, rows, start, CELL_VECTORS);
    }
    if (start < call->cells.length) {
        weigh_vectors(call, first, rows, start, 1);
    }
}

/* `scoring` says which of the call's arrays is indexed by key. */
INLINE void for_cell_batches(cell_call call, int64_t rows, bool scoring, tile_function *function) {
    for (int64_t left = call.cells.count; left > 0; left -= CELL_BATCH) {
        call.cells.count = left < CELL_BATCH ? left : CELL_BATCH;
        int64_t first = 0;
        for (; first + QUERY_ROWS <= rows; first += QUERY_ROWS) {
            function(&call, first, QUERY_ROWS, NULL);
        }
        narrow_tile(&call, first, rows - first, QUERY_ROWS, function, NULL);
        if (call.is_paged) {
            call.cells.rows += CELL_BATCH;
        } else {
            call.cells.first += CELL_BATCH * call.cells.stride;
        }
        call.to += scoring ? CELL_BATCH : 0;
        call.from += scoring ? 0 : CELL_BATCH;
    }
}

/* Paged cells get functions of their own. A test for each cell, or both loops in one function, adds
 * a third to the instructions. */
#define CELL_KERNELS(name, read, is_paged)                                                         \
    static void score_##name(float *to, size_t stride, const float *from, int64_t rows,            \
                             const cpu_cells *k) {                                                 \
        for_cell_batches((cell_call){to, from, stride, *k, read, is_paged}, rows, true,            \
                         score_rows);                                                              \
    }                                                                                              \
    static void weigh_##name(float *to, const float *from, size_t stride, int64_t rows,            \
                             const cpu_cells *v) {                                                 \
        for_cell_batches((cell_call){to, from, stride, *v, read, is_paged}, rows, false,           \
                         weigh_rows);                                                              \
    }

CELL_KERNELS(f32, read_f32, false)
CELL_KERNELS(f16, read_f16, false)
CELL_KERNELS(q8_0, read_q8_0, false)
CELL_KERNELS(q4_0, read_q4_0, false)
CELL_KERNELS(paged_f32, read_f32, true)
CELL_KERNELS(paged_f16, read_f16, true)
CELL_KERNELS(paged_q8_0, read_q8_0, true)
CELL_KERNELS(paged_q4_0, read_q4_0, true)

static void install_attention(cpu_kernels *kernels) {
    kernels->attention = (cpu_attention_kernels){
        .lanes = LANES,
        .tile_rows = TILE_ROWS,
        .multiply = multiply_tile,
        .score_tile = score_tile,
        .soften_tile = soften_tile,
        .soften_row = soften_row,
        .merge_tile = merge_tile,
        .merge_row = merge_row,
        .add_rectified = add_rectified,
        .cells[TENON_TYPE_F32] = {score_f32, weigh_f32},
        .cells[TENON_TYPE_F16] = {score_f16, weigh_f16},
        .cells[TENON_TYPE_Q8_0] = {score_q8_0, weigh_q8_0},
        .cells[TENON_TYPE_Q4_0] = {score_q4_0, weigh_q4_0},
        .paged_cells[TENON_TYPE_F32] = {score_paged_f32, weigh_paged_f32},
        .paged_cells[TENON_TYPE_F16] = {score_paged_f16, weigh_paged_f16},
        .paged_cells[TENON_TYPE_Q8_0] = {score_paged_q8_0, weigh_paged_q8_0},
        .paged_cells[TENON_TYPE_Q4_0] = {score_paged_q4_0, weigh_paged_q4_0},
    };
}

#endif

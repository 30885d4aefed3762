/* Attention's products for a few queries, with the cache read where it is. */
#ifndef CPU_VECTOR_CELL_KERNELS_H
#define CPU_VECTOR_CELL_KERNELS_H

#include "codecs.h"
#include "streams.h"

/* A few queries share each decoded cell. Cells are taken in batches that stay in the cache. */
enum { QUERY_ROWS = 4, CELL_BATCH = LANES > 16 ? 32 : 16, CELL_VECTORS = LANES > 16 ? 1 : 2 };

/* Cells are read by so many values, which share the decoding of a block's scale. */
enum { CELL_BLOCK = 32 };

/* Unrolled further, the narrowest vectors run out of registers. */
enum { SCORED_VECTORS = LANES == 4 ? 2 : 4 };

typedef struct cell_call {
    float *to;
    const float *from;
    size_t stride;
    cpu_cells cells; /* one batch */
    row_reader *read;
    int block_bytes;
    bool is_paged;
} cell_call;

INLINE const char *cell_at(const cell_call *call, int64_t key) {
    return call->cells.first + (call->is_paged ? call->cells.rows[key] : key) * call->cells.stride;
}

/* Fetches a block of a later cell. The address may be past the cache. */
INLINE void prefetch_block(const cell_call *call, int64_t key, const char *block) {
    const ptrdiff_t later = call->is_paged
                                ? cell_at(call, key + CPU_CELLS_AHEAD) - cell_at(call, key)
                                : (ptrdiff_t)call->cells.stride * CPU_CELLS_AHEAD;
    UNROLLED for (int at = 0; at < call->block_bytes; at += LINE_BYTES) {
        __builtin_prefetch(block + later + at, 0, 2);
    }
}

/* Of two keys, from value `start` of their blocks. */
INLINE void add_scores(vfloat sums[QUERY_ROWS][2], const cell_call *call,
                       const char *const blocks[2], const float *queries, int rows, int64_t start) {
    vfloat a = call->read(blocks[0], start), b = call->read(blocks[1], start);
    UNROLLED for (int r = 0; r < rows; r++) {
        vfloat query =
            (vfloat)in_order(load_int(queries + r * call->cells.length + start)); /* loaded once */
        sums[r][0] = multiply_add(a, query, sums[r][0]);
        sums[r][1] = multiply_add(b, query, sums[r][1]);
    }
}

INLINE void score_rows(const void *argument, int64_t first, int rows, UNUSED const void *kind) {
    const cell_call *call = argument;
    const cpu_cells *keys = &call->cells;
    vint dots[QUERY_ROWS][CELL_BATCH];
    for (int64_t key = 0; key < CELL_BATCH; key += 2) {
        /* Past the last key, it is read again. */
        int64_t last = keys->count - 1, left = keys->length;
        const int64_t pair[2] = {key < last ? key : last, key + 1 < last ? key + 1 : last};
        const char *blocks[2] = {cell_at(call, pair[0]), cell_at(call, pair[1])};
        const float *queries = call->from + first * keys->length;
        vfloat sums[QUERY_ROWS][2] = {{{0}}};
        _Pragma("GCC unroll 1") for (; left >= CELL_BLOCK;
                                     left -= CELL_BLOCK, queries += CELL_BLOCK) {
            _Pragma("GCC unroll SCORED_VECTORS") for (int64_t i = 0; i < CELL_BLOCK; i += LANES) {
                add_scores(sums, call, blocks, queries, rows, i);
            }
            UNROLLED for (int i = 0; i < 2; i++) {
                prefetch_block(call, pair[i], blocks[i]);
                blocks[i] += call->block_bytes;
            }
        }
        const int64_t rest =
            call->block_bytes >= 2 * CELL_BLOCK ? left : 0; /* only floats have any */
        _Pragma("GCC unroll 1") for (int64_t i = 0; i < rest; i += LANES) {
            add_scores(sums, call, blocks, queries, rows, i);
        }
        UNROLLED for (int r = 0; r < rows; r++) {
            dots[r][key] = (vint)sums[r][0];
            dots[r][key + 1] = (vint)sums[r][1];
        }
    }
    _Pragma("GCC unroll 1") for (int r = 0; r < rows; r++) {
        UNROLLED for (int key = 0; key < CELL_BATCH; key += LANES) {
            store(call->to + (first + r) * call->stride + key, sum_each(&dots[r][key]));
        }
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
    const size_t offset = (size_t)start / CELL_BLOCK * call->block_bytes;
    const int64_t within = start & (CELL_BLOCK - vectors * LANES);
    for (int64_t key = 0; key < values->count; key++) {
        const char *block = cell_at(call, key) + offset;
        prefetch_block(call, key, block);
        UNROLLED for (int64_t v = 0; v < vectors; v++) {
            vfloat value = call->read(block, within + v * LANES);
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
#define CELL_KERNELS(name, read, bytes, is_paged)                                                  \
    static void IN_TIER(score_##name)(float *to, size_t stride, const float *from, int64_t rows,   \
                                      const cpu_cells *k) {                                        \
        for_cell_batches((cell_call){to, from, stride, *k, read, bytes, is_paged}, rows, true,     \
                         score_rows);                                                              \
    }                                                                                              \
    static void IN_TIER(weigh_##name)(float *to, const float *from, size_t stride, int64_t rows,   \
                                      const cpu_cells *v) {                                        \
        for_cell_batches((cell_call){to, from, stride, *v, read, bytes, is_paged}, rows, false,    \
                         weigh_rows);                                                              \
    }

CELL_KERNELS(f32, read_f32, 4 * CELL_BLOCK, false)
CELL_KERNELS(f16, read_f16, 2 * CELL_BLOCK, false)
CELL_KERNELS(q8_0, read_q8_0, sizeof(struct block_q8_0), false)
CELL_KERNELS(q4_0, read_q4_0, sizeof(struct block_q4_0), false)
CELL_KERNELS(paged_f32, read_f32, 4 * CELL_BLOCK, true)
CELL_KERNELS(paged_f16, read_f16, 2 * CELL_BLOCK, true)
CELL_KERNELS(paged_q8_0, read_q8_0, sizeof(struct block_q8_0), true)
CELL_KERNELS(paged_q4_0, read_q4_0, sizeof(struct block_q4_0), true)

#endif

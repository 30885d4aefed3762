/* Attention's products and its softmax. */
#ifndef CPU_VECTOR_ATTENTION_KERNELS_H
#define CPU_VECTOR_ATTENTION_KERNELS_H

#include "cell_kernels.h"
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

static void IN_TIER(multiply_tile)(const cpu_tile_product *p) {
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

static void IN_TIER(score_tile)(const cpu_tile_product *p) {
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

static void IN_TIER(add_rectified)(float *to, const float *sums, const float *weights,
                                   int64_t columns) {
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

static void install_attention(cpu_kernels *kernels) {
    kernels->attention = (cpu_attention_kernels){
        .lanes = LANES,
        .tile_rows = TILE_ROWS,
        .multiply = IN_TIER(multiply_tile),
        .score_tile = IN_TIER(score_tile),
        .soften_tile = IN_TIER(soften_tile),
        .soften_row = IN_TIER(soften_row),
        .merge_tile = IN_TIER(merge_tile),
        .merge_row = IN_TIER(merge_row),
        .add_rectified = IN_TIER(add_rectified),
        .cells[TENON_TYPE_F32] = {IN_TIER(score_f32), IN_TIER(weigh_f32)},
        .cells[TENON_TYPE_F16] = {IN_TIER(score_f16), IN_TIER(weigh_f16)},
        .cells[TENON_TYPE_Q8_0] = {IN_TIER(score_q8_0), IN_TIER(weigh_q8_0)},
        .cells[TENON_TYPE_Q4_0] = {IN_TIER(score_q4_0), IN_TIER(weigh_q4_0)},
        .paged_cells[TENON_TYPE_F32] = {IN_TIER(score_paged_f32), IN_TIER(weigh_paged_f32)},
        .paged_cells[TENON_TYPE_F16] = {IN_TIER(score_paged_f16), IN_TIER(weigh_paged_f16)},
        .paged_cells[TENON_TYPE_Q8_0] = {IN_TIER(score_paged_q8_0), IN_TIER(weigh_paged_q8_0)},
        .paged_cells[TENON_TYPE_Q4_0] = {IN_TIER(score_paged_q4_0), IN_TIER(weigh_paged_q4_0)},
    };
}

#endif

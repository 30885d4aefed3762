/* POWER10's outer products. An accumulator is a strip's rows by four columns. */
#define TIER mma
#define LANES 4
#define INTEGER_COLUMNS 8
#define FLOAT_COLUMNS 8
#define GEMV_STREAMS 2
#define DOT_IN_HALVES 0
#define WIDE_OFFSET 128
#define PANELS "lane_panels.h"
#define HAS_BYTE_SHIFTS
#define HAS_FROM_F16_BITS
#define HAS_FIND_PANEL_DOTS
#define KEEPS_GEMV true

#include "cpu/vector/integer_matmul.h"
#include "power9.h"

enum { UNIT_COLUMNS = 4, UNITS = INTEGER_COLUMNS / UNIT_COLUMNS };
_Static_assert(FLOAT_COLUMNS == INTEGER_COLUMNS, "both tiles have the same accumulators");

typedef __vector unsigned char operand;
typedef __vector_quad accumulators[UNITS][TILE_VECTORS];

INLINE int units_for(int columns) {
    return (columns + UNIT_COLUMNS - 1) / UNIT_COLUMNS;
}

INLINE void clear_accumulators(accumulators sums, int columns) {
    const int count = units_for(columns) * TILE_VECTORS;
    UNROLLED for (int i = 0; i < count; i++) {
        __builtin_mma_xxsetaccz(&sums[i / TILE_VECTORS][i % TILE_VECTORS]);
    }
}

INLINE void read_accumulators(tile_dots to, accumulators sums, int columns) {
    const int count = units_for(columns) * TILE_VECTORS;
    UNROLLED for (int i = 0; i < count; i++) {
        const int unit = i / TILE_VECTORS, v = i % TILE_VECTORS;
        vint rows[UNIT_COLUMNS];
        __builtin_mma_disassemble_acc(rows, &sums[unit][v]);
        UNROLLED for (int c = 0; c < UNIT_COLUMNS; c++) {
            to[unit * UNIT_COLUMNS + c][v] = rows[c];
        }
    }
}

/* words[k] gets word k of each of a unit's columns. The last column stands in for any after it. */
INLINE void load_across(vint words[4], const char *x, size_t stride, int unit, int columns) {
    vint own[UNIT_COLUMNS];
    UNROLLED for (int i = 0; i < UNIT_COLUMNS; i++) {
        const int c = unit * UNIT_COLUMNS + i;
        own[i] = load_int(x + (c < columns ? c : columns - 1) * stride);
    }
    vint early[2] = {vec_mergeh(own[0], own[2]), vec_mergeh(own[1], own[3])};
    vint late[2] = {vec_mergel(own[0], own[2]), vec_mergel(own[1], own[3])};
    words[0] = vec_mergeh(early[0], early[1]);
    words[1] = vec_mergel(early[0], early[1]);
    words[2] = vec_mergeh(late[0], late[1]);
    words[3] = vec_mergel(late[0], late[1]);
}

INLINE void find_panel_dots(tile_dots dots, const integer_tile *t, layout shape,
                            const block_reader *read, int g) {
    const int units = units_for(t->columns);
    accumulators sums;
    clear_accumulators(sums, t->columns);
    UNROLLED for (int at = 0; at < shape.group; at += VECTOR_BYTES) {
        const int first = g * shape.group + at;
        UNROLLED for (int unit = 0; unit < units; unit++) {
            vint quads[4];
            load_across(quads, (const char *)&t->x->codes[first], sizeof *t->x, unit, t->columns);
            UNROLLED for (int i = 0; i < 4 * TILE_VECTORS; i++) {
                const int q = i / TILE_VECTORS, v = i % TILE_VECTORS;
                vint codes = read->codes(t->blocks[v], g * (shape.group / 4) + at / 4 + q);
                __builtin_mma_xvi8ger4pp(&sums[unit][v], (operand)quads[q], (operand)codes);
            }
        }
    }
    read_accumulators(dots, sums, t->columns);
    UNROLLED for (int i = 0; i < t->columns * TILE_VECTORS; i++) {
        dots[i / TILE_VECTORS][i % TILE_VECTORS] +=
            shape.offset ? t->x[i / TILE_VECTORS].starts[g] : 0;
    }
}

#include "cpu/vector/float_tiles.h"
#include "cpu/vector/quantized.h"

/* Up to four steps along the rows. A span has room for the columns' words past them. */
INLINE void add_float_steps(accumulators sums, const float *panel, const char *x, int64_t steps,
                            int columns) {
    const int units = units_for(columns);
    UNROLLED for (int unit = 0; unit < units; unit++) {
        vint words[4];
        load_across(words, x, FLOAT_SPAN_BYTES, unit, columns);
        UNROLLED for (ptrdiff_t i = 0; i < (ptrdiff_t)4 * TILE_VECTORS; i++) {
            if (i / TILE_VECTORS < steps) {
                __builtin_mma_xvf32gerpp(&sums[unit][i % TILE_VECTORS],
                                         (operand)words[i / TILE_VECTORS],
                                         (operand)load(panel + i * LANES));
            }
        }
    }
}

INLINE const char *words_at(const cpu_gemm *call, int64_t column, size_t k) {
    return call->columns + k / FLOAT_SPAN * call->span_stride + column * FLOAT_SPAN_BYTES +
           k % FLOAT_SPAN * sizeof(float);
}

INLINE void outer_tile(const void *argument, int64_t first, int columns, UNUSED const void *kind) {
    const cpu_gemm *call = argument;
    const float *panel = call->panel;
    accumulators sums;
    clear_accumulators(sums, columns);
    int64_t k = 0;
    for (; k + 4 <= call->depth; k += 4) {
        add_float_steps(sums, panel + k * TILE_ROWS, words_at(call, first, k), 4, columns);
    }
    if (k < call->depth) {
        add_float_steps(sums, panel + k * TILE_ROWS, words_at(call, first, k), call->depth - k,
                        columns);
    }
    tile_dots bits;
    float_tile tile;
    read_accumulators(bits, sums, columns);
    UNROLLED for (int i = 0; i < columns * TILE_VECTORS; i++) {
        tile[i / TILE_VECTORS][i % TILE_VECTORS] = (vfloat)bits[i / TILE_VECTORS][i % TILE_VECTORS];
    }
    write_tile(tile, columns, call->sums + first * call->sums_stride, call->sums_stride, true);
}

static void IN_TIER(gemm_f32)(const cpu_gemm *call) {
    gemm_by_tiles(call, FLOAT_COLUMNS, outer_tile, NULL);
}

static void install(cpu_kernels *kernels) {
    install_quantized(kernels);
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        if (tenon_type_is_float(type)) {
            kernels->weights[type].gemm = IN_TIER(gemm_f32);
        }
    }
}

const cpu_tier cpu_mma = {.name = "mma", .install = install, .float_rate = 60};

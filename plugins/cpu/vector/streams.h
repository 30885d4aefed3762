/* Keeping memory busy: what the float and the integer matmul kernels share. */
#ifndef CPU_VECTOR_STREAMS_H
#define CPU_VECTOR_STREAMS_H

#include "primitives.h"

enum { FAR_BYTES = 4096, NEAR_BYTES = 1024, LINE_BYTES = 64 };

/* Fetches the lines that start in a range of bytes, some way after `base`; the address may be past
 * any array. Far ones go to the second-level cache, and near ones to the first. */
INLINE void prefetch_after(const char *base, int from, int to, bool is_near) {
    const int first = (from + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
    UNROLLED for (int line = first; line < to; line += LINE_BYTES) {
        if (is_near) {
            __builtin_prefetch(base + NEAR_BYTES + line, 0, 3);
        } else {
            __builtin_prefetch(base + FAR_BYTES + line, 0, 2);
        }
    }
}

/* For a machine with no prefetch instruction. A load must stay within the array. */
INLINE void load_ahead(const char *array, size_t bytes, size_t start, size_t length) {
    size_t end = start + length + NEAR_BYTES < bytes ? start + length + NEAR_BYTES : bytes;
    for (size_t line = start + NEAR_BYTES; line < end; line += LINE_BYTES) {
        (void)*(const volatile char *)(array + line);
    }
}

/* Adds the products of one strip's span, of `count` values, with the columns' spans. */
typedef void span_product(const cpu_gemv *call, float *sums, const char *strip, const char *columns,
                          int64_t count, const void *kind);

INLINE void gemv_by_spans(const cpu_gemv *given, uint32_t type, int64_t span_length,
                          span_product *multiply, const void *kind) {
    const cpu_gemv call = *given;
    int64_t strip_bytes = LANES * tenon_row_bytes(type, call.depth);
    int64_t step = LANES * tenon_row_bytes(type, span_length);
    int64_t run = (call.strip_count + GEMV_STREAMS - 1) / GEMV_STREAMS;
    for (int64_t first = 0; first < run; first++) {
        for (int64_t span = 0; span * span_length < call.depth; span++) {
            int64_t left = call.depth - span * span_length;
            for (int64_t strip = first; strip < call.strip_count; strip += run) {
                /* The processor follows a short block's loop by itself. */
                if (LOADS_AHEAD && tenon_type(type)->block_length == span_length) {
                    load_ahead(call.strips, call.strip_count * strip_bytes,
                               strip * strip_bytes + span * step, step);
                }
                multiply(&call, call.sums + strip * LANES,
                         call.strips + strip * strip_bytes + span * step,
                         call.columns + span * call.span_stride,
                         left < span_length ? left : span_length, kind);
            }
        }
    }
}

/* Multiplies `count` columns from `first`; `count` and `kind` are constants wherever it is inlined.
 */
typedef void tile_function(const void *call, int64_t first, int count, const void *kind);

/* The columns that are left over after whole tiles of `most`. */
INLINE void narrow_tile(const void *call, int64_t first, int64_t count, int most,
                        tile_function *tile, const void *kind) {
    UNROLLED for (int width = 1; width < most; width++) {
        if (width == count) {
            tile(call, first, width, kind);
        }
    }
}

/* Fetches a GEMM's next panel in equal parts. A burst would fill the queue of misses, and stall
 * the arithmetic that it should hide behind. */
typedef struct panel_fetch {
    const cpu_gemm *call;
    size_t part_bytes, done;
} panel_fetch;

INLINE panel_fetch fetch_in_parts(const cpu_gemm *call, int64_t parts) {
    return (panel_fetch){call, (call->next_bytes + parts - 1) / parts, 0};
}

INLINE void fetch_part(panel_fetch *f) {
    const cpu_gemm *call = f->call;
    for (size_t end = f->done + f->part_bytes; f->done < end && f->done < call->next_bytes;
         f->done += LINE_BYTES) {
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++) {
            __builtin_prefetch(call->next + v * call->strip_stride + f->done, 0, 2);
        }
    }
}

/* Runs a GEMM's tiles, over `count` units of columns, and fetches a part before each. */
INLINE void gemm_by_units(const cpu_gemm *call, int64_t count, int most, tile_function *tile,
                          const void *kind) {
    panel_fetch next = fetch_in_parts(call, (count + most - 1) / most);
    for (int64_t first = 0; first < count; first += most) {
        fetch_part(&next);
        if (first + most <= count) {
            tile(call, first, most, kind);
        } else {
            narrow_tile(call, first, count - first, most, tile, kind);
        }
    }
}

INLINE void gemm_by_tiles(const cpu_gemm *call, int most, tile_function *tile, const void *kind) {
    gemm_by_units(call, call->column_count, most, tile, kind);
}

#endif

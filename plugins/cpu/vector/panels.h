/* What the quantized kernels need of a GEMM. A tier names one implementation as its PANELS:
 * lane_panels.h, short_panels.h or its own.
 *
 * Its integer sums may run in any order. Its float steps must be those of integer_matmul.h, in the
 * same order, so that it gives the GEMV's bits. */
#ifndef CPU_VECTOR_PANELS_H
#define CPU_VECTOR_PANELS_H

#include "integer_matmul.h"

/* Where one strip's part of a span starts. */
typedef struct panel_span panel_span;

/* From one span of a panel to the next, and from a span's first strip to its second. */
INLINE size_t panel_span_bytes(const layout *shape);
INLINE size_t panel_strip_bytes(const layout *shape);

/* Stores group `g` of a block, whose codes have been read, at a place in a span. */
INLINE void put_group(panel_span *to, int place, const vint *codes, const char *block, int g,
                      const strip_format *kind);
/* Follows the groups of a block that has factors. */
INLINE void put_span(panel_span *to, const char *block, const strip_format *kind);

INLINE int tile_columns(const layout *shape);
INLINE void gemm_panel(const cpu_gemm *call, const layout *shape);

#include PANELS

#endif

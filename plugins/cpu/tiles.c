#include "tiles.h"

#include "packing.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

int64_t cpu_tiles_scratch_bytes(const cpu_kernels *kernels, uint32_t type) {
    const cpu_weight_kernels *k = &kernels->weights[type];
    return CPU_PANEL_ROOM + k->tile_rows * tenon_row_bytes(type, k->panel_depth);
}

/* The leading rows that are stored as strips; the others are packed as they are needed. */
static int64_t packed_rows(const cpu_weight_kernels *k, const cpu_tiles *t) {
    return t->weight->flags & TENON_OPERAND_PACKED ? t->rows - t->rows % k->tile_rows : 0;
}

static const char *strips_at(const cpu_weight_kernels *k, const cpu_tiles *t, int64_t row,
                             int64_t start) {
    return t->matrix + (t->first_row + row) * t->weight->strides[1] +
           tenon_row_bytes(t->weight->type, start) * k->strip_rows;
}

/* Names the panel that follows the one at (row, start), if it is packed. */
static void look_ahead(const cpu_weight_kernels *k, const cpu_tiles *t, int64_t row, int64_t start,
                       cpu_gemm *call) {
    row += k->tile_rows;
    if (row >= t->rows) {
        row = 0;
        start += k->panel_depth;
    }
    int64_t depth = cpu_min(k->panel_depth, t->weight->shape[0] - start);
    if (depth > 0 && row < packed_rows(k, t)) {
        call->next = strips_at(k, t, row, start);
        call->next_bytes = tenon_row_bytes(t->weight->type, depth) * k->strip_rows;
        call->strip_stride = t->weight->strides[1] * k->strip_rows;
    }
}

static void multiply_panel(const cpu_kernels *kernels, const cpu_tiles *t, int64_t row,
                           int64_t start, char *scratch) {
    const tenon_operand *w = t->weight;
    const cpu_weight_kernels *k = &kernels->weights[w->type];
    cpu_gemm call = {
        .sums = t->sums + row,
        .sums_stride = t->sums_stride,
        .panel = scratch,
        .columns = t->columns + start / k->form.span_length * t->span_stride,
        .span_stride = t->span_stride,
        .depth = cpu_min(k->panel_depth, w->shape[0] - start),
        .column_count = t->column_count,
    };
    const char *strip = scratch + CPU_PANEL_ROOM;
    int64_t row_bytes = tenon_row_bytes(w->type, call.depth);
    if (row < packed_rows(k, t)) {
        strip = strips_at(k, t, row, start);
        row_bytes = w->strides[1];
    } else {
        cpu_pack_tile(kernels, w, strips_at(k, t, row, 0), cpu_min(k->tile_rows, t->rows - row),
                      start, call.depth, scratch + CPU_PANEL_ROOM);
    }
    look_ahead(k, t, row, start, &call);
    for (int64_t i = 0; i * k->strip_rows < k->tile_rows; i++) {
        k->unpack(scratch + i * k->panel_strip_bytes, strip + i * k->strip_rows * row_bytes,
                  call.depth);
    }
    k->gemm(&call);
}

static void multiply_tiles(const cpu_kernels *kernels, const cpu_tiles *t, void *scratch) {
    const cpu_weight_kernels *k = &kernels->weights[t->weight->type];
    int64_t depth = t->weight->shape[0], done = 0;
    memset(t->sums, 0, t->column_count * t->sums_stride * sizeof(float));
    if (t->column_count <= k->gemv_columns && depth > 0) {
        done = packed_rows(k, t);
    }
    if (done > 0) {
        k->gemv(&(cpu_gemv){t->sums, t->sums_stride, strips_at(k, t, 0, 0), done / k->strip_rows,
                            t->columns, t->span_stride, depth, t->column_count, scratch});
    }
    /* Depth is the outer loop, so that a slice of the columns stays in the second-level cache. */
    for (int64_t start = 0; done < t->rows && start < depth; start += k->panel_depth) {
        for (int64_t row = done; row < t->rows; row += k->tile_rows) {
            multiply_panel(kernels, t, row, start, scratch);
        }
    }
}

/* x86 processors take up to 150 cycles over a product with a subnormal, so weights that can hold
 * one are multiplied with such numbers taken as zero. */
void cpu_multiply_tiles(const cpu_kernels *kernels, const cpu_tiles *t, void *scratch) {
#ifdef __SSE__
    enum { SUBNORMALS_ARE_ZERO = 0x8040 };
    if (t->weight->type == TENON_TYPE_F32 || t->weight->type == TENON_TYPE_BF16) {
        unsigned mode = _mm_getcsr();
        _mm_setcsr(mode | SUBNORMALS_ARE_ZERO);
        multiply_tiles(kernels, t, scratch);
        _mm_setcsr(mode);
        return;
    }
#endif
    multiply_tiles(kernels, t, scratch);
}

/* What the two attention drivers share. A lane is one key head of one batch; its rows are the
 * queries that read it, a token's heads together. */
#ifndef CPU_ATTENTION_H
#define CPU_ATTENTION_H

#include "rows.h"

typedef struct attention {
    const cpu_kernels *kernels;
    const tenon_attention_params *params;
    const tenon_operand *q, *k, *v, *mask, *sinks, *out;
    const tenon_operand *table, *lengths; /* of a paged cache */
    int64_t cells, length;                /* of a sequence, and the most that one has in use */
    int64_t group;                        /* query heads for each key head */
    int64_t lanes, rows;
} attention;

typedef struct attention_row {
    cpu_place at;       /* in q, the mask and the output */
    int64_t first, end; /* the cells that it may see; both grow with the row */
} attention_row;

int64_t attention_length(const attention *a, int64_t lane);
attention_row attention_row_of(const attention *a, int64_t lane, int64_t row);

/* The query times the scale. */
void attention_load_query(const attention *a, const attention_row *row, float *to);

/* The row's softmax before any key: a finite peak, and the sink's weight at that peak. */
void attention_start_row(const attention *a, const attention_row *row, float *peak, float *total);

/* Divides the weighted sums, in place, by the total, and writes them out. */
void attention_finish_row(cpu_job *job, const attention_row *row, float *sums, float total);

/* The mask's values for `count` cells, times the head's slope. */
void attention_load_mask(const attention *a, const attention_row *row, int64_t first, int64_t count,
                         float *to);

/* What a row's mask does to one or more cells, as far as its bytes show without decoding. */
typedef struct attention_reach {
    int64_t count; /* it hides all but this many at the start, */
    bool is_clear; /* and adds nothing to those */
} attention_reach;

attention_reach attention_mask_reach(const attention *a, const attention_row *row, int64_t first,
                                     int64_t count);

/* Both drivers cut a sequence's keys into parts at the multiples of this, give each part a softmax
 * of its own, and merge them in order. So a row's bits depend neither on the driver nor on other
 * rows. */
enum { ATTENTION_MOST_CELLS = 256 };

/* Where some consecutive cells of a lane are. */
typedef struct attention_span {
    int64_t lane, first, count;
    /* With a table. A cell that it hides gets the row of one that it shows, which is finite. */
    bool has_holes;
    int32_t rows[ATTENTION_MOST_CELLS + CPU_CELLS_AHEAD];
} attention_span;

/* The span's count is 0 if the table hides them all. */
void attention_locate(const attention *a, int64_t lane, int64_t first, int64_t count,
                      attention_span *span);
/* Sets to -infinity the `width` scores of each of the first `count` cells that the table hides. */
void attention_hide_holes(const attention *a, const attention_span *span, int64_t count,
                          float *scores, int64_t width);

/* Cells of k or v as they are stored, from the span's cell `start` on. */
cpu_cells attention_cells(const attention *a, const tenon_operand *cache,
                          const attention_span *span, int64_t start);

/* Whether each dimension's values, not each cell's, are consecutive floats. */
static inline bool attention_is_transposed(const attention *a, const tenon_operand *cache) {
    return !a->table && !tenon_has_dense_rows(cache) && tenon_type_is_float(cache->type) &&
           cache->strides[1] == tenon_row_bytes(cache->type, 1);
}

/* The same cells as f32, padded with zeros to `length`: in `spare` unless they already are so. */
cpu_cells attention_decode_cells(const attention *a, const tenon_operand *cache, cpu_cells cells,
                                 int64_t length, float *spare);

/* For many rows: tiles of queries pass over the parts. */
void attention_tiled_reserve(const attention *a, tenon_bid *bid);
void attention_tiled_run(cpu_job *job);

/* For few rows: parts of the keys go to different threads, and are then merged. */
void attention_split_reserve(const attention *a, tenon_bid *bid);
void attention_split_run(cpu_job *job);

#endif

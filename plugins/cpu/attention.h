/* What the two attention drivers share. A lane is one key head of one batch; its rows are the
 * queries that read it, a token's heads together. */
#ifndef CPU_ATTENTION_H
#define CPU_ATTENTION_H

#include "rows.h"

typedef struct attention {
    const cpu_kernels *kernels;
    const tenon_attention_params *params;
    const tenon_operand *q, *k, *v, *mask, *sinks, *out;
    int64_t length; /* cells in use */
    int64_t group;  /* query heads for each key head */
    int64_t lanes, rows;
} attention;

typedef struct attention_row {
    cpu_place at;       /* in q, the mask and the output */
    int64_t first, end; /* the cells that it may see; both grow with the row */
} attention_row;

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

/* Cells of k or v as they are stored. */
cpu_cells attention_cells(const attention *a, const tenon_operand *cache, int64_t lane,
                          int64_t first, int64_t count);

/* The same cells as f32, padded with zeros to `length`: in `spare` unless they already are so. */
cpu_cells attention_decode_cells(const attention *a, const tenon_operand *cache, cpu_cells cells,
                                 int64_t length, float *spare);

/* For many rows: tiles of queries pass over the keys with an online softmax. */
void attention_tiled_reserve(const attention *a, tenon_bid *bid);
void attention_tiled_run(cpu_job *job);

/* For few rows: parts of the keys go to different threads, and are then merged. */
void attention_split_reserve(const attention *a, tenon_bid *bid);
void attention_split_run(cpu_job *job);

#endif

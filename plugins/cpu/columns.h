/* The columns of a matmul or a matmul_id, sorted by the weight matrix that each one meets. */
#ifndef CPU_COLUMNS_H
#define CPU_COLUMNS_H

#include "rows.h"

/* At most, in a run: their slice of a panel's depth fits the second-level cache. */
enum { CPU_RUN_COLUMNS = 300 };

/* Consecutive columns that meet one matrix. */
typedef struct cpu_column_run {
    int64_t matrix; /* counted through the weights' dimensions 2 and 3; past them if skipped */
    int64_t first, count;
} cpu_column_run;

typedef struct cpu_columns {
    int64_t count;
    cpu_place *places; /* of each, in the output and, repeating, in the input */
    int64_t *ends;     /* of each matrix's columns */
    cpu_column_run *runs;
    int64_t run_count, most_runs;
} cpu_columns;

cpu_columns cpu_carve_columns(cpu_carver *carver, const tenon_node *matmul);
/* Fills the arrays; runs are whole multiples of `tile` where they can be. False if an expert id is
 * out of range. */
bool cpu_order_columns(cpu_columns *columns, const tenon_node *matmul, int64_t tile);
const cpu_column_run *cpu_run_of_column(const cpu_columns *columns, int64_t column);

#endif

/* The product of some rows of a weight with some prepared columns, on one thread. */
#ifndef CPU_TILES_H
#define CPU_TILES_H

#include "job.h"

typedef struct cpu_tiles {
    const tenon_operand *weight;
    const char *matrix; /* the weight's row 0, in the batch that is wanted */
    int64_t first_row;  /* a whole number of tiles */
    int64_t rows;
    const char *columns; /* as for cpu_gemm */
    size_t span_stride;
    int64_t column_count;
    float *sums; /* a column's are `sums_stride` long: `rows`, rounded up to whole tiles */
    size_t sums_stride;
} cpu_tiles;

int64_t cpu_tiles_scratch_bytes(const cpu_kernels *kernels, uint32_t type);
void cpu_multiply_tiles(const cpu_kernels *kernels, const cpu_tiles *tiles, void *scratch);

#endif

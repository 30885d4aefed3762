/* Weights in strips, as kernels.h lays them out. The host's unit of packing is one tile. */
#ifndef CPU_PACKING_H
#define CPU_PACKING_H

#include "job.h"

#include <tenon/plugin_packing.h>

extern const tenon_packing_table cpu_packing_table;

/* Makes one tile of strips, `count` values long, from value `start` of `rows` plain rows of `w`.
 * The tile's other rows are zero. */
void cpu_pack_tile(const cpu_kernels *kernels, const tenon_operand *w, const char *first_row,
                   int64_t rows, int64_t start, int64_t count, char *tile);

/* The plain blocks of `count` values, from value `start`, of one row of a packed weight. */
void cpu_read_packed_row(const cpu_kernels *kernels, const tenon_operand *w, int64_t row,
                         int64_t start, int64_t count, char *to);

#endif

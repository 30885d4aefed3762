/* Copies between tensors whose values are not consecutive along the same dimension. */
#ifndef CPU_TRANSPOSE_H
#define CPU_TRANSPOSE_H

#include "rows.h"

enum {
    CPU_TRANSPOSE_SIDE = 64,
    CPU_TRANSPOSE_BYTES = (CPU_TRANSPOSE_SIDE + 1) * CPU_TRANSPOSE_SIDE * 4
};

void cpu_swap_dimensions(tenon_operand *x, int a, int b);

/* Rearranges two operands of one shape, without blocks, so that their rows are the best to walk.
 * Returns whether they are then for cpu_transpose. */
bool cpu_choose_rows(tenon_operand *to, tenon_operand *from);

/* Runs a copy whose destination is consecutive along dimension 0, and its source along dimension 1.
 * A thread needs CPU_TRANSPOSE_BYTES. */
void cpu_transpose(cpu_job *job);

#endif

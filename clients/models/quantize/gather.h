/* Copies a tensor's rows out of its source, where they may be misaligned or in another order. */
#ifndef QUANTIZE_GATHER_H
#define QUANTIZE_GATHER_H

#include "planned.h"

/* Gives their layout, which is dense and of the source's type. */
tenon_operand gather_rows(const planned_tensor *tensor, int64_t first, int64_t rows, uint8_t *to);

#endif

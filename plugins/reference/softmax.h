/* The parts of softmax that attention shares. `at.i2` is the head; a mask or sinks may be null. */
#ifndef REFERENCE_SOFTMAX_H
#define REFERENCE_SOFTMAX_H

#include "rows.h"

/* What is added to logits `start` to `start + count`: the mask times the head's ALiBi slope. */
void load_bias(double *to, const tenon_operand *mask, row at, int64_t start, int64_t count,
               int64_t heads, double max_bias);

/* Turns logits into weights: zeros if all are -infinity, and NaN if one is. */
void weigh_logits(double *logits, int64_t count, const tenon_operand *sinks, row at);

#endif

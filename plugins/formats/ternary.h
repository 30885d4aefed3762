/* The encoder of tq1_0 and tq2_0. */
#ifndef FORMATS_TERNARY_H
#define FORMATS_TERNARY_H

#include <stdint.h>

/* Gives 256 values codes of 0 to 2, for value = scale * (code - 1), and returns the f16 scale.
 * Values that are already ternary keep their scale. */
uint16_t fit_ternary(uint8_t *restrict codes, const float *restrict values);

#endif

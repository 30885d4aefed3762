/* Codes for the formats that take their scale from a block's extremes, as ggml does. Values are
 * finite, and come in multiples of 16. */
#ifndef FORMATS_EXTREMES_H
#define FORMATS_EXTREMES_H

#include <stdint.h>

float largest_magnitude(const float *values, int count);
/* The first value that has it, with its sign. */
float extreme_value(const float *values, int count);

/* For 32 values, the codes from 0 to 2 * zero - 1 that are nearest to zero + value * factor. Ties
 * go up. */
void offset_codes(uint8_t *codes, const float *values, float factor, float zero);

/* Codes of -127 to 127 for values times `factor`, with ties away from zero. Never -128, so a kernel
 * may negate any code that was made here. Returns their sum. */
int byte_codes(int8_t *codes, const float *values, int count, float factor);

/* Spreads codes of 0 to `top` from the least of 32 values to the greatest, for
 * value = scale * code + minimum. Both are stored as finite f16. */
void range_codes(uint8_t *codes, uint16_t *scale, uint16_t *minimum, const float *values,
                 float top);

/* For 32 values, the E2M1 codes that are nearest to value * factor. Returns the sum of the errors'
 * squares, in the codes' units. */
float fp4_codes(uint8_t *codes, const float *values, float factor);

#endif

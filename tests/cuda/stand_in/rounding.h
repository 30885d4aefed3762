#ifndef STAND_IN_ROUNDING_H
#define STAND_IN_ROUNDING_H

#include "formats/half.h"

#include <math.h>

/* The manual leaves the rounding of the tensor cores' sums open. */
static inline float toward_zero(double sum) {
    float nearest = (float)sum;
    return isfinite(sum) && fabs((double)nearest) > fabs(sum)
               ? bits_to_float(float_to_bits(nearest) - 1)
               : nearest;
}

#endif

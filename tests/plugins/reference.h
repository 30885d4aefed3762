/* The cases of the reference plugin's test program. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "rig.h"

#include <math.h>

enum {
    F32 = TENON_TYPE_F32,
    F16 = TENON_TYPE_F16,
    BF16 = TENON_TYPE_BF16,
    I32 = TENON_TYPE_I32,
    I64 = TENON_TYPE_I64
};

enum { NUMERIC_TYPES = 8 };
extern const uint32_t numeric_types[NUMERIC_TYPES];

TCase *moving_tests(void);
TCase *row_tests(void);
TCase *product_tests(void);
TCase *layout_tests(void);

#endif

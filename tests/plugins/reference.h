/* The cases of the reference plugin's test program. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "rig.h"

TCase *moving_tests(void);
TCase *row_tests(void);
TCase *product_tests(void);
TCase *window_tests(void);
TCase *recurrence_tests(void);
TCase *gradient_tests(void);
TCase *layout_tests(void);

#endif

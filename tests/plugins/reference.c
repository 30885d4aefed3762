#include "reference.h"

int main(void) {
    TCase *(*const cases[])(void) = {moving_tests,     row_tests,      product_tests, window_tests,
                                     recurrence_tests, gradient_tests, layout_tests,  NULL};
    return run_suite("reference", cases);
}

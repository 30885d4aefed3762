#include "reference.h"

const uint32_t numeric_types[NUMERIC_TYPES] = {F32,
                                               F16,
                                               BF16,
                                               TENON_TYPE_Q4_0,
                                               TENON_TYPE_Q5_0,
                                               TENON_TYPE_Q8_0,
                                               TENON_TYPE_Q4_K,
                                               TENON_TYPE_Q6_K};

int main(void) {
    TCase *(*const cases[])(void) = {moving_tests, row_tests, product_tests, layout_tests, NULL};
    return run_suite("reference", cases);
}

#include "formats/half.h"
#include "formats/list.h"

/* clang-format off */
static const format *const formats[TENON_TYPE_LIMIT] = {
    [TENON_TYPE_F32] = &format_f32,
    [TENON_TYPE_F16] = &format_f16,
    [TENON_TYPE_BF16] = &format_bf16,
    [TENON_TYPE_Q4_0] = &format_q4_0,
    [TENON_TYPE_Q5_0] = &format_q5_0,
    [TENON_TYPE_Q8_0] = &format_q8_0,
    [TENON_TYPE_Q4_K] = &format_q4_K,
    [TENON_TYPE_Q6_K] = &format_q6_K,
};
/* clang-format on */

const format *format_of(uint32_t type) {
    return type < TENON_TYPE_LIMIT ? formats[type] : NULL;
}

bool formats_all_finite(const float *values, int64_t count) {
    const uint32_t exponent = 0x7f800000;
    uint32_t faults = 0; /* no early exit, so that the loop vectorises */
    for (int64_t i = 0; i < count; i++) {
        faults |= (float_to_bits(values[i]) & exponent) == exponent;
    }
    return !faults;
}

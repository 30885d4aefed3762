#include "formats/half.h"
#include "formats/list.h"

/* clang-format off */
static const format *const formats[TENON_TYPE_LIMIT] = {
    [TENON_TYPE_F32] = &format_f32,
    [TENON_TYPE_F16] = &format_f16,
    [TENON_TYPE_BF16] = &format_bf16,
    [TENON_TYPE_Q4_0] = &format_q4_0,
    [TENON_TYPE_Q4_1] = &format_q4_1,
    [TENON_TYPE_Q5_0] = &format_q5_0,
    [TENON_TYPE_Q5_1] = &format_q5_1,
    [TENON_TYPE_Q8_0] = &format_q8_0,
    [TENON_TYPE_Q8_1] = &format_q8_1,
    [TENON_TYPE_Q2_K] = &format_q2_K,
    [TENON_TYPE_Q3_K] = &format_q3_K,
    [TENON_TYPE_Q4_K] = &format_q4_K,
    [TENON_TYPE_Q5_K] = &format_q5_K,
    [TENON_TYPE_Q6_K] = &format_q6_K,
    [TENON_TYPE_Q8_K] = &format_q8_K,
    [TENON_TYPE_IQ1_S] = &format_iq1_s,
    [TENON_TYPE_IQ1_M] = &format_iq1_m,
    [TENON_TYPE_IQ2_XXS] = &format_iq2_xxs,
    [TENON_TYPE_IQ2_XS] = &format_iq2_xs,
    [TENON_TYPE_IQ2_S] = &format_iq2_s,
    [TENON_TYPE_IQ3_XXS] = &format_iq3_xxs,
    [TENON_TYPE_IQ3_S] = &format_iq3_s,
    [TENON_TYPE_IQ4_NL] = &format_iq4_nl,
    [TENON_TYPE_IQ4_XS] = &format_iq4_xs,
    [TENON_TYPE_TQ1_0] = &format_tq1_0,
    [TENON_TYPE_TQ2_0] = &format_tq2_0,
    [TENON_TYPE_MXFP4] = &format_mxfp4,
    [TENON_TYPE_NVFP4] = &format_nvfp4,
    [TENON_TYPE_Q1_0] = &format_q1_0,
    [TENON_TYPE_Q2_0] = &format_q2_0,
    [TENON_TYPE_F8_E4M3] = &format_f8_e4m3,
};
/* clang-format on */

const format *format_of(uint32_t type) {
    return type < TENON_TYPE_LIMIT ? formats[type] : NULL;
}

bool formats_all_finite(const float *values, int64_t count) {
    const uint32_t exponent = 0x7f800000;
    uint32_t faults = 0; /* no early exit, and a fixed count, so that a loop vectorises */
    int64_t i = 0;
    for (; i + 32 <= count; i += 32) {
        for (int k = 0; k < 32; k++) {
            faults |= (float_to_bits(values[i + k]) & exponent) == exponent;
        }
    }
    for (; i < count; i++) {
        faults |= (float_to_bits(values[i]) & exponent) == exponent;
    }
    return !faults;
}

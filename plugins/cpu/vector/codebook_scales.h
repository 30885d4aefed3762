/* The scales and factors of the 1 to 3-bit IQ formats, whichever way their codes are looked up. */
#ifndef CPU_VECTOR_CODEBOOK_SCALES_H
#define CPU_VECTOR_CODEBOOK_SCALES_H

#include "fields.h"

enum { IQ1_OFFSET = 9, IQ3_S_OFFSET = 16 };

INLINE vint odd_number(vint half) {
    return half + half + 1;
}

INLINE vfloat eighth_of_leading_scale(const char *block, int group) {
    return leading_scale(block, group) * 0.125f;
}

INLINE vint iq2_xxs_factor(const char *block, int group) {
    return odd_number(bits_at(block, AT(iq2_xxs, groups[0].word) + 8 * group, 28, 4));
}

INLINE vint iq2_xs_factor(const char *block, int group) {
    return odd_number(bits_at(block, AT(iq2_xs, groups), 4 * group, 4));
}

INLINE vint iq2_s_factor(const char *block, int group) {
    return odd_number(bits_at(block, AT(iq2_s, groups), 4 * group, 4));
}

INLINE vint iq3_xxs_factor(const char *block, int group) {
    return odd_number(bits_at(block, AT(iq3_xxs, words) + 4 * group, 28, 4));
}

INLINE vfloat iq3_xxs_scale(const char *block, int group) {
    return leading_scale(block, group) * 0.25f;
}

INLINE vint iq3_s_factor(const char *block, int group) {
    return dot_factor(odd_number(bits_at(block, AT(iq3_s, groups), 4 * group, 4)), 0);
}

INLINE vint iq1_s_factor(const char *block, int group) {
    return dot_factor(odd_number(bits_at(block, AT(iq1_s, groups), 16 * group + 12, 3)), 0);
}

INLINE vint iq1_m_factor(const char *block, int group) {
    return dot_factor(
        odd_number(bits_at(block, AT(iq1_m, words), group / 4 * 16 + group % 4 * 3, 3)), 0);
}

INLINE vfloat iq1_m_scale(const char *block, UNUSED int group) {
    vint bits = splat_int(0);
    UNROLLED for (int i = 0; i < 4; i++) {
        bits |= shift_left(bits_at(block, AT(iq1_m, words), 16 * i + 12, 4), 4 * i);
    }
    return from_f16_bits(bits) * 0.125f;
}

#endif

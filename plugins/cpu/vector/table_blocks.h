/* The formats whose 4-bit codes pick from sixteen values, and the ternary ones. */
#ifndef CPU_VECTOR_TABLE_BLOCKS_H
#define CPU_VECTOR_TABLE_BLOCKS_H

#include "fields.h"
#include "formats/codebooks.h"
#include "layouts.h"

enum { FP4_OFFSET = 12 };

INLINE vint iq4_nl_codes(const char *block, int quad) {
    return plus_bytes(look_up(iq4_values, nibbles_at(block, AT(iq4_nl, codes), quad)), WIDE_OFFSET);
}

INLINE vint iq4_xs_codes(const char *block, int quad) {
    vint nibbles = nibbles_at(block, AT(iq4_xs, codes) + quad / 8 * 16, quad % 8);
    return plus_bytes(look_up(iq4_values, nibbles), WIDE_OFFSET);
}

INLINE vint iq4_xs_factor(const char *block, int group) {
    return (bits_at(block, AT(iq4_xs, groups_low), 4 * group, 4) |
            bits_at(block, 0, 16 + 2 * group, 2) << 4) -
           32;
}

INLINE vint mxfp4_codes(const char *block, int quad) {
    return plus_bytes(look_up(fp4_values, nibbles_at(block, AT(mxfp4, codes), quad)), FP4_OFFSET);
}

/* 2^(byte - 128); the second form is that of the two subnormal ones. */
INLINE vfloat mxfp4_scale(const char *block, UNUSED int group) {
    vint exponent = load_i8(block) & 0xff;
    return (vfloat)larger_int(shift_left(exponent - 1, 23), shift_left(exponent + 1, 21));
}

INLINE vint nvfp4_codes(const char *block, int quad) {
    vint nibbles = byte_bits(word_at(block, AT(nvfp4, codes) + quad / 4 * 8 + quad % 2 * 4),
                             quad / 2 % 2 * 4, 4, 0);
    return plus_bytes(look_up(fp4_values, nibbles), FP4_OFFSET);
}

/* Half an unsigned E4M3, whose NaN counts as 0. Its bits fit in those of an f16. */
INLINE vfloat nvfp4_scale(const char *block, int group) {
    vbyte bytes = (vbyte)word_at(block, 0);
    bytes &= (vbyte)(bytes != 0x7f);
    return from_f16_bits(bits_of((vint)bytes, 8 * group, 7) << 7) * 128.0f;
}

/* The trit that is `place` from the top of each byte, seen as a fraction of 256. */
INLINE vint trits(vint word, int place) {
    vbyte bytes = (vbyte)word;
    UNROLLED for (int i = 0; i < place; i++) {
        bytes = bytes + bytes + bytes;
    }
    return (vint)(-(vbyte)(bytes >= 86) - (vbyte)(bytes >= 171));
}

INLINE vint tq1_0_codes(const char *block, int quad) {
    if (quad < 40) {
        return trits(word_at(block, quad % 8 * 4), quad / 8);
    }
    return quad < 60 ? trits(word_at(block, 32 + quad % 4 * 4), quad / 4 - 10)
                     : trits(word_at(block, 48), quad - 60);
}

INLINE vfloat tq1_0_scale(const char *block, UNUSED int group) {
    return half_at(block, AT(tq1_0, scale));
}

INLINE vint tq2_0_codes(const char *block, int quad) {
    return crumbs_at(block, 0, quad);
}

INLINE vfloat tq2_0_scale(const char *block, UNUSED int group) {
    return half_at(block, AT(tq2_0, scale));
}

INLINE vint unit_factor(UNUSED const char *block, UNUSED int group) {
    return dot_factor(splat_int(1), 0);
}

static const strip_format iq4_nl = {
    .type = TENON_TYPE_IQ4_NL,
    .lead_bytes = 2,
    .offset = WIDE_OFFSET,
    .shape = &scaled_wide,
    .read = {.codes = iq4_nl_codes, .scale = leading_scale},
};
static const strip_format iq4_xs = {
    .type = TENON_TYPE_IQ4_XS,
    .offset = WIDE_OFFSET,
    .shape = &by_32_wide,
    .read = {.codes = iq4_xs_codes, .scale = first_scale, .factor = iq4_xs_factor},
};
static const strip_format mxfp4 = {
    .type = TENON_TYPE_MXFP4,
    .lead_bytes = 1,
    .offset = FP4_OFFSET,
    .shape = &scaled_32,
    .read = {.codes = mxfp4_codes, .scale = mxfp4_scale},
};
static const strip_format nvfp4 = {
    .type = TENON_TYPE_NVFP4,
    .offset = FP4_OFFSET,
    .shape = &scaled_16,
    .read = {.codes = nvfp4_codes, .scale = nvfp4_scale},
};
static const strip_format tq1_0 = {
    .type = TENON_TYPE_TQ1_0,
    .offset = 1,
    .shape = &by_32,
    .read = {.codes = tq1_0_codes, .scale = tq1_0_scale, .factor = unit_factor},
};
static const strip_format tq2_0 = {
    .type = TENON_TYPE_TQ2_0,
    .offset = 1,
    .shape = &by_32,
    .read = {.codes = tq2_0_codes, .scale = tq2_0_scale, .factor = unit_factor},
};

STRIP_KERNELS(iq4_nl)
STRIP_KERNELS(iq4_xs)
STRIP_KERNELS(mxfp4)
STRIP_KERNELS(nvfp4)
STRIP_KERNELS(tq1_0)
STRIP_KERNELS(tq2_0)

static void install_table_blocks(cpu_kernels *kernels) {
    INSTALL_FORMAT(kernels, iq4_nl, &iq4_nl);
    INSTALL_FORMAT(kernels, iq4_xs, &iq4_xs);
    INSTALL_FORMAT(kernels, mxfp4, &mxfp4);
    INSTALL_FORMAT(kernels, nvfp4, &nvfp4);
    INSTALL_FORMAT(kernels, tq1_0, &tq1_0);
    INSTALL_FORMAT(kernels, tq2_0, &tq2_0);
}

#endif

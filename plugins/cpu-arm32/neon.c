/* 32-bit NEON with VFPv4, for its fused multiply-add and f16. NEON takes subnormal floats for zero,
 * so GCC uses it for floats only where an intrinsic says so. */
#define TIER neon
#define LANES 4
#define INTEGER_COLUMNS 3
#define FLOAT_COLUMNS 4
#define GEMV_STREAMS 1
#define DOT_IN_HALVES 1
#define WIDE_OFFSET 0
#define PANELS "lane_panels.h"
#define HAS_BYTE_SHIFTS
#define HAS_DOT_ADD_GROUP
#define HAS_FROM_F16_BITS
#define HAS_TO_FLOAT
#define SUM_UNIT 1.0f

#include "cpu/vector/half_sums.h"
#include "cpu/vector/scalar_gathers.h"

#include <arm_neon.h>
#include <math.h>

INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return vfmaq_f32(c, a, b);
}

INLINE vfloat larger(vfloat a, vfloat b) {
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}

INLINE vfloat smaller(vfloat a, vfloat b) {
    return vbslq_f32(vcltq_f32(a, b), a, b);
}

INLINE vfloat to_float(vint x) {
    return vcvtq_f32_s32(x);
}

INLINE vfloat add_scaled_dot(vfloat sum, vint dot, vfloat scale, float x_scale) {
    return multiply_add(to_float(dot), vmulq_n_f32(scale, x_scale), sum);
}

INLINE vint larger_int(vint a, vint b) {
    return vmaxq_s32(a, b);
}

/* NEON has only an estimate. */
INLINE vfloat square_root(vfloat x) {
    return (vfloat){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

INLINE vint nearest_int(vfloat x) {
    return rounded_by_adding(x);
}

INLINE vint in_order(vint x) {
    __asm__ volatile("" : "+w"(x));
    return x;
}

INLINE vint evens(vint a, vint b) {
    return vuzpq_s32(a, b).val[0];
}

INLINE vint odds(vint a, vint b) {
    return vuzpq_s32(a, b).val[1];
}

INLINE vint load_i8(const void *from) {
    return vmovl_s16(vget_low_s16(vmovl_s8(vget_low_s8((int8x16_t)splat_word(from)))));
}

INLINE vint load_u16(const void *from) {
    return (vint)vmovl_u16((uint16x4_t)vld1_u8(from));
}

INLINE void store_u16(void *to, vint x) {
    vst1_u8(to, (uint8x8_t)vmovn_s32(x));
}

INLINE vfloat load_f16(const void *from) {
    return vcvt_f32_f16((float16x4_t)vld1_u8(from));
}

INLINE vfloat from_f16_bits(vint bits) {
    return vcvt_f32_f16((float16x4_t)vmovn_s32(bits));
}

INLINE void store_f16(void *to, vfloat x) {
    vst1_u8(to, (uint8x8_t)vcvt_f16_f32(x));
}

INLINE vint to_bytes(const vint x[4]) {
    return (vint)vcombine_s8(vmovn_s16(vcombine_s16(vmovn_s32(x[0]), vmovn_s32(x[1]))),
                             vmovn_s16(vcombine_s16(vmovn_s32(x[2]), vmovn_s32(x[3]))));
}

INLINE int8x8_t low_bytes(vint x) {
    return vget_low_s8((int8x16_t)x);
}

INLINE int8x8_t high_bytes(vint x) {
    return vget_high_s8((int8x16_t)x);
}

INLINE vint look_up(const int8_t table[16], vint nibbles) {
    int8x8x2_t both = {{vld1_s8(table), vld1_s8(table + 8)}};
    return (vint)vcombine_s8(vtbl2_s8(both, low_bytes(nibbles)),
                             vtbl2_s8(both, high_bytes(nibbles)));
}

INLINE vint with_signs(vint bytes, vint signs) {
    return negated_where_negative(bytes, signs);
}

INLINE vint spread_byte(vint bytes, int index) {
    int8x8_t picks = low_bytes(((vint){0, 4} + index) * 0x01010101);
    return (vint)vcombine_s8(vtbl1_s8(low_bytes(bytes), picks), vtbl1_s8(high_bytes(bytes), picks));
}

/* The sums of neighbours in `a` and then in `b`. */
INLINE vint joined_words(vint a, vint b) {
    return vcombine_s32(vpadd_s32(vget_low_s32(a), vget_high_s32(a)),
                        vpadd_s32(vget_low_s32(b), vget_high_s32(b)));
}

INLINE vint dot_pairs(vint a, vint b) {
    return joined_words(vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b)),
                        vmull_s16(vget_high_s16((int16x8_t)a), vget_high_s16((int16x8_t)b)));
}

INLINE int16x8_t pair_sums(vint codes, vint x) {
    int16x8_t low = vmull_s8(low_bytes(codes), low_bytes(x)),
              high = vmull_s8(high_bytes(codes), high_bytes(x));
    return vcombine_s16(vpadd_s16(vget_low_s16(low), vget_high_s16(low)),
                        vpadd_s16(vget_low_s16(high), vget_high_s16(high)));
}

INLINE vint dot_add(vint sum, vint codes, vint x) {
    return in_order(dot_join(sum, (vint)pair_sums(codes, x)));
}

INLINE vint dot_add_wide(vint sum, vint codes, vint x) {
    return in_order(vpadalq_s16(sum, pair_sums(codes, x)));
}

/* Each byte of a lane keeps a widened sum of its own until the group ends. Two products of wide
 * codes fill 16 bits. */
INLINE vint dot_add_group(vint sum, const vint *codes, const int8_t *x, int quads, bool is_wide) {
    const int8_t *at = x;
    int16x8_t low = {0}, high = {0};
    vint low_words = {0}, high_words = {0};
    UNROLLED for (int q = 0; q < quads; q++) {
        int8x8_t quad; /* GCC would keep it on the stack for the tile's other vector */
        __asm__ volatile("vld1.32 {%P0[]}, [%1]!"
                         : "=w"(quad), "+r"(at)
                         : "m"(*(const int8_t(*)[32])x));
        const bool is_first = is_wide ? q % 2 == 0 : q == 0;
        low = is_first ? vmull_s8(low_bytes(codes[q]), quad)
                       : vmlal_s8(low, low_bytes(codes[q]), quad);
        high = is_first ? vmull_s8(high_bytes(codes[q]), quad)
                        : vmlal_s8(high, high_bytes(codes[q]), quad);
        if (is_wide && q % 2 == 1) {
            low_words = q == 1 ? vpaddlq_s16(low) : vpadalq_s16(low_words, low);
            high_words = q == 1 ? vpaddlq_s16(high) : vpadalq_s16(high_words, high);
        }
    }
    return in_order(is_wide ? sum + joined_words(low_words, high_words)
                            : dot_join(sum, dot_join(evens((vint)low, (vint)high),
                                                     odds((vint)low, (vint)high))));
}

#include "cpu/vector/all.h"

const cpu_tier cpu_neon = {.name = "neon", .install = install_all, .float_rate = 3};

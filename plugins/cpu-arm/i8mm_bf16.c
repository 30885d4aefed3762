/* Dot products of two bf16. */
#define TIER i8mm_bf16
#define LANES 4
#define INTEGER_COLUMNS 6
#define FLOAT_COLUMNS 8
#define GEMV_STREAMS 2
#define DOT_IN_HALVES 0
#define WIDE_OFFSET 0
#define HAS_DOT_ADD_AT
#define HAS_BYTE_SHIFTS
#define HAS_MULTIPLY_ADD_AT
#define COLUMN_EXTRA_WORDS 96
#define SUM_UNIT 0x1p-23f

#include "sdot.h"

INLINE vfloat add_pairs(vfloat a, vfloat b, vfloat sum) {
    return vbfdotq_f32(sum, vreinterpretq_bf16_f32(a), vreinterpretq_bf16_f32(b));
}

INLINE vfloat load_pairs(const void *from) {
    static const uint8x16_t order = {0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15};
    return (vfloat)vqtbl1q_u8(vld1q_u8(from), order);
}

INLINE void store_bf16(void *to, vfloat x) {
    vst1_u8(to, vreinterpret_u8_bf16(vcvt_bf16_f32(x)));
}

#include "cpu/vector/bf16_pairs.h"

const cpu_tier cpu_i8mm_bf16 = {
    .name = "i8mm-bf16", .install = install_bf16_pairs, .float_rate = 30, .only_if_named = true};

/* Dot products of two bf16. */
#include "sdot.h"
#include "tiers.h"

#include "cpu/vector/bf16_pairs.h"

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

void arm_install_i8mm_bf16(cpu_kernels *kernels) {
    install_bf16_pairs(kernels);
}

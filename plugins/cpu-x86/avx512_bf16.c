/* AVX-512 BF16. */
#define TIER avx512_bf16
#define LANES 16
#define INTEGER_COLUMNS 6
#define FLOAT_COLUMNS 8
#define GEMV_STREAMS 1
#define DOT_IN_HALVES 0
#define WIDE_OFFSET 128

#include "zmm_vnni.h"

INLINE vfloat add_pairs(vfloat a, vfloat b, vfloat sum) {
    return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
}

INLINE vfloat load_pairs(const void *from) {
    vint order = (vint){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} * 0x10001 + 0x100000;
    return (vfloat)_mm512_permutexvar_epi16((__m512i)order, (__m512i)load_int(from));
}

INLINE void store_bf16(void *to, vfloat x) {
    __m256bh rounded = _mm512_cvtneps_pbh(x);
    memcpy(to, &rounded, sizeof rounded);
}

#include "cpu/vector/bf16_pairs.h"

const cpu_tier cpu_avx512_bf16 = {
    .name = "avx512-bf16", .install = install_bf16_pairs, .float_rate = 60, .only_if_named = true};

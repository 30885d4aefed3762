/* SSE2, which every x86-64 processor has. */
#define TIER baseline
#define LANES 4
#define INTEGER_COLUMNS 3
#define FLOAT_COLUMNS 5
#define GEMV_STREAMS 2
#define DOT_IN_HALVES 0
#define WIDE_OFFSET 128
#define PANELS "lane_panels.h"
#define HAS_FROM_F16_BITS

#include "cpu/vector/scalar_gathers.h"
#include "cpu/vector/soft_f16.h"
#include "cpu/vector/whole_sums.h"

#include <emmintrin.h>

INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return a * b + c;
}

INLINE vfloat larger(vfloat a, vfloat b) {
    return _mm_max_ps(a, b);
}

INLINE vfloat smaller(vfloat a, vfloat b) {
    return _mm_min_ps(a, b);
}

INLINE vint larger_int(vint a, vint b) {
    return b ^ ((a ^ b) & (a > b));
}

INLINE vfloat square_root(vfloat x) {
    return _mm_sqrt_ps(x);
}

INLINE vint nearest_int(vfloat x) {
    return (vint)_mm_cvtps_epi32(x);
}

INLINE vint in_order(vint x) {
    __asm__ volatile("" : "+x"(x));
    return x;
}

INLINE vint evens(vint a, vint b) {
    return (vint)_mm_shuffle_ps((vfloat)a, (vfloat)b, 0x88);
}

INLINE vint odds(vint a, vint b) {
    return (vint)_mm_shuffle_ps((vfloat)a, (vfloat)b, 0xdd);
}

INLINE vint load_i8(const void *from) {
    __m128i bytes = (__m128i)splat_word(from);
    bytes = _mm_unpacklo_epi8(bytes, bytes);
    return (vint)_mm_unpacklo_epi16(bytes, bytes) >> 24;
}

INLINE vint load_u16(const void *from) {
    return (vint)_mm_unpacklo_epi16(_mm_loadl_epi64(from), _mm_setzero_si128());
}

INLINE void store_u16(void *to, vint x) {
    __m128i extended = (__m128i)(shift_left(x, 16) >> 16);
    _mm_storel_epi64(to, _mm_packs_epi32(extended, extended));
}

INLINE vint to_bytes(const vint x[4]) {
    return (vint)_mm_packs_epi16(_mm_packs_epi32((__m128i)x[0], (__m128i)x[1]),
                                 _mm_packs_epi32((__m128i)x[2], (__m128i)x[3]));
}

/* SSE2 has no byte shuffle. Inlined, this would be most of the tier's code. */
__attribute__((noinline)) static vint IN_TIER(look_up_bytes)(const int8_t table[16], vint nibbles) {
    vbyte bytes = (vbyte)nibbles;
    uint64_t halves[2] = {0};
    UNROLLED for (int i = 0; i < 16; i++) {
        halves[i / 8] |= (uint64_t)(uint8_t)table[bytes[i]] << i % 8 * 8;
    }
    return (vint)_mm_set_epi64x((int64_t)halves[1], (int64_t)halves[0]);
}

INLINE vint look_up(const int8_t table[16], vint nibbles) {
    return IN_TIER(look_up_bytes)(table, nibbles);
}

INLINE vint with_signs(vint bytes, vint signs) {
    return negated_where_negative(bytes, signs);
}

INLINE vint spread_byte(vint bytes, int index) {
    bytes = shift_right(bytes, 8 * index) & 0xff;
    bytes |= bytes << 8;
    return bytes | shift_left(bytes, 16);
}

INLINE vint dot_pairs(vint a, vint b) {
    return (vint)_mm_madd_epi16((__m128i)a, (__m128i)b);
}

INLINE vint dot_add(vint sum, vint codes, vint x) {
    sum += dot_pairs(codes & 0x00ff00ff, (vint)_mm_srai_epi16(_mm_slli_epi16((__m128i)x, 8), 8));
    sum += dot_pairs((vint)_mm_srli_epi16((__m128i)codes, 8), (vint)_mm_srai_epi16((__m128i)x, 8));
    return in_order(sum);
}

#include "cpu/vector/all.h"

const cpu_tier cpu_baseline = {.name = "baseline", .install = install_all, .float_rate = 12};

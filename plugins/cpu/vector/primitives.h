/* The kernels in this folder are written once, for vectors of any fixed width, over the primitives
 * that this header declares and that a tier defines.
 *
 * Whatever the machine's byte order, byte i of a lane is its bits from 8 * i up. */
#ifndef CPU_VECTOR_PRIMITIVES_H
#define CPU_VECTOR_PRIMITIVES_H

#include "cpu/kernels.h"
#include "settings.h"

/* Kernels are specialised by inlining them with constant arguments. */
#ifdef NO_FORCED_INLINING
#define INLINE static inline
#else
#define INLINE static inline __attribute__((always_inline))
#endif
#define UNUSED __attribute__((unused))
/* Instrumenting or emulating the unrolled kernels takes minutes. */
#if defined __SANITIZE_ADDRESS__ || defined NO_UNROLLING
#define UNROLLED
#elif defined __wasm__ /* given a count, Clang takes an hour there */
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

#ifdef __clang__ /* a loop whose count is not constant where it is inlined stays a loop */
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

enum { VECTOR_BYTES = 4 * LANES, TILE_VECTORS = 2, TILE_ROWS = TILE_VECTORS * LANES };

typedef float vfloat __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vint __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vuint __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t vpair __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t vshort __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t vushort __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t vbyte __attribute__((vector_size(VECTOR_BYTES)));
typedef int8_t vsigned_byte __attribute__((vector_size(VECTOR_BYTES)));

INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c);
/* These two give `b` if either is NaN. */
INLINE vfloat larger(vfloat a, vfloat b);
INLINE vfloat smaller(vfloat a, vfloat b);
INLINE vint larger_int(vint a, vint b);
INLINE vfloat square_root(vfloat x);
INLINE vint nearest_int(vfloat x); /* of x within 2^22 */
/* Gives `x`, which the compiler must compute by this point: it may not reorder a chain of sums,
 * which would spill a tile. */
INLINE vint in_order(vint x);

/* The even, or the odd, lanes of `a` and then of `b`. */
INLINE vint evens(vint a, vint b);
INLINE vint odds(vint a, vint b);

/* Each of these reads or writes LANES narrow values, at any address. */
INLINE vint load_i8(const void *from);
INLINE vint load_u16(const void *from);
INLINE vfloat load_f16(const void *from);
INLINE void store_u16(void *to, vint x); /* each below 2^16 */
INLINE void store_f16(void *to, vfloat x);
/* Four vectors of values within ±127, in order, as bytes. */
INLINE vint to_bytes(const vint x[4]);

/* table[byte] for each byte, which is below 16. */
INLINE vint look_up(const int8_t table[16], vint nibbles);
/* table[lane] for each lane. */
INLINE vint gather(const uint32_t *table, vint indices);
/* The same for entries of two words, by one u16 of each lane of a vector in memory. */
INLINE void gather_pairs(vint found[2], const uint64_t *table, const uint16_t *lanes, int half);
/* Each byte, negated where that of `signs`, which is not 0, is negative. */
INLINE vint with_signs(vint bytes, vint signs);
/* One byte of each lane, in all four. */
INLINE vint spread_byte(vint bytes, int index);

/* Dot products of the four bytes in each lane: codes below 128 with signed x. A running sum is in
 * the tier's own form, which may wrap on the way if it ends in range. */
INLINE vint dot_add(vint sum, vint codes, vint x);
INLINE vint dot_join(vint sum, vint other);
INLINE vint dot_total(vint sum);
/* One signed byte of each lane as a factor, and the total of a sum times that factor. */
INLINE vint dot_factor(vint bytes, int index);
INLINE vint dot_scaled(vint sum, vint factor);
/* For codes of eight bits, which are signed bytes plus WIDE_OFFSET. This sum is a plain i32. */
INLINE vint dot_add_wide(vint sum, vint codes, vint x);
/* The dot product of the two i16 in each lane. */
INLINE vint dot_pairs(vint a, vint b);

#ifdef HAS_DOT_ADD_GROUP
/* dot_add or dot_add_wide of a whole group. Its halves join bytes 0 and 2, and 1 and 3. */
INLINE vint dot_add_group(vint sum, const vint *codes, const int8_t *x, int quads, bool is_wide);
#endif
#ifdef HAS_SIGNS_APART
/* dot_add from zero, of codes up to 128. */
INLINE vint dot_halves(vint codes, vint x);
INLINE vint magnitudes_of(vint bytes);
#endif

INLINE vfloat splat(float x) {
    return x - (vfloat){0};
}

INLINE vint splat_int(int32_t x) {
    return x + (vint){0};
}

#ifdef HAS_TO_FLOAT
INLINE vfloat to_float(vint x);
#else
INLINE vfloat to_float(vint x) {
    return __builtin_convertvector(x, vfloat);
}
#endif

INLINE vint shift_right(vint x, int bits) {
    return (vint)((vuint)x >> bits);
}

INLINE vint shift_left(vint x, int bits) {
    return (vint)((vuint)x << bits);
}

INLINE vint load_int(const void *from) {
    vint x;
    memcpy(&x, from, sizeof x);
    return x;
}

INLINE vfloat load(const void *from) {
    vfloat x;
    memcpy(&x, from, sizeof x);
    return x;
}

INLINE void store(void *to, vfloat x) {
    memcpy(to, &x, sizeof x);
}

/* Fewer than LANES values; the other lanes are `fill`. */
INLINE vfloat load_part(const float *from, int64_t count, float fill) {
    vfloat x = splat(fill);
    memcpy(&x, from, count * sizeof(float));
    return x;
}

INLINE void store_part(float *to, vfloat x, int64_t count) {
    memcpy(to, &x, count * sizeof(float));
}

INLINE vint splat_word(const void *from) {
    int32_t word;
    memcpy(&word, from, sizeof word);
    return splat_int(word);
}

/* For a processor that would read an unaligned word byte by byte. */
INLINE vint splat_aligned_word(const void *from) {
    return splat_word(__builtin_assume_aligned(from, 4));
}

INLINE vint either(vint condition, vint yes, vint no) {
    return (yes & condition) | (no & ~condition);
}

/* nearest_int, for a tier that has no instruction for it: adding 1.5 * 2^23 rounds into the low
 * bits. */
INLINE vint rounded_by_adding(vfloat x) {
    return (vint)((vuint)(x + 0x1.8p23f) - 0x4b400000);
}

/* with_signs, likewise. */
INLINE vint negated_where_negative(vint bytes, vint signs) {
    vbyte masks = (vbyte)((vbyte)signs > 127);
    return (vint)(((vbyte)bytes ^ masks) - masks);
}

/* The f16 in the low half of each lane, whose high half is 0. */
#ifdef HAS_FROM_F16_BITS
INLINE vfloat from_f16_bits(vint bits);
#else
INLINE vfloat from_f16_bits(vint bits) {
    uint16_t halves[LANES];
    store_u16(halves, bits);
    return load_f16(halves);
}
#endif

/* gather, by the low and by the high u16 of each lane. */
#ifdef HAS_GATHER_BOTH
INLINE void gather_both(vint *low, vint *high, const uint32_t *table, const vint *indices);
#else
INLINE void gather_both(vint *low, vint *high, const uint32_t *table, const vint *indices) {
    *low = gather(table, *indices & 0xffff);
    *high = gather(table, shift_right(*indices, 16));
}
#endif

/* multiply_add with `*b` in every lane. */
#ifdef HAS_MULTIPLY_ADD_AT
INLINE vfloat multiply_add_at(vfloat a, const float *b, vfloat c);
#else
INLINE vfloat multiply_add_at(vfloat a, const float *b, vfloat c) {
    return multiply_add(a, splat(*b), c);
}
#endif

/* dot_add with quad 0 or 1 of the eight bytes at `x` in every lane. */
#ifdef HAS_DOT_ADD_AT
INLINE vint dot_add_at(vint sum, vint codes, const int8_t *x, int quad);
#else
INLINE vint dot_add_at(vint sum, vint codes, const int8_t *x, int quad) {
    return dot_add(sum, codes, splat_word(x + (ptrdiff_t)4 * quad));
}
#endif

INLINE vint add_as_floats(vint a, vint b) {
    return (vint)((vfloat)a + (vfloat)b);
}

INLINE vint larger_as_floats(vint a, vint b) {
    return (vint)larger((vfloat)a, (vfloat)b);
}

/* Joins each run of 2^levels lanes in `x`, leaving the results in order at its start. */
INLINE void fold(vint *x, int vectors, int levels, vint (*join)(vint, vint)) {
    UNROLLED for (int level = 0; level < levels; level++) {
        const int left = vectors >> level, end = left > 1 ? left : 2;
        UNROLLED for (int i = 0; i < end; i += 2) {
            vint a = x[i], b = left > 1 ? x[i + 1] : a;
            x[i / 2] = join(evens(a, b), odds(a, b));
        }
    }
}

enum { LANE_LEVELS = LANES == 4 ? 2 : LANES == 8 ? 3 : LANES == 16 ? 4 : 5 };

/* Lane i gets the total of x[i], which may be overwritten. The sums are those of `fold`. */
#ifdef HAS_SUM_EACH
INLINE vfloat sum_each(vint x[LANES]);
#else
INLINE vfloat sum_each(vint x[LANES]) {
    fold(x, LANES, LANE_LEVELS, add_as_floats);
    return (vfloat)x[0];
}
#endif

INLINE float fold_lanes(vfloat x, vint (*join)(vint, vint)) {
    vint lanes[2] = {(vint)x};
    fold(lanes, 1, LANE_LEVELS, join);
    return ((vfloat)lanes[0])[0];
}

#endif

/* Plain rows to and from f32, with the results of the scalar codecs. */
#ifndef CPU_VECTOR_CODECS_H
#define CPU_VECTOR_CODECS_H

#include "fields.h"
#include "formats/half.h"
#include "functions.h"

/* LANES values of a plain row, from value `start`: a multiple of LANES. */
typedef vfloat row_reader(const char *row, int64_t start);

INLINE vfloat read_f32(const char *row, int64_t start) {
    return load(row + 4 * start);
}

INLINE vfloat read_f16(const char *row, int64_t start) {
    return load_f16(row + 2 * start);
}

INLINE vfloat read_bf16(const char *row, int64_t start) {
    return (vfloat)shift_left(load_u16(row + 2 * start), 16);
}

INLINE vfloat splat_f16(const char *from) {
    uint16_t bits;
    memcpy(&bits, from, sizeof bits);
    return from_f16_bits(splat_int(bits));
}

INLINE vfloat read_q8_0(const char *row, int64_t start) {
    const char *block = row + (uint64_t)start / 32 * sizeof(struct block_q8_0);
    vfloat codes = to_float(load_i8(block + AT(q8_0, codes) + (uint64_t)start % 32));
    /* The other lanes that load_f16 converts are codes, and are dropped. */
    return LANES > 16 ? codes * splat_f16(block) : codes * load_f16(block)[0];
}

INLINE vfloat read_q4_0(const char *row, int64_t start) {
    const char *block = row + (uint64_t)start / 32 * sizeof(struct block_q4_0),
               *codes = block + AT(q4_0, codes);
    vint nibbles;
    if (LANES > 16) {
        char twice[2][16];
        memcpy(twice[0], codes, 16);
        memcpy(twice[1], codes, 16);
        nibbles = load_i8(twice) >> (lane_numbers() >> 2 & 4);
    } else {
        nibbles = load_i8(codes + (uint64_t)start % 16) >> (int)(start & 16) / 4;
    }
    return to_float((nibbles & 15) - 8) * splat_f16(block);
}

/* Its fields fit in those of an f16, whose bias is 8 more. One more carries only from its NaN. */
INLINE vfloat read_f8_e4m3(const char *row, int64_t start) {
    vint bits = shift_left(load_i8(row + start), 7) & 0xbf80;
    return from_f16_bits(bits | ((bits + 0x80) & 0x4000)) * 256.0f;
}

INLINE vfloat read_i32(const char *row, int64_t start) {
    return to_float(load_int(row + 4 * start));
}

INLINE int64_t decode_vectors(float *to, const void *from, int64_t count, row_reader *read) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        store(to + i, read(from, i));
    }
    return i;
}

static void IN_TIER(decode_f16)(float *to, const void *from, int64_t count) {
    for (int64_t i = decode_vectors(to, from, count, read_f16); i < count; i++) {
        to[i] = half_to_float(((const uint16_t *)from)[i]);
    }
}

static void IN_TIER(decode_bf16)(float *to, const void *from, int64_t count) {
    for (int64_t i = decode_vectors(to, from, count, read_bf16); i < count; i++) {
        to[i] = bfloat_to_float(((const uint16_t *)from)[i]);
    }
}

static void IN_TIER(decode_q8_0)(float *to, const void *from, int64_t count) {
    for (int64_t block = 0; block < count / 32; block++) {
        decode_vectors(to + 32 * block, (const char *)from + 34 * block, 32, read_q8_0);
    }
}

static void IN_TIER(decode_q4_0)(float *to, const void *from, int64_t count) {
    for (int64_t block = 0; block < count / 32; block++) {
        decode_vectors(to + 32 * block, (const char *)from + 18 * block, 32, read_q4_0);
    }
}

static void IN_TIER(decode_f8_e4m3)(float *to, const void *from, int64_t count) {
    int64_t done = decode_vectors(to, from, count, read_f8_e4m3);
    format_of(TENON_TYPE_F8_E4M3)->decode(to + done, (const char *)from + done, count - done);
}

static void IN_TIER(decode_i32)(float *to, const void *from, int64_t count) {
    for (int64_t i = decode_vectors(to, from, count, read_i32); i < count; i++) {
        to[i] = (float)((const int32_t *)from)[i];
    }
}

/* Toward zero and saturating; a NaN is 0. */
INLINE vint to_i32(vfloat x) {
    /* Each half is small enough to show in the low bits of its sum with 1.5 * 2^23. */
    vfloat kept = trunc_of(choose(abs_of(x) < 0x1p31f, x, splat(0)));
    vfloat high = trunc_of(kept * 0x1p-16f), low = kept - high * 0x1p16f;
    vint whole =
        ((vint)(high + 0x1.8p23f) - 0x4b400000) * 65536 + ((vint)(low + 0x1.8p23f) - 0x4b400000);
    return whole | ((x >= 0x1p31f) & INT32_MAX) | ((x <= -0x1p31f) & INT32_MIN);
}

static void IN_TIER(encode_i32)(void *to, const float *from, int64_t count) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        vint whole = to_i32(load(from + i));
        memcpy((int32_t *)to + i, &whole, sizeof whole);
    }
    vint rest = to_i32(load_part(from + i, count - i, 0));
    memcpy((int32_t *)to + i, &rest, (count - i) * sizeof(int32_t));
}

static void IN_TIER(encode_f16)(void *to, const float *from, int64_t count) {
    uint16_t *halves = to;
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        store_f16(halves + i, load(from + i));
    }
    for (; i < count; i++) {
        halves[i] = float_to_half(from[i]);
    }
}

INLINE vint round_to_bf16(vfloat x) {
    vuint bits = (vuint)x, is_nan = (vuint)(((vint)x & INT32_MAX) > 0x7f800000);
    vuint rounded = bits + 0x7fff + (bits >> 16 & 1);
    return (vint)(((rounded & ~is_nan) | ((bits | 0x400000) & is_nan)) >> 16);
}

static void IN_TIER(encode_bf16)(void *to, const float *from, int64_t count) {
    uint16_t *halves = to;
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        store_u16(halves + i, round_to_bf16(load(from + i)));
    }
    for (; i < count; i++) {
        halves[i] = float_to_bfloat(from[i]);
    }
}

static void install_codecs(cpu_kernels *kernels) {
    kernels->codecs[TENON_TYPE_F16] = (format){IN_TIER(decode_f16), IN_TIER(encode_f16), NULL};
    kernels->codecs[TENON_TYPE_BF16] = (format){IN_TIER(decode_bf16), IN_TIER(encode_bf16), NULL};
    kernels->codecs[TENON_TYPE_Q8_0].decode = IN_TIER(decode_q8_0);
    kernels->codecs[TENON_TYPE_Q4_0].decode = IN_TIER(decode_q4_0);
    kernels->codecs[TENON_TYPE_F8_E4M3].decode = IN_TIER(decode_f8_e4m3);
    kernels->codecs[TENON_TYPE_I32] = (format){IN_TIER(decode_i32), IN_TIER(encode_i32), NULL};
}

#endif

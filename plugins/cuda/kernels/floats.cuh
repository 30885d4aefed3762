/* Loading and storing f32, f16 and bf16. */
#pragma once

#include "common.cuh"

constexpr u32 INFINITY_BITS = 0x7f800000;

/* Ordered as magnitudes are, with NaN last. */
DEVICE u32 magnitude_bits(float x) {
    return __float_as_uint(x) & ~SIGN_BIT;
}

/* An integer that is ordered as the floats are, with NaN last. */
DEVICE u32 rank_of(float x) {
    u32 bits = __float_as_uint(x);
    return isnan(x) ? NONE : bits >= SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

/* As argsort orders them. */
DEVICE u32 sort_key(float x, bool descends) {
    u32 rank = rank_of(x == 0 ? 0 : x);
    return descends && rank != NONE ? ~rank : rank;
}

DEVICE float from_rank(u32 rank) {
    return __uint_as_float(rank >= SIGN_BIT ? rank & ~SIGN_BIT : ~rank);
}

DEVICE u32 to_bf16(float x) {
    u32 bits = __float_as_uint(x);
    return isnan(x) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

DEVICE uint4 to_f16_quad(const float v[8]) {
    return {to_f16_pair(v[0], v[1]), to_f16_pair(v[2], v[3]), to_f16_pair(v[4], v[5]),
            to_f16_pair(v[6], v[7])};
}

/* Two f16 or bf16. */
DEVICE void from_pair(u32 type, u32 bits, float to[2]) {
    bool is_f16 = type == TENON_TYPE_F16;
    to[0] = is_f16 ? from_f16(bits) : __uint_as_float(bits << 16);
    to[1] = is_f16 ? from_f16(bits >> 16) : __uint_as_float(bits & 0xffff0000);
}

DEVICE void from_f32_quad(uint4 quad, float to[4]) {
    UNROLLED for (int i = 0; i < 4; i++) {
        to[i] = __uint_as_float(word_in(quad, i));
    }
}

DEVICE uint4 to_f32_quad(const float v[4]) {
    return {__float_as_uint(v[0]), __float_as_uint(v[1]), __float_as_uint(v[2]),
            __float_as_uint(v[3])};
}

DEVICE float load_float(u32 type, const char *from) {
    if (type == TENON_TYPE_F32) {
        return load<float>(from);
    }
    u32 bits = load<u16>(from);
    return type == TENON_TYPE_F16 ? from_f16(bits) : __uint_as_float(bits << 16);
}

DEVICE void store_float(u32 type, char *to, float value) {
    if (type == TENON_TYPE_F32) {
        store(to, value);
    } else {
        store<u16>(to, type == TENON_TYPE_F16 ? to_f16(value) : to_bf16(value));
    }
}

DEVICE float load_value(const kernel_operand &x, Index at) {
    return load_float(x.type, address_of(x, at));
}

DEVICE void store_value(const kernel_operand &x, Index at, float value) {
    store_float(x.type, address_of(x, at), value);
}

DEVICE bool is_wide_f32(const kernel_operand &x) {
    return x.is_wide && x.type == TENON_TYPE_F32;
}

/* Values `first` and on of a row, with zeros past its end. Both counts are multiples of 4. */
template <int COUNT>
DEVICE void load_run(const kernel_operand &x, const char *row, u32 first, float *to) {
    if (is_wide_f32(x)) {
        UNROLLED for (u32 i = 0; i < COUNT; i += 4) {
            from_f32_quad(first + i < x.shape[0] ? load<uint4>(row + 4ull * (first + i)) : uint4{},
                          to + i);
        }
        return;
    }
    /* Shifting keeps the indices constant, and so the values in registers, in a rolled loop. */
    ROLLED for (u32 i = first; i < first + COUNT; i++) {
        UNROLLED for (int j = 1; j < COUNT; j++) {
            to[j - 1] = i == first ? 0 : to[j];
        }
        to[COUNT - 1] = i < x.shape[0] ? load_float(x.type, row + i * x.strides[0]) : 0;
    }
}

/* Likewise, as far as the row goes. */
DEVICE void store_four(const kernel_operand &x, char *row, u32 first, const float values[4]) {
    if (is_wide_f32(x)) {
        store(row + 4ull * first, to_f32_quad(values));
        return;
    }
    UNROLLED for (u32 i = 0; i < 4; i++) {
        if (first + i < x.shape[0]) {
            store_float(x.type, row + (first + i) * x.strides[0], values[i]);
        }
    }
}

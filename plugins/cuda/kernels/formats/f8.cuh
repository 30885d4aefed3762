/* f8_e4m3, which has no blocks and so may have any strides. */
#pragma once

#include "../floats.cuh"

constexpr u32 F8 = TENON_TYPE_F8_E4M3;

/* Of the low byte. Its fields fit in those of an f16, whose bias is 8 more. */
DEVICE float from_f8(u32 bits) {
    return (bits & 0x7f) == 0x7f ? NAN : 256 * from_f16((bits & 0x80) << 8 | (bits & 0x7f) << 7);
}

DEVICE void from_f8_codes(uint2 codes, float to[8]) {
    UNROLLED for (int i = 0; i < 8; i++) {
        to[i] = from_f8((i < 4 ? codes.x : codes.y) >> i % 4 * 8);
    }
}

/* A finite value, to nearest even. It saturates. */
DEVICE u32 to_f8(float x) {
    float magnitude = fminf(fabsf(x), 448);
    u32 bits = __float_as_uint(magnitude);
    u32 normal = ((bits + 0x7ffff + (bits >> 20 & 1)) >> 20) - (120 << 3);
    return __float_as_uint(x) >> 31 << 7 |
           (magnitude < 0x1p-6f ? (u32)rintf(magnitude * 512) : normal);
}

/* The codes of eight values from `first`, a multiple of 8, with zeros past the row's end. */
DEVICE uint2 load_f8_codes(const kernel_operand &x, const char *row, u32 first) {
    if (x.is_wide) {
        return first < x.shape[0] ? load_constant<uint2>(row + first) : uint2{};
    }
    u64 codes = 0;
    ROLLED for (u32 i = first; i < min(first + 8, x.shape[0]); i++) {
        codes |= (u64)load_constant<u8>(row + i * x.strides[0]) << i % 8 * 8;
    }
    return {(u32)codes, (u32)(codes >> 32)};
}

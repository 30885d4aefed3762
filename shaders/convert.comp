/* Moves values that are not in blocks, one to a thread. Equal types copy bits; the others are
 * floats, f8_e4m3 or i32. */
#version 460
#include "common.glsl"
#include "floats.glsl"
#include "formats/f8.glsl"
#include "moves.glsl"

uint bytes_of(uint type) {
    return type == I8 || type == F8_E4M3 ? 1 : type == I64 ? 8 : type == F32 || type == I32 ? 4 : 2;
}

uvec2 load_bits(uint64_t from) {
    switch (bytes_of(source.type)) {
    case 1: return uvec2(uint(bytes_at(from).at[0]), 0);
    case 2: return uvec2(uint(halves_at(from).at[0]), 0);
    case 4: return uvec2(words_at(from).at[0], 0);
    default: return pairs_at(from).at[0];
    }
}

void store_bits(uint64_t to, uvec2 bits) {
    switch (bytes_of(result.type)) {
    case 1: bytes_at(to).at[0] = uint8_t(bits.x); break;
    case 2: halves_at(to).at[0] = uint16_t(bits.x); break;
    case 4: words_at(to).at[0] = bits.x; break;
    default: pairs_at(to).at[0] = bits;
    }
}

int saturated(float x) {
    return is_nan(x) ? 0 : x >= 2147483648.0 ? 0x7fffffff : int(max(x, -2147483648.0));
}

float load_number(uint64_t from) {
    if (source.type == I32) {
        /* For bf16, the bits that f32 would lose become one set bit, so that there is one rounding. */
        int whole = int(words_at(from).at[0]);
        bool fits = (whole >= -(1 << 24) && whole <= 1 << 24) || (whole & 0xff) == 0;
        return float(fits || result.type != BF16 ? whole : whole & ~0xff | 0x100);
    }
    return load_float_or_f8(source.type, from);
}

void store_number(uint64_t to, float value) {
    if (result.type == I32) {
        words_at(to).at[0] = saturated(value);
    } else if (result.type != F8_E4M3) {
        store_float(result.type, to, value);
    } else if (magnitude_bits(value) < INFINITY_BITS) {
        bytes_at(to).at[0] = uint8_t(to_f8(value));
    } else {
        fail(NOT_FINITE);
    }
}

void main() {
    uvec4 at, from, to;
    if (!find_own_values(moved_shape(), 1, at) || !find_ends(at, from, to)) {
        return;
    }
    uint64_t target = address_of(result, to), origin = address_of(source, from);
    if (from.y == SKIPPED) {
        store_bits(target, uvec2(0));
    } else if (op == FILL) {
        store_number(target, fill_step == 0 ? fill_value : fma(fill_step, float(at.x), fill_value));
    } else if (source.type == result.type) {
        store_bits(target, load_bits(origin));
    } else {
        store_number(target, load_number(origin));
    }
}

/* Loading and storing floats. Tests and roundings work on the bits, since Vulkan lets a driver
 * assume that no value is NaN and round conversions toward zero. */
const uint SIGN_BIT = 0x80000000, INFINITY_BITS = 0x7f800000;
#define MINUS_INFINITY uintBitsToFloat(SIGN_BIT | INFINITY_BITS)
#define LOWEST_FLOAT uintBitsToFloat(0xff7fffff)
#define NAN uintBitsToFloat(0x7fc00000)

/* Ordered as magnitudes are, with NaN last. */
uint magnitude_bits(float x) {
    return floatBitsToUint(x) & ~SIGN_BIT;
}

bool is_nan(float x) {
    return magnitude_bits(x) > INFINITY_BITS;
}

bool is_minus_infinity(float x) {
    return floatBitsToUint(x) == (SIGN_BIT | INFINITY_BITS);
}

/* An integer that is ordered as the floats are, with NaN last. */
uint rank_of(float x) {
    uint bits = floatBitsToUint(x);
    return is_nan(x) ? NONE : bits >= SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

float from_rank(uint rank) {
    return uintBitsToFloat(rank >= SIGN_BIT ? rank & ~SIGN_BIT : ~rank);
}

const uint LOWEST_RANK = ~(SIGN_BIT | INFINITY_BITS);

/* bits >> shift, to nearest even; the shift is 1 to 31. */
uint round_off(uint bits, uint shift) {
    return (bits + (1u << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

uint to_f16(float x) {
    uint size = magnitude_bits(x), exponent = size >> 23;
    uint normal = min(round_off(size - (112u << 23), 13), 0x7c00);
    uint subnormal = round_off(size & 0x7fffff | 0x800000, clamp(126 - exponent, 1, 31));
    return floatBitsToUint(x) >> 31 << 15 | (is_nan(x) ? 0x7e00 : exponent > 112 ? normal : subnormal);
}

uint to_bf16(float x) {
    return is_nan(x) ? 0x7fc0 : round_off(floatBitsToUint(x), 16);
}

/* unpackHalf2x16 may flush a subnormal to 0, and most of q6_K's scales are subnormal. */
float from_f16(uint bits) {
    float small = float(bits & 1023) * ((bits & 0x8000) != 0 ? -1.0 : 1.0) * (1.0 / 16777216);
    return (bits & 0x7c00) == 0 ? small : unpackHalf2x16(bits).x;
}

/* Two f16 or bf16 for a sum, where a subnormal may count as 0. */
vec2 from_halves(uint type, uint bits) {
    return type == F16 ? unpackHalf2x16(bits) : uintBitsToFloat(uvec2(bits << 16, bits & 0xffff0000));
}

float load_float(uint type, uint64_t address) {
    if (type == F32) {
        return uintBitsToFloat(words_at(address).at[0]);
    }
    uint bits = uint(halves_at(address).at[0]);
    return type == F16 ? from_f16(bits) : uintBitsToFloat(bits << 16);
}

void store_float(uint type, uint64_t address, float value) {
    if (type == F32) {
        words_at(address).at[0] = floatBitsToUint(value);
    } else {
        halves_at(address).at[0] = uint16_t(type == F16 ? to_f16(value) : to_bf16(value));
    }
}

float load(operand x, uvec4 index) {
    return load_float(x.type, address_of(x, index));
}

void store(operand x, uvec4 index, float value) {
    store_float(x.type, address_of(x, index), value);
}

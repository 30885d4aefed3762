/* f8_e4m3, which has no blocks and so may have any strides. */

/* Four bytes. A subnormal is converted as an integer, so that no device flushes it. */
vec4 from_f8(uint word) {
    uvec4 bytes = uvec4(word) >> uvec4(0, 8, 16, 24), size = bytes & 0x7f;
    uvec4 bits = mix((size << 20) + (120u << 23), floatBitsToUint(vec4(size) / 512), lessThan(size, uvec4(8)));
    return uintBitsToFloat(mix(bits, uvec4(0x7fc00000), equal(size, uvec4(0x7f))) | bytes >> 7 << 31);
}

/* A finite value, to nearest even. It saturates. */
uint to_f8(float x) {
    float size = min(abs(x), 448);
    uint normal = round_off(floatBitsToUint(size), 20) - (120 << 3);
    return floatBitsToUint(x) >> 31 << 7 | (size < 1.0 / 64 ? uint(roundEven(size * 512)) : normal);
}

float load_float_or_f8(uint type, uint64_t address) {
    if (type == F8_E4M3) {
        return from_f8(uint(bytes_at(address).at[0])).x;
    }
    return load_float(type, address);
}

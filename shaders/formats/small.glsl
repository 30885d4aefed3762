/* The formats with one scale for plain codes. plugins/formats/ draws every layout. */

/* q4_0, q4_1, q5_0 and q5_1. */
group decode_nibbles(block b, bool has_minimum, bool has_fifth_bit) {
    uvec4 codes = body_quad(b, 0);
    group g = scaled(fields(codes, 0, 4), fields(codes, 4, 4), has_fifth_bit ? 16 : 8, vec2(f16_at(b.head, 0)));
    if (has_minimum) {
        g.zero = 0;
        g.offset = vec2(f16_at(b.head, q4_1_minimum));
    }
    if (has_fifth_bit) {
        uvec4 bits = uvec4(word_at(b.head, has_minimum ? q5_1_high : q5_0_high)) >> uvec4(0, 4, 8, 12);
        g.low |= spread_bits(bits) << 4;
        g.high |= spread_bits(bits >> 16) << 4;
    }
    return g;
}

/* q8_0, q8_1 and q8_K. */
group decode_bytes(block b, uint number, bool has_f32_scale) {
    float scale = has_f32_scale ? uintBitsToFloat(word_at(b.head, 0)) : f16_at(b.head, 0);
    return scaled(body_quad(b, 32 * number), body_quad(b, 32 * number + 16), 0, vec2(scale));
}

/* A sign becomes the code 0 or 2. */
group decode_q1_0(block b, uint number) {
    uvec4 bits = uvec4(body_word(b, 4 * number)) >> uvec4(0, 4, 8, 12);
    return scaled(spread_bits(bits) << 1, spread_bits(bits >> 16) << 1, 1, vec2(f16_at(b.head, 0)));
}

/* Sixteen codes of two bits, one to a byte. */
uvec4 spread_crumbs(uint word) {
    uvec4 bytes = uvec4(word) >> uvec4(0, 8, 16, 24) & 255, halves = bytes | bytes << 12;
    return (halves | halves << 6) & 3 * EACH_BYTE;
}

group decode_q2_0(block b, uint number) {
    return scaled(spread_crumbs(body_word(b, 8 * number)), spread_crumbs(body_word(b, 8 * number + 4)), 1, vec2(f16_at(b.head, 0)));
}

/* The leading base-3 digit of each byte times its word's power of three. */
uvec4 ternary_digits(uvec4 bytes, uvec4 powers) {
    const uint EVEN = 0x00ff00ff;
    uvec4 even = ((bytes & EVEN) * powers & EVEN) * 3, odd = ((bytes >> 8 & EVEN) * powers & EVEN) * 3;
    return even >> 8 & EVEN | odd & ~EVEN;
}

uvec4 tq1_0_sixteen(block b, uint number) {
    if (number == 15) {
        return ternary_digits(uvec4(word_at(b.tail, 0)), uvec4(1, 3, 9, 27));
    }
    uint digit = number < 10 ? number / 2 : number - 10;
    uint power = digit == 4 ? 81 : 0x1b090301 >> 8 * digit & 255;
    return ternary_digits(body_quad(b, number < 10 ? number % 2 * 16 : 32), uvec4(power));
}

group decode_tq1_0(block b, uint number) {
    return scaled(tq1_0_sixteen(b, 2 * number), tq1_0_sixteen(b, 2 * number + 1), 1, vec2(f16_at(b.tail, tq1_0_scale)));
}

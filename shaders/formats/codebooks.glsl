/* The formats whose codes index tables. codebooks.c fills these. */
const uint IQ2_XXS_FIRST = 0, IQ2_XS_FIRST = 256, IQ2_S_FIRST = 768, IQ1_FIRST = 1792;
const uint IQ3_XXS_FIRST = 0, IQ3_S_FIRST = 256, IQ4_FIRST = 768, FP4_FIRST = 1024;

layout(binding = 3, std430) readonly buffer codebooks {
    uvec2 long_entries[3840];
    /* For a byte of two iq4 or fp4 codes: the low one's level, and 16 bits up, the high one's. */
    uint short_entries[1280];
};

uvec4 look_up(uint first, uvec4 indices) {
    indices += first;
    return uvec4(short_entries[indices.x], short_entries[indices.y], short_entries[indices.z], short_entries[indices.w]);
}

uvec4 four_bytes(uint word) {
    return uvec4(word) >> uvec4(0, 8, 16, 24) & 255;
}

/* Four fields of `width` bits each. */
uvec4 four_fields(uint word, uint width) {
    return uvec4(word) >> width * uvec4(0, 1, 2, 3) & (1u << width) - 1;
}

/* The levels of the low nibbles, and of the high ones. */
group levels_of(uvec4 codes, uint first, vec2 scale) {
    group g = scaled(codes, codes, 0, scale);
    [[unroll]] for (uint i = 0; i < 4; i++) {
        uvec4 levels = look_up(first, four_bytes(codes[i]));
        uvec2 pairs = levels.xz | levels.yw << 8;
        g.low[i] = pairs.x & 0xffff | pairs.y << 16;
        g.high[i] = pairs.x >> 16 | pairs.y & 0xffff0000;
    }
    return g;
}

/* iq4_nl and iq4_xs. */
group decode_iq4(block b, uint number, bool has_factors) {
    float scale = f16_at(b.head, 0);
    if (has_factors) {
        scale *= float((half_at(b.head, iq4_xs_groups_high) >> 2 * number & 3) << 4 | word_at(b.head, iq4_xs_groups_low) >> 4 * number & 15) - 32;
    }
    return levels_of(body_quad(b, 16 * number), IQ4_FIRST, vec2(scale));
}

group decode_mxfp4(block b) {
    uvec4 codes = uvec4(0);
    if (b.is_wide) {
        codes = quads_at(b.body).at[0];
    } else {
        [[unroll]] for (uint i = 0; i < 16; i++) { /* a plain block may start at an odd address */
            codes[i / 4] |= byte_at(b.body, i) << i % 4 * 8;
        }
    }
    uint exponent = byte_at(b.head, 0);
    return levels_of(codes, FP4_FIRST, vec2(uintBitsToFloat(exponent < 2 ? 0x200000 << exponent : exponent - 1 << 23)));
}

group decode_nvfp4(block b, uint number) {
    uvec2 bytes = two_bytes(half_at(b.head, 2 * number));
    uvec2 bits = mix(bytes & 127, uvec2(0), equal(bytes, uvec2(127)));
    vec2 scale = mix(uintBitsToFloat((bits << 20) + (119u << 23)), vec2(bits) / 1024, lessThan(bits, uvec2(8)));
    group g = levels_of(body_quad(b, 16 * number), FP4_FIRST, scale);
    return scaled(uvec4(g.low.xy, g.high.xy), uvec4(g.low.zw, g.high.zw), 0, scale);
}

group four_entries(uvec4 indices, vec2 scale) {
    return scaled(uvec4(long_entries[indices.x], long_entries[indices.y]),
                  uvec4(long_entries[indices.z], long_entries[indices.w]), 0, scale);
}

/* A byte of signs for each eight values. No magnitude is 0, so no carry leaves a byte. */
group with_signs(group g, uvec4 signs) {
    uvec4 low = spread_bits(signs.xxyy >> uvec4(0, 4, 0, 4)), high = spread_bits(signs.zzww >> uvec4(0, 4, 0, 4));
    g.low = (g.low ^ low * 255) + low;
    g.high = (g.high ^ high * 255) + high;
    return g;
}

uvec4 with_parity(uvec4 signs) {
    return signs | uvec4(bitCount(signs) & 1) << 7;
}

vec2 odd_numbers(uvec2 halves) {
    return vec2(2 * halves + 1);
}

group decode_iq2(block b, uint number, uint type) {
    uvec4 indices, signs;
    uint factors;
    if (type == IQ2_S) {
        indices = IQ2_S_FIRST + (four_bytes(body_word(b, 4 * number)) | four_fields(byte_at(b.body, iq2_s_high + number), 2) << 8);
        signs = four_bytes(body_word(b, iq2_s_signs + 4 * number));
        factors = byte_at(b.body, iq2_s_groups + number);
    } else {
        uvec2 words = uvec2(body_word(b, 8 * number), body_word(b, 8 * number + 4));
        uvec4 entries = words.xxyy >> uvec4(0, 16, 0, 16);
        bool is_xs = type == IQ2_XS;
        indices = is_xs ? IQ2_XS_FIRST + (entries & 511) : IQ2_XXS_FIRST + four_bytes(words.x);
        signs = with_parity(is_xs ? entries >> 9 & 127 : four_fields(words.y, 7));
        factors = is_xs ? byte_at(b.tail, number) : (words.y >> 28) * 17;
    }
    vec2 scale = f16_at(b.head, 0) / 8 * odd_numbers(uvec2(factors & 15, factors >> 4));
    return with_signs(four_entries(indices, scale), signs);
}

group decode_iq3(block b, uint number, uint type) {
    uvec4 low = four_bytes(body_word(b, 8 * number)), high = four_bytes(body_word(b, 8 * number + 4)), signs;
    float scale = f16_at(b.head, 0);
    if (type == IQ3_S) {
        uint ninth_bits = byte_at(b.tail, number);
        low |= four_fields(ninth_bits, 1) << 8;
        high |= four_fields(ninth_bits >> 4, 1) << 8;
        signs = four_bytes(word_at(b.tail, iq3_s_signs + 4 * number));
        scale *= 2 * (byte_at(b.tail, iq3_s_groups + number / 2) >> number % 2 * 4 & 15) + 1;
    } else {
        uint word = body_word(b, iq3_xxs_words + 4 * number);
        signs = with_parity(four_fields(word, 7));
        scale *= (2 * (word >> 28) + 1) / 4.0;
    }
    uint first = type == IQ3_S ? IQ3_S_FIRST : IQ3_XXS_FIRST;
    return with_signs(scaled(look_up(first, low), look_up(first, high), 0, vec2(scale)), signs);
}

/* The codes are in eighths, so that they hold each entry's shift. */
group decode_iq1(block b, uint number, uint type) {
    uint word = half_at(b.body, (type == IQ1_S ? iq1_s_groups : iq1_m_nibbles) + 2 * number);
    uvec4 high = four_fields(word, 3), down = uvec4(word >> 15);
    vec2 scale;
    if (type == IQ1_S) {
        scale = f16_at(b.head, 0) * odd_numbers(uvec2(word >> 12 & 7));
    } else {
        high = four_fields(word, 4) & 7;
        down = four_fields(word, 4) >> 3;
        uvec2 tops = uvec2(word_at(b.tail, 0), word_at(b.tail, 4)) >> 12 & 0xf000f;
        tops = (tops | tops >> 12) & 255;
        uint factors = half_at(b.tail, number / 2 * 2) >> number % 2 * 6;
        scale = from_f16(tops.y << 8 | tops.x) * odd_numbers(uvec2(factors, factors >> 3) & 7);
    }
    group g = four_entries(IQ1_FIRST + (high << 8 | four_bytes(body_word(b, 4 * number))), scale / 8);
    uvec4 shifts = (down ^ 1) * 2 * EACH_BYTE;
    g.low = ((g.low & 3 * EACH_BYTE) + EACH_BYTE & 3 * EACH_BYTE) << 3 | shifts.xxyy;
    g.high = ((g.high & 3 * EACH_BYTE) + EACH_BYTE & 3 * EACH_BYTE) << 3 | shifts.zzww;
    g.zero = 9;
    return g;
}

/* The K formats and tq2_0, whose codes lie in planes of 32 bytes. */

/* Adds a field of 32 bytes to the codes, at bit `to`. */
void add_plane(inout group g, block b, uint offset, uint from, uint width, uint to) {
    g.low |= fields(body_quad(b, offset), from, width) << to;
    g.high |= fields(body_quad(b, offset + 16), from, width) << to;
}

group no_codes(int zero, vec2 scale) {
    return scaled(uvec4(0), uvec4(0), zero, scale);
}

uvec2 two_bytes(uint bits) {
    return uvec2(bits & 255, bits >> 8);
}

/* tq2_0, q2_K and q3_K. */
group decode_crumbs(block b, uint number, uint type) {
    group g = no_codes(1, vec2(0));
    add_plane(g, b, (type == Q3_K ? q3_K_low : type == Q2_K ? q2_K_codes : 0) + number / 4 * 32, number % 4 * 2, 2, 0);
    if (type == Q3_K) {
        add_plane(g, b, 0, number, 1, 2);
        uvec2 low = two_bytes(half_at(b.tail, number % 4 * 2)) >> number / 4 * 4 & 15;
        uvec2 high = two_bytes(half_at(b.tail, q3_K_groups_high + number % 2 * 2)) >> number / 2 * 2 & 3;
        g.zero = 4;
        g.scale = f16_at(b.tail, q3_K_scale) * (vec2(high << 4 | low) - 32);
    } else if (type == Q2_K) {
        uvec2 factors = two_bytes(half_at(b.body, 2 * number));
        g.zero = 0;
        g.scale = f16_at(b.tail, 0) * vec2(factors & 15);
        g.offset = -f16_at(b.tail, q2_K_minimum) * vec2(factors >> 4);
    } else {
        g.scale = vec2(f16_at(b.tail, 0));
    }
    return g;
}

/* A group's scale and minimum are these factors times the block's units. */
vec2 k_factors(uvec4 header, uint number) {
    uvec3 bytes = header.yzw >> number % 4 * 8;
    return vec2(number < 4 ? bytes.xy & 63 : bytes.xy >> 2 & 48 | uvec2(bytes.z, bytes.z >> 4) & 15);
}

vec2 k_units(uvec4 header) {
    return vec2(from_f16(header.x), from_f16(header.x >> 16));
}

/* q4_K and q5_K. */
group decode_k_header(block b, uint number, bool has_fifth_bit) {
    uvec4 header = body_quad(b, 0);
    vec2 scales = k_units(header) * k_factors(header, number);
    group g = no_codes(0, scales.xx);
    g.offset = -scales.yy;
    add_plane(g, b, (has_fifth_bit ? q5_K_low : q4_K_codes) + number / 2 * 32, number % 2 * 4, 4, 0);
    if (has_fifth_bit) {
        add_plane(g, b, q5_K_high, number, 1, 4);
    }
    return g;
}

group decode_q6_K(block b, uint number) {
    ivec2 factors = ivec2(two_bytes(half_at(b.body, q6_K_groups + 2 * number)) << 24) >> 24;
    group g = no_codes(32, f16_at(b.tail, q6_K_scale) * vec2(factors));
    add_plane(g, b, number / 4 * 64 + number % 2 * 32, number / 2 % 2 * 4, 4, 0);
    add_plane(g, b, q6_K_high + number / 4 * 32, number % 4 * 2, 2, 4);
    return g;
}

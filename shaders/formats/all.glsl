/* Reading a row of any numeric type. Every kernel that takes weights or a cache comes here. */
#include "blocks.glsl"
#include "f8.glsl"
#include "small.glsl"
#include "k.glsl"
#include "codebooks.glsl"

/* Values 32 * `index` and on. */
group decode_group(uint format, row r, uint index) {
    uint groups = max(block_groups(format), 1), number = index % groups, type = type_in(format);
    block b = block_of(format, r, index / groups);
    switch (type) {
    case Q2_K:
    case Q3_K:
    case TQ2_0: return decode_crumbs(b, number, type);
    case Q4_K:
    case Q5_K: return decode_k_header(b, number, type == Q5_K);
    case Q6_K: return decode_q6_K(b, number);
    case IQ1_S:
    case IQ1_M: return decode_iq1(b, number, type);
    case IQ2_XXS:
    case IQ2_XS:
    case IQ2_S: return decode_iq2(b, number, type);
    case IQ3_XXS:
    case IQ3_S: return decode_iq3(b, number, type);
    case IQ4_NL:
    case IQ4_XS: return decode_iq4(b, number, type == IQ4_XS);
    case Q1_0: return decode_q1_0(b, number);
    case Q2_0: return decode_q2_0(b, number);
    case TQ1_0: return decode_tq1_0(b, number);
    case MXFP4: return decode_mxfp4(b);
    case NVFP4: return decode_nvfp4(b, number);
    case Q8_0:
    case Q8_1:
    case Q8_K: return decode_bytes(b, number, type == Q8_K);
    default: return decode_nibbles(b, type == Q4_1 || type == Q5_1, type == Q5_0 || type == Q5_1);
    }
}

/* The codes less their zero. Codes that have a zero are small and not negative. */
uvec4 centred(uvec4 codes, int zero) {
    return zero == 0 ? codes : codes + (128 - zero) * EACH_BYTE ^ 128 * EACH_BYTE;
}

vec4 signed_bytes(uint word) {
    return vec4(ivec4(uvec4(word) << uvec4(24, 16, 8, 0)) >> 24);
}

/* Four of a group's codes less their zero; `quad` is below 8. */
vec4 steps_in(group g, uint quad) {
    return signed_bytes(quad < 4 ? g.low[quad % 4] : g.high[quad % 4]) - g.zero;
}

vec4 values_in(group g, uint quad) {
    return g.scale[quad / 4] * steps_in(g, quad) + g.offset[quad / 4];
}

/* Values 4 * `index` and on of a row without blocks, with zeros past its end. */
vec4 load_four(uint format, operand x, row r, uint index) {
    vec4 values = vec4(0);
    uint type = type_in(format);
    if (!IS_WIDE(format)) {
        [[dont_unroll]] for (uint i = 4 * index; i < min(4 * index + 4, x.shape.x); i++) {
            float value = load_float_or_f8(type, advance(r.bodies, i * x.strides.x));
            values = mix(values, vec4(value), equal(uvec4(i % 4), uvec4(0, 1, 2, 3)));
        }
    } else if (4 * index < x.shape.x) {
        if (type == F32) {
            values = uintBitsToFloat(quads_at(r.bodies).at[index]);
        } else if (type == F8_E4M3) {
            values = from_f8(words_at(r.bodies).at[index]);
        } else {
            uvec2 bits = pairs_at(r.bodies).at[index];
            values = vec4(from_halves(type, bits.x), from_halves(type, bits.y));
        }
    }
    return values;
}

/* Likewise, values 8 * `index` and on. */
mat2x4 load_eight(uint format, operand x, row r, uint index) {
    uint type = type_in(format);
    mat2x4 values = mat2x4(0);
    if (!IS_WIDE(format) || type == F32) {
        [[unroll]] for (uint i = 0; i < 2; i++) {
            values[i] = load_four(format, x, r, 2 * index + i);
        }
    } else if (type == F8_E4M3 && 8 * index < x.shape.x) {
        uvec2 bits = pairs_at(r.bodies).at[index];
        values = mat2x4(from_f8(bits.x), from_f8(bits.y));
    } else if (8 * index < x.shape.x) {
        uvec4 bits = quads_at(r.bodies).at[index];
        values = mat2x4(from_halves(type, bits.x), from_halves(type, bits.y), from_halves(type, bits.z), from_halves(type, bits.w));
    }
    return values;
}

/* Values 32 * `index` and on, of any type. */
void load_group(uint format, operand x, row r, uint index, out vec4 values[8]) {
    if (IS_QUANTIZED(format)) {
        group g = decode_group(format, r, index);
        [[unroll]] for (uint i = 0; i < 8; i++) {
            values[i] = values_in(g, i);
        }
    } else {
        [[unroll]] for (uint i = 0; i < 4; i++) {
            mat2x4 eight = load_eight(format, x, r, 4 * index + i);
            values[2 * i] = eight[0];
            values[2 * i + 1] = eight[1];
        }
    }
}

float add_products(float sum, vec4 a, vec4 b) {
    return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

/* Puts the columns of a product in one of the forms of columns.glsl. A workgroup has a column. */
#version 460
#include "common.glsl"
#include "columns.glsl"
#include "floats.glsl"
#include "formats/all.glsl"
#include "reduce.glsl"

layout(constant_id = 1) const uint FORMAT = 0;
layout(constant_id = 2) const uint FORM = 0;

PARAMETERS {
    operand columns, x;
};

uint largest_bits(vec4 values) {
    uvec4 bits = floatBitsToUint(values) & ~SIGN_BIT;
    return max(max(bits.x, bits.y), max(bits.z, bits.w));
}

/* The exponent field of the power that brings the column's peak just under 2^15. */
uint f16_exponent(row source) {
    uint peak = 0;
    for (uint quad = THREAD; 4 * quad < x.shape.x; quad += THREADS) {
        peak = max(peak, largest_bits(load_four(FORMAT, x, source, quad)));
    }
    return max(workgroup_max(peak) >> 23, 15) - 14;
}

void load_group(row source, uint g, out vec4 values[8]) {
    [[unroll]] for (uint i = 0; i < 8; i++) {
        values[i] = load_four(FORMAT, x, source, 8 * g + i);
    }
}

/* An infinity or a NaN goes on in the scale. */
float scale_of(vec4 values[8]) {
    uint peak = 0;
    [[unroll]] for (uint i = 0; i < 8; i++) {
        peak = max(peak, largest_bits(values[i]));
    }
    return uintBitsToFloat(peak) / 127;
}

uvec2 write_bytes(quads_at to, vec4 values[8]) {
    float scale = scale_of(values), factor = scale > 1e-37 ? 1 / scale : 0;
    ivec2 sums = ivec2(0);
    [[unroll]] for (uint side = 0; side < 2; side++) {
        uvec4 words;
        [[unroll]] for (uint i = 0; i < 4; i++) {
            ivec4 codes = ivec4(roundEven(values[4 * side + i] * factor));
            sums[side] += codes.x + codes.y + codes.z + codes.w;
            words[i] = codes.x & 255 | (codes.y & 255) << 8 | (codes.z & 255) << 16 | codes.w << 24;
        }
        to.at[side] = words;
    }
    return uvec2(floatBitsToUint(scale), sums.x & 0xffff | sums.y << 16);
}

uvec2 write_halves(pairs_at to, vec4 values[8], float factor) {
    vec2 sums = vec2(0);
    [[unroll]] for (uint i = 0; i < 8; i++) {
        vec4 scaled = values[i] * factor;
        uvec2 words = uvec2(to_f16(scaled.x) | to_f16(scaled.y) << 16, to_f16(scaled.z) | to_f16(scaled.w) << 16);
        vec2 rounded = unpackHalf2x16(words.x) + unpackHalf2x16(words.y);
        sums[i / 4] += rounded.x + rounded.y;
        to.at[i] = words;
    }
    return floatBitsToUint(sums);
}

/* Sums over a column. A float's bits serve as its logarithm. */
float logarithms = 0, eights = 0; /* of the largest of each eight values, zeros aside */
float squared_scales = 0;

void count_sizes(vec4 values[8]) {
    [[unroll]] for (uint i = 0; i < 8; i += 2) {
        uint peak = max(largest_bits(values[i]), largest_bits(values[i + 1]));
        logarithms += float(peak >> 16);
        eights += float(peak != 0);
    }
    float scale = scale_of(values);
    squared_scales += scale * scale;
}

/* The scale above which a group holds an outlier, or 0 if the column's are not worth a second term:
 * the peaks must be OUTLIER_RATIO times the typical value, in root mean square. */
float outlier_scale(uint groups) {
    const float OUTLIER_RATIO = 18;
    float mean = workgroup_sum(logarithms) / max(workgroup_sum(eights), 1);
    float bar = uintBitsToFloat(uint(mean) << 16) * (OUTLIER_RATIO / 127);
    float energy = workgroup_sum(squared_scales);
    bool is_finite = (floatBitsToUint(energy) & ~SIGN_BIT) < 0x7f800000;
    return is_finite && energy > bar * bar * groups ? bar : 0;
}

void write_second_term(uint64_t column, row source, uint groups) {
    uint64_t term = column_term(column, groups, 1);
    pairs_at first_notes = group_notes(column, AS_BYTES, groups), notes = group_notes(term, AS_BYTES, groups);
    float bar = outlier_scale(groups);
    uint outliers = 0;
    for (uint g = THREAD; g < groups; g += THREADS) {
        float scale = bar > 0 ? uintBitsToFloat(first_notes.at[g].x) : 0;
        uvec2 note = uvec2(0);
        if (scale > bar) {
            vec4 values[8];
            load_group(source, g, values);
            [[unroll]] for (uint i = 0; i < 8; i++) {
                int word = int(words_at(column).at[8 * g + i]);
                values[i] -= vec4(ivec4(word << 24, word << 16, word << 8, word) >> 24) * scale;
            }
            note = write_bytes(quads_at(advance(term, 32 * g)), values);
            outliers |= 1u << g % 32;
        }
        notes.at[g] = note;
    }
    if (bar > 0) {
        outliers = workgroup_or(outliers);
    }
    if (THREAD == 0) {
        column_outliers(column, groups).at[0] = outliers;
    }
}

void main() {
    row source = row_of(FORMAT, x, own_row(x.shape).yzw);
    uint64_t column = advance(columns.address, WORKGROUP * columns.strides.y);
    uint groups = pieces(x.shape.x, 32), exponent = FORM == AS_F16 ? f16_exponent(source) : 0;
    pairs_at notes = group_notes(column, FORM, groups);
    for (uint g = THREAD; g < groups; g += THREADS) {
        vec4 values[8];
        load_group(source, g, values);
        if (FORM == AS_BYTES) {
            count_sizes(values);
            notes.at[g] = write_bytes(quads_at(advance(column, 32 * g)), values);
        } else if (FORM == AS_F16) {
            notes.at[g] = write_halves(pairs_at(advance(column, 64 * g)), values, uintBitsToFloat(254 - exponent << 23));
        } else {
            [[unroll]] for (uint i = 0; i < 8; i++) {
                quads_at(column).at[8 * g + i] = floatBitsToUint(values[i]);
            }
        }
    }
    if (FORM == AS_BYTES) {
        write_second_term(column, source, groups);
    }
    if (FORM == AS_F16 && THREAD == 0) {
        notes.at[groups] = uvec2(exponent << 23, 0);
    }
}

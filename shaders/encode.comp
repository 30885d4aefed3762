/* Copies or scatters floats into blocks of 32 values. A thread has a block. */
#version 460
#include "common.glsl"
#include "floats.glsl"
#include "formats/all.glsl"
#include "moves.glsl"

layout(constant_id = 1) const uint TYPE = 0;
const bool HAS_MINIMUM = TYPE == Q4_1 || TYPE == Q5_1, HAS_FIFTH_BIT = TYPE == Q5_0 || TYPE == Q5_1;
const int STEPS = HAS_FIFTH_BIT ? 32 : 16;

float values[32];

uint to_finite_f16(float x) {
    return to_f16(clamp(x, -65504.0, 65504.0));
}

float inverse_of(float scale) {
    return abs(scale) > 1e-30 ? 1 / scale : 0;
}

float iq4_level(uint code) {
    return float(int(short_entries[IQ4_FIRST + code] << 24) >> 24);
}

uint nearest_iq4(float steps) {
    uint code = 0;
    [[unroll]] for (uint stride = 8; stride > 0; stride /= 2) {
        code += 2 * steps > iq4_level(code + stride - 1) + iq4_level(code + stride) ? stride : 0;
    }
    return code;
}

/* Tries the extreme value near each end of the levels, and fits a scale to each trial's codes. */
float iq4_scale(float extreme) {
    const uint TRIALS = 8;
    float best = 0, best_gain = 0, to_unit = inverse_of(extreme);
    for (uint trial = 0; trial < 2 * TRIALS; trial++) {
        float reach = iq4_level(trial < TRIALS ? 0 : 15) * (0.89 + 0.03 * (trial % TRIALS));
        float products = 0, squares = 0;
        for (uint i = 0; i < 32; i++) {
            float level = iq4_level(nearest_iq4(values[i] * to_unit * reach));
            products += level * values[i] * to_unit;
            squares += level * level;
        }
        if (products * products > best_gain * squares) {
            best = products / squares;
            best_gain = best * products;
        }
    }
    return best * extreme;
}

uint code_of(float steps) {
    if (TYPE == IQ4_NL) {
        return nearest_iq4(steps);
    }
    if (TYPE == Q8_0) {
        return int(roundEven(clamp(steps, -127, 127))) & 255;
    }
    precise float raised = steps + (HAS_MINIMUM ? 0.5 : STEPS / 2 + 0.5);
    return uint(clamp(raised, 0, STEPS - 1));
}

void write_block(halves_at to, float scale, float minimum) {
    uint next = 0, scale_bits = to_finite_f16(scale), minimum_bits = to_finite_f16(minimum);
    to.at[next++] = uint16_t(scale_bits);
    if (HAS_MINIMUM) {
        to.at[next++] = uint16_t(minimum_bits);
    }
    /* As in the reference, codes follow the scale before its rounding, where that is slight. */
    if (TYPE == IQ4_NL || abs(scale) < 2.4e-7 || max(abs(scale), abs(minimum)) > 65504) {
        scale = from_f16(scale_bits);
        minimum = from_f16(minimum_bits);
    }
    float factor = inverse_of(scale);
    uint codes[32], fifth_bits = 0;
    for (uint i = 0; i < 32; i++) {
        codes[i] = code_of((values[i] - minimum) * factor);
        fifth_bits |= (codes[i] >> 4 & 1) << i;
    }
    if (HAS_FIFTH_BIT) {
        to.at[next++] = uint16_t(fifth_bits);
        to.at[next++] = uint16_t(fifth_bits >> 16);
    }
    for (uint i = 0; i < (TYPE == Q8_0 ? 32 : 16); i += 2) {
        uint pair = codes[i] | codes[i + 1] << 8;
        to.at[next++] = uint16_t(TYPE == Q8_0 ? pair : pair & 0x0f0f | (codes[i + 16] | codes[i + 17] << 8) << 4 & 0xf0f0);
    }
}

void main() {
    uvec4 at, from, to;
    if (!find_own_values(source.shape, 32, at) || !find_ends(at, from, to)) {
        return;
    }
    float extreme = 0, least = 3.4e38, greatest = -3.4e38;
    for (uint i = 0; i < 32; i++) {
        values[i] = load(source, uvec4(32 * at.x + i, from.yzw));
        extreme = magnitude_bits(values[i]) > magnitude_bits(extreme) ? values[i] : extreme;
        least = min(least, values[i]);
        greatest = max(greatest, values[i]);
    }
    if (magnitude_bits(extreme) >= INFINITY_BITS) {
        fail(NOT_FINITE);
        return;
    }
    float scale = TYPE == IQ4_NL ? iq4_scale(extreme)
                  : TYPE == Q8_0 ? abs(extreme) / 127
                  : HAS_MINIMUM  ? (greatest - least) / (STEPS - 1)
                                 : extreme / (-STEPS / 2);
    write_block(halves_at(address_of(result, to)), scale, HAS_MINIMUM ? least : 0);
}

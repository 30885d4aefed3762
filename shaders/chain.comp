/* A chain of small nodes, as gpu/steps.h describes it. A workgroup has a row. */
#version 460
#include "common.glsl"
#include "failure.glsl"
#include "floats.glsl"
#include "functions.glsl"
#include "reduce.glsl"
#include "sort_keys.glsl"

PARAMETERS {
    operand outputs[CHAIN_OUTPUTS], inputs[CHAIN_INPUTS], cells, positions, factors;
    layout(offset = 816 - 16 * CHAIN_LINKS) uvec4 links[CHAIN_LINKS];
    SCALARS uint pairs; /* as in rope.comp */
    bool pairs_halves;
    float exponent_step, frequency_scale, magnitude, yarn_mix, yarn_low, yarn_span;
    uvec4 sections;
    uint flags, offset;
    uint link_count, width;
    uvec4 lengths[CHAIN_SLOTS / 4];
    uint input_slots; /* four bits each */
};

shared float slots[CHAIN_VALUES];

/* Of the link in hand. `a` and `b` are where its inputs' slots start. */
uint OP, a, b, count, first_bits, second_bits;
const uint third_bits = 0;
const float fourth = 0;
#define second uintBitsToFloat(second_bits)

#include "rope.glsl"
#include "operators.glsl"

uint length_of(uint slot) {
    return lengths[slot / 4][slot % 4];
}

float sum_of_row() {
    float sum = 0;
    for (uint i = THREAD; i < count; i += THREADS) {
        sum += slots[a + i] * (OP == SUM_ROWS ? 1 : slots[a + i]);
    }
    return workgroup_sum(sum);
}

void write_normalized(uint to) {
    float squares = sum_of_row(), root = sqrt(OP == L2_NORM ? squares : squares / count + first);
    float factor = is_nan(squares) ? NAN : 1 / (OP == L2_NORM ? max(root, first) : root);
    for (uint i = THREAD; i < count; i += THREADS) {
        slots[to + i] = slots[a + i] * factor;
    }
}

void write_softmax(uint to) {
    uint rank = LOWEST_RANK;
    for (uint i = THREAD; i < count; i += THREADS) {
        precise float logit = first * slots[a + i];
        slots[to + i] = logit;
        rank = max(rank, rank_of(logit));
    }
    rank = workgroup_max(rank);
    float peak = rank == LOWEST_RANK ? 0 : from_rank(rank), sum = 0;
    for (uint i = THREAD; i < count; i += THREADS) {
        slots[to + i] = exponential(below_peak(slots[to + i], peak));
        sum += slots[to + i];
    }
    sum = workgroup_sum(sum) + (rank == LOWEST_RANK ? 1 : 0);
    for (uint i = THREAD; i < count; i += THREADS) {
        slots[to + i] = magnitude_bits(peak) >= INFINITY_BITS ? NAN : slots[to + i] / sum;
    }
}

/* A value's place is the number of those that precede it. */
void write_order(uint to, uint kept) {
    for (uint i = THREAD; i < count; i += THREADS) {
        uvec2 own = entry_of(slots[a + i], i, first_bits != 0);
        uint place = 0;
        for (uint other = 0; other < count; other++) {
            place += uint(precedes(entry_of(slots[a + other], other, first_bits != 0), own));
        }
        if (place < kept) {
            slots[to + place] = float(i);
        }
    }
}

float turned(uint i) {
    uint place = i - offset;
    if (place >= 2 * pairs) {
        return slots[a + i];
    }
    uint pair = pairs_halves ? place % pairs : place / 2, side = pairs_halves ? place / pairs : place % 2;
    uint gap = pairs_halves ? pairs : 1, start = a + i - side * gap, token = WORKGROUP / first_bits % second_bits;
    return rotated(vec2(slots[start], slots[start + gap]), pair, position_of(token, pair), factor_of(pair))[side];
}

void write_values(uint to, uint kept, bool b_is_single) {
    for (uint i = THREAD; i < kept; i += THREADS) {
        if (OP == ROPE) {
            slots[to + i] = turned(i);
        } else if (OP == GET_ROWS) {
            slots[to + i] = slots[a + uint(slots[b + i])];
        } else {
            slots[to + i] = apply(slots[a + i], slots[b + (b_is_single ? 0 : i)], uvec4(0));
        }
    }
}

void store_slot(operand target, uint from, uint kept) {
    for (uint i = THREAD; i < kept; i += THREADS) {
        uvec4 at = index_of(WORKGROUP * kept + i, OP == SET_ROWS ? uvec4(target.shape.x, first_bits, second_bits, 1) : target.shape);
        if (OP == SET_ROWS) {
            at.y = load_index(cells, uvec4(at.y, at.zw % cells.shape.yz, 0), target.shape.y, false);
        }
        if (OP == ARGSORT) {
            words_at(address_of(target, at)).at[0] = uint(slots[from + i]);
        } else if (at.y != NONE) {
            store(target, at, slots[from + i]);
        }
    }
}

void main() {
    for (uint k = 0; k < CHAIN_INPUTS && is_present(inputs[k]); k++) {
        uint slot = input_slots >> 4 * k & 15, kept = length_of(slot);
        for (uint i = THREAD; i < kept; i += THREADS) {
            slots[slot * width + i] = load(inputs[k], index_of(WORKGROUP * kept + i, inputs[k].shape));
        }
    }
    groupMemoryBarrier(); /* a result may replace an input */
    barrier();
    for (uint n = 0; n < link_count; n++) {
        uvec4 link = links[n], own = link.xxxx >> uvec4(0, 8, 16, 24) & 255;
        uint to = own.y * width, kept = length_of(own.y);
        OP = own.x;
        a = own.z * width;
        b = own.w * width;
        count = length_of(own.z);
        first_bits = link.z;
        second_bits = link.w;
        if (OP == RMS_NORM || OP == L2_NORM) {
            write_normalized(to);
        } else if (OP == SUM_ROWS) {
            float sum = sum_of_row();
            if (THREAD == 0) {
                slots[to] = sum;
            }
        } else if (OP == SOFTMAX) {
            write_softmax(to);
        } else if (OP == ARGSORT) {
            write_order(to, kept);
        } else if (OP != SET_ROWS) {
            write_values(to, kept, length_of(own.w) == 1);
        }
        barrier();
        if (link.y < CHAIN_OUTPUTS) {
            store_slot(outputs[link.y], to, kept);
        }
    }
}

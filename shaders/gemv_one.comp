/* Products of one column, with the nodes around them, as gpu/projections.h has them. Each workgroup
 * first puts the column in shared memory. Its subgroups then take pairs of rows, and at the end a
 * thread has the two sums of each pair. */
#version 460
#extension GL_EXT_integer_dot_product : require
#extension GL_KHR_shader_subgroup_clustered : require
#include "common.glsl"
#include "failure.glsl"
#include "floats.glsl"
#include "formats/all.glsl"
#include "functions.glsl"

layout(constant_id = 1) const uint FORMAT = 0;
layout(constant_id = 2) const uint SECOND_FORMAT = 0; /* for the weights that are not of the first's type */
layout(constant_id = 3) const uint QUADS = 1;         /* of the column in shared memory */
layout(constant_id = 4) const uint OP = 0;            /* the gate, or 0 */
layout(constant_id = 5) const bool IS_NORMED = false;
layout(constant_id = 6) const bool HAS_ROPE = false;

PARAMETERS {
    operand results[3], weights[3], addends[3], cells[3];
    operand x, gains, ids, positions, factors;
    SCALARS uint pairs;
    bool pairs_halves;
    float exponent_step, frequency_scale, magnitude, yarn_mix, yarn_low, yarn_span;
    uvec4 sections;
    uint flags, offset;
    float epsilon;
    bool skips;
    uvec4 first_workgroups; /* by projection, and then those of a column */
    uvec3 rotated_lengths;
    uint first_bits; /* of the gate's parameters, as are the other two between these */
    uvec3 head_strides;
    float second;
    uint third_bits;
    uint most_pairs; /* of a workgroup */
};
#define fourth 0.0

#include "operators.glsl"
#include "rope.glsl"

/* Planes with a quad for each 64 values. For blocks, each side of 32 values has four planes of
 * eight 16-bit codes, as their high bytes and then their low ones, and a plane of its scale and the
 * sums of its halves. For floats there are two planes, with a quad for each 8 values. */
shared uvec4 column[QUADS];
shared vec2 pair_sums[THREADS];
shared float squares[THREADS / 4];

uint lanes, thread; /* in a subgroup; and a number that has its threads together */
uint number, first_pair, pair_stride, pair_count, part_shift;
uvec3 column_index; /* in the result */

uint bytes_of(ivec4 codes) {
    return codes.x & 255 | (codes.y & 255) << 8 | (codes.z & 255) << 16 | codes.w << 24;
}

/* The scale is a power of two, or else it carries an infinity or a NaN on. */
void write_codes(uint eight, vec4 first_four, vec4 second_four) {
    uvec4 bits = max(floatBitsToUint(first_four) & ~SIGN_BIT, floatBitsToUint(second_four) & ~SIGN_BIT);
    uint peak = subgroupClusteredMax(max(max(bits.x, bits.y), max(bits.z, bits.w)), 4);
    uint exponent = max(peak >> 23, 14) - 13, plane = pieces(x.shape.x, 64);
    float factor = uintBitsToFloat(254 - exponent << 23), scale = uintBitsToFloat(peak >= INFINITY_BITS ? peak : exponent << 23);
    ivec4 a = ivec4(roundEven(first_four * factor)), b = ivec4(roundEven(second_four * factor)), both = a + b;
    int first_sum = subgroupClusteredAdd(both.x + both.y + both.z + both.w, 2);
    int sum = subgroupClusteredAdd(both.x + both.y + both.z + both.w, 4);
    uint place = eight / 4 % 2 * 5 * plane + eight / 8;
    if (eight / 8 < plane) {
        column[place + eight % 4 * plane] = uvec4(bytes_of(a + 128 >> 8), bytes_of(b + 128 >> 8), bytes_of(a), bytes_of(b));
        if (eight % 4 == 0) {
            column[place + 4 * plane] = floatBitsToUint(scale * vec4(1, first_sum, sum - first_sum, sum));
        }
    }
}

/* Times its gains. The norm's own factor is left for the sums, so that one barrier serves. */
void write_column(bool has_blocks) {
    const uint BATCH = 4;
    uint64_t start = address_of(x, uvec4(0, min(column_index.x, x.shape.y - 1), column_index.yz));
    uint count = 8 * pieces(x.shape.x, 64);
    float sum = 0;
    for (uint done = 0; done < count; done += BATCH * THREADS) {
        vec4 values[2 * BATCH], own_gains[2 * BATCH];
        [[unroll]] for (uint i = 0; i < 2 * BATCH; i++) {
            uint quad = 2 * (done + i / 2 * THREADS + thread) + i % 2;
            values[i] = vec4(0);
            own_gains[i] = vec4(1);
            if (4 * quad < x.shape.x) {
                values[i] = uintBitsToFloat(quads_at(start).at[quad]);
            }
            if (IS_NORMED && 4 * quad < gains.shape.x) {
                own_gains[i] = uintBitsToFloat(quads_at(gains.address).at[quad]);
            }
        }
        [[unroll]] for (uint i = 0; i < BATCH; i++) {
            uint eight = done + i * THREADS + thread;
            vec4 a = values[2 * i] * own_gains[2 * i], b = values[2 * i + 1] * own_gains[2 * i + 1];
            sum += dot(values[2 * i], values[2 * i]) + dot(values[2 * i + 1], values[2 * i + 1]);
            if (has_blocks && done + i * THREADS < count) {
                write_codes(eight, a, b);
            } else if (eight < count) {
                column[eight] = floatBitsToUint(a);
                column[count + eight] = floatBitsToUint(b);
            }
        }
    }
    if (IS_NORMED) {
        subgroupBarrier();
        sum = subgroupAdd(sum);
        if (subgroupElect()) {
            squares[gl_SubgroupID] = sum;
        }
    }
}

int dot_sixteen(uvec4 codes, uvec4 a, uvec4 b) {
    ivec4 w = ivec4(codes);
    int high = dotPacked4x8EXT(w.x, int(a.x)) + dotPacked4x8EXT(w.y, int(a.y)) + dotPacked4x8EXT(w.z, int(b.x)) + dotPacked4x8EXT(w.w, int(b.y));
    return 256 * high + dotPacked4x8EXT(w.x, int(a.z)) + dotPacked4x8EXT(w.y, int(a.w)) + dotPacked4x8EXT(w.z, int(b.z)) + dotPacked4x8EXT(w.w, int(b.w));
}

/* Of the `piece`th 64 values. A side past the row's end meets zeros. */
vec2 block_products(uint format, row rows[2], uint piece) {
    uint plane = pieces(x.shape.x, 64);
    group w[4];
    [[unroll]] for (uint i = 0; i < 4; i++) {
        uint g = 2 * piece + i / 2;
        w[i] = decode_group(format, rows[i % 2], block_groups(format) == 1 ? min(g, x.shape.x / 32 - 1) : g);
    }
    vec2 sums = vec2(0);
    [[unroll]] for (uint side = 0; side < 2; side++) {
        uvec4 quads[5];
        [[unroll]] for (uint i = 0; i < 5; i++) {
            quads[i] = column[(5 * side + i) * plane + piece];
        }
        vec4 notes = uintBitsToFloat(quads[4]);
        [[unroll]] for (uint r = 0; r < 2; r++) {
            group g = w[2 * side + r];
            ivec2 dots = ivec2(dot_sixteen(g.low, quads[0], quads[1]), dot_sixteen(g.high, quads[2], quads[3]));
            if (SCALES_BY_16(format)) {
                sums[r] += dot(g.scale, notes.x * vec2(dots) - g.zero * notes.yz) + (HAS_OFFSETS(format) ? dot(g.offset, notes.yz) : 0);
            } else {
                sums[r] += g.scale.x * (notes.x * (dots.x + dots.y) - g.zero * notes.w) + (HAS_OFFSETS(format) ? g.offset.x * notes.w : 0);
            }
        }
    }
    return sums;
}

/* Of four runs of eight values, a subgroup apart. */
vec2 float_products(uint format, row rows[2], uint first_eight) {
    uint count = 8 * pieces(x.shape.x, 64);
    mat2x4 w[8];
    [[unroll]] for (uint i = 0; i < 8; i++) {
        w[i] = load_eight(format, x, rows[i % 2], first_eight + i / 2 * lanes);
    }
    vec2 sums = vec2(0);
    [[unroll]] for (uint run = 0; run < 4; run++) {
        uint eight = first_eight + run * lanes;
        if (eight < count) {
            vec4 a = uintBitsToFloat(column[eight]), b = uintBitsToFloat(column[count + eight]);
            [[unroll]] for (uint r = 0; r < 2; r++) {
                sums[r] = add_products(add_products(sums[r], w[2 * run + r][0], a), w[2 * run + r][1], b);
            }
        }
    }
    return sums;
}

uint chunks_in_a_row(uint format) {
    return pieces(x.shape.x, lanes * (IS_QUANTIZED(format) ? 64 : 32));
}

uint pair_in_head(uint place) {
    return (first_pair + place * pair_stride) % (rotated_lengths[number] / 2);
}

bool is_rotated(uint place) {
    return HAS_ROPE && rotated_lengths[number] != 0 && pair_in_head(place) < pairs;
}

/* An odd last row is its own partner. */
uvec2 rows_of(uint place) {
    uint pair = first_pair + place * pair_stride;
    if (OP != 0) {
        return uvec2(pair);
    }
    if (is_rotated(place) && pairs_halves) {
        return 2 * pair - pair_in_head(place) + uvec2(0, pairs);
    }
    return uvec2(2 * pair, min(2 * pair + 1, weights[number].shape.y - 1));
}

/* Every loop is the same for a whole subgroup: some drivers do not join it again for a sum. */
void multiply(uint format, uvec2 matrix) {
    uint chunks = chunks_in_a_row(format), parts = 1u << part_shift;
    for (uint turn = gl_SubgroupID; turn < pair_count << part_shift; turn += gl_NumSubgroups) {
        uvec2 own = rows_of(turn >> part_shift);
        row rows[2] = {row_of(format, weights[number], uvec3(own.x, matrix)), row_of(format, weights[OP != 0 ? 1 : number], uvec3(own.y, matrix))};
        vec2 sums = vec2(0);
        [[dont_unroll]] for (uint chunk = turn & parts - 1; chunk < chunks; chunk += parts) {
            uint piece = chunk * lanes + gl_SubgroupInvocationID;
            if (!IS_QUANTIZED(format)) {
                sums += float_products(format, rows, piece + 3 * chunk * lanes);
            } else if (64 * piece < x.shape.x) {
                sums += block_products(format, rows, piece);
            }
        }
        sums = subgroupAdd(sums);
        if (subgroupElect()) {
            pair_sums[turn] = sums;
        }
    }
}

uvec2 find_matrix() {
    if (is_present(ids)) {
        return uvec2(load_index(ids, uvec4(column_index.xy, 0, 0), weights[0].shape.z, skips), 0);
    }
    return column_index.yz / (x.shape.zw / weights[0].shape.zw);
}

/* What a thread needs to finish its pair. It is loaded first, so that the products hide the wait. */
vec2 own_addends = vec2(0);
int position = 0;
float factor = 1;
uvec2 cell = uvec2(0);

void fetch_ending() {
    [[unroll]] for (uint r = 0; r < 2; r++) {
        operand addend = addends[OP != 0 ? r : number];
        if (is_present(addend)) {
            own_addends[r] = load_float(F32, address_of(addend, uvec4(rows_of(thread)[r], column_index % addend.shape.yzw)));
        }
    }
    if (is_rotated(thread)) {
        position = position_of(0, pair_in_head(thread));
        factor = factor_of(pair_in_head(thread));
    }
    if (is_present(cells[number])) {
        cell.x = words_at(cells[number].address).at[0];
        if (cells[number].type == I64) {
            cell.y = words_at(cells[number].address).at[1];
        }
    }
}

void finish_pair(bool is_skipped) {
    vec2 sums = vec2(0);
    for (uint part = 0; part < 1u << part_shift && !is_skipped; part++) {
        sums += pair_sums[(thread << part_shift) + part];
    }
    if (IS_NORMED && !is_skipped) {
        float sum = 0;
        for (uint i = 0; i < gl_NumSubgroups; i++) {
            sum += squares[i];
        }
        sums *= is_nan(sum) ? NAN : 1 / sqrt(sum / x.shape.x + epsilon);
    }
    sums += own_addends;
    if (OP != 0) {
        sums = vec2(apply(sums.x, sums.y, uvec4(0)));
    } else if (is_rotated(thread)) {
        sums = rotated(sums, pair_in_head(thread), position, factor);
    }
    operand result = results[number];
    if (cell.y != 0 || cell.x >= result.shape.y) {
        fail(OUT_OF_RANGE);
        return;
    }
    uvec2 own = rows_of(thread), heads = own / result.shape.x;
    [[unroll]] for (uint r = 0; r < 2; r++) {
        uvec4 at = uvec4(own[r] - heads[r] * result.shape.x, column_index.x + cell.x, column_index.yz);
        if (r == 0 || own.y != own.x) {
            store_float(result.type, advance(address_of(result, at), heads[r] * head_strides[number]), sums[r]);
        }
    }
}

void main() {
    lanes = THREADS / gl_NumSubgroups;
    thread = gl_SubgroupID * lanes + gl_SubgroupInvocationID;
    uint own = WORKGROUP % first_workgroups.w;
    number = OP != 0 ? 0 : uint(own >= first_workgroups.y) + uint(own >= first_workgroups.z);
    first_pair = own - first_workgroups[number];
    pair_stride = first_workgroups[number + 1] - first_workgroups[number];
    pair_count = pieces(pieces(weights[number].shape.y, OP != 0 ? 1 : 2) - first_pair, pair_stride);
    column_index = index_of(WORKGROUP / first_workgroups.w, uvec4(1, results[number].shape.yzw)).yzw;
    bool is_first = FORMAT == SECOND_FORMAT || weights[number].type == type_in(FORMAT);
    for (part_shift = 0; most_pairs << part_shift + 1 <= gl_NumSubgroups && 1u << part_shift < chunks_in_a_row(FORMAT);) {
        part_shift++;
    }
    if (thread < pair_count) {
        fetch_ending();
    }
    write_column(is_first ? IS_QUANTIZED(FORMAT) : IS_QUANTIZED(SECOND_FORMAT));
    uvec2 matrix = find_matrix();
    barrier();
    if (matrix.x < SKIPPED && is_first) {
        multiply(FORMAT, matrix);
    } else if (matrix.x < SKIPPED && FORMAT != SECOND_FORMAT) {
        multiply(SECOND_FORMAT, matrix);
    }
    barrier();
    if (thread < pair_count && matrix.x != NONE) {
        finish_pair(matrix.x == SKIPPED);
    }
}

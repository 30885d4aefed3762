/* Flash attention on cooperative matrices. Each of four subgroups has M rows, whose queries and sums
 * stay in its registers. Keys and values come through shared memory as f16, and scores go through it
 * to the few threads that share each row's softmax. */
#version 460
#extension GL_KHR_shader_subgroup_clustered : require
#include "common.glsl"
#include "matrices.glsl"
#include "attention.glsl"

const uint KEYS = 32;
const uint ROW_THREADS = THREADS / ROWS, OWN_KEYS = KEYS / ROW_THREADS; /* the second is at least 8 */
const uint KEY_LINE = 4 * KEY_GROUPS + 1, VALUE_LINE = 4 * VALUE_GROUPS + 1; /* quads, padded */
const uint SCORE_LINE = KEYS / 4 + 1, WEIGHT_LINE = KEYS / 8 + 1;
const uint FIRST_VALUE = KEYS * KEY_LINE, CELL_QUADS = FIRST_VALUE + KEYS * VALUE_LINE;
const uint QUERY_MATRICES = 32 * KEY_GROUPS / K, SUM_MATRICES = 32 * VALUE_GROUPS / N;
const uint OWN_KEY_QUADS = (KEYS * 4 * KEY_GROUPS + THREADS - 1) / THREADS, OWN_VALUE_QUADS = (KEYS * 4 * VALUE_GROUPS + THREADS - 1) / THREADS;

shared uvec4 cells[CELL_QUADS > ROWS * KEY_LINE ? CELL_QUADS : ROWS * KEY_LINE]; /* the queries at first */
shared vec4 scores[ROWS * SCORE_LINE];                                           /* the sums at the end */
shared uvec4 weights[ROWS * WEIGHT_LINE];
shared float fadings[ROWS];
shared uint last_seen_key; /* plus 1: the first key of the last tile of which the mask shows anything */

row_matrix own_queries[QUERY_MATRICES];
sum_matrix sums[SUM_MATRICES];
uint own_place, first_own_key;
float peak, total = 0, added[OWN_KEYS];

void load_queries() {
    bool is_wide = queries.type == F32 && queries.strides.x == 4 && queries.shape.x % 8 == 0 &&
                   (uint(queries.address) | queries.strides.y | queries.strides.z | queries.strides.w) % 16 == 0;
    uvec3 at = query_index(own_place);
    uint64_t start = address_of(queries, uvec4(0, at));
    [[unroll]] for (uint i = 0; i < 4 * KEY_GROUPS; i += ROW_THREADS) {
        uint quad = i + first_own_key / OWN_KEYS;
        mat2x4 eight = mat2x4(0);
        if (at.x < queries.shape.y && 8 * quad < queries.shape.x && is_wide) {
            eight = mat2x4(uintBitsToFloat(quads_at(start).at[2 * quad]), uintBitsToFloat(quads_at(start).at[2 * quad + 1]));
        } else if (at.x < queries.shape.y) {
            [[dont_unroll]] for (uint d = 8 * quad; d < min(8 * quad + 8, queries.shape.x); d++) {
                vec4 value = vec4(load(queries, uvec4(d, at)));
                eight[0] = mix(eight[0], value, equal(uvec4(d % 8), uvec4(0, 1, 2, 3)));
                eight[1] = mix(eight[1], value, equal(uvec4(d % 8), uvec4(4, 5, 6, 7)));
            }
        }
        cells[own_place * KEY_LINE + quad] = to_halves(eight[0], eight[1]);
    }
    subgroupBarrier();
    [[unroll]] for (uint i = 0; i < QUERY_MATRICES; i++) {
        coopMatLoad(own_queries[i], cells, gl_SubgroupID * M * KEY_LINE + i * K / 8, KEY_LINE, BY_ROWS);
    }
}

/* NONE from `end` on, and wherever the table hides it or is out of range. */
uint cache_row_of(uint key, uint end) {
    uint cache_row = key;
    if (IS_PAGED && key < end) {
        cache_row = table_entry(key);
    }
    return key < end && is_in_cache(cache_row) ? cache_row : NONE;
}

#define IS_HALVES(format) (type_in(format) == F16 && IS_WIDE(format))

/* The `number`th quad of a tile of aligned f16. */
uvec4 fetch_quad(operand cache, uint groups, uint number, uint first_key, uint end) {
    uint quad = number % (4 * groups), cache_row = cache_row_of(first_key + number / (4 * groups), end);
    if (cache_row == NONE || 8 * quad >= cache.shape.x) {
        return uvec4(0);
    }
    return quads_at(address_of(cache, uvec4(0, cache_row, key_head, key_batch))).at[quad];
}

/* Any other cache saturates, so that a masked value stays finite. */
void stage_groups(uint format, operand cache, uint groups, uint first_quad, uint first_key, uint end) {
    for (uint i = THREAD; i < KEYS * groups; i += THREADS) {
        uint cache_row = cache_row_of(first_key + i / groups, end);
        vec4 fours[8] = {vec4(0), vec4(0), vec4(0), vec4(0), vec4(0), vec4(0), vec4(0), vec4(0)};
        if (cache_row != NONE) {
            load_group(format, cache, row_of(format, cache, uvec3(cache_row, key_head, key_batch)), i % groups, fours);
        }
        [[unroll]] for (uint j = 0; j < 8; j++) {
            fours[j] = mix(fours[j], 65504 * sign(fours[j]), greaterThan(abs(fours[j]), vec4(65504)));
        }
        [[unroll]] for (uint j = 0; j < 4; j++) {
            cells[first_quad + i / groups * (4 * groups + 1) + i % groups * 4 + j] = to_halves(fours[2 * j], fours[2 * j + 1]);
        }
    }
}

void stage_cells(uint first_key, uint end) {
    uvec4 key_quads[OWN_KEY_QUADS], value_quads[OWN_VALUE_QUADS];
    [[unroll]] for (uint i = 0; i < OWN_KEY_QUADS && IS_HALVES(KEY_FORMAT); i++) {
        key_quads[i] = fetch_quad(keys, KEY_GROUPS, i * THREADS + THREAD, first_key, end);
    }
    [[unroll]] for (uint i = 0; i < OWN_VALUE_QUADS && IS_HALVES(VALUE_FORMAT); i++) {
        value_quads[i] = fetch_quad(values, VALUE_GROUPS, i * THREADS + THREAD, first_key, end);
    }
    barrier();
    [[unroll]] for (uint i = 0; i < OWN_KEY_QUADS && IS_HALVES(KEY_FORMAT); i++) {
        uint number = i * THREADS + THREAD;
        if (number < KEYS * 4 * KEY_GROUPS) {
            cells[number + number / (4 * KEY_GROUPS)] = key_quads[i];
        }
    }
    [[unroll]] for (uint i = 0; i < OWN_VALUE_QUADS && IS_HALVES(VALUE_FORMAT); i++) {
        uint number = i * THREADS + THREAD;
        if (number < KEYS * 4 * VALUE_GROUPS) {
            cells[FIRST_VALUE + number + number / (4 * VALUE_GROUPS)] = value_quads[i];
        }
    }
    if (!IS_HALVES(KEY_FORMAT)) {
        stage_groups(KEY_FORMAT, keys, KEY_GROUPS, 0, first_key, end);
    }
    if (!IS_HALVES(VALUE_FORMAT)) {
        stage_groups(VALUE_FORMAT, values, VALUE_GROUPS, FIRST_VALUE, first_key, end);
    }
    barrier();
}

/* Fills `added`, and says whether this thread's row sees any of its keys. */
bool read_mask(uint first_key, uint end) {
    uvec3 at = query_index(own_place);
    uvec2 seen = at.x < queries.shape.y ? keys_seen_by(at.x) : uvec2(0);
    uint64_t mask_row = address_of(mask, uvec4(0, at % max(mask.shape.yzw, 1)));
    bool is_seen = false;
    [[unroll]] for (uint i = 0; i < OWN_KEYS; i++) {
        uint key = first_key + first_own_key + i;
        bool is_in_range = key >= seen.x && cache_row_of(key, min(seen.y, end)) != NONE;
        added[i] = is_in_range ? 0 : MINUS_INFINITY;
        if (is_in_range && is_present(mask)) {
            added[i] = load_float(mask.type, advance(mask_row, key * mask.strides.x));
        }
    }
    [[unroll]] for (uint i = 0; i < OWN_KEYS; i++) {
        is_seen = is_seen || !is_minus_infinity(added[i]);
    }
    return is_seen;
}

void multiply_keys() {
    [[unroll]] for (uint key = 0; key < KEYS; key += N) {
        sum_matrix product = sum_matrix(0);
        [[unroll]] for (uint i = 0; i < QUERY_MATRICES; i++) {
            column_matrix b;
            coopMatLoad(b, cells, key * KEY_LINE + i * K / 8, KEY_LINE, BY_COLUMNS);
            product = coopMatMulAdd(own_queries[i], b, product);
        }
        coopMatStore(product, scores, gl_SubgroupID * M * SCORE_LINE + key / 4, SCORE_LINE, BY_ROWS);
    }
    subgroupBarrier();
}

/* Returns what is left of the row's sums. */
float make_weights(bool is_clear) {
    vec4 own[OWN_KEYS / 4], highest = vec4(peak);
    [[unroll]] for (uint i = 0; i < OWN_KEYS / 4; i++) {
        own[i] = scale * scores[own_place * SCORE_LINE + first_own_key / 4 + i];
    }
    if (softcap != 0) {
        [[unroll]] for (uint i = 0; i < OWN_KEYS; i++) {
            own[i / 4][i % 4] = softcap * hyperbolic_tangent(own[i / 4][i % 4] / softcap);
        }
    }
    if (!is_clear) {
        float slope = slope_of(query_index(own_place).y, queries.shape.z, max_bias);
        [[unroll]] for (uint i = 0; i < OWN_KEYS; i++) {
            own[i / 4][i % 4] = is_minus_infinity(added[i]) ? LOWEST_FLOAT : own[i / 4][i % 4] + slope * added[i];
        }
    }
    [[unroll]] for (uint i = 0; i < OWN_KEYS / 4; i++) {
        highest = max(highest, own[i]);
    }
    float higher = max(max(highest.x, highest.y), max(highest.z, highest.w));
    higher = ROW_THREADS == 1 ? higher : ROW_THREADS == 2 ? subgroupClusteredMax(higher, 2) : subgroupClusteredMax(higher, 4);
    float fading = exp(peak - higher);
    peak = higher;
    total *= fading;
    [[unroll]] for (uint i = 0; i < OWN_KEYS / 4; i++) {
        own[i] = exp(own[i] - peak);
    }
    if (!is_clear) {
        [[unroll]] for (uint i = 0; i < OWN_KEYS; i++) {
            own[i / 4][i % 4] = is_minus_infinity(added[i]) ? 0 : own[i / 4][i % 4];
        }
    }
    [[unroll]] for (uint i = 0; i < OWN_KEYS / 4; i++) {
        total += own[i].x + own[i].y + (own[i].z + own[i].w);
    }
    [[unroll]] for (uint i = 0; i < OWN_KEYS / 8; i++) {
        weights[own_place * WEIGHT_LINE + first_own_key / 8 + i] = to_halves(own[2 * i], own[2 * i + 1]);
    }
    return fading;
}

/* Peaks soon stop rising, and the sums are then left alone. */
void multiply_values(float fading) {
    if (first_own_key == 0) {
        fadings[own_place] = fading;
    }
    subgroupBarrier();
    if (subgroupMin(fading) != 1) {
        sum_matrix spread;
        coopMatLoad(spread, fadings, gl_SubgroupID * M, 0, BY_COLUMNS);
        [[unroll]] for (uint i = 0; i < SUM_MATRICES; i++) {
            sums[i] = sums[i] * spread;
        }
    }
    [[unroll]] for (uint key = 0; key < KEYS; key += K) {
        row_matrix a;
        coopMatLoad(a, weights, gl_SubgroupID * M * WEIGHT_LINE + key / 8, WEIGHT_LINE, BY_ROWS);
        [[unroll]] for (uint i = 0; i < SUM_MATRICES; i++) {
            column_matrix b;
            coopMatLoad(b, cells, FIRST_VALUE + key * VALUE_LINE + i * N / 8, VALUE_LINE, BY_ROWS);
            sums[i] = coopMatMulAdd(a, b, sums[i]);
        }
    }
}

void store_sums() {
    uvec3 at = query_index(own_place);
    total = ROW_THREADS == 1 ? total : ROW_THREADS == 2 ? subgroupClusteredAdd(total, 2) : subgroupClusteredAdd(total, 4);
    [[dont_unroll]] for (uint g = 0; g < VALUE_GROUPS; g++) {
        subgroupBarrier();
        [[unroll]] for (uint i = 0; i < SUM_MATRICES; i++) { /* a constant index keeps registers */
            if (i * N / 32 == g) {
                coopMatStore(sums[i], scores, gl_SubgroupID * M * SCORE_LINE + i * N % 32 / 4, SCORE_LINE, BY_ROWS);
            }
        }
        subgroupBarrier();
        [[dont_unroll]] for (uint quad = first_own_key / OWN_KEYS; quad < 8 && at.x < queries.shape.y; quad += ROW_THREADS) {
            store_row(at, 32 * g + 4 * quad, scores[own_place * SCORE_LINE + quad], total, peak);
        }
    }
}

/* Even a subgroup without rows takes every step: lavapipe counts its barriers as the workgroup's. */
void main() {
    find_tile();
    own_place = gl_SubgroupID * M + gl_SubgroupInvocationID / ROW_THREADS;
    first_own_key = gl_SubgroupInvocationID % ROW_THREADS * OWN_KEYS;
    peak = LOWEST_FLOAT;
    if (THREAD == 0) {
        last_seen_key = 0;
    }
    [[unroll]] for (uint i = 0; i < SUM_MATRICES; i++) {
        sums[i] = sum_matrix(0);
    }
    uvec2 range = own_keys(KEYS), seen_by_all = uvec2(keys_seen_by_last().x, min(keys_seen_by(query_index(0).x).y, range.y));
    if (range.x < range.y) {
        load_queries();
    }
    for (uint key = range.x; key < range.y; key += KEYS) {
        bool is_clear = !IS_PAGED && !is_present(mask) && key >= seen_by_all.x && key + KEYS <= seen_by_all.y;
        bool is_seen = is_clear || read_mask(key, range.y);
        if (is_present(mask)) {
            barrier();
            if (is_seen) {
                atomicMax(last_seen_key, key + 1);
            }
            barrier();
            if (last_seen_key != key + 1) {
                continue;
            }
        }
        stage_cells(key, range.y);
        multiply_keys();
        multiply_values(make_weights(is_clear));
    }
    store_sums();
}

/* What the flash attention kernels share. A workgroup has a few rows, which are (head, query) pairs
 * of one key head, and one part of the keys that they see. */
#include "failure.glsl"
#include "floats.glsl"
#include "formats/all.glsl"
#include "functions.glsl"

layout(constant_id = 1) const uint KEY_FORMAT = 0;
layout(constant_id = 2) const uint VALUE_FORMAT = 0;
layout(constant_id = 3) const uint KEY_GROUPS = 1; /* of 32, in a row */
layout(constant_id = 4) const uint VALUE_GROUPS = 1;
layout(constant_id = 5) const uint ROWS = 4;
layout(constant_id = 6) const bool IS_PAGED = false;

PARAMETERS {
    /* With several parts: [dv + 2, parts, rows], each row's sums, total weight and peak score. */
    operand result;
    operand queries, keys, values, mask, sinks, table, lengths;
    SCALARS uint parts;
    bool is_causal, has_valid_length;
    uint window;
    float scale, max_bias, softcap;
};

layout(binding = 1, std140) uniform run {
    uint valid_length;
};

uint sharing_heads, first_row, part, key_head, batch, key_batch, cell_count;

/* Of the queries; past the last row, its first part is too large. */
uvec3 query_index(uint place) {
    uint number = first_row + place;
    return uvec3(number / sharing_heads, key_head * sharing_heads + number % sharing_heads, batch);
}

uvec2 keys_seen_by(uint query) {
    int cells = int(cell_count);
    int end = is_causal ? max(cells - int(queries.shape.y - 1 - query), 0) : cells;
    return uvec2(is_causal && window != 0 ? end - min(end, window) : 0, end);
}

int table_entry(uint key) {
    return int(words_at(address_of(table, uvec4(key, batch, 0, 0))).at[0]);
}

/* Finds a paged sequence's length. The workgroups of its first tile also check its table, since
 * even the entries that no query sees must be in range. */
uint checked_length() {
    uint given = table.shape.x;
    if (is_present(lengths)) {
        given = words_at(address_of(lengths, uvec4(batch, 0, 0, 0))).at[0];
    }
    uint count = min(given, table.shape.x);
    if (first_row == 0 && key_head == 0) {
        bool is_bad = given != count;
        for (uint key = part * THREADS + THREAD; key < count; key += parts * THREADS) {
            is_bad = is_bad || table_entry(key) >= int(keys.shape.y);
        }
        if (is_bad) {
            fail(OUT_OF_RANGE);
        }
    }
    return count;
}

/* Whether a row from the table is neither hidden nor out of range. */
bool is_in_cache(uint cache_row) {
    return !IS_PAGED || cache_row < keys.shape.y;
}

void find_tile() {
    sharing_heads = queries.shape.z / keys.shape.z;
    uvec4 tile = index_of(WORKGROUP, uvec4(pieces(sharing_heads * queries.shape.y, ROWS), parts, keys.shape.z, queries.shape.w));
    first_row = (pieces(sharing_heads * queries.shape.y, ROWS) - 1 - tile.x) * ROWS; /* under a causal mask the last take longest */
    part = tile.y;
    key_head = tile.z;
    batch = tile.w;
    key_batch = batch / (queries.shape.w / keys.shape.w);
    cell_count = IS_PAGED ? checked_length() : has_valid_length ? valid_length : keys.shape.y;
}

uvec2 keys_seen_by_last() {
    return keys_seen_by(min(query_index(ROWS - 1).x, queries.shape.y - 1));
}

uvec2 own_keys(uint step) {
    uint start = keys_seen_by(query_index(0).x).x, end = keys_seen_by_last().y;
    uint share = pieces(pieces(end - start, step), parts) * step;
    start += part * share;
    return uvec2(start, min(end, start + share));
}

void store_row(uvec3 at, uint first, vec4 four, float total, float peak) {
    uint length = values.shape.x;
    if (parts > 1) {
        at = uvec3(part, at.x + queries.shape.y * (at.y + queries.shape.z * at.z), 0);
        if (first == 0) {
            words_at(address_of(result, uvec4(length, at))).at[0] = floatBitsToUint(total);
            words_at(address_of(result, uvec4(length, at))).at[1] = floatBitsToUint(peak);
        }
    } else if (total != 0 || is_nan(total)) {
        if (is_present(sinks)) {
            total += exponential(load(sinks, uvec4(at.y, 0, 0, 0)) - peak);
        }
        four /= total;
    }
    uint64_t start = address_of(result, uvec4(first, at));
    if (result.type == F32 && result.strides.x == 4 && first + 4 <= length && uint(start) % 16 == 0) {
        quads_at(start).at[0] = floatBitsToUint(four);
        return;
    }
    [[dont_unroll]] for (uint i = 0; i < 4 && first + i < length; i++) {
        store(result, uvec4(first + i, at), four[i]);
    }
}

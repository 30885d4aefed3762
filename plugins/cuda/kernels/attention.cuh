/* What the flash attention kernels share. A block has a tile of rows, one part of the keys that
 * they see, and one slice of the values. */
#pragma once

#include "reduce.cuh"
#include "scores.cuh"

struct KeyRange {
    u32 start, end;

    METHOD bool holds(u32 key) const {
        return key >= start && key < end;
    }
};

/* Peaks start here, so that their differences are never NaN. */
constexpr float LOWEST_PEAK = -FLT_MAX;

constexpr float LOG2_E = 1.44269504f;

DEVICE float weight_of(float score, float peak) {
    return quick_exp2((score - peak) * LOG2_E);
}

/* Of a product of a query and a key. */
DEVICE float capped_score(const attention_parameters &p, float product) {
    float falling = weight_of(-2 * fabsf(product * (p.scale / p.softcap)), 0);
    return copysignf(__fdividef(1 - falling, 1 + falling), product * p.scale) * fabsf(p.softcap);
}

DEVICE float with_sink(const kernel_operand &sinks, u32 head, float total, float peak) {
    return is_present(sinks) ? total + expf(load_value(sinks, {head, 0, 0, 0}) - peak) : total;
}

/* What a row adds to its scores. */
struct RowMask {
    KeyRange seen;
    const char *values; /* null if there are none */
    float slope;

    METHOD float by_place(u32 key) const {
        return seen.holds(key) ? 0 : -INFINITY;
    }

    /* It has no branch, so that the loads of many calls overlap. */
    METHOD float at(const attention_parameters &p, u32 key) const {
        bool is_read = values && seen.holds(key), is_f32 = p.mask.type == TENON_TYPE_F32;
        const char *from = values + (is_read ? key * p.mask.strides[0] : 0);
        u32 word = is_read && is_f32 ? load_constant<u32>(from) : 0;
        u32 half = is_read && !is_f32 ? load_constant<u16>(from) : 0;
        return by_place(key) + (p.mask.type == TENON_TYPE_F16 ? from_f16(half)
                                                              : __uint_as_float(word | half << 16));
    }
};

/* The row of the cache that holds a key of a sequence. NONE from `end` on, and wherever the table
 * hides it or is out of range. */
DEVICE u32 cache_row(const attention_parameters &p, u32 batch, u32 key, u32 end) {
    u32 row = key >= end            ? NONE
              : is_present(p.table) ? load_constant<u32>(address_of(p.table, {key, batch, 0, 0}))
                                    : key;
    return row < p.keys.shape[1] ? row : NONE;
}

/* Where a row's sums go, and what they are multiplied by. */
struct RowOutput {
    float *values;
    float factor;
};

struct AttentionTile {
    const attention_parameters &p;
    u32 valid_length, sharing_heads, row_tile, first_row, row_count, part, slice, key_head, batch;

    /* The last rows come first, since under a causal mask they take longest. */
    METHOD AttentionTile(const attention_parameters &parameters, u32 rows) : p(parameters) {
        Index at =
            index_of(blockIdx.x, p.parts * p.value_slices, p.keys.shape[2], p.queries.shape[3]);
        valid_length =
            p.has_valid_length ? load_setting(&p.step.state->valid_length) : p.keys.shape[1];
        sharing_heads = p.queries.shape[2] / p.keys.shape[2];
        u32 all_rows = sharing_heads * p.queries.shape[1];
        row_tile = pieces(all_rows, rows) - 1 - at.w;
        first_row = row_tile * rows;
        row_count = min(all_rows - first_row, rows);
        part = at.x % p.parts;
        slice = at.x / p.parts;
        key_head = at.y;
        batch = at.z;
    }

    /* A place past the last row stands for that row. */
    METHOD Index query(u32 place) const {
        u32 row = first_row + min(place, row_count - 1);
        return {0, row / sharing_heads, key_head * sharing_heads + row % sharing_heads, batch};
    }

    /* Of the keys or the values. */
    METHOD Index cell(u32 first_value, u32 row) const {
        return {first_value, row, key_head, batch / (p.queries.shape[3] / p.keys.shape[3])};
    }

    /* The sequence's length as it was given, which may be out of range. */
    METHOD u32 given_length() const {
        return is_present(p.lengths) ? load_constant<u32>(address_of(p.lengths, {batch, 0, 0, 0}))
                                     : p.table.shape[0];
    }

    METHOD u32 length() const {
        return is_present(p.table) ? min(given_length(), p.table.shape[0]) : valid_length;
    }

    /* The blocks of one tile share this for its sequence, since even the entries that no query
     * sees must be in range. */
    METHOD void check_table() const {
        if (!is_present(p.table) || (row_tile | slice | key_head) != 0) {
            return;
        }
        bool is_bad = given_length() > p.table.shape[0];
        for (u32 key = part * blockDim.x + threadIdx.x, end = length(); key < end;
             key += p.parts * blockDim.x) {
            is_bad |=
                load_constant<int>(address_of(p.table, {key, batch, 0, 0})) >= (int)p.keys.shape[1];
        }
        if (is_bad) {
            fail(p.step, TENON_OUT_OF_RANGE);
        }
    }

    METHOD KeyRange seen_by(u32 place) const {
        u32 cells = length();
        u32 end = cells - (p.is_causal ? min(p.queries.shape[1] - 1 - query(place).y, cells) : 0);
        return {p.is_causal && p.window ? end - min(end, p.window) : 0, end};
    }

    /* It starts at a multiple of `step`. */
    METHOD KeyRange all_keys(u32 step) const {
        return {seen_by(0).start / step * step, seen_by(row_count).end};
    }

    METHOD u32 keys_in_a_part(KeyRange all, u32 step) const {
        return max(pieces(pieces(all.end - all.start, step), p.parts), 1u) * step;
    }

    METHOD KeyRange own_keys(u32 step) const {
        KeyRange all = all_keys(step);
        u32 share = keys_in_a_part(all, step), start = min(all.start + part * share, all.end);
        return {start, min(start + share, all.end)};
    }

    /* Those that have keys come first. There is at least one. */
    METHOD u32 used_parts(u32 step) const {
        KeyRange all = all_keys(step);
        return max(pieces(all.end - all.start, keys_in_a_part(all, step)), 1u);
    }

    METHOD float *part_of_row(u32 place, u32 number) const {
        Index at = query(place);
        u32 row = at.y + p.queries.shape[1] * (at.z + p.queries.shape[2] * at.w);
        return reinterpret_cast<float *>(row_address(p.result, {0, number, row, 0}));
    }

    METHOD RowMask mask_of(u32 place) const {
        Index at = query(place);
        return {seen_by(place),
                is_present(p.mask) ? row_address(p.mask, repeated(p.mask, at)) : nullptr,
                p.max_bias != 0 ? slope_of(at.z, p.queries.shape[2], p.max_bias) : 1};
    }

    /* TILE_* for each tile of keys, or null without a mask. */
    METHOD const char *map_row() const {
        return is_present(p.tile_map)
                   ? row_address(p.tile_map, repeated(p.tile_map, {0, row_tile, key_head, batch}))
                   : nullptr;
    }

    /* For dense rows of f32. */
    METHOD RowOutput whole_row(const kernel_operand &result, u32 place, float peak,
                               float total) const {
        Index at = query(place);
        return {reinterpret_cast<float *>(row_address(result, at)),
                total == 0 ? 0 : 1 / with_sink(p.sinks, at.z, total, peak)};
    }

    /* One thread of the block must be the row's leader. */
    METHOD RowOutput finish_row(u32 place, float peak, float total, bool is_leader) const {
        if (!p.is_partial) {
            return whole_row(p.result, place, peak, total);
        }
        float *values = part_of_row(place, part);
        if (is_leader && slice == 0) {
            store(values + p.values.shape[0], total);
            store(values + p.values.shape[0] + 1, peak);
        }
        return {values, 1};
    }
};

/* The first key at or after `key` whose tile is not wholly masked; at least `end` if none. */
DEVICE u32 next_visible(const char *map_row, u32 key, u32 end, u32 tile_keys) {
    while (map_row && key < end && load_constant<u8>(map_row + key / tile_keys) == TILE_HIDDEN) {
        key += tile_keys;
    }
    return key;
}

/* Whether every row sees all the tile's keys as they are. */
DEVICE bool is_clear(KeyRange seen_by_all, const char *map_row, u32 key, u32 tile_keys) {
    return key >= seen_by_all.start && key + tile_keys <= seen_by_all.end &&
           (!map_row || load_constant<u8>(map_row + key / tile_keys) == TILE_CLEAR);
}

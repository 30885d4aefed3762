/* The kernels that come before and after attention. */
#include "attention.cuh"

/* A warp finds the TILE_* of one tile. Its result is the map. */
KERNEL(map_mask, attention_parameters, THREADS, 1) {
    Index at;
    if (!find_own_values(p.result, 1, at, WARP)) {
        return;
    }
    u32 sharing_heads = p.queries.shape[2] / p.keys.shape[2], first_row = at.y * p.tile_rows;
    u32 end_row = min(first_row + p.tile_rows, sharing_heads * p.queries.shape[1]);
    u32 first_key = at.x * p.tile_keys, end_key = min(first_key + p.tile_keys, p.mask.shape[0]);
    u32 alike = p.mask.shape[2] == 1 ? sharing_heads : 1; /* rows that have one mask */
    bool is_seen = false, is_changed = false;
    for (u32 row = first_row / alike * alike; row < end_row; row += alike) {
        const char *from = row_address(
            p.mask, repeated(p.mask, {0, row / sharing_heads,
                                      at.z * sharing_heads + row % sharing_heads, at.w}));
        ROLLED for (u32 key = first_key + lane(); key < end_key; key += WARP) {
            float value = load_float(p.mask.type, from + key * p.mask.strides[0]);
            is_seen |= value != -INFINITY;
            is_changed |= value != 0;
        }
    }
    is_seen = __ballot_sync(ALL_LANES, is_seen);
    is_changed = __ballot_sync(ALL_LANES, is_changed);
    if (lane() == 0) {
        store<u8>(address_of(p.result, at), !is_seen     ? TILE_HIDDEN
                                            : is_changed ? TILE_MIXED
                                                         : TILE_CLEAR);
    }
}

/* A block joins the parts of one row. Their shares follow the reductions' shared memory. */
KERNEL(merge_attention, merge_parameters, ATTENTION_THREADS, 1) {
    static_assert(MOST_ATTENTION_PARTS <= ATTENTION_THREADS);
    float *shares = shared_memory<float>() + REDUCTION_BYTES / sizeof(float);
    Index at = row_index(p.result, blockIdx.x);
    u32 length = p.result.shape[0], count = p.parts.shape[1];
    auto part_value = [&](u32 part, u32 i) {
        return load<float>(address_of(p.parts, {i, part, blockIdx.x, 0}));
    };
    bool has_part = threadIdx.x < count;
    float own_total = has_part ? part_value(threadIdx.x, length) : 0;
    float own_peak = has_part ? part_value(threadIdx.x, length + 1) : LOWEST_PEAK;
    float peak = from_rank(over_block<Greatest>(rank_of(own_peak))),
          share = weight_of(own_peak, peak);
    float total = over_block<Sum>(share * own_total);
    if (has_part) {
        shares[threadIdx.x] = total == 0 ? 0 : share / with_sink(p.sinks, at.z, total, peak);
    }
    __syncthreads();
    for (at.x = threadIdx.x; at.x < length; at.x += blockDim.x) {
        float sum = 0;
        UNROLLED_BY_8 for (u32 part = 0; part < count; part++) {
            sum += shares[part] * part_value(part, at.x);
        }
        store_value(p.result, at, sum);
    }
}

/* argsort. It orders entries of a key above an index, so that equal values keep their order. */
#include "floats.cuh"
#include "reduce.cuh"

constexpr u64 LAST_ENTRY = ~0ull;

DEVICE u64 entry_at(const sort_parameters &p, Index at) {
    return (u64)sort_key(load_value(p.x, at), p.descends) << 32 | at.x;
}

/* A row's first few values: a block passes over the row once for each. */
KERNEL(select_first, sort_parameters, 1024, 1) {
    Index at = row_index(p.x, blockIdx.x);
    u64 last = 0; /* below every entry */
    for (u32 place = 0; place < p.result.shape[0]; place++) {
        u64 best = LAST_ENTRY;
        for (at.x = threadIdx.x; at.x < p.x.shape[0]; at.x += blockDim.x) {
            u64 entry = entry_at(p, at);
            best = last < entry && entry < best ? entry : best;
        }
        last = ~over_block<Greatest>(~best);
        if (threadIdx.x == 0) {
            store(address_of(p.result, {place, at.y, at.z, at.w}), (u32)last);
        }
    }
}

/* `first` is the place of `entries` in their row. */
DEVICE void order_pair(u64 *entries, u32 first, u32 pair, u32 gap, u32 run) {
    u32 i = 2 * pair - (pair & (gap - 1));
    u64 a = entries[i], b = entries[i + gap];
    if ((b < a) == (((first + i) & run) == 0)) {
        entries[i] = b;
        entries[i + gap] = a;
    }
}

/* One pass of a bitonic sort. A block has a tile of two entries for each thread. */
KERNEL(sort_pass, sort_parameters, 1024, 1) {
    u32 size = 2 * blockDim.x;
    Index at = index_of(blockIdx.x, p.length / size, p.x.shape[1], p.x.shape[2]);
    u32 first = at.x * size;
    u64 *row = reinterpret_cast<u64 *>(row_address(p.entries, at)), *tile = shared_memory<u64>();
    if (p.gap >= size) {
        order_pair(row, 0, first / 2 + threadIdx.x, p.gap, p.run);
        return;
    }
    for (at.x = first + threadIdx.x; at.x < first + size; at.x += blockDim.x) {
        tile[at.x - first] = p.run > size          ? row[at.x]
                             : at.x < p.x.shape[0] ? entry_at(p, at)
                                                   : LAST_ENTRY;
    }
    __syncthreads();
    for (u32 run = p.run > size ? p.run : 2; run <= p.run; run *= 2) {
        for (u32 gap = min(run, size) / 2; gap > 0; gap /= 2) {
            order_pair(tile, first, threadIdx.x, gap, run);
            __syncthreads();
        }
    }
    for (at.x = first + threadIdx.x; at.x < first + size; at.x += blockDim.x) {
        if (p.run < p.length) {
            row[at.x] = tile[at.x - first];
        } else if (at.x < p.result.shape[0]) {
            store(address_of(p.result, at), (u32)tile[at.x - first]);
        }
    }
}

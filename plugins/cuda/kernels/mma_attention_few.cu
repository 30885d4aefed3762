/* Attention of up to eight rows over aligned f16 heads of 64, 128 or 256, as a token has it. Its
 * time is mostly waiting, so it has few instructions: keys and values go straight from the cache to
 * the tensor cores. A warp takes 16 keys at a time, and keeps a softmax of its own until the
 * block's warps are merged.
 *
 * With g and t as in mma.cuh, a lane has the scores of row g for four keys. Its sums are
 * transposed: they are of rows 2t and 2t + 1, and of the gth eight of each 64 values. */
#include "attention_parts.cuh"
#include "mma.cuh"

constexpr u32 WARP_KEYS = 16, WARPS = THREADS / WARP;
static_assert(FEW_ROWS == WARPS);

DEVICE u32 own_key(u32 i) {
    return i / 2 * 8 + lane() % 4 * 2 + i % 2;
}

DEVICE void prefetch_cells(const kernel_operand &cache, const char *start, KeyRange keys) {
    ROLLED for (u32 key = keys.start + threadIdx.x; key < keys.end; key += THREADS) {
        ROLLED for (u32 done = 0; done < 2 * cache.shape[0]; done += 64) {
            prefetch_to_l2(start + key * cache.strides[1] + done);
        }
    }
}

template <u32 LENGTH> struct FewRows {
    struct WarpResult {
        float sums[LENGTH], peak, total, padding[2];
    };
    static_assert(sizeof(WarpResult) == 4 * (LENGTH + 4));
    /* What would not fit the registers. */
    struct Shared {
        RowMask masks[THREADS];
        uint4 queries[LENGTH / 32][THREADS];
        u32 used_parts;
    };
    static_assert(sizeof(Shared) == FEW_NOTES_BYTES + THREADS * LENGTH / 2);

    const attention_parameters &p;
    u32 batch = 0;
    const char *keys = nullptr, *values = nullptr;
    Shared &shared;
    float sums[LENGTH / 16][4] = {}, peak = LOWEST_PEAK, total = 0;

    METHOD explicit FewRows(const attention_parameters &parameters)
        : p(parameters), shared(*shared_memory<Shared>()) {
    }

    METHOD void load_queries(const char *row) {
        UNROLLED for (u32 i = 0; i < LENGTH / 32; i++) {
            float eight[8];
            UNROLLED for (u32 j = 0; j < 8; j += 4) {
                from_f32_quad(load<uint4>(row + 4 * (32 * i + lane() % 4 * 8 + j)), eight + j);
            }
            shared.queries[i][threadIdx.x] = to_f16_quad(eight);
        }
    }

    /* Turns the scores into their weights, and fades the sums to match. */
    METHOD uint2 weigh(float scores[4]) {
        float higher = fmaxf(peak, over_lanes<Greatest, 4>(fmaxf(fmaxf(scores[0], scores[1]),
                                                                 fmaxf(scores[2], scores[3]))));
        float fading = weight_of(peak, higher);
        peak = higher;
        total *= fading;
        UNROLLED for (u32 i = 0; i < 4; i++) {
            total += scores[i] = weight_of(scores[i], peak);
        }
        UNROLLED for (u32 r = 0; r < 2; r++) {
            float own = __shfl_sync(ALL_LANES, fading, (int)(lane() % 4 * 8 + 4 * r));
            UNROLLED for (u32 i = 0; i < LENGTH / 8; i++) {
                sums[i / 2][i % 2 * 2 + r] *= own;
            }
        }
        return {to_f16_pair(scores[0], scores[1]), to_f16_pair(scores[2], scores[3])};
    }

    /* A key that has no row borrows another's, and gives it no weight. */
    METHOD void add_keys(u32 first, u32 end, const RowMask &mask) {
        u32 row = cache_row(p, batch, first + lane() % WARP_KEYS, end),
            present = __ballot_sync(ALL_LANES, row != NONE);
        uint4 key_quads[2][LENGTH / 32], value_quads[4][LENGTH / 64];
        float added[4], scores[4];
        UNROLLED for (u32 key = 0; key < 4; key++) {
            added[key] =
                present >> own_key(key) & 1 ? mask.by_place(first + own_key(key)) : -INFINITY;
        }
        if (is_present(p.mask)) {
            UNROLLED for (u32 key = 0; key < 4; key++) {
                added[key] = masked(added[key], mask.slope, mask.at(p, first + own_key(key)));
            }
        }
        if (!__ballot_sync(ALL_LANES, added[0] != -INFINITY || added[1] != -INFINITY ||
                                          added[2] != -INFINITY || added[3] != -INFINITY)) {
            return;
        }
        auto cell = [&](const kernel_operand &cache, const char *start, u32 key) {
            u32 own = __shfl_sync(ALL_LANES, row,
                                  present >> key & 1 ? (int)key : 31 - __clz((int)present));
            return reinterpret_cast<const uint4 *>(start + own * cache.strides[1]);
        };
        UNROLLED for (u32 half = 0; half < 2; half++) {
            const uint4 *from = cell(p.keys, keys, 8 * half + lane() / 4) + lane() % 4;
            UNROLLED for (u32 i = 0; i < LENGTH / 32; i++) {
                key_quads[half][i] = load_constant<uint4>(from + 4 * i);
            }
        }
        float products[2][4] = {};
        UNROLLED for (u32 i = 0; i < LENGTH / 16; i++) {
            const uint2 query =
                reinterpret_cast<const uint2 *>(&shared.queries[i / 2][threadIdx.x])[i % 2];
            UNROLLED for (u32 half = 0; half < 2; half++) {
                add_f16_product(products[half], {query.x, 0, query.y, 0},
                                half_of(key_quads[half][i / 2], i % 2));
            }
        }
        UNROLLED for (u32 key = 0; key < 4;
                      key++) { /* only now, since they need the keys' registers */
            const uint4 *from = cell(p.values, values, own_key(key)) + lane() / 4;
            UNROLLED for (u32 i = 0; i < LENGTH / 64; i++) {
                value_quads[key][i] = load_constant<uint4>(from + 8 * i);
            }
        }
        UNROLLED for (u32 key = 0; key < 4; key++) {
            float product = products[key / 2][key % 2];
            scores[key] =
                added[key] + (p.softcap != 0 ? capped_score(p, product) : product * p.scale);
        }
        uint2 weights = weigh(scores);
        UNROLLED for (u32 i = 0; i < LENGTH / 16; i++) {
            auto across = [&](u32 key, u32 selectors) {
                return __byte_perm(word_in(value_quads[key][i / 4], i % 4),
                                   word_in(value_quads[key + 1][i / 4], i % 4), selectors);
            };
            add_f16_product(
                sums[i],
                {across(0, 0x5410), across(0, 0x7632), across(2, 0x5410), across(2, 0x7632)},
                weights);
        }
    }

    static METHOD WarpResult *results_of(u32 row) {
        return reinterpret_cast<WarpResult *>(shared_memory<Shared>() + 1) + row * WARPS;
    }

    METHOD void share_results(const AttentionTile &tile) {
        total = over_lanes<Sum, 4>(total);
        if (lane() % 4 == 0 && lane() / 4 < tile.row_count) {
            results_of(lane() / 4)[warp()].peak = peak;
            results_of(lane() / 4)[warp()].total = total;
        }
        UNROLLED for (u32 i = 0; i < LENGTH / 16; i++) {
            u32 r = i % 2, row = lane() % 4 * 2 + r, pair = i / 2 * 2;
            if (row < tile.row_count) {
                *reinterpret_cast<float4 *>(
                    &results_of(row)[warp()].sums[pair / 4 * 64 + lane() / 4 * 8 + pair % 4 * 2]) =
                    {sums[pair][r], sums[pair][2 + r], sums[pair + 1][r], sums[pair + 1][2 + r]};
            }
        }
        __syncthreads();
    }

    /* A warp has a row. A block with all the keys of a tile that is split needs no other's. */
    METHOD void merge_warps(const AttentionTile &tile, bool has_all) const {
        const WarpResult *all = results_of(warp());
        float own_peak = all[lane() % WARPS].peak, highest = over_lanes<Greatest, WARPS>(own_peak);
        float own_share = weight_of(own_peak, highest), merged[LENGTH / WARP] = {};
        float whole = over_lanes<Sum, WARPS>(own_share * all[lane() % WARPS].total);
        UNROLLED for (u32 other = 0; other < WARPS; other++) {
            float share = __shfl_sync(ALL_LANES, own_share, (int)other);
            UNROLLED for (u32 i = 0; i < LENGTH / WARP; i++) {
                merged[i] = fmaf(share, all[other].sums[WARP * i + lane()], merged[i]);
            }
        }
        RowOutput to = has_all ? tile.whole_row(p.merged, warp(), highest, whole)
                               : tile.finish_row(warp(), highest, whole, lane() == 0);
        UNROLLED for (u32 i = 0; i < LENGTH / WARP; i++) {
            store(to.values + WARP * i + lane(), merged[i] * to.factor);
        }
    }

    METHOD void run() {
        AttentionTile tile(p, FEW_ROWS);
        batch = tile.batch;
        keys = row_address(p.keys, tile.cell(0, 0));
        values = row_address(p.values, tile.cell(0, 0));
        const char *query = row_address(p.queries, tile.query(lane() / 4));
        if (is_present(p.table)) {
            griddepcontrol_wait();
        }
        KeyRange own = tile.own_keys(p.tile_keys);
        u32 used_parts = is_present(p.merged) ? tile.used_parts(p.tile_keys) : p.parts;
        RowMask &mask = shared.masks[threadIdx.x] = tile.mask_of(lane() / 4);
        if (!is_present(p.table)) {
            KeyRange first = {own.start, min(own.end, own.start + p.tile_keys)};
            prefetch_cells(p.keys, keys, first);
            prefetch_cells(p.values, values, first);
        }
        begin_step();
        tile.check_table();
        if (tile.part >= used_parts) {
            return;
        }
        if (threadIdx.x == 0) {
            shared.used_parts = used_parts;
        }
        load_queries(query);
        ROLLED for (u32 first = own.start + WARP_KEYS * warp(); first < own.end;
                    first += WARP_KEYS * WARPS) {
            add_keys(first, own.end, mask);
            __syncwarp();
        }
        finish();
    }

    METHOD void finish() {
        AttentionTile tile(p, FEW_ROWS); /* found again, to spare the registers */
        share_results(tile);
        u32 used_parts = shared.used_parts;
        bool has_all = is_present(p.merged) && used_parts == 1 && is_wide_f32(p.merged);
        if (warp() < tile.row_count) {
            merge_warps(tile, has_all);
        }
        if (is_present(p.merged) && !has_all && is_last_to_finish(p, used_parts) &&
            warp() < tile.row_count) {
            merge_parts<8>(tile, used_parts);
        }
    }
};

ENTRY(attention_few_64, attention_parameters, THREADS, 2) {
    FewRows<64>(p).run();
}

ENTRY(attention_few_128, attention_parameters, THREADS, 2) {
    FewRows<128>(p).run();
}

ENTRY(attention_few_256, attention_parameters, THREADS, 1) {
    FewRows<256>(p).run();
}

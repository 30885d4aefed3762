/* Attention of a few rows, which is bound by reading the cache. A team of 4 to 32 lanes lies along
 * a key, eight values to a lane, takes four keys at a time, and keeps a softmax of its own until
 * the block's teams are merged. */
#include "attention_parts.cuh"
#include "formats/all.cuh"

constexpr u32 TEAM_KEYS = 4;

/* Four lanes have one group of four keys. Each decodes one key's, and then they trade. */
struct Trade {
    uint2 codes[WARP][4 + 1];
    float2 lines[WARP];
};

struct TeamResults {
    float sums[VECTOR_ROWS][8 * ATTENTION_THREADS];
    float peaks[VECTOR_ROWS][WARP], totals[VECTOR_ROWS][WARP];
};

DEVICE Group load_cache_group(const kernel_operand &x, Index at) {
    switch (x.type) {
    case Q4_0:
        return load_group<Q4_0>(x, at);
    case Q4_1:
        return load_group<Q4_1>(x, at);
    case Q5_0:
        return load_group<Q5_0>(x, at);
    case Q5_1:
        return load_group<Q5_1>(x, at);
    case IQ4_NL:
        return load_group<IQ4_NL>(x, at);
    default:
        return load_group<Q8_0>(x, at);
    }
}

/* A lane's eight values of four cells: halves, f8_e4m3, or else codes, a scale and an offset. */
struct Slices {
    uint4 raw[TEAM_KEYS];

    /* `at` is in row 0. A row of NONE, and values past the head's end, are zeros. */
    METHOD void fetch(const kernel_operand &x, Index at, uint4 rows) {
        if (is_float(x.type) || x.type == F8) {
            const char *first = address_of(x, at);
            UNROLLED for (u32 i = 0; i < TEAM_KEYS; i++) {
                bool exists = at.x < x.shape[0] && word_in(rows, i) != NONE;
                const char *from = first + (exists ? word_in(rows, i) : 0) * x.strides[1];
                uint2 codes = exists && x.type == F8 ? load_constant<uint2>(from) : uint2{};
                raw[i] = exists && x.type != F8 ? load_constant<uint4>(from)
                                                : uint4{codes.x, codes.y, 0, 0};
            }
            return;
        }
        at.y = word_in(rows, lane() % 4);
        Group g = at.x < x.shape[0] && at.y != NONE ? load_cache_group(x, at) : Group{};
        Trade &trade = shared_memory<Trade>()[warp()];
        __syncwarp();
        UNROLLED for (u32 i = 0; i < 4; i++) {
            trade.codes[lane()][i] = {g.codes[2 * i], g.codes[2 * i + 1]};
        }
        trade.lines[lane()] = {g.scale[0], g.offset[0]};
        __syncwarp();
        UNROLLED for (u32 i = 0; i < TEAM_KEYS; i++) {
            uint2 codes = trade.codes[lane() / 4 * 4 + i][lane() % 4];
            float2 line = trade.lines[lane() / 4 * 4 + i];
            raw[i] = {codes.x, codes.y, __float_as_uint(line.x), __float_as_uint(line.y)};
        }
    }

    METHOD void expand(u32 type, float to[TEAM_KEYS][8]) const {
        auto from_halves = [&](u32 known_type) {
            UNROLLED for (u32 i = 0; i < 4 * TEAM_KEYS; i++) {
                from_pair(known_type, word_in(raw[i / 4], i % 4), &to[i / 4][i % 4 * 2]);
            }
        };
        if (type == TENON_TYPE_F16) {
            from_halves(TENON_TYPE_F16);
        } else if (type == TENON_TYPE_BF16) {
            from_halves(TENON_TYPE_BF16);
        } else if (type == F8) {
            UNROLLED for (u32 i = 0; i < TEAM_KEYS; i++) {
                from_f8_codes({raw[i].x, raw[i].y}, to[i]);
            }
        } else {
            UNROLLED for (u32 i = 0; i < 2 * TEAM_KEYS; i++) {
                uint4 own = raw[i / 2];
                decode_word(word_in(own, i % 2), __uint_as_float(own.z), __uint_as_float(own.w),
                            &to[i / 2][i % 2 * 4]);
            }
        }
    }
};

template <u32 ROWS> struct TeamSoftmax {
    float sums[ROWS][8], peaks[ROWS], totals[ROWS];

    METHOD TeamSoftmax() : sums(), totals() {
        UNROLLED for (u32 r = 0; r < ROWS; r++) {
            peaks[r] = LOWEST_PEAK;
        }
    }

    METHOD void add(const float scores[ROWS][TEAM_KEYS], const float values[TEAM_KEYS][8]) {
        UNROLLED for (u32 r = 0; r < ROWS; r++) {
            const float *own = scores[r];
            float peak = fmaxf(peaks[r], fmaxf(fmaxf(own[0], own[1]), fmaxf(own[2], own[3])));
            float fading = weight_of(peaks[r], peak);
            peaks[r] = peak;
            totals[r] *= fading;
            UNROLLED for (u32 key = 0; key < TEAM_KEYS; key++) {
                float weight = weight_of(own[key], peak);
                totals[r] += weight;
                UNROLLED for (u32 i = 0; i < 8; i++) {
                    sums[r][i] =
                        fmaf(weight, values[key][i], key ? sums[r][i] : sums[r][i] * fading);
                }
            }
        }
    }

    METHOD void merge(const AttentionTile &tile, u32 lanes) const {
        TeamResults &all = *shared_memory<TeamResults>();
        u32 teams = ATTENTION_THREADS / lanes, length = tile.p.values.shape[0];
        __syncthreads();
        UNROLLED for (u32 r = 0; r < ROWS; r++) {
            UNROLLED for (u32 i = 0; i < 8; i++) {
                all.sums[r][8 * threadIdx.x + i] = sums[r][i];
            }
            if (threadIdx.x % lanes == 0) {
                all.peaks[r][threadIdx.x / lanes] = peaks[r];
                all.totals[r][threadIdx.x / lanes] = totals[r];
            }
        }
        __syncthreads();
        u32 r = warp();
        if (r >= tile.row_count) {
            return;
        }
        float own_peak = all.peaks[r][lane() % teams], peak = over_lanes<Greatest>(own_peak);
        float share = lane() < teams ? weight_of(own_peak, peak) : 0;
        RowOutput to = tile.finish_row(
            r, peak, over_lanes<Sum>(share * all.totals[r][lane() % teams]), lane() == 0);
        __syncwarp();
        all.peaks[r][lane()] = share;
        __syncwarp();
        for (u32 i = lane(); i < length; i += WARP) {
            float sum = 0;
            for (u32 team = 0; team < teams; team++) {
                sum += all.peaks[r][team] * all.sums[r][8 * lanes * team + i];
            }
            store(to.values + i, sum * to.factor);
        }
    }
};

template <u32 ROWS> DEVICE void attend(const attention_parameters &p) {
    static_assert(sizeof(TeamResults) + VECTOR_ROWS * sizeof(RowMask) <= VECTOR_SHARED_BYTES &&
                  4 * sizeof(Trade) <= sizeof(TeamResults));
    AttentionTile tile(p, ROWS);
    begin_step();
    tile.check_table();
    u32 step = p.tile_keys, lanes = ATTENTION_THREADS * TEAM_KEYS / step;
    u32 first_value = threadIdx.x % lanes * 8, own_key = threadIdx.x / lanes * TEAM_KEYS;
    RowMask *masks = reinterpret_cast<RowMask *>(shared_memory<TeamResults>() + 1);
    if (threadIdx.x < ROWS) {
        masks[threadIdx.x] = tile.mask_of(threadIdx.x);
    }
    float queries[ROWS][8];
    UNROLLED for (u32 r = 0; r < ROWS; r++) {
        load_run<8>(p.queries, row_address(p.queries, tile.query(r)), first_value, queries[r]);
    }
    KeyRange own = tile.own_keys(step);
    u32 used_parts = is_present(p.merged) ? tile.used_parts(step) : p.parts;
    if (tile.part >= used_parts) {
        return;
    }
    Index at = tile.cell(first_value, 0);
    TeamSoftmax<ROWS> softmax;
    __syncthreads();
    KeyRange seen_by_all = {masks[ROWS - 1].seen.start, is_present(p.mask) ? 0 : masks[0].seen.end};
    ROLLED for (u32 first = own.start; first < own.end; first += step) {
        auto row_of_key = [&](u32 i) {
            return cache_row(p, tile.batch, first + own_key + i, own.end);
        };
        uint4 rows = {row_of_key(0), row_of_key(1), row_of_key(2), row_of_key(3)};
        bool is_clear = first >= seen_by_all.start && first + step <= seen_by_all.end,
             is_seen = false;
        float added[ROWS][TEAM_KEYS] = {}, scores[ROWS][TEAM_KEYS] = {}, cells[TEAM_KEYS][8];
        if (!is_clear) {
            UNROLLED for (u32 i = 0; i < ROWS * TEAM_KEYS; i++) {
                float mask = masks[i / TEAM_KEYS].at(p, first + own_key + i % TEAM_KEYS);
                added[i / TEAM_KEYS][i % TEAM_KEYS] = masked(0, masks[i / TEAM_KEYS].slope, mask);
                is_seen |= mask != -INFINITY;
            }
            if (!__ballot_sync(ALL_LANES, is_seen)) {
                continue;
            }
        }
        Slices keys, values;
        keys.fetch(p.keys, at, rows);
        values.fetch(p.values, at, rows);
        keys.expand(p.keys.type, cells);
        auto for_scores = [&](auto visit) {
            UNROLLED for (u32 i = 0; i < ROWS * TEAM_KEYS; i++) {
                visit(scores[i / TEAM_KEYS][i % TEAM_KEYS], i / TEAM_KEYS, i % TEAM_KEYS);
            }
        };
        UNROLLED for (u32 i = 0; i < 8; i++) {
            for_scores(
                [&](float &score, u32 r, u32 key) { score += queries[r][i] * cells[key][i]; });
        }
        ROLLED for (u32 gap = lanes / 2; gap > 0; gap /= 2) {
            for_scores([&](float &score, u32, u32) {
                score += __shfl_xor_sync(ALL_LANES, score, (int)gap);
            });
        }
        if (p.softcap != 0) {
            for_scores([&](float &score, u32 r, u32 key) {
                score = capped_score(p, score) + added[r][key];
            });
        } else {
            for_scores(
                [&](float &score, u32 r, u32 key) { score = fmaf(score, p.scale, added[r][key]); });
        }
        for_scores([&](float &score, u32, u32 key) {
            score = word_in(rows, key) == NONE ? -INFINITY : score;
        });
        values.expand(p.values.type, cells);
        softmax.add(scores, cells);
    }
    softmax.merge(tile, lanes);
    if (is_present(p.merged) && is_last_to_finish(p, used_parts) && warp() < tile.row_count) {
        merge_parts<16>(tile, used_parts);
    }
}

ENTRY(attention_vector_1, attention_parameters, ATTENTION_THREADS, 3) {
    attend<1>(p);
}

ENTRY(attention_vector_4, attention_parameters, ATTENTION_THREADS, 2) {
    attend<VECTOR_ROWS>(p);
}

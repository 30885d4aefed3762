/* Attention of many rows on the tensor cores, over aligned f16 keys and values. Each of four warps
 * has a quarter of the rows, whose scores and sums stay in its registers. A tile's values arrive
 * while its keys are multiplied, and the next keys while the values are. */
#include "attention.cuh"
#include "matrices.cuh"

/* Rows of f16 in shared memory, by quads. Each quad's rows are permuted, so that neither eight rows
 * of a quad nor eight quads of a row share a bank. */
template <u32 ROWS, u32 LENGTH> struct HalfRows {
    static constexpr u32 QUADS = LENGTH / 8;
    uint4 quads[QUADS][ROWS];

    /* `eights` is a multiple of 8, which stays out of the permutation so that it can be a constant
     * offset. Likewise `even`. */
    METHOD uint4 *at(u32 eights, u32 row, u32 even, u32 quad) {
        return &quads[quad][row ^ quad % 8 ^ even % 8] + (even * ROWS + eights);
    }

    /* Row i is number `source_of(i)` from `first`. It is zeros if that is NONE, as are the values
     * from `length` on. */
    template <class Source>
    METHOD void start_copies(const char *first, int64_t stride, u32 length, Source source_of) {
        u32 row = threadIdx.x / 8, quad = threadIdx.x % 8, sources[ROWS / 16];
        UNROLLED for (u32 i = 0; i < ROWS / 16; i++) {
            sources[i] = source_of(16 * i + row);
        }
        UNROLLED for (u32 rows = 0; rows < ROWS; rows += 16) {
            bool exists = sources[rows / 16] != NONE;
            const char *from = first + (exists ? sources[rows / 16] : 0) * stride + 16 * quad;
            UNROLLED for (u32 done = 0; done < QUADS; done += 8) {
                if (done + 8 <= QUADS || done + quad < QUADS) {
                    start_copy(at(rows, row, done, quad), from + 16 * done,
                               exists && 8 * (done + quad) < length);
                }
            }
        }
        end_batch_of_copies();
    }
};

template <u32 KEY_LENGTH, u32 VALUE_LENGTH, u32 ROWS, u32 KEYS> struct TensorAttention {
    static constexpr u32 M = ROWS / 64; /* a warp's runs of 16 rows; a lane has two rows of each */
    struct Shared {
        HalfRows<ROWS, KEY_LENGTH> queries;
        HalfRows<KEYS, KEY_LENGTH> keys;
        HalfRows<KEYS, VALUE_LENGTH> values;
    };

    const attention_parameters &p;
    Shared &shared;
    u32 first_row;
    float scores[M][KEYS / 8][4], sums[M][VALUE_LENGTH / 8][4], peaks[2 * M], totals[2 * M];

    METHOD u32 own_row(u32 r) const {
        return first_row + 8 * r + lane() / 4;
    }

    /* Calls `visit(value, place)` for what this lane has of row r. */
    template <u32 EIGHTS, class Visit>
    static METHOD void along(float (&all)[M][EIGHTS][4], u32 r, Visit visit) {
        UNROLLED for (u32 i = 0; i < 2 * EIGHTS; i++) {
            visit(all[r / 2][i / 2][r % 2 * 2 + i % 2], i / 2 * 8 + i % 2 + lane() % 4 * 2);
        }
    }

    /* Four rows are loaded together, since their latency is much of a short prompt's time. */
    METHOD void stage_queries(const AttentionTile &tile) {
        ROLLED for (u32 rows = 0; rows < ROWS; rows += 64) {
            const char *from[4];
            UNROLLED for (u32 i = 0; i < 4; i++) {
                from[i] = row_address(p.queries, tile.query(rows + 16 * i + threadIdx.x / 8));
            }
            ROLLED for (u32 quad = threadIdx.x % 8; quad < KEY_LENGTH / 8; quad += 8) {
                float values[4][8];
                UNROLLED for (u32 i = 0; i < 4; i++) {
                    load_run<8>(p.queries, from[i], 8 * quad, values[i]);
                }
                UNROLLED for (u32 i = 0; i < 4; i++) {
                    *shared.queries.at(rows + 16 * i, threadIdx.x / 8, 0, quad) =
                        to_f16_quad(values[i]);
                }
            }
        }
    }

    METHOD void multiply_keys() {
        UNROLLED for (u32 r = 0; r < 2 * M; r++) {
            along(scores, r, [](float &score, u32) { score = 0; });
        }
        UNROLLED for (u32 quad = 0; quad < KEY_LENGTH / 8; quad += 2) {
            uint4 a[M];
            UNROLLED for (u32 m = 0; m < M; m++) {
                a[m] = ldmatrix_x4<false>(
                    shared.queries.at(16 * m, first_row + a_row(), quad, a_quad()));
            }
            UNROLLED for (u32 key = 0; key < KEYS; key += 16) {
                uint4 b = ldmatrix_x4<false>(shared.keys.at(key, b_column(), quad, b_quad()));
                UNROLLED for (u32 i = 0; i < 2 * M; i++) {
                    add_f16_product(scores[i / 2][key / 8 + i % 2], a[i / 2], half_of(b, i % 2));
                }
            }
        }
    }

    METHOD void make_scores(u32 first_key, bool is_clear) {
        if (p.softcap != 0) {
            UNROLLED for (u32 r = 0; r < 2 * M; r++) {
                along(scores, r, [&](float &score, u32) { score = capped_score(p, score); });
            }
        } else {
            UNROLLED for (u32 r = 0; r < 2 * M; r++) {
                along(scores, r, [&](float &score, u32) { score *= p.scale; });
            }
        }
        if (!is_clear) {
            AttentionTile tile(p, ROWS); /* found again, to spare the registers */
            UNROLLED for (u32 r = 0; r < 2 * M; r++) {
                RowMask mask = tile.mask_of(own_row(r));
                if (is_present(p.mask)) {
                    along(scores, r, [&](float &score, u32 key) {
                        score = masked(score, mask.slope, mask.at(p, first_key + key));
                    });
                } else {
                    along(scores, r,
                          [&](float &score, u32 key) { score += mask.by_place(first_key + key); });
                }
            }
        }
    }

    /* Lanes look up a key each, and a tile without holes then costs nothing more. */
    METHOD void hide_holes(u32 batch, u32 first_key, u32 end) {
        UNROLLED for (u32 done = 0; done < KEYS; done += WARP) {
            u32 holes = __ballot_sync(
                ALL_LANES, done + lane() < KEYS &&
                               cache_row(p, batch, first_key + done + lane(), end) == NONE);
            UNROLLED for (u32 r = 0; r < 2 * M && holes; r++) {
                along(scores, r, [&](float &score, u32 key) {
                    score = key - done < WARP && holes >> (key - done) & 1 ? -INFINITY : score;
                });
            }
        }
    }

    /* Peaks soon stop rising, and the sums are then left alone. */
    METHOD void make_weights() {
        float fading[2 * M];
        bool has_risen = false;
        UNROLLED for (u32 r = 0; r < 2 * M; r++) {
            float peak = peaks[r];
            along(scores, r, [&](float score, u32) { peak = fmaxf(peak, score); });
            peak = over_lanes<Greatest, 4>(peak);
            has_risen |= peak > peaks[r];
            fading[r] = weight_of(peaks[r], peak);
            peaks[r] = peak;
            totals[r] *= fading[r];
            along(scores, r,
                  [&](float &score, u32) { totals[r] += score = weight_of(score, peak); });
        }
        if (__ballot_sync(ALL_LANES, has_risen)) {
            UNROLLED for (u32 r = 0; r < 2 * M; r++) {
                along(sums, r, [&](float &sum, u32) { sum *= fading[r]; });
            }
        }
    }

    /* Two results of 8 keys lie in a lane as one a does. */
    METHOD void multiply_values() {
        UNROLLED for (u32 key = 0; key < KEYS; key += 16) {
            uint4 a[M];
            UNROLLED for (u32 m = 0; m < M; m++) {
                const float *low = scores[m][key / 8], *high = scores[m][key / 8 + 1];
                a[m] = {to_f16_pair(low[0], low[1]), to_f16_pair(low[2], low[3]),
                        to_f16_pair(high[0], high[1]), to_f16_pair(high[2], high[3])};
            }
            UNROLLED for (u32 quad = 0; quad < VALUE_LENGTH / 8; quad += 2) {
                uint4 b = ldmatrix_x4<true>(shared.values.at(key, a_row(), quad, a_quad()));
                UNROLLED for (u32 i = 0; i < 2 * M; i++) {
                    add_f16_product(sums[i / 2][quad + i % 2], a[i / 2], half_of(b, i % 2));
                }
            }
        }
    }

    METHOD void finish() {
        AttentionTile tile(p, ROWS);
        u32 first_value = tile.slice * VALUE_LENGTH;
        UNROLLED for (u32 r = 0; r < 2 * M; r++) {
            float total = over_lanes<Sum, 4>(totals[r]);
            if (own_row(r) < tile.row_count) {
                RowOutput to = tile.finish_row(own_row(r), peaks[r], total, lane() % 4 == 0);
                along(sums, r, [&](float sum, u32 i) {
                    if (first_value + i < p.values.shape[0]) {
                        store(to.values + first_value + i, sum * to.factor);
                    }
                });
            }
        }
    }

    METHOD explicit TensorAttention(const attention_parameters &parameters)
        : p(parameters), shared(*shared_memory<Shared>()), first_row(warp() * 16 * M), sums(),
          totals() {
        UNROLLED for (u32 r = 0; r < 2 * M; r++) {
            peaks[r] = LOWEST_PEAK;
        }
    }

    METHOD void run() {
        AttentionTile tile(p, ROWS);
        tile.check_table();
        KeyRange own = tile.own_keys(KEYS),
                 seen_by_all = {tile.seen_by(ROWS).start, tile.seen_by(0).end};
        const char *map = tile.map_row(), *keys = address_of(p.keys, tile.cell(0, 0));
        const char *values = row_address(p.values, tile.cell(0, 0)) + 2 * tile.slice * VALUE_LENGTH;
        u32 value_count = p.values.shape[0] - tile.slice * VALUE_LENGTH;
        auto rows_from = [&](u32 key) {
            return [&, key](u32 i) { return cache_row(p, tile.batch, key + i, own.end); };
        };
        auto start_keys_from = [&](u32 key) {
            key = next_visible(map, key, own.end, KEYS);
            if (key < own.end) {
                shared.keys.start_copies(keys, p.keys.strides[1], p.keys.shape[0], rows_from(key));
            }
            return key;
        };
        u32 key = start_keys_from(own.start);
        bool has_rows = first_row < tile.row_count;
        if (key < own.end) {
            stage_queries(tile);
        }
        ROLLED while (key < own.end) {
            finish_copies<0>();
            shared.values.start_copies(values, p.values.strides[1], value_count, rows_from(key));
            if (has_rows) {
                multiply_keys();
            }
            finish_copies<0>();
            u32 next = start_keys_from(key + KEYS);
            if (has_rows) {
                make_scores(key, key >= seen_by_all.start && key + KEYS <= seen_by_all.end &&
                                     (!map || load_constant<u8>(map + key / KEYS) == TILE_CLEAR));
                if (is_present(p.table)) {
                    hide_holes(tile.batch, key, own.end);
                }
                make_weights();
                multiply_values();
            }
            key = next;
        }
        finish();
    }
};

#define SHAPE(key_length, value_length, rows, keys)                                                \
    KERNEL(attention_tensor_##key_length, attention_parameters, ATTENTION_THREADS, 2) {            \
        TensorAttention<key_length, value_length, rows, keys>(p).run();                            \
    }
ATTENTION_SHAPES(SHAPE)

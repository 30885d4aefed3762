/* The softmax of a warp's rows, whose scores and sums lie as the tensor cores leave them. */
#pragma once

#include "attention.cuh"

/* The warp has M runs of 16 rows, among the tile's ROWS, and a lane has two rows of each. */
template <u32 M, u32 VALUE_LENGTH, u32 ROWS, u32 KEYS> struct WarpRows {
    const attention_parameters &p;
    u32 first_row;
    float scores[M][KEYS / 8][4], sums[M][VALUE_LENGTH / 8][4], peaks[2 * M], totals[2 * M];
    float fading[2 * M]; /* what the last scores leave of the sums */

    METHOD explicit WarpRows(const attention_parameters &parameters)
        : p(parameters), first_row(warp() * 16 * M), sums(), totals() {
        UNROLLED for (u32 r = 0; r < 2 * M; r++) {
            peaks[r] = LOWEST_PEAK;
        }
    }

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

    /* Turns the products of a tile's keys into their weights. fade_sums must follow. */
    METHOD void make_weights(u32 batch, u32 first_key, u32 end, bool is_clear) {
        float factor =
            p.scale; /* a plain tile leaves it for the exponent, which spares a product */
        if (!is_clear || p.softcap != 0 || is_present(p.table) || !(p.scale > 0)) {
            make_scores(first_key, is_clear);
            if (is_present(p.table)) {
                hide_holes(batch, first_key, end);
            }
            factor = 1;
        }
        UNROLLED for (u32 r = 0; r < 2 * M; r++) {
            float own[2] = {LOWEST_PEAK, LOWEST_PEAK};
            u32 turn = 0;
            along(scores, r,
                  [&](float score, u32) { own[turn % 2] = fmaxf(own[turn % 2], score), turn++; });
            float highest = over_lanes<Greatest, 4>(fmaxf(own[0], own[1]));
            float own_peak = __fmul_rn(factor, highest), peak = fmaxf(peaks[r], own_peak);
            float slope = factor * LOG2_E, shortfall = (own_peak - peak) * LOG2_E;
            fading[r] = weight_of(peaks[r], peak);
            peaks[r] = peak;
            totals[r] *= fading[r];
            along(scores, r, [&](float &score, u32) {
                totals[r] += score = quick_exp2(fmaf(score - highest, slope, shortfall));
            });
        }
    }

    /* Peaks soon stop rising, and the sums are then left alone. */
    METHOD void fade_sums() {
        bool has_risen = false;
        UNROLLED for (u32 r = 0; r < 2 * M; r++) {
            has_risen |= fading[r] != 1;
        }
        if (__ballot_sync(ALL_LANES, has_risen)) {
            UNROLLED for (u32 r = 0; r < 2 * M; r++) {
                along(sums, r, [&](float &sum, u32) { sum *= fading[r]; });
            }
        }
    }

    /* Two results of 8 keys lie in a lane as one a does. */
    METHOD uint4 weights_from(u32 m, u32 key) const {
        const float *low = scores[m][key / 8], *high = scores[m][key / 8 + 1];
        return {to_f16_pair(low[0], low[1]), to_f16_pair(low[2], low[3]),
                to_f16_pair(high[0], high[1]), to_f16_pair(high[2], high[3])};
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
};

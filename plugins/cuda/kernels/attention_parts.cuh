/* How the last block of a tile joins the parts of its keys, which spares a launch. */
#pragma once

#include "attention.cuh"

/* Whether this block is the last of its tile's `count` to have written its part. */
DEVICE bool is_last_to_finish(const attention_parameters &p, u32 count) {
    u32 &finished = *shared_memory<u32>();
    if (!BARRIERS_AWAIT_STORES) {
        __threadfence();
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        finished = atomicInc(p.step.finished_parts + blockIdx.x / p.parts, count - 1);
        __threadfence();
    }
    __syncthreads();
    return finished == count - 1;
}

/* A warp joins the parts of a row in a fixed order, BATCH at a time. */
template <u32 BATCH> DEVICE void merge_parts(const AttentionTile &tile, u32 count) {
    constexpr u32 OWN = 4;
    const attention_parameters &p = tile.p;
    u32 length = p.values.shape[0];
    const float *parts = tile.part_of_row(warp(), 0);
    Index at = tile.query(warp());
    ROLLED for (u32 first = lane(); first - lane() < length; first += OWN * WARP) {
        float sums[OWN] = {}, peak = LOWEST_PEAK, total = 0;
        ROLLED for (u32 done = 0; done < count; done += BATCH) {
            float values[BATCH][OWN];
            auto value_of = [&](u32 part, u32 i, u32 end, float otherwise) {
                return done + part < count && i < end
                           ? load_from_l2<float>(parts + (done + part) * (length + 2) + i)
                           : otherwise;
            };
            float own_total = value_of(lane() % BATCH, length, NONE, 0);
            float own_peak = value_of(lane() % BATCH, length + 1, NONE, LOWEST_PEAK);
            UNROLLED for (u32 i = 0; i < BATCH * OWN; i++) {
                values[i / OWN][i % OWN] = value_of(i / OWN, first + i % OWN * WARP, length, 0);
            }
            float higher = fmaxf(peak, over_lanes<Greatest, BATCH>(own_peak));
            float fading = weight_of(peak, higher), own_share = weight_of(own_peak, higher);
            peak = higher;
            total = fmaf(total, fading, over_lanes<Sum, BATCH>(own_share * own_total));
            UNROLLED for (u32 part = 0; part < BATCH; part++) {
                float share = __shfl_sync(ALL_LANES, own_share, (int)part);
                UNROLLED for (u32 i = 0; i < OWN; i++) {
                    sums[i] = fmaf(share, values[part][i], part ? sums[i] : sums[i] * fading);
                }
            }
        }
        float factor = total == 0 ? 0 : 1 / with_sink(p.sinks, at.z, total, peak);
        UNROLLED for (u32 i = 0; i < OWN; i++) {
            at.x = first + i * WARP;
            if (at.x < length) {
                store_value(p.merged, at, sums[i] * factor);
            }
        }
    }
}

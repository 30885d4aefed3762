/* Matmul of quantized weights on wgmma. Weights go from global memory to the registers that the
 * tensor cores read, and bulk copies bring the columns through a ring of stages.
 *
 * No weight is rounded. A row's sums are kept in a unit, such as its block's scale, in which its
 * weights are exact as one f16, or as two. When the unit changes, the sums are rescaled. Offsets
 * are one more product, by the sums of the columns' groups.
 *
 * A step is 256 values, or two stages. The four lanes of a row each have two neighbouring groups,
 * one for each stage; wgmma_columns.cu orders the columns to match. */
#pragma once

#include "formats/all.cuh"
#include "reduce.cuh"
#include "wgmma_products.cuh"

/* Columns peak near 2^15. Settled sums are as if they peaked near 1, so that none overflows. */
constexpr float SHRINKING = 0x1p-15f;
constexpr u32 BASE = 0x6400;   /* 1,024 as f16 */
constexpr u32 STEPS_AHEAD = 3; /* of the weights that are asked into the L2 cache */

template <u32 N> struct ColumnRing {
    static constexpr u32 STAGES = COLUMN_STAGES;
    struct Stage {
        SwizzledRows<N> values[2];
        uint4 sums[2][N];
    } stages[STAGES];
    alignas(STAGE_NOTES_BYTES) uint64_t filled[STAGES];
    uint64_t emptied[STAGES];
    alignas(STAGE_NOTES_BYTES) ColumnNotes columns[N];
    float4 settled[N / 8][THREADS]; /* in no unit */
};

template <u32 TYPE, u32 N> struct WgmmaGemm {
    using D = Decoder<TYPE>;
    using Ring = ColumnRing<N>;
    static_assert(sizeof(Ring) ==
                  N * (Ring::STAGES * STAGE_BYTES + COLUMN_NOTES_BYTES + COLUMN_SUMS_BYTES) +
                      STAGE_NOTES_BYTES);
    static constexpr bool HAS_UNIT = D::GROUPS == 8;
    /* Whether a scale times a code always fits the 11 bits of an f16. */
    static constexpr bool IS_SHORT =
        HAS_UNIT ? TYPE != Q6_K && TYPE != IQ4_XS
                 : TYPE == MXFP4 || TYPE == NVFP4 || TYPE == Q1_0 || TYPE == Q2_0;
    static constexpr u32 TERMS = IS_SHORT ? 1 : 2;
    static constexpr u32 BATCH = 8; /* of products */
    static constexpr bool IS_SIGNED = D::ZERO == 0 && !HAS_OFFSETS<TYPE>;

    const product_parameters &p;
    Ring &ring;
    const char *source; /* of this block's first stage */
    u32 stage_count, stage = 0;
    /* In a register. As a constant it would displace each permutation's own, and cost a move. */
    u32 base_byte = BASE >> 8 | threadIdx.x << 8;
    Row rows[2];
    D fetched[2][2], coming[2][2];        /* by side and by row */
    uint4 batches[2][BATCH], minimums[1]; /* the weights of products that may be running */
    float sums[N / 8][4] = {}, units[2] = {0x1p-126f, 0x1p-126f};

    static METHOD bool has_sums(u32 side) {
        return HAS_OFFSETS<TYPE> && (side == 1 || SCALES_BY_16<TYPE>);
    }

    METHOD void start_stage(u32 number) {
        u32 slot = number % Ring::STAGES,
            bytes = N * (has_sums(number % 2) ? STAGE_BYTES : STAGE_VALUE_BYTES);
        mbarrier_arrive_expect_tx(&ring.filled[slot], bytes);
        cp_async_bulk(&ring.stages[slot], source + (u64)number * N * STAGE_BYTES, bytes,
                      &ring.filled[slot]);
    }

    /* Once this warp's products of the stage before have ended. One thread refills the stage
     * before that, which every warp should have left by now. */
    METHOD void leave_earlier_stage() {
        if (lane() == 0 && stage > 0) {
            mbarrier_arrive(&ring.emptied[(stage - 1) % Ring::STAGES]);
        }
        if (threadIdx.x == WARPGROUP && stage > 1 && stage - 2 + Ring::STAGES < stage_count) {
            mbarrier_wait(&ring.emptied[(stage - 2) % Ring::STAGES],
                          (stage - 2) / Ring::STAGES % 2);
            start_stage(stage - 2 + Ring::STAGES);
        }
        __syncwarp();
    }

    static METHOD u32 number_in_block(u32 side) {
        return (lane() % 4 * 2 + side) % D::GROUPS;
    }

    /* Past the row's end it is the last, which meets zeros. */
    METHOD u32 block_of(u32 step, u32 side) const {
        return HAS_UNIT ? step
                        : min((8 * step + lane() % 4 * 2 + side) / D::GROUPS,
                              p.weights.shape[0] / (32 * D::GROUPS) - 1);
    }

    METHOD void fetch(u32 step) {
        UNROLLED for (u32 i = 0; i < 4; i++) {
            coming[i / 2][i % 2].fetch(Block<D, true>(rows[i % 2], block_of(step, i / 2)),
                                       number_in_block(i / 2));
        }
    }

    METHOD void prefetch(u32 step) const {
        UNROLLED for (u32 i = 0; i < (D::BODY > 18 * D::GROUPS ? 4 : 2); i++) {
            prefetch_group<D>(rows[i % 2],
                              block_of(step, i / 2) * D::GROUPS + number_in_block(i / 2), true);
        }
    }

    struct UnitChange {
        float inverses[2], ratios[2];
    };

    /* A row whose unit would be 0 keeps its own, and gets an inverse of 0. */
    METHOD UnitChange change_units(const float wanted[2]) {
        UnitChange change;
        UNROLLED for (u32 r = 0; r < 2; r++) {
            change.inverses[r] = wanted[r] == 0 ? 0 : __fdividef(1, wanted[r]);
            change.ratios[r] = wanted[r] == 0 ? 1 : units[r] * change.inverses[r];
            units[r] = wanted[r] == 0 ? units[r] : wanted[r];
        }
        return change;
    }

    METHOD void finish_products() {
        wgmma_wait_group<0>();
        pin(sums);
    }

    METHOD void rescale(const UnitChange &change) {
        finish_products();
        UNROLLED for (u32 i = 0; i < N / 2; i++) {
            sums[i / 4][i % 4] *= change.ratios[i % 4 / 2];
        }
        pin(sums);
    }

    /* Small blocks take the power of two that keeps the row's scales so far under 256. */
    METHOD float wanted_unit(u32 r, u32 &peak) const {
        if constexpr (TYPE == Q8_K) { /* an f32 too small to count would overflow the sums */
            float unit = fetched[0][r].unit();
            return fabsf(unit) < fmaxf(fabsf(units[r]) * 0x1p-60f, FLT_MIN) ? 0 : unit;
        } else if constexpr (HAS_UNIT) {
            return fetched[0][r].unit();
        } else {
            UNROLLED for (u32 side = 0; side < 2; side++) {
                Group g = fetched[side][r].decode(number_in_block(side));
                peak = max(peak, max(magnitude_bits(g.scale[0]), magnitude_bits(g.scale[1])));
            }
            peak = over_lanes<Greatest, 4>(peak);
            return __uint_as_float((max(peak >> 23, 8u) - 7) << 23);
        }
    }

    /* Two codes from `first`, times `factor`, and what rounding that lost. A byte goes into the
     * fraction of 1,024. */
    METHOD uint2 terms_of(u32 codes, u32 first, u32 factor) const {
        constexpr u32 EACH_HALF = 0x10001;
        u32 raised = __byte_perm(IS_SIGNED ? codes ^ 128 * EACH_BYTE : codes, base_byte,
                                 first ? 0x4342 : 0x4140);
        if (HAS_UNIT && HAS_OFFSETS<TYPE>) { /* the factor is under 64 */
            return {fma_f16x2(raised, factor, mul_f16x2(factor, (BASE | 0x8000) * EACH_HALF)), 0};
        }
        u32 centred = sub_f16x2(raised, (BASE + (IS_SIGNED ? 128 : D::ZERO)) * EACH_HALF);
        u32 high = mul_f16x2(centred, factor);
        return {high, fma_f16x2(centred, factor, neg_f16x2(high))};
    }

    template <u32 COUNT, class Describe>
    METHOD void start_products(uint4 (&a)[COUNT], Describe b_of) {
        wgmma_fence();
        UNROLLED for (u32 i = 0; i < COUNT; i++) {
            wgmma_m64k16<N>(sums, a[i], b_of(i));
        }
        wgmma_commit_group();
    }

    /* Each batch is decoded while the one before it is multiplied. */
    METHOD void multiply_codes(u32 side, const Group groups[2], const UnitChange &change) {
        constexpr u32 BATCHES = 8 * TERMS / BATCH;
        bool rescales = side == 0 || has_sums(0);
        u32 factors[2][2];
        UNROLLED for (u32 i = 0; i < 4; i++) {
            float factor = groups[i / 2].scale[i % 2] * change.inverses[i / 2];
            factors[i / 2][i % 2] = cvt_f16x2(factor, factor);
        }
        UNROLLED for (u32 number = 0; number < BATCHES; number++) {
            uint4(&a)[BATCH] = batches[(side * BATCHES + number) % 2];
            u32 first = number * BATCH / TERMS;
            wgmma_wait_group<1>();
            if (number == 1 && !rescales) {
                leave_earlier_stage();
            }
            UNROLLED for (u32 i = 0; i < BATCH; i++) {
                u32 word = first + i / TERMS;
                auto term = [&](u32 r, u32 from) {
                    uint2 both = terms_of(groups[r].codes[word], from, factors[r][word / 4]);
                    return i % TERMS ? both.y : both.x;
                };
                a[i] = {term(0, 0), term(1, 0), term(0, 2), term(1, 2)};
            }
            pin(a);
            if (number == 0) {
                mbarrier_wait(&ring.filled[stage % Ring::STAGES], stage / Ring::STAGES % 2);
            }
            if (number == 0 && rescales) {
                rescale(change);
            } else if (BATCHES == 1) {
                finish_products();
            }
            start_products(a, [&](u32 i) {
                return along_rows(ring.stages[stage % Ring::STAGES].values, first + i / TERMS);
            });
            if (number == 0 && (rescales || BATCHES == 1)) {
                leave_earlier_stage();
            }
        }
    }

    /* By row, and by the two spans that the stage has sums of. Those are means, in two terms. */
    METHOD void multiply_offsets(const float offsets[2][2], const float offset_units[2]) {
        constexpr float SPAN = SCALES_BY_16<TYPE> ? 16 : 32;
        float wanted[2] = {SPAN * offset_units[0], SPAN * offset_units[1]};
        UnitChange change = change_units(wanted);
        auto twice = [&](u32 r, u32 span) {
            float factor = offsets[r][span] * (SPAN * change.inverses[r]);
            return cvt_f16x2(factor, factor);
        };
        minimums[0] = {twice(0, 0), twice(1, 0), twice(0, 1), twice(1, 1)};
        pin(minimums);
        rescale(change);
        start_products(minimums, [&](u32) {
            return descriptor(ring.stages[stage % Ring::STAGES].sums, 16 * N, 128, false);
        });
    }

    METHOD void run_step(u32 step, u32 end, u32 peaks[2]) {
        UNROLLED for (u32 i = 0; i < 4; i++) {
            fetched[i / 2][i % 2] = coming[i / 2][i % 2];
        }
        float wanted[2], offsets[2][2], offset_units[2] = {1, 1};
        UNROLLED for (u32 r = 0; r < 2; r++) {
            wanted[r] = wanted_unit(r, peaks[r]);
            if constexpr (HAS_UNIT && HAS_OFFSETS<TYPE>) {
                offset_units[r] = fetched[0][r].offset_unit();
            }
        }
        UnitChange change;
        UNROLLED for (u32 side = 0; side < 2; side++, stage++) {
            if (side == 0 || has_sums(0)) {
                change = change_units(wanted);
            }
            Group groups[2];
            UNROLLED for (u32 r = 0; r < 2; r++) {
                groups[r] = fetched[side][r].decode(number_in_block(side));
                offsets[r][side] = groups[r].offset[side];
                if (SCALES_BY_16<TYPE>) {
                    offsets[r][1 - side] = groups[r].offset[1 - side];
                }
            }
            if (side == 1) {
                fetch(min(step + 1, end - 1));
            }
            if (side == 0 && step + STEPS_AHEAD < end) {
                prefetch(step + STEPS_AHEAD);
            }
            multiply_codes(side, groups, change);
            if (has_sums(side)) {
                multiply_offsets(offsets, offset_units);
            }
        }
    }

    /* Takes the sums out of their units, and adds the earlier ones. */
    METHOD void add_settled(bool has_settled) {
        UNROLLED for (u32 i = 0; i < N / 8; i++) {
            float4 earlier = has_settled ? ring.settled[i][threadIdx.x] : float4{};
            const float all[4] = {earlier.x, earlier.y, earlier.z, earlier.w};
            UNROLLED for (u32 j = 0; j < 4; j++) {
                sums[i][j] = fmaf(sums[i][j], units[j / 2] * SHRINKING, all[j]);
            }
        }
    }

    METHOD void settle(bool has_settled) {
        add_settled(has_settled);
        UNROLLED for (u32 i = 0; i < N / 8; i++) {
            ring.settled[i][threadIdx.x] = {sums[i][0], sums[i][1], sums[i][2], sums[i][3]};
            sums[i][0] = sums[i][1] = sums[i][2] = sums[i][3] = 0;
        }
    }

    METHOD explicit WgmmaGemm(const product_parameters &parameters)
        : p(parameters), ring(*shared_memory<Ring>()), source(), stage_count() {
    }

    METHOD void run() {
        Tile tile(p, N, own_stretch(p));
        if (ends_at_once(tile)) {
            return;
        }
        u32 all_steps = pieces(p.weights.shape[0], 256),
            row = tile.row_tile * GEMM_SIDE + first_own_row();
        uint2 own = own_steps(tile, all_steps, 256);
        const char *columns = row_address(p.tiles, {0, tile.column_tile, tile.batch, 0});
        source = columns + 2ull * own.x * N * STAGE_BYTES;
        stage_count = 2 * (own.y - own.x);
        if (threadIdx.x == WARPGROUP) {
            UNROLLED for (u32 i = 0; i < Ring::STAGES; i++) {
                mbarrier_init(&ring.filled[i], 1);
                mbarrier_init(&ring.emptied[i], THREADS / WARP);
            }
            fence_proxy_async();
            ROLLED for (u32 i = 0; i < min(Ring::STAGES, stage_count); i++) {
                start_stage(i);
            }
        }
        UNROLLED for (u32 r = 0; r < 2; r++) {
            rows[r] = row_of<D>(p.weights, tile.weight_row(row + r));
        }
        fetch(min(own.x, all_steps - 1));
        ROLLED for (u32 step = own.x + 1; step < min(own.x + STEPS_AHEAD, own.y); step++) {
            prefetch(step);
        }
        if (threadIdx.x < N) {
            Target target(tile, threadIdx.x);
            const char *power = columns + 2ull * all_steps * N * STAGE_BYTES + 4 * threadIdx.x;
            ring.columns[threadIdx.x] = {target, target.row ? load<float>(power) : 0};
        }
        __syncthreads();
        constexpr u32 RUN = SETTLED_LENGTH / 256 / TERMS; /* of steps */
        u32 peaks[2] = {};
        ROLLED for (u32 step = own.x; step < own.y;) {
            if (step > own.x) {
                settle(step - own.x > RUN);
            }
            pin(sums);
            ROLLED for (u32 end = min(step + RUN, own.y); step < end; step++) {
                run_step(step, own.y, peaks);
                finish_products(); /* with one still running, the compiler would serialize all */
            }
        }
        add_settled(own.y - own.x > RUN);
        keep_sums(tile, row, ring.columns, sums, 1 / SHRINKING);
    }
};

#define WGMMA_GEMM(name, NAME, width)                                                              \
    KERNEL(wgmma_##width##_##name, product_parameters, THREADS, 1) {                               \
        WgmmaGemm<NAME, width>(p).run();                                                           \
    }

/* Matmul of aligned f16, bf16 and f8_e4m3 weights on wgmma. Weights and columns come through a ring
 * of stages, and the next weights go to registers while the last are multiplied. */
#include "formats/f8.cuh"
#include "mma.cuh"
#include "wgmma_products.cuh"

template <u32 TYPE, u32 N> struct FloatGemm {
    static constexpr u32 TERMS = TYPE == TENON_TYPE_BF16 ? 2 : 1;
    static constexpr u32 COPIED_ROWS = THREADS / 8; /* at a time */
    struct Shared {
        struct Stage {
            SwizzledRows<GEMM_SIDE> weights; /* f8_e4m3 fills half of each row */
            SwizzledRows<N> columns[TERMS];
        } stages[FLOAT_STAGES];
        ColumnNotes notes[N];
    };
    static_assert(sizeof(Shared) == FLOAT_STAGES * FLOAT_STAGE_BYTES * (GEMM_SIDE + TERMS * N) +
                                        N * COLUMN_NOTES_BYTES);

    const product_parameters &p;
    Shared &shared;
    const char *rows[GEMM_SIDE / COPIED_ROWS], *columns[N / COPIED_ROWS];
    float sums[N / 8][4];

    METHOD void start_stage(u32 step, u32 end) {
        auto &to = shared.stages[step % FLOAT_STAGES];
        u32 place = threadIdx.x / 8, quad = threadIdx.x % 8, length = p.weights.shape[0];
        u32 first = 64 * step + (TYPE == F8 ? 16 : 8) * quad;
        UNROLLED for (u32 i = 0; i < GEMM_SIDE / COPIED_ROWS; i++) {
            if (step < end && (TYPE != F8 || quad < 4)) {
                cp_async(to.weights.at(place, quad) + 8 * COPIED_ROWS * i,
                         rows[i] + (TYPE == F8 ? 1ull : 2ull) * first, first < length);
            }
        }
        UNROLLED for (u32 i = 0; i < TERMS * N / COPIED_ROWS; i++) {
            u32 term = i % TERMS, group = 2 * step + (TERMS == 2 ? term : quad / 4);
            if (step < end) {
                cp_async(to.columns[term].at(place, quad) + 8 * COPIED_ROWS * (i / TERMS),
                         columns[i / TERMS] + 128ull * (TERMS * step + term) + 16 * quad,
                         32 * group < length);
            }
        }
        cp_async_commit_group();
    }

    METHOD void load_weights(uint4 (&a)[4], u32 step) {
        auto &weights = shared.stages[step % FLOAT_STAGES].weights;
        UNROLLED for (u32 i = 0; i < 4; i++) {
            if constexpr (TYPE == F8) {
                auto pair = [&](u32 r, u32 half) {
                    const uint4 *quad = weights.at(16 * warp() + 8 * r + lane() / 4, i);
                    return cvt_f16x2_e4m3x2(
                        reinterpret_cast<const u16 *>(quad)[4 * half + lane() % 4]);
                };
                a[i] = {pair(0, 0), pair(1, 0), pair(0, 1), pair(1, 1)};
            } else {
                a[i] = ldmatrix_x4<false>(weights.at(16 * warp() + a_row(), 2 * i + a_quad()));
            }
        }
    }

    /* The step before may still run, so the stage that is refilled is the one before that. */
    METHOD void run_step(uint4 (&a)[4], u32 step, u32 end) {
        cp_async_wait_group<FLOAT_STAGES - 3>();
        fence_proxy_async();
        __syncthreads();
        load_weights(a, step);
        pin(a);
        wgmma_fence();
        UNROLLED for (u32 i = 0; i < 4 * TERMS;
                      i++) { /* a group of bf16 has one term and then the other */
            u32 sixteen = TERMS == 1 ? i : i / 4 * 2 + i % 2;
            wgmma_m64k16<N, false, TERMS == 2>(
                sums, a[sixteen], along_rows(shared.stages[step % FLOAT_STAGES].columns, i));
        }
        wgmma_commit_group();
        start_stage(step + FLOAT_STAGES - 2, end);
        wgmma_wait_group<1>();
    }

    METHOD explicit FloatGemm(const product_parameters &parameters)
        : p(parameters), shared(*shared_memory<Shared>()), rows(), columns(), sums() {
    }

    METHOD void run() {
        Tile tile(p, N, own_stretch(p));
        if (ends_at_once(tile)) {
            return;
        }
        u32 first_row = tile.row_tile * GEMM_SIDE;
        UNROLLED for (u32 i = 0; i < GEMM_SIDE / COPIED_ROWS;
                      i++) { /* so that a lane gets neighbours */
            u32 place = COPIED_ROWS * i + threadIdx.x / 8;
            rows[i] = row_address(p.weights, tile.weight_row(first_row + place / 16 * 16 +
                                                             place % 8 * 2 + place / 8 % 2));
        }
        UNROLLED for (u32 i = 0; i < N / COPIED_ROWS; i++) {
            columns[i] = tile.column(COPIED_ROWS * i + threadIdx.x / 8);
        }
        uint2 own = own_steps(tile, pieces(p.weights.shape[0], 128), 128); /* pairs of them */
        UNROLLED for (u32 i = 0; i < FLOAT_STAGES - 2; i++) {
            start_stage(2 * own.x + i, 2 * own.y);
        }
        if (threadIdx.x < N) {
            const char *power = tile.column(threadIdx.x) + 64ull * pieces(p.weights.shape[0], 32);
            shared.notes[threadIdx.x] = {Target(tile, threadIdx.x),
                                         TERMS == 2 ? 1 : load<float>(power)};
        }
        __syncthreads();
        uint4 a[2][4];
        constexpr bool SETTLES = N < 256;
        float settled[SETTLES ? N / 8 : 1][4] = {};
        ROLLED for (u32 step = 2 * own.x; step < 2 * own.y;) {
            u32 end = SETTLES ? min(step + SETTLED_LENGTH / 64 / TERMS, 2 * own.y) : 2 * own.y;
            pin(sums);
            ROLLED for (; step < end; step += 2) {
                run_step(a[0], step, 2 * own.y);
                run_step(a[1], step + 1, 2 * own.y);
            }
            wgmma_wait_group<0>();
            pin(sums);
            UNROLLED for (u32 i = 0; SETTLES && i < N / 2; i++) {
                settled[i / 4][i % 4] += sums[i / 4][i % 4];
                sums[i / 4][i % 4] = 0;
            }
        }
        if constexpr (SETTLES) {
            keep_sums(tile, first_row + first_own_row(), shared.notes, settled, 1);
        } else {
            keep_sums(tile, first_row + first_own_row(), shared.notes, sums, 1);
        }
    }
};

#define FLOAT_GEMM(name, TYPE, width)                                                              \
    KERNEL(wgmma_##width##_##name, product_parameters, THREADS, 1) {                               \
        FloatGemm<TYPE, width>(p).run();                                                           \
    }

FLOAT_GEMM(f16, TENON_TYPE_F16, 64)
FLOAT_GEMM(f16, TENON_TYPE_F16, 128)
FLOAT_GEMM(f16, TENON_TYPE_F16, 256)
FLOAT_GEMM(f8_e4m3, F8, 64)
FLOAT_GEMM(f8_e4m3, F8, 128)
FLOAT_GEMM(f8_e4m3, F8, 256)
FLOAT_GEMM(bf16, TENON_TYPE_BF16, 64)
FLOAT_GEMM(bf16, TENON_TYPE_BF16, 128)

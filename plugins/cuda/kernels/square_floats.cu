/* Matmul of f16, bf16 and f8_e4m3 weights in squares. */
#include "square_tile.cuh"

/* 32 values of each row and column. */
template <u32 TYPE> struct FloatStep {
    static constexpr u32 TERMS = TYPE == TENON_TYPE_BF16 ? 2 : 1;
    QuadPlane weights[4], columns[TERMS][4];

    /* Volta rounds toward zero, which over a long row would add up, so each step's products are
     * summed apart. */
    METHOD void multiply(SquareTile &w, u32 term, u32 first) const {
        u32 depth = depth_of_halves();
        Lines<TERMS == 2 ? TENON_TYPE_BF16 : TENON_TYPE_F16> rows[4][2], own[2];
        UNROLLED for (u32 i = 0; i < 2 * w.row_squares(); i++) {
            rows[i / 2][i % 2].load(weights[first + i % 2 * depth] + w.first_row + i / 2 * 16,
                                    PLANE_STRIDE, depth, false);
        }
        UNROLLED for (u32 n = 0; n < 4; n++) {
            if (n == 2 && w.live_quarters < 2) {
                return;
            }
            UNROLLED for (u32 i = 0; i < 2; i++) {
                own[i].load(columns[term][first + i * depth] + w.first_column + 16 * n,
                            PLANE_STRIDE, depth, true);
            }
            UNROLLED for (u32 m = 0; m < w.row_squares(); m++) {
                float products[8] = {};
                add_square(products, rows[m][0], own[0]);
                add_square(products, rows[m][1], own[1]);
                UNROLLED for (u32 i = 0; i < own_rows() * own_columns(); i++) {
                    w.sums[m][n][i] += products[i];
                }
            }
        }
    }
};

/* The next step waits in registers while one is multiplied. */
template <u32 TYPE> DEVICE void gemm_of_halves(const product_parameters &p) {
    constexpr u32 TERMS = FloatStep<TYPE>::TERMS;
    FloatStep<TYPE> *steps = shared_memory<FloatStep<TYPE>>();
    static_assert(2 * sizeof *steps <= GEMM_SHARED_BYTES);
    Tile tile(p, GEMM_SIDE, own_stretch(p));
    if (ends_at_once(tile)) {
        return;
    }
    SquareTile w(tile);
    u32 place = threadIdx.x / 4, quad = threadIdx.x % 4, groups = pieces(p.weights.shape[0], 32);
    const char *rows[2], *columns[2];
    UNROLLED for (u32 i = 0; i < 2; i++) {
        rows[i] =
            row_address(p.weights, tile.weight_row(tile.row_tile * GEMM_SIDE + place + 64 * i));
        columns[i] = tile.column(place + 64 * i) + 16 * quad;
    }
    uint2 own = own_steps(tile, groups, 32);
    ROLLED for (u32 turn = own.x; turn <= own.y; turn++) {
        uint4 next[2][1 + TERMS] = {};
        UNROLLED for (u32 i = 0; i < 2; i++) {
            if (turn < own.y) {
                next[i][0] = load_halves<TYPE>(p.weights, rows[i], 32 * turn + 8 * quad);
                UNROLLED for (u32 term = 0; term < TERMS; term++) {
                    next[i][1 + term] =
                        load_constant<uint4>(columns[i] + 64ull * (TERMS * turn + term));
                }
            }
        }
        if (turn > own.x && w.live_quarters > 0) {
            ROLLED for (u32 done = 0; done < 4 * TERMS; done += 2 * depth_of_halves()) {
                steps[(turn - 1) % 2].multiply(w, done / 4, done % 4);
            }
        }
        UNROLLED for (u32 i = 0; i < 2; i++) {
            steps[turn % 2].weights[quad][place + 64 * i] = next[i][0];
            UNROLLED for (u32 term = 0; term < TERMS; term++) {
                steps[turn % 2].columns[term][quad][place + 64 * i] = next[i][1 + term];
            }
        }
        __syncthreads();
    }
    w.keep(tile, [&](u32 column) {
        return TERMS == 2 ? 1.0f : load<float>(tile.column(column) + 64ull * groups);
    });
}

KERNEL(square_gemm_f16, product_parameters, THREADS, 1) {
    gemm_of_halves<TENON_TYPE_F16>(p);
}

KERNEL(square_gemm_f8_e4m3, product_parameters, THREADS, 1) {
    gemm_of_halves<F8>(p);
}

/* The host code launches it only where there is a unit for it. */
KERNEL(square_gemm_bf16, product_parameters, THREADS, 1) {
    if (has_unit_for(TENON_TYPE_BF16)) {
        gemm_of_halves<TENON_TYPE_BF16>(p);
    }
}

/* Matmul of f16, bf16 and f8_e4m3 weights on mma. */
#include "mma_tile.cuh"

template <u32 TYPE>
DEVICE void start_weights(uint4 *to, const kernel_operand &weights, const char *row, u32 first) {
    if (TYPE != F8 && weights.is_wide) {
        start_copy(to, row + 2ull * first, first < weights.shape[0]);
    } else {
        *to = load_halves<TYPE>(weights, row, first);
    }
}

/* Of 16 columns. The tensor cores round toward zero, which over a long row would add up, so each
 * step's products are summed apart. */
template <u32 TERMS>
DEVICE void add_step(WarpTile &w, const QuadPlane *weights, const QuadPlane (*columns)[4],
                     u32 sixteen) {
    float products[4][4] = {};
    UNROLLED for (u32 k = 0; k < 4; k += 2) {
        uint4 a[2] = {w.load_rows(weights + k, 0), w.load_rows(weights + k, 1)};
        UNROLLED for (u32 term = 0; term < TERMS; term++) {
            uint4 b = w.load_columns(columns[term] + k, sixteen);
            UNROLLED for (u32 j = 0; j < 4; j++) {
                if (TERMS == 1) {
                    add_f16_product(products[j], a[j / 2], half_of(b, j % 2));
                } else {
                    mma_m16n8k16_bf16(products[j], a[j / 2], half_of(b, j % 2));
                }
            }
        }
    }
    UNROLLED for (u32 i = 0; i < 16; i++) {
        w.sums[i / 8][2 * sixteen + i / 4 % 2][i % 4] += products[i / 4][i % 4];
    }
}

/* A step is 32 values. Two more are on their way while one is multiplied. */
template <u32 TYPE> DEVICE void gemm_of_halves(const product_parameters &p) {
    constexpr u32 TERMS = TYPE == TENON_TYPE_BF16 ? 2 : 1, STEPS = 3;
    struct Step {
        QuadPlane weights[4], columns[TERMS][4];
    } *steps = shared_memory<Step>();
    struct Parked { /* to spare the registers */
        TilePlace place;
        volatile u32 begin, end;
    } &parked = *reinterpret_cast<Parked *>(steps + STEPS);
    static_assert(STEPS * sizeof(Step) + sizeof parked <=
                  (TERMS == 2 ? GEMM_BF16_SHARED_BYTES : GEMM_SHARED_BYTES));
    Tile tile(p, GEMM_SIDE, own_stretch(p));
    if (ends_at_once(tile)) {
        return;
    }
    WarpTile w(tile);
    u32 place = threadIdx.x / 4, quad = threadIdx.x % 4, groups = pieces(p.weights.shape[0], 32);
    const char *rows[2], *columns[2];
    UNROLLED for (u32 i = 0; i < 2; i++) {
        rows[i] =
            row_address(p.weights, tile.weight_row(tile.row_tile * GEMM_SIDE + place + 64 * i));
        columns[i] = tile.column(place + 64 * i);
    }
    if (threadIdx.x == 0) {
        uint2 own = own_steps(tile, groups, 32);
        parked.place = tile;
        parked.begin = own.x;
        parked.end = own.y;
    }
    __syncthreads();
    ROLLED for (u32 turn = parked.begin; turn < parked.end + STEPS - 1; turn++) {
        finish_copies<STEPS - 2>();
        UNROLLED for (u32 i = 0; i < 2 && turn < parked.end; i++) {
            Step &next = steps[turn % STEPS];
            start_weights<TYPE>(&next.weights[quad][place + 64 * i], p.weights, rows[i],
                                32 * turn + 8 * quad);
            UNROLLED for (u32 term = 0; term < TERMS; term++) {
                start_copy(&next.columns[term][quad][place + 64 * i],
                           columns[i] + 64ull * (TERMS * turn + term) + 16 * quad);
            }
        }
        end_batch_of_copies();
        const Step &step = steps[(turn + 1) % STEPS];
        UNROLLED for (u32 quarter = 0; quarter < 2; quarter++) {
            if (turn < parked.begin + STEPS - 1 || quarter >= w.live_quarters) {
                break;
            }
            UNROLLED for (u32 sixteen = 2 * quarter; sixteen < 2 * quarter + 2; sixteen++) {
                add_step<TERMS>(w, step.weights, step.columns, sixteen);
            }
        }
    }
    static_cast<TilePlace &>(tile) = parked.place;
    w.keep(tile, [&](u32 column) {
        return TERMS == 2 ? 1.0f : load<float>(tile.column(column) + 64ull * groups);
    });
}

KERNEL(gemm_f16, product_parameters, THREADS, 2) {
    gemm_of_halves<TENON_TYPE_F16>(p);
}

KERNEL(gemm_f8_e4m3, product_parameters, THREADS, 2) {
    gemm_of_halves<F8>(p);
}

/* The host code launches it only where the module's code is for 8.0 or later. */
KERNEL(gemm_bf16, product_parameters, THREADS, 2) {
    if (compute_capability() >= 80) {
        gemm_of_halves<TENON_TYPE_BF16>(p);
    }
}

/* Matmul of quantized weights on the integer tensor cores. */
#include "gemm_quantized.cuh"
#include "mma_tile.cuh"

struct MmaPart : WarpTile {
    static constexpr bool FETCHES_FIRST = false;
    using WarpTile::WarpTile;
    using OwnPass = const volatile Pass &; /* so that it stays out of the registers */

    /* Rows 8 apart, which one lane has, are neighbours. */
    static METHOD u32 note_place(u32 row) {
        return row / 16 * 16 + row % 8 * 2 + row / 8 % 2;
    }

    template <class S>
    METHOD void start_column(S &step, u32 place, u32 side, PlanarColumn column, u32 group,
                             bool is_wanted) {
        UNROLLED for (u32 half = 0; half < 2 && is_wanted; half++) {
            start_copy(&step.columns[2 * side + half][place],
                       reinterpret_cast<const char *>(&column.half(group, half)));
        }
        end_batch_of_copies();
    }

    template <class S> METHOD void finish_column(S &, u32, u32) {
        finish_copies<0>();
    }

    template <u32 TYPE> METHOD void multiply(const Step<TYPE> &step, u32 side) {
        constexpr u32 SPANS = Step<TYPE>::SPANS, SUMS = Step<TYPE>::SUMS;
        struct alignas(16) TwoNotes {
            float2 of[2];
        } rows[2][SPANS];
        auto two_notes = [](const float2 *notes) {
            return *reinterpret_cast<const TwoNotes *>(notes);
        };
        uint4 a[2];
        UNROLLED for (u32 m = 0; m < 2; m++) {
            a[m] = load_rows(step.weights + 2 * side, m);
            UNROLLED for (u32 span = 0; span < SPANS; span++) {
                rows[m][span] = two_notes(
                    &step.row_notes[side * SPANS + span][first_row + 16 * m + lane() / 4 * 2]);
            }
        }
        uint4 two_b = {};
        UNROLLED for (u32 n = 0; n < 8; n++) {
            if (n == 4 && live_quarters < 2) {
                return;
            }
            two_b = n % 2 ? two_b : load_columns(step.columns + 2 * side, n / 2);
            uint2 b = half_of(two_b, n % 2);
            UNROLLED for (u32 span = 0; span < SPANS; span++) {
                TwoNotes own = two_notes(&step.column_notes[side * SUMS + span % SUMS]
                                                           [first_column + 8 * n + lane() % 4 * 2]);
                UNROLLED for (u32 m = 0; m < 2; m++) {
                    int base = __float_as_int(SUM_BASE), dots[4] = {base, base, base, base};
                    if (SPANS == 2) {
                        add_byte_product(dots, half_of(a[m], span), span ? b.y : b.x);
                    } else {
                        add_byte_product(dots, a[m], b);
                    }
                    UNROLLED for (u32 i = 0; i < 4; i++) {
                        step.add_scaled(sums[m][n][i], dots[i], rows[m][span].of[i / 2],
                                        own.of[i % 2]);
                    }
                }
            }
        }
    }
};

#define PARTS(name, NAME, first, quads, traits)                                                    \
    KERNEL(gemm_##name, product_parameters, THREADS, 2) {                                          \
        gemm<NAME, MmaPart>(p);                                                                    \
    }
#include "formats/block_parts.inc"

/* Matmul of quantized weights in squares. */
#include "gemm_quantized.cuh"
#include "square_tile.cuh"

struct SquarePart : SquareTile {
    static constexpr bool FETCHES_FIRST = true;
    using SquareTile::SquareTile;
    using OwnPass = const Pass;
    uint4 next_column[2] = {}; /* these cards copy only through registers */

    static METHOD u32 note_place(u32 row) {
        return row;
    }

    template <class S>
    METHOD void start_column(S &, u32, u32, PlanarColumn column, u32 group, bool is_wanted) {
        UNROLLED for (u32 half = 0; half < 2 && is_wanted; half++) {
            next_column[half] = load_constant<uint4>(&column.half(group, half));
        }
    }

    template <class S> METHOD void finish_column(S &step, u32 place, u32 side) {
        UNROLLED for (u32 half = 0; half < 2; half++) {
            step.columns[2 * side + half][place] = next_column[half];
        }
        __syncthreads();
    }

    template <u32 TYPE> METHOD void multiply(const Step<TYPE> &step, u32 side) {
        constexpr u32 SPANS = Step<TYPE>::SPANS, SUMS = Step<TYPE>::SUMS;
        ROLLED for (u32 span = 0; span < SPANS; span++) {
            const float2 *row_notes =
                             step.row_notes[side * SPANS + span] + first_row + own_first_row(),
                         *column_notes =
                             step.column_notes[side * SUMS + span % SUMS] + first_column;
            Lines<TENON_TYPE_I8> rows[4], columns;
            UNROLLED for (u32 m = 0; m < row_squares(); m++) {
                rows[m].load(step.weights[2 * side + span] + first_row + 16 * m, PLANE_STRIDE,
                             2 / SPANS, false);
            }
            UNROLLED for (u32 n = 0; n < 4; n++) {
                if (n == 2 && live_quarters < 2) {
                    break;
                }
                columns.load(step.columns[2 * side + span] + first_column + 16 * n, PLANE_STRIDE,
                             2 / SPANS, true);
                UNROLLED for (u32 m = 0; m < row_squares(); m++) {
                    int base = __float_as_int(SUM_BASE),
                        dots[8] = {base, base, base, base, base, base, base, base};
                    add_square(dots, rows[m], columns);
                    UNROLLED for (u32 i = 0; i < own_rows() * own_columns(); i++) {
                        u32 r = i % own_rows(), c = i / own_rows();
                        step.add_scaled(sums[m][n][place_of(r, c)], dots[place_of(r, c)],
                                        row_notes[16 * m + row_step(r)],
                                        column_notes[16 * n + own_column(c)]);
                    }
                }
            }
        }
    }
};

#define PARTS(name, NAME, first, quads, traits)                                                    \
    KERNEL(square_gemm_##name, product_parameters, THREADS, 1) {                                   \
        gemm<NAME, SquarePart>(p);                                                                 \
    }
#include "formats/block_parts.inc"

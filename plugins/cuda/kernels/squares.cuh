/* Products of 16 rows and 16 columns, in one form for Volta and for every AMD card. A line is a row
 * or a column, and has one or two quads of bytes, f16 or bf16. A card's own file says:
 *
 *     team_lanes()             how many lanes share a square: 32 or 64
 *     team_start()             the team's first thread
 *     sync_team()              as __syncwarp, for the team
 *     has_unit_for(type)       whether it has a matrix instruction
 *     line_of_lane(is_column)  which line a lane gives to that
 *     depth_sharers()          how many lanes, 16 apart, give a part of the same line
 *     add_on_unit(c, a, b, n)  the instruction
 *     add_words(a, b, sum)     the dot product that serves without one
 *     lanes_have_one_column()  of the result, or else 2 rows by 4 columns as on Volta
 *     interleaves_rows()       whether a lane's rows of that one column are 2 apart */
#pragma once

#ifdef FOR_HIP
#include "hip/kernels/units.cuh"
#else
#include "volta.cuh"
#endif

DEVICE u32 own_rows() {
    return lanes_have_one_column() ? 256 / team_lanes() : 2;
}

DEVICE u32 own_columns() {
    return lanes_have_one_column() ? 1 : 4;
}

/* In a square, a lane's rth row is own_first_row() + row_step(r). */
DEVICE u32 own_first_row() {
    if (lanes_have_one_column()) {
        return threadIdx.x % team_lanes() / 16 * (interleaves_rows() ? 1 : own_rows());
    }
    return lane() % 2 + (lane() & 4) * 2 + lane() / 16 * 4;
}

DEVICE u32 row_step(u32 r) {
    return lanes_have_one_column() && !interleaves_rows() ? r : 2 * r;
}

DEVICE u32 own_column(u32 c) {
    return lanes_have_one_column() ? lane() % 16 : (lane() & 10) + c % 2 + c / 2 * 4;
}

/* Where a lane keeps the sum of its rth row and cth column, among eight. */
DEVICE u32 place_of(u32 r, u32 c) {
    return lanes_have_one_column() ? r : c % 2 + 2 * r + c / 2 * 4;
}

/* Over the lanes that have the same columns. */
template <class Join> DEVICE float over_rows(float own) {
    u32 gaps = lanes_have_one_column() ? team_lanes() - 16 : 1 | 4 | 16;
    UNROLLED for (u32 gap = 1; gap < 64; gap *= 2) {
        if (gaps & gap) {
            own = Join()(own, __shfl_xor_sync(ALL_LANES, own, (int)gap));
        }
    }
    return own;
}

/* The quads of f16 or bf16 to take at a time. Without a unit, two would not fit the registers. */
DEVICE u32 depth_of_halves() {
    return has_unit_for(TENON_TYPE_F16) ? 2 : 1;
}

/* What a lane needs of 16 lines: its part of one for a matrix unit, or else all of its own. */
template <u32 TYPE> struct Lines {
    uint4 quads[4][2] = {};
    u32 depth = 0; /* in quads */

    /* `first` is in shared memory, and a line's second quad is `stride` after its first. */
    METHOD void load(const uint4 *first, u32 stride, u32 count, bool are_columns) {
        depth = count;
        if (!has_unit_for(TYPE)) {
            UNROLLED for (u32 i = 0; i < 8; i++) {
                u32 n = i / 2, line = are_columns ? own_column(n) : own_first_row() + row_step(n);
                if (i % 2 < depth && (are_columns || n < 2)) {
                    quads[n][i % 2] = first[line + i % 2 * stride];
                }
            }
            return;
        }
        u32 words = 4 * depth / depth_sharers(), start = threadIdx.x / 16 % depth_sharers() * words;
        const uint4 *quad = first + line_of_lane(are_columns) + start / 4 * stride;
        if (words == 1) {
            quads[0][0].x = reinterpret_cast<const u32 *>(quad)[start % 4];
        } else if (words == 2) {
            uint2 pair = reinterpret_cast<const uint2 *>(quad)[start / 2 % 2];
            quads[0][0] = {pair.x, pair.y, 0, 0};
        } else {
            quads[0][0] = *quad;
            quads[0][1] = words == 8 ? quad[stride] : uint4{};
        }
    }
};

template <u32 TYPE, class Sum>
DEVICE void add_dots(Sum sums[8], const Lines<TYPE> &rows, const Lines<TYPE> &columns, u32 quad) {
    UNROLLED for (u32 i = 0; i < 32; i++) {
        u32 word = i / 8, r = i / 4 % 2, c = i % 4;
        Sum &sum = sums[place_of(r, c)];
        sum = add_words<TYPE>(word_in(rows.quads[r][quad], word),
                              word_in(columns.quads[c][quad], word), sum);
    }
}

/* The whole team must call. */
template <u32 TYPE, class Sum>
DEVICE void add_square(Sum sums[8], const Lines<TYPE> &rows, const Lines<TYPE> &columns) {
    if (has_unit_for(TYPE)) {
        add_on_unit<TYPE>(sums, rows.quads[0], columns.quads[0], rows.depth);
    } else {
        add_dots(sums, rows, columns, 0);
        if (rows.depth == 2) {
            add_dots(sums, rows, columns, 1);
        }
    }
}

/* Matmul of quantized weights by integer products. A step is two groups of each row and column.
 * While one step is multiplied, the next is on its way; then each thread decodes one group into
 * shared memory. The codes multiply exactly, and meet their scales in f32.
 *
 * A `Part` is a thread's share of the tile's sums, with the code that depends on the card:
 *
 *     note_place(row)          where a row's notes go
 *     start_column(...)        begins to copy a group of a column to the next step, if there is one
 *     multiply(step, side)     by one of its two groups
 *     finish_column(...)       ends that copy, with a barrier
 *     FETCHES_FIRST            whether it leaves registers for the next weights
 *     OwnPass                  how it holds a Pass */
#pragma once

#include "columns.cuh"
#include "formats/all.cuh"
#include "gemm.cuh"

/* Integer sums start at the bits of SUM_BASE, and so end as floats without a conversion: that, plus
 * the sum in units of its last place. */
constexpr float SUM_BASE = 1.5f, SUM_UNIT = 0x1p-23f;
constexpr u32 GROUPS_AHEAD = 8;

/* A span is the 16 or 32 values that share a scale. */
template <u32 TYPE> struct Step {
    static constexpr u32 SPANS = SCALES_BY_16<TYPE> ? 2 : 1, SUMS = HAS_OFFSETS<TYPE> ? SPANS : 1;
    QuadPlane weights[4], columns[4];
    /* A scale and an offset. */
    float2 row_notes[2 * SPANS][GEMM_SIDE];
    /* A scale, and the sum of the values if there are offsets, or else -SUM_BASE * scale. */
    float2 column_notes[2 * SUMS][GEMM_SIDE];

    METHOD void write(u32 place, u32 note_place, u32 side, const Group &g, GroupNotes notes) {
        weights[2 * side][place] = {g.codes[0], g.codes[1], g.codes[2], g.codes[3]};
        weights[2 * side + 1][place] = {g.codes[4], g.codes[5], g.codes[6], g.codes[7]};
        UNROLLED for (u32 span = 0; span < SPANS; span++) {
            int sum = SPANS == 2 ? notes.sums[span] : notes.sums[0] + notes.sums[1];
            row_notes[side * SPANS + span][note_place] = {g.scale[span], g.offset[span]};
            column_notes[side * SUMS + span % SUMS][place] = {
                notes.scale, notes.scale * (HAS_OFFSETS<TYPE> ? (float)sum * SUM_UNIT : -SUM_BASE)};
        }
    }

    /* Adds a row's product with a column over one span, given the notes of each. */
    static METHOD void add_scaled(float &sum, int dot, float2 row, float2 column) {
        float product = fmaf(__int_as_float(dot), column.x,
                             HAS_OFFSETS<TYPE> ? -SUM_BASE * column.x : column.y);
        sum = fmaf(product, row.x, sum);
        if (HAS_OFFSETS<TYPE>) {
            sum = fmaf(column.y, row.y, sum);
        }
    }
};

/* A pass has a step at every `stride`th group, a power of two. */
struct Pass {
    u32 begin, end, stride;
};

template <u32 TYPE> struct GemmShared {
    Step<TYPE> steps[2];
    Row rows[GEMM_SIDE];
    char *columns[GEMM_SIDE]; /* the term of this pass */
    TilePlace place;
    uint2 own;
    Pass pass;
    u32 outliers; /* the union of the columns' words, less what has been multiplied */
};

/* Each turn fills a step and multiplies the one before. On mma, the products leave no registers to
 * hold weights, or even addresses. */
template <u32 TYPE, class Part> DEVICE void run_pass(const product_parameters &p, Part &w) {
    GemmShared<TYPE> &shared = *shared_memory<GemmShared<TYPE>>();
    u32 place = threadIdx.x / 2, side = threadIdx.x % 2, groups = p.weights.shape[0] / 32;
    const Row &row = shared.rows[place];
    typename Part::OwnPass pass = shared.pass;
    ROLLED for (u32 turn = pass.begin; pass.begin < pass.end; turn += pass.stride) {
        Step<TYPE> &next = shared.steps[(turn & pass.stride) != 0];
        u32 group = min(turn + side, groups - 1);
        auto column = [&] {
            return planar_column<AS_BYTES>(shared.columns[place], p.weights.shape[0]);
        };
        uint2 notes;
        Decoder<TYPE> decoder;
        auto fetch = [&] {
            notes = load_constant<uint2>(&column().notes(group));
            fetch_groups<1>(&decoder, &row, group, p.weights.is_wide);
        };
        w.start_column(next, place, side, column(), group, turn < pass.end);
        prefetch_group<Decoder<TYPE>>(row, min(group + GROUPS_AHEAD, groups - 1),
                                      p.weights.is_wide);
        if (Part::FETCHES_FIRST) {
            fetch();
        }
        if (turn > pass.begin && w.live_quarters > 0) {
            ROLLED for (u32 each = 0; each < 2; each++) {
                w.multiply(shared.steps[(turn & pass.stride) == 0], each);
            }
        }
        if (turn >= pass.end) {
            break;
        }
        if (!Part::FETCHES_FIRST) {
            fetch();
        }
        float scale = turn + side < groups ? __uint_as_float(notes.x) : 0;
        next.write(place, Part::note_place(place), side, decode_centred(decoder, group),
                   {scale, {(int16_t)notes.y, (int16_t)(notes.y >> 16)}});
        w.finish_column(next, place, side);
    }
}

/* Sets up a pass over the columns' second terms, for one pair of bits: every sixteenth step. False,
 * for the whole block, if none is left. */
template <u32 TYPE> DEVICE bool start_pass_for_outliers(const product_parameters &p) {
    GemmShared<TYPE> &shared = *shared_memory<GemmShared<TYPE>>();
    u32 outliers = shared.outliers, pair = 0;
    if (outliers == 0) {
        return false;
    }
    if (shared.pass.stride == 2) {
        __syncthreads();
        if (threadIdx.x < GEMM_SIDE) {
            char *&column = shared.columns[threadIdx.x];
            column = reinterpret_cast<char *>(
                planar_column<AS_BYTES>(column, p.weights.shape[0]).term(1).quads);
        }
    }
    ROLLED while ((outliers >> 2 * pair & 3) == 0) {
        pair++;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        shared.outliers = outliers & ~(3u << 2 * pair);
        shared.pass = {(shared.own.x + 15 - pair) / 16 * 32 + 2 * pair, 2 * shared.own.y, 32};
    }
    __syncthreads();
    return true;
}

template <u32 TYPE, class Part> DEVICE void gemm(const product_parameters &p) {
    GemmShared<TYPE> &shared = *shared_memory<GemmShared<TYPE>>();
    static_assert(sizeof shared <= (TYPE == Q2_K ? GEMM_Q2_K_SHARED_BYTES : GEMM_SHARED_BYTES));
    Tile tile(p, GEMM_SIDE, own_stretch(p));
    if (ends_at_once(tile)) {
        return;
    }
    Part w(tile);
    u32 place = threadIdx.x / 2, side = threadIdx.x % 2, groups = p.weights.shape[0] / 32;
    u32 outliers = over_block<Union>(
        planar_column<AS_BYTES>(tile.column(place), p.weights.shape[0]).outliers());
    if (side == 0) {
        shared.rows[place] =
            row_of<Decoder<TYPE>>(p.weights, tile.weight_row(tile.row_tile * GEMM_SIDE + place));
        shared.columns[place] = tile.column(place);
    }
    if (threadIdx.x == 0) {
        shared.place = tile;
        shared.own = own_steps(tile, pieces(groups, 2), 64);
        shared.pass = {2 * shared.own.x, 2 * shared.own.y, 2};
        shared.outliers = outliers;
    }
    __syncthreads();
    ROLLED for (u32 ahead = side; ahead < GROUPS_AHEAD && shared.own.x < shared.own.y; ahead += 2) {
        prefetch_group<Decoder<TYPE>>(shared.rows[place], min(2 * shared.own.x + ahead, groups - 1),
                                      p.weights.is_wide);
    }
    ROLLED do {
        run_pass<TYPE>(p, w);
    }
    while (start_pass_for_outliers<TYPE>(p))
        ;
    static_cast<TilePlace &>(tile) = shared.place;
    w.keep(tile, [](u32) { return 1 / SUM_UNIT; });
}

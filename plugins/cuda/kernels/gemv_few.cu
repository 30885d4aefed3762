/* Matmul of a few prepared columns. The lanes of a warp lie along four rows, which they read once.
 */
#include "columns.cuh"
#include "formats/all.cuh"
#include "products.cuh"
#include "reduce.cuh"

constexpr int WARP_ROWS = GEMV_WARP_ROWS;

/* One piece of each of a warp's rows. */
template <u32 TYPE> struct QuantizedPieces {
    using D = Decoder<TYPE>;
    static constexpr u32 FORM = AS_BYTES, LENGTH = 32;
    Row rows[WARP_ROWS];
    D fetched[WARP_ROWS];
    Group groups[WARP_ROWS];

    METHOD void find_row(int r, const kernel_operand &weights, Index at) {
        rows[r] = row_of<D>(weights, at);
    }

    METHOD void prefetch(const kernel_operand &weights, u32 piece) const {
        UNROLLED for (int r = 0; r < WARP_ROWS; r++) {
            prefetch_group<D>(rows[r], piece, weights.is_wide);
        }
    }

    METHOD void fetch(const kernel_operand &weights, u32 piece) {
        fetch_groups<WARP_ROWS>(fetched, rows, piece, weights.is_wide);
    }

    METHOD void decode(u32 piece) {
        UNROLLED for (int r = 0; r < WARP_ROWS; r++) {
            groups[r] = fetched[r].decode(piece % D::GROUPS);
        }
    }

    METHOD void add_products(float sums[WARP_ROWS], PlanarColumn column, u32 piece) const {
        constexpr int SPANS = SCALES_BY_16<TYPE> ? 2 : 1, WORDS = 8 / SPANS;
        uint4 codes[2] = {load<uint4>(&column.half(piece, 0)), load<uint4>(&column.half(piece, 1))};
        GroupNotes notes = load<GroupNotes>(&column.notes(piece));
        UNROLLED for (int span = 0; span < SPANS; span++) {
            int code_sum = SPANS == 2 ? notes.sums[span] : notes.sums[0] + notes.sums[1];
            UNROLLED for (int r = 0; r < WARP_ROWS; r++) {
                int dot = -D::ZERO * code_sum;
                UNROLLED for (int i = span * WORDS; i < (span + 1) * WORDS; i++) {
                    dot = __dp4a((int)groups[r].codes[i], (int)word_in(codes[i / 4], i % 4), dot);
                }
                sums[r] = fmaf(groups[r].scale[span], notes.scale * (float)dot, sums[r]);
                if (HAS_OFFSETS<TYPE>) {
                    sums[r] = fmaf(groups[r].offset[span], notes.scale * (float)code_sum, sums[r]);
                }
            }
        }
    }
};

template <u32 TYPE> struct FloatPieces {
    static constexpr u32 FORM = AS_F32, LENGTH = 8;
    const char *rows[WARP_ROWS];
    uint4 fetched[WARP_ROWS][2];
    float values[WARP_ROWS][8];

    METHOD void find_row(int r, const kernel_operand &weights, Index at) {
        rows[r] = row_address(weights, at);
    }

    METHOD void prefetch(const kernel_operand &weights, u32 piece) const {
        UNROLLED for (int r = 0; r < WARP_ROWS; r++) {
            prefetch_to_l2(rows[r] + 8 * piece * weights.strides[0]);
        }
    }

    METHOD void fetch(const kernel_operand &weights, u32 piece) {
        constexpr u32 SIZE = TYPE == TENON_TYPE_F32 ? 4 : 2;
        if (weights.is_wide) {
            UNROLLED for (u32 i = 0; i < WARP_ROWS * SIZE / 2; i++) {
                u32 first = 8 * piece + i / WARP_ROWS * 4;
                fetched[i % WARP_ROWS][i / WARP_ROWS] =
                    first < weights.shape[0]
                        ? load_constant<uint4>(rows[i % WARP_ROWS] + (u64)SIZE * first)
                        : uint4{};
            }
            return;
        }
        UNROLLED for (int r = 0; r < WARP_ROWS; r++) {
            u32 words[8] = {};
            UNROLLED for (u32 i = 0; i < 8; i++) {
                if (8 * piece + i < weights.shape[0]) {
                    const char *from = rows[r] + (8 * piece + i) * weights.strides[0];
                    words[i * SIZE / 4] |= SIZE == 4 ? load_constant<u32>(from)
                                                     : (u32)load_constant<u16>(from) << i % 2 * 16;
                }
            }
            fetched[r][0] = {words[0], words[1], words[2], words[3]};
            fetched[r][1] = {words[4], words[5], words[6], words[7]};
        }
    }

    METHOD void decode(u32) {
        UNROLLED for (int r = 0; r < WARP_ROWS; r++) {
            UNROLLED for (int i = 0; i < 8; i += TYPE == TENON_TYPE_F32 ? 4 : 2) {
                if (TYPE == TENON_TYPE_F32) {
                    from_f32_quad(fetched[r][i / 4], values[r] + i);
                } else {
                    from_pair(TYPE, word_in(fetched[r][0], i / 2), values[r] + i);
                }
            }
        }
    }

    METHOD void add_products(float sums[WARP_ROWS], PlanarColumn column, u32 piece) const {
        float x[8];
        from_f32_quad(load<uint4>(&column.half(piece, 0)), x);
        from_f32_quad(load<uint4>(&column.half(piece, 1)), x + 4);
        UNROLLED for (int i = 0; i < 8 * WARP_ROWS; i++) {
            sums[i % WARP_ROWS] += values[i % WARP_ROWS][i / WARP_ROWS] * x[i / WARP_ROWS];
        }
    }
};

struct F8Pieces : FloatPieces<F8> {
    uint2 codes[WARP_ROWS];

    METHOD void fetch(const kernel_operand &weights, u32 piece) {
        UNROLLED for (int r = 0; r < WARP_ROWS; r++) {
            codes[r] = load_f8_codes(weights, rows[r], 8 * piece);
        }
    }

    METHOD void decode(u32) {
        UNROLLED for (int r = 0; r < WARP_ROWS; r++) {
            from_f8_codes(codes[r], values[r]);
        }
    }
};

/* The warp's sum of row lane / 8. Lanes first trade rows, so that this takes 6 shuffles, not 20. */
DEVICE float sum_four_rows(const float sums[WARP_ROWS]) {
    auto trade = [](float first, float second, int gap) {
        bool is_second = lane() & gap;
        return (is_second ? second : first) +
               __shfl_xor_sync(ALL_LANES, is_second ? first : second, gap);
    };
    float even = trade(sums[0], sums[2], 16), odd = trade(sums[1], sums[3], 16);
    return over_lanes<Sum, 8>(trade(even, odd, 8));
}

/* A block takes every row_tiles-th tile of rows. */
template <class Pieces> DEVICE void gemv(const product_parameters &p) {
    constexpr u32 COLUMNS = GEMV_COLUMNS;
    struct Shared { /* the tiles take turns at the two halves, so that one barrier serves each */
        float sums[2][GEMV_COLUMNS][GEMV_WARPS][WARP_ROWS];
    };
    static_assert(sizeof(Shared) == GEMV_SHARED_BYTES);
    Shared *shared = shared_memory<Shared>();
    Tile tile(p, COLUMNS, whole_tile(p, blockIdx.x));
    if (ends_at_once(tile)) {
        return;
    }
    u32 length = p.weights.shape[0], count = pieces(length, Pieces::LENGTH);
    u32 columns = p.routing == BY_IDS ? 1 : p.result.shape[1];
    u32 teams = GEMV_WARPS / p.parts, tile_rows = teams * WARP_ROWS;
    u32 team = warp() & (teams - 1), own_piece = warp() / teams * WARP + lane(), turn = 0;
    char *first_column = tile.column(0);
    u32 first_row = tile.row_tile * tile_rows, stride = p.parts * WARP;
    Pieces own;
    auto find_rows = [&] {
        UNROLLED for (int r = 0; r < WARP_ROWS; r++) {
            own.find_row(r, p.weights, tile.weight_row(first_row + team * WARP_ROWS + r));
        }
    };
    find_rows();
    auto column = [&](u32 c) {
        return planar_column<Pieces::FORM>(first_column + c * p.columns.strides[1], length);
    };
    u32 terms = 1; /* a lane's pieces are those of its bit */
    ROLLED for (u32 c = 0; Pieces::FORM == AS_BYTES && c < columns; c++) {
        terms = column(c).outliers() >> lane() & 1 ? 2 : terms;
    }
    for (; first_row < p.weights.shape[1];
         first_row += p.row_tiles * tile_rows, turn ^= 1, find_rows()) {
        float sums[COLUMNS][WARP_ROWS] = {};
        ROLLED for (u32 term = 0; term < terms; term++) {
            ROLLED for (u32 piece = own_piece; piece < count; piece += stride) {
                own.fetch(p.weights, piece);
                if (piece + stride < count) { /* too few warps fit to hide the wait */
                    own.prefetch(p.weights, piece + stride);
                }
                own.decode(piece);
                UNROLLED for (u32 c = 0; c < COLUMNS; c++) {
                    if (c < columns) {
                        own.add_products(sums[c], column(c).term(term), piece);
                    }
                }
            }
        }
        UNROLLED for (u32 c = 0; c < COLUMNS; c++) {
            if (c < columns) {
                float sum = sum_four_rows(sums[c]);
                if (lane() % 8 == 0) {
                    shared->sums[turn][c][warp()][lane() / 8] = sum;
                }
            }
        }
        __syncthreads();
        if (warp() < columns && lane() < tile_rows) {
            float sum = 0;
            ROLLED for (u32 from = lane() / WARP_ROWS; from < GEMV_WARPS; from += teams) {
                sum += shared->sums[turn][warp()][from][lane() % WARP_ROWS];
            }
            Target(tile, warp()).keep(p, first_row + lane(), sum);
        }
    }
}

#define GEMV(name, Pieces)                                                                         \
    KERNEL(gemv_few_##name, product_parameters, THREADS, 1) {                                      \
        gemv<Pieces>(p);                                                                           \
    }

GEMV(f32, FloatPieces<TENON_TYPE_F32>)
GEMV(f16, FloatPieces<TENON_TYPE_F16>)
GEMV(bf16, FloatPieces<TENON_TYPE_BF16>)
GEMV(f8_e4m3, F8Pieces)
#define PARTS(name, NAME, first, quads, traits) GEMV(name, QuantizedPieces<NAME>)
#include "formats/block_parts.inc"

/* Products of one column, with the nodes around them. Each block first puts the column in shared
 * memory. Its warps then take pairs of rows, which they read once, and at the end a thread has the
 * two sums of each pair: a gate and its other factor, or what RoPE turns together.
 *
 * Pairs are dealt to the blocks in turn, so that the card reads a matrix from its start on. */
#include "formats/all.cuh"
#include "functions.cuh"
#include "reduce.cuh"
#include "rope.cuh"

struct BlockSums {
    float squares[WARP]; /* of the column, by warp */
    float2 pairs[MOST_PROJECTION_THREADS];
};
static_assert(sizeof(BlockSums) == PROJECTION_SUMS_BYTES);

/* A lane has two groups of 32 values. The codes have 15 bits, so outliers need no second term. */
struct QuantizedChunk {
    uint4 codes[2][4][WARP];
    float2 notes[2][WARP];     /* the scale, and the sum of the values */
    float first_sums[2][WARP]; /* of the first 16 */
};
static_assert(sizeof(QuantizedChunk) == QUANTIZED_CHUNK_BYTES);

/* A lane has four runs of eight values. */
struct FloatChunk {
    uint4 values[4][2][WARP];
};
static_assert(sizeof(FloatChunk) == FLOAT_CHUNK_BYTES);

template <class Chunk> DEVICE Chunk *chunks() {
    return reinterpret_cast<Chunk *>(shared_memory<BlockSums>() + 1);
}

/* In a block of several groups, a lane has neighbours, which share most of their bytes. */
DEVICE bool pairs_neighbours(u32 type) {
    switch (type) {
#define PARTS(name, NAME, first, quads, traits)                                                    \
    case NAME:                                                                                     \
        return Decoder<NAME>::GROUPS > 1;
#include "formats/block_parts.inc"
#undef PARTS
    default:
        return false;
    }
}

/* The `number`th eight values. Whole warps call it. The scale is a power of two, or else it carries
 * an infinity or a NaN on. */
DEVICE void write_codes(u32 number, const float values[8], bool by_neighbours) {
    constexpr float ROUNDER = 0x1.8p23f; /* adding it leaves the rounded code in the low bits */
    u32 peak = 0, words[4];
    UNROLLED for (int i = 0; i < 8; i++) {
        peak = max(peak, magnitude_bits(values[i]));
    }
    peak = over_lanes<Greatest, 4>(peak);
    u32 exponent = max(peak >> 23, 14u) - 13;
    float factor = __uint_as_float((254 - exponent) << 23);
    float scale = __uint_as_float(peak >= INFINITY_BITS ? peak : exponent << 23);
    UNROLLED for (int i = 0; i < 4; i++) {
        words[i] = __byte_perm(__float_as_uint(fmaf(values[2 * i], factor, ROUNDER)),
                               __float_as_uint(fmaf(values[2 * i + 1], factor, ROUNDER)), 0x5410);
    }
    uint2 fours[2] = {ShortDot::arranged({words[0], words[1]}),
                      ShortDot::arranged({words[2], words[3]})};
    ShortDot own;
    own.add(fours[0], EACH_BYTE);
    own.add(fours[1], EACH_BYTE);
    int first_sum = over_lanes<Sum, 2>(own.total()), sum = first_sum + from_partner(first_sum, 2);
    u32 group = number / 4 % (2 * WARP);
    u32 side = by_neighbours ? group % 2 : group / WARP,
        owner = by_neighbours ? group / 2 : group % WARP;
    QuantizedChunk &to = chunks<QuantizedChunk>()[number / (QUANTIZED_CHUNK / 8)];
    to.codes[side][number % 4][owner] = {fours[0].x, fours[0].y, fours[1].x, fours[1].y};
    if (number % 4 == 0) {
        to.notes[side][owner] = {scale, scale * (float)sum};
        to.first_sums[side][owner] = scale * (float)first_sum;
    }
}

DEVICE void write_floats(u32 number, const float values[8]) {
    FloatChunk &to = chunks<FloatChunk>()[number / (FLOAT_CHUNK / 8)];
    UNROLLED for (u32 i = 0; i < 2; i++) {
        to.values[number / WARP % 4][i][lane()] = to_f32_quad(values + 4 * i);
    }
}

/* Times its gains. The norm's own factor is left for the sums, so that one barrier serves. */
DEVICE void write_column(const projection_parameters &p, const char *column, bool has_blocks,
                         bool by_neighbours) {
    constexpr u32 BATCH = 4;
    u32 length = p.x.shape[0], count = pieces(length, 8);
    float squares = 0;
    ROLLED for (u32 first = threadIdx.x; first - lane() < count; first += BATCH * blockDim.x) {
        uint4 quads[BATCH][2], gains[BATCH][2];
        UNROLLED for (u32 i = 0; i < 2 * BATCH; i++) {
            u32 at = 8 * (first + i / 2 * blockDim.x) + i % 2 * 4, one = __float_as_uint(1.0f);
            quads[i / 2][i % 2] = at < length ? load<uint4>(column + 4ull * at) : uint4{};
            gains[i / 2][i % 2] = at < length && is_present(p.gains)
                                      ? load<uint4>(p.gains.address + 4ull * at)
                                      : uint4{one, one, one, one};
        }
        UNROLLED for (u32 i = 0; i < BATCH; i++) {
            u32 number = first + i * blockDim.x;
            if (number - lane() >= count) {
                break;
            }
            float values[8];
            UNROLLED for (u32 j = 0; j < 8; j++) {
                float value = __uint_as_float(word_in(quads[i][j / 4], j % 4));
                squares = fmaf(value, value, squares);
                values[j] = value * __uint_as_float(word_in(gains[i][j / 4], j % 4));
            }
            if (has_blocks) {
                write_codes(number, values, by_neighbours);
            } else {
                write_floats(number, values);
            }
        }
    }
    squares = p.is_normed ? over_lanes<Sum>(squares) : 0;
    if (lane() == 0) {
        shared_memory<BlockSums>()->squares[warp()] = squares;
    }
}

template <u32 TYPE> struct QuantizedPair {
    using D = Decoder<TYPE>;
    static constexpr u32 CHUNK = QUANTIZED_CHUNK, SPANS = SCALES_BY_16<TYPE> ? 2 : 1;
    Row rows[2];

    METHOD void find_row(u32 r, const kernel_operand &weights, Index at) {
        rows[r] = row_of<D>(weights, at);
    }

    static METHOD void add_group(float &sum, const Group &g, const uint4 codes[4], float scale,
                                 const float span_sums[2]) {
        UNROLLED for (u32 span = 0; span < SPANS; span++) {
            ShortDot terms;
            UNROLLED for (u32 i = span * 8 / SPANS; i < (span + 1) * 8 / SPANS; i++) {
                terms.add(half_of(codes[i / 2], i % 2), g.codes[i]);
            }
            int dot = terms.total();
            float product =
                D::ZERO ? fmaf(scale, (float)dot, -D::ZERO * span_sums[span]) : scale * (float)dot;
            sum = fmaf(g.scale[span], product, sum);
            if (HAS_OFFSETS<TYPE>) {
                sum = fmaf(g.offset[span], span_sums[span], sum);
            }
        }
    }

    METHOD void add_chunk(float sums[2], u32 chunk, u32 length) const {
        constexpr u32 SHARERS = (D::GROUPS + 1) / 2; /* the lanes in a block */
        u32 groups = length / 32, first = 2 * WARP * chunk + (D::GROUPS > 1 ? 2 : 1) * lane();
        if (first >= groups) {
            return;
        }
        bool has_second = D::GROUPS > 1 || first + WARP < groups;
        auto number = [](u32 side) { return (lane() % SHARERS * 2 + side) % D::GROUPS; };
        D fetched[2][2];
        UNROLLED for (u32 i = 0; i < 4; i++) {
            u32 side = i / 2,
                block = D::GROUPS > 1 ? first / D::GROUPS : first + (has_second ? side * WARP : 0);
            fetched[side][i % 2].fetch(Block<D, true>(rows[i % 2], block), number(side));
        }
        const QuantizedChunk &column = chunks<QuantizedChunk>()[chunk];
        UNROLLED for (u32 side = 0; side < 2; side++) {
            uint4 codes[4];
            UNROLLED for (u32 i = 0; i < 4; i++) {
                codes[i] = column.codes[side][i][lane()];
            }
            float2 notes = column.notes[side][lane()];
            float first_sum = SPANS == 2 ? column.first_sums[side][lane()] : notes.y;
            float span_sums[2] = {first_sum, notes.y - first_sum};
            UNROLLED for (u32 r = 0; r < 2; r++) {
                float sum = sums[r];
                add_group(sum, fetched[side][r].decode(number(side)), codes, notes.x, span_sums);
                sums[r] = side == 0 || has_second ? sum : sums[r];
            }
        }
    }
};

template <u32 TYPE> struct FloatPair {
    static constexpr u32 CHUNK = FLOAT_CHUNK;
    static constexpr u32 SIZE = TYPE == TENON_TYPE_F32 ? 4 : TYPE == F8 ? 1 : 2;
    const char *rows[2];

    METHOD void find_row(u32 r, const kernel_operand &weights, Index at) {
        rows[r] = row_address(weights, at);
    }

    static METHOD void expand(const uint4 quads[2], float to[8]) {
        if (TYPE == TENON_TYPE_F32) {
            from_f32_quad(quads[0], to);
            from_f32_quad(quads[1], to + 4);
        } else if (TYPE == F8) {
            from_f8_codes({quads[0].x, quads[0].y}, to);
        } else {
            UNROLLED for (u32 i = 0; i < 4; i++) {
                from_pair(TYPE, word_in(quads[0], i), to + 2 * i);
            }
        }
    }

    METHOD void add_chunk(float sums[2], u32 chunk, u32 length) const {
        uint4 fetched[4][2][2] = {};
        auto first_of = [&](u32 run) { return CHUNK * chunk + 8 * (WARP * run + lane()); };
        UNROLLED for (u32 i = 0; i < 8; i++) {
            u32 first = first_of(i / 2);
            const char *from = rows[i % 2] + (u64)SIZE * first;
            uint4 *to = fetched[i / 2][i % 2];
            if (first < length && TYPE == F8) {
                uint2 codes = load_constant<uint2>(from);
                to[0] = {codes.x, codes.y, 0, 0};
            } else if (first < length) {
                to[0] = load_constant<uint4>(from);
            }
            if (SIZE == 4 && first + 4 < length) {
                to[1] = load_constant<uint4>(from + 16);
            }
        }
        const FloatChunk &column = chunks<FloatChunk>()[chunk];
        UNROLLED for (u32 run = 0; run < 4; run++) {
            if (first_of(run) < length) {
                float x[8], weights[8];
                from_f32_quad(column.values[run][0][lane()], x);
                from_f32_quad(column.values[run][1][lane()], x + 4);
                UNROLLED for (u32 r = 0; r < 2; r++) {
                    expand(fetched[run][r], weights);
                    UNROLLED for (u32 i = 0; i < 8; i++) {
                        sums[r] = fmaf(weights[i], x[i], sums[r]);
                    }
                }
            }
        }
    }
};

/* The pairs of rows that a block has. */
struct Share {
    const projection_parameters &p;
    u32 number; /* of the projection */
    u32 first_pair, stride, count;
    Index column; /* in the result */

    METHOD explicit Share(const projection_parameters &parameters) : p(parameters) {
        u32 block = blockIdx.x % p.blocks;
        number = (block >= p.layouts[1].first_block) + (block >= p.layouts[2].first_block);
        first_pair = block - p.layouts[number].first_block;
        stride = p.layouts[number].blocks;
        count = pieces(pieces(weights(0).shape[1], p.gate_op ? 1 : 2) - first_pair, stride);
        column = row_index(p.results[number], blockIdx.x / p.blocks);
    }

    METHOD const kernel_operand &weights(u32 r) const {
        return p.weights[p.gate_op ? r : number];
    }

    METHOD u32 pair(u32 place) const {
        return first_pair + place * stride;
    }

    METHOD u32 pair_in_head(u32 place) const {
        return pair(place) % (p.layouts[number].rotated_length / 2);
    }

    /* An odd last row is its own partner. */
    METHOD uint2 rows(u32 place) const {
        u32 own = pair(place);
        if (p.gate_op) {
            return {own, own};
        }
        if (p.layouts[number].rotated_length && p.rope.pairs_halves &&
            pair_in_head(place) < p.rope.pairs) {
            u32 first = 2 * own - pair_in_head(place);
            return {first, first + p.rope.pairs};
        }
        return {2 * own, min(2 * own + 1, weights(0).shape[1] - 1)};
    }

    /* The first may be SKIPPED or NONE. */
    METHOD uint2 matrix() const {
        const kernel_operand &w = weights(0);
        if (is_present(p.ids)) {
            return {load_index(p.step, p.ids, {column.y, column.z, 0, 0}, w.shape[2], p.skips), 0};
        }
        return p.blocks == gridDim.x ? uint2{}
                                     : uint2{column.z / (p.x.shape[2] / w.shape[2]),
                                             column.w / (p.x.shape[3] / w.shape[3])};
    }
};

template <class Pair> DEVICE void multiply(const Share &share, uint2 matrix) {
    const projection_parameters &p = share.p;
    u32 length = p.x.shape[0], warps = blockDim.x / WARP, shift = 31 - __clz((int)p.parts);
    ROLLED for (u32 turn = warp(); turn < share.count << shift; turn += warps) {
        uint2 rows = share.rows(turn >> shift);
        Pair pair;
        pair.find_row(0, share.weights(0), {0, rows.x, matrix.x, matrix.y});
        pair.find_row(1, share.weights(1), {0, rows.y, matrix.x, matrix.y});
        float sums[2] = {};
        ROLLED for (u32 chunk = turn & (p.parts - 1); chunk * Pair::CHUNK < length;
                    chunk += p.parts) {
            pair.add_chunk(sums, chunk, length);
        }
        bool is_second = lane() >= WARP / 2; /* the halves trade rows, which spares four shuffles */
        float sum =
            over_lanes<Sum, WARP / 2>((is_second ? sums[1] : sums[0]) +
                                      from_partner(is_second ? sums[0] : sums[1], WARP / 2));
        if (lane() % (WARP / 2) == 0) {
            (&shared_memory<BlockSums>()->pairs[turn].x)[is_second] = sum;
        }
    }
}

DEVICE void multiply_any(const Share &share, uint2 matrix) {
    switch (share.weights(0).type) {
#define PARTS(name, NAME, first, quads, traits)                                                    \
    case NAME:                                                                                     \
        return multiply<QuantizedPair<(NAME)>>(share, matrix);
#include "formats/block_parts.inc"
#undef PARTS
    case TENON_TYPE_F32:
        return multiply<FloatPair<TENON_TYPE_F32>>(share, matrix);
    case TENON_TYPE_F16:
        return multiply<FloatPair<TENON_TYPE_F16>>(share, matrix);
    case TENON_TYPE_BF16:
        return multiply<FloatPair<TENON_TYPE_BF16>>(share, matrix);
    default:
        return multiply<FloatPair<F8>>(share, matrix);
    }
}

/* What a thread needs to finish its pair. It is loaded first, so that the products hide the wait.
 */
struct Ending {
    float addends[2] = {}, factor = 1;
    int position = 0;
    u32 cell_words[2] = {};

    METHOD void fetch(const Share &share) {
        const projection_parameters &p = share.p;
        uint2 rows = share.rows(threadIdx.x);
        UNROLLED for (u32 r = 0; r < 2; r++) {
            const kernel_operand &addend = p.addends[p.gate_op ? r : share.number];
            if (is_present(addend)) {
                Index at = share.column;
                at.x = r ? rows.y : rows.x;
                addends[r] = load<float>(address_of(addend, repeated(addend, at)));
            }
        }
        if (is_rotated(share)) {
            u32 pair = share.pair_in_head(threadIdx.x);
            position =
                load<int>(address_of(p.positions, {0, section_of(p.rope, pair).number, 0, 0}));
            if (is_present(p.factors)) {
                factor = load<float>(address_of(p.factors, {pair, 0, 0, 0}));
            }
        }
        const kernel_operand &cell = p.cells[share.number];
        UNROLLED for (u32 i = 0; i < 2; i++) {
            if (is_present(cell) && (i == 0 || cell.type == TENON_TYPE_I64)) {
                cell_words[i] = load<u32>(cell.address + 4ull * i);
            }
        }
    }

    static METHOD bool is_rotated(const Share &share) {
        return share.p.layouts[share.number].rotated_length &&
               share.pair_in_head(threadIdx.x) < share.p.rope.pairs;
    }

    METHOD void finish(const Share &share, bool is_skipped) const {
        const projection_parameters &p = share.p;
        const BlockSums &all = *shared_memory<BlockSums>();
        float sums[2] = {}, norm = 1;
        ROLLED for (u32 part = 0; part < p.parts && !is_skipped; part++) {
            sums[0] += all.pairs[threadIdx.x * p.parts + part].x;
            sums[1] += all.pairs[threadIdx.x * p.parts + part].y;
        }
        if (p.is_normed && !is_skipped) {
            float squares = 0;
            UNROLLED for (u32 i = 0; i < MOST_PROJECTION_THREADS / WARP; i++) {
                squares += i < blockDim.x / WARP ? all.squares[i] : 0;
            }
            norm = 1 / sqrtf(squares / (float)p.x.shape[0] + p.epsilon);
        }
        UNROLLED for (u32 r = 0; r < 2; r++) {
            sums[r] = fmaf(sums[r], norm, addends[r]);
        }
        if (p.gate_op) {
            sums[0] = sums[1] = gate_by(p.gate_op, p.gate_fields, sums[0], sums[1]);
        } else if (is_rotated(share)) {
            float frequency = frequency_of(p.rope, share.pair_in_head(threadIdx.x)) / factor;
            turn_of(p.rope, frequency, position).apply(sums[0], sums[1]);
        }
        keep(share, sums);
    }

    METHOD void keep(const Share &share, const float sums[2]) const {
        const kernel_operand &result = share.p.results[share.number];
        const auto &layout = share.p.layouts[share.number];
        if (cell_words[1] != 0 || cell_words[0] >= result.shape[1]) {
            return fail(share.p.step, TENON_OUT_OF_RANGE);
        }
        char *start = row_address(result, share.column) + cell_words[0] * result.strides[1];
        uint2 rows = share.rows(threadIdx.x);
        UNROLLED for (u32 r = 0; r < 2; r++) {
            u32 row = r ? rows.y : rows.x, head = row / layout.head_length;
            if (r == 0 || rows.y != rows.x) {
                store_float(result.type,
                            start + head * layout.head_stride +
                                (row - head * layout.head_length) * result.strides[0],
                            sums[r]);
            }
        }
    }
};

ENTRY(gemv_one, projection_parameters, MOST_PROJECTION_THREADS, 1) {
    Share share(p);
    u32 type = share.weights(0).type;
    bool by_neighbours = pairs_neighbours(type);
    Index at = share.column;
    at.y = min(at.y, p.x.shape[1] - 1); /* a token's experts may share a column */
    const char *column = row_address(p.x, at);
    begin_step();
    Ending ending;
    if (threadIdx.x < share.count) {
        ending.fetch(share);
    }
    write_column(p, column, !is_float(type) && type != F8, by_neighbours);
    uint2 matrix = share.matrix();
    __syncthreads();
    if (matrix.x < SKIPPED) {
        multiply_any(share, matrix);
    }
    __syncthreads();
    if (threadIdx.x < share.count && matrix.x != NONE) {
        ending.finish(share, matrix.x == SKIPPED);
    }
}

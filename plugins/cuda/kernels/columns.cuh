/* Putting a column of a product in one of the forms of parameters.h. */
#pragma once

#include "floats.cuh"
#include "reduce.cuh"

struct alignas(8) GroupNotes {
    /* Its last two bits are 0, so that three times it is exact. An infinity or a NaN goes on in it.
     */
    float scale;
    int16_t sums[2]; /* of each half's codes */
};

/* AS_F32 or AS_BYTES. A piece is 8 or 32 values. */
struct PlanarColumn {
    uint4 *quads;
    u32 pieces;

    METHOD uint4 &half(u32 piece, u32 which) const {
        return quads[which * pieces + piece];
    }

    METHOD GroupNotes &notes(u32 piece) const {
        return reinterpret_cast<GroupNotes *>(quads + 2ull * pieces)[piece];
    }

    /* These two are for AS_BYTES. */
    METHOD PlanarColumn term(u32 number) const {
        return {quads + (u64)number * ((5 * pieces + 1) / 2), pieces};
    }

    METHOD u32 &outliers() const {
        return *reinterpret_cast<u32 *>(term(2).quads);
    }
};

/* Each of these takes the `number`th 16 values of the column. */

DEVICE void write_as_f32(PlanarColumn to, u32 number, const float values[16]) {
    UNROLLED for (u32 i = 0; i < 4; i++) {
        to.half(2 * number + i / 2, i % 2) = to_f32_quad(values + 4 * i);
    }
}

/* For this and write_as_bytes, all lanes must call, and neighbours have the halves of one group. */
DEVICE float scale_of_group(const float values[16]) {
    u32 peak = 0;
    UNROLLED for (int i = 0; i < 16; i++) {
        peak = max(peak, magnitude_bits(values[i]));
    }
    peak = max(peak, __shfl_xor_sync(ALL_LANES, peak, 1));
    return __uint_as_float(__float_as_uint(__uint_as_float(peak) / 127) & ~3u);
}

constexpr float ROUNDER = 0x1.8p23f; /* adding it leaves the rounded code in the low byte */

DEVICE float factor_of(float scale) {
    return scale > 1e-37f ? 1 / scale : 0;
}

DEVICE void write_notes(PlanarColumn to, u32 number, float scale, int sum) {
    if (number / 2 < to.pieces) {
        to.notes(number / 2).sums[number % 2] = (int16_t)sum;
        if (number % 2 == 0) {
            to.notes(number / 2).scale = scale;
        }
    }
}

/* Gives the scale. */
DEVICE float write_as_bytes(PlanarColumn to, u32 number, const float values[16]) {
    float scale = scale_of_group(values), factor = factor_of(scale);
    u32 words[4];
    int sum = 0;
    UNROLLED for (int i = 0; i < 4; i++) {
        u32 codes[4];
        UNROLLED for (int j = 0; j < 4; j++) {
            codes[j] = __float_as_uint(fmaf(values[4 * i + j], factor, ROUNDER));
        }
        words[i] = __byte_perm(__byte_perm(codes[0], codes[1], 0x40),
                               __byte_perm(codes[2], codes[3], 0x40), 0x5410);
        sum = __dp4a((int)words[i], (int)EACH_BYTE, sum);
    }
    if (number / 2 < to.pieces) {
        to.half(number / 2, number % 2) = {words[0], words[1], words[2], words[3]};
    }
    write_notes(to, number, scale, sum);
    return scale;
}

/* Whole warps call `write(number, values)`, perhaps with numbers past the end. */
template <class Write>
DEVICE void for_sixteens(const kernel_operand &x, const char *row, Write write) {
    u32 count = 2 * pieces(x.shape[0], 32);
    ROLLED for (u32 first = threadIdx.x - lane(); first < count; first += blockDim.x) {
        float values[16];
        load_run<16>(x, row, 16 * (first + lane()), values);
        write(first + lane(), values);
    }
}

/* Of the power of two that brings the column's peak just under 2^15. The whole block must call. */
DEVICE u32 exponent_for_f16(const kernel_operand &x, const char *row) {
    u32 peak = 0;
    for_sixteens(x, row, [&](u32, const float *values) {
        UNROLLED for (int i = 0; i < 16; i++) {
            peak = max(peak, magnitude_bits(values[i]));
        }
    });
    return max(over_block<Greatest>(peak) >> 23, 15u) - 14;
}

template <u32 FORM> DEVICE PlanarColumn planar_column(void *start, u32 length) {
    return {static_cast<uint4 *>(start), pieces(length, 32) * (FORM == AS_F32 ? 4 : 1)};
}

/* Sums over a column. A float's bits serve as its logarithm. */
struct ColumnSizes {
    float logarithms, eights; /* of the largest of each eight values, zeros aside */
    float squared_scales;     /* of each sixteen */

    METHOD ColumnSizes operator+(ColumnSizes other) const {
        return {logarithms + other.logarithms, eights + other.eights,
                squared_scales + other.squared_scales};
    }

    METHOD void count(const float values[16], float scale) {
        UNROLLED for (int first = 0; first < 16; first += 8) {
            u32 peak = 0;
            UNROLLED for (int i = first; i < first + 8; i++) {
                peak = max(peak, magnitude_bits(values[i]));
            }
            logarithms += (float)(peak >> 16);
            eights += peak ? 1.0f : 0.0f;
        }
        squared_scales = fmaf(scale, scale, squared_scales);
    }
};
static_assert(THREADS / WARP * sizeof(ColumnSizes) <= REDUCTION_BYTES);

DEVICE ColumnSizes from_partner(ColumnSizes own, int gap) {
    return {from_partner(own.logarithms, gap), from_partner(own.eights, gap),
            from_partner(own.squared_scales, gap)};
}

/* The scale above which a group holds an outlier, or 0 if the column's are not worth a second term:
 * the peaks must be OUTLIER_RATIO times the typical value, in root mean square. */
DEVICE float outlier_scale(ColumnSizes sizes, u32 groups) {
    constexpr float OUTLIER_RATIO = 18;
    float typical = __uint_as_float((u32)(sizes.logarithms / fmaxf(sizes.eights, 1)) << 16);
    float bar = typical * (OUTLIER_RATIO / 127);
    bool is_split = sizes.squared_scales > bar * bar * 2 * (float)groups;
    return is_split && !isinf(sizes.squared_scales) ? bar : 0;
}

/* Gives this thread's share of the column's word. */
DEVICE u32 write_remainders(PlanarColumn to, const kernel_operand &x, const char *row, float bar) {
    u32 outliers = 0;
    for_sixteens(x, row, [&](u32 number, float *values) {
        float scale = scale_of_group(values), factor = factor_of(scale);
        UNROLLED for (int i = 0; i < 16; i++) {
            float code = fmaf(values[i], factor, ROUNDER) - ROUNDER;
            values[i] = scale > bar ? fmaf(-code, scale, values[i]) : 0;
        }
        outliers |= write_as_bytes(to, number, values) > 0 ? 1u << number / 2 % 32 : 0;
    });
    return outliers;
}

/* The whole block must call. It uses shared memory as over_block does. */
DEVICE void write_both_terms(PlanarColumn to, const kernel_operand &x, const char *row) {
    ColumnSizes sizes = {};
    for_sixteens(x, row, [&](u32 number, const float *values) {
        sizes.count(values, write_as_bytes(to, number, values));
        write_notes(to.term(1), number, 0, 0);
    });
    float bar = outlier_scale(over_block<Sum>(sizes), to.pieces);
    u32 outliers = bar > 0 ? over_block<Union>(write_remainders(to.term(1), x, row, bar)) : 0;
    if (threadIdx.x == 0) {
        to.outliers() = outliers;
    }
}

template <u32 FORM>
DEVICE void write_planar(void *start, const kernel_operand &x, const char *row) {
    PlanarColumn to = planar_column<FORM>(start, x.shape[0]);
    if (FORM == AS_BYTES) {
        return write_both_terms(to, x, row);
    }
    for_sixteens(x, row, [&](u32 number, const float *values) {
        if (2 * number < to.pieces) {
            write_as_f32(to, number, values);
        }
    });
}

/* Putting a column of a product in one of the forms of parameters.h. */
#pragma once

#include "floats.cuh"

struct alignas(8) GroupNotes {
    /* Its last two bits are 0, so that three times it is exact. An infinity or a NaN goes on in it.
     */
    float scale;
    int16_t sums[2]; /* of each half's codes */
};

/* AS_F32 or AS_BYTES, in global or shared memory. A piece is 8 or 32 values. */
struct PlanarColumn {
    uint4 *quads;
    u32 pieces;

    METHOD uint4 &half(u32 piece, u32 which) const {
        return quads[which * pieces + piece];
    }

    METHOD GroupNotes &notes(u32 piece) const {
        return reinterpret_cast<GroupNotes *>(quads + 2ull * pieces)[piece];
    }
};

/* Each of these takes the `number`th 16 values of the column. */

DEVICE void write_as_f32(PlanarColumn to, u32 number, const float values[16]) {
    UNROLLED for (u32 i = 0; i < 4; i++) {
        to.half(2 * number + i / 2, i % 2) = to_f32_quad(values + 4 * i);
    }
}

/* All lanes must call, and neighbours have the halves of one group. */
DEVICE void write_as_bytes(PlanarColumn to, u32 number, const float values[16]) {
    u32 peak = 0, words[4];
    UNROLLED for (int i = 0; i < 16; i++) {
        peak = max(peak, magnitude_bits(values[i]));
    }
    peak = max(peak, __shfl_xor_sync(ALL_LANES, peak, 1));
    float scale = __uint_as_float(__float_as_uint(__uint_as_float(peak) / 127) & ~3u);
    float factor = scale > 1e-37f ? 1 / scale : 0;
    int sum = 0;
    UNROLLED for (int i = 0; i < 4; i++) {
        u32 codes[4]; /* adding 1.5 * 2^23 leaves the rounded code in the low byte */
        UNROLLED for (int j = 0; j < 4; j++) {
            codes[j] = __float_as_uint(fmaf(values[4 * i + j], factor, 0x1.8p23f));
        }
        words[i] = __byte_perm(__byte_perm(codes[0], codes[1], 0x40),
                               __byte_perm(codes[2], codes[3], 0x40), 0x5410);
        sum = __dp4a((int)words[i], (int)EACH_BYTE, sum);
    }
    if (number / 2 < to.pieces) {
        to.half(number / 2, number % 2) = {words[0], words[1], words[2], words[3]};
        to.notes(number / 2).sums[number % 2] = (int16_t)sum;
        if (number % 2 == 0) {
            to.notes(number / 2).scale = scale;
        }
    }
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

template <u32 FORM> DEVICE PlanarColumn planar_column(void *start, u32 length) {
    return {static_cast<uint4 *>(start), pieces(length, 32) * (FORM == AS_F32 ? 4 : 1)};
}

template <u32 FORM>
DEVICE void write_planar(void *start, const kernel_operand &x, const char *row) {
    PlanarColumn to = planar_column<FORM>(start, x.shape[0]);
    for_sixteens(x, row, [&](u32 number, const float *values) {
        if (FORM == AS_BYTES) {
            write_as_bytes(to, number, values);
        } else if (2 * number < to.pieces) {
            write_as_f32(to, number, values);
        }
    });
}

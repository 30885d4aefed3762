/* copy, get_rows, set_rows, fill and repeat. */
#include "formats/all.cuh"
#include "reduce.cuh"

constexpr float LARGEST_F16 = 65504;

/* As find_own_values, among the rows that a table names. Attention checks the table. */
DEVICE bool find_named_values(const move_parameters &p, u32 width, Index &at) {
    at = index_of(blockIdx.x * THREADS + threadIdx.x, pieces(p.source.shape[0], width),
                  p.indices.shape[0], p.source.shape[2]);
    if (at.w >= p.indices.shape[1]) {
        return false;
    }
    at = {at.x * width, load<u32>(address_of(p.indices, {at.y, at.w, 0, 0})), at.z, 0};
    return at.y < p.source.shape[1];
}

/* Where a thread's values come from and go. False if it has none, or their index is bad. The row
 * that they come from may be SKIPPED. */
DEVICE bool find_ends(const move_parameters &p, u32 width, Index &from, Index &to,
                      u32 sharers = 1) {
    if (p.op == TENON_OP_COPY && is_present(p.indices)) {
        bool is_named = find_named_values(p, width, to);
        from = to;
        return is_named;
    }
    bool gets = p.op == TENON_OP_GET_ROWS, sets = p.op == TENON_OP_SET_ROWS;
    if (!find_own_values(sets ? p.source : p.result, width, to, sharers) ||
        (p.stops_at_valid_length && to.y >= p.step.state->valid_length)) {
        return false;
    }
    from = p.op == TENON_OP_REPEAT ? repeated(p.source, to) : to;
    if (gets || sets) {
        u32 row = load_index(p.step, p.indices, repeated(p.indices, {to.y, to.z, to.w, 0}),
                             gets ? p.source.shape[1] : p.result.shape[1], p.skips);
        from.y = gets ? row : from.y;
        to.y = sets ? row : to.y;
        return row != NONE;
    }
    return true;
}

/* Zeros if `from` is null. */
template <class T> DEVICE void copy_bits(char *to, const char *from) {
    store<T>(to, from ? load<T>(from) : 0);
}

DEVICE int saturated(float x) {
    return isnan(x) ? 0 : x >= 0x1p31f ? INT32_MAX : (int)fmaxf(x, -0x1p31f);
}

/* For bf16, the bits that f32 would lose become one set bit, so that there is one rounding. */
DEVICE float from_i32(int whole, u32 wanted) {
    bool fits = (whole >= -(1 << 24) && whole <= 1 << 24) || (whole & 0xff) == 0;
    return (float)(fits || wanted != TENON_TYPE_BF16 ? whole : (whole & ~0xff) | 0x100);
}

DEVICE float load_number(u32 type, const char *from, u32 wanted) {
    return type == TENON_TYPE_I32 ? from_i32(load<int>(from), wanted)
           : type == F8           ? from_f8(load<u8>(from))
                                  : load_float(type, from);
}

DEVICE float ramp_value(const move_parameters &p, u32 i) {
    return p.fill_step == 0 ? p.fill_value : fmaf(p.fill_step, (float)i, p.fill_value);
}

/* A thread has one value. Equal types copy bits; the others are floats, f8_e4m3 or i32. */
KERNEL(convert, move_parameters, THREADS, 1) {
    Index from, to;
    if (!find_ends(p, 1, from, to)) {
        return;
    }
    char *target = address_of(p.result, to);
    const char *origin =
        p.op == TENON_OP_FILL || from.y == SKIPPED ? nullptr : address_of(p.source, from);
    u32 type = p.result.type;
    if (p.op == TENON_OP_FILL || p.source.type != type) {
        float value = p.op == TENON_OP_FILL ? ramp_value(p, to.x)
                      : origin              ? load_number(p.source.type, origin, type)
                                            : 0;
        if (type == TENON_TYPE_I32) {
            store(target, saturated(value));
        } else if (type != F8) {
            store_float(type, target, value);
        } else if (magnitude_bits(value) < INFINITY_BITS) {
            store<u8>(target, to_f8(value));
        } else {
            fail(p.step, TENON_NOT_FINITE);
        }
    } else if (type == TENON_TYPE_I8 || type == F8) {
        copy_bits<u8>(target, origin);
    } else if (type == TENON_TYPE_I64) {
        copy_bits<u64>(target, origin);
    } else if (type == TENON_TYPE_F32 || type == TENON_TYPE_I32) {
        copy_bits<u32>(target, origin);
    } else {
        copy_bits<u16>(target, origin);
    }
}

/* From aligned f32 to aligned f16, as a cache is written. A thread has eight values. */
KERNEL(narrow, move_parameters, THREADS, 1) {
    Index from, to;
    if (find_ends(p, 8, from, to)) {
        float values[8];
        const char *origin = address_of(p.source, from);
        from_f32_quad(load<uint4>(origin), values);
        from_f32_quad(load<uint4>(origin + 16), values + 4);
        store(address_of(p.result, to), to_f16_quad(values));
    }
}

/* A thread has a group of 32 values. */
KERNEL(decode, move_parameters, THREADS, 1) {
    Index from, to;
    if (!find_ends(p, 32, from, to)) {
        return;
    }
    Group g = from.y == SKIPPED ? Group{} : load_any_group(p.source, from);
    char *row = row_address(p.result, to);
    UNROLLED for (u32 i = 0; i < 4; i++) {
        float values[8];
        decode_word(g.codes[2 * i], g.scale[i / 2], g.offset[i / 2], values);
        decode_word(g.codes[2 * i + 1], g.scale[i / 2], g.offset[i / 2], values + 4);
        UNROLLED for (int j = 0; j < 8; j++) {
            values[j] = p.saturates && fabsf(values[j]) > LARGEST_F16
                            ? copysignf(LARGEST_F16, values[j])
                            : values[j];
        }
        if (p.result.is_wide && p.result.type == TENON_TYPE_F16) {
            store(row + 2ull * (to.x + 8 * i), to_f16_quad(values));
        } else {
            store_four(p.result, row, to.x + 8 * i, values);
            store_four(p.result, row, to.x + 8 * i + 4, values + 4);
        }
    }
}

DEVICE float inverse_of(float scale) {
    return fabsf(scale) > 1e-30f ? 1 / scale : 0;
}

DEVICE float iq4_level(u32 code) {
    return (float)(int8_t)four_levels<false>(code);
}

DEVICE u32 nearest_iq4(float steps) {
    u32 code = 0;
    UNROLLED for (u32 stride = 8; stride > 0; stride /= 2) {
        code += 2 * steps > iq4_level(code + stride - 1) + iq4_level(code + stride) ? stride : 0;
    }
    return code;
}

/* Tries the extreme value near each end of the levels, and fits a scale to each trial's codes. */
DEVICE float iq4_scale(float value, float extreme) {
    constexpr u32 TRIALS = 8;
    float share = value * inverse_of(extreme), best = 0, best_gain = 0;
    ROLLED for (u32 trial = 0; trial < 2 * TRIALS; trial++) {
        float reach =
            iq4_level(trial < TRIALS ? 0 : 15) * (0.89f + 0.03f * (float)(trial % TRIALS));
        float level = iq4_level(nearest_iq4(share * reach));
        /* A product fused into the first sum would leave the lanes with different totals. */
        float products = over_lanes<Sum>(__fmul_rn(level, share)),
              squares = over_lanes<Sum>(level * level);
        if (products * products > best_gain * squares) {
            best = products / squares;
            best_gain = best * products;
        }
    }
    return best * extreme;
}

DEVICE u32 to_finite_f16(float x) {
    return to_f16(fminf(fmaxf(x, -LARGEST_F16), LARGEST_F16));
}

/* A warp makes one block of 32 values. */
KERNEL(encode, move_parameters, THREADS, 1) {
    Index from, to;
    if (!find_ends(p, 32, from, to, WARP)) {
        return;
    }
    from.x += lane();
    to.x /= 32;
    float value = load_value(p.source, from);
    if (__ballot_sync(ALL_LANES, magnitude_bits(value) >= INFINITY_BITS)) {
        fail(p.step, TENON_NOT_FINITE);
        return;
    }
    u32 type = p.result.type;
    bool has_minimum = type == Q4_1 || type == Q5_1, has_fifth = type == Q5_0 || type == Q5_1;
    float greatest = over_lanes<Greatest>(value), least = -over_lanes<Greatest>(-value);
    float extreme = greatest > -least ? greatest : least, count = has_fifth ? 32 : 16;
    float step = type == IQ4_NL ? iq4_scale(value, extreme)
                 : type == Q8_0 ? fabsf(extreme) / 127
                 : has_minimum  ? (greatest - least) / (count - 1)
                                : extreme / (-count / 2);
    float origin = has_minimum ? least : 0;
    u32 scale = to_finite_f16(step), minimum = to_finite_f16(origin);
    /* As in the reference, codes follow the scale before its rounding, where that is slight. */
    if (type == IQ4_NL || fabsf(step) < 0x1p-22f ||
        fmaxf(fabsf(step), fabsf(origin)) > LARGEST_F16) {
        step = from_f16(scale);
        origin = from_f16(minimum);
    }
    float steps = (value - origin) * inverse_of(step);
    float raised = steps + (has_minimum ? 0.5f : count / 2 + 0.5f);
    u32 code = type == IQ4_NL ? nearest_iq4(steps)
               : type == Q8_0 ? (u32)(int)fminf(fmaxf(rintf(steps), -127), 127)
                              : (u32)fminf(fmaxf(raised, 0), count - 1);

    u32 fifths = __ballot_sync(ALL_LANES, code & 16), above = __shfl_xor_sync(ALL_LANES, code, 16);
    u32 scale_halves = has_minimum ? 2 : 1, head_halves = scale_halves + (has_fifth ? 2 : 0);
    char *block = address_of(p.result, to);
    if (lane() < head_halves) {
        store<u16>(block + 2 * lane(), lane() >= scale_halves
                                           ? fifths >> 16 * (lane() - scale_halves)
                                       : lane() == 0 ? scale
                                                     : minimum);
    }
    if (type == Q8_0 || lane() < 16) {
        store<u8>(block + 2 * head_halves + lane(), type == Q8_0 ? code : (code & 15) | above << 4);
    }
}

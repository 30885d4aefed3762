/* Moves values that are not in blocks, one to a thread. Equal types copy bits; the others are
 * floats or i32. */
#version 460
#include "common.glsl"
#include "floats.glsl"
#include "moves.glsl"

void copy_bits(uint64_t to, uint64_t from) {
    if (result.type == I8) {
        bytes_at(to).at[0] = bytes_at(from).at[0];
    } else if (result.type == I64) {
        pairs_at(to).at[0] = pairs_at(from).at[0];
    } else if (result.type == F32 || result.type == I32) {
        words_at(to).at[0] = words_at(from).at[0];
    } else {
        halves_at(to).at[0] = halves_at(from).at[0];
    }
}

int saturated(float x) {
    return is_nan(x) ? 0 : x >= 2147483648.0 ? 0x7fffffff : int(max(x, -2147483648.0));
}

void main() {
    uvec4 at, from, to;
    if (!find_own_values(moved_shape(), 1, at) || !find_ends(at, from, to)) {
        return;
    }
    uint64_t target = address_of(result, to), origin = address_of(source, from);
    float value = fill_value;
    if (op != FILL) {
        if (source.type == result.type) {
            copy_bits(target, origin);
            return;
        }
        value = source.type == I32 ? float(int(words_at(origin).at[0])) : load_float(source.type, origin);
    }
    if (result.type == I32) {
        words_at(target).at[0] = saturated(value);
    } else {
        store_float(result.type, target, value);
    }
}

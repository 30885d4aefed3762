/* Padding, rolling and cutting into windows, all as copies. */
#include "rule.h"

enum { MOST_PIECES = 256 };

/* Index i of `to` gets index (i - shifts[d]) mod n of `from`, along each dimension below `rank`. */
static void copy_wrapped(translation *t, value to, value from, const int32_t *shifts,
                         int rank) { // NOLINT(misc-no-recursion): 4 deep
    if (rank == 0) {
        emit_copy(t, to, from);
        return;
    }
    int d = rank - 1;
    int64_t n = from.layout.shape[d], length = to.layout.shape[d];
    for (int64_t done = 0, count; done < length; done += count) {
        int64_t start = ((done - shifts[d]) % n + n) % n;
        count = n - start < length - done ? n - start : length - done;
        copy_wrapped(t, sliced(to, d, done, count), sliced(from, d, start, count), shifts, d);
    }
}

static void wrap_around(translation *t, const int32_t *shifts) {
    int64_t pieces = 1;
    for (int d = 0; d < TENON_RANK && pieces <= MOST_PIECES; d++) {
        int64_t n = t->in[0].layout.shape[d];
        pieces *= n ? t->out.layout.shape[d] / n + 2 : MOST_PIECES + 1;
    }
    refuse_if(t, pieces > MOST_PIECES, "it wraps around too many times");
    if (!t->is_refused) {
        copy_wrapped(t, t->out, t->in[0], shifts, TENON_RANK);
    }
}

static void roll(translation *t) {
    wrap_around(t, t->words);
}

/* The words are the padding before and after, for each dimension, and whether it is circular. */
static void pad(translation *t) {
    value inside = t->out;
    int32_t before[TENON_RANK];
    for (size_t d = 0; d < TENON_RANK; d++) {
        before[d] = t->words[2 * d];
        refuse_if(t, before[d] < 0 || t->words[2 * d + 1] < 0, "the padding is negative");
        inside = sliced(inside, (int)d, before[d], t->in[0].layout.shape[d]);
    }
    if (t->words[8]) {
        wrap_around(t, before);
    } else {
        emit_fill(t, t->out, 0, 0);
        emit_copy(t, inside, t->in[0]);
    }
}

/* Columns `last`, `last` - 1 and so on of the source. No stride is negative, so they are looked up.
 */
static void copy_mirrored(translation *t, value to, int64_t last) {
    const int64_t *n = to.layout.shape;
    value places = temporary(t, TENON_TYPE_I32, n[0], 1, 1, 1);
    emit_fill(t, places, (float)last, -1);
    EMIT(t, TENON_OP_GET_ROWS, NULL, permuted(to, 1, 0, 2, 3), permuted(t->in[0], 1, 0, 2, 3),
         stretched(stretched(places, 1, n[2]), 2, n[3]));
}

static void pad_reflected(translation *t) {
    int64_t before = t->words[0], after = t->words[1], length = t->in[0].layout.shape[0];
    refuse_if(t, length > 1 << 24, "its rows are too long for f32 to count");
    emit_copy(t, sliced(t->out, 0, before, length), t->in[0]);
    copy_mirrored(t, sliced(t->out, 0, 0, before), before);
    copy_mirrored(t, sliced(t->out, 0, before + length, after), length - 2);
}

/* A dense image [c, across * side, down * side] as its windows: [c * side, side, across, down]. */
static value as_windows(translation *t, value image, int64_t side) {
    const int64_t *n = image.layout.shape;
    return permuted(reshaped(t, image, n[0] * side, n[1] / side, side, n[2] / side), 0, 2, 1, 3);
}

/* Room for an image [c, w, h] in whole windows. */
static value padded_image(translation *t, value image, int64_t side) {
    const int64_t *n = image.layout.shape;
    return temporary(t, image.layout.type, n[0], (n[1] + side - 1) / side * side,
                     (n[2] + side - 1) / side * side, 1);
}

static value corner(value padded, value image) {
    return sliced(sliced(padded, 1, 0, image.layout.shape[1]), 2, 0, image.layout.shape[2]);
}

static void cut_windows(translation *t) {
    int64_t side = t->out.layout.shape[1];
    value padded = padded_image(t, t->in[0], side), windows = as_windows(t, padded, side);
    emit_fill(t, padded, 0, 0);
    emit_copy(t, corner(padded, t->in[0]), t->in[0]);
    emit_copy(t, shaped_like(t, t->out, windows), windows);
}

static void join_windows(translation *t) {
    int64_t side = t->words[0] > 0 ? t->words[0] : 1;
    value padded = padded_image(t, t->out, side), windows = as_windows(t, padded, side);
    emit_copy(t, windows, shaped_like(t, t->in[0], windows));
    emit_copy(t, t->out, corner(padded, t->out));
}

const rule border_rules[] = {
    {"PAD", pad, 1, 9, 0},
    {"PAD_REFLECT_1D", pad_reflected, 1, 2, 0},
    {"ROLL", roll, 1, 4, 0},
    {"WIN_PART", cut_windows, 1, 3, 0},
    {"WIN_UNPART", join_windows, 1, 1, 0},
    {0},
};

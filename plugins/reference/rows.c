#include "rows.h"

#include "formats/formats.h"

#include <math.h>

/* Values converted at a time: a multiple of every block length. */
enum { CHUNK = 256 };

void *row_address(const tenon_operand *x, row at, int64_t start) {
    char *first = tenon_row_at(x, at.i1 % x->shape[1], at.i2 % x->shape[2], at.i3 % x->shape[3]);
    return first + start / tenon_type(x->type)->block_length * x->strides[0];
}

row row_in_group(const tenon_operand *part, const tenon_operand *whole, row at, int64_t i1) {
    return (row){i1, at.i2 / (whole->shape[2] / part->shape[2]),
                 at.i3 / (whole->shape[3] / part->shape[3])};
}

int64_t row_integer(const tenon_operand *x, row at, int64_t index) {
    const void *from = row_address(x, at, index);
    switch (x->type) {
    case TENON_TYPE_I8:
        return *(const int8_t *)from;
    case TENON_TYPE_I16:
        return *(const int16_t *)from;
    case TENON_TYPE_I32:
        return *(const int32_t *)from;
    default:
        return *(const int64_t *)from;
    }
}

/* Rounds towards zero and saturates; a NaN becomes 0. */
static void store_integer(void *to, uint32_t bytes, double value) {
    int64_t largest = INT64_MAX >> (64 - 8 * bytes);
    int64_t integer = 0;
    if (value >= (double)largest) {
        integer = largest;
    } else if (value <= (double)(-largest - 1)) {
        integer = -largest - 1;
    } else if (!isnan(value)) {
        integer = (int64_t)value;
    }
    switch (bytes) {
    case 1:
        *(int8_t *)to = (int8_t)integer;
        break;
    case 2:
        *(int16_t *)to = (int16_t)integer;
        break;
    case 4:
        *(int32_t *)to = (int32_t)integer;
        break;
    default:
        *(int64_t *)to = integer;
    }
}

/* How many of `count` values a format can convert in one call. */
static int64_t run_length(const tenon_operand *x, int64_t count) {
    return !tenon_has_dense_rows(x) ? 1 : count < CHUNK ? count : CHUNK;
}

void row_load_part(double *to, const tenon_operand *x, row at, int64_t start, int64_t count) {
    if (tenon_type_is_integer(x->type)) {
        for (int64_t i = 0; i < count; i++) {
            to[i] = (double)row_integer(x, at, start + i);
        }
        return;
    }
    float values[CHUNK];
    for (int64_t done = 0, length; done < count; done += length) {
        length = run_length(x, count - done);
        format_of(x->type)->decode(values, row_address(x, at, start + done), length);
        for (int64_t i = 0; i < length; i++) {
            to[done + i] = values[i];
        }
    }
}

bool row_store_part(const tenon_operand *x, row at, int64_t start, int64_t count,
                    const double *from) {
    if (tenon_type_is_integer(x->type)) {
        for (int64_t i = 0; i < count; i++) {
            store_integer(row_address(x, at, start + i), tenon_type(x->type)->block_bytes, from[i]);
        }
        return true;
    }
    float values[CHUNK];
    for (int64_t done = 0, length; done < count; done += length) {
        length = run_length(x, count - done);
        for (int64_t i = 0; i < length; i++) {
            values[i] = (float)from[done + i];
        }
        if (!tenon_type_is_float(x->type) && !formats_all_finite(values, length)) {
            return false;
        }
        format_of(x->type)->encode(row_address(x, at, start + done), values, length);
    }
    return true;
}

double *row_load(double *to, const tenon_operand *x, row at) {
    row_load_part(to, x, at, 0, x->shape[0]);
    return to;
}

bool row_store(const tenon_operand *x, row at, const double *from) {
    return row_store_part(x, at, 0, x->shape[0], from);
}

double row_dot(const double *a, const double *b, int64_t count) {
    double sums[4] = {0}; /* independent, so that no addition waits for the one before */
    int64_t i = 0;
    for (; i + 4 <= count; i += 4) {
        sums[0] += a[i] * b[i];
        sums[1] += a[i + 1] * b[i + 1];
        sums[2] += a[i + 2] * b[i + 2];
        sums[3] += a[i + 3] * b[i + 3];
    }
    for (; i < count; i++) {
        sums[0] += a[i] * b[i];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

double row_max(const double *x, int64_t count, double least) {
    double largest = least;
    for (int64_t i = 0; i < count; i++) {
        largest = x[i] > largest || isnan(x[i]) ? x[i] : largest;
    }
    return largest;
}

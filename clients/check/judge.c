#include "judge.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void name_place(tenon_error *error, const tenon_operand *x, int64_t i, int64_t row) {
    const int64_t *n = x->shape;
    tenon_error_format(error, "[%" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64 "] %s", i,
                       row % n[1], row / n[1] % n[2], row / n[1] / n[2], error->message);
}

/* Of the finite values. */
static double mean_square(const tenon_operand *x, int64_t row) {
    const uint8_t *at = check_row(x, row);
    double sum = 0;
    for (int64_t i = 0; i < x->shape[0]; i++) {
        double value = check_load(x->type, at + i * x->strides[0]);
        sum += isfinite(value) ? value * value : 0;
    }
    return sum / (double)x->shape[0];
}

/* A result that is nearly right may round to the neighbour of the wanted value. */
static check_bound with_last_place(check_bound bound, uint32_t type) {
    if (bound.relative + bound.absolute + bound.spread > 0) {
        bound.relative += type == F16 ? 0x1p-10 : type == BF16 ? 0x1p-7 : 0;
        bound.absolute += type == F16 ? 0x1p-24 : 0x1p-126;
    }
    return bound;
}

bool check_values_agree(const tenon_operand *got, const tenon_operand *wanted, check_bound bound,
                        tenon_error *error) {
    int64_t rows = tenon_elements(wanted) ? tenon_rows(wanted) : 0;
    uint32_t type = wanted->type;
    double overall = 0;
    for (int64_t row = 0; row < rows && bound.spread > 0; row++) {
        overall += mean_square(wanted, row) / (double)rows;
    }
    bound = with_last_place(bound, type);
    for (int64_t row = 0; row < rows; row++) {
        double rms = bound.spread > 0 ? sqrt(fmax(overall, mean_square(wanted, row))) : 0;
        const uint8_t *a = check_row(got, row), *b = check_row(wanted, row);
        for (int64_t i = 0; i < got->shape[0]; i++, a += got->strides[0], b += got->strides[0]) {
            double is = check_load(type, a), right = check_load(type, b);
            double allowed =
                isfinite(right) ? bound.relative * fabs(right) + bound.absolute + bound.spread * rms
                                : 0;
            bool agrees =
                tenon_type_is_integer(type)
                    ? memcmp(a, b, tenon_type(type)->block_bytes) == 0
                    : is == right || fabs(is - right) <= allowed || (isnan(is) && isnan(right));
            if (!agrees) {
                tenon_error_format(error, "is %.9g, not %.9g within %.2g", is, right, allowed);
                name_place(error, got, i, row);
                return false;
            }
        }
    }
    return true;
}

static double block_error(const tenon_operand *x, const tenon_operand *source, int64_t row,
                          int64_t start, int64_t length) {
    const uint8_t *a = check_row(x, row), *b = check_row(source, row);
    double sum = 0;
    for (int64_t i = start; i < start + length; i++) {
        double miss =
            check_load(F32, a + i * x->strides[0]) - check_load(F32, b + i * source->strides[0]);
        sum += miss * miss;
    }
    return sqrt(sum / (double)length);
}

bool check_encodings_agree(check_encoding got, check_encoding wanted, const tenon_operand *source,
                           tenon_error *error) {
    const double negligible = 1e-10; /* far below the smallest f16 scale */
    const tenon_type_info *info = tenon_type(got.blocks->type);
    for (int64_t row = 0; row < tenon_rows(source); row++) {
        const uint8_t *a = check_row(got.blocks, row), *b = check_row(wanted.blocks, row);
        for (int64_t i = 0; i < source->shape[0]; i += info->block_length) {
            int64_t at = tenon_row_bytes(got.blocks->type, i);
            double is = block_error(got.values, source, row, i, info->block_length);
            double right = block_error(wanted.values, source, row, i, info->block_length);
            if (memcmp(a + at, b + at, info->block_bytes) != 0 &&
                !(is <= ENCODING_ERROR_RATIO * right + negligible)) {
                tenon_error_format(error, "starts a block whose rms error is %.3g, not %.3g", is,
                                   right);
                name_place(error, source, i, row);
                return false;
            }
        }
    }
    return true;
}

static double value_at(const tenon_operand *x, int64_t i, int64_t row) {
    return check_load(x->type, check_row(x, row) + i * x->strides[0]);
}

static double search_error(const tenon_operand *values, const tenon_operand *const *inputs,
                           double *errors) {
    const tenon_operand *importance = inputs[1], *feedback = inputs[2], *order = inputs[3];
    double sum = 0;
    for (int64_t row = 0; row < values->shape[1]; row++) {
        for (int64_t k = 0; k < values->shape[0]; k++) {
            int64_t at = order ? (int64_t)value_at(order, k / 32, 0) * 32 + k % 32 : k;
            errors[k] = value_at(inputs[0], at, row) - value_at(values, at, row);
            for (int64_t j = 0; feedback && j < k; j++) {
                errors[k] += value_at(feedback, k, j) * errors[j];
            }
            sum += (importance ? value_at(importance, k, 0) : 1) * errors[k] * errors[k];
        }
    }
    return sqrt(sum / (double)tenon_elements(values));
}

bool check_searches_agree(const tenon_operand *got, const tenon_operand *wanted,
                          const tenon_operand *const *inputs, tenon_error *error) {
    double *errors = calloc((size_t)got->shape[0], sizeof *errors);
    if (!errors) {
        tenon_error_format(error, "out of memory");
        return false;
    }
    double is = search_error(got, inputs, errors), right = search_error(wanted, inputs, errors);
    free(errors);
    tenon_error_format(error, "the weighted rms error is %.3g, not %.3g", is, right);
    return is <= ENCODING_ERROR_RATIO * right;
}

bool check_guards_hold(const check_image *got, const check_image *before, tenon_error *error) {
    const tenon_operand *x = &got->layout;
    int64_t pieces = tenon_has_dense_rows(x) ? 1 : x->shape[0];
    size_t piece_bytes = (size_t)tenon_row_bytes(x->type, x->shape[0] / pieces);
    for (int64_t row = 0; piece_bytes && row < tenon_rows(x); row++) {
        uint8_t *to = check_row(x, row);
        const uint8_t *from = check_row(&before->layout, row);
        for (int64_t i = 0; i < pieces; i++) {
            memcpy(to + i * x->strides[0], from + i * x->strides[0], piece_bytes);
        }
    }
    const uint8_t *now = x->memory, *then = before->layout.memory;
    if (memcmp(now, then, got->bytes) == 0) {
        return true;
    }
    int64_t at = 0;
    while (now[at] == then[at]) {
        at++;
    }
    tenon_error_format(error, "has a write outside it, at byte %" PRId64 " (it spans %" PRIu64 ")",
                       at - (int64_t)x->offset, tenon_span(x));
    return false;
}

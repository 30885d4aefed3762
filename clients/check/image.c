#include "image.h"

#include <math.h>
#include <stdlib.h>

enum { GUARD_BYTES = 256 };

/* Both are NaN in every float type. They differ, so that what a kernel computes from the bytes
 * after an input shows in the bytes after its output. */
enum { INPUT_POISON = 0xffff, OUTPUT_POISON = 0x7fd5 };

static void set_strides(tenon_operand *x, check_view view) {
    const tenon_type_info *info = tenon_type(x->type);
    int order[TENON_RANK] = {0, 1, 2, 3};
    if (view == TRANSPOSED || view == PERMUTED) {
        int first = view == PERMUTED;
        order[first] = first + 1;
        order[first + 1] = first;
    }
    int64_t stride = (int64_t)info->block_bytes * (view == STRIDED ? 2 : 1);
    for (int i = 0; i < TENON_RANK; i++) {
        int d = order[i];
        x->strides[d] = stride;
        stride *= x->shape[d] / (d == 0 ? info->block_length : 1);
        stride += view == PADDED ? 3 * (int64_t)info->block_bytes : 0;
    }
    for (int d = TENON_RANK - 1; view == BROADCAST && d > 0; d--) {
        if (x->shape[d] > 1) {
            x->strides[d] = 0;
            break;
        }
    }
}

check_image check_image_of(const check_case *c, int tensor) {
    int base = c->tensors[tensor].swapped;
    const check_tensor *t = &c->tensors[base ? base : tensor];
    tenon_operand x = tenon_dense(t->type, t->shape[0], t->shape[1], t->shape[2], t->shape[3]);
    set_strides(&x, t->view);
    x.strides[1] = t->pitch ? tenon_row_bytes(t->type, t->pitch) : x.strides[1];
    if (base) {
        const tenon_operand plain = x;
        for (int d = 1; d <= 2; d++) {
            x.shape[d] = plain.shape[3 - d];
            x.strides[d] = plain.strides[3 - d];
        }
    }
    /* Only a weight that fills its buffer can be packed. */
    uint64_t guard = t->role == WEIGHT && t->view == DENSE && tenon_span(&x) ? 0 : GUARD_BYTES;
    x.offset = guard + (t->view == DENSE ? 0 : tenon_type(t->type)->block_bytes);
    return (check_image){x, x.offset + tenon_span(&x) + guard};
}

uint8_t *check_row(const tenon_operand *x, int64_t row) {
    const int64_t *n = x->shape;
    return tenon_row_at(x, row % n[1], row / n[1] % n[2], row / n[1] / n[2]);
}

typedef union scalar {
    float f32;
    uint32_t bits;
} scalar;

double check_load(uint32_t type, const void *from) {
    scalar x;
    switch (type) {
    case F32:
        return *(const float *)from;
    case BF16:
        x.bits = (uint32_t) * (const uint16_t *)from << 16;
        return x.f32;
    case F16: {
        uint32_t half = *(const uint16_t *)from;
        x.bits = (half & 0x8000) << 16 | (half & 0x7fff) << 13;
        x.bits |= (half & 0x7c00) == 0x7c00 ? 0x7f800000 : 0;
        return x.f32 * 0x1p112;
    }
    case TENON_TYPE_I8:
        return *(const int8_t *)from;
    case TENON_TYPE_I16:
        return *(const int16_t *)from;
    case I32:
        return *(const int32_t *)from;
    default:
        return (double)*(const int64_t *)from;
    }
}

/* Narrow floats are truncated: an input need only be near the value asked for. */
static void store(uint32_t type, void *to, double value) {
    scalar x = {.f32 = (float)value};
    switch (type) {
    case F32:
        *(float *)to = x.f32;
        break;
    case BF16:
        *(uint16_t *)to = (uint16_t)(x.bits >> 16);
        break;
    case F16: {
        uint32_t sign = x.bits >> 16 & 0x8000;
        x.f32 = (float)(fmin(fabs(value), 65536) * 0x1p-112);
        *(uint16_t *)to = (uint16_t)(isnan(value) ? 0x7e00 : sign | x.bits >> 13);
        break;
    }
    case TENON_TYPE_I8:
        *(int8_t *)to = (int8_t)(int64_t)value;
        break;
    case TENON_TYPE_I16:
        *(int16_t *)to = (int16_t)(int64_t)value;
        break;
    case I32:
        *(int32_t *)to = (int32_t)(int64_t)value;
        break;
    default:
        *(int64_t *)to = (int64_t)value;
    }
}

static void poison(const check_image *image, uint64_t start, uint64_t end, uint16_t pattern) {
    uint8_t *bytes = image->layout.memory;
    for (uint64_t i = start; i < end; i++) {
        bytes[i] = ((const uint8_t *)&pattern)[i & 1];
    }
}

static void fill_row(const tenon_operand *x, check_spot *spot, bool is_zeroed) {
    const check_tensor *t = spot->tensor;
    const tenon_type_info *info = tenon_type(t->type);
    uint8_t *to = tenon_row_at(x, spot->at[1], spot->at[2], spot->at[3]);
    int64_t blocks = x->shape[0] / info->block_length;
    for (spot->at[0] = 0; spot->at[0] < blocks; spot->at[0]++, spot->index++) {
        if (!check_is_quantized(t->type)) {
            store(t->type, to, (t->value ? t->value : fill_noise)(spot));
        } else {
            if (!is_zeroed) {
                memset(to, 0, info->block_bytes);
            }
            (t->block ? t->block : fill_random_block)(spot, to);
        }
        to += x->strides[0];
    }
}

bool check_image_fill(check_image *image, const check_tensor *tensor, uint64_t seed) {
    tenon_operand *x = &image->layout;
    x->memory = image->bytes < SIZE_MAX ? calloc(1, image->bytes) : NULL;
    if (!x->memory) {
        return false;
    }
    uint16_t pattern = tensor->role == OUTPUT ? OUTPUT_POISON : INPUT_POISON;
    /* So that a huge weight of zeros takes no pages. */
    bool is_zeroed = tensor->role != OUTPUT && !tensor->filled_rows && tenon_is_dense(x);
    poison(image, 0, x->offset, pattern);
    poison(image, x->offset + (is_zeroed ? tenon_span(x) : 0), image->bytes, pattern);
    check_spot spot = {.tensor = tensor, .random = seed};
    int64_t rows = tensor->filled_rows ? tensor->filled_rows : x->shape[1];
    for (spot.at[3] = 0; tensor->role != OUTPUT && spot.at[3] < x->shape[3]; spot.at[3]++) {
        for (spot.at[2] = 0; spot.at[2] < x->shape[2]; spot.at[2]++) {
            for (spot.at[1] = 0; spot.at[1] < rows; spot.at[1]++) {
                fill_row(x, &spot, is_zeroed);
            }
        }
    }
    return true;
}

/* f32, f16 and bf16: blocks of one value. half.h has their layouts. */
#include "formats/half.h"
#include "formats/list.h"

static void decode_f32(float *to, const void *from, int64_t count) {
    memmove(to, from, (size_t)count * sizeof *to);
}

static void encode_f32(void *to, const float *from, int64_t count) {
    memmove(to, from, (size_t)count * sizeof *from);
}

static void decode_f16(float *to, const void *from, int64_t count) {
    const uint16_t *halves = from;
    for (int64_t i = 0; i < count; i++) {
        to[i] = half_to_float(halves[i]);
    }
}

static void encode_f16(void *to, const float *from, int64_t count) {
    uint16_t *halves = to;
    for (int64_t i = 0; i < count; i++) {
        halves[i] = float_to_half(from[i]);
    }
}

static void decode_bf16(float *to, const void *from, int64_t count) {
    const uint16_t *bfloats = from;
    for (int64_t i = 0; i < count; i++) {
        to[i] = bfloat_to_float(bfloats[i]);
    }
}

static void encode_bf16(void *to, const float *from, int64_t count) {
    uint16_t *bfloats = to;
    for (int64_t i = 0; i < count; i++) {
        bfloats[i] = float_to_bfloat(from[i]);
    }
}

const format format_f32 = {decode_f32, encode_f32, NULL};
const format format_f16 = {decode_f16, encode_f16, NULL};
const format format_bf16 = {decode_bf16, encode_bf16, NULL};

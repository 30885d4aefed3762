#include "formats/extremes.h"

#include "formats/scale.h"

#define SEARCH_LANES 4
#include "formats/search/lanes.h"

enum { RUN = 16 };

LANE_INLINE lanes load(const float *from) {
    lanes x;
    memcpy(&x, from, sizeof x);
    return x;
}

static void find_range(float *least, float *greatest, const float *values, int count) {
    lanes low = load(values), high = low;
    for (int i = 0; i < count; i += RUN) {
        lanes a = load(values + i), b = load(values + i + 4), c = load(values + i + 8),
              d = load(values + i + 12);
        low = lesser(lesser(lesser(b, a), lesser(d, c)), low);
        high = greater(greater(greater(b, a), greater(d, c)), high);
    }
    *least = low[0];
    *greatest = high[0];
    for (int lane = 1; lane < SEARCH_LANES; lane++) {
        *least = low[lane] < *least ? low[lane] : *least;
        *greatest = high[lane] > *greatest ? high[lane] : *greatest;
    }
}

float largest_magnitude(const float *values, int count) {
    lanes high = {0};
    for (int i = 0; i < count; i += RUN) {
        lanes a = magnitude(load(values + i)), b = magnitude(load(values + i + 4)),
              c = magnitude(load(values + i + 8)), d = magnitude(load(values + i + 12));
        high = greater(greater(greater(b, a), greater(d, c)), high);
    }
    high = greater(high, (lanes){high[2], high[3], high[0], high[1]});
    return greater(high, each(high[1]))[0];
}

float extreme_value(const float *values, int count) {
    float least, greatest;
    find_range(&least, &greatest, values, count);
    if (-least != greatest) {
        return -least > greatest ? least : greatest;
    }
    while (fabsf(*values) != greatest) {
        values++;
    }
    return greatest > 0 ? *values : 0;
}

/* The whole parts of (value - start) * factor + lift, from 0 to `top`. */
static void floor_codes(uint8_t *restrict codes, const float *values, float start, float factor,
                        float lift, float top) {
    int32_t wholes[32];
    for (int i = 0; i < 32; i += SEARCH_LANES) {
        int_lanes whole = to_whole(clamped((load(values + i) - start) * factor + lift, 0, top));
        memcpy(wholes + i, &whole, sizeof whole);
    }
    for (int i = 0; i < 32; i++) {
        codes[i] = (uint8_t)wholes[i];
    }
}

void offset_codes(uint8_t *codes, const float *values, float factor, float zero) {
    floor_codes(codes, values, 0, factor, zero + 0.5f, 2 * zero - 1);
}

int byte_codes(int8_t *restrict codes, const float *values, int count, float factor) {
    int_lanes sums = {0};
    for (int start = 0; start < count; start += RUN) {
        int32_t wholes[RUN];
        UNROLLED
        for (int i = 0; i < RUN; i += SEARCH_LANES) {
            lanes steps = clamped(load(values + start + i) * factor, -127, 127);
            int_lanes whole = to_whole(steps + steps) - to_whole(steps);
            memcpy(wholes + i, &whole, sizeof whole);
            sums += whole;
        }
        for (int i = 0; i < RUN; i++) {
            codes[start + i] = (int8_t)wholes[i];
        }
    }
    return sums[0] + sums[1] + sums[2] + sums[3];
}

void range_codes(uint8_t *codes, uint16_t *scale, uint16_t *minimum, const float *values,
                 float top) {
    float least, greatest;
    find_range(&least, &greatest, values, 32);
    least = clamp_float(least, -HALF_MAX, HALF_MAX);
    *minimum = float_to_half(least);
    float step = (greatest - least) / top;
    if (step > 0 && step < 0x1p-22f) { /* f16 is so coarse here that codes must follow it */
        step = ceilf(step * 0x1p24f) * 0x1p-24f;
        least = half_to_float(*minimum);
    }
    floor_codes(codes, values, least, store_scale(scale, step), 0.5f, top);
}

/* Adding 2^22 times a size's power of two leaves its count of steps in the lowest bits. */
float fp4_codes(uint8_t *restrict codes, const float *values, float factor) {
    int32_t wholes[32];
    lanes loss = {0};
    for (int i = 0; i < 32; i += SEARCH_LANES) {
        lanes x = load(values + i), size = magnitude(x) * factor, held = lesser(size, each(6));
        int_lanes power = (int_lanes)greater(held, each(1)) & 0x7f800000;
        lanes lift = (lanes)(power + (22 << 23)), sum = held + lift, miss = size - (sum - lift);
        int_lanes code = ((int_lanes)sum & 7) + (power >> 22) - 2 * 127;
        code |= (int_lanes)x >> 31 & (code != 0) & 8;
        memcpy(wholes + i, &code, sizeof code);
        loss += miss * miss;
    }
    for (int i = 0; i < 32; i++) {
        codes[i] = (uint8_t)wholes[i];
    }
    return loss[0] + loss[1] + loss[2] + loss[3];
}

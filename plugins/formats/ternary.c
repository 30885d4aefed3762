/* The best codes zero the magnitudes under some threshold, and the best scale is the mean of the
 * others. A histogram of the magnitudes prices every threshold in one pass. */
#include "formats/ternary.h"

#include "formats/scale.h"

enum { BINS = 64 };

static float best_scale(const float *values) {
    float factor = BINS * reciprocal(fabsf(extreme_value(values, 256)));
    double sums[BINS + 1] = {0};
    int counts[BINS + 1] = {0};
    for (int i = 0; i < 256; i++) {
        int bin = (int)(fabsf(values[i]) * factor);
        sums[bin] += fabsf(values[i]);
        counts[bin]++;
    }
    double sum = 0, scale = 0, best_gain = 0; /* the gain is the fall in squared error */
    for (int bin = BINS, count = 0; bin >= 0; bin--) {
        sum += sums[bin];
        count += counts[bin];
        if (sum * sum > best_gain * count) {
            scale = sum / count;
            best_gain = sum * scale;
        }
    }
    return (float)scale;
}

uint16_t fit_ternary(uint8_t *restrict codes, const float *restrict values) {
    uint16_t scale;
    float factor = store_scale(&scale, best_scale(values));
    for (int i = 0; i < 256; i++) {
        float steps = values[i] * factor;
        codes[i] = (uint8_t)(1 + (steps > 0.5f) - (steps < -0.5f));
    }
    return scale;
}

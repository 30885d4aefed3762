/* Elementary functions to a few units in the last place. Vulkan's own may be far less exact (its
 * sine to 2^-11) and are undefined at the ends of their ranges. */
float power_of_two(int exponent) {
    return intBitsToFloat((exponent + 127) << 23);
}

float exponential(float x) {
    precise float limited = clamp(x, -104.0, 89.0), twos = roundEven(limited * 1.44269504);
    precise float rest = limited - twos * 0.693359375 + twos * 2.12194440e-4;
    int first = int(twos) / 2;
    precise float result = exp2(rest * 1.44269504) * power_of_two(first) * power_of_two(int(twos) - first);
    return is_nan(x) ? x : is_minus_infinity(x) || x < -103.9 ? 0 : result;
}

float logarithm(float x) {
    return is_nan(x) || x < 0 ? NAN : x == 0 ? MINUS_INFINITY : magnitude_bits(x) == INFINITY_BITS ? x : log(x);
}

float exponential_less_one(float x) {
    float series = x + x * x * (1.0 / 2 + x * (1.0 / 6 + x * (1.0 / 24 + x * (1.0 / 120 + x * (1.0 / 720 + x / 5040)))));
    return abs(x) < 0.25 ? series : exponential(x) - 1;
}

/* log(1 + y) is 2 atanh(y / (2 + y)), whose series keeps the precision of a small y. */
float softplus(float x) {
    float y = exponential(-abs(x)), z = y / (2 + y), s = z * z;
    float series = 1 + s * (1.0 / 3 + s * (1.0 / 5 + s * (1.0 / 7 + s * (1.0 / 9 + s * (1.0 / 11 + s / 13)))));
    return is_nan(x) ? x : max(x, 0) + 2 * z * series;
}

float sigmoid(float x) {
    float small = exponential(-abs(x));
    return (x < 0 ? small : 1) / (1 + small);
}

float hyperbolic_tangent(float x) {
    float small = exponential(-2 * abs(x)), square = x * x;
    float series = x + x * square * (-1.0 / 3 + square * (2.0 / 15 - square * (17.0 / 315)));
    return abs(x) < 0.125 ? series : (x < 0 ? -1 : 1) * (1 - small) / (1 + small);
}

/* The standard normal distribution function, by formula 7.1.26 of Abramowitz and Stegun. */
float normal_below(float x) {
    float z = min(abs(x), 20) * 0.70710678, t = 1 / (1 + 0.3275911 * z);
    float series = 0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429)));
    float tail = 0.5 * t * series * exponential(-z * z);
    return x < 0 ? tail : 1 - tail;
}

/* The fraction of a turn in a finite angle of at least 1/2, times 2^32. */
uint turn_fraction(float angle) {
    /* The bits of 1 / (2 pi), after a word of zeros. */
    const uint inverse[7] = {0, 0x28be60db, 0x9391054a, 0x7f09d5f4, 0x7d4d3770, 0x36d8a566, 0x4f10e410};
    uint bits = floatBitsToUint(angle), first = (bits >> 23) - 118, word = first / 32, shift = first % 32;
    uvec2 window = uvec2(inverse[word], inverse[word + 1]) << shift |
                   uvec2(inverse[word + 1], inverse[word + 2]) >> 1 >> (31 - shift);
    uint whole = bits & 0x7fffff | 0x800000, high, low;
    umulExtended(whole, window.y, high, low);
    return whole * window.x + high;
}

vec2 cosine_and_sine(float angle) {
    float r = abs(angle);
    uint quarter = 0;
    if (r > 0.75) {
        uint fraction = turn_fraction(r);
        quarter = (fraction + (1u << 29)) >> 30;
        r = float(int(fraction - (quarter << 30))) * (6.283185307 / 4294967296.0);
    }
    float s = r * r;
    vec2 point = vec2(1 + s * (-1.0 / 2 + s * (1.0 / 24 + s * (-1.0 / 720 + s / 40320))),
                      r + r * s * (-1.0 / 6 + s * (1.0 / 120 + s * (-1.0 / 5040 + s / 362880))));
    point = (quarter & 1) != 0 ? vec2(-point.y, point.x) : point;
    point = (quarter & 2) != 0 ? -point : point;
    return magnitude_bits(angle) >= INFINITY_BITS ? vec2(NAN) : vec2(point.x, angle < 0 ? -point.y : point.y);
}

float masked(float score, float slope, float mask) {
    precise float sum = score + slope * mask; /* every caller must get the same rounding */
    return is_minus_infinity(mask) && !is_nan(score) ? mask : sum;
}

/* score - peak, for a finite peak. */
float below_peak(float score, float peak) {
    return is_minus_infinity(score) ? score : score - peak;
}

/* ALiBi's, as <tenon/ops.h> defines it. */
float slope_of(uint head, uint heads, float max_bias) {
    uint whole = 1u << findMSB(heads);
    return exp2(-max_bias * (head < whole ? head + 1 : head - whole + 0.5) / whole);
}

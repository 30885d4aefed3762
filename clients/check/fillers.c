/* The values that cases put in float and integer tensors. */
#include "case.h"

#include <math.h>

/* SplitMix64. */
uint64_t check_random(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

double fill_noise(check_spot *spot) {
    double share = (double)(check_random(&spot->random) >> 32) * 0x1p-32;
    double low = spot->tensor->low, high = spot->tensor->high;
    return low == high ? 2 * share - 1 : low + (high - low) * share;
}

double fill_whole(check_spot *spot) {
    return floor(fill_noise(spot));
}

double fill_constant(check_spot *spot) {
    return spot->tensor->low;
}

double fill_list(check_spot *spot) {
    return spot->tensor->list[(size_t)spot->index % spot->tensor->list_count];
}

double fill_distinct(check_spot *spot) {
    int64_t limit = (int64_t)spot->tensor->high;
    return (double)((limit - 1 + spot->index * (limit / 3 + 1)) % limit);
}

double fill_mask(check_spot *spot) {
    return spot->at[1] == 1 || check_random(&spot->random) % 4 == 0 ? -INFINITY : fill_noise(spot);
}

/* Each 16 values peak at 127 steps, and the step is a power of two that holds for 256. */
double fill_exact(check_spot *spot) {
    int code = spot->at[0] % 16 == 7 ? 127 : (int)(check_random(&spot->random) % 255) - 127;
    return (double)code / (128 << (spot->at[0] / 256 + spot->at[1]) % 2);
}

double fill_uneven(check_spot *spot) {
    return fill_noise(spot) * (double)(2 + (spot->at[0] / 32 + spot->at[1]) % 3) / 4;
}

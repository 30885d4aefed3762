/* Searches for the scales of a block of 256 values whose groups scale it by small integers.
 *
 * Each group first gets the scale that it would choose freely. The largest of those fixes the
 * block's f16 scale. Each group then tries the integers near its wish, with its codes chosen anew
 * for each, so that rounding the scales costs little. */
#ifndef FORMATS_FIT_H
#define FORMATS_FIT_H

#include "formats/ladder.h"

struct fit_rules {
    struct ladder ladder;
    int group_length; /* 16 or 32 */
    int scale_bits;   /* of a group's scale, and of its minimum */
    /* The trials stretch the ladder from `tightest` times a group's range, which clips the group's
     * ends, to `loosest` times. */
    float tightest, loosest;
};

struct fit {
    uint16_t scale, minimum; /* f16 */
    uint8_t scales[16], minimums[16];
    uint8_t codes[256];
};

/* value = scale * (scales[g] - 2^(scale_bits - 1)) * level. Sets no minimums. */
void fit_signed(struct fit *fit, const struct fit_rules *rules, const float *values);

/* value = scale * scales[g] * level - minimum * minimums[g], on a ladder that starts at 0. */
void fit_offset(struct fit *fit, const struct fit_rules *rules, const float *values);

/* The scale of either sign that suits one group best. */
float fit_free_scale(const struct fit_rules *rules, const struct group *group);

#endif

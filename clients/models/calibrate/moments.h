/* Sums over a site's tokens, for each expert: of each input times each other, and of each input
 * times the site's misses.
 *
 * A miss is what the float model has and the quantized one lacks: at the outcome, if the site has
 * one, and else at the input. Misses are summed for two halves of the text apart, so that one can
 * tell whether the other's pattern is real. */
#ifndef CALIBRATE_MOMENTS_H
#define CALIBRATE_MOMENTS_H

#include "stages.h"

enum { HALVES = 2 };

typedef struct moments {
    const site *site;
    int64_t miss_length; /* 0 if there are no misses */
    host_array sums;     /* see products_at and misses_at */
    int64_t *counts;     /* of each expert's tokens */
    int batches;
    float gain; /* of every value, to suit 8-bit blocks */
} moments;

/* Fills a zeroed one. Close it even after a failure. */
tenon_status moments_open(moments *m, const workbench *bench, const site *where, bool has_misses);
void moments_close(moments *m);

/* Adds a batch. `exact` is what the float model saw, if there are misses. `spare` is any array. */
tenon_status moments_add(moments *m, workbench *bench, const sight *seen, const sight *exact,
                         int64_t tokens, host_array *spare);
/* After the last batch. */
void moments_finish(moments *m);

/* Where an expert's symmetric matrix starts in `sums`. */
static inline int64_t products_at(const moments *m, int64_t expert) {
    return expert * m->site->length * (m->site->length + HALVES * m->miss_length);
}

/* Likewise, a row for each value of a miss. */
static inline int64_t misses_at(const moments *m, int64_t expert, int half) {
    return products_at(m, expert) + m->site->length * (m->site->length + half * m->miss_length);
}

#endif

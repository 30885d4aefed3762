/* Where a model's time goes: its steps, summed by their ops and the shapes of their weights. */
#ifndef TENON_BENCH_PROFILE_H
#define TENON_BENCH_PROFILE_H

#include "../cli.h"

/* Starts zeroed. */
typedef struct bench_profile {
    struct profile_row *rows;
    size_t count;
    bool is_incomplete; /* memory ran out */
} bench_profile;

/* Has the form of a `timed` callback, whose user is the profile. */
void bench_profile_add(void *profile, const tenon_timing *timing);
/* Leaves it empty. */
void bench_profile_clear(bench_profile *profile);
/* Sorts the rows, slowest first, and adds one for what they leave of `seconds`. */
tenon_status bench_profile_finish(bench_profile *profile, double seconds, tenon_error *error);

/* Both give calls and times for one of `runs`. */
void bench_profile_print(const bench_profile *profile, double runs);
json_t *bench_profile_json(const bench_profile *profile, double runs);

#endif

/* tenon bench --tune: finds the best values of the options that a device offers for tuning. */
#ifndef BENCH_TUNE_H
#define BENCH_TUNE_H

#include "../cli.h"

/* In tokens a second; 0 for a test that is skipped. */
typedef struct tuned_speeds {
    double prompt, generation;
} tuned_speeds;

/* Loads the model with these options after the user's, and times it. */
typedef tenon_status tune_trial(void *user, const char *options, tuned_speeds *speeds,
                                tenon_error *error);

/* Tries each value of one option after another, on the first selected device that has any. */
tenon_status bench_tune(tune_trial *trial, void *user, tenon_error *error);

#endif

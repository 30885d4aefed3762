#ifndef TENON_BENCH_OPS_H
#define TENON_BENCH_OPS_H

#include "../cli.h"

typedef struct bench_ops_options {
    const char *only; /* a row's name, or its start up to a slash; null for all */
    int64_t threads, repeats;
    uint64_t span; /* the bytes to cycle through, so that reads miss the caches */
    bool json;
} bench_ops_options;

/* Returns the exit status. */
int bench_ops(const bench_ops_options *options);

#endif

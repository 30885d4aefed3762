/* Encodes a site's matrices against its moments. */
#ifndef CALIBRATE_ROUNDING_H
#define CALIBRATE_ROUNDING_H

#include "factor.h"
#include "quantize/recoder.h"

/* Zeroed, and with its recoder opened and its meter set, it is ready. */
typedef struct rounder {
    recoder coder;
    const meter *meter;
    factor factor;
    host_array colourer; /* the whitener's transpose */
    host_array changes;
} rounder;

void rounder_close(rounder *r);

typedef struct rounded_matrix {
    planned_tensor tensor; /* with the type to give it */
    void *blocks;          /* which the caller frees, even after a failure */
} rounded_matrix;

typedef struct rounding {
    rounded_matrix matrices[MOST_READERS];
    uint32_t count;
    moments *moments; /* whose misses it uses up; null if all inputs count alike */
    float evenness;   /* as factor_make takes it */
    /* May be null. Called for each matrix and expert, while the rounder has that one's factor. */
    tenon_status (*visit)(void *user, const planned_tensor *tensor, int64_t expert,
                          const guide *hints);
    void *user;
} rounding;

static inline uint64_t planned_bytes(const planned_tensor *tensor, uint32_t type) {
    return (uint64_t)(planned_rows(tensor) * tenon_row_bytes(type, tensor->shape[0]));
}

tenon_status round_matrices(rounder *r, rounding *job);

#endif

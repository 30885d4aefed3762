/* From the covariance H of a matrix's inputs to what TENON_OP_ENCODE needs to minimise e H e', for
 * a row's errors e.
 *
 * With the inputs in the order of the search, the inverse of H is R' R for an upper triangular R.
 * The feedback is R with each row divided by minus its diagonal, and the importance is one over
 * that diagonal's square. */
#ifndef CALIBRATE_FACTOR_H
#define CALIBRATE_FACTOR_H

#include "moments.h"

/* Zeroed, it is empty. It can be made again and again. */
typedef struct factor {
    host_array importance, feedback, order;
    host_array whitener; /* R, with its columns in the row's own order */
} factor;

/* For blocks of up to `block` values. `evenness` is how much every input counts besides, as a share
 * of a usual one. */
tenon_status factor_make(factor *f, workbench *bench, const moments *m, int64_t expert,
                         int64_t block, float evenness);
void factor_free(factor *f);

#endif

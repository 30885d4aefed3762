/* Comparing images. Each function returns false, and says why in `error`, at the first fault. */
#ifndef CHECK_JUDGE_H
#define CHECK_JUDGE_H

#include "image.h"

/* Each value of a float or integer tensor. NaNs and infinities must match. */
bool check_values_agree(const tenon_operand *got, const tenon_operand *wanted, check_bound bound,
                        tenon_error *error);

/* Two encodings of the f32 tensor `source`, with what they decode to. */
typedef struct check_encoding {
    const tenon_operand *blocks, *values;
} check_encoding;

/* A block that differs from the wanted one may have this many times its rms error. */
#define ENCODING_ERROR_RATIO 1.25

bool check_encodings_agree(check_encoding got, check_encoding wanted, const tenon_operand *source,
                           tenon_error *error);

/* The same for what two results of ENCODE decode to, by the op's own measure of all their error.
 * `inputs` are the op's, with nulls for those that are absent. */
bool check_searches_agree(const tenon_operand *got, const tenon_operand *wanted,
                          const tenon_operand *const *inputs, tenon_error *error);

/* That the guards and gaps are as `before`. This overwrites the values in `got`. */
bool check_guards_hold(const check_image *got, const check_image *before, tenon_error *error);

#endif

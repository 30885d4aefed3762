/* What each type would cost each matrix, in KL divergence of the model's output.
 *
 * A matrix is encoded in one type, and a little text is run through a model that differs only in
 * that. The other types cost that much times their error on some of its rows, over this type's. */
#ifndef CALIBRATE_SURVEY_H
#define CALIBRATE_SURVEY_H

#include "calibration.h"

enum { CHOICES = 19 };

/* The types to choose from. */
extern const uint32_t choices[CHOICES];

typedef struct costs {
    double of[CHOICES]; /* infinite for a type that the rows are not whole blocks of */
    bool is_known;      /* false if the model did not read the matrix */
} costs;

/* Fills zeroed costs, one for each tensor, of the wanted matrices. */
tenon_status survey_model(calibration *c, costs *all);

#endif

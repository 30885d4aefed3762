/* How an importance matrix applies to an output's tensors. */
#ifndef QUANTIZE_WEIGHING_H
#define QUANTIZE_WEIGHING_H

#include "output.h"

/* Refuses one that does not fit, gives notice of what it lacks, and names it in the metadata. */
tenon_status weighing_check(const model_output *out, tenon_error *error);
/* Fills a zeroed importance, whose values stay null if all inputs count alike. */
tenon_status weighing_of(model_output *out, const planned_tensor *tensor, importance *found);

#endif

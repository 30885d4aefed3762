/* A small fixed piece of a model, in a device's memory, that takes every optional path: a prompt's
 * products and attention, and then a token's feed-forward block as two claims. */
#ifndef GPU_SPECIMEN_H
#define GPU_SPECIMEN_H

#include "gpu/proof.h"

#include <stdbool.h>

typedef struct specimen specimen;

/* Sets `*made`, to be destroyed, even if it fails. */
tenon_status specimen_create(const prover *with, specimen **made, tenon_error *error);
/* Accepts null. */
void specimen_destroy(specimen *it);
/* Runs it often enough to be recorded, and keeps the results as the right ones. */
tenon_status specimen_learn(specimen *it, tenon_error *error);
/* Runs it likewise, and sets whether every result is close to those. */
tenon_status specimen_repeat(specimen *it, bool *agrees, tenon_error *error);

#endif

/* Finds a listed tensor in a checkpoint, and says how it is rearranged on its way. */
#ifndef CONVERT_SOURCES_H
#define CONVERT_SOURCES_H

#include "quantize/planned.h"
#include "safetensors.h"
#include "settings.h"

typedef struct source_search {
    const hub_model *model;
    const checkpoint *weights;
    const char *folder;
    int64_t layer;
    tenon_error *error;
} source_search;

/* A tensor by its name in the table, which is marked as used; null if there is none. */
source_tensor *claim_source(const source_search *search, const char *name);
/* Fills `entry`, from the row's own names or else from `hub_names`. The caller frees its `stack`,
 * also after a failure. */
tenon_status plan_from_source(const source_search *search, const listed_tensor *listed,
                              bool is_bias, const char *hub_names, planned_tensor *entry);

#endif

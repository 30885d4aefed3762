/* Which type each tensor of a file gets. A mix gives the types that it has in llama.cpp. */
#ifndef QUANTIZE_CHOICE_H
#define QUANTIZE_CHOICE_H

#include "planned.h"
#include "schemes.h"

/* What the mixes need to know of a model; 0 where it does not say. */
typedef struct model_outline {
    const char *architecture;
    uint32_t layers;
    uint32_t experts;
    uint32_t heads_per_key; /* query heads for each key head */
    bool is_guided;         /* by an importance matrix or by calibration */
} model_outline;

/* Whether it is a weight matrix, or a stack of them, that a runtime can take quantized. */
bool is_weight_matrix(const planned_tensor *tensor);
/* Whether it is one whose blocks are to be searched for, given a guide. */
bool is_searched(const planned_tensor *tensor);
/* -1 outside the layers. */
int64_t layer_of(const planned_tensor *tensor);

/* Sets each tensor's `wanted_type` and `type`. One that is no weight matrix keeps the `type` that
 * it comes with, unless the scheme is f32. */
tenon_status choose_types(const scheme *how, const model_outline *model, planned_tensor *tensors,
                          uint32_t count, tenon_error *error);

/* The one that gives the logits: the embedding, if it is tied. Null if there is neither. */
const planned_tensor *output_matrix(const planned_tensor *tensors, uint32_t count);

#endif

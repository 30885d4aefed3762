/* The tensors that a converted file will hold, each matched with its source. */
#ifndef CONVERT_MANIFEST_H
#define CONVERT_MANIFEST_H

#include "quantize/output.h"
#include "safetensors.h"
#include "settings.h"

/* Lists them in `out`, as f32. Fails if a tensor is missing, has another shape than the settings
 * give it, or would go unused. */
tenon_status manifest_build(const hub_model *model, checkpoint *weights, model_output *out,
                            tenon_error *error);

#endif

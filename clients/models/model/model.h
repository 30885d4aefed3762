/* A loaded model. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "architectures/metadata.h"

#include <stdatomic.h>

struct tenon_model {
    tenon_context *context;
    const architecture *kind;
    model_settings settings;
    tenon_model_summary summary;
    /* Those of a layer share a home. After them comes one for the embeddings and the output. */
    tenon_group *groups[TENON_MODEL_MAX_LAYERS + 1];
    weight_file weights, adapters[TENON_MODEL_MAX_ADAPTERS];
    uint32_t adapter_count;
    atomic_uint engines; /* that run it now */
};

static inline const char *model_path(const tenon_model *model) {
    return tenon_gguf_describe(model->weights.gguf)->path;
}

/* weights.c */

/* Fills one whose `gguf` is set, and refuses a tensor that the architecture's tables do not take.
 * Release it even after a failure. */
tenon_status load_weights(tenon_model *model, weight_file *file, tenon_error *error);
/* The same of an adapter, for a model that has its weights. */
tenon_status load_adapter(tenon_model *model, weight_file *file, tenon_error *error);
void release_weights(weight_file *file);
/* Frees the memory that running has given to a layer's weights, or for any other number to those
 * outside the layers. No graph may be using them. */
tenon_status renew_weights(tenon_model *model, int64_t layer, tenon_error *error);

/* graph.c */

/* `buffers` are STEP_*. */
tenon_status build_step(const tenon_model *model, const cache *state, const step_shape *shape,
                        tenon_buffer *const *buffers, tenon_graph **graph, tenon_error *error);
/* One of those, as the step's graph sees it. It has no values if the step does not use it. */
tenon_operand step_buffer_layout(const tenon_model *model, const step_shape *shape, int which);

#endif

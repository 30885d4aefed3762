/* A model's config.json, as an architecture's settings. */
#ifndef CONVERT_SETTINGS_H
#define CONVERT_SETTINGS_H

#include "architectures/metadata.h"
#include "rope.h"

typedef struct hub_model {
    const architecture *kind;
    const hub_form *form;
    model_settings settings;
    rope_scaling scaling;
    bool is_tied; /* the embedding is also the output matrix */
} hub_model;

/* A setting that changes the model's results and that GGUF cannot carry is TENON_UNSUPPORTED. */
tenon_status hub_model_read(const char *folder, hub_model *model, tenon_error *error);

#endif

/* A model's config.json, and the GGUF metadata that says the same. */
#ifndef CONVERT_SETTINGS_H
#define CONVERT_SETTINGS_H

#include "families.h"
#include "rope.h"

#include <tenon/models/gguf.h>

typedef struct model_settings {
    const family *family;
    uint32_t traits;
    int64_t extents[EXTENT_COUNT];
    uint32_t layers;
    uint32_t heads;
    uint32_t key_heads;
    uint32_t window; /* 0 for none */
    double epsilon;
    rope_settings rope;
} model_settings;

/* A setting that changes the model's results and that GGUF cannot carry is TENON_UNSUPPORTED. */
tenon_status model_settings_read(const char *folder, model_settings *model, tenon_error *error);
void model_settings_write(const model_settings *model, tenon_gguf_writer *writer);

#endif

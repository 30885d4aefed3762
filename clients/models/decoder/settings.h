/* A model's sizes and constants, from its metadata. */
#ifndef DECODER_SETTINGS_H
#define DECODER_SETTINGS_H

#include "architecture.h"

#include <tenon/ops.h>

/* Every size is from 1 to TENON_MODEL_MAX_DIMENSION. */
typedef struct decoder_settings {
    int64_t layers;
    int64_t context;
    int64_t vocabulary;
    int64_t width;
    int64_t ffn_width;
    int64_t heads;
    int64_t kv_heads;
    int64_t key_size;
    int64_t value_size;
    uint32_t window; /* 0 for none */
    float epsilon;
    tenon_rope_params rope;
} decoder_settings;

/* Refuses any key of the architecture that would go unused. */
tenon_status decoder_read_settings(const tenon_gguf *gguf, const decoder_architecture *architecture,
                                   decoder_settings *settings, tenon_error *error);

#endif

#include "decoder.h"
#include "support/failure.h"

#include <stdlib.h>

tenon_status tenon_model_create(tenon_context *context, const tenon_gguf *gguf, tenon_model **model,
                                tenon_error *error) {
    const decoder_architecture *architecture;
    decoder_settings settings;
    tenon_status status = decoder_find_architecture(gguf, &architecture, error);
    status = status ? status : decoder_read_settings(gguf, architecture, &settings, error);
    if (status != TENON_OK) {
        return on_one_line(status, error);
    }
    tenon_model *made = calloc(1, sizeof *made + (size_t)settings.layers * sizeof *made->layers);
    if (!made) {
        return fail_memory(error, tenon_gguf_describe(gguf)->path);
    }
    made->context = context;
    made->gguf = gguf;
    made->architecture = architecture;
    made->settings = settings;
    made->summary = (tenon_model_summary){.size = sizeof made->summary,
                                          .token_count = (uint32_t)settings.vocabulary,
                                          .architecture = architecture->name,
                                          .layer_count = (uint32_t)settings.layers,
                                          .trained_context = (uint32_t)settings.context};
    status = decoder_load_weights(made, error);
    if (status != TENON_OK) {
        tenon_model_destroy(made);
        return on_one_line(status, error);
    }
    *model = made;
    return TENON_OK;
}

void tenon_model_destroy(tenon_model *model) {
    if (model) {
        for (int64_t i = 0; i < model->settings.layers; i++) {
            decoder_release_block(&model->layers[i]);
        }
        decoder_release_block(&model->ends);
        free(model);
    }
}

const tenon_model_summary *tenon_model_describe(const tenon_model *model) {
    return &model->summary;
}

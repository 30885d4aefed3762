#include "model.h"

#include "support/failure.h"
#include "text/keys.h"

#include <stdlib.h>

/* What a GGUF file that is no language model is instead, or null. */
static const char *other_kind(const tenon_gguf *gguf) {
    const char *kind = "";
    const char *name = "";
    tenon_gguf_get_string(gguf, "general.type", &kind, NULL);
    tenon_gguf_get_string(gguf, "general.architecture", &name, NULL);
    if (strcmp(kind, "mmproj") == 0 || strcmp(name, "clip") == 0) {
        return "an mmproj file (an image or audio encoder)";
    }
    if (strcmp(kind, "adapter") == 0) {
        return "a LoRA adapter";
    }
    if (strcmp(kind, "imatrix") == 0) {
        return "an importance matrix";
    }
    if (tenon_gguf_describe(gguf)->tensor_count == 0) {
        return "a vocabulary or metadata with no tensors";
    }
    return NULL;
}

static tenon_status choose_architecture(tenon_model *model, tenon_error *error) {
    const char *other = other_kind(model->weights.gguf), *name;
    if (other) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is %s, not a language model",
                          model_path(model), other);
    }
    if (tenon_gguf_get_string(model->weights.gguf, "general.architecture", &name, error)) {
        return TENON_BAD_FILE;
    }
    model->kind = find_architecture(name);
    if (model->kind) {
        return TENON_OK;
    }
    char known[256] = "";
    for (size_t i = 0; architectures[i]; i++) {
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", architectures[i]->name);
    }
    return TENON_FAIL(error, TENON_UNSUPPORTED, "%s: unknown architecture '%.64s'; Tenon runs %s",
                      model_path(model), name, known);
}

/* The layers come first because groups fill the fastest device in this order, and much of an
 * embedding table is never read. */
static tenon_status create_groups(tenon_model *model, tenon_error *error) {
    int64_t layers = model->settings.layers;
    for (int64_t i = 0; i < layers; i++) {
        char name[16];
        snprintf(name, sizeof name, "layer %u", (uint16_t)i);
        TRY(tenon_group_create(model->context, name, &model->groups[i], error));
    }
    return tenon_group_create(model->context, "embeddings and output", &model->groups[layers],
                              error);
}

static void summarize(tenon_model *model) {
    const model_settings *s = &model->settings;
    const tenon_gguf *gguf = model->weights.gguf;
    tenon_model_summary *summary = &model->summary;
    *summary = (tenon_model_summary){sizeof *summary, (uint32_t)s->vocabulary, model->kind->name,
                                     (uint32_t)s->layers, .trained_context = (uint32_t)s->context};
    const tenon_gguf_tensor *tensor;
    for (uint32_t i = 0; (tensor = tenon_gguf_tensor_at(gguf, i)); i++) {
        if (model->weights.buffers[i]) {
            summary->parameter_count += tensor->shape[0] * tensor->shape[1] * tensor->shape[2];
            summary->weight_bytes += tensor->bytes;
        }
    }
    if (s->is_encoder) {
        uint32_t usual = 0;
        tenon_gguf_get_u32(gguf, KEY_LONGEST_TEXT, &usual, NULL);
        summary->vector_length = (uint32_t)s->width;
        summary->longest_text = usual > 1 && usual < s->context ? usual : (uint32_t)s->context;
    }
}

static tenon_status load(tenon_model *model, tenon_error *error) {
    TRY(choose_architecture(model, error));
    TRY(read_model_settings(model->kind, model->weights.gguf, &model->settings, error));
    TRY(create_groups(model, error));
    TRY(load_weights(model, &model->weights, error));
    summarize(model);
    return TENON_OK;
}

tenon_status tenon_model_create(tenon_context *context, const tenon_gguf *gguf, tenon_model **model,
                                tenon_error *error) {
    tenon_model *made = calloc(1, sizeof *made);
    if (!made) {
        return fail_memory(error, tenon_gguf_describe(gguf)->path);
    }
    made->context = context;
    made->weights.gguf = gguf;
    tenon_status status = load(made, error);
    if (status != TENON_OK) {
        tenon_model_destroy(made);
        return on_one_line(status, error);
    }
    *model = made;
    return TENON_OK;
}

static tenon_status check_adapter(const tenon_model *model, weight_file *file, tenon_error *error) {
    const char *path = tenon_gguf_describe(file->gguf)->path, *type = "", *name = "";
    tenon_gguf_get_string(file->gguf, "adapter.type", &type, NULL);
    tenon_gguf_get_string(file->gguf, "general.architecture", &name, NULL);
    if (strcmp(type, "lora") != 0) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s is not a LoRA adapter", path);
    }
    if (strcmp(name, model->kind->name) != 0) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s adapts the architecture '%.64s', not %s", path,
                          name, model->kind->name);
    }
    if (tenon_gguf_find(file->gguf, "adapter.alora.invocation_tokens")) {
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "%s is an activated LoRA, which applies only after certain tokens", path);
    }
    tenon_status status = tenon_gguf_get_f32(file->gguf, "adapter.lora.alpha", &file->alpha, error);
    if (!isfinite(file->scale * file->alpha)) {
        return TENON_FAIL(error, TENON_INVALID, "%s: its scale or its alpha is not finite", path);
    }
    return status == TENON_NOT_FOUND ? TENON_OK : status;
}

tenon_status tenon_model_adapt(tenon_model *model, const tenon_gguf *adapter, float scale,
                               tenon_error *error) {
    if (model->engines > 0) {
        return TENON_FAIL(error, TENON_INVALID, "a model that has sequences cannot be adapted");
    }
    if (model->adapter_count == TENON_MODEL_MAX_ADAPTERS) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE, "a model can have %u adapters at most",
                          TENON_MODEL_MAX_ADAPTERS);
    }
    weight_file file = {adapter, .scale = scale};
    tenon_status status = check_adapter(model, &file, error);
    status = status ? status : load_adapter(model, &file, error);
    if (status != TENON_OK) {
        release_weights(&file);
        return on_one_line(status, error);
    }
    model->adapters[model->adapter_count++] = file;
    return TENON_OK;
}

void tenon_model_destroy(tenon_model *model) {
    if (model) {
        release_weights(&model->weights);
        for (uint32_t i = 0; i < model->adapter_count; i++) {
            release_weights(&model->adapters[i]);
        }
        for (int64_t i = 0; i <= model->settings.layers; i++) {
            tenon_group_destroy(model->groups[i]);
        }
        free(model);
    }
}

const tenon_model_summary *tenon_model_describe(const tenon_model *model) {
    return &model->summary;
}

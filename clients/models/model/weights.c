/* Checks a file's tensors against the architecture's tables, and wraps them in buffers. */
#include "model.h"
#include "support/failure.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct loader {
    const tenon_model *model;
    weight_file *file;
    const char *path;
    tenon_group *group;
    bool *is_known; /* by a tensor's index */
    tenon_error *error;
} loader;

typedef tenon_status row_loader(const loader *l, const listed_tensor *listed);

static tenon_status check_tensor(const loader *l, const tenon_gguf_tensor *tensor,
                                 const listed_tensor *listed) {
    const tenon_type_info *type = tenon_type(tensor->type);
    if (!type) {
        return TENON_FAIL(l->error, TENON_UNSUPPORTED,
                          "%s: tensor %s has type %u, which this version of Tenon does not know",
                          l->path, tensor->name, tensor->type);
    }
    const int64_t *has = tensor->shape, *wanted = listed->shape;
    if (memcmp(has, wanted, sizeof listed->shape) != 0) {
        char third[32];
        snprintf(third, sizeof third, ", %" PRId64, wanted[2]);
        return TENON_FAIL(l->error, TENON_BAD_FILE,
                          "%s: tensor %s has the shape [%" PRId64 ", %" PRId64 ", %" PRId64
                          ", %" PRId64 "], but the settings call for [%" PRId64 ", %" PRId64 "%s]",
                          l->path, tensor->name, has[0], has[1], has[2], has[3], wanted[0],
                          wanted[1], listed->rank > 2 ? third : "");
    }
    if (listed->rank == 1 ? !tenon_type_is_float(tensor->type)
                          : tenon_type_is_integer(tensor->type)) {
        return TENON_FAIL(l->error, TENON_UNSUPPORTED, "%s: tensor %s cannot be of type %s",
                          l->path, tensor->name, type->name);
    }
    return TENON_OK;
}

static void drop_pages(void *gguf, const void *memory, uint64_t bytes) {
    tenon_gguf_drop_pages(gguf, memory, bytes);
}

static bool is_aligned(const tenon_gguf_tensor *tensor) {
    uint32_t block_bytes = tenon_type(tensor->type)->block_bytes;
    uint32_t alignment = block_bytes % 4 == 0 ? 4 : block_bytes % 2 == 0 ? 2 : 1;
    return (uintptr_t)tensor->data % alignment == 0;
}

static tenon_status create_buffer(const loader *l, const tenon_gguf_tensor *tensor) {
    tenon_buffer **buffer = &l->file->buffers[tensor->index];
    tenon_buffer_config config = {sizeof config, TENON_BUFFER_CONSTANT, tensor->bytes, tensor->name,
                                  .group = l->group};
    if (is_aligned(tensor)) {
        config.memory = (void *)tensor->data;
        config.copied = drop_pages;
        config.copied_user = (void *)l->file->gguf;
    }
    tenon_status status = tenon_buffer_create(l->model->context, &config, buffer, l->error);
    if (status == TENON_OK && !config.memory) {
        status = tenon_buffer_write(*buffer, 0, tensor->data, tensor->bytes, l->error);
        tenon_gguf_drop_pages(l->file->gguf, tensor->data, tensor->bytes);
    }
    return status;
}

static tenon_status load_tensor(const loader *l, const listed_tensor *listed, bool is_required) {
    const tenon_gguf_tensor *tensor = tenon_gguf_find_tensor(l->file->gguf, listed->name);
    if (!tensor) {
        return is_required && !listed->is_ignored
                   ? TENON_FAIL(l->error, TENON_BAD_FILE, "%s: tensor %s is missing", l->path,
                                listed->name)
                   : TENON_OK;
    }
    l->is_known[tensor->index] = true;
    TRY(check_tensor(l, tensor, listed));
    return listed->is_ignored ? TENON_OK : create_buffer(l, tensor);
}

static bool has_tensor(const tenon_gguf *gguf, const listed_tensor *beside, const char *name) {
    char full[sizeof beside->name];
    snprintf(full, sizeof full, "%s%s", beside->prefix, name);
    return tenon_gguf_find_tensor(gguf, full) != NULL;
}

/* An output matrix that the embeddings stand in for may still have a bias. */
static tenon_status load_weight(const loader *l, const listed_tensor *listed) {
    const tensor_row *row = listed->row;
    if (row->joined && has_tensor(l->file->gguf, listed, row->joined)) {
        return TENON_OK;
    }
    TRY(load_tensor(l, listed, !(row->flags & OPTIONAL)));
    bool is_there = has_tensor(l->file->gguf, listed, row->name);
    if (row->flags & BIASED ? is_there : is_product(listed) && (is_there || !listed->prefix[0])) {
        listed_tensor bias = bias_of(listed);
        TRY(load_tensor(l, &bias, row->flags & BIASED));
    }
    if (is_there && is_product(listed) && !(row->flags & UNSCALED)) {
        listed_tensor scale = scale_of(listed);
        TRY(load_tensor(l, &scale, false));
    }
    return TENON_OK;
}

/* An adapter has two thin matrices for one of the model's. For a table the first is looked up. */
static tenon_status load_pair(const loader *l, const listed_tensor *listed) {
    bool is_looked_up = strcmp(listed->name, "token_embd.weight") == 0;
    bool is_read = has_tensor(l->model->weights.gguf, listed, listed->row->name) ||
                   strcmp(listed->name, "output.weight") == 0;
    listed_tensor down = *listed, up = *listed;
    snprintf(down.name, sizeof down.name, "%.56s.lora_a", listed->name);
    snprintf(up.name, sizeof up.name, "%.56s.lora_b", listed->name);
    const tenon_gguf_tensor *found = tenon_gguf_find_tensor(l->file->gguf, up.name);
    if (!found || !is_read || !(is_looked_up || is_product(listed))) {
        return TENON_OK;
    }
    int64_t rank = found->shape[0] ? found->shape[0] : 1;
    down.shape[!is_looked_up] = up.shape[0] = rank;
    up.shape[1] = listed->shape[!is_looked_up];
    TRY(load_tensor(l, &down, true));
    return load_tensor(l, &up, true);
}

static tenon_status load_rows(loader *l, row_loader *load) {
    const tenon_model *model = l->model;
    for (int64_t i = 0; i <= model->settings.layers; i++) {
        bool is_layer = i < model->settings.layers;
        l->group = model->groups[i];
        for (const tensor_row *row = is_layer ? model->kind->layer_tensors
                                              : model->kind->model_tensors;
             row->name; row++) {
            listed_tensor listed;
            if (list_tensor(&model->settings, is_layer ? i : NO_LAYER, row, &listed)) {
                TRY(load(l, &listed));
            }
        }
    }
    return TENON_OK;
}

/* The layers that predict further tokens, and the ranges for runtimes that round activations or the
 * cache to 8-bit floats. Neither changes a result. */
static bool is_needless(const model_settings *s, const char *name) {
    int64_t layer = strncmp(name, "blk.", 4) == 0 ? strtoll(name + 4, NULL, 10) : NO_LAYER;
    const char *suffix = strrchr(name, '.');
    return (layer >= s->layers && layer < s->layers + s->prediction_layers) ||
           (suffix && (!strcmp(suffix, ".input_scale") || !strcmp(suffix, ".k_scale") ||
                       !strcmp(suffix, ".v_scale")));
}

static tenon_status load_file(const tenon_model *model, weight_file *file, row_loader *load,
                              tenon_error *error) {
    const tenon_gguf_summary *about = tenon_gguf_describe(file->gguf);
    loader l = {model, file, about->path, NULL, calloc(about->tensor_count + 1, sizeof(bool)),
                error};
    file->buffers = (tenon_buffer **)calloc(about->tensor_count + 1, sizeof *file->buffers);
    file->count = file->buffers ? about->tensor_count : 0;
    tenon_status status =
        l.is_known && file->buffers ? load_rows(&l, load) : fail_memory(error, l.path);
    for (uint32_t i = 0; i < about->tensor_count && status == TENON_OK; i++) {
        const char *name = tenon_gguf_tensor_at(file->gguf, i)->name;
        if (!l.is_known[i] && !is_needless(&model->settings, name)) {
            status = TENON_FAIL(error, TENON_UNSUPPORTED,
                                "%s: tensor %s is no part of Tenon's %s, and would go unused",
                                l.path, name, model->kind->name);
        }
    }
    free(l.is_known);
    return status;
}

tenon_status load_weights(tenon_model *model, weight_file *file, tenon_error *error) {
    return load_file(model, file, load_weight, error);
}

tenon_status load_adapter(tenon_model *model, weight_file *file, tenon_error *error) {
    return load_file(model, file, load_pair, error);
}

tenon_status renew_weights(tenon_model *model, int64_t layer, tenon_error *error) {
    weight_file *file = &model->weights;
    bool is_layer = layer >= 0 && layer < model->settings.layers;
    const loader l = {model, file,
                      .group = model->groups[is_layer ? layer : model->settings.layers],
                      .error = error};
    char prefix[16] = "blk.";
    if (is_layer) {
        write_layer_prefix(prefix, layer);
    }
    for (uint32_t i = 0; i < file->count; i++) {
        const tenon_gguf_tensor *tensor = tenon_gguf_tensor_at(file->gguf, i);
        if (file->buffers[i] && is_layer == (strncmp(tensor->name, prefix, strlen(prefix)) == 0)) {
            tenon_buffer_destroy(file->buffers[i]);
            file->buffers[i] = NULL;
            tenon_gguf_drop_pages(file->gguf, tensor->data, tensor->bytes);
            TRY(create_buffer(&l, tensor));
        }
    }
    return TENON_OK;
}

void release_weights(weight_file *file) {
    for (uint32_t i = 0; i < file->count; i++) {
        tenon_buffer_destroy(file->buffers[i]);
    }
    free((void *)file->buffers);
}

/* Checks the file's tensors against the architecture and wraps them in buffers. */
#include "decoder.h"
#include "support/failure.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct loader {
    tenon_model *model;
    const char *path;
    bool *taken; /* by the tensor's index */
    tenon_error *error;
} loader;

typedef struct matrix_shape {
    int64_t columns, rows;
} matrix_shape;

static matrix_shape weight_shape(const decoder_settings *s, decoder_part part) {
    int64_t queries = s->heads * s->key_size;
    int64_t keys = s->kv_heads * s->key_size;
    int64_t values = s->kv_heads * s->value_size;
    const matrix_shape shapes[PART_COUNT] = {
        [PART_TOKEN_EMBEDDING] = {s->width, s->vocabulary},
        [PART_POSITION_EMBEDDING] = {s->width, s->context},
        [PART_ROPE_FACTORS] = {s->rope.dimensions / 2, 1},
        [PART_OUTPUT_NORM] = {s->width, 1},
        [PART_OUTPUT] = {s->width, s->vocabulary},
        [PART_ATTENTION_NORM] = {s->width, 1},
        [PART_QKV] = {s->width, queries + keys + values},
        [PART_Q] = {s->width, queries},
        [PART_K] = {s->width, keys},
        [PART_V] = {s->width, values},
        [PART_Q_NORM] = {s->key_size, 1},
        [PART_K_NORM] = {s->key_size, 1},
        [PART_ATTENTION_OUTPUT] = {s->heads * s->value_size, s->width},
        [PART_FFN_NORM] = {s->width, 1},
        [PART_GATE] = {s->width, s->ffn_width},
        [PART_UP] = {s->width, s->ffn_width},
        [PART_DOWN] = {s->ffn_width, s->width},
    };
    return shapes[part];
}

static tenon_status check_tensor(const loader *l, const tenon_gguf_tensor *tensor,
                                 matrix_shape shape) {
    const tenon_type_info *type = tenon_type(tensor->type);
    if (!type) {
        return TENON_FAIL(l->error, TENON_UNSUPPORTED,
                          "%s: tensor %s has type %u, which this version of Tenon does not know",
                          l->path, tensor->name, tensor->type);
    }
    const int64_t *has = tensor->shape;
    if (has[0] != shape.columns || has[1] != shape.rows || has[2] != 1 || has[3] != 1) {
        return TENON_FAIL(l->error, TENON_BAD_FILE,
                          "%s: tensor %s has the shape [%" PRId64 ", %" PRId64 ", %" PRId64
                          ", %" PRId64 "], but the settings call for [%" PRId64 ", %" PRId64 "]",
                          l->path, tensor->name, has[0], has[1], has[2], has[3], shape.columns,
                          shape.rows);
    }
    if (shape.rows == 1 ? !tenon_type_is_float(tensor->type)
                        : tenon_type_is_integer(tensor->type)) {
        return TENON_FAIL(l->error, TENON_UNSUPPORTED, "%s: tensor %s cannot be of type %s",
                          l->path, tensor->name, type->name);
    }
    return TENON_OK;
}

static void drop_pages(void *model, const void *memory, uint64_t bytes) {
    tenon_gguf_drop_pages(((const tenon_model *)model)->gguf, memory, bytes);
}

static bool is_aligned(const tenon_gguf_tensor *tensor) {
    uint32_t block_bytes = tenon_type(tensor->type)->block_bytes;
    uint32_t alignment = block_bytes % 4 == 0 ? 4 : block_bytes % 2 == 0 ? 2 : 1;
    return (uintptr_t)tensor->data % alignment == 0;
}

static tenon_status create_buffer(const loader *l, tenon_group *group,
                                  const tenon_gguf_tensor *tensor, tenon_buffer **buffer) {
    tenon_buffer_config config = TENON_INIT(tenon_buffer_config);
    config.flags = TENON_BUFFER_CONSTANT;
    config.bytes = tensor->bytes;
    config.name = tensor->name;
    config.group = group;
    if (is_aligned(tensor)) {
        config.memory = (void *)tensor->data;
        config.copied = drop_pages;
        config.copied_user = l->model;
    }
    tenon_status status = tenon_buffer_create(l->model->context, &config, buffer, l->error);
    if (status == TENON_OK && !config.memory) {
        status = tenon_buffer_write(*buffer, 0, tensor->data, tensor->bytes, l->error);
        drop_pages(l->model, tensor->data, tensor->bytes);
    }
    return status;
}

typedef enum piece { WEIGHT, BIAS, SCALE, PIECE_COUNT } piece;

static decoder_presence presence_of(const tenon_model *model, const decoder_block *block,
                                    decoder_part part, piece which) {
    bool is_fused = block->weights[PART_QKV].buffer && part >= PART_Q && part <= PART_V;
    if (is_fused || (which != WEIGHT && part == PART_QKV && !block->weights[part].buffer)) {
        return ABSENT;
    }
    if (which == SCALE) {
        return part >= PART_OUTPUT && block->weights[part].rows > 1 ? OPTIONAL : ABSENT;
    }
    return which == BIAS ? model->architecture->parts[part].bias
                         : model->architecture->parts[part].weight;
}

static tenon_status load_tensor(const loader *l, decoder_block *block, decoder_part part,
                                piece which) {
    static const char *const suffixes[] = {"weight", "bias", "scale"};
    tenon_model *model = l->model;
    decoder_presence presence = presence_of(model, block, part, which);
    char name[64];
    snprintf(name, sizeof name, "%s%s.%s", block->prefix, decoder_part_name(part), suffixes[which]);
    const tenon_gguf_tensor *tensor = tenon_gguf_find_tensor(model->gguf, name);
    if (!tensor && presence == REQUIRED) {
        return TENON_FAIL(l->error, TENON_BAD_FILE, "%s: tensor %s is missing", l->path, name);
    }
    if (!tensor || presence == ABSENT) {
        return TENON_OK;
    }
    matrix_shape shape = weight_shape(&model->settings, part);
    if (which != WEIGHT) {
        shape = (matrix_shape){which == SCALE ? 1 : shape.rows > 1 ? shape.rows : shape.columns, 1};
    }
    tenon_status status = check_tensor(l, tensor, shape);
    if (status != TENON_OK) {
        return status;
    }
    l->taken[tensor->index] = true;
    model->summary.parameter_count += (uint64_t)(shape.columns * shape.rows);
    model->summary.weight_bytes += tensor->bytes;
    decoder_weight *weight = (which == WEIGHT ? block->weights
                              : which == BIAS ? block->biases
                                              : block->scales) +
                             part;
    *weight = (decoder_weight){.type = tensor->type, .columns = shape.columns, .rows = shape.rows};
    return create_buffer(l, block->group, tensor, &weight->buffer);
}

static tenon_status load_block(const loader *l, decoder_block *block, const char *name,
                               decoder_part first, decoder_part end) {
    tenon_status status = tenon_group_create(l->model->context, name, &block->group, l->error);
    for (decoder_part part = first; part < end && status == TENON_OK; part++) {
        for (piece which = WEIGHT; which < PIECE_COUNT && status == TENON_OK; which++) {
            status = load_tensor(l, block, part, which);
        }
    }
    return status;
}

/* The layers come first because groups fill the fastest device in this order, and much of an
 * embedding table is never read. */
static tenon_status load_blocks(const loader *l) {
    tenon_model *model = l->model;
    uint16_t count = (uint16_t)model->settings.layers; /* narrow, so that the names provably fit */
    for (uint16_t i = 0; i < count; i++) {
        decoder_block *layer = &model->layers[i];
        char name[16];
        snprintf(name, sizeof name, "layer %u", i);
        snprintf(layer->prefix, sizeof layer->prefix, "blk.%u.", i);
        tenon_status status = load_block(l, layer, name, FIRST_LAYER_PART, PART_COUNT);
        if (status != TENON_OK) {
            return status;
        }
    }
    return load_block(l, &model->ends, "embeddings and output", 0, FIRST_LAYER_PART);
}

/* Ranges for runtimes that round activations or the cache to 8-bit floats, which Tenon does not. */
static bool is_calibration(const char *name) {
    const char *suffix = strrchr(name, '.');
    return suffix && (!strcmp(suffix, ".input_scale") || !strcmp(suffix, ".k_scale") ||
                      !strcmp(suffix, ".v_scale"));
}

tenon_status decoder_load_weights(tenon_model *model, tenon_error *error) {
    const tenon_gguf_summary *file = tenon_gguf_describe(model->gguf);
    loader l = {model, file->path, calloc(file->tensor_count, sizeof(bool)), error};
    if (!l.taken) {
        return fail_memory(error, file->path);
    }
    tenon_status status = load_blocks(&l);
    for (uint32_t i = 0; i < file->tensor_count && status == TENON_OK; i++) {
        if (!l.taken[i] && !is_calibration(tenon_gguf_tensor_at(model->gguf, i)->name)) {
            status = TENON_FAIL(error, TENON_UNSUPPORTED,
                                "%s: tensor %s is no part of Tenon's %s, and would go unused",
                                file->path, tenon_gguf_tensor_at(model->gguf, i)->name,
                                model->architecture->name);
        }
    }
    free(l.taken);
    return status;
}

void decoder_release_block(decoder_block *block) {
    for (decoder_part part = 0; part < PART_COUNT; part++) {
        tenon_buffer_destroy(block->weights[part].buffer);
        tenon_buffer_destroy(block->biases[part].buffer);
        tenon_buffer_destroy(block->scales[part].buffer);
    }
    tenon_group_destroy(block->group);
}

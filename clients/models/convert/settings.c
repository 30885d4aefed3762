#include "settings.h"

#include "support/failure.h"
#include "support/json.h"

#include <strings.h>
#include <tenon/models/model.h>

static const family *find_family(fields *config) {
    const char *model_type = json_string_value(peek_field(config, "model_type"));
    char known[256] = "but convert knows only";
    for (const family *row = convert_families; row->model_type; row++) {
        if (model_type && strcmp(model_type, row->model_type) == 0) {
            return row;
        }
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s %s", row == convert_families ? "" : ",",
                 row->model_type);
    }
    refuse_field(config, TENON_UNSUPPORTED, "model_type", known);
    return NULL;
}

/* Refuses another head on the same body, and weights that another tool has quantized. */
static void check_kind(fields *config, const family *kind) {
    const json_t *classes = peek_field(config, "architectures");
    const char *class_name = json_string_value(json_array_get(classes, 0));
    if (class_name && strcasecmp(class_name, kind->class_name) != 0) {
        char reason[128];
        snprintf(reason, sizeof reason, "but only %s can be converted", kind->class_name);
        refuse_field(config, TENON_UNSUPPORTED, "architectures", reason);
    }
    if (peek_field(config, "quantization_config")) {
        refuse_field(config, TENON_UNSUPPORTED, "quantization_config",
                     "but convert needs the model's unquantized weights");
    }
    /* transformers obeys these in any model. */
    static const char *const unsupported[] = {"per_layer_config", "transformers_weights",
                                              "configuration_files", "attention_chunk_size"};
    for (size_t i = 0; i < sizeof unsupported / sizeof *unsupported; i++) {
        const json_t *value = peek_field(config, unsupported[i]);
        if (value && !(json_is_object(value) && json_object_size(value) == 0)) {
            refuse_field(config, TENON_UNSUPPORTED, unsupported[i], "which cannot be converted");
        }
    }
    take_fixed(config, "is_causal", "[true]");
    for (const fixed_setting *fixed = kind->dialect->fixed; fixed->key; fixed++) {
        take_fixed(config, fixed->key, fixed->allowed);
    }
}

/* GPT-2's own name for a size gives way to the usual one. */
static const char *key_in_force(const fields *config, const char *own, const char *usual) {
    return peek_field(config, usual) ? usual : own;
}

/* The family's default is for a key that is absent; a null one asks for the size that is implied.
 */
static uint32_t take_implied(fields *config, const char *key, uint32_t usual, uint32_t implied) {
    return take_count(config, key,
                      usual && !json_object_get(config->object, key) ? usual : implied);
}

static void take_heads(fields *config, model_settings *model) {
    const char *heads_key =
        key_in_force(config, model->family->dialect->heads, "num_attention_heads");
    uint32_t embedding = model->extents[EXTENT_EMBEDDING];
    model->heads = take_count(config, heads_key, REQUIRED);
    model->key_heads = model->heads;
    uint32_t head_size = embedding / model->heads;
    const char *fault = NULL;
    if (model->traits & TRAIT_ROPE) {
        model->key_heads = take_implied(config, "num_key_value_heads",
                                        model->family->default_key_heads, model->heads);
        head_size = take_implied(config, "head_dim", model->family->default_head_size, head_size);
        fault = model->heads % model->key_heads ? "is not a multiple of num_key_value_heads"
                : head_size % 2                 ? "gives heads an odd size, which RoPE cannot pair"
                                                : NULL;
    } else if (embedding % model->heads) {
        fault = "does not divide the embedding's length";
    }
    if (fault && config->status == TENON_OK) {
        config->status = TENON_FAIL(config->error, TENON_BAD_FILE, "%s: %s, %u, %s", config->path,
                                    heads_key, model->heads, fault);
    }
    model->extents[EXTENT_HEAD] = head_size;
    model->extents[EXTENT_QUERIES] = (int64_t)head_size * model->heads;
    model->extents[EXTENT_KEYS] = (int64_t)head_size * model->key_heads;
    model->extents[EXTENT_QKV] = 3 * (int64_t)embedding;
}

static void take_sizes(fields *config, model_settings *model) {
    const dialect *names = model->family->dialect;
    uint32_t embedding =
        take_count(config, key_in_force(config, names->embedding, "hidden_size"), REQUIRED);
    model->extents[EXTENT_NONE] = 1;
    model->extents[EXTENT_EMBEDDING] = embedding;
    model->extents[EXTENT_VOCABULARY] = take_count(config, "vocab_size", REQUIRED);
    model->extents[EXTENT_CONTEXT] =
        take_count(config, key_in_force(config, names->context, "max_position_embeddings"),
                   model->family->default_context);
    model->extents[EXTENT_FEED_FORWARD] =
        take_count(config, names->feed_forward, names->default_widening * embedding);
    model->layers = take_up_to(config, key_in_force(config, names->layers, "num_hidden_layers"),
                               REQUIRED, TENON_MODEL_MAX_LAYERS);
    model->epsilon = take_positive(config, names->epsilon, names->default_epsilon);
    take_heads(config, model);
}

static void take_bias(fields *config, model_settings *model, const char *key, uint32_t traits) {
    if (model->family->optional_traits & traits) {
        model->traits |= take_flag(config, key, false) ? traits : 0;
    } else if (!(model->traits & traits)) {
        take_fixed(config, key, "[false]");
    }
}

/* GGUF can give all of these models' layers a window, or none. */
static void take_window(fields *config, model_settings *model) {
    enum { DEFAULT_WINDOW = 4096, DEFAULT_FULL_LAYERS = 28 };
    bool has_window = !json_is_null(json_object_get(config->object, "sliding_window"));
    if (has_window && model->traits & TRAIT_WINDOW) {
        model->window = take_up_to(config, "sliding_window", DEFAULT_WINDOW, INT32_MAX);
    }
    const json_t *layer_types = peek_field(config, "layer_types");
    const char *expected = model->window ? "sliding_attention" : "full_attention";
    for (size_t i = 0; i < json_array_size(layer_types); i++) {
        const char *type = json_string_value(json_array_get(layer_types, i));
        if (!type || strcmp(type, expected) != 0) {
            refuse_field(config, TENON_UNSUPPORTED, "layer_types",
                         model->window ? "but every layer must be sliding_attention"
                                       : "but every layer must be full_attention");
        }
    }
    const json_t *full_layers = peek_field(config, "max_window_layers");
    if (has_window && !layer_types && model->traits & TRAIT_OPTIONAL_WINDOW &&
        (full_layers ? json_number_value(full_layers) : DEFAULT_FULL_LAYERS) < model->layers) {
        take_fixed(config, "use_sliding_window", "[false]");
    }
}

static void take_model(fields *config, model_settings *model) {
    model->traits = model->family->traits & ~TRAIT_TIED;
    if (take_flag(config, "tie_word_embeddings", model->family->traits & TRAIT_TIED)) {
        model->traits |= TRAIT_TIED;
    }
    check_kind(config, model->family);
    take_sizes(config, model);
    take_window(config, model);
    if (model->traits & TRAIT_ROPE) {
        take_bias(config, model, "attention_bias", TRAIT_QKV_BIAS | TRAIT_OUTPUT_BIAS);
        take_bias(config, model, "mlp_bias", TRAIT_FEED_FORWARD_BIAS);
        model->rope =
            take_rope(config, model->extents[EXTENT_CONTEXT], model->traits & TRAIT_ROPE_DIVISORS);
    }
}

tenon_status model_settings_read(const char *folder, model_settings *model, tenon_error *error) {
    char path[PATH_MAX];
    fields config = {.path = path, .scope = "", .error = error};
    TRY(join_path(path, folder, "config.json", error));
    TRY(load_json_file(path, &config.object, error));
    *model = (model_settings){.family = find_family(&config)};
    if (model->family) {
        take_model(&config, model);
    }
    json_decref(config.object);
    return config.status;
}

typedef struct key_name {
    char text[96];
} key_name;

static key_name key(const model_settings *model, const char *suffix) {
    key_name name;
    snprintf(name.text, sizeof name.text, "%s.%s", model->family->architecture, suffix);
    return name;
}

/* Llama 3's scaling is not here: it is a tensor. */
static void write_rope(const model_settings *model, tenon_gguf_writer *writer) {
    const rope_settings *rope = &model->rope;
    tenon_gguf_set_u32(writer, key(model, "rope.dimension_count").text,
                       model->extents[EXTENT_HEAD]);
    tenon_gguf_set_f32(writer, key(model, "rope.freq_base").text, (float)rope->base);
    if (rope->scaling == SCALING_LINEAR || rope->scaling == SCALING_YARN) {
        tenon_gguf_set_string(writer, key(model, "rope.scaling.type").text,
                              rope->scaling == SCALING_YARN ? "yarn" : "linear");
        tenon_gguf_set_f32(writer, key(model, "rope.scaling.factor").text, (float)rope->factor);
    }
    if (rope->scaling == SCALING_YARN) {
        tenon_gguf_set_u32(writer, key(model, "rope.scaling.original_context_length").text,
                           rope->original_context);
    }
    if (rope->yarn_gain != 1) {
        tenon_gguf_set_f32(writer, key(model, "rope.scaling.attn_factor").text,
                           (float)rope->yarn_gain);
    }
}

void model_settings_write(const model_settings *model, tenon_gguf_writer *writer) {
    bool rotary = model->traits & TRAIT_ROPE;
    const struct {
        const char *suffix;
        int64_t count; /* 0 leaves it out */
    } counts[] = {
        {"vocab_size", model->extents[EXTENT_VOCABULARY]},
        {"context_length", model->extents[EXTENT_CONTEXT]},
        {"embedding_length", model->extents[EXTENT_EMBEDDING]},
        {"feed_forward_length", model->extents[EXTENT_FEED_FORWARD]},
        {"block_count", model->layers},
        {"attention.head_count", model->heads},
        {"attention.head_count_kv", rotary ? model->key_heads : 0},
        {"attention.key_length", rotary ? model->extents[EXTENT_HEAD] : 0},
        {"attention.value_length", rotary ? model->extents[EXTENT_HEAD] : 0},
        {"attention.sliding_window", model->window},
    };
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        if (counts[i].count) {
            tenon_gguf_set_u32(writer, key(model, counts[i].suffix).text, counts[i].count);
        }
    }
    tenon_gguf_set_f32(writer, key(model, model->family->dialect->epsilon_key).text,
                       (float)model->epsilon);
    if (rotary) {
        write_rope(model, writer);
    }
}

#include "settings.h"

#include "support/failure.h"
#include "support/json.h"
#include "support/words.h"

#include <strings.h>

static bool lists(const char *words, const char *wanted) {
    word it;
    while (wanted && next_word(&words, &it)) {
        if (strcasecmp(it.text, wanted) == 0) {
            return true;
        }
    }
    return false;
}

static void find_form(fields *config, hub_model *model) {
    const char *model_type = json_string_value(peek_field(config, "model_type"));
    char known[256] = "but convert knows only";
    for (const architecture *const *kind = architectures; *kind; kind++) {
        for (const hub_form *form = (*kind)->hubs; form < (*kind)->hubs + 2 && form->model_types;
             form++) {
            if (lists(form->model_types, model_type)) {
                model->kind = *kind;
                model->form = form;
                return;
            }
            size_t used = strlen(known);
            snprintf(known + used, sizeof known - used, "%s %.*s",
                     form == architectures[0]->hubs ? "" : ",",
                     (int)strcspn(form->model_types, " "), form->model_types);
        }
    }
    refuse_field(config, TENON_UNSUPPORTED, "model_type", known);
}

/* Refuses another head on the same body. */
static void check_class(fields *config, const hub_form *form) {
    const char *name = json_string_value(json_array_get(peek_field(config, "architectures"), 0));
    if (name && !lists(form->classes, name)) {
        char reason[128];
        snprintf(reason, sizeof reason, "but only %.*s can be converted",
                 (int)strcspn(form->classes, " "), form->classes);
        refuse_field(config, TENON_UNSUPPORTED, "architectures", reason);
    }
}

/* A model that also sees or hears has its text model's settings inside its own. */
static tenon_status complete(fields *config, const hub_form *form) {
    json_t *defaults = json_loads(form->defaults, JSON_DECODE_INT_AS_REAL, NULL);
    json_t *inner = json_incref(peek_field(config, "text_config"));
    bool fits = (!json_is_object(inner) || json_object_update(config->object, inner) == 0) &&
                json_object_update_missing(config->object, defaults) == 0;
    json_decref(inner);
    json_decref(defaults);
    return fits ? TENON_OK : fail_memory(config->error, config->path);
}

static void take_fixed_settings(fields *config, const hub_form *form) {
    json_t *fixed = json_loads(form->fixed, 0, NULL), *choices;
    const char *key;
    if (!fixed && config->status == TENON_OK) {
        config->status = fail_memory(config->error, config->path);
    }
    json_object_foreach(fixed, key, choices) {
        char allowed[96] = "";
        json_dumpb(choices, allowed, sizeof allowed - 1, JSON_REAL_PRECISION(12));
        take_fixed(config, key, allowed);
    }
    json_decref(fixed);
    take_fixed(config, "is_causal", "[true]");
}

/* Weights that another tool has quantized, and what transformers obeys in any model. */
static void refuse_leftovers(fields *config) {
    static const char *const unsupported[] = {"per_layer_config", "transformers_weights",
                                              "configuration_files", "attention_chunk_size"};
    if (peek_field(config, "quantization_config")) {
        refuse_field(config, TENON_UNSUPPORTED, "quantization_config",
                     "but convert needs the model's unquantized weights");
    }
    for (size_t i = 0; i < sizeof unsupported / sizeof *unsupported; i++) {
        const json_t *value = peek_field(config, unsupported[i]);
        if (value && !(json_is_object(value) && json_object_size(value) == 0)) {
            refuse_field(config, TENON_UNSUPPORTED, unsupported[i], "which cannot be converted");
        }
    }
}

/* The first of these that is set, or else the first. */
static word key_in_force(const fields *config, const char *keys) {
    word first, it;
    next_word(&keys, &first);
    for (it = first; !peek_field(config, it.text);) {
        if (!next_word(&keys, &it)) {
            return first;
        }
    }
    return it;
}

static uint32_t take_size(fields *config, const char *keys, uint32_t fallback) {
    return take_count(config, key_in_force(config, keys).text, fallback);
}

static void take_rows(fields *config, hub_model *model) {
    for (const setting_row *row = model->kind->settings; row && row->key; row++) {
        if (!row->hub_keys) {
            continue;
        }
        word key = key_in_force(config, row->hub_keys);
        const json_t *value = peek_field(config, key.text);
        bool is_none = !value || (json_is_number(value) && json_number_value(value) == 0);
        void *field = setting_field(&model->settings, row);
        if (row->kind == SETTING_REAL) {
            *(float *)field = value ? (float)take_positive(config, key.text, NO_DEFAULT) : 0;
        } else if (row->kind == SETTING_SIZE || !is_none) {
            *(int64_t *)field = take_count(config, key.text, NO_DEFAULT);
        }
    }
}

static void take_heads(fields *config, model_settings *s) {
    word key = key_in_force(config, "num_attention_heads n_head");
    s->kv_heads = s->heads = take_count(config, key.text, NO_DEFAULT);
    s->key_size = s->width / s->heads;
    const char *fault = NULL;
    if (s->has_rope) {
        s->kv_heads = take_count(config, "num_key_value_heads", (uint32_t)s->heads);
        s->key_size = take_count(config, "head_dim", (uint32_t)s->key_size);
        fault = s->heads % s->kv_heads ? "is not a multiple of num_key_value_heads"
                : s->key_size % 2      ? "gives heads an odd size, which RoPE cannot pair"
                                       : NULL;
    } else if (s->width % s->heads) {
        fault = "does not divide the embedding's length";
    }
    s->value_size = s->key_size;
    if (fault && config->status == TENON_OK) {
        config->status = TENON_FAIL(config->error, TENON_BAD_FILE, "%s: %s, %u, %s", config->path,
                                    key.text, (uint32_t)s->heads, fault);
    }
}

/* GPT-2 has names of its own, which give way to the usual ones. */
static void take_sizes(fields *config, model_settings *s) {
    s->width = take_size(config, "hidden_size n_embd", NO_DEFAULT);
    s->vocabulary = take_size(config, "vocab_size", NO_DEFAULT);
    s->context = take_size(config, "max_position_embeddings n_positions", NO_DEFAULT);
    uint32_t usual_width = s->has_rope ? (uint32_t)s->expert_width : 4 * (uint32_t)s->width;
    s->ffn_width = take_size(config, s->has_rope || s->is_encoder ? "intermediate_size" : "n_inner",
                             usual_width);
    s->layers = take_up_to(config, key_in_force(config, "num_hidden_layers n_layer").text,
                           NO_DEFAULT, TENON_MODEL_MAX_LAYERS);
    const char *epsilon = s->norm_op == TENON_OP_RMS_NORM ? "rms_norm_eps"
                          : s->is_encoder                 ? "layer_norm_eps"
                                                          : "layer_norm_epsilon";
    s->epsilon = (float)take_positive(config, epsilon, 1e-6);
    take_heads(config, s);
}

static void take_bias(fields *config, hub_model *model, const char *key, uint32_t biases) {
    if (model->form->optional_biases & biases) {
        model->settings.biases |= take_flag(config, key, false) ? biases : 0;
    } else if (!(model->settings.biases & biases)) {
        take_fixed(config, key, "[false]");
    }
}

/* Without a period, GGUF can give all of a model's layers a window, or none. */
static void take_layer_kinds(fields *config, hub_model *model) {
    static const char *const names[LAYER_KINDS] = {"full_attention", "sliding_attention",
                                                   "linear_attention"};
    const architecture *kind = model->kind;
    model_settings *s = &model->settings;
    if (model->form->has_window && peek_field(config, "sliding_window")) {
        s->window = take_up_to(config, "sliding_window", NO_DEFAULT, INT32_MAX);
    }
    layer_kind other =
        kind->other_kind == LAYER_WINDOW && !s->window ? LAYER_FULL : kind->other_kind;
    const char *key = other == LAYER_WINDOW ? "sliding_window_pattern" : "full_attention_interval";
    settings_spread(kind, kind->period ? take_count(config, key, kind->period) : 0, s);
    const json_t *list = peek_field(config, "layer_types");
    char reason[128];
    snprintf(reason, sizeof reason, "but every layer must be %s%s", names[other],
             kind->period ? " or full_attention" : "");
    for (int64_t i = 0; list && i < s->layers; i++) {
        span name = json_span(json_array_get(list, (size_t)i));
        s->layer[i].kind = span_equals(name, span_of(names[other])) ? other : LAYER_FULL;
        if (!span_equals(name, span_of(names[kind->period ? s->layer[i].kind : other]))) {
            refuse_field(config, TENON_UNSUPPORTED, "layer_types", reason);
        }
    }
}

static void take_model(fields *config, hub_model *model) {
    model_settings *s = &model->settings;
    settings_start(model->kind, s);
    s->biases = model->form->biases;
    model->is_tied = take_flag(config, "tie_word_embeddings", false);
    take_fixed_settings(config, model->form);
    take_rows(config, model);
    take_sizes(config, s);
    take_layer_kinds(config, model);
    if (model->form->take) {
        model->form->take(config, s);
    }
    if (s->has_rope) {
        take_bias(config, model, "attention_bias", QKV_BIAS | OUTPUT_BIAS);
        take_bias(config, model, "mlp_bias", MLP_BIAS);
        model->scaling = take_rope(config, model->kind, s);
    }
    refuse_leftovers(config);
    const char *fault = config->status ? NULL : settings_settle(model->kind, s);
    if (fault) {
        config->status = TENON_FAIL(config->error, TENON_BAD_FILE, "%s: %s", config->path, fault);
    }
}

tenon_status hub_model_read(const char *folder, hub_model *model, tenon_error *error) {
    char path[PATH_MAX];
    fields config = {.path = path, .scope = "", .error = error};
    TRY(join_path(path, folder, "config.json", error));
    TRY(load_json_file(path, &config.object, error));
    find_form(&config, model);
    if (model->form) {
        check_class(&config, model->form);
        config.status = config.status ? config.status : complete(&config, model->form);
        take_model(&config, model);
    }
    json_decref(config.object);
    return config.status;
}

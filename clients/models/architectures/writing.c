#include "metadata.h"

key_name metadata_key(const architecture *kind, const char *key) {
    key_name name;
    bool is_whole = strncmp(key, "tokenizer.", strlen("tokenizer.")) == 0;
    snprintf(name.text, sizeof name.text, "%s%s%s", is_whole ? "" : kind->name, is_whole ? "" : ".",
             key);
    return name;
}

const char *epsilon_key(const architecture *kind) {
    return kind->norm_op == TENON_OP_RMS_NORM ? "attention.layer_norm_rms_epsilon"
                                              : "attention.layer_norm_epsilon";
}

const char *layer_list_key(const architecture *kind) {
    return kind->other_kind == LAYER_RECURRENT ? "attention.recurrent_layers"
                                               : "attention.sliding_window_pattern";
}

typedef struct output {
    const architecture *kind;
    const model_settings *settings;
    tenon_gguf_writer *writer;
} output;

/* These two leave out a 0. */
static void write_size(const output *to, const char *key, int64_t size) {
    if (size) {
        tenon_gguf_set_u32(to->writer, metadata_key(to->kind, key).text, (uint32_t)size);
    }
}

static void write_real(const output *to, const char *key, float value) {
    if (value != 0) {
        tenon_gguf_set_f32(to->writer, metadata_key(to->kind, key).text, value);
    }
}

/* As one number if all are equal. */
static void write_sizes(const output *to, const char *key, const int32_t *sizes) {
    size_t count = (size_t)to->settings->layers;
    if (memcmp(sizes, sizes + 1, (count - 1) * sizeof *sizes) == 0) {
        write_size(to, key, sizes[0]);
    } else {
        tenon_gguf_set_array(to->writer, metadata_key(to->kind, key).text, TENON_GGUF_I32, sizes,
                             count);
    }
}

static void write_layers(const output *to) {
    const model_settings *s = to->settings;
    int32_t widths[TENON_MODEL_MAX_LAYERS] = {0}, heads[TENON_MODEL_MAX_LAYERS] = {0};
    uint8_t is_other[TENON_MODEL_MAX_LAYERS];
    for (int64_t i = 0; i < s->layers; i++) {
        widths[i] = (int32_t)s->layer[i].ffn_width;
        heads[i] = (int32_t)s->layer[i].kv_heads;
        is_other[i] = s->layer[i].kind != LAYER_FULL;
    }
    write_sizes(to, "feed_forward_length", widths);
    if (s->has_rope) {
        write_sizes(to, "attention.head_count_kv", heads);
    }
    if (to->kind->period) {
        tenon_gguf_set_array(to->writer, metadata_key(to->kind, layer_list_key(to->kind)).text,
                             TENON_GGUF_BOOL, is_other, (uint64_t)s->layers);
    }
}

static void write_rope(const output *to) {
    const model_settings *s = to->settings;
    write_size(to, "attention.key_length", s->key_size);
    write_size(to, "attention.value_length", s->value_size);
    write_size(to, "rope.dimension_count", s->rope.dimensions);
    write_real(to, "rope.freq_base", s->rope.base);
    write_size(to, "rope.dimension_count_swa", s->window_key_size);
    write_real(to, "rope.freq_base_swa", s->has_window_rope ? s->window_rope.base : 0);
    if (s->rope_sections[0]) {
        tenon_gguf_set_array(to->writer, metadata_key(to->kind, "rope.dimension_sections").text,
                             TENON_GGUF_I32, s->rope_sections, TENON_ROPE_SECTIONS);
    }
}

void settings_write(const architecture *kind, const model_settings *s, tenon_gguf_writer *writer) {
    const output to = {kind, s, writer};
    tenon_gguf_set_string(writer, "general.architecture", kind->name);
    write_size(&to, "vocab_size", s->vocabulary);
    write_size(&to, "context_length", s->context);
    write_size(&to, "embedding_length", s->width);
    write_size(&to, "block_count", s->layers);
    write_size(&to, "attention.head_count", s->heads);
    write_size(&to, "attention.sliding_window", s->window);
    write_real(&to, epsilon_key(kind), s->epsilon);
    write_layers(&to);
    if (s->has_rope) {
        write_rope(&to);
    }
    if (s->is_encoder) {
        tenon_gguf_set_bool(writer, metadata_key(kind, "attention.causal").text, false);
    }
    for (const setting_row *row = kind->settings; row && row->key; row++) {
        const void *value = setting_field(s, row);
        if (row->kind == SETTING_REAL) {
            write_real(&to, row->key, *(const float *)value);
        } else if (row->kind != SETTING_NEUTRAL) { /* llama.cpp requires some that are 0 */
            tenon_gguf_set_u32(writer, metadata_key(kind, row->key).text,
                               (uint32_t) * (const int64_t *)value);
        }
    }
}

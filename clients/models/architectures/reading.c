#include "metadata.h"

enum { MAX_KEYS_READ = 96 };

/* Remembers its first failure, and which keys were looked at. Keys omit "ARCHITECTURE.". */
typedef struct reader {
    const tenon_gguf *gguf;
    const architecture *kind;
    const char *path;
    key_name key; /* the latest, in full */
    const tenon_gguf_value *read[MAX_KEYS_READ];
    size_t read_count;
    tenon_status status;
    tenon_error *error;
} reader;

static const tenon_gguf_value *find_key(reader *r, const char *key) {
    r->key = metadata_key(r->kind, key);
    const tenon_gguf_value *value = r->status ? NULL : tenon_gguf_find(r->gguf, r->key.text);
    if (value && r->read_count < MAX_KEYS_READ) {
        r->read[r->read_count++] = value;
    }
    return value;
}

/* Fails the latest key unless the condition holds. */
static void require(reader *r, bool condition, const char *complaint) {
    if (!condition && r->status == TENON_OK) {
        r->status =
            TENON_FAIL(r->error, TENON_BAD_FILE, "%s: %s %s", r->path, r->key.text, complaint);
    }
}

static void require_at_most(reader *r, int64_t value, uint32_t limit) {
    char complaint[64];
    snprintf(complaint, sizeof complaint, "is %lld, beyond the limit of %u", (long long)value,
             limit);
    require(r, value <= limit, complaint);
}

static int64_t read_amount(reader *r, const char *key, int64_t fallback) {
    uint32_t value = (uint32_t)fallback;
    if (find_key(r, key)) {
        r->status = tenon_gguf_get_u32(r->gguf, r->key.text, &value, r->error);
        require_at_most(r, value, TENON_MODEL_MAX_DIMENSION);
    }
    return r->status ? 0 : value;
}

/* A `fallback` of 0 makes the key required. Gives 1 after a failure. */
static int64_t read_size(reader *r, const char *key, int64_t fallback) {
    int64_t value = read_amount(r, key, fallback);
    require(r, value > 0, tenon_gguf_find(r->gguf, r->key.text) ? "is 0" : "is missing");
    return r->status ? 1 : value;
}

/* False unless the key is an array. A failure gives zeros. */
static bool read_list(reader *r, const char *key, int64_t layers, int64_t *values) {
    const tenon_gguf_value *list = find_key(r, key);
    if (!list || list->type != TENON_GGUF_ARRAY) {
        return false;
    }
    require(r, list->count >= (uint64_t)layers, "has fewer values than there are layers");
    for (int64_t i = 0; i < layers; i++) {
        tenon_gguf_value item = TENON_INIT(tenon_gguf_value);
        tenon_gguf_element(list, (uint64_t)i, &item);
        require(r,
                item.integer >= 0 &&
                    (item.type == TENON_GGUF_BOOL || item.real == (double)item.integer) &&
                    item.type != TENON_GGUF_STRING && item.type != TENON_GGUF_ARRAY,
                "holds something that is no count");
        require_at_most(r, item.integer, TENON_MODEL_MAX_DIMENSION);
        values[i] = r->status ? 0 : item.integer;
    }
    return true;
}

/* A NaN `fallback` makes the key required. */
static float read_real(reader *r, const char *key, float fallback) {
    float value = fallback;
    if (find_key(r, key)) {
        r->status = tenon_gguf_get_f32(r->gguf, r->key.text, &value, r->error);
        require(r, isfinite(value) && value >= 0, "is negative or not finite");
    }
    require(r, !isnan(value), "is missing");
    return value;
}

static void read_rows(reader *r, model_settings *s) {
    for (const setting_row *row = r->kind->settings; row && row->key; row++) {
        if (row->kind == SETTING_REAL) {
            *(float *)setting_field(s, row) = read_real(r, row->key, 0);
        } else if (row->kind != SETTING_NEUTRAL) {
            *(int64_t *)setting_field(s, row) =
                row->kind == SETTING_SIZE ? read_size(r, row->key, 0) : read_amount(r, row->key, 0);
        }
    }
}

static void read_layers(reader *r, model_settings *s) {
    const architecture *kind = r->kind;
    int64_t widths[TENON_MODEL_MAX_LAYERS], heads[TENON_MODEL_MAX_LAYERS];
    int64_t is_other[TENON_MODEL_MAX_LAYERS], period = kind->period;
    bool has_widths = read_list(r, "feed_forward_length", s->layers, widths);
    if (!has_widths) {
        s->ffn_width = (s->expert_width ? read_amount : read_size)(r, "feed_forward_length", 0);
    }
    bool has_heads = read_list(r, "attention.head_count_kv", s->layers, heads);
    if (!has_heads) {
        s->kv_heads = read_size(r, "attention.head_count_kv", s->heads);
        require(r, s->heads % s->kv_heads == 0, "does not divide the head count");
    }
    bool has_kinds = period && read_list(r, layer_list_key(kind), s->layers, is_other);
    if (kind->other_kind == LAYER_RECURRENT) {
        period = read_size(r, "full_attention_interval", period);
    } else if (period && !has_kinds) {
        period = read_amount(r, layer_list_key(kind), period);
    }
    settings_spread(kind, period, s);
    for (int64_t i = 0; i < s->layers; i++) {
        layer_settings *layer = &s->layer[i];
        layer->ffn_width = has_widths ? widths[i] : layer->ffn_width;
        layer->kv_heads = has_heads ? heads[i] : layer->kv_heads;
        layer->kind = !has_kinds ? layer->kind : is_other[i] ? kind->other_kind : LAYER_FULL;
    }
}

static void read_sizes(reader *r, model_settings *s) {
    s->layers = read_size(r, "block_count", 0);
    require_at_most(r, s->layers, TENON_MODEL_MAX_LAYERS);
    require(r, s->layers > s->prediction_layers, "leaves no layer before those that predict");
    s->layers = r->status ? 1 : s->layers - s->prediction_layers;
    s->context = read_size(r, "context_length", 0);
    s->width = read_size(r, "embedding_length", 0);
    s->heads = read_size(r, "attention.head_count", 0);
    s->key_size = read_size(r, "attention.key_length", s->width / s->heads);
    s->value_size = read_size(r, "attention.value_length", s->width / s->heads);
    if (r->kind->other_kind == LAYER_WINDOW && find_key(r, "attention.sliding_window")) {
        uint32_t window = 0; /* it may be longer than any context */
        r->status = tenon_gguf_get_u32(r->gguf, r->key.text, &window, r->error);
        s->window = window < TENON_MODEL_MAX_DIMENSION ? window : TENON_MODEL_MAX_DIMENSION;
    }

    const tenon_gguf_tensor *table = tenon_gguf_find_tensor(r->gguf, "token_embd.weight");
    int64_t rows = table ? table->shape[1] : 0;
    bool is_sound = rows > 0 && rows <= TENON_MODEL_MAX_DIMENSION; /* or loading it will fail */
    s->vocabulary = is_sound ? rows : 1;
    find_key(r, "vocab_size"); /* may leave out the table's padding */
}

static void read_yarn(reader *r, int64_t context, tenon_rope_params *rope) {
    rope->yarn_context = (uint32_t)read_size(r, "rope.scaling.original_context_length", context);
    rope->yarn_mix = read_real(r, "rope.scaling.yarn_ext_factor", 1);
    rope->yarn_beta_fast = read_real(r, "rope.scaling.yarn_beta_fast", 32);
    require(r, rope->yarn_beta_fast > 0, "is 0");
    rope->yarn_beta_slow = read_real(r, "rope.scaling.yarn_beta_slow", 1);
    require(r, rope->yarn_beta_slow > 0, "is 0");
    float gain = rope->frequency_scale < 1 ? 1 - 0.1f * logf(rope->frequency_scale) : 1;
    rope->magnitude *= read_real(r, "rope.scaling.yarn_attn_factor", gain);
    int32_t truncates = !r->kind->has_exact_yarn;
    if (find_key(r, "rope.scaling.yarn_truncate")) {
        r->status = tenon_gguf_get_bool(r->gguf, r->key.text, &truncates, r->error);
    }
    rope->flags = truncates ? 0 : TENON_ROPE_YARN_EXACT;
}

static void read_turns(reader *r, const char *count_key, const char *base_key, int64_t head_size,
                       tenon_rope_params *rope) {
    rope->dimensions = (uint32_t)read_size(r, count_key, head_size);
    require(r, rope->dimensions % 2 == 0 && rope->dimensions <= head_size,
            "is odd or more than the head size");
    rope->base = read_real(r, base_key, rope->base);
    require(r, rope->base > 1, "is not above 1");
}

static void read_rope(reader *r, model_settings *s) {
    tenon_rope_params *rope = &s->rope;
    read_turns(r, "rope.dimension_count", "rope.freq_base", s->key_size, rope);
    if (s->has_window_rope) {
        read_turns(r, "rope.dimension_count_swa", "rope.freq_base_swa",
                   s->window_key_size ? s->window_key_size : rope->dimensions, &s->window_rope);
    }
    rope->magnitude = read_real(r, "rope.scaling.attn_factor", 1);

    const char *scaling = "linear";
    if (find_key(r, "rope.scaling.type")) {
        r->status = tenon_gguf_get_string(r->gguf, r->key.text, &scaling, r->error);
    }
    float factor = read_real(r, "rope.scaling.factor", read_real(r, "rope.scale_linear", 0));
    rope->frequency_scale = factor == 0 || strcmp(scaling, "none") == 0 ? 1 : 1 / factor;
    if (strcmp(scaling, "yarn") == 0) {
        read_yarn(r, s->context, rope);
    } else if (!r->status && strcmp(scaling, "linear") != 0 && strcmp(scaling, "none") != 0) {
        r->status =
            TENON_FAIL(r->error, TENON_UNSUPPORTED,
                       "%s: unknown %s.rope.scaling.type '%.64s'; Tenon has linear and yarn",
                       r->path, r->kind->name, scaling);
    }
}

/* An architecture's own rows come before these. */
static const setting_row usually_neutral[] = {
    NEUTRAL("attention.causal", 1),
    NEUTRAL("attention.clamp_kqv", 0),
    NEUTRAL("attention.max_alibi_bias", 0),
    NEUTRAL("attention.sliding_window", 0),
    NEUTRAL("expert_count", 0),
    NEUTRAL("expert_used_count", 0),
    NEUTRAL("pooling_type", 0),
    NEUTRAL("rope.scaling.finetuned", NAN),
    NEUTRAL("rope.scaling.original_context_length", NAN),
    NEUTRAL("rope.scaling.yarn_log_multiplier", 0),
    NEUTRAL("rope.scaling.yarn_truncate", NAN),
    NEUTRAL("tensor_data_layout", NAN),
    NEUTRAL("use_parallel_residual", 0),
    {0},
};

static const setting_row *find_row(const setting_row *row, const char *key) {
    while (row && row->key && strcmp(row->key, key) != 0) {
        row++;
    }
    return row && row->key ? row : NULL;
}

/* Whether a key that the graph ignores changes nothing at this value. */
static bool is_harmless(const reader *r, const char *key, const tenon_gguf_value *value) {
    const setting_row *row = find_row(r->kind->settings, key);
    row = row ? row : find_row(usually_neutral, key);
    bool is_number = value->type != TENON_GGUF_STRING && value->type != TENON_GGUF_ARRAY;
    double number = value->type == TENON_GGUF_BOOL ? (double)value->integer : value->real;
    return row && (isnan(row->neutral) || (is_number && number == row->neutral));
}

static bool was_read(const reader *r, const tenon_gguf_value *value) {
    for (size_t i = 0; i < r->read_count; i++) {
        if (r->read[i] == value) {
            return true;
        }
    }
    return false;
}

static tenon_status refuse_unused(const reader *r) {
    size_t prefix = strlen(r->kind->name);
    for (uint32_t i = 0; i < tenon_gguf_describe(r->gguf)->key_count; i++) {
        const tenon_gguf_value *value = tenon_gguf_value_at(r->gguf, i);
        if (strncmp(value->key, r->kind->name, prefix) == 0 && value->key[prefix] == '.' &&
            !was_read(r, value) && !is_harmless(r, value->key + prefix + 1, value)) {
            return TENON_FAIL(r->error, TENON_UNSUPPORTED,
                              "%s: the setting %s is not supported, and would go unused", r->path,
                              value->key);
        }
    }
    return TENON_OK;
}

tenon_status read_model_settings(const architecture *kind, const tenon_gguf *gguf,
                                 model_settings *s, tenon_error *error) {
    reader r = {gguf, kind, tenon_gguf_describe(gguf)->path, .error = error};
    settings_start(kind, s);
    read_rows(&r, s);
    read_sizes(&r, s);
    read_layers(&r, s);
    s->epsilon = read_real(&r, epsilon_key(kind), NAN);
    if (s->has_rope) {
        read_rope(&r, s);
    }
    const char *fault = r.status ? NULL : settings_settle(kind, s);
    if (fault) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s: %s", r.path, fault);
    }
    return r.status ? r.status : refuse_unused(&r);
}

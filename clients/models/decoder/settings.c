#include "settings.h"

#include <math.h>
#include <tenon/models/model.h>

enum { MAX_KEYS_READ = 64 };

/* Remembers its first failure, and which keys were looked at. Keys omit "ARCHITECTURE.". */
typedef struct reader {
    const tenon_gguf *gguf;
    const char *architecture;
    const char *path;
    char key[TENON_GGUF_MAX_NAME + 1]; /* the latest, in full */
    const tenon_gguf_value *read[MAX_KEYS_READ];
    size_t read_count;
    tenon_status status;
    tenon_error *error;
} reader;

static const tenon_gguf_value *look_up(reader *r, const char *key) {
    snprintf(r->key, sizeof r->key, "%s.%s", r->architecture, key);
    const tenon_gguf_value *value = r->status ? NULL : tenon_gguf_find(r->gguf, r->key);
    if (value && r->read_count < MAX_KEYS_READ) {
        r->read[r->read_count++] = value;
    }
    return value;
}

/* Fails the latest key unless the condition holds. */
static void require(reader *r, bool condition, const char *complaint) {
    if (!condition && r->status == TENON_OK) {
        r->status = TENON_FAIL(r->error, TENON_BAD_FILE, "%s: %s %s", r->path, r->key, complaint);
    }
}

static void require_at_most(reader *r, int64_t value, uint32_t limit) {
    char complaint[64];
    snprintf(complaint, sizeof complaint, "is %lld, beyond the limit of %u", (long long)value,
             limit);
    require(r, value <= limit, complaint);
}

/* A `fallback` of 0 makes the key required. Gives 1 after a failure. */
static int64_t read_size(reader *r, const char *key, int64_t fallback) {
    uint32_t value = (uint32_t)fallback;
    if (look_up(r, key)) {
        r->status = tenon_gguf_get_u32(r->gguf, r->key, &value, r->error);
        require(r, value > 0, "is 0");
        require_at_most(r, value, TENON_MODEL_MAX_DIMENSION);
    }
    require(r, value > 0, "is missing");
    return r->status ? 1 : value;
}

/* A NaN `fallback` makes the key required. */
static float read_real(reader *r, const char *key, float fallback) {
    float value = fallback;
    if (look_up(r, key)) {
        r->status = tenon_gguf_get_f32(r->gguf, r->key, &value, r->error);
        require(r, isfinite(value) && value >= 0, "is negative or not finite");
    }
    require(r, !isnan(value), "is missing");
    return value;
}

static void read_sizes(reader *r, decoder_settings *s) {
    s->layers = read_size(r, "block_count", 0);
    require_at_most(r, s->layers, TENON_MODEL_MAX_LAYERS);
    s->context = read_size(r, "context_length", 0);
    s->width = read_size(r, "embedding_length", 0);
    s->ffn_width = read_size(r, "feed_forward_length", 0);
    s->heads = read_size(r, "attention.head_count", 0);
    s->kv_heads = read_size(r, "attention.head_count_kv", s->heads);
    require(r, s->heads % s->kv_heads == 0, "does not divide the head count");
    s->key_size = read_size(r, "attention.key_length", s->width / s->heads);
    s->value_size = read_size(r, "attention.value_length", s->width / s->heads);

    const tenon_gguf_tensor *table = tenon_gguf_find_tensor(r->gguf, "token_embd.weight");
    int64_t rows = table ? table->shape[1] : 0;
    bool is_sound = rows > 0 && rows <= TENON_MODEL_MAX_DIMENSION; /* or loading it will fail */
    s->vocabulary = is_sound ? rows : 1;
    look_up(r, "vocab_size"); /* may leave out the table's padding */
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
}

static void read_rope(reader *r, decoder_settings *s) {
    tenon_rope_params *rope = &s->rope;
    rope->dimensions = (uint32_t)read_size(r, "rope.dimension_count", s->key_size);
    require(r, rope->dimensions % 2 == 0 && rope->dimensions <= s->key_size,
            "is odd or more than the head size");
    rope->base = read_real(r, "rope.freq_base", 10000);
    require(r, rope->base > 1, "is not above 1");
    rope->magnitude = read_real(r, "rope.scaling.attn_factor", 1);

    const char *scaling = "linear";
    if (look_up(r, "rope.scaling.type")) {
        r->status = tenon_gguf_get_string(r->gguf, r->key, &scaling, r->error);
    }
    float factor = read_real(r, "rope.scaling.factor", read_real(r, "rope.scale_linear", 0));
    rope->frequency_scale = factor == 0 || strcmp(scaling, "none") == 0 ? 1 : 1 / factor;
    if (strcmp(scaling, "yarn") == 0) {
        read_yarn(r, s->context, rope);
    } else if (!r->status && strcmp(scaling, "linear") != 0 && strcmp(scaling, "none") != 0) {
        r->status =
            TENON_FAIL(r->error, TENON_UNSUPPORTED,
                       "%s: unknown %s.rope.scaling.type '%.64s'; Tenon has linear and yarn",
                       r->path, r->architecture, scaling);
    }
}

/* Whether a key that the graph ignores changes nothing at this value. */
static bool is_harmless(const char *key, const tenon_gguf_value *value) {
    static const struct {
        const char *key;
        double neutral; /* NaN for any value */
    } harmless[] = {
        {"attention.causal", 1},
        {"attention.clamp_kqv", 0},
        {"attention.max_alibi_bias", 0},
        {"attention.sliding_window", 0},
        {"expert_count", 0},
        {"expert_used_count", 0},
        {"pooling_type", 0},
        {"rope.scaling.finetuned", NAN},
        {"rope.scaling.original_context_length", NAN},
        {"rope.scaling.yarn_log_multiplier", 0},
        {"rope.scaling.yarn_truncate", 1},
        {"tensor_data_layout", NAN},
        {"use_parallel_residual", 0},
    };
    bool is_number = value->type != TENON_GGUF_STRING && value->type != TENON_GGUF_ARRAY;
    double number = value->type == TENON_GGUF_BOOL ? (double)value->integer : value->real;
    for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++) {
        if (strcmp(key, harmless[i].key) == 0) {
            return isnan(harmless[i].neutral) || (is_number && number == harmless[i].neutral);
        }
    }
    return false;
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
    size_t prefix = strlen(r->architecture);
    for (uint32_t i = 0; i < tenon_gguf_describe(r->gguf)->key_count; i++) {
        const tenon_gguf_value *value = tenon_gguf_value_at(r->gguf, i);
        if (strncmp(value->key, r->architecture, prefix) == 0 && value->key[prefix] == '.' &&
            !was_read(r, value) && !is_harmless(value->key + prefix + 1, value)) {
            return TENON_FAIL(r->error, TENON_UNSUPPORTED,
                              "%s: the setting %s is not supported, and would go unused", r->path,
                              value->key);
        }
    }
    return TENON_OK;
}

tenon_status decoder_read_settings(const tenon_gguf *gguf, const decoder_architecture *architecture,
                                   decoder_settings *settings, tenon_error *error) {
    reader r = {.gguf = gguf,
                .architecture = architecture->name,
                .path = tenon_gguf_describe(gguf)->path,
                .error = error};
    *settings = (decoder_settings){.rope = TENON_INIT(tenon_rope_params)};
    read_sizes(&r, settings);
    bool is_rms = architecture->norm_op == TENON_OP_RMS_NORM;
    settings->epsilon = read_real(
        &r, is_rms ? "attention.layer_norm_rms_epsilon" : "attention.layer_norm_epsilon", NAN);
    if (decoder_uses_rope(architecture)) {
        settings->rope.pairing = architecture->rope_pairing;
        read_rope(&r, settings);
    }
    if (architecture->may_slide && look_up(&r, "attention.sliding_window")) {
        r.status = tenon_gguf_get_u32(gguf, r.key, &settings->window, error);
    }
    return r.status ? r.status : refuse_unused(&r);
}

#include "hub_folder.h"

#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

tenon_gguf *hub_result;
char hub_notices[1024];
int hub_cancel_at;

static hub_tensor tensors[32];
static int tensor_count;
static const char *usual_dtype;

void hub_set(const char *settings) {
    char text[1024];
    snprintf(text, sizeof text, "%s", settings);
    for (char *quote = text; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    json_t *config = json_load_file("config.json", 0, NULL);
    json_t *changes = json_loads(text, 0, NULL);
    ck_assert_int_eq(json_object_update(config, changes), 0);
    ck_assert_int_eq(json_dump_file(config, "config.json", JSON_INDENT(2)), 0);
    json_decref(changes);
    json_decref(config);
}

static void begin(const char *dtype, const char *settings) {
    usual_dtype = dtype;
    tensor_count = 0;
    save_text("config.json", "{\"vocab_size\": 10}");
    hub_set(settings);
}

hub_tensor *hub_add(const char *name, int64_t rows, int64_t length) {
    ck_assert_int_lt(tensor_count, COUNT(tensors));
    hub_tensor *tensor = &tensors[tensor_count++];
    *tensor = (hub_tensor){"", usual_dtype, rows, length, tensor_count, 0};
    snprintf(tensor->name, sizeof tensor->name, "%s", name);
    return tensor;
}

hub_tensor *hub_find(const char *name) {
    int i = 0;
    while (i < tensor_count && !strstr(tensors[i].name, name)) {
        i++;
    }
    ck_assert_msg(i < tensor_count, "no tensor %s", name);
    return &tensors[i];
}

void hub_llama(const char *dtype) {
    begin(dtype, "{'model_type': 'llama', 'hidden_size': 32, 'intermediate_size': 64,"
                 " 'num_hidden_layers': 1, 'num_attention_heads': 4, 'num_key_value_heads': 2,"
                 " 'tie_word_embeddings': true}");
    hub_add("model.embed_tokens.weight", HUB_VOCABULARY, HUB_WIDTH);
    hub_add("model.norm.weight", 0, HUB_WIDTH);
    hub_add("model.layers.0.input_layernorm.weight", 0, HUB_WIDTH);
    hub_add("model.layers.0.post_attention_layernorm.weight", 0, HUB_WIDTH);
    hub_add("model.layers.0.self_attn.q_proj.weight", HUB_WIDTH, HUB_WIDTH);
    hub_add("model.layers.0.self_attn.k_proj.weight", HUB_KEYS, HUB_WIDTH);
    hub_add("model.layers.0.self_attn.v_proj.weight", HUB_KEYS, HUB_WIDTH);
    hub_add("model.layers.0.self_attn.o_proj.weight", HUB_WIDTH, HUB_WIDTH);
    hub_add("model.layers.0.self_attn.rotary_emb.inv_freq", 0, HUB_HEAD / 2);
    hub_add("model.layers.0.mlp.gate_proj.weight", HUB_HIDDEN, HUB_WIDTH);
    hub_add("model.layers.0.mlp.up_proj.weight", HUB_HIDDEN, HUB_WIDTH);
    hub_add("model.layers.0.mlp.down_proj.weight", HUB_WIDTH, HUB_HIDDEN);
}

static void add_with_bias(const char *stem, int64_t rows, int64_t length) {
    char name[64];
    snprintf(name, sizeof name, "%s.weight", stem);
    hub_add(name, rows, length);
    snprintf(name, sizeof name, "%s.bias", stem);
    hub_add(name, 0, length);
}

void hub_gpt2(void) {
    begin("F32", "{'model_type': 'gpt2', 'n_embd': 32, 'n_layer': 1, 'n_head': 4, 'n_inner': null,"
                 " 'n_positions': 6}");
    hub_add("wte.weight", HUB_VOCABULARY, 32);
    hub_add("wpe.weight", 6, 32);
    hub_add("h.0.attn.bias", 6, 6)->dtype = "BOOL";
    add_with_bias("ln_f", 0, 32);
    add_with_bias("h.0.ln_1", 0, 32);
    add_with_bias("h.0.ln_2", 0, 32);
    add_with_bias("h.0.attn.c_attn", 32, 96);
    add_with_bias("h.0.attn.c_proj", 32, 32);
    add_with_bias("h.0.mlp.c_fc", 32, 128);
    add_with_bias("h.0.mlp.c_proj", 128, 32);
}

float hub_value(const hub_tensor *tensor, int64_t row, int64_t column) {
    if (tensor->first != 0 && row == 0 && column == 0) {
        return tensor->first;
    }
    return (float)(((row + tensor->seed) * 37 + column * 11) % 251 - 125) / 64;
}

static void write_little_endian(FILE *file, uint64_t number, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        fputc((uint8_t)(number >> 8 * i), file);
    }
}

static void write_values(FILE *data, const hub_tensor *tensor) {
    size_t width = strcmp(tensor->dtype, "BF16") == 0 ? 2 : 4;
    for (int64_t i = 0; i < (tensor->rows ? tensor->rows : 1) * tensor->length; i++) {
        float value = hub_value(tensor, i / tensor->length, i % tensor->length);
        uint32_t bits;
        memcpy(&bits, &value, sizeof bits);
        write_little_endian(data, bits >> 8 * (sizeof bits - width), width);
    }
}

static void save_shard(const char *path, int shard, int shards, json_t *weight_map) {
    FILE *data = fopen("values", "wb");
    ck_assert_ptr_nonnull(data);
    json_t *header = json_pack("{s{ss}}", "__metadata__", "format", "pt");
    for (int i = shard; i < tensor_count; i += shards) {
        const hub_tensor *t = &tensors[i];
        json_int_t start = ftell(data);
        write_values(data, t);
        json_t *shape = t->rows ? json_pack("[II]", (json_int_t)t->rows, (json_int_t)t->length)
                                : json_pack("[I]", (json_int_t)t->length);
        json_object_set_new(header, t->name,
                            json_pack("{ss so s[II]}", "dtype", t->dtype, "shape", shape,
                                      "data_offsets", start, (json_int_t)ftell(data)));
        json_object_set_new(weight_map, t->name, json_string(path));
    }
    fclose(data);
    size_t size;
    uint8_t *values = load_bytes("values", &size);
    unlink("values");
    char *text = json_dumps(header, 0);
    uint64_t length = strlen(text) | 1;
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    write_little_endian(file, length, sizeof length);
    fprintf(file, "%-*s", (int)length, text);
    fwrite(values, 1, size, file);
    ck_assert_int_eq(fclose(file), 0);
    free(text);
    free(values);
    json_decref(header);
}

void hub_save(int shards) {
    json_t *index = json_pack("{s{}}", "weight_map");
    unlink("model.safetensors");
    for (int shard = 0; shard < shards; shard++) {
        char path[64];
        snprintf(path, sizeof path, "model-%d.safetensors", shard + 1);
        save_shard(shards > 1 ? path : "model.safetensors", shard, shards,
                   json_object_get(index, "weight_map"));
    }
    if (shards > 1) {
        ck_assert_int_eq(json_dump_file(index, "model.safetensors.index.json", 0), 0);
    }
    json_decref(index);
}

typedef struct progress {
    int calls;
    uint64_t done, total;
} progress;

static int32_t follow(void *user, uint64_t done, uint64_t total) {
    progress *seen = user;
    ck_assert(done > seen->done && done <= total);
    *seen = (progress){seen->calls + 1, done, total};
    return seen->calls == hub_cancel_at;
}

static void note(void *user, const char *message) {
    (void)user;
    size_t used = strlen(hub_notices);
    snprintf(hub_notices + used, sizeof hub_notices - used, "%s\n", message);
}

tenon_status hub_convert(uint32_t type) {
    tenon_gguf_close(hub_result);
    hub_result = NULL;
    hub_notices[0] = '\0';
    unlink("out.gguf");
    progress seen = {0};
    tenon_convert_config config = {sizeof config, tenon_type(type)->name, ".", "out.gguf", follow,
                                   note,          .user = &seen};
    tenon_context *context;
    ASSERT_OK(tenon_context_create(NULL, &context, &test_error));
    tenon_status status = tenon_convert(context, &config, &test_error);
    tenon_context_destroy(context);
    ck_assert_uint_eq(count_files("out.gguf*"), status == TENON_OK);
    if (status == TENON_OK) {
        ck_assert(seen.total > 0 && seen.done == seen.total);
        ASSERT_OK(tenon_gguf_open("out.gguf", &hub_result, &test_error));
    }
    return status;
}

/* Opens a GGUF file of up to two shards, reads all that it holds, and runs it if it is a model.
 * With the part "type", quantizes it too. */
#include "support/conversion.h"
#include "support/images.h"

#include <tenon/models/model.h>

static const char *const shards[] = {"m-00001-of-00002.gguf", "m-00002-of-00002.gguf", NULL};

static volatile char sink;

static void touch_ends(const char *data, uint64_t size) {
    if (size > 0) {
        sink = (char)(data[0] ^ data[size - 1]);
    }
}

static void read_value(const tenon_gguf_value *value, uint32_t depth) {
    REQUIRE(tenon_gguf_type_name(value->type) && depth <= TENON_GGUF_MAX_DEPTH);
    if (value->type == TENON_GGUF_STRING) {
        touch_ends(value->text, value->count);
    }
    tenon_gguf_value element = TENON_INIT(tenon_gguf_value);
    uint64_t count = 0;
    for (; tenon_gguf_element(value, count, &element) == TENON_OK; count++) {
        REQUIRE(element.type == value->element_type && element.key == value->key);
        read_value(&element, depth + 1);
    }
    REQUIRE(count == (value->type == TENON_GGUF_ARRAY ? value->count : 0));
}

static void try_getters(const tenon_gguf *gguf, const tenon_gguf_value *value) {
    const char *key = value->key, *text;
    uint32_t count;
    float real;
    int32_t flag;
    const tenon_gguf_value *array;
    if (succeeded(tenon_gguf_get_u32(gguf, key, &count, &fuzz_error))) {
        REQUIRE(count == value->integer && count == value->real);
    }
    if (succeeded(tenon_gguf_get_f32(gguf, key, &real, &fuzz_error))) {
        REQUIRE(value->type != TENON_GGUF_STRING && value->type != TENON_GGUF_ARRAY);
    }
    if (succeeded(tenon_gguf_get_bool(gguf, key, &flag, &fuzz_error))) {
        REQUIRE(flag == (value->integer != 0));
    }
    if (succeeded(tenon_gguf_get_string(gguf, key, &text, &fuzz_error))) {
        REQUIRE(strlen(text) == value->count);
    }
    if (succeeded(tenon_gguf_get_array(gguf, key, strlen(key) % 14, &array, &fuzz_error))) {
        REQUIRE(array == value && value->type == TENON_GGUF_ARRAY);
    }
}

static void read_all(const tenon_gguf *gguf) {
    const tenon_gguf_summary *summary = tenon_gguf_describe(gguf);
    for (uint32_t i = 0; i < summary->key_count; i++) {
        const tenon_gguf_value *value = tenon_gguf_value_at(gguf, i);
        REQUIRE(tenon_gguf_find(gguf, value->key) == value);
        read_value(value, 0);
        try_getters(gguf, value);
    }
    for (uint32_t i = 0; i < summary->tensor_count; i++) {
        const tenon_gguf_tensor *tensor = tenon_gguf_tensor_at(gguf, i);
        REQUIRE(tenon_gguf_find_tensor(gguf, tensor->name) == tensor && tensor->index == i);
        REQUIRE(tensor->bytes <= summary->file_bytes && tensor->shard < summary->shard_count);
        touch_ends(tensor->data, tensor->bytes);
    }
}

static bool run_model(const tenon_gguf *gguf) {
    tenon_model *model = NULL;
    tenon_sequence *sequence = NULL;
    tenon_sequence_config config = {sizeof config, .context = 2};
    bool ran = succeeded(tenon_model_create(fuzz_context(), gguf, &model, &fuzz_error)) &&
               succeeded(tenon_sequence_create(model, &config, &sequence, &fuzz_error));
    if (ran) {
        uint32_t token_count = tenon_model_describe(model)->token_count;
        tenon_feed feed = {sizeof feed, (int32_t[]){0, (int32_t)token_count - 1}, 2,
                           calloc(token_count, sizeof(float)), .logit_rows = 1};
        ran = succeeded(tenon_sequence_feed(sequence, &feed, &fuzz_error));
        free(feed.logits);
    }
    tenon_sequence_destroy(sequence);
    tenon_model_destroy(model);
    return ran;
}

static bool quantize(bytes input, const char *name, const tenon_gguf *from) {
    tenon_gguf *to = convert_folder(input, name);
    const tenon_gguf_tensor *tensor;
    for (uint32_t i = 0; to && (tensor = tenon_gguf_tensor_at(from, i)); i++) {
        const tenon_gguf_tensor *copy = tenon_gguf_find_tensor(to, tensor->name);
        REQUIRE(copy && memcmp(copy->shape, tensor->shape, sizeof copy->shape) == 0);
        REQUIRE(copy->type != tensor->type || memcmp(copy->data, tensor->data, copy->bytes) == 0);
    }
    tenon_gguf_close(to);
    return to != NULL;
}

bool fuzz_run(bytes input) {
    save_parts(input, shards);
    const char *name = shards[find_part(input, shards[1]).data && input.size % 2];
    tenon_gguf *gguf;
    if (!succeeded(tenon_gguf_open(folder_path(name), &gguf, &fuzz_error))) {
        return false;
    }
    read_all(gguf);
    bool accepted = !tenon_gguf_find(gguf, "general.architecture") || run_model(gguf);
    /* Padding to a large alignment would only fill the disk. */
    if (find_part(input, "type").data && tenon_gguf_describe(gguf)->alignment <= 4096) {
        accepted &= quantize(input, name, gguf);
    }
    tenon_gguf_close(gguf);
    return accepted;
}

/* Adds the seed as it is described, and again as bytes. */
static void end_in_both_forms(void) {
    bytes first = gguf_image(find_part(seed_so_far(), shards[0]));
    end_seed();
    seed_part(shards[0], first);
    end_seed();
}

/* `rows` is 1 for a vector. */
static void seed_weight(const char *stem, int rows, bool has_bias) {
    seed_more("'%s.weight':[%d,0,4,%d],", stem, rows % 2 ? TENON_TYPE_F32 : TENON_TYPE_F16, rows);
    if (has_bias) {
        seed_more("'%s.bias':[0,32,%d],", stem, rows > 1 ? rows : 4);
    }
}

/* `more` is the architecture's further settings, up to a null. */
static void seed_model(const char *architecture, const char *const *more) {
    static const char *const sizes[] = {"block_count':1", "context_length':4",
                                        "embedding_length':4", "feed_forward_length':4",
                                        "attention.head_count':2"};
    bool is_gpt2 = strcmp(architecture, "gpt2") == 0;
    seed_text(shards[0], "{'general.architecture':'%s',", architecture);
    for (size_t i = 0; i < COUNT(sizes); i++) {
        seed_more("'%s.%s,", architecture, sizes[i]);
    }
    for (; *more; more++) {
        seed_more("'%s.%s,", architecture, *more);
    }
    seed_more("'data':128,'tensors':{");
    seed_weight("output_norm", 1, is_gpt2);
    seed_weight("blk.0.attn_norm", 1, is_gpt2);
    seed_weight("blk.0.attn_output", 4, true);
    seed_weight("blk.0.ffn_norm", 1, is_gpt2);
    seed_weight("blk.0.ffn_up", 4, is_gpt2);
    seed_weight("blk.0.ffn_down", 4, is_gpt2);
    if (is_gpt2) {
        seed_weight("position_embd", 4, false);
        seed_weight("blk.0.attn_qkv", 12, true);
    } else {
        seed_weight("blk.0.attn_q", 4, true);
        seed_weight("blk.0.attn_k", 4, false);
        seed_weight("blk.0.attn_v", 4, false);
        seed_weight("blk.0.ffn_gate", 4, false);
    }
    seed_more("'token_embd.weight':[0,0,4,3]}}");
    end_in_both_forms();
}

#define RMS "attention.layer_norm_rms_epsilon':1e-5"

void fuzz_make_seeds(void) {
    for (uint32_t type = 0; tenon_gguf_type_name(type); type++) {
        const char *name = tenon_gguf_type_name(type);
        seed_text(shards[0], "{'one':{'%s':7},'many':[{'%s':-1},2]}", name, name);
        end_in_both_forms();
    }
    seed_text(shards[0],
              "{'general.alignment':16,'text':'a','deep':[[['a','']],[[[1.5]],[]]],"
              "'data':96,'tensors':{'q':[8,0,32,2],'new':[99,16,3],'none':[0,0,0,5,1,2]}}");
    end_in_both_forms();

    for (int number = 0; number < 2; number++) {
        seed_text(shards[number],
                  "{'split.no':{'u16':%d},'split.count':2,'split.tensors.count':2,"
                  "'data':4,'tensors':{'t%d':[0,0]}}",
                  number, number);
    }
    end_seed();

    static const char *const types[] = {"f32", "bf16", "q4_K_M", "q3_K_M", "tq1_0"};
    for (size_t i = 0; i < COUNT(types); i++) {
        seed_text(shards[0],
                  "{'words':['a'],'data':1024,'tensors':{'output.weight':[1,0,256,2],"
                  "'blk.0.ffn_down.weight':[30,0,32,2],'blk.0.attn_v.weight':[8,0,256,1,2],"
                  "'ids':[26,0,3]}}");
        seed_text("type", "%s", types[i]);
        end_seed();
    }

    seed_model("gpt2", (const char *[]){"attention.layer_norm_epsilon':1e-5", NULL});
    seed_model("qwen2",
               (const char *[]){RMS, "attention.head_count_kv':2", "attention.key_length':2",
                                "attention.value_length':2", "expert_count':0", NULL});
    seed_model("llama", (const char *[]){RMS, "attention.sliding_window':1", "rope.freq_base':1e4",
                                         "rope.dimension_count':2", "rope.scaling.type':'yarn'",
                                         "rope.scaling.factor':4.0", "rope.scaling.attn_factor':1",
                                         "rope.scaling.yarn_beta_fast':32",
                                         "rope.scaling.original_context_length':2", NULL});
}

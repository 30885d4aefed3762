#include "conversion.h"

#include "images.h"

#include <tenon/models/convert.h>
#include <unistd.h>

void save_parts(bytes input, const char *const *names) {
    for (; *names; names++) {
        bytes part = find_part(input, *names);
        const char *ending = part.size > 0 && part.data[0] == '{' ? strrchr(*names, '.') : "";
        folder_save(*names, strcmp(ending, ".gguf") == 0          ? gguf_image(part)
                            : strcmp(ending, ".safetensors") == 0 ? safetensors_image(part)
                                                                  : part);
    }
}

tenon_gguf *convert_folder(bytes input, const char *name) {
    char *type = part_string(input, "type");
    tenon_convert_config config = {sizeof config, .type = type ? type : "f32",
                                   .input = folder_path(name ? name : ""),
                                   .output = folder_path("out.gguf")};
    tenon_gguf *result = NULL;
    if (succeeded((name ? tenon_quantize : tenon_convert)(fuzz_context(), &config, &fuzz_error))) {
        REQUIRE(succeeded(tenon_gguf_open(config.output, &result, &fuzz_error)));
    }
    REQUIRE((unlink(config.output) == 0) == (result != NULL));
    free(type);
    return result;
}

/* All tensors share their data. `rows` is 0 for a vector. */
static void seed_tensor(const char *stem, const char *kind, int rows, int length) {
    static const char *const types[] = {"F32", "F16", "BF16"};
    size_t type = strlen(stem) % COUNT(types);
    seed_more(",'%s.%s':{'dtype':'%s','shape':[%.0d%s%d],'data_offsets':[0,%d]}", stem, kind,
              types[type], rows, rows ? "," : "", length,
              (rows ? rows : 1) * length * (type ? 2 : 4));
}

static void seed_weight(const char *stem, int rows, int length, int bias_length) {
    seed_tensor(stem, "weight", rows, length);
    if (bias_length) {
        seed_tensor(stem, "bias", 0, bias_length);
    }
}

static void seed_gpt2(int width, int vocabulary) {
    seed_weight("wte", vocabulary, width, 0);
    seed_weight("wpe", 3, width, 0);
    seed_weight("ln_f", 0, width, width);
    seed_weight("h.0.ln_1", 0, width, width);
    seed_weight("h.0.ln_2", 0, width, width);
    seed_weight("h.0.attn.c_attn", width, 3 * width, 3 * width);
    seed_weight("h.0.attn.c_proj", width, width, width);
    seed_weight("h.0.mlp.c_fc", width, width, width);
    seed_weight("h.0.mlp.c_proj", width, width, width);
}

static void seed_llama_family(const char *model_type, int width, int vocabulary) {
    int bias_length = strcmp(model_type, "qwen2") == 0 ? width : 0;
    seed_weight("model.embed_tokens", vocabulary, width, 0);
    seed_weight("lm_head", vocabulary, width, 0);
    seed_weight("model.norm", 0, width, 0);
    seed_weight("layers.0.input_layernorm", 0, width, 0);
    seed_weight("layers.0.post_attention_layernorm", 0, width, 0);
    seed_weight("layers.0.self_attn.q_proj", width, width, bias_length);
    seed_weight("layers.0.self_attn.k_proj", width, width, bias_length);
    seed_weight("layers.0.self_attn.v_proj", width, width, bias_length);
    seed_weight("layers.0.self_attn.o_proj", width, width, 0);
    seed_weight("layers.0.mlp.gate_proj", width, width, 0);
    seed_weight("layers.0.mlp.up_proj", width, width, 0);
    seed_weight("layers.0.mlp.down_proj", width, width, 0);
    if (strcmp(model_type, "qwen3") == 0) {
        seed_weight("layers.0.self_attn.q_norm", 0, width / 2, 0);
        seed_weight("layers.0.self_attn.k_norm", 0, width / 2, 0);
    }
}

void seed_hub_model(const char *file, const char *model_type, int width, int vocabulary,
                    const char *more) {
    bool is_gpt2 = strcmp(model_type, "gpt2") == 0;
    seed_text("config.json", "{%s'model_type':'%s','vocab_size':%d,", more, model_type, vocabulary);
    if (is_gpt2) {
        seed_more("'n_embd':%d,'n_inner':%d,'n_layer':1,'n_head':2,'n_positions':3}", width, width);
    } else {
        seed_more("'hidden_size':%d,'intermediate_size':%d,'num_hidden_layers':1,"
                  "'num_attention_heads':2,'num_key_value_heads':2,'head_dim':null}",
                  width, width);
    }
    seed_text(file, "{'__metadata__':{'format':'pt'}");
    if (is_gpt2) {
        seed_gpt2(width, vocabulary);
    } else {
        seed_llama_family(model_type, width, vocabulary);
    }
    seed_more("}");
}

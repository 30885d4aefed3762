/* Converts a Hugging Face folder: its settings, its index and its safetensors. */
#include "support/conversion.h"
#include "support/images.h"

#include <tenon/models/model.h>

#define WHOLE "model.safetensors"

bool fuzz_run(bytes input) {
    static const char *const files[] = {"config.json",
                                        WHOLE,
                                        "model.safetensors.index.json",
                                        "a.safetensors",
                                        "b.safetensors",
                                        "pytorch_model.bin",
                                        NULL};
    save_parts(input, files);
    tenon_gguf *result = convert_folder(input, NULL);
    if (result) { /* what converts must load */
        tenon_model *model;
        REQUIRE(succeeded(tenon_model_create(fuzz_context(), result, &model, &fuzz_error)));
        tenon_model_destroy(model);
    }
    tenon_gguf_close(result);
    return result != NULL;
}

static const struct {
    const char *model_type;
    const char *settings;
} models[] = {
    {"llama", "'architectures':['LlamaForCausalLM'],'hidden_act':'silu','attention_bias':false,"
              "'mlp_bias':false,'rms_norm_eps':1e-5,'rope_theta':1e4,'tie_word_embeddings':true,"},
    {"llama", "'rope_scaling':{'rope_type':'llama3','factor':8,'low_freq_factor':1,"
              "'high_freq_factor':4,'original_max_position_embeddings':16},'head_dim':2,"},
    {"mistral", "'sliding_window':2,'layer_types':['sliding_attention'],'num_key_value_heads':2,"
                "'rope_scaling':{'type':'linear','factor':2},'quantization_config':null,"},
    {"qwen2", "'sliding_window':2,'use_sliding_window':false,'max_window_layers':0,"
              "'max_position_embeddings':8,'partial_rotary_factor':1,"},
    {"qwen3", "'rope_parameters':{'rope_type':'yarn','factor':4,'attention_factor':1.5,"
              "'beta_fast':32,'beta_slow':1,'truncate':true,'finetuned':true,'rope_theta':100},"},
    {"gpt2",
     "'activation_function':'gelu_new','layer_norm_epsilon':1e-5,'scale_attn_weights':true,"},
};

void fuzz_make_seeds(void) {
    for (size_t i = 0; i < COUNT(models); i++) {
        seed_hub_model(WHOLE, models[i].model_type, 4, 3, models[i].settings);
        end_seed();
    }
    seed_hub_model(WHOLE, "llama", 32, 3, "");
    seed_text("type", "q4_K_M");
    end_seed();

    /* As bytes, with nothing after the data, so that the length and the values are mutated too. */
    seed_hub_model(WHOLE, "qwen2", 4, 4, "");
    bytes header = find_part(seed_so_far(), WHOLE);
    bytes whole = {safetensors_image(header).data,
                   sizeof(uint64_t) + header.size + 16 * sizeof(float)};
    char *config = part_string(seed_so_far(), "config.json");
    drop_seed();
    seed_text("config.json", "%s", config);
    seed_part(WHOLE, whole);
    end_seed();
    free(config);

    static const char ignored[] = "{\"h.0.attn.bias\":{\"dtype\":\"BOOL\",\"shape\":[1,1,2,2],"
                                  "\"data_offsets\":[0,4]}}";
    bytes shard = safetensors_image((bytes){ignored, strlen(ignored)});
    seed_hub_model("a.safetensors", "gpt2", 4, 3, "");
    seed_part("b.safetensors", (bytes){shard.data, sizeof(uint64_t) + strlen(ignored) + 4});
    seed_text("model.safetensors.index.json", "{'metadata':{'total_size':1},'weight_map':{"
                                              "'wte.weight':'a.safetensors','wpe.weight':'a."
                                              "safetensors','h.0.attn.bias':'b.safetensors'}}");
    seed_text("type", "f16");
    end_seed();
}

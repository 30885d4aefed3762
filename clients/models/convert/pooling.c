#include "pooling.h"

#include "support/failure.h"
#include "support/fields.h"
#include "support/json.h"

#include <unistd.h>

static tenon_status read_mode(const char *folder, const char *module, model_settings *s,
                              tenon_error *error) {
    static const char *const flags[] = {[POOLING_MEAN] = "pooling_mode_mean_tokens",
                                        [POOLING_FIRST] = "pooling_mode_cls_token",
                                        [POOLING_LAST] = "pooling_mode_lasttoken"};
    static const char *const names[] = {
        [POOLING_MEAN] = "mean", [POOLING_FIRST] = "cls", [POOLING_LAST] = "lasttoken"};
    char inner[PATH_MAX], path[PATH_MAX];
    fields config = {.path = path, .scope = "", .error = error};
    TRY(join_path(inner, folder, module, error));
    TRY(join_path(path, inner, "config.json", error));
    TRY(load_json_file(path, &config.object, error));
    int modes = 0;
    for (int mode = POOLING_MEAN; mode <= POOLING_LAST; mode++) {
        if (take_flag(&config, flags[mode], false) ||
            json_field_is(config.object, "pooling_mode", names[mode])) {
            s->pooling = mode;
            modes++;
        }
    }
    take_fixed(&config, "pooling_mode_max_tokens", "[false]");
    take_fixed(&config, "pooling_mode_mean_sqrt_len_tokens", "[false]");
    take_fixed(&config, "pooling_mode_weightedmean_tokens", "[false]");
    json_decref(config.object);
    if (modes != 1 && config.status == TENON_OK) {
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "%s: the pooling must be one of mean, cls and lasttoken", path);
    }
    return config.status;
}

static tenon_status read_modules(const char *folder, const char *path, const json_t *modules,
                                 model_settings *s, tenon_error *error) {
    for (size_t i = 0; i < json_array_size(modules); i++) {
        const json_t *module = json_array_get(modules, i);
        span type = json_span(json_object_get(module, "type"));
        if (span_ends_with(type, ".Pooling")) {
            TRY(read_mode(folder, json_span(json_object_get(module, "path")).data, s, error));
        } else if (!span_ends_with(type, ".Transformer") && !span_ends_with(type, ".Normalize")) {
            return TENON_FAIL(error, TENON_UNSUPPORTED,
                              "%s: the module '%.80s' cannot be converted", path, type.data);
        }
    }
    return TENON_OK;
}

static tenon_status read_longest_text(const char *folder, uint32_t *longest, tenon_error *error) {
    char path[PATH_MAX];
    fields config = {.path = path, .scope = "", .error = error};
    TRY(join_path(path, folder, "sentence_bert_config.json", error));
    if (access(path, F_OK) != 0) {
        return TENON_OK;
    }
    TRY(load_json_file(path, &config.object, error));
    *longest = take_count(&config, "max_seq_length", TENON_MODEL_MAX_DIMENSION);
    json_decref(config.object);
    return config.status;
}

tenon_status read_pooling(const char *folder, model_settings *s, uint32_t *longest_text,
                          tenon_error *error) {
    char path[PATH_MAX];
    TRY(join_path(path, folder, "modules.json", error));
    if (access(path, F_OK) != 0) {
        return TENON_OK;
    }
    json_t *modules;
    TRY(load_json_list(path, &modules, error));
    tenon_status status = read_modules(folder, path, modules, s, error);
    json_decref(modules);
    return status ? status : read_longest_text(folder, longest_text, error);
}

/* Added tokens. Five places may name them, and each is heard in transformers' order. */
#include "imported.h"
#include "roles.h"

#include <math.h>

tenon_status check_id(const imported *from, int file, const char *name, const json_t *id,
                      tenon_error *error) {
    double number = json_number_value(id);
    if (json_is_number(id) && number == floor(number)) {
        return TENON_OK;
    }
    printable shown = printable_of(span_of(name));
    return TENON_FAIL(error, TENON_BAD_FILE, "%s/%s: '%s' has an id that is not a whole number%s",
                      from->folder, json_names[file], shown.text,
                      json_is_string(id) ? " but a string" : "");
}

/* A token is a string, or an object with its content and its flags. */
static span content_of(const json_t *token) {
    return json_span(json_is_object(token) ? json_object_get(token, "content") : token);
}

typedef struct addition {
    span spelling;
    const json_t *options; /* may be null */
    double stated_id;      /* negative if there is none */
    size_t order;
    bool is_special;
    bool is_weak; /* it does not change a token that has been added */
} addition;

/* `tokenizers` numbers a new token itself, whatever id is stated. SentencePiece's files have no
 * such rule, and there a stated id may rename a piece. One past the model's last row is left out:
 * the model can neither read nor write it. */
static tenon_status add_token(imported *to, const addition *token, tenon_error *error) {
    int64_t id = imported_id(to, token->spelling);
    if (id < 0) {
        double number =
            !to->rules.description && token->stated_id >= 0 ? token->stated_id : to->next_id;
        while (to->rules.description && number < to->count && to->spellings[(uint32_t)number]) {
            number++;
        }
        if (token->spelling.length == 0 || number >= to->count) {
            return TENON_OK;
        }
        id = (int64_t)number;
        to->next_id = id < to->next_id ? to->next_id : (uint32_t)id + 1;
        to->flags[id] = 0;
        TRY(imported_name(to, token->spelling, (uint32_t)id) ? TENON_OK : TEXT_NO_MEMORY(error));
    }
    if (token->is_weak && to->flags[id] & TOKEN_IS_ADDED) {
        return TENON_OK;
    }
    bool is_special = json_flag(token->options, "special", token->is_special);
    int32_t type = to->types[id];
    if (to->rules.description ||
        (type != TOKEN_UNKNOWN && type != TOKEN_CONTROL && type != TOKEN_BYTE)) {
        type = is_special || is_control_token(token->spelling, TOKEN_USER_DEFINED)
                   ? TOKEN_CONTROL
                   : TOKEN_USER_DEFINED;
    }
    imported_set(to, (uint32_t)id, token->spelling, type);
    bool is_normalized = json_flag(token->options, "normalized", !is_special) &&
                         (to->rules.description || type == TOKEN_USER_DEFINED);
    to->flags[id] =
        (uint8_t)((to->flags[id] & TOKEN_IS_PIECE) | TOKEN_IS_ADDED |
                  is_normalized * TOKEN_IS_NORMALIZED |
                  json_flag(token->options, "lstrip", false) * TOKEN_STRIPS_LEFT |
                  json_flag(token->options, "rstrip", false) * TOKEN_STRIPS_RIGHT |
                  json_flag(token->options, "single_word", false) * TOKEN_IS_SINGLE_WORD);
    return TENON_OK;
}

static tenon_status add_listed(imported *to, tenon_error *error) {
    size_t index;
    json_t *entry;
    json_array_foreach(json_object_get(to->json[TOKENIZER], "added_tokens"), index, entry) {
        const json_t *id = json_object_get(entry, "id");
        if (!json_is_number(id) || !json_is_string(json_object_get(entry, "content"))) {
            return TENON_FAIL(error, TENON_BAD_FILE,
                              "%s/tokenizer.json: added token %zu lacks its id or its content",
                              to->folder, index);
        }
        TRY(add_token(to, &(addition){content_of(entry), entry, .stated_id = json_number_value(id)},
                      error));
    }
    return TENON_OK;
}

/* special_tokens_map.json counts only if the configuration is too old to list the added tokens. */
static json_t *older_settings(const imported *from) {
    return json_object_get(from->json[TOKENIZER_CONFIG], "added_tokens_decoder")
               ? NULL
               : from->json[SPECIAL_TOKENS];
}

static json_t *setting(const imported *from, const char *key) {
    json_t *older = json_object_get(older_settings(from), key);
    return older ? older : json_object_get(from->json[TOKENIZER_CONFIG], key);
}

span role_spelling(const imported *from, const char *role) {
    static const char *const defaults[][3] = {{"LlamaTokenizer", "bos_token", "<s>"},
                                              {"LlamaTokenizer", "eos_token", "</s>"},
                                              {"LlamaTokenizer", "unk_token", "<unk>"},
                                              {"GPT2Tokenizer", "bos_token", "<|endoftext|>"},
                                              {"GPT2Tokenizer", "eos_token", "<|endoftext|>"},
                                              {"GPT2Tokenizer", "unk_token", "<|endoftext|>"},
                                              {"Qwen2Tokenizer", "eos_token", "<|endoftext|>"},
                                              {"Qwen2Tokenizer", "unk_token", "<|endoftext|>"},
                                              {"Qwen2Tokenizer", "pad_token", "<|endoftext|>"}};
    for (size_t i = 0; !setting(from, role) && i < sizeof defaults / sizeof *defaults; i++) {
        if (strcmp(role, defaults[i][1]) == 0 && has_class(from, defaults[i][0])) {
            return span_of(defaults[i][2]);
        }
    }
    return content_of(setting(from, role));
}

static const char *const roles[] = {"bos_token", "eos_token", "unk_token",  "sep_token",
                                    "pad_token", "cls_token", "mask_token", NULL};

static bool name_token(json_t *names, const char *name, span spelling) {
    return spelling.length == 0 ||
           json_object_set_new_nocheck(names, name,
                                       json_stringn_nocheck(spelling.data, spelling.length)) == 0;
}

static bool list_token(array *list, span spelling, const json_t *options) {
    const addition token = {spelling, options, .stated_id = -1, .is_special = true,
                            .is_weak = true};
    return array_append(list, &token, 1, sizeof token);
}

/* Adds the named tokens to `list` or to `names`, whichever is not null. */
static bool list_named(const imported *from, array *list, json_t *names) {
    bool fits = true;
    for (const char *const *role = roles; *role; role++) {
        span spelling = role_spelling(from, *role);
        fits &= list ? list_token(list, spelling, setting(from, *role))
                     : name_token(names, *role, spelling);
    }
    json_t *const files[] = {from->json[TOKENIZER_CONFIG], older_settings(from)};
    for (size_t i = 0; i < 4; i++) {
        bool is_inner = i % 2;
        const char *key;
        json_t *entry, *file = files[i / 2];
        json_object_foreach(is_inner ? json_object_get(file, "extra_special_tokens") : file, key,
                            entry) {
            if (is_inner ||
                (span_ends_with(span_of(key), "_token") && !span_is_one_of(span_of(key), roles))) {
                fits &= list ? list_token(list, content_of(entry), entry)
                             : name_token(names, key, content_of(entry));
            }
        }
    }
    return fits;
}

json_t *named_tokens(const imported *from) {
    json_t *names = json_object();
    if (names && !list_named(from, NULL, names)) {
        json_decref(names);
        return NULL;
    }
    return names;
}

/* The special tokens that the settings name, as weak additions. False if memory is short. The list
 * under the older name, additional_special_tokens, counts only in the place of the newer. */
static bool list_special(const imported *from, array *list) {
    json_t *config = from->json[TOKENIZER_CONFIG];
    json_t *extra = json_object_get(config, "extra_special_tokens");
    json_t *additional = json_object_get(config, "additional_special_tokens");
    bool is_empty = json_array_size(extra) + json_object_size(extra) == 0;
    json_t *lists[] = {is_empty && additional ? additional : extra,
                       json_object_get(older_settings(from), "extra_special_tokens")};
    if (!json_is_array(lists[0]) && !json_is_array(lists[1])) {
        lists[0] = setting(from, "additional_special_tokens");
    }
    bool fits = list_named(from, list, NULL);
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        size_t index;
        json_t *entry;
        json_array_foreach(lists[i], index, entry) {
            fits &= list_token(list, content_of(entry), entry);
        }
    }
    return fits;
}

/* The configuration's added_tokens_decoder, or else added_tokens.json. */
static tenon_status list_numbered(const imported *from, const json_t *special, array *list,
                                  tenon_error *error) {
    json_t *by_id = json_object_get(from->json[TOKENIZER_CONFIG], "added_tokens_decoder"), *entry;
    const char *key;
    json_object_foreach(by_id ? by_id : from->json[ADDED_TOKENS], key, entry) {
        char *end;
        addition token = {content_of(entry), entry, (double)strtoll(key, &end, 10),
                          .order = list->count};
        if (!by_id) {
            TRY(check_id(from, ADDED_TOKENS, key, entry, error));
            token = (addition){span_of(key),
                               NULL,
                               json_number_value(entry),
                               list->count,
                               json_object_get(special, key),
                               .is_weak = true};
        } else if (end == key || *end) {
            TRY(check_id(from, TOKENIZER_CONFIG, "added_tokens_decoder", NULL, error));
        }
        TRY(array_append(list, &token, 1, sizeof token) ? TENON_OK : TEXT_NO_MEMORY(error));
    }
    return TENON_OK;
}

static int by_stated_id(const void *left, const void *right) {
    const addition *a = left, *b = right;
    return a->stated_id != b->stated_id ? (a->stated_id < b->stated_id ? -1 : 1)
                                        : (a->order > b->order) - (a->order < b->order);
}

static tenon_status add_all(imported *to, const array *list, tenon_error *error) {
    for (size_t i = 0; i < list->count; i++) {
        TRY(add_token(to, (const addition *)list->items + i, error));
    }
    return TENON_OK;
}

tenon_status import_added_tokens(imported *to, tenon_error *error) {
    if (json_flag(to->json[TOKENIZER_CONFIG], "split_special_tokens", false)) {
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "%s/tokenizer_config.json: split_special_tokens is not supported",
                          to->folder);
    }
    array special = {0}, numbered = {0};
    json_t *special_names = json_object();
    bool fits = special_names && list_special(to, &special);
    for (size_t i = 0; fits && i < special.count; i++) { /* each spelling ends with a zero byte */
        fits = json_object_set_nocheck(special_names,
                                       ((const addition *)special.items)[i].spelling.data,
                                       json_true()) == 0;
    }
    tenon_status status = fits ? add_listed(to, error) : TEXT_NO_MEMORY(error);
    status = status ? status : list_numbered(to, special_names, &numbered, error);
    if (numbered.count > 0) {
        qsort(numbered.items, numbered.count, sizeof(addition), by_stated_id);
    }
    status = status ? status : add_all(to, &numbered, error);
    status = status ? status : add_all(to, &special, error);
    json_decref(special_names);
    free(special.items);
    free(numbered.items);
    return status;
}

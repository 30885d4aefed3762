/* Gathering a folder's tokenizer files and settings, and writing them as GGUF keys. */
#include "import.h"

#include "convert/json.h"
#include "imported.h"
#include "roles.h"
#include "template.h"
#include "vocabulary.h"

#include <math.h>

enum {
    TOKENIZER,
    TOKENIZER_CONFIG,
    SPECIAL_TOKENS,
    ADDED_TOKENS,
    GENERATION_CONFIG,
    MODEL_CONFIG,
    JSON_FILES
};

static const char *const json_names[JSON_FILES] = {
    "tokenizer.json",    "tokenizer_config.json",  "special_tokens_map.json",
    "added_tokens.json", "generation_config.json", "config.json"};

/* Any of these may be absent, and is then null or zeroed. */
typedef struct sources {
    json_t *json[JSON_FILES];
    mapping sentencepiece;
    mapping template;
} sources;

static tenon_status map_if_present(const char *folder, const char *name, mapping *file,
                                   tenon_error *error) {
    char path[PATH_MAX];
    TRY(join_path(path, folder, name, error));
    tenon_error cause = TENON_INIT(tenon_error);
    tenon_status status = mapping_open(path, file, &cause);
    return status == TENON_OK || status == TENON_NOT_FOUND
               ? TENON_OK
               : TENON_FAIL(error, status, "%s", cause.message);
}

static span text_of(const mapping *file) {
    return span_from((span){(const char *)file->bytes, file->size}, mapping_text_start(file));
}

/* All are measured before any is parsed, so that refusing them takes no memory. */
static tenon_status parse_json_files(const char *folder, mapping *files, json_t **json,
                                     tenon_error *error) {
    char path[PATH_MAX];
    json_size total = {0};
    for (int i = 0; i < JSON_FILES; i++) {
        TRY(map_if_present(folder, json_names[i], &files[i], error));
        if (files[i].bytes) {
            TRY(join_path(path, folder, json_names[i], error));
            TRY(measure_json_file(&files[i], path, JSON_TOKENIZER_LIMIT, &total, error));
        }
    }
    for (int i = 0; i < JSON_FILES; i++) {
        if (files[i].bytes) {
            TRY(join_path(path, folder, json_names[i], error));
            TRY(parse_json_file(&files[i], path, JSON_ALLOW_NUL, &json[i], error));
        }
    }
    return TENON_OK;
}

static tenon_status open_sources(const char *folder, sources *from, tenon_error *error) {
    mapping files[JSON_FILES] = {0};
    tenon_status status = parse_json_files(folder, files, from->json, error);
    for (int i = 0; i < JSON_FILES; i++) {
        mapping_close(&files[i]);
    }
    TRY(status);
    if (!has_byte_level_step(from->json[TOKENIZER])) {
        TRY(map_if_present(folder, "tokenizer.model", &from->sentencepiece, error));
    }
    if (!from->json[TOKENIZER] && !from->sentencepiece.bytes) {
        return TENON_FAIL(error, TENON_NOT_FOUND, "%s has no tokenizer.json or tokenizer.model",
                          folder);
    }
    return map_if_present(folder, "chat_template.jinja", &from->template, error);
}

static void close_sources(sources *from) {
    for (int i = 0; i < JSON_FILES; i++) {
        json_decref(from->json[i]);
    }
    mapping_close(&from->sentencepiece);
    mapping_close(&from->template);
}

/* An id may be out of range, since -1 is a common way to say "none". */
static tenon_status check_id(const imported *tokens, int file, const char *name, const json_t *id,
                             tenon_error *error) {
    double number = json_number_value(id);
    if (json_is_number(id) && number == floor(number)) {
        return TENON_OK;
    }
    printable shown = printable_of(span_of(name));
    return TENON_FAIL(error, TENON_BAD_FILE, "%s/%s: '%s' has an id that is not a whole number%s",
                      tokens->folder, json_names[file], shown.text,
                      json_is_string(id) ? " but a string" : "");
}

/* Each is absent, null, an id or a list of ids. */
static tenon_status check_role_ids(const imported *tokens, const sources *from, int file,
                                   tenon_error *error) {
    static const char *const keys[] = {"bos_token_id", "eos_token_id", "unk_token_id",
                                       "pad_token_id"};
    for (size_t k = 0; k < sizeof keys / sizeof *keys; k++) {
        const json_t *ids = json_object_get(from->json[file], keys[k]);
        if (ids && !json_is_null(ids) && !json_is_array(ids)) {
            TRY(check_id(tokens, file, keys[k], ids, error));
        }
        for (size_t i = 0; i < json_array_size(ids); i++) {
            TRY(check_id(tokens, file, keys[k], json_array_get(ids, i), error));
        }
    }
    return TENON_OK;
}

/* A token past the model's last row is left out: the model can neither read nor write it. */
static tenon_status add_token(imported *to, int64_t id, span spelling, const json_t *options,
                              tenon_error *error) {
    static const char *const unsupported[] = {"lstrip", "rstrip", "single_word"};
    if (id < 0 || spelling.length == 0) {
        return TENON_OK;
    }
    for (size_t i = 0; i < sizeof unsupported / sizeof *unsupported; i++) {
        if (json_is_true(json_object_get(options, unsupported[i]))) {
            printable shown = printable_of(spelling);
            return TENON_FAIL(error, TENON_UNSUPPORTED,
                              "%s: the added token '%s' sets %s, which GGUF cannot describe",
                              to->folder, shown.text, unsupported[i]);
        }
    }
    int32_t type = to->types[id];
    if (type != TOKEN_UNKNOWN && type != TOKEN_CONTROL && type != TOKEN_BYTE) {
        bool is_special = json_is_true(json_object_get(options, "special")) ||
                          is_control_token(spelling, TOKEN_USER_DEFINED);
        type = is_special ? TOKEN_CONTROL : TOKEN_USER_DEFINED;
    }
    imported_set(to, (uint32_t)id, spelling, type);
    return TENON_OK;
}

/* Three generations of the format each have a place for added tokens; the newest wins. */
static tenon_status import_added_tokens(imported *to, const sources *from, tenon_error *error) {
    const char *key;
    size_t index;
    json_t *entry;
    json_object_foreach(from->json[ADDED_TOKENS], key, entry) {
        TRY(check_id(to, ADDED_TOKENS, key, entry, error));
        TRY(add_token(to, json_id(entry, to->count), span_of(key), NULL, error));
    }
    json_array_foreach(json_object_get(from->json[TOKENIZER], "added_tokens"), index, entry) {
        const json_t *id = json_object_get(entry, "id");
        span spelling = json_span(json_object_get(entry, "content"));
        if (!json_is_number(id) || spelling.length == 0) {
            return TENON_FAIL(error, TENON_BAD_FILE,
                              "%s/tokenizer.json: added token %zu lacks its id or its content",
                              to->folder, index);
        }
        TRY(check_id(to, TOKENIZER, spelling.data, id, error));
        TRY(add_token(to, json_id(id, to->count), spelling, entry, error));
    }
    json_t *by_id = json_object_get(from->json[TOKENIZER_CONFIG], "added_tokens_decoder");
    json_object_foreach(by_id, key, entry) {
        char *end;
        long long id = strtoll(key, &end, 10);
        if (end == key || *end) {
            TRY(check_id(to, TOKENIZER_CONFIG, "added_tokens_decoder", NULL, error));
        }
        TRY(add_token(to, id < to->count ? id : -1, json_span(json_object_get(entry, "content")),
                      entry, error));
    }
    return TENON_OK;
}

static bool setting(const sources *from, const char *key, bool otherwise) {
    const json_t *value = json_object_get(from->json[TOKENIZER_CONFIG], key);
    return json_is_boolean(value) ? json_is_true(value) : otherwise;
}

static tenon_status import_tokens(imported *to, const sources *from, tenon_error *error) {
    json_t *tokenizer = from->json[TOKENIZER];
    if (from->sentencepiece.bytes) {
        TRY(import_sentencepiece(to, &from->sentencepiece, error));
    } else {
        TRY(import_bpe(to, tokenizer, error));
    }
    if (tokenizer) {
        import_post_processor(to, tokenizer);
    }
    to->adds_bos = setting(from, "add_bos_token", to->adds_bos);
    to->space_at_start = setting(from, "add_prefix_space", to->space_at_start);
    if (to->pre && to->space_at_start) {
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "%s/tokenizer_config.json: add_prefix_space is not supported in "
                          "byte-level BPE",
                          to->folder);
    }
    to->space_after_control =
        to->space_at_start && setting(from, "legacy", !spaces_first_part_only(tokenizer));
    return import_added_tokens(to, from, error);
}

enum { FILLER_BYTES = sizeof "[PAD4294967295]" };

/* So that no file is written whose tokenizer would be refused. */
static tenon_status check_sizes(const imported *tokens, tenon_error *error) {
    vocabulary_size size = {.tokens = tokens->count, .merges = tokens->merge_lengths.count};
    for (uint32_t id = 0; id < tokens->count; id++) {
        vocabulary_size_add(&size, tokens->spellings[id] ? tokens->lengths[id] : FILLER_BYTES);
    }
    return vocabulary_check_size(&size, tokens->folder, error);
}

static tenon_status write_tokens(imported *from, tenon_gguf_writer *writer, tenon_error *error) {
    char(*fillers)[FILLER_BYTES] = calloc(from->count, sizeof *fillers);
    if (!fillers) {
        return TEXT_NO_MEMORY(error);
    }
    for (uint32_t id = 0; id < from->count; id++) {
        if (!from->spellings[id]) {
            snprintf(fillers[id], sizeof *fillers, "[PAD%u]", id);
            imported_set(from, id, span_of(fillers[id]), TOKEN_UNUSED);
        }
    }
    tenon_gguf_set_string(writer, KEY_MODEL, from->pre ? MODEL_BYTE_LEVEL : MODEL_SENTENCEPIECE);
    tenon_gguf_set_string(writer, KEY_PRE, from->pre ? from->pre->names[0] : "default");
    tenon_gguf_set_strings(writer, KEY_TOKENS, from->spellings, from->lengths, from->count);
    tenon_gguf_set_array(writer, KEY_TYPES, TENON_GGUF_I32, from->types, from->count);
    tenon_gguf_set_bool(writer, KEY_ADD_BOS, from->adds_bos);
    if (!from->pre) {
        tenon_gguf_set_array(writer, KEY_SCORES, TENON_GGUF_F32, from->scores, from->count);
        tenon_gguf_set_bool(writer, KEY_SPACE_PREFIX, from->space_at_start);
        tenon_gguf_set_bool(writer, KEY_SPACE_AFTER_CONTROL, from->space_after_control);
    }
    free(fillers);
    return TENON_OK;
}

static tenon_status write_merges(const imported *from, tenon_gguf_writer *writer,
                                 tenon_error *error) {
    size_t count = from->merge_lengths.count;
    const uint64_t *lengths = from->merge_lengths.items;
    if (count == 0 && !from->pre) {
        return TENON_OK;
    }
    const char **merges = calloc(count + 1, sizeof *merges);
    if (!merges) {
        return TEXT_NO_MEMORY(error);
    }
    merges[0] = from->merge_bytes.items;
    for (size_t i = 0; i < count; i++) {
        merges[i + 1] = merges[i] + lengths[i];
    }
    tenon_gguf_set_strings(writer, KEY_MERGES, merges, lengths, count);
    free(merges);
    return TENON_OK;
}

static int64_t id_of(const imported *tokens, span spelling) {
    for (int64_t id = (int64_t)tokens->count - 1; id >= 0 && spelling.length > 0; id--) {
        if (tokens->spellings[id] &&
            span_equals((span){tokens->spellings[id], tokens->lengths[id]}, spelling)) {
            return id;
        }
    }
    return -1;
}

/* A role's token is named in the tokenizer's settings, or else numbered in the model's. */
static int64_t find_role(const imported *tokens, const sources *from, const char *role) {
    char id_key[20];
    snprintf(id_key, sizeof id_key, "%s_id", role);
    int64_t id = -1;
    for (int file = TOKENIZER_CONFIG; id < 0 && file <= SPECIAL_TOKENS; file++) {
        const json_t *name = json_object_get(from->json[file], role);
        id = id_of(tokens,
                   json_span(json_is_object(name) ? json_object_get(name, "content") : name));
    }
    for (int file = GENERATION_CONFIG; id < 0 && file <= MODEL_CONFIG; file++) {
        const json_t *ids = json_object_get(from->json[file], id_key);
        id = json_id(json_is_array(ids) ? json_array_get(ids, 0) : ids, tokens->count);
    }
    return id;
}

static void write_id(tenon_gguf_writer *writer, const char *key, int64_t id) {
    if (id >= 0) {
        tenon_gguf_set_u32(writer, key, (uint32_t)id);
    }
}

static void write_roles(const imported *tokens, const sources *from, tenon_gguf_writer *writer) {
    int64_t first = id_of(tokens, tokens->bos_spelling);
    write_id(writer, KEY_BOS, first >= 0 ? first : find_role(tokens, from, "bos_token"));
    write_id(writer, KEY_EOS, find_role(tokens, from, "eos_token"));
    write_id(writer, KEY_UNKNOWN, find_role(tokens, from, "unk_token"));
    write_id(writer, KEY_PADDING, find_role(tokens, from, "pad_token"));
}

static tenon_status write_end_tokens(const imported *tokens, const sources *from,
                                     tenon_gguf_writer *writer, tenon_error *error) {
    int file = from->json[GENERATION_CONFIG] ? GENERATION_CONFIG : MODEL_CONFIG;
    const json_t *ids = json_object_get(from->json[file], "eos_token_id");
    size_t listed = json_is_array(ids) ? json_array_size(ids) : 1;
    int32_t *ends = calloc(listed + 1, sizeof *ends);
    if (!ends) {
        return TEXT_NO_MEMORY(error);
    }
    size_t count = 0;
    for (size_t i = 0; i < listed; i++) {
        ends[count] = json_id(json_is_array(ids) ? json_array_get(ids, i) : ids, tokens->count);
        count += ends[count] >= 0;
    }
    if (count > 0) {
        tenon_gguf_set_array(writer, KEY_END_TOKENS, TENON_GGUF_I32, ends, count);
    }
    free(ends);
    return TENON_OK;
}

/* The setting is one template, or a list of named ones. */
static span configured_template(const sources *from) {
    json_t *templates = json_object_get(from->json[TOKENIZER_CONFIG], "chat_template");
    size_t index;
    json_t *entry;
    json_array_foreach(templates, index, entry) {
        if (span_equals(json_span(json_object_get(entry, "name")), span_of("default"))) {
            return json_span(json_object_get(entry, "template"));
        }
    }
    return json_span(templates);
}

static tenon_status write_template(const imported *tokens, const sources *from,
                                   tenon_gguf_writer *writer, tenon_error *error) {
    span text = from->template.bytes ? text_of(&from->template) : configured_template(from);
    TRY(chat_template_check_size(text.length, tokens->folder, error));
    if (memchr(text.data, 0, text.length) || utf8_run_length(text, true) < text.length) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s: the chat template is not UTF-8 text",
                          tokens->folder);
    }
    if (text.length > 0) {
        tenon_gguf_value value = {.size = sizeof value,
                                  .type = TENON_GGUF_STRING,
                                  .key = KEY_CHAT_TEMPLATE,
                                  .text = text.data,
                                  .count = text.length};
        tenon_gguf_set_value(writer, &value);
    }
    return TENON_OK;
}

static tenon_status import_sources(imported *tokens, sources *from, tenon_gguf_writer *writer,
                                   tenon_error *error) {
    if (!tokens->spellings || !tokens->lengths || !tokens->types || !tokens->scores) {
        return TEXT_NO_MEMORY(error);
    }
    TRY(open_sources(tokens->folder, from, error));
    TRY(import_tokens(tokens, from, error));
    TRY(check_role_ids(tokens, from, GENERATION_CONFIG, error));
    TRY(check_role_ids(tokens, from, MODEL_CONFIG, error));
    TRY(check_sizes(tokens, error));
    write_roles(tokens, from, writer);
    TRY(write_end_tokens(tokens, from, writer, error));
    TRY(write_template(tokens, from, writer, error));
    TRY(write_merges(tokens, writer, error));
    return write_tokens(tokens, writer, error);
}

tenon_status import_tokenizer(const char *folder, uint32_t token_count, tenon_gguf_writer *writer,
                              tenon_error *error) {
    if (token_count == 0 || token_count > TENON_TOKENIZER_MAX_TOKENS) {
        return TENON_FAIL(error, TENON_UNSUPPORTED, "%s: the model has %u tokens; the limit is %u",
                          folder, token_count, TENON_TOKENIZER_MAX_TOKENS);
    }
    imported tokens = {.folder = folder,
                       .count = token_count,
                       .spellings = calloc(token_count, sizeof *tokens.spellings),
                       .lengths = calloc(token_count, sizeof *tokens.lengths),
                       .types = calloc(token_count, sizeof *tokens.types),
                       .scores = calloc(token_count, sizeof *tokens.scores)};
    sources from = {0};
    tenon_status status = import_sources(&tokens, &from, writer, error);
    close_sources(&from);
    free(tokens.spellings);
    free(tokens.lengths);
    free(tokens.types);
    free(tokens.scores);
    free(tokens.merge_bytes.items);
    free(tokens.merge_lengths.items);
    return on_one_line(status, error);
}

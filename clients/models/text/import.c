/* Gathering a folder's tokenizer files and settings, and writing them as GGUF keys. */
#include "import.h"

#include "imported.h"

#include <float.h>
#include <math.h>
#include <tenon/models/chat.h>
#include <unistd.h>

const char *const json_names[JSON_FILES] = {
    "tokenizer.json",    "tokenizer_config.json",  "special_tokens_map.json",
    "added_tokens.json", "generation_config.json", "config.json",
    "vocab.json"};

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

/* All are measured before any is parsed, so that refusing them takes no memory. */
static tenon_status parse_json_files(const char *folder, bool has_merges, mapping *files,
                                     json_t **json, tenon_error *error) {
    char path[PATH_MAX];
    json_size total = {0};
    for (int i = 0; i < JSON_FILES; i++) {
        TRY(i == VOCAB && (files[TOKENIZER].bytes || !has_merges)
                ? TENON_OK
                : map_if_present(folder, json_names[i], &files[i], error));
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

/* tokenizer.json wins over the older files, which are then not read. */
static tenon_status open_sources(imported *to, tenon_error *error) {
    char path[PATH_MAX];
    TRY(join_path(path, to->folder, "merges.txt", error));
    mapping files[JSON_FILES] = {0};
    tenon_status status =
        parse_json_files(to->folder, access(path, F_OK) == 0, files, to->json, error);
    for (int i = 0; i < JSON_FILES; i++) {
        mapping_close(&files[i]);
    }
    TRY(status);
    json_t *vocab = to->json[VOCAB];
    to->json[VOCAB] = NULL; /* so that it implies no class */
    bool is_asked_for =
        vocab && (has_class(to, "GPT2Tokenizer") || has_class(to, "Qwen2Tokenizer"));
    to->json[VOCAB] = vocab;
    if (!to->json[TOKENIZER] && !is_asked_for) {
        TRY(map_if_present(to->folder, "tokenizer.model", &to->files[SENTENCEPIECE], error));
    }
    if (to->files[SENTENCEPIECE].bytes) {
        json_decref(vocab);
        to->json[VOCAB] = NULL;
    } else if (vocab) {
        TRY(mapping_open(path, &to->files[MERGES], error));
    }
    if (!to->json[TOKENIZER] && !to->json[VOCAB] && !to->files[SENTENCEPIECE].bytes) {
        return TENON_FAIL(error, TENON_NOT_FOUND, "%s has no tokenizer", to->folder);
    }
    TRY(map_if_present(to->folder, "chat_template.jinja", &to->files[TEMPLATE], error));
    return map_if_present(to->folder, "additional_chat_templates/tool_use.jinja",
                          &to->files[TOOL_TEMPLATE], error);
}

/* Each is absent, null, an id or a list of ids. */
static tenon_status check_role_ids(const imported *from, int file, tenon_error *error) {
    static const char *const keys[] = {"bos_token_id", "eos_token_id", "unk_token_id",
                                       "pad_token_id"};
    for (size_t k = 0; k < sizeof keys / sizeof *keys; k++) {
        const json_t *ids = json_object_get(from->json[file], keys[k]);
        if (ids && !json_is_null(ids) && !json_is_array(ids)) {
            TRY(check_id(from, file, keys[k], ids, error));
        }
        for (size_t i = 0; i < json_array_size(ids); i++) {
            TRY(check_id(from, file, keys[k], json_array_get(ids, i), error));
        }
    }
    return TENON_OK;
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
    tenon_gguf_set_strings(writer, KEY_TOKENS, from->spellings, from->lengths, from->count);
    tenon_gguf_set_array(writer, KEY_TYPES, TENON_GGUF_I32, from->types, from->count);
    tenon_gguf_set_array(writer, KEY_FLAGS, TENON_GGUF_U8, from->flags, from->count);
    free(fillers);
    return TENON_OK;
}

static tenon_status write_scores(const imported *from, tenon_gguf_writer *writer,
                                 tenon_error *error) {
    float *scores = calloc(from->count, sizeof *scores);
    if (!scores) {
        return TEXT_NO_MEMORY(error);
    }
    for (uint32_t id = 0; id < from->count; id++) {
        scores[id] = (float)fmax(-FLT_MAX, fmin(from->scores[id], FLT_MAX));
    }
    tenon_gguf_set_array(writer, KEY_SCORES, TENON_GGUF_F32, scores, from->count);
    free(scores);
    return TENON_OK;
}

static tenon_status write_sentencepiece(const imported *from, bool prepends, bool prepends_again,
                                        tenon_gguf_writer *writer, tenon_error *error) {
    tenon_gguf_set_string(writer, KEY_MODEL,
                          from->rules.model.kind == MODEL_UNIGRAM ? NAME_UNIGRAM
                                                                  : NAME_SENTENCEPIECE);
    tenon_gguf_set_string(writer, KEY_PRE, "default");
    tenon_gguf_set_bool(writer, KEY_SPACE_PREFIX, prepends);
    tenon_gguf_set_bool(writer, KEY_SPACE_AFTER_CONTROL, prepends && prepends_again);
    if (from->squeezes_spaces) {
        tenon_gguf_set_bool(writer, KEY_SQUEEZES_SPACES, true);
    }
    if (from->charsmap.length > 0) {
        tenon_gguf_set_array(writer, KEY_CHARSMAP, TENON_GGUF_U8, from->charsmap.data,
                             from->charsmap.length);
    }
    return write_scores(from, writer, error);
}

/* Whether the steps only mark spaces, as SentencePiece does. `prepending` gets the one that adds
 * one. */
static bool is_like_sentencepiece(const pipeline *rules, const step **prepending) {
    bool marks = false, is_like = rules->model.kind == MODEL_MERGES && !rules->model.ignores_merges;
    for (const step *it = rules->steps; it < rules->steps + rules->step_count; it++) {
        bool is_marking = it->kind == STEP_REPLACE && strcmp(it->pattern, " ") == 0;
        is_like &= (is_marking || it->kind == STEP_PREPEND) && strcmp(it->content, SPACE_MARK) == 0;
        marks |= is_marking;
        *prepending = it->kind == STEP_PREPEND ? it : *prepending;
    }
    return is_like && marks;
}

/* GGUF's own keys come as near as they can. Where that is not near, they name no model that
 * another reader knows, so that it refuses the file. */
static tenon_status write_rules(const imported *from, tenon_gguf_writer *writer,
                                tenon_error *error) {
    const pipeline *rules = &from->rules;
    if (!rules->description) {
        const json_t *config = from->json[TOKENIZER_CONFIG];
        tenon_gguf_set_bool(writer, KEY_SPACE_IF_MISSING, has_class(from, "LlamaTokenizer"));
        return write_sentencepiece(
            from, json_flag(config, "add_prefix_space", from->prepends_space),
            json_flag(config, "legacy", !has_class(from, "LlamaTokenizer")), writer, error);
    }
    char *text = json_dumps(rules->description, JSON_COMPACT);
    if (!text) {
        return TEXT_NO_MEMORY(error);
    }
    tenon_gguf_set_string(writer, KEY_PIPELINE, text);
    free(text);
    const step *prepending = NULL;
    if (is_like_sentencepiece(rules, &prepending)) {
        return write_sentencepiece(from, prepending,
                                   prepending && !(prepending->options & PREPEND_TO_FIRST), writer,
                                   error);
    }
    const char *preset = preset_name(rules);
    tenon_gguf_set_string(writer, KEY_MODEL, preset ? NAME_BYTE_LEVEL : NAME_PIPELINE);
    if (preset) {
        tenon_gguf_set_string(writer, KEY_PRE, preset);
        tenon_gguf_set_bool(writer, KEY_NFC, rules->normalizer_count > 0);
    }
    if (rules->model.kind == MODEL_UNIGRAM) {
        tenon_gguf_set_array(writer, KEY_EXACT_SCORES, TENON_GGUF_F64, from->scores, from->count);
    }
    return TENON_OK;
}

static tenon_status write_merges(const imported *from, tenon_gguf_writer *writer,
                                 tenon_error *error) {
    size_t count = from->merge_lengths.count;
    const uint64_t *lengths = from->merge_lengths.items;
    if (from->rules.model.kind != MODEL_MERGES) {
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

/* A role's token is named in the tokenizer's settings, or else numbered in the model's. */
static int64_t find_role(const imported *from, const char *role) {
    char id_key[20];
    snprintf(id_key, sizeof id_key, "%s_id", role);
    int64_t id = imported_id(from, role_spelling(from, role));
    for (int file = GENERATION_CONFIG; id < 0 && file <= MODEL_CONFIG; file++) {
        const json_t *ids = json_object_get(from->json[file], id_key);
        id = json_id(json_is_array(ids) ? json_array_get(ids, 0) : ids, from->count);
    }
    return id;
}

/* Appends the ids that a post-processor puts before a text, as far as `ids` has room. */
static void list_leading(const imported *from, const json_t *processor, int64_t ids[2]) {
    const json_t *inner = json_object_get(processor, "processors"),
                 *single = json_object_get(processor, "single");
    for (size_t i = json_array_size(inner); i-- > 0;) {
        list_leading(from, json_array_get(inner, i), ids);
    }
    if (json_object_get(processor, "cls")) {
        ids[ids[0] >= 0] =
            json_id(json_array_get(json_object_get(processor, "cls"), 1), from->count);
    }
    const json_t *special;
    for (size_t i = 0; (special = json_object_get(json_array_get(single, i), "SpecialToken"));
         i++) {
        span name = json_span(json_object_get(special, "id"));
        const json_t *listed = json_object_get(
            json_object_get(json_object_get(processor, "special_tokens"), name.data), "ids");
        for (size_t k = 0; k == 0 || k < json_array_size(listed); k++) {
            ids[ids[0] >= 0] =
                listed ? json_id(json_array_get(listed, k), from->count) : imported_id(from, name);
        }
    }
}

/* BERT's tokenizer has a name for it that its settings may leave out. */
static int64_t find_separator(const imported *from) {
    int64_t id = imported_id(from, role_spelling(from, "sep_token"));
    return id < 0 && from->rules.model.kind == MODEL_WORDPIECE ? imported_id(from, span_of("[SEP]"))
                                                               : id;
}

static void write_id(tenon_gguf_writer *writer, const char *key, int64_t id) {
    if (id >= 0) {
        tenon_gguf_set_u32(writer, key, (uint32_t)id);
    }
}

/* Where there is a tokenizer.json, its post-processor alone decides on BOS. */
static tenon_status write_roles(const imported *from, tenon_gguf_writer *writer,
                                tenon_error *error) {
    int64_t leading[2] = {-1, -1};
    list_leading(from, json_object_get(from->json[TOKENIZER], "post_processor"), leading);
    if (leading[1] >= 0) {
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "%s/tokenizer.json: a post_processor that puts several tokens before the "
                          "text is not supported",
                          from->folder);
    }
    tenon_gguf_set_bool(writer, KEY_ADD_BOS,
                        from->json[TOKENIZER]
                            ? leading[0] >= 0
                            : json_flag(from->json[TOKENIZER_CONFIG], "add_bos_token", false));
    write_id(writer, KEY_BOS, leading[0] >= 0 ? leading[0] : find_role(from, "bos_token"));
    write_id(writer, KEY_EOS, find_role(from, "eos_token"));
    write_id(writer, KEY_UNKNOWN, find_role(from, "unk_token"));
    write_id(writer, KEY_PADDING, find_role(from, "pad_token"));
    write_id(writer, KEY_SEPARATOR, find_separator(from));
    return TENON_OK;
}

static tenon_status write_named_tokens(const imported *from, tenon_gguf_writer *writer,
                                       tenon_error *error) {
    json_t *names = named_tokens(from);
    char *text = json_dumps(names, JSON_COMPACT);
    json_decref(names);
    if (!text) {
        return TEXT_NO_MEMORY(error);
    }
    tenon_gguf_set_string(writer, KEY_NAMED_TOKENS, text);
    free(text);
    return TENON_OK;
}

static tenon_status write_end_tokens(const imported *from, tenon_gguf_writer *writer,
                                     tenon_error *error) {
    int file = from->json[GENERATION_CONFIG] ? GENERATION_CONFIG : MODEL_CONFIG;
    const json_t *ids = json_object_get(from->json[file], "eos_token_id");
    size_t listed = json_is_array(ids) ? json_array_size(ids) : 1;
    int32_t *ends = calloc(listed + 1, sizeof *ends);
    if (!ends) {
        return TEXT_NO_MEMORY(error);
    }
    size_t count = 0;
    for (size_t i = 0; i < listed; i++) {
        ends[count] = json_id(json_is_array(ids) ? json_array_get(ids, i) : ids, from->count);
        count += ends[count] >= 0;
    }
    if (count > 0) {
        tenon_gguf_set_array(writer, KEY_END_TOKENS, TENON_GGUF_I32, ends, count);
    }
    free(ends);
    return TENON_OK;
}

/* Files win over the setting, which is one template or a list of named ones. */
static span find_template(const imported *from, int file, const char *name) {
    if (from->files[TEMPLATE].bytes || from->files[TOOL_TEMPLATE].bytes) {
        return from->files[file].bytes ? text_of(&from->files[file]) : span_of("");
    }
    json_t *templates = json_object_get(from->json[TOKENIZER_CONFIG], "chat_template");
    size_t index;
    json_t *entry;
    json_array_foreach(templates, index, entry) {
        if (json_field_is(entry, "name", name)) {
            return json_span(json_object_get(entry, "template"));
        }
    }
    return json_span(json_is_object(templates) ? json_object_get(templates, name)
                     : file == TEMPLATE        ? templates
                                               : NULL);
}

static tenon_status write_template(const imported *tokens, const char *key, span text,
                                   tenon_gguf_writer *writer, tenon_error *error) {
    if (text.length > TENON_CHAT_MAX_TEMPLATE_BYTES) {
        return TENON_FAIL(error, TENON_BAD_FILE,
                          "%s: the chat template has %zu bytes; the limit is %u", tokens->folder,
                          text.length, TENON_CHAT_MAX_TEMPLATE_BYTES);
    }
    if (memchr(text.data, 0, text.length) || utf8_run_length(text, true) < text.length) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s: the chat template is not UTF-8 text",
                          tokens->folder);
    }
    if (text.length > 0) {
        tenon_gguf_value value = {.size = sizeof value,
                                  .type = TENON_GGUF_STRING,
                                  .key = key,
                                  .text = text.data,
                                  .count = text.length};
        tenon_gguf_set_value(writer, &value);
    }
    return TENON_OK;
}

static tenon_status import_sources(imported *tokens, tenon_gguf_writer *writer,
                                   tenon_error *error) {
    if (!tokens->spellings || !tokens->lengths || !tokens->types || !tokens->flags ||
        !tokens->scores) {
        return TEXT_NO_MEMORY(error);
    }
    TRY(open_sources(tokens, error));
    const mapping *sentencepiece = &tokens->files[SENTENCEPIECE];
    TRY(sentencepiece->bytes ? import_sentencepiece(tokens, sentencepiece, error)
                             : import_model(tokens, error));
    TRY(import_added_tokens(tokens, error));
    TRY(check_role_ids(tokens, GENERATION_CONFIG, error));
    TRY(check_role_ids(tokens, MODEL_CONFIG, error));
    TRY(check_sizes(tokens, error));
    TRY(write_roles(tokens, writer, error));
    TRY(write_named_tokens(tokens, writer, error));
    TRY(write_end_tokens(tokens, writer, error));
    TRY(write_template(tokens, KEY_CHAT_TEMPLATE, find_template(tokens, TEMPLATE, "default"),
                       writer, error));
    TRY(write_template(tokens, KEY_TOOL_TEMPLATE, find_template(tokens, TOOL_TEMPLATE, "tool_use"),
                       writer, error));
    TRY(is_usual_wordpiece(tokens) ? write_wordpiece(tokens, writer, error)
                                   : write_rules(tokens, writer, error));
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
                       .flags = calloc(token_count, sizeof *tokens.flags),
                       .scores = calloc(token_count, sizeof *tokens.scores)};
    tenon_status status = import_sources(&tokens, writer, error);
    for (int i = 0; i < JSON_FILES; i++) {
        json_decref(tokens.json[i]);
    }
    for (int i = 0; i < OTHER_FILES; i++) {
        mapping_close(&tokens.files[i]);
    }
    json_decref(tokens.ids);
    pipeline_free(&tokens.rules);
    free(tokens.flags);
    free(tokens.spellings);
    free(tokens.lengths);
    free(tokens.types);
    free(tokens.scores);
    free(tokens.respelt);
    free(tokens.merge_bytes.items);
    free(tokens.merge_lengths.items);
    return on_one_line(status, error);
}

/* The model and the steps of tokenizer.json, or of the two older files. */
#include "imported.h"
#include "pattern.h"

/* False if it cannot be a key. */
static bool as_key(span first, span second, char key[TENON_TOKENIZER_MAX_TOKEN_BYTES + 1]) {
    int length = snprintf(key, TENON_TOKENIZER_MAX_TOKEN_BYTES + 1, "%.*s%.*s", (int)first.length,
                          first.data, (int)second.length, second.data);
    return length <= (int)TENON_TOKENIZER_MAX_TOKEN_BYTES &&
           (size_t)length == first.length + second.length;
}

bool imported_name(imported *to, span spelling, uint32_t id) {
    char key[TENON_TOKENIZER_MAX_TOKEN_BYTES + 1];
    to->ids = to->ids ? to->ids : json_object();
    return !as_key(spelling, span_of(""), key) ||
           json_object_set_new_nocheck(to->ids, key, json_integer(id)) == 0;
}

static int64_t joined_id(const imported *from, span first, span second) {
    char key[TENON_TOKENIZER_MAX_TOKEN_BYTES + 1];
    return as_key(first, second, key) ? json_id(json_object_get(from->ids, key), from->count) : -1;
}

int64_t imported_id(const imported *from, span spelling) {
    return spelling.length > 0 ? joined_id(from, spelling, span_of("")) : -1;
}

bool has_class(const imported *from, const char *name) {
    span declared = json_span(json_object_get(from->json[TOKENIZER_CONFIG], "tokenizer_class"));
    if (declared.length == 0) {
        declared = json_span(json_object_get(from->json[MODEL_CONFIG], "tokenizer_class"));
    }
    if (declared.length == 0 && from->json[VOCAB]) {
        bool is_qwen = span_starts_with(
            json_span(json_object_get(from->json[MODEL_CONFIG], "model_type")), "qwen");
        declared = span_of(is_qwen ? "Qwen2Tokenizer" : "GPT2Tokenizer");
    }
    declared.length -= span_ends_with(declared, "Fast") ? strlen("Fast") : 0;
    return span_equals(declared, span_of(name));
}

static const char *source_name(const imported *from) {
    return json_names[from->json[VOCAB] ? VOCAB : TOKENIZER];
}

static tenon_status add_piece(imported *to, span spelling, int64_t id, tenon_error *error) {
    if (id < 0 || id >= to->count || to->spellings[id]) {
        printable shown = printable_of(spelling);
        return TENON_FAIL(error, TENON_BAD_FILE,
                          "%s/%s: the id of token '%s' is taken, or is not one of the model's %u",
                          to->folder, source_name(to), shown.text, to->count);
    }
    imported_set(to, (uint32_t)id, spelling, TOKEN_NORMAL);
    to->flags[id] = TOKEN_IS_PIECE;
    to->next_id++;
    return TENON_OK;
}

/* An object of ids, or Unigram's array of pairs of a spelling and a score. */
static tenon_status import_pieces(imported *to, json_t *vocab, tenon_error *error) {
    const char *key;
    size_t index;
    json_t *entry;
    to->ids = json_is_object(vocab) ? json_incref(vocab) : NULL;
    json_object_foreach(vocab, key, entry) {
        TRY(add_piece(to, span_of(key), json_id(entry, to->count), error));
    }
    json_array_foreach(vocab, index, entry) {
        span spelling = json_span(json_array_get(entry, 0));
        if (!json_is_string(json_array_get(entry, 0)) ||
            !json_is_number(json_array_get(entry, 1))) {
            return TENON_FAIL(error, TENON_BAD_FILE,
                              "%s/tokenizer.json: token %zu is not a spelling and a score",
                              to->folder, index);
        }
        TRY(add_piece(to, spelling, (int64_t)index, error));
        to->scores[index] = json_number_value(json_array_get(entry, 1));
        TRY(imported_name(to, spelling, (uint32_t)index) ? TENON_OK : TEXT_NO_MEMORY(error));
    }
    return TENON_OK;
}

/* GGUF parts a merge's tokens with a space, so they cannot hold one. */
static tenon_status add_merge(imported *to, const char *file, span left, span right,
                              tenon_error *error) {
    size_t rank = to->merge_lengths.count;
    if (left.length == 0 || right.length == 0 || memchr(left.data, ' ', left.length) ||
        memchr(right.data, ' ', right.length)) {
        return TENON_FAIL(error, TENON_BAD_FILE,
                          "%s/%s: merge %zu is not a pair of tokens without spaces", to->folder,
                          file, rank);
    }
    int64_t result = joined_id(to, left, right);
    if (result < 0 || imported_id(to, left) < 0 || imported_id(to, right) < 0) {
        return TENON_FAIL(error, TENON_BAD_FILE,
                          "%s/%s: merge %zu needs a token that the vocab lacks", to->folder, file,
                          rank);
    }
    uint64_t length = left.length + 1 + right.length;
    if (!array_append(&to->merge_bytes, left.data, left.length, 1) ||
        !array_append(&to->merge_bytes, " ", 1, 1) ||
        !array_append(&to->merge_bytes, right.data, right.length, 1) ||
        !array_append(&to->merge_lengths, &length, 1, sizeof length)) {
        return TEXT_NO_MEMORY(error);
    }
    if (to->scores[result] == 0) { /* for readers that ignore a SentencePiece file's merges */
        to->scores[result] = -(double)(rank + 1);
    }
    return vocabulary_check_size(&(vocabulary_size){.merges = rank + 1}, to->folder, error);
}

static tenon_status add_spaced_merge(imported *to, const char *file, span pair,
                                     tenon_error *error) {
    const char *space = memchr(pair.data, ' ', pair.length);
    size_t at = space ? (size_t)(space - pair.data) : pair.length;
    return add_merge(to, file, span_before(pair, at), span_from(pair, at + !!space), error);
}

/* In tokenizer.json a merge is "left right" or ["left", "right"]. */
static tenon_status import_merges(imported *to, const json_t *merges, tenon_error *error) {
    for (size_t i = 0; i < json_array_size(merges); i++) {
        const json_t *merge = json_array_get(merges, i);
        TRY(json_array_size(merge) == 2
                ? add_merge(to, source_name(to), json_span(json_array_get(merge, 0)),
                            json_span(json_array_get(merge, 1)), error)
                : add_spaced_merge(to, source_name(to), json_span(merge), error));
    }
    for (span rest = to->json[VOCAB] ? text_of(&to->files[MERGES]) : span_of("");
         rest.length > 0;) {
        const char *newline = memchr(rest.data, '\n', rest.length);
        span line = span_before(rest, newline ? (size_t)(newline - rest.data) : rest.length);
        rest = span_from(rest, line.length + !!newline);
        line.length -= span_ends_with(line, "\r");
        TRY(line.length == 0 || span_starts_with(line, "#version")
                ? TENON_OK
                : add_spaced_merge(to, "merges.txt", line, error));
    }
    return TENON_OK;
}

/* A step of this type in a stage, which is one step or a Sequence. */
static json_t *find_step(json_t *stage, const char *type) {
    json_t *list = json_object_get(stage, "pretokenizers"),
           *found = json_field_is(stage, "type", type) ? stage : NULL;
    for (size_t i = 0; !found && i < json_array_size(list); i++) {
        found = find_step(json_array_get(list, i), type);
    }
    return found;
}

#define BYTE_LEVEL(more) "{\"type\": \"ByteLevel\", \"add_prefix_space\": false" more "}"

/* The steps that a class has where there is no tokenizer.json. */
static json_t *steps_of_class(const imported *from) {
    static const char gpt2[] =
        "{\"pre_tokenizer\": " BYTE_LEVEL("") ", \"decoder\": " BYTE_LEVEL("") "}";
    if (!has_class(from, "Qwen2Tokenizer")) {
        return json_loads(gpt2, 0, NULL);
    }
    return json_pack("{s{ss} s{ss s[{ss ss s{ss}} {ss sb sb}]} s{ss}}", "normalizer", "type", "NFC",
                     "pre_tokenizer", "type", "Sequence", "pretokenizers", "type", "Split",
                     "behavior", "Isolated", "pattern", "Regex", qwen2_pattern, "type", "ByteLevel",
                     "add_prefix_space", false, "use_regex", false, "decoder", "type", "ByteLevel");
}

/* LlamaTokenizer takes only the tokens and merges from tokenizer.json. */
static json_t *steps_of_llama(const json_t *config) {
    bool prepends = json_flag(config, "add_prefix_space", true);
    return json_pack("{s{ss ss ss sb} s{ss s[{ss s{ss} ss} {ss} {ss} {ss ss si si}]} s{ss sb sb}}",
                     "pre_tokenizer", "type", "Metaspace", "replacement", SPACE_MARK,
                     "prepend_scheme",
                     !prepends                            ? "never"
                     : json_flag(config, "legacy", false) ? "always"
                                                          : "first",
                     "split", false, "decoder", "type", "Sequence", "decoders", "type", "Replace",
                     "pattern", "String", SPACE_MARK, "content", " ", "type", "ByteFallback",
                     "type", "Fuse", "type", "Strip", "content", " ", "start", prepends, "stop", 0,
                     "model", "type", "BPE", "fuse_unk", true, "byte_fallback", true);
}

/* A model's type may be left out. */
static const char *implied_type(const json_t *model) {
    return json_is_array(json_object_get(model, "vocab"))       ? "Unigram"
           : json_object_get(model, "max_input_chars_per_word") ? "WordPiece"
                                                                : "BPE";
}

/* The model without its tokens, and with its unknown token as a number. */
static json_t *describe_model(const imported *from, json_t *model) {
    json_t *described = model ? json_copy(model) : json_object();
    int64_t unknown = json_id(json_object_get(model, "unk_id"), from->count);
    unknown =
        unknown < 0 ? imported_id(from, json_span(json_object_get(model, "unk_token"))) : unknown;
    json_object_del(described, "vocab");
    json_object_del(described, "merges");
    if ((!json_object_get(described, "type") &&
         json_object_set_new(described, "type", json_string(implied_type(model))) != 0) ||
        json_object_set_new(described, "unk_id", json_integer(unknown)) != 0) {
        json_decref(described);
        return NULL;
    }
    return described;
}

/* Null if memory is short. */
static json_t *describe(const imported *from, json_t *model) {
    json_t *file = from->json[TOKENIZER], *config = from->json[TOKENIZER_CONFIG];
    json_t *byte_level = find_step(json_object_get(file, "pre_tokenizer"), "ByteLevel");
    if (file && !byte_level && json_object_get(model, "merges") &&
        has_class(from, "LlamaTokenizer")) {
        return steps_of_llama(config);
    }
    json_t *steps =
        !file ? steps_of_class(from)
              : json_pack("{sO* sO* sO*}", "normalizer", json_object_get(file, "normalizer"),
                          "pre_tokenizer", json_object_get(file, "pre_tokenizer"), "decoder",
                          json_object_get(file, "decoder"));
    byte_level = find_step(json_object_get(steps, "pre_tokenizer"), "ByteLevel");
    bool obeys_config =
        byte_level && (has_class(from, "GPT2Tokenizer") || has_class(from, "Qwen2Tokenizer"));
    if (json_object_set_new(steps, "model", describe_model(from, model)) != 0 ||
        (obeys_config &&
         json_object_set_new(byte_level, "add_prefix_space",
                             json_boolean(json_flag(config, "add_prefix_space", false))) != 0)) {
        json_decref(steps);
        return NULL;
    }
    return steps;
}

static tenon_status read_rules(imported *to, json_t *model, tenon_error *error) {
    char path[PATH_MAX];
    TRY(join_path(path, to->folder, source_name(to), error));
    json_t *description = describe(to, model);
    tenon_status status =
        description ? pipeline_read(&to->rules, description, path, error) : TEXT_NO_MEMORY(error);
    json_decref(description);
    for (const step *it = to->rules.steps;
         status == TENON_OK && it < to->rules.steps + to->rules.step_count; it++) {
        pcre2_code *code = NULL;
        status =
            it->pattern ? pattern_compile(it->pattern, it->is_literal, &code, error) : TENON_OK;
        pcre2_code_free(code);
    }
    return status;
}

/* Other readers go by these types. */
static void mark_fallbacks(imported *to) {
    for (uint32_t id = 0; to->rules.model.falls_back_to_bytes && id < to->count; id++) {
        if (to->spellings[id] && byte_named_by((span){to->spellings[id], to->lengths[id]}) >= 0) {
            to->types[id] = TOKEN_BYTE;
        }
    }
}

tenon_status import_model(imported *to, tenon_error *error) {
    json_t *model = json_object_get(to->json[TOKENIZER], "model");
    json_t *vocab = to->json[VOCAB] ? to->json[VOCAB] : json_object_get(model, "vocab");
    if (to->json[VOCAB] && !has_class(to, "GPT2Tokenizer") && !has_class(to, "Qwen2Tokenizer")) {
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "%s has no tokenizer.json, and its tokenizer_class is neither "
                          "GPT2Tokenizer nor Qwen2Tokenizer",
                          to->folder);
    }
    TRY(import_pieces(to, vocab, error));
    TRY(read_rules(to, model, error));
    const json_t *merges = json_object_get(model, "merges");
    bool has_merges = to->rules.model.kind == MODEL_MERGES;
    if (to->next_id == 0 && !json_is_object(vocab)) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s/tokenizer.json has no vocab", to->folder);
    }
    if (has_merges && !to->json[VOCAB] && !json_is_array(merges)) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s/tokenizer.json has no merges", to->folder);
    }
    mark_fallbacks(to);
    return has_merges ? import_merges(to, merges, error) : TENON_OK;
}

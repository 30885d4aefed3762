/* Reads the steps of a tokenizer.json. What it does not know, it refuses and quotes. */
#include "pipeline.h"

#include "charsmap.h"
#include "keys.h"
#include "pattern.h"
#include "support/json.h"
#include "unicode.h"

#include <errno.h>

/* One description's step gives at most so many of the pipeline's. */
enum { MOST_AT_ONCE = 6 };

static bool is_type(const json_t *entry, const char *type) {
    return json_field_is(entry, "type", type);
}

/* Null unless it is a string with no zero byte. */
static const char *text_at(const json_t *entry, const char *key) {
    const json_t *text = json_object_get(entry, key);
    return json_is_string(text) && strlen(json_string_value(text)) == json_string_length(text)
               ? json_string_value(text)
               : NULL;
}

static const char *affix_at(const json_t *entry, const char *key, const char *otherwise) {
    const char *text = json_object_get(entry, key) ? text_at(entry, key) : otherwise;
    return text && strlen(text) <= MAX_AFFIX_BYTES ? text : NULL;
}

/* False if the step lacks a string that it needs. */
static bool add(pipeline *to, step added) {
    bool matches = added.kind == STEP_REPLACE || added.kind == STEP_SPLIT;
    bool inserts = added.kind == STEP_REPLACE || added.kind == STEP_PREPEND;
    to->steps[to->step_count++] = added;
    return (!matches || (added.pattern && *added.pattern)) && (!inserts || added.content) &&
           added.options >= 0;
}

static bool add_with_pattern(pipeline *to, step added, const json_t *entry) {
    const json_t *pattern = json_object_get(entry, "pattern");
    added.is_literal = json_object_get(pattern, "String");
    added.pattern = text_at(pattern, added.is_literal ? "String" : "Regex");
    return add(to, added);
}

static bool add_charsmap(pipeline *to, span base64) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (to->charsmap || !(to->charsmap = malloc(base64.length + 1))) {
        return false;
    }
    uint32_t bits = 0;
    for (size_t i = 0; i < base64.length && base64.data[i] != '='; i++) {
        const char *digit = memchr(digits, base64.data[i], sizeof digits - 1);
        if (!digit) {
            return false;
        }
        bits = bits << 6 | (uint32_t)(digit - digits);
        if (i % 4 > 0) {
            to->charsmap[to->charsmap_bytes++] = (char)(bits >> (6 - 2 * (i % 4)));
        }
    }
    return charsmap_is_sound((span){to->charsmap, to->charsmap_bytes}) &&
           add(to, (step){STEP_CHARSMAP, .options = CHARSMAP_BY_GRAPHEMES});
}

static bool read_normalizer(pipeline *to, const json_t *entry) {
    static const char *const forms[] = {"NFD", [FORM_COMPOSED] = "NFC", [FORM_COMPATIBLE] = "NFKD",
                                        "NFKC"};
    for (int form = 0; form < 4; form++) {
        if (is_type(entry, forms[form])) {
            return add(to, (step){STEP_NORMAL_FORM, .options = form});
        }
    }
    if (is_type(entry, "Lowercase") || is_type(entry, "ByteLevel")) {
        return add(to,
                   (step){.kind = is_type(entry, "Lowercase") ? STEP_LOWERCASE : STEP_SPELL_BYTES});
    }
    if (is_type(entry, "Strip")) {
        return add(
            to, (step){STEP_STRIP, .options = json_flag(entry, "strip_left", true) * STRIP_LEFT +
                                              json_flag(entry, "strip_right", true) * STRIP_RIGHT});
    }
    if (is_type(entry, "StripAccents")) {
        return add(to, (step){STEP_REPLACE, .pattern = "[\\p{M}\\x{1cf2}\\x{1cf3}]" NOT_AFTER_9,
                              .content = ""});
    }
    if (is_type(entry, "Nmt")) {
        return add(to, (step){STEP_REPLACE,
                              .pattern = "[\\x{1}-\\x{8}\\x{b}\\x{e}-\\x{1f}\\x{7f}\\x{8f}\\x{9f}]",
                              .content = ""}) &&
               add(to, (step){STEP_REPLACE,
                              .pattern = "[\\t\\n\\f\\r\\x{1680}\\x{200b}-\\x{200f}\\x{2028}\\x{"
                                         "2029}\\x{2581}\\x{feff}\\x{fffd}]",
                              .content = " "});
    }
    if (is_type(entry, "BertNormalizer")) {
        bool lowers = json_flag(entry, "lowercase", true);
        add_bert_normalizer(
            to, json_flag(entry, "clean_text", true) * BERT_CLEANS +
                    json_flag(entry, "handle_chinese_chars", true) * BERT_SPACES_CHINESE +
                    json_flag(entry, "strip_accents", lowers) * BERT_STRIPS_ACCENTS +
                    lowers * BERT_LOWERS);
        return true;
    }
    if (is_type(entry, "Precompiled")) {
        return add_charsmap(to, json_span(json_object_get(entry, "precompiled_charsmap")));
    }
    if (is_type(entry, "Prepend")) {
        return add(to, (step){STEP_PREPEND, .content = text_at(entry, "prepend")});
    }
    return is_type(entry, "Replace") &&
           add_with_pattern(to, (step){STEP_REPLACE, .content = text_at(entry, "content")}, entry);
}

/* A SPLIT_*, or -1. */
static int behavior_of(const json_t *entry) {
    static const char *const names[] = {"Isolated", "Removed", "MergedWithPrevious",
                                        "MergedWithNext", "Contiguous"};
    int behavior = json_object_get(entry, "behavior") ? SPLIT_CONTIGUOUS : SPLIT_ISOLATED;
    while (json_object_get(entry, "behavior") && behavior >= 0 &&
           !json_field_is(entry, "behavior", names[behavior])) {
        behavior--;
    }
    return behavior;
}

static bool prepends(const json_t *metaspace) {
    return json_flag(metaspace, "add_prefix_space", true) &&
           !json_field_is(metaspace, "prepend_scheme", "never");
}

static bool add_metaspace(pipeline *to, const json_t *entry) {
    const char *mark = affix_at(entry, "replacement", NULL);
    int where =
        PREPEND_IF_MISSING | json_field_is(entry, "prepend_scheme", "first") * PREPEND_TO_FIRST;
    return add(to, (step){STEP_REPLACE, .pattern = " ", .content = mark, .is_literal = true}) &&
           (!prepends(entry) || add(to, (step){STEP_PREPEND, where, .content = mark})) &&
           (!json_flag(entry, "split", true) ||
            add(to, (step){STEP_SPLIT, SPLIT_WITH_NEXT, mark, .is_literal = true}));
}

static bool read_pre_tokenizer(pipeline *to, const json_t *entry) {
    if (is_type(entry, "ByteLevel")) {
        return (!json_flag(entry, "add_prefix_space", true) ||
                add(to, (step){STEP_PREPEND, PREPEND_IF_MISSING, .content = " "})) &&
               (!json_flag(entry, "use_regex", true) ||
                add(to, (step){STEP_SPLIT, .pattern = BYTE_LEVEL_PATTERN})) &&
               add(to, (step){.kind = STEP_SPELL_BYTES});
    }
    if (is_type(entry, "Metaspace")) {
        return add_metaspace(to, entry);
    }
    if (is_type(entry, "Digits")) {
        return add(to, (step){STEP_SPLIT,
                              json_flag(entry, "individual_digits", false) ? SPLIT_ISOLATED
                                                                           : SPLIT_CONTIGUOUS,
                              .pattern = DIGIT_PATTERN});
    }
    if (is_type(entry, "Punctuation")) {
        return add(to, (step){STEP_SPLIT, behavior_of(entry), .pattern = PUNCTUATION_PATTERN});
    }
    if (is_type(entry, "Whitespace")) {
        return add(to, (step){STEP_SPLIT, SPLIT_REMOVED,
                              "[\\w\\x{200c}\\x{200d}]+|[^\\w\\x{200c}\\x{200d}\\s]+",
                              .is_inverted = true});
    }
    if (is_type(entry, "WhitespaceSplit")) {
        return add(to, (step){STEP_SPLIT, SPLIT_REMOVED, .pattern = "\\s"});
    }
    if (is_type(entry, "CharDelimiterSplit")) {
        return add(
            to, (step){STEP_SPLIT, SPLIT_REMOVED, text_at(entry, "delimiter"), .is_literal = true});
    }
    if (is_type(entry, "BertPreTokenizer")) {
        add_bert_pre_tokenizer(to);
        return true;
    }
    return is_type(entry, "Split") &&
           add_with_pattern(to,
                            (step){STEP_SPLIT, behavior_of(entry),
                                   .is_inverted = json_flag(entry, "invert", false)},
                            entry);
}

/* The rules have one order, so a step is refused after one that they apply later. Once bytes or
 * tokens have been joined, `stripped_spaces` is UINT32_MAX until a Strip sets it. */
static bool read_decoder(pipeline *to, const json_t *entry) {
    decoder_rules *rules = &to->decoder;
    bool is_fused = rules->stripped_spaces > 0, has_bytes = is_fused || rules->reads_byte_names;
    bool is_first = !has_bytes && !rules->space_mark && !rules->later_mark;
    if (is_type(entry, "WordPiece") && is_first) {
        rules->cleans_up = json_flag(entry, "cleanup", true);
        return (rules->later_mark = affix_at(entry, "prefix", "##"));
    }
    if (is_type(entry, "Metaspace") && is_first) {
        rules->drops_first_marks = prepends(entry);
        return (rules->space_mark = affix_at(entry, "replacement", NULL)) && *rules->space_mark;
    }
    if (is_type(entry, "Replace") && is_first && json_field_is(entry, "content", " ")) {
        return (rules->space_mark = affix_at(json_object_get(entry, "pattern"), "String", NULL)) &&
               *rules->space_mark;
    }
    if (is_type(entry, "ByteFallback") && !has_bytes) {
        return rules->reads_byte_names = true;
    }
    if (is_type(entry, "Fuse") || (is_type(entry, "ByteLevel") && !has_bytes)) {
        rules->unspells_bytes |= is_type(entry, "ByteLevel");
        rules->stripped_spaces = is_fused ? rules->stripped_spaces : UINT32_MAX;
        return true;
    }
    int64_t start = json_id(json_object_get(entry, "start"), 256);
    bool strips = is_type(entry, "Strip") && rules->stripped_spaces == UINT32_MAX &&
                  json_field_is(entry, "content", " ") &&
                  json_id(json_object_get(entry, "stop"), 1) == 0 && start >= 0;
    rules->stripped_spaces = strips && start > 0 ? (uint32_t)start : rules->stripped_spaces;
    return strips;
}

typedef struct stage {
    const char *key, *list;
    bool (*read)(pipeline *to, const json_t *entry);
} stage;

/* Gives the step that it cannot take, or null. */
static const json_t *read_stage(pipeline *to, const stage *which, const json_t *entry) {
    const json_t *refused = NULL,
                 *list = is_type(entry, "Sequence") ? json_object_get(entry, which->list) : NULL;
    for (size_t i = 0; !refused && i < json_array_size(list); i++) {
        refused = read_stage(to, which, json_array_get(list, i));
    }
    if (!entry || json_is_null(entry) || json_is_array(list)) {
        return refused;
    }
    return to->step_count + MOST_AT_ONCE <= MAX_STEPS && which->read(to, entry) ? NULL : entry;
}

static bool read_model(model_rules *rules, const json_t *entry) {
    bool is_unigram = is_type(entry, "Unigram");
    *rules = (model_rules){
        .kind = is_unigram                    ? MODEL_UNIGRAM
                : is_type(entry, "WordPiece") ? MODEL_WORDPIECE
                                              : MODEL_MERGES,
        .unknown = (int32_t)json_id(json_object_get(entry, "unk_id"), INT32_MAX),
        .fuses_unknown = json_flag(entry, "fuse_unk", is_unigram),
        .falls_back_to_bytes = json_flag(entry, "byte_fallback", false),
        .ignores_merges = json_flag(entry, "ignore_merges", false),
        .first_mark = "",
        .later_mark = affix_at(entry, "continuing_subword_prefix", "##"),
    };
    if (rules->kind == MODEL_WORDPIECE) {
        int64_t longest = json_id(json_object_get(entry, "max_input_chars_per_word"), INT32_MAX);
        rules->longest_word = longest < 0 ? 100 : (uint32_t)longest;
        return rules->later_mark;
    }
    return (is_unigram || is_type(entry, "BPE")) &&
           json_number_value(json_object_get(entry, "dropout")) == 0 &&
           json_span(json_object_get(entry, "continuing_subword_prefix")).length == 0 &&
           json_span(json_object_get(entry, "end_of_word_suffix")).length == 0;
}

/* `tokenizers` would join the spellings with spaces, which gives text only if they are plain. */
static void imply_decoder(pipeline *to) {
    decoder_rules *rules = &to->decoder;
    for (const step *it = to->steps; it < to->steps + to->step_count; it++) {
        bool marks = it->content && strcmp(it->content, SPACE_MARK) == 0;
        rules->unspells_bytes |= it->kind == STEP_SPELL_BYTES;
        rules->space_mark = marks ? SPACE_MARK : rules->space_mark;
        rules->stripped_spaces |= marks && it->kind == STEP_PREPEND;
    }
    rules->reads_byte_names = rules->space_mark && to->model.falls_back_to_bytes;
    rules->later_mark =
        rules->unspells_bytes || rules->space_mark ? NULL : "\xff"; /* which no token has */
}

static tenon_status refuse(const char *name, const char *what, const json_t *entry,
                           tenon_error *error) {
    char text[600] = {0};
    json_dumpb(entry, text, sizeof text - 1, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    return TENON_FAIL(error, TENON_UNSUPPORTED, "%s: this %s is not supported: %s", name, what,
                      text);
}

tenon_status pipeline_read(pipeline *to, json_t *description, const char *name,
                           tenon_error *error) {
    static const stage stages[] = {{"normalizer", "normalizers", read_normalizer},
                                   {"pre_tokenizer", "pretokenizers", read_pre_tokenizer},
                                   {"decoder", "decoders", read_decoder}};
    to->description = json_incref(description);
    const json_t *model = json_object_get(description, "model");
    if (!read_model(&to->model, model)) {
        return refuse(name, "model", model, error);
    }
    for (size_t i = 0; i < sizeof stages / sizeof *stages; i++) {
        errno = 0;
        const json_t *refused =
            read_stage(to, &stages[i], json_object_get(description, stages[i].key));
        if (refused) {
            return errno == ENOMEM ? TEXT_NO_MEMORY(error)
                                   : refuse(name, stages[i].key, refused, error);
        }
        to->normalizer_count = i == 0 ? to->step_count : to->normalizer_count;
    }
    to->decoder.stripped_spaces =
        to->decoder.stripped_spaces == UINT32_MAX ? 0 : to->decoder.stripped_spaces;
    if (!json_is_object(json_object_get(description, "decoder"))) {
        imply_decoder(to);
    }
    return TENON_OK;
}

void pipeline_free(pipeline *owned) {
    free(owned->charsmap);
    json_decref(owned->description);
}

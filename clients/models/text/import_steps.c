/* Recognising a tokenizer.json by its normalizer, pre-tokenizer and post-processor. */
#include "imported.h"

static bool field_is(const json_t *object, const char *key, const char *text) {
    return span_equals(json_span(json_object_get(object, key)), span_of(text));
}

static bool is_type(const json_t *step, const char *type) {
    return field_is(step, "type", type);
}

static bool flag(const json_t *step, const char *key, bool otherwise) {
    const json_t *value = json_object_get(step, key);
    return json_is_boolean(value) ? json_is_true(value) : otherwise;
}

/* A stage is null, one step, or a Sequence of them. Gives null past its last. */
static const json_t *step_at(const json_t *stage, size_t index) {
    static const char *const lists[] = {"normalizers", "pretokenizers", "processors"};
    for (size_t i = 0; is_type(stage, "Sequence") && i < sizeof lists / sizeof *lists; i++) {
        if (json_object_get(stage, lists[i])) {
            return json_array_get(json_object_get(stage, lists[i]), index);
        }
    }
    return index == 0 && !json_is_null(stage) ? stage : NULL;
}

static const json_t *find_step(const json_t *tokenizer, const char *stage, const char *type) {
    const json_t *step;
    for (size_t i = 0; (step = step_at(json_object_get(tokenizer, stage), i)); i++) {
        if (is_type(step, type)) {
            break;
        }
    }
    return step;
}

bool has_byte_level_step(const json_t *tokenizer) {
    return find_step(tokenizer, "pre_tokenizer", "ByteLevel");
}

bool spaces_first_part_only(const json_t *tokenizer) {
    return field_is(find_step(tokenizer, "pre_tokenizer", "Metaspace"), "prepend_scheme", "first");
}

static tenon_status fail_step(const imported *to, const char *what, const json_t *step,
                              tenon_error *error) {
    char text[700] = {0};
    json_dumpb(step, text, sizeof text - 1, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    return TENON_FAIL(error, TENON_UNSUPPORTED, "%s/tokenizer.json: unknown %s %s", to->folder,
                      what, text);
}

/* The one pattern that does the work of a byte-level pre-tokenizer's steps, or null. */
static const char *pattern_of(const json_t *stage) {
    const json_t *cutter = step_at(stage, 1) ? step_at(stage, 0) : NULL;
    const json_t *last = step_at(stage, cutter ? 1 : 0);
    if (step_at(stage, 2) || !is_type(last, "ByteLevel") || flag(last, "add_prefix_space", true)) {
        return NULL;
    }
    if (flag(last, "use_regex", true)) {
        bool isolates_digits =
            is_type(cutter, "Digits") && flag(cutter, "individual_digits", false);
        return !cutter ? byte_level_pattern : isolates_digits ? digits_byte_level_pattern : NULL;
    }
    /* These patterns leave no gaps, so removing the gaps is the same as isolating the matches. */
    const char *behavior = flag(cutter, "invert", false) ? "Removed" : "Isolated";
    if (!is_type(cutter, "Split") || !field_is(cutter, "behavior", behavior)) {
        return NULL;
    }
    return json_string_value(json_object_get(json_object_get(cutter, "pattern"), "Regex"));
}

static tenon_status import_byte_level_steps(imported *to, const json_t *tokenizer,
                                            tenon_error *error) {
    const json_t *step;
    /* Qwen asks for NFC, which changes nothing in text that is composed already. */
    for (size_t i = 0; (step = step_at(json_object_get(tokenizer, "normalizer"), i)); i++) {
        if (!is_type(step, "NFC")) {
            return fail_step(to, "normalizer", step, error);
        }
    }
    const json_t *stage = json_object_get(tokenizer, "pre_tokenizer");
    const char *pattern = pattern_of(stage);
    bool ignores_merges = flag(json_object_get(tokenizer, "model"), "ignore_merges", false);
    to->pre = pattern ? pretokenizer_matching(pattern, ignores_merges) : NULL;
    if (!to->pre) {
        return fail_step(to, ignores_merges ? "pre-tokenizer for ignore_merges" : "pre-tokenizer",
                         stage, error);
    }
    return TENON_OK;
}

static bool marks_spaces(const json_t *step) {
    return is_type(step, "Replace") && field_is(json_object_get(step, "pattern"), "String", " ") &&
           field_is(step, "content", SPACE_MARK);
}

static tenon_status import_sentencepiece_steps(imported *to, const json_t *tokenizer,
                                               tenon_error *error) {
    bool marked = false;
    const json_t *step;
    for (size_t i = 0; (step = step_at(json_object_get(tokenizer, "normalizer"), i)); i++) {
        if (is_type(step, "Prepend") && field_is(step, "prepend", SPACE_MARK)) {
            to->space_at_start = true;
        } else if (marks_spaces(step)) {
            marked = true;
        } else {
            return fail_step(to, "normalizer", step, error);
        }
    }
    const json_t *stage = json_object_get(tokenizer, "pre_tokenizer");
    for (size_t i = 0; (step = step_at(stage, i)); i++) {
        if (!is_type(step, "Metaspace") || !field_is(step, "replacement", SPACE_MARK) ||
            flag(step, "split", true)) {
            return fail_step(to, "pre-tokenizer", step, error);
        }
        marked = true;
        to->space_at_start |= !field_is(step, "prepend_scheme", "never");
    }
    if (!marked || flag(json_object_get(tokenizer, "model"), "ignore_merges", false)) {
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "%s/tokenizer.json is neither byte-level BPE nor like SentencePiece",
                          to->folder);
    }
    return TENON_OK;
}

tenon_status import_steps(imported *to, const json_t *tokenizer, tenon_error *error) {
    return has_byte_level_step(tokenizer) ? import_byte_level_steps(to, tokenizer, error)
                                          : import_sentencepiece_steps(to, tokenizer, error);
}

void import_post_processor(imported *to, const json_t *tokenizer) {
    const json_t *step = find_step(tokenizer, "post_processor", "TemplateProcessing");
    const json_t *first = json_array_get(json_object_get(step, "single"), 0);
    to->bos_spelling = json_span(json_object_get(json_object_get(first, "SpecialToken"), "id"));
    to->adds_bos = to->bos_spelling.length > 0;
}

/* The model inside tokenizer.json. */
#include "imported.h"

#include "vocabulary.h"

static tenon_status check_model(const imported *to, const json_t *model, tenon_error *error) {
    span type = json_span(json_object_get(model, "type"));
    if (type.length > 0 && !span_equals(type, span_of("BPE"))) {
        printable shown = printable_of(type);
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "%s/tokenizer.json: unknown tokenizer model '%s' (known: BPE)",
                          to->folder, shown.text);
    }
    if (!json_is_object(json_object_get(model, "vocab")) ||
        !json_is_array(json_object_get(model, "merges"))) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s/tokenizer.json has no BPE vocab and merges",
                          to->folder);
    }
    static const char *const affixes[] = {"continuing_subword_prefix", "end_of_word_suffix"};
    for (size_t i = 0; i < sizeof affixes / sizeof *affixes; i++) {
        if (json_span(json_object_get(model, affixes[i])).length > 0) {
            return TENON_FAIL(error, TENON_UNSUPPORTED, "%s/tokenizer.json: %s is not supported",
                              to->folder, affixes[i]);
        }
    }
    return TENON_OK;
}

static tenon_status import_vocabulary(imported *to, json_t *model, tenon_error *error) {
    span unknown = json_span(json_object_get(model, "unk_token"));
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(model, "vocab"), key, value) {
        span spelling = span_of(key);
        int64_t id = json_id(value, to->count);
        if (id < 0 || to->spellings[id]) {
            printable shown = printable_of(spelling);
            return TENON_FAIL(error, TENON_BAD_FILE,
                              "%s/tokenizer.json: the id of token '%s' is taken, or is not one of "
                              "the model's %u",
                              to->folder, shown.text, to->count);
        }
        int32_t type = TOKEN_NORMAL;
        if (!to->pre && byte_named_by(spelling) >= 0) {
            type = TOKEN_BYTE;
        } else if (!to->pre && span_equals(spelling, unknown)) {
            type = TOKEN_UNKNOWN;
        }
        imported_set(to, (uint32_t)id, spelling, type);
    }
    return TENON_OK;
}

/* A merge is "left right" or ["left", "right"]. */
static bool split_merge(const json_t *merge, span *left, span *right) {
    span text = json_span(merge);
    const char *space = memchr(text.data, ' ', text.length);
    *left = space ? span_before(text, space - text.data) : json_span(json_array_get(merge, 0));
    *right = space ? span_from(text, left->length + 1) : json_span(json_array_get(merge, 1));
    return left->length > 0 && right->length > 0 && json_array_size(merge) <= 2 &&
           !memchr(left->data, ' ', left->length) && !memchr(right->data, ' ', right->length);
}

/* The token that the two spell together, or -1. */
static int64_t joined_id(const imported *to, const json_t *vocab, span left, span right) {
    char joined[TENON_TOKENIZER_MAX_TOKEN_BYTES + 1];
    snprintf(joined, sizeof joined, "%.*s%.*s", (int)left.length, left.data, (int)right.length,
             right.data);
    return json_id(json_object_get(vocab, joined), to->count);
}

static tenon_status import_merges(imported *to, const json_t *model, tenon_error *error) {
    const json_t *vocab = json_object_get(model, "vocab");
    const json_t *merges = json_object_get(model, "merges");
    for (size_t i = 0; i < json_array_size(merges); i++) {
        span left;
        span right;
        if (!split_merge(json_array_get(merges, i), &left, &right)) {
            return TENON_FAIL(error, TENON_BAD_FILE,
                              "%s/tokenizer.json: merge %zu is not a pair of tokens", to->folder,
                              i);
        }
        int64_t result = joined_id(to, vocab, left, right);
        if (result < 0 || joined_id(to, vocab, left, span_of("")) < 0 ||
            joined_id(to, vocab, right, span_of("")) < 0) {
            return TENON_FAIL(error, TENON_BAD_FILE,
                              "%s/tokenizer.json: merge %zu needs a token that the vocab lacks",
                              to->folder, i);
        }
        uint64_t length = left.length + 1 + right.length;
        if (!array_append(&to->merge_bytes, left.data, left.length, 1) ||
            !array_append(&to->merge_bytes, " ", 1, 1) ||
            !array_append(&to->merge_bytes, right.data, right.length, 1) ||
            !array_append(&to->merge_lengths, &length, 1, sizeof length)) {
            return TEXT_NO_MEMORY(error);
        }
        /* Readers that ignore a SentencePiece file's merges go by score. */
        if (!to->pre && to->scores[result] == 0) {
            to->scores[result] = -(float)(i + 1);
        }
    }
    return TENON_OK;
}

tenon_status import_bpe(imported *to, json_t *tokenizer, tenon_error *error) {
    json_t *model = json_object_get(tokenizer, "model");
    TRY(check_model(to, model, error));
    TRY(import_steps(to, tokenizer, error));
    TRY(import_vocabulary(to, model, error));
    return import_merges(to, model, error);
}

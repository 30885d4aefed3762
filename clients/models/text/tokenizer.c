/* Loading a tokenizer, and tokenizing a text. */
#include "encoder.h"
#include "support/failure.h"
#include "support/json.h"

/* With the limits that conversion has, so that what converts loads. */
static tenon_status read_json(json_t **value, const tenon_gguf *gguf, const char *key,
                              tenon_error *error) {
    const char *text;
    char name[PATH_MAX];
    TRY(tenon_gguf_get_string(gguf, key, &text, error));
    snprintf(name, sizeof name, "%s: %s", tenon_gguf_describe(gguf)->path, key);
    tenon_status status = load_json_text(text, name, value, error);
    return status == TENON_INVALID ? TENON_BAD_FILE : status;
}

static tenon_status read_pipeline(pipeline *to, const tenon_gguf *gguf, tenon_error *error) {
    if (!tenon_gguf_find(gguf, KEY_PIPELINE)) {
        return pipeline_from_keys(to, gguf, error);
    }
    json_t *description;
    TRY(read_json(&description, gguf, KEY_PIPELINE, error));
    tenon_status status = pipeline_read(to, description, tenon_gguf_describe(gguf)->path, error);
    json_decref(description);
    return status;
}

static tenon_status choose_unknown(tenon_tokenizer *tokenizer, const char *path,
                                   tenon_error *error) {
    model_rules *model = &tokenizer->rules.model;
    if (!tokenizer->rules.description && !tokenizer->rules.decoder.unspells_bytes) {
        model->unknown = tokenizer->vocab.unknown;
    }
    if (model->unknown >= (int32_t)tokenizer->vocab.count) {
        return TENON_FAIL(error, TENON_BAD_FILE,
                          "%s: the unknown token, %d, is not in the vocabulary", path,
                          model->unknown);
    }
    return TENON_OK;
}

static tenon_status add_literal(literal_set *set, literal item, tenon_error *error) {
    return item.text.length == 0 || array_append(&set->literals, &item, 1, sizeof item)
               ? TENON_OK
               : TEXT_NO_MEMORY(error);
}

static tenon_status add_normalized(tenon_tokenizer *tokenizer, literal item, vocabulary_size *size,
                                   const char *path, tenon_error *error) {
    array spelling = {0};
    tenon_status status = normalize_spelling(tokenizer, item.text, &spelling, error);
    item.text = (span){spelling.items, spelling.count};
    if (status == TENON_OK &&
        !array_append(&tokenizer->normalized_spellings, &item, 1, sizeof item)) {
        status = TEXT_NO_MEMORY(error);
    }
    if (status != TENON_OK) {
        free(spelling.items);
        return status;
    }
    vocabulary_size_add(size, spelling.count);
    TRY(vocabulary_check_size(size, path, error));
    return add_literal(&tokenizer->normalized_tokens, item, error);
}

static tenon_status collect_added(tenon_tokenizer *tokenizer, const char *path,
                                  tenon_error *error) {
    const vocabulary *vocab = &tokenizer->vocab;
    vocabulary_size size = {0};
    for (int32_t id = 0; id < (int32_t)vocab->count; id++) {
        const token_entry *entry = &vocab->tokens[id];
        literal item = {vocabulary_text(vocab, id), id};
        bool is_normalized = entry->flags & TOKEN_IS_NORMALIZED;
        if (entry->flags & TOKEN_IS_ADDED) {
            TRY(is_normalized ? add_normalized(tokenizer, item, &size, path, error)
                              : add_literal(&tokenizer->raw_tokens, item, error));
            TRY(is_normalized && entry->type != TOKEN_CONTROL
                    ? TENON_OK
                    : add_literal(&tokenizer->chat_tokens, item, error));
        }
    }
    bool fits = literal_set_finish(&tokenizer->raw_tokens) &&
                literal_set_finish(&tokenizer->normalized_tokens) &&
                literal_set_finish(&tokenizer->chat_tokens);
    return fits ? TENON_OK : TEXT_NO_MEMORY(error);
}

static tenon_status load(tenon_tokenizer *tokenizer, const tenon_gguf *gguf, tenon_error *error) {
    const char *path = tenon_gguf_describe(gguf)->path;
    pipeline *rules = &tokenizer->rules;
    TRY(read_pipeline(rules, gguf, error));
    TRY(read_flag(gguf, KEY_ADD_BOS, &rules->adds_bos, error));
    TRY(vocabulary_load(&tokenizer->vocab, gguf, rules, error));
    if (tenon_gguf_find(gguf, KEY_NAMED_TOKENS)) {
        TRY(read_json(&tokenizer->named_tokens, gguf, KEY_NAMED_TOKENS, error));
    }
    TRY(choose_unknown(tokenizer, path, error));
    for (size_t i = 0; i < rules->step_count; i++) {
        const step *s = &rules->steps[i];
        TRY(s->pattern ? pattern_compile(s->pattern, s->is_literal, &tokenizer->patterns[i], error)
                       : TENON_OK);
    }
    return collect_added(tokenizer, path, error);
}

tenon_status tenon_tokenizer_create(const tenon_gguf *gguf, tenon_tokenizer **tokenizer,
                                    tenon_error *error) {
    tenon_tokenizer *made = calloc(1, sizeof *made);
    tenon_status status = made ? load(made, gguf, error) : TEXT_NO_MEMORY(error);
    if (status != TENON_OK) {
        tenon_tokenizer_destroy(made);
        return on_one_line(status, error);
    }
    made->summary = (tenon_tokenizer_summary){
        .size = sizeof made->summary,
        .token_count = made->vocab.count,
        .bos = made->vocab.bos,
        .eos = made->vocab.eos,
        .adds_bos = made->rules.adds_bos && made->vocab.bos != TENON_NO_TOKEN,
    };
    *tokenizer = made;
    return TENON_OK;
}

void tenon_tokenizer_destroy(tenon_tokenizer *tokenizer) {
    if (!tokenizer) {
        return;
    }
    vocabulary_free(&tokenizer->vocab);
    pipeline_free(&tokenizer->rules);
    json_decref(tokenizer->named_tokens);
    for (size_t i = 0; i < MAX_STEPS; i++) {
        pcre2_code_free(tokenizer->patterns[i]);
    }
    literal_set_free(&tokenizer->raw_tokens);
    literal_set_free(&tokenizer->normalized_tokens);
    literal_set_free(&tokenizer->chat_tokens);
    literal *spellings = tokenizer->normalized_spellings.items;
    for (size_t i = 0; i < tokenizer->normalized_spellings.count; i++) {
        free((char *)spellings[i].text.data);
    }
    free(spellings);
    free(tokenizer);
}

const tenon_tokenizer_summary *tenon_tokenizer_describe(const tenon_tokenizer *tokenizer) {
    return &tokenizer->summary;
}

int32_t tenon_tokenizer_ends_turn(const tenon_tokenizer *tokenizer, int32_t token) {
    return (uint32_t)token < tokenizer->vocab.count && tokenizer->vocab.tokens[token].ends_turn;
}

tenon_status tenon_tokenize(const tenon_tokenizer *tokenizer, const char *text, uint64_t bytes,
                            uint32_t flags, int32_t **tokens, uint64_t *count, tenon_error *error) {
    if (flags &
        ~(uint32_t)(TENON_TOKENIZE_BOS | TENON_TOKENIZE_SPECIAL | TENON_TOKENIZE_SEPARATOR)) {
        return TENON_FAIL(error, TENON_INVALID, "unknown tokenizing flags 0x%x", flags);
    }
    TRY(check_text_size(bytes, error));
    const encoding request = {bytes > 0 ? (span){text, bytes} : span_of(""),
                              .finds_controls = flags & TENON_TOKENIZE_SPECIAL,
                              .starts_with_bos =
                                  flags & TENON_TOKENIZE_BOS && tokenizer->summary.adds_bos,
                              .ends_with_separator = flags & TENON_TOKENIZE_SEPARATOR &&
                                                     tokenizer->vocab.separator != TENON_NO_TOKEN};
    return encode(tokenizer, &request, tokens, count, error);
}

void tenon_tokens_free(int32_t *tokens) {
    free(tokens);
}

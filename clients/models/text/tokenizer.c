/* Loading a tokenizer, and tokenizing a text. */
#include "encoder.h"

static tenon_status fail_unknown(const tenon_gguf *gguf, const char *what, const char *name,
                                 const char *known, tenon_error *error) {
    printable shown = printable_of(span_of(name));
    return TENON_FAIL(error, TENON_UNSUPPORTED, "%s: unknown %s '%s' (known: %s)",
                      tenon_gguf_describe(gguf)->path, what, shown.text, known);
}

/* An absent key leaves the default in `flag`. */
static tenon_status read_flag(const tenon_gguf *gguf, const char *key, bool *flag,
                              tenon_error *error) {
    int32_t value = *flag;
    tenon_status status =
        tenon_gguf_find(gguf, key) ? tenon_gguf_get_bool(gguf, key, &value, error) : TENON_OK;
    *flag = value;
    return status;
}

static tenon_status set_up_byte_level(tenon_tokenizer *tokenizer, const tenon_gguf *gguf,
                                      bool *adds_bos, tenon_error *error) {
    if (!tenon_gguf_find(gguf, KEY_PRE)) {
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "%s does not name its pre-tokenizer (" KEY_PRE "); convert it again",
                          tenon_gguf_describe(gguf)->path);
    }
    const char *name;
    tenon_status status = tenon_gguf_get_string(gguf, KEY_PRE, &name, error);
    if (status != TENON_OK) {
        return status;
    }
    const pretokenizer *kind = pretokenizer_named(name);
    if (!kind) {
        return fail_unknown(gguf, "pre-tokenizer", name,
                            "gpt-2, smollm, llama-bpe, qwen2, tekken and their aliases", error);
    }
    tokenizer->ignores_merges = kind->ignores_merges;
    *adds_bos = kind->adds_bos;
    return pretokenizer_compile(kind, &tokenizer->word_pattern, error);
}

static tenon_status set_up_sentencepiece(tenon_tokenizer *tokenizer, const tenon_gguf *gguf,
                                         tenon_error *error) {
    tokenizer->vocab.is_sentencepiece = true;
    tokenizer->space_at_start = true;
    tenon_status status = read_flag(gguf, KEY_SPACE_PREFIX, &tokenizer->space_at_start, error);
    if (status != TENON_OK) {
        return status;
    }
    tokenizer->space_after_control = tokenizer->space_at_start;
    return read_flag(gguf, KEY_SPACE_AFTER_CONTROL, &tokenizer->space_after_control, error);
}

static tenon_status set_up_model(tenon_tokenizer *tokenizer, const tenon_gguf *gguf, bool *adds_bos,
                                 tenon_error *error) {
    const char *model = "none";
    if (tenon_gguf_find(gguf, KEY_MODEL)) {
        tenon_status status = tenon_gguf_get_string(gguf, KEY_MODEL, &model, error);
        if (status != TENON_OK) {
            return status;
        }
    }
    if (strcmp(model, MODEL_BYTE_LEVEL) == 0) {
        return set_up_byte_level(tokenizer, gguf, adds_bos, error);
    }
    if (strcmp(model, MODEL_SENTENCEPIECE) == 0) {
        *adds_bos = true;
        return set_up_sentencepiece(tokenizer, gguf, error);
    }
    if (strcmp(model, "none") == 0 || strcmp(model, "no_vocab") == 0) {
        return TENON_FAIL(error, TENON_NOT_FOUND, "%s has no tokenizer",
                          tenon_gguf_describe(gguf)->path);
    }
    return fail_unknown(gguf, "tokenizer model", model, MODEL_BYTE_LEVEL ", " MODEL_SENTENCEPIECE,
                        error);
}

tenon_status tenon_tokenizer_create(const tenon_gguf *gguf, tenon_tokenizer **tokenizer,
                                    tenon_error *error) {
    tenon_tokenizer *made = calloc(1, sizeof *made);
    if (!made) {
        return TEXT_NO_MEMORY(error);
    }
    bool adds_bos = false;
    tenon_status status = set_up_model(made, gguf, &adds_bos, error);
    if (status == TENON_OK) {
        status = read_flag(gguf, KEY_ADD_BOS, &adds_bos, error);
    }
    if (status == TENON_OK) {
        status = vocabulary_load(&made->vocab, gguf, error);
    }
    if (status != TENON_OK) {
        tenon_tokenizer_destroy(made);
        return status;
    }
    made->summary = (tenon_tokenizer_summary){
        .size = sizeof made->summary,
        .token_count = made->vocab.count,
        .bos = made->vocab.bos,
        .eos = made->vocab.eos,
        .adds_bos = adds_bos && made->vocab.bos != TENON_NO_TOKEN,
    };
    *tokenizer = made;
    return TENON_OK;
}

void tenon_tokenizer_destroy(tenon_tokenizer *tokenizer) {
    if (tokenizer) {
        vocabulary_free(&tokenizer->vocab);
        pcre2_code_free(tokenizer->word_pattern);
        free(tokenizer);
    }
}

const tenon_tokenizer_summary *tenon_tokenizer_describe(const tenon_tokenizer *tokenizer) {
    return &tokenizer->summary;
}

int32_t tenon_tokenizer_ends_turn(const tenon_tokenizer *tokenizer, int32_t token) {
    return (uint32_t)token < tokenizer->vocab.count && tokenizer->vocab.tokens[token].ends_turn;
}

tenon_status tenon_tokenize(const tenon_tokenizer *tokenizer, const char *text, uint64_t bytes,
                            uint32_t flags, int32_t **tokens, uint64_t *count, tenon_error *error) {
    if (flags & ~(uint32_t)(TENON_TOKENIZE_BOS | TENON_TOKENIZE_SPECIAL)) {
        return TENON_FAIL(error, TENON_INVALID, "unknown tokenizing flags 0x%x", flags);
    }
    tenon_status status = check_text_size(bytes, error);
    if (status != TENON_OK) {
        return status;
    }
    encoder work;
    encoder_start(&work, tokenizer, error);
    bool wants_bos = flags & TENON_TOKENIZE_BOS && tokenizer->summary.adds_bos;
    bool add_space = tokenizer->space_at_start;
    span rest = bytes > 0 ? (span){text, bytes} : span_of("");
    while (work.status == TENON_OK) {
        size_t at = rest.length;
        const literal *control = flags & TENON_TOKENIZE_SPECIAL
                                     ? literal_set_find(&tokenizer->vocab.controls, rest, &at)
                                     : NULL;
        if (wants_bos && !(control && at == 0 && control->token == tokenizer->vocab.bos)) {
            encode_token(&work, tokenizer->vocab.bos);
        }
        encode_text(&work, span_before(rest, at), add_space);
        if (!control) {
            break;
        }
        encode_token(&work, control->token);
        rest = span_from(rest, at + control->text.length);
        wants_bos = false;
        add_space = tokenizer->space_after_control;
    }
    return encoder_finish(&work, tokens, count);
}

void tenon_tokens_free(int32_t *tokens) {
    free(tokens);
}

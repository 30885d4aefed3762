#include "encoder.h"

tenon_status check_text_size(uint64_t bytes, tenon_error *error) {
    if (bytes > TENON_TOKENIZER_MAX_TEXT_BYTES) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                          "the text is too long to tokenize; the limit is %u bytes",
                          TENON_TOKENIZER_MAX_TEXT_BYTES);
    }
    return TENON_OK;
}

void encoder_start(encoder *work, const tenon_tokenizer *tokenizer, tenon_error *error) {
    *work = (encoder){.tokenizer = tokenizer, .error = error};
    if (tokenizer->word_pattern && !word_splitter_init(&work->splitter, tokenizer->word_pattern)) {
        work->status = TEXT_NO_MEMORY(error);
    }
}

void encode_token(encoder *work, int32_t token) {
    if (work->status == TENON_OK && !array_append(&work->tokens, &token, 1, sizeof token)) {
        work->status = TEXT_NO_MEMORY(work->error);
    }
}

/* A message quotes the neighbourhood: an offset would mean little once a chat is laid out. */
static printable text_around(span text, const char *at) {
    enum { REACH = 20 };
    size_t offset = (size_t)(at - text.data);
    size_t end = text.length - offset > REACH ? offset + REACH : text.length;
    return printable_of(span_from(span_before(text, end), offset > REACH ? offset - REACH : 0));
}

static void encode_byte(encoder *work, const char *at) {
    uint8_t byte = (uint8_t)*at;
    int32_t token = work->tokenizer->vocab.byte_tokens[byte];
    if (token == TENON_NO_TOKEN && work->status == TENON_OK) {
        printable shown = text_around(work->text, at);
        bool is_utf8 = utf8_run_length(work->text, true) == work->text.length;
        work->status = TENON_FAIL(work->error, TENON_UNSUPPORTED,
                                  "the model's vocabulary has no token for byte 0x%02x, in '%s'%s",
                                  byte, shown.text, is_utf8 ? "" : "; save the text as UTF-8");
    }
    encode_token(work, token);
}

static void encode_merged(encoder *work, span word) {
    const symbol *symbols = merge_word(&work->scratch, &work->tokenizer->vocab, word);
    if (!symbols) {
        work->status = TEXT_NO_MEMORY(work->error);
        return;
    }
    for (size_t at = 0; at < word.length; at += symbols[at].length) {
        if (symbols[at].token != TENON_NO_TOKEN) {
            encode_token(work, symbols[at].token);
            continue;
        }
        for (size_t i = at; i < at + symbols[at].length; i++) {
            encode_byte(work, word.data + i);
        }
    }
}

static void encode_word(encoder *work, span word) {
    int32_t whole = work->tokenizer->ignores_merges ? vocabulary_find(&work->tokenizer->vocab, word)
                                                    : TENON_NO_TOKEN;
    if (whole != TENON_NO_TOKEN) {
        encode_token(work, whole);
    } else {
        encode_merged(work, word);
    }
}

static void encode_by_pattern(encoder *work, span text) {
    while (text.length > 0 && work->status == TENON_OK) {
        size_t length = 0;
        work->status = word_splitter_next(&work->splitter, text, &length, work->error);
        if (work->status == TENON_OK) {
            encode_word(work, span_before(text, length));
        }
        text = span_from(text, length);
    }
}

/* A run of bytes that are not UTF-8 is a word of its own. */
static void encode_byte_level(encoder *work, span text) {
    while (text.length > 0 && work->status == TENON_OK) {
        bool valid = utf8_length(text) > 0;
        span run = span_before(text, utf8_run_length(text, valid));
        if (valid) {
            encode_by_pattern(work, run);
        } else {
            encode_word(work, run);
        }
        text = span_from(text, run.length);
    }
}

/* SentencePiece merges over the whole text. Cutting it where no token can reach across gives the
 * same tokens from a far smaller queue. */
static void encode_sentencepiece(encoder *work, span text) {
    while (text.length > 0 && work->status == TENON_OK) {
        size_t end = work->tokenizer->vocab.joins_words ? text.length : 1;
        while (end < text.length && (text.data[end] != ' ' || text.data[end - 1] == ' ')) {
            end++;
        }
        encode_word(work, span_before(text, end));
        text = span_from(text, end);
    }
}

static span respace(encoder *work, span text, bool add_space) {
    if (!array_reserve(&work->spaced, text.length + 1, 1)) {
        work->status = TEXT_NO_MEMORY(work->error);
        return span_of("");
    }
    char *spaced = work->spaced.items;
    spaced[0] = ' ';
    return (span){spaced, add_space + unmark_spaces(text, spaced + add_space)};
}

void encode_text(encoder *work, span text, bool add_space) {
    const vocabulary *vocab = &work->tokenizer->vocab;
    if (text.length == 0 || work->status != TENON_OK) {
        return;
    }
    if (vocab->is_sentencepiece) {
        text = respace(work, text, add_space);
    }
    work->text = text;
    while (work->status == TENON_OK) {
        size_t at;
        const literal *found = literal_set_find(&vocab->user_defined, text, &at);
        if (vocab->is_sentencepiece) {
            encode_sentencepiece(work, span_before(text, at));
        } else {
            encode_byte_level(work, span_before(text, at));
        }
        if (!found) {
            break;
        }
        encode_token(work, found->token);
        text = span_from(text, at + found->text.length);
    }
}

tenon_status encoder_finish(encoder *work, int32_t **tokens, uint64_t *count) {
    merger_free(&work->scratch);
    word_splitter_free(&work->splitter);
    free(work->spaced.items);
    if (work->status == TENON_OK) {
        *tokens = work->tokens.items;
        *count = work->tokens.count;
    } else {
        free(work->tokens.items);
    }
    return work->status;
}

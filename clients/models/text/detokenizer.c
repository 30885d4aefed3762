/* Tokens to text, a whole character at a time. */
#include "encoder.h"

enum { MAX_HELD = 3 };

struct tenon_detokenizer {
    const tenon_tokenizer *tokenizer;
    bool spells_controls;
    bool drops_space; /* a space that starts the next text was put there by the tokenizer */
    size_t given;     /* bytes at the start of `buffer` that the last call gave out */
    size_t held;      /* bytes after those, of an unfinished character */
    char buffer[MAX_HELD + TENON_TOKENIZER_MAX_TOKEN_BYTES];
};

tenon_status tenon_detokenizer_create(const tenon_tokenizer *tokenizer, uint32_t flags,
                                      tenon_detokenizer **stream, tenon_error *error) {
    if (flags & ~(uint32_t)(TENON_DETOKENIZE_SPECIAL | TENON_DETOKENIZE_CONTINUE)) {
        return TENON_FAIL(error, TENON_INVALID, "unknown detokenizing flags 0x%x", flags);
    }
    tenon_detokenizer *made = calloc(1, sizeof *made);
    if (!made) {
        return TEXT_NO_MEMORY(error);
    }
    made->tokenizer = tokenizer;
    made->spells_controls = flags & TENON_DETOKENIZE_SPECIAL;
    made->drops_space = tokenizer->space_at_start && !(flags & TENON_DETOKENIZE_CONTINUE);
    *stream = made;
    return TENON_OK;
}

void tenon_detokenizer_destroy(tenon_detokenizer *stream) {
    free(stream);
}

static span shown_text(tenon_detokenizer *stream, int32_t token) {
    const vocabulary *vocab = &stream->tokenizer->vocab;
    span text = vocabulary_text(vocab, token);
    if (vocab->tokens[token].type == TOKEN_CONTROL) {
        if (!stream->spells_controls) {
            return span_before(text, 0);
        }
        stream->drops_space = stream->tokenizer->space_after_control;
    } else if (text.length > 0) {
        text = span_from(text, stream->drops_space && text.data[0] == ' ');
        stream->drops_space = false;
    }
    return text;
}

static size_t unfinished_length(span text) {
    for (size_t length = 1; length <= MAX_HELD && length <= text.length; length++) {
        if (utf8_length(span_from(text, text.length - length)) == UTF8_CUT) {
            return length;
        }
    }
    return 0;
}

tenon_status tenon_detokenizer_push(tenon_detokenizer *stream, int32_t token, const char **text,
                                    uint64_t *bytes, tenon_error *error) {
    uint32_t count = stream->tokenizer->vocab.count;
    if ((uint32_t)token >= count) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE, "token %d is outside the vocabulary of %u",
                          token, count);
    }
    span added = shown_text(stream, token);
    memmove(stream->buffer, stream->buffer + stream->given, stream->held);
    memcpy(stream->buffer + stream->held, added.data, added.length);
    span all = {stream->buffer, stream->held + added.length};
    stream->held = unfinished_length(all);
    stream->given = all.length - stream->held;
    *text = stream->buffer;
    *bytes = stream->given;
    return TENON_OK;
}

void tenon_detokenizer_flush(tenon_detokenizer *stream, const char **text, uint64_t *bytes) {
    *text = stream->buffer + stream->given;
    *bytes = stream->held;
    stream->held = 0;
}

/* Tokens to text, a whole character at a time. */
#include "encoder.h"
#include "roles.h"
#include "unicode.h"

enum { MAX_HELD = 3 };

struct tenon_detokenizer {
    const tenon_tokenizer *tokenizer;
    uint32_t flags;
    bool is_at_start;
    uint32_t spaces_to_drop; /* that start the next text, and were put there by the tokenizer */
    size_t given;            /* bytes at the start of `buffer` that the last call gave out */
    size_t held;             /* bytes after those, of an unfinished character */
    char buffer[MAX_HELD + 1 + TENON_TOKENIZER_MAX_TOKEN_BYTES];
};

tenon_status tenon_detokenizer_create(const tenon_tokenizer *tokenizer, uint32_t flags,
                                      tenon_detokenizer **stream, tenon_error *error) {
    if (flags & ~(uint32_t)(TENON_DETOKENIZE_SPECIAL | TENON_DETOKENIZE_CONTINUE |
                            TENON_DETOKENIZE_REASONING)) {
        return TENON_FAIL(error, TENON_INVALID, "unknown detokenizing flags 0x%x", flags);
    }
    tenon_detokenizer *made = calloc(1, sizeof *made);
    if (!made) {
        return TEXT_NO_MEMORY(error);
    }
    made->tokenizer = tokenizer;
    made->flags = flags;
    made->is_at_start = !(flags & TENON_DETOKENIZE_CONTINUE);
    made->spaces_to_drop = made->is_at_start ? tokenizer->rules.decoder.stripped_spaces : 0;
    *stream = made;
    return TENON_OK;
}

void tenon_detokenizer_destroy(tenon_detokenizer *stream) {
    free(stream);
}

static int compare_tokens(const void *token, const void *item) {
    return *(const int32_t *)token - ((const literal *)item)->token;
}

/* `tokenizers` decodes an added token as it was normalized. */
static span spelling_of(const tenon_tokenizer *tokenizer, int32_t token) {
    const array *normalized = &tokenizer->normalized_spellings;
    const literal *found =
        tokenizer->rules.description &&
                tokenizer->vocab.tokens[token].flags & TOKEN_IS_NORMALIZED && normalized->count
            ? bsearch(&token, normalized->items, normalized->count, sizeof *found, compare_tokens)
            : NULL;
    return found && found->text.length > 0 ? found->text
                                           : vocabulary_text(&tokenizer->vocab, token);
}

/* The functions below change a token's text in place, never making it longer, and give its length.
 */

static size_t replace_all(char *text, size_t length, const char *old, const char *new) {
    size_t kept = 0;
    for (size_t at = 0; at < length;) {
        bool is_old = span_starts_with((span){text + at, length - at}, old);
        size_t written = is_old ? strlen(new) : 1;
        memmove(text + kept, is_old ? new : text + at, written);
        kept += written;
        at += is_old ? strlen(old) : 1;
    }
    return kept;
}

static size_t clean_up(char *text, size_t length) {
    static const char *const changes[][2] = {
        {" .", "."},   {" ?", "?"},     {" !", "!"},    {" ,", ","},
        {" ' ", "'"},  {" n't", "n't"}, {" 'm", "'m"},  {" do not", " don't"},
        {" 's", "'s"}, {" 've", "'ve"}, {" 're", "'re"}};
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        length = replace_all(text, length, changes[i][0], changes[i][1]);
    }
    return length;
}

/* A spelling with a character that stands for no byte is left as it is. */
static size_t unspell(char *text, size_t length) {
    span spelling = {text, length};
    for (size_t at = 0; at < length;) {
        if (byte_spelled_by(utf8_next(spelling, &at)) < 0) {
            return length;
        }
    }
    size_t kept = 0;
    for (size_t at = 0; at < length;) {
        int byte = byte_spelled_by(utf8_next(spelling, &at));
        text[kept++] = (char)byte;
    }
    return kept;
}

static size_t decode(const tenon_detokenizer *stream, int32_t token, char *text) {
    const tenon_tokenizer *tokenizer = stream->tokenizer;
    const decoder_rules *rules = &tokenizer->rules.decoder;
    span spelling = spelling_of(tokenizer, token);
    bool is_joined = rules->later_mark && !stream->is_at_start;
    bool is_continued = is_joined && span_starts_with(spelling, rules->later_mark);
    spelling = span_from(spelling, is_continued ? strlen(rules->later_mark) : 0);
    size_t length = is_joined && !is_continued;
    text[0] = ' ';
    memcpy(text + length, spelling.data, spelling.length);
    length += spelling.length;
    /* Other writers give an added token as plain text. */
    if (!tokenizer->rules.description && !(tokenizer->vocab.tokens[token].flags & TOKEN_IS_PIECE) &&
        (rules->unspells_bytes || tokenizer->vocab.tokens[token].type == TOKEN_CONTROL)) {
        return length;
    }
    length = rules->cleans_up ? clean_up(text, length) : length;
    if (rules->space_mark) {
        length = replace_all(text, length, rules->space_mark,
                             rules->drops_first_marks && stream->is_at_start ? "" : " ");
    }
    int byte = rules->reads_byte_names ? byte_named_by((span){text, length}) : -1;
    if (byte >= 0) {
        *text = (char)byte;
        return 1;
    }
    return rules->unspells_bytes ? unspell(text, length) : length;
}

static bool is_shown(const tenon_detokenizer *stream, int32_t token) {
    const vocabulary *vocab = &stream->tokenizer->vocab;
    if (vocab->tokens[token].type != TOKEN_CONTROL) {
        return vocab->tokens[token].length > 0;
    }
    return stream->flags & TENON_DETOKENIZE_SPECIAL ||
           (stream->flags & TENON_DETOKENIZE_REASONING &&
            marks_reasoning(vocabulary_text(vocab, token)));
}

static size_t write_token(tenon_detokenizer *stream, int32_t token, char *text) {
    size_t length = decode(stream, token, text), dropped = 0;
    while (dropped < length && dropped < stream->spaces_to_drop && text[dropped] == ' ') {
        dropped++;
    }
    stream->spaces_to_drop = dropped < length ? 0 : stream->spaces_to_drop - (uint32_t)dropped;
    if (stream->tokenizer->vocab.tokens[token].type == TOKEN_CONTROL &&
        stream->tokenizer->rules.decoder.strips_after_control) {
        stream->spaces_to_drop = 1;
    }
    stream->is_at_start = false;
    memmove(text, text + dropped, length - dropped);
    return length - dropped;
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
    memmove(stream->buffer, stream->buffer + stream->given, stream->held);
    size_t added =
        is_shown(stream, token) ? write_token(stream, token, stream->buffer + stream->held) : 0;
    span all = {stream->buffer, stream->held + added};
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

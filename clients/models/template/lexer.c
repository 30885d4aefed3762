#include "lexer.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

/* Every line break becomes a newline, and a last one is dropped. A zero byte follows the copy. */
lexer lexer_start(job *j, span source) {
    char *copy = JOB_NEW(j, char, source.length + 1);
    size_t length = 0;
    for (size_t i = 0; i < source.length; i++) {
        bool is_return = source.data[i] == '\r';
        copy[length++] = is_return ? '\n' : source.data[i];
        i += is_return && i + 1 < source.length && source.data[i + 1] == '\n';
    }
    length -= length > 0 && copy[length - 1] == '\n';
    copy[length] = '\0';
    return (lexer){j, {copy, length}, .line = 1};
}

static span rest(const lexer *from) {
    return span_from(from->source, from->at);
}

static bool take(lexer *from, const char *text) {
    bool is_there = span_starts_with(rest(from), text);
    from->at += is_there ? strlen(text) : 0;
    return is_there;
}

static void skip_spaces(lexer *from) {
    from->at =
        from->source.length - strip(from->job, string_of(rest(from)), NULL, STRIP_START).length;
}

static uint32_t note_line(lexer *from) {
    for (; from->counted < from->at; from->counted++) {
        from->line += from->source.data[from->counted] == '\n';
    }
    return from->job->line = from->line;
}

/* Takes `end`, with a '-' or '+' before it and the white space that this asks for after it. */
static bool take_end(lexer *from, const char *end) {
    size_t start = from->at;
    bool is_output = *end == '}';
    bool strips = take(from, "-"), keeps = is_output || (!strips && take(from, "+"));
    if (!take(from, end)) {
        from->at = start;
        return false;
    }
    if (strips) {
        skip_spaces(from);
    } else if (!keeps) {
        take(from, "\n");
    }
    return true;
}

/* The text from `start` to the tag that opens here, less what that tag strips. */
static span text_before_tag(const lexer *from, size_t start) {
    const char *tag = from->source.data + from->at;
    span text = {from->source.data + start, from->at - start};
    if (from->at == from->source.length || tag[2] == '+' || (tag[1] == '{' && tag[2] != '-')) {
        return text;
    }
    span stripped = string_span(strip(from->job, string_of(text), NULL, STRIP_END));
    if (tag[2] == '-') {
        return stripped;
    }
    size_t end = text.length; /* of the last line break among the blanks */
    while (end > stripped.length && text.data[end - 1] != '\n') {
        end--;
    }
    bool starts_line = stripped.length == 0 && (start == 0 || text.data[-1] == '\n');
    return end > stripped.length ? span_before(text, end) : starts_line ? stripped : text;
}

static void take_opening(lexer *from) {
    from->at += 2;
    (void)(take(from, "-") || take(from, "+"));
}

/* Takes a whole tag that holds one word. */
static bool take_tag(lexer *from, const char *word) {
    size_t start = from->at;
    if (span_starts_with(rest(from), "{%")) {
        take_opening(from);
        skip_spaces(from);
        if (take(from, word) && (skip_spaces(from), take_end(from, "%}"))) {
            return true;
        }
    }
    from->at = start;
    return false;
}

static span read_raw(lexer *from) {
    from->at -= span_ends_with(span_before(from->source, from->at), "%}\n") &&
                from->source.data[from->at - 4] != '-';
    for (size_t start = from->at; from->at < from->source.length; from->at++) {
        lexer before = *from;
        if (take_tag(from, "endraw")) {
            return text_before_tag(&before, start);
        }
    }
    SYNTAX_ERROR(from->job, "'raw' has no 'endraw'");
}

static void skip_comment(lexer *from) {
    for (take_opening(from); !take_end(from, "#}"); from->at++) {
        if (from->at == from->source.length) {
            SYNTAX_ERROR(from->job, "a comment has no end");
        }
    }
}

static bool is_at_tag(const lexer *from) {
    const char *at = from->source.data + from->at;
    return at[0] == '{' && (at[1] == '{' || at[1] == '%' || at[1] == '#');
}

static lexeme read_outside(lexer *from) {
    for (;;) {
        lexeme next = {LEXEME_TEXT, note_line(from), .text = span_before(rest(from), 0)};
        size_t start = from->at;
        if (start == from->source.length) {
            next.kind = LEXEME_END;
            return next;
        }
        if (!is_at_tag(from)) {
            while (from->at < from->source.length && !is_at_tag(from)) {
                from->at++;
            }
            next.text = text_before_tag(from, start);
        } else if (next.text.data[1] == '#') {
            skip_comment(from);
        } else if (take_tag(from, "raw")) {
            next.text = read_raw(from);
        } else {
            bool is_output = next.text.data[1] == '{';
            from->closer = is_output ? '}' : '%';
            take_opening(from);
            return (lexeme){is_output ? LEXEME_OPEN_OUTPUT : LEXEME_OPEN_TAG, next.line,
                            .text = {next.text.data, 2}};
        }
        if (next.text.length > 0) {
            return next;
        }
    }
}

static int digit_value(char c) {
    return isdigit((unsigned char)c)    ? c - '0'
           : isxdigit((unsigned char)c) ? tolower(c) - 'a' + 10
                                        : 16;
}

static uint32_t read_code(lexer *from, int base, int least_digits, int most_digits) {
    uint32_t code = 0;
    int count = 0;
    for (int digit;
         count < most_digits && (digit = digit_value(from->source.data[from->at])) < base;
         count++) {
        code = code * (uint32_t)base + (uint32_t)digit;
        from->at++;
    }
    if (count < least_digits || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) {
        SYNTAX_ERROR(from->job, "an escape names no character");
    }
    return code;
}

static void read_escape(lexer *from, builder *to) {
    static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    char c = from->source.data[from->at];
    const char *letter = memchr(letters, c, sizeof letters - 1);
    int digits = c == 'x' ? 2 : c == 'u' ? 4 : c == 'U' ? 8 : 0;
    from->at += letter || digits || c == '\n';
    if (c == 'N' || c & 0x80) {
        UNSUPPORTED(from->job, "a backslash before %s",
                    c == 'N' ? "'N'" : "a character outside ASCII");
    } else if (digits || digit_value(c) < 8) {
        append_character(
            from->job, to,
            (int32_t)(digits ? read_code(from, 16, digits, digits) : read_code(from, 8, 1, 3)),
            false);
    } else if (c != '\n') {
        append_character(from->job, to, letter ? meanings[letter - letters] : '\\', false);
    }
}

static value read_string(lexer *from) {
    const char quote[] = {from->source.data[from->at++], '\0'};
    builder text = {0};
    while (!take(from, quote)) {
        if (from->at == from->source.length) {
            SYNTAX_ERROR(from->job, "a string has no end");
        }
        if (take(from, "\\")) {
            read_escape(from, &text);
        } else {
            append_span(from->job, &text, (span){from->source.data + from->at++, 1}, false);
        }
    }
    return string_value(from->job, string_of(string_span(built(&text))));
}

/* Copies digits, without the underscores between them. False if there are none. */
static bool read_digits(lexer *from, int base, builder *to) {
    size_t start = from->at;
    for (const char *at; at = from->source.data + from->at,
                         digit_value(at[*at == '_' && from->at > start]) < base;) {
        from->at += *at == '_' ? 2 : 1;
        append_character(from->job, to, from->source.data[from->at - 1], false);
    }
    return from->at > start;
}

/* Takes `mark` and digits, or nothing. */
static bool read_part(lexer *from, const char *mark, builder *to) {
    if (!span_starts_with(rest(from), mark) ||
        !isdigit((unsigned char)rest(from).data[strlen(mark)])) {
        return false;
    }
    take(from, mark);
    append_plain(from->job, to, mark);
    return read_digits(from, 10, to);
}

static value read_number(lexer *from) {
    static const char *const exponents[] = {"e", "e-", "e+", "E", "E-", "E+"};
    bool is_index = from->source.data[from->at - 1] == '.'; /* as in pair.0.1 */
    int base = take(from, "0x") ? 16 : take(from, "0o") ? 8 : take(from, "0b") ? 2 : 10;
    builder text = {0};
    if (!read_digits(from, base, &text)) {
        SYNTAX_ERROR(from->job, "a number has no digits");
    }
    bool is_real = base == 10 && !is_index && read_part(from, ".", &text);
    for (size_t i = 0; base == 10 && !is_index && i < sizeof exponents / sizeof *exponents; i++) {
        if (read_part(from, exponents[i], &text)) {
            is_real = true;
            break;
        }
    }
    append_span(from->job, &text, (span){"", 1}, false);
    errno = 0;
    value number = is_real ? real_value(strtod(text.data, NULL))
                           : integer_value(strtoll(text.data, NULL, base));
    if (errno && !is_real) {
        UNSUPPORTED(from->job, "an integer of over %d bits", 64);
    }
    return number;
}

static bool is_in_name(char c) {
    return isalnum((unsigned char)c) || c == '_' || c & 0x80;
}

static void read_symbol(lexer *from) {
    static const char *const long_ones[] = {"//", "**", "==", "!=", "<=", ">="};
    for (size_t i = 0; i < sizeof long_ones / sizeof *long_ones; i++) {
        if (take(from, long_ones[i])) {
            return;
        }
    }
    char c = from->source.data[from->at++];
    from->brackets += c == '(' || c == '[' || c == '{';
    from->brackets -= from->brackets > 0 && (c == ')' || c == ']' || c == '}');
}

lexeme lexer_next(lexer *from) {
    if (!from->closer) {
        return read_outside(from);
    }
    skip_spaces(from);
    lexeme next = {LEXEME_LITERAL, note_line(from), .text = rest(from)};
    char first = *next.text.data;
    if (next.text.length == 0) {
        next.kind = LEXEME_END;
    } else if (from->brackets == 0 && take_end(from, (const char[]){from->closer, '}', '\0'})) {
        from->closer = 0;
        next.kind = LEXEME_CLOSE;
    } else if (first == '\'' || first == '"') {
        next.literal = read_string(from);
    } else if (isdigit((unsigned char)first)) {
        next.literal = read_number(from);
    } else if (is_in_name(first)) {
        next.kind = LEXEME_NAME;
        while (is_in_name(from->source.data[from->at])) {
            from->at++;
        }
    } else {
        next.kind = LEXEME_SYMBOL;
        read_symbol(from);
    }
    next.text.length -= rest(from).length;
    return next;
}

#include "string_ops.h"

#include "text/unicode.h"

#include <utf8proc.h>

/* Gives the offset of `bytes` new bytes. */
static size_t extend(job *j, builder *to, uint64_t bytes) {
    job_scan(j, bytes);
    if (bytes > j->text_limit - to->length) {
        job_exceed(j, j->text_limit, "bytes of text");
    }
    if (!to->data || bytes > to->capacity - to->length) {
        uint64_t needed = to->length + bytes;
        uint64_t capacity = needed + (to->length > needed / 8 ? to->length : needed / 8) + 16;
        char *data = job_allocate(j, capacity, 2);
        if (to->data) {
            memcpy(data, to->data, to->length);
            memcpy(data + capacity, to->is_quoted, to->length);
        }
        *to = (builder){data, (uint8_t *)data + capacity, to->length, capacity};
    }
    to->length += bytes;
    return to->length - bytes;
}

void append_span(job *j, builder *to, span text, bool is_quoted) {
    size_t at = extend(j, to, text.length);
    memcpy(to->data + at, text.data, text.length);
    memset(to->is_quoted + at, is_quoted, text.length);
}

void append_string(job *j, builder *to, string text) {
    append_span(j, to, string_span(text), false);
    if (text.is_quoted) {
        memcpy(to->is_quoted + to->length - text.length, text.is_quoted, text.length);
    }
}

void append_character(job *j, builder *to, int32_t character, bool is_quoted) {
    uint8_t bytes[4];
    size_t length = (size_t)utf8proc_encode_char(character, bytes);
    append_span(j, to, (span){(const char *)bytes, length}, is_quoted);
}

void append_spaces(job *j, builder *to, int64_t count) {
    if (count > 0) {
        size_t at = extend(j, to, (uint64_t)count);
        memset(to->data + at, ' ', (size_t)count);
        memset(to->is_quoted + at, false, (size_t)count);
    }
}

void append_escaped(job *j, builder *to, string text) {
    static const char reserved[] = "&<>'\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&#39;", "&#34;"};
    for (size_t at = 0; at < text.length; at++) {
        const char *found = memchr(reserved, text.data[at], sizeof reserved - 1);
        append_span(j, to, found ? span_of(entities[found - reserved]) : (span){text.data + at, 1},
                    is_quoted_at(text, at));
    }
}

string built(const builder *from) {
    return (string){from->data ? from->data : "", from->is_quoted, from->length, NULL};
}

string concatenate(job *j, string first, string second) {
    builder *maker = first.maker;
    if (!maker || maker->length != first.length) {
        maker = JOB_NEW(j, builder, 1);
        *maker = (builder){0};
        append_string(j, maker, first);
    }
    append_string(j, maker, second);
    string result = built(maker);
    result.maker = maker;
    return result;
}

int32_t next_character(string text, size_t *at) {
    return utf8_next(string_span(text), at);
}

size_t previous_start(string text, size_t at) {
    return utf8_previous(string_span(text), at);
}

size_t count_characters(job *j, string text) {
    job_scan(j, text.length);
    size_t count = 0;
    for (size_t at = 0; at < text.length; count++) {
        next_character(text, &at);
    }
    return count;
}

size_t character_offset(job *j, string text, uint64_t index) {
    size_t at = 0;
    for (; index > 0 && at < text.length; index--) {
        next_character(text, &at);
    }
    job_scan(j, at);
    return at;
}

bool is_python_space(int32_t character) {
    return is_white_space(character) || (character >= 0x1c && character <= 0x1f);
}

size_t find_first(job *j, string text, string part, size_t from) {
    const char *found = memmem(text.data + from, text.length - from, part.data, part.length);
    size_t at = found ? (size_t)(found - text.data) : NOT_FOUND;
    job_scan(j, (found ? at : text.length) - from + part.length);
    return at;
}

size_t find_last(job *j, string text, string part, size_t end) {
    for (; end >= part.length; end--) {
        job_scan(j, part.length);
        if (memcmp(text.data + end - part.length, part.data, part.length) == 0) {
            return end - part.length;
        }
    }
    return NOT_FOUND;
}

static bool is_stripped(job *j, string character, const string *characters) {
    job_step(j, 1);
    return characters ? find_first(j, *characters, character, 0) != NOT_FOUND
                      : is_python_space(next_character(character, &(size_t){0}));
}

string strip(job *j, string text, const string *characters, int sides) {
    size_t start = 0, end = text.length;
    for (size_t next = 0; sides & STRIP_START && start < end; start = next) {
        next_character(text, &next);
        if (!is_stripped(j, substring(text, start, next), characters)) {
            break;
        }
    }
    for (size_t last; sides & STRIP_END && start < end; end = last) {
        last = previous_start(text, end);
        if (!is_stripped(j, substring(text, last, end), characters)) {
            break;
        }
    }
    return substring(text, start, end);
}

string replace(job *j, string text, string old, string new, int64_t count) {
    builder result = {0};
    size_t done = 0;
    for (size_t from = 0, at; count != 0 && (at = find_first(j, text, old, from)) != NOT_FOUND;
         count -= count > 0) {
        append_string(j, &result, substring(text, done, at));
        append_string(j, &result, new);
        done = from = at + old.length;
        if (old.length == 0 && from == text.length) {
            break;
        }
        if (old.length == 0) {
            next_character(text, &from);
        }
    }
    if (!result.data) {
        return text;
    }
    append_string(j, &result, substring(text, done, text.length));
    return built(&result);
}

size_t line_end(string text, size_t at, size_t *next) {
    for (*next = at; at < text.length; at = *next) {
        int32_t c = next_character(text, next);
        if ((c >= '\n' && c <= '\r') || (c >= 0x1c && c <= 0x1e) || c == 0x85 || c == 0x2028 ||
            c == 0x2029) {
            *next += c == '\r' && *next < text.length && text.data[*next] == '\n';
            break;
        }
    }
    return at;
}

static bool is_cased(int32_t character) {
    utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT;
}

/* A few letters, such as ß, become several. Their folded case has the same expansion. */
static void append_raised(job *j, builder *to, int32_t character, bool is_title, bool is_quoted) {
    int32_t folded[4];
    utf8proc_ssize_t count = utf8proc_decompose_char(character, folded, 4, UTF8PROC_CASEFOLD, NULL);
    if (count < 2 || count > 4 || utf8proc_category(character) == UTF8PROC_CATEGORY_LU) {
        count = 1;
        folded[0] = character;
    }
    for (utf8proc_ssize_t i = 0; i < count; i++) {
        int32_t c = folded[i];
        append_character(j, to,
                         !is_title ? utf8proc_toupper(c)
                         : i       ? c
                                   : utf8proc_totitle(c),
                         is_quoted);
    }
}

static void append_lowered(job *j, builder *to, int32_t character, bool ends_word, bool is_quoted) {
    enum { DOTTED_I = 0x130, DOT_ABOVE = 0x307, SIGMA = 0x3a3, FINAL_SIGMA = 0x3c2 };
    append_character(j, to,
                     character == SIGMA && ends_word ? FINAL_SIGMA : utf8proc_tolower(character),
                     is_quoted);
    if (character == DOTTED_I) {
        append_character(j, to, DOT_ABOVE, is_quoted);
    }
}

static bool is_raised(letter_case wanted, int32_t previous) {
    switch (wanted) {
    case CASE_CAPITALIZED:
        return previous < 0;
    case CASE_TITLE:
        return previous < 0 || !is_cased(previous);
    case CASE_WORDS:
        return previous < 0 || is_python_space(previous) ||
               (previous > 0 && previous < 0x80 && strchr("-({[<", previous));
    default:
        return wanted == CASE_UPPER;
    }
}

string change_case(job *j, string text, letter_case wanted) {
    builder result = {0};
    int32_t previous = -1;
    for (size_t at = 0, next = 0; at < text.length; at = next) {
        int32_t character = next_character(text, &next);
        if (!is_cased(character)) {
            append_string(j, &result, substring(text, at, next));
        } else if (is_raised(wanted, previous)) {
            append_raised(j, &result, character, wanted == CASE_CAPITALIZED || wanted == CASE_TITLE,
                          is_quoted_at(text, at));
        } else {
            bool ends_word =
                previous > 0 && is_cased(previous) &&
                (next == text.length || !is_cased(next_character(text, &(size_t){next})));
            append_lowered(j, &result, character, ends_word, is_quoted_at(text, at));
        }
        previous = character;
    }
    return built(&result);
}

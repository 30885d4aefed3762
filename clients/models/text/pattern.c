#include "pattern.h"

#include "unicode.h"

#include <ctype.h>

typedef struct translation {
    const char *at;
    array result;
    int class_depth;
    bool is_short_of_memory;
} translation;

static void write_bytes(translation *t, const char *bytes, size_t count) {
    t->is_short_of_memory |= !array_append(&t->result, bytes, count, 1);
}

static void write_text(translation *t, const char *text) {
    write_bytes(t, text, strlen(text));
}

static void copy(translation *t, size_t count) {
    write_bytes(t, t->at, count);
    t->at += count;
}

static void write_ranges(translation *t, const range_set *set) {
    for (size_t i = 0; i < set->count; i++) {
        char range[32];
        snprintf(range, sizeof range, "\\x{%x}-\\x{%x}", (unsigned)set->ranges[i].first,
                 (unsigned)set->ranges[i].last);
        write_text(t, range);
    }
}

/* As members of a class. A script is named as such, or PCRE2 would take its extensions too. */
static void write_property(translation *t, span name) {
    if (span_starts_with(name, "After")) {
        write_ranges(t, span_ends_with(name, "8") ? &after_unicode_8 : &after_unicode_9);
        return;
    }
    write_text(t, name.length > 2 ? "\\p{sc:" : "\\p{");
    write_bytes(t, name.data, name.length);
    write_text(t, "}");
    for (const category_ranges *it = recent_characters; it->name; it++) {
        if (name.length <= strlen(it->name) && memcmp(it->name, name.data, name.length) == 0) {
            write_ranges(t, &it->set);
        }
    }
}

static void write_word_members(translation *t) {
    static const char *const properties[] = {"L", "M", "Nd", "Nl", "Pc"};
    for (size_t i = 0; i < sizeof properties / sizeof *properties; i++) {
        write_property(t, span_of(properties[i]));
    }
    write_text(
        t, "\\x{24b6}-\\x{24e9}\\x{1f130}-\\x{1f149}\\x{1f150}-\\x{1f169}\\x{1f170}-\\x{1f189}");
    write_text(t, t->class_depth ? "" : "\\xb2\\xb3\\xb9\\xbc-\\xbe"); /* a quirk of Oniguruma's */
}

/* \s, \d, \w or \p, or their capitals for the complement. PCRE2's own \s takes in U+180E. */
static bool translate_set(translation *t, char letter) {
    bool is_complement = isupper((unsigned char)letter);
    if (t->class_depth && is_complement) {
        write_text(t, "\\S\\x{180e}");
        return letter == 'S';
    }
    write_text(t, t->class_depth ? "" : is_complement ? "[^" : "[");
    if (tolower(letter) == 's') {
        write_text(t, "\\t-\\r\\x85\\p{Z}");
    } else if (tolower(letter) == 'w') {
        write_word_members(t);
    } else if (tolower(letter) == 'd') {
        write_property(t, span_of("Nd"));
    } else {
        const char *end = strchr(t->at, '}');
        if (*t->at != '{' || !end || !isalpha((unsigned char)t->at[1])) {
            return false;
        }
        write_property(t, (span){t->at + 1, (size_t)(end - t->at - 1)});
        t->at = end + 1;
    }
    write_text(t, t->class_depth ? "" : "]");
    return true;
}

static bool translate_escape(translation *t) {
    char letter = t->at[1];
    size_t digits = letter ? strspn(t->at + 2, "0123456789abcdefABCDEF") : 0;
    if (letter && strchr("sSdDwWpP", letter)) {
        t->at += 2;
        return translate_set(t, letter);
    }
    if ((letter == 'u' && digits >= 4) || letter == 'v') {
        write_text(t, letter == 'v' ? "\\x{b" : "\\x{");
        t->at += 2;
        copy(t, letter == 'v' ? 0 : 4);
        write_text(t, "}");
        return true;
    }
    if (letter == 'x' && t->at[2] == '{' && strchr(t->at, '}')) {
        copy(t, strcspn(t->at, "}") + 1);
        return true;
    }
    bool is_same = letter == 'x'
                       ? digits > 0 && t->at[2] < '8'
                       : letter && (!isalnum((unsigned char)letter) || strchr("tnrfbBAzZ", letter));
    copy(t, is_same ? 2 : 0);
    return is_same;
}

/* A class inside another adds its members. */
static bool translate_in_class(translation *t) {
    char c = *t->at;
    if (c == '[' && t->class_depth > 0) {
        t->class_depth++;
        return !strchr("^:]", *++t->at);
    }
    t->class_depth += (c == '[') - (c == ']');
    write_bytes(t, t->at++, c != ']' || t->class_depth == 0);
    return c == '[' ? t->at[*t->at == '^'] != ']' : c != '&' || *t->at != '&';
}

static bool translate_next(translation *t) {
    static const char *const groups[] = {"(?:", "(?=", "(?!", "(?<=", "(?<!", "(?>", "(?i:", NULL};
    if (*t->at == '\\') {
        return translate_escape(t);
    }
    if (*t->at == '[' || t->class_depth > 0) {
        return translate_in_class(t);
    }
    bool is_same = *t->at != '(' || (t->at[1] != '?' && t->at[1] != '*');
    for (const char *const *group = groups; !is_same && *group; group++) {
        is_same = strncmp(t->at, *group, strlen(*group)) == 0;
    }
    if (*t->at == '{') { /* to Oniguruma {,2} is a count, and {2}? and {1,2}+ are two of them */
        size_t length = 1 + strspn(t->at + 1, "0123456789,");
        is_same =
            t->at[length] != '}' || (t->at[1] != ',' && t->at[length + 1] != '+' &&
                                     (t->at[length + 1] != '?' || memchr(t->at, ',', length)));
    }
    copy(t, 1);
    return is_same;
}

static tenon_status fail_in_pcre2(int code, const char *pattern, tenon_error *error) {
    if (code == PCRE2_ERROR_NOMEMORY || code == PCRE2_ERROR_HEAP_FAILED) {
        return TEXT_NO_MEMORY(error);
    }
    PCRE2_UCHAR reason[200];
    pcre2_get_error_message(code, reason, sizeof reason);
    printable shown = printable_of(span_of(pattern));
    return TENON_FAIL(error, TENON_UNSUPPORTED, "the tokenizer's pattern %s%sfails: %s", shown.text,
                      *pattern ? " " : "", reason);
}

tenon_status pattern_compile(const char *pattern, bool is_literal, pcre2_code **code,
                             tenon_error *error) {
    enum { LONGEST_TRANSLATION = 1 << 18 };
    translation t = {.at = pattern};
    copy(&t, is_literal ? strlen(pattern) : 0);
    for (const char *start = t.at; *start; start = t.at) {
        if (!translate_next(&t) || t.result.count > LONGEST_TRANSLATION) {
            printable shown = printable_of(span_of(start));
            free(t.result.items);
            return TENON_FAIL(error, TENON_UNSUPPORTED,
                              "the tokenizer's pattern is not supported from '%.40s' on",
                              shown.text);
        }
    }
    int failure = PCRE2_ERROR_NOMEMORY;
    PCRE2_SIZE offset;
    uint32_t options = PCRE2_UTF | (is_literal ? PCRE2_LITERAL : PCRE2_UCP | PCRE2_MULTILINE);
    *code = t.is_short_of_memory
                ? NULL
                : pcre2_compile(t.result.items, t.result.count, options, &failure, &offset, NULL);
    free(t.result.items);
    if (!*code) {
        return fail_in_pcre2(failure, pattern, error);
    }
    (void)pcre2_jit_compile(*code, PCRE2_JIT_COMPLETE); /* without it, matching is only slower */
    return TENON_OK;
}

bool matcher_init(matcher *m) {
    *m = (matcher){pcre2_match_data_create(1, NULL), pcre2_match_context_create(NULL)};
    return m->match && m->limits;
}

void matcher_free(matcher *m) {
    pcre2_match_data_free(m->match);
    pcre2_match_context_free(m->limits);
}

tenon_status matcher_next(matcher *m, const pcre2_code *code, span text, match *found,
                          tenon_error *error) {
    /* Enough to scan the text a few times, but not to backtrack without end. */
    uint64_t steps = 10000000 + 8 * (uint64_t)text.length;
    pcre2_set_match_limit(m->limits, steps < UINT32_MAX ? (uint32_t)steps : UINT32_MAX);
    bool has_previous = found->is_found;
    for (size_t from = found->end;; utf8_next(text, &from)) {
        int result = pcre2_match(code, (PCRE2_SPTR)text.data, text.length, from, PCRE2_NO_UTF_CHECK,
                                 m->match, m->limits);
        if (result == PCRE2_ERROR_JIT_STACKLIMIT) {
            result = pcre2_match(code, (PCRE2_SPTR)text.data, text.length, from,
                                 PCRE2_NO_UTF_CHECK | PCRE2_NO_JIT, m->match, m->limits);
        }
        if (result < 0 && result != PCRE2_ERROR_NOMATCH) {
            return fail_in_pcre2(result, "", error);
        }
        const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(m->match);
        if (result >= 0 && (!has_previous || bounds[1] > found->end)) {
            *found = (match){bounds[0], bounds[1], true};
            return TENON_OK;
        }
        if (result < 0 || from == text.length) {
            *found = (match){text.length, text.length, false};
            return TENON_OK;
        }
    }
}

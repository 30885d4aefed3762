#include "print.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <utf8proc.h>

/* The fewest digits that read back as the same number. */
static void append_real(job *j, builder *to, double number) {
    char text[40];
    int decimals = 0;
    job_step(j, 100);
    while (snprintf(text, sizeof text, "%.*e", decimals, number) && decimals < 16 &&
           strtod(text, NULL) != number) {
        decimals++;
    }
    const char *mark = strchr(text, 'e');
    long exponent = mark ? strtol(mark + 1, NULL, 10) : 0;
    if (mark && exponent >= -4 && exponent < 16) {
        snprintf(text, sizeof text, "%.*f", decimals > exponent ? decimals - (int)exponent : 1,
                 number);
    }
    append_plain(j, to, isnan(number) ? "nan" : text);
}

static void append_scalar(job *j, builder *to, value x) {
    char text[24];
    if (x.kind == VALUE_REAL) {
        append_real(j, to, x.real);
    } else if (x.kind == VALUE_INTEGER) {
        job_step(j, 8);
        snprintf(text, sizeof text, "%" PRId64, x.integer);
        append_plain(j, to, text);
    } else {
        append_plain(j, to, x.kind == VALUE_NONE ? "None" : x.integer ? "True" : "False");
    }
}

/* Writes how a character stands between quotes, or nothing if it stands as it is. */
typedef void escaper(int32_t character, char quote, char text[16]);

static void escape_as_python(int32_t c, char quote, char text[16]) {
    utf8proc_category_t category = utf8proc_category(c);
    if (c == quote || c == '\\' || c == '\n' || c == '\r' || c == '\t') {
        snprintf(text, 16, "\\%c", c == '\n' ? 'n' : c == '\r' ? 'r' : c == '\t' ? 't' : c);
    } else if (c != ' ' && (category == UTF8PROC_CATEGORY_CN || category >= UTF8PROC_CATEGORY_ZS)) {
        snprintf(text, 16,
                 c < 0x100     ? "\\x%02x"
                 : c < 0x10000 ? "\\u%04x"
                               : "\\U%08x",
                 (unsigned)c);
    }
}

static void escape_as_json(int32_t c, char quote, char text[16]) {
    static const char short_ones[] = "\b\f\n\r\t\\";
    const char *found = c < 0x80 ? memchr(short_ones, c, sizeof short_ones - 1) : NULL;
    if (found || c == quote) {
        snprintf(text, 16, "\\%c", found ? "bfnrt\\"[found - short_ones] : quote);
    } else if (c < ' ') {
        snprintf(text, 16, "\\u%04x", (uint16_t)c);
    }
}

static void escape_as_ascii_json(int32_t c, char quote, char text[16]) {
    if (c >= 0x10000) {
        snprintf(text, 16, "\\u%04x\\u%04x", (uint16_t)(0xd7c0 + (c >> 10)),
                 (uint16_t)(0xdc00 + (c & 0x3ff)));
    } else if (c > '~') {
        snprintf(text, 16, "\\u%04x", (uint16_t)c);
    } else {
        escape_as_json(c, quote, text);
    }
}

static void append_between(job *j, builder *to, string text, char quote, escaper *escape) {
    append_character(j, to, quote, false);
    for (size_t at = 0, next = 0; at < text.length; at = next) {
        char escaped[16] = "";
        escape(next_character(text, &next), quote, escaped);
        if (*escaped) {
            job_step(j, 8);
            append_span(j, to, span_of(escaped), is_quoted_at(text, at));
        } else {
            append_string(j, to, substring(text, at, next));
        }
    }
    append_character(j, to, quote, false);
}

static void append_items(job *j, builder *to, const list *items, const list *keys,
                         const char *brackets) {
    job_enter(j);
    append_character(j, to, brackets[0], false);
    for (size_t i = 0; i < items->count; i++) {
        append_plain(j, to, i ? ", " : "");
        if (keys) {
            append_repr(j, to, keys->items[i]);
            append_plain(j, to, ": ");
        }
        append_repr(j, to, items->items[i]);
    }
    append_plain(j, to, brackets + 1);
    job_leave(j);
}

void append_repr(job *j, builder *to, value x) {
    if (x.kind == VALUE_STRING && !x.is_markup) {
        string text = *x.string;
        bool is_double =
            memchr(text.data, '\'', text.length) && !memchr(text.data, '"', text.length);
        append_between(j, to, text, is_double ? '"' : '\'', escape_as_python);
    } else if (x.kind == VALUE_UNDEFINED) {
        append_plain(j, to, "Undefined");
    } else if (x.kind == VALUE_NONE || is_number(x)) {
        append_scalar(j, to, x);
    } else if (x.kind == VALUE_LIST || x.kind == VALUE_TUPLE) {
        append_items(j, to, x.list, NULL,
                     x.kind == VALUE_LIST ? "[]"
                     : x.list->count == 1 ? "(,)"
                                          : "()");
    } else if (x.kind == VALUE_DICT) {
        append_items(j, to, &x.dict->values, &x.dict->keys, "{}");
    } else {
        UNSUPPORTED(j, "printing a %s", x.is_markup ? "safe string in a list" : type_name(x));
    }
}

void append_value(job *j, builder *to, value x) {
    if (x.kind == VALUE_STRING) {
        append_string(j, to, *x.string);
    } else if (x.kind != VALUE_UNDEFINED) {
        append_repr(j, to, x);
    }
}

string to_string(job *j, value x) {
    if (x.kind == VALUE_STRING) {
        return *x.string;
    }
    builder text = {0};
    append_value(j, &text, x);
    return built(&text);
}

static void break_line(job *j, builder *to, const json_style *style, uint32_t level) {
    append_plain(j, to, style->is_indented ? "\n" : "");
    for (uint32_t i = 0; style->is_indented && i < level; i++) {
        append_string(j, to, style->indent);
    }
}

static void append_json_scalar(job *j, builder *to, value x, const json_style *style) {
    if (x.kind == VALUE_STRING) {
        append_between(j, to, *x.string, '"',
                       style->is_ascii ? escape_as_ascii_json : escape_as_json);
    } else if (x.kind == VALUE_NONE || x.kind == VALUE_BOOLEAN) {
        append_plain(j, to, x.kind == VALUE_NONE ? "null" : x.integer ? "true" : "false");
    } else if (x.kind == VALUE_REAL && !isfinite(x.real)) {
        append_plain(j, to, isnan(x.real) ? "NaN" : x.real < 0 ? "-Infinity" : "Infinity");
    } else if (is_number(x)) {
        append_scalar(j, to, x);
    } else {
        RAISE(j, "%s has no form in JSON", type_name(defined(j, x)));
    }
}

static void append_json_at(job *j, builder *to, value x, const json_style *style, uint32_t level) {
    bool is_object = x.kind == VALUE_DICT;
    if (!is_object && x.kind != VALUE_LIST && x.kind != VALUE_TUPLE) {
        append_json_scalar(j, to, x, style);
        return;
    }
    list items = is_object ? x.dict->values : *x.list, keys = items_of(j, x);
    if (is_object && style->sorts_keys) {
        items = sorted_by(j, items, keys, false);
        keys = sorted_by(j, keys, keys, false);
    }
    job_enter(j);
    append_plain(j, to, is_object ? "{" : "[");
    for (size_t i = 0; i < items.count; i++) {
        append_string(j, to,
                      substring(style->item_separator, 0, i ? style->item_separator.length : 0));
        break_line(j, to, style, level + 1);
        if (is_object) {
            const char *quote = keys.items[i].kind == VALUE_STRING ? "" : "\"";
            append_plain(j, to, quote);
            append_json_scalar(j, to, keys.items[i], style);
            append_plain(j, to, quote);
            append_string(j, to, style->key_separator);
        }
        append_json_at(j, to, items.items[i], style, level + 1);
    }
    if (items.count > 0) {
        break_line(j, to, style, level);
    }
    append_plain(j, to, is_object ? "}" : "]");
    job_leave(j);
}

void append_json(job *j, builder *to, value x, const json_style *style) {
    append_json_at(j, to, x, style, 0);
}

/* Jinja's filters of strings, numbers and single values. */
#include "builtins.h"
#include "operators.h"
#include "print.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

static value as_text(const call *c) {
    return c->self.kind == VALUE_STRING ? c->self
                                        : string_value(c->job, to_string(c->job, c->self));
}

static value by_method(const call *c, const char *name) {
    return call_builtin(c->job, find_builtin(string_methods, span_of(name)), as_text(c), c->all);
}

static value trimmed(const call *c) {
    return by_method(c, "strip");
}

static value cased(const call *c) {
    return string_value(c->job,
                        change_case(c->job, to_string(c->job, c->self), (letter_case)c->variant));
}

static value replaced(const call *c) {
    job *j = c->job;
    int64_t count = is_given(c->given[2]) ? as_integer(j, c->given[2]) : -1;
    return string_value(j, replace(j, to_string(j, c->self), to_string(j, c->given[0]),
                                   to_string(j, c->given[1]), count));
}

static value marked_safe(const call *c) {
    value result = as_text(c);
    if (c->variant && !result.is_markup) {
        builder text = {0};
        append_escaped(c->job, &text, *result.string);
        result = string_value(c->job, built(&text));
    }
    result.is_markup = true;
    return result;
}

static value formatted(const call *c) {
    if (c->all.keywords) {
        UNSUPPORTED(c->job, "'%s' with keywords", "format");
    }
    return operate(c->job, OP_REMAINDER, as_text(c),
                   list_value(c->job, VALUE_TUPLE, c->all.positional));
}

/* A string, or so many spaces. */
static string indentation(job *j, value width) {
    builder spaces = {0};
    append_spaces(j, &spaces, width.kind == VALUE_STRING ? 0 : as_integer(j, width));
    return width.kind == VALUE_STRING ? *width.string : built(&spaces);
}

static value indented(const call *c) {
    job *j = c->job;
    string indent = indentation(j, c->given[0].kind ? c->given[0] : integer_value(4));
    string text = concatenate(j, as_string(j, c->self), string_of(span_of("\n")));
    builder result = {0};
    for (size_t at = 0, next; at < text.length; at = next) {
        size_t end = line_end(text, at, &next);
        append_plain(j, &result, at ? "\n" : "");
        if (at ? end > at || is_true(c->given[2]) : is_true(c->given[1])) {
            append_string(j, &result, indent);
        }
        append_string(j, &result, substring(text, at, end));
    }
    return string_value(j, built(&result));
}

static value to_json(const call *c) {
    job *j = c->job;
    json_style style = {is_true(c->given[0]), is_true(c->given[3]), is_given(c->given[1]),
                        .key_separator = string_of(span_of(": "))};
    style.indent = style.is_indented ? indentation(j, c->given[1]) : style.indent;
    style.item_separator = string_of(span_of(style.is_indented ? "," : ", "));
    if (is_given(c->given[2])) {
        list separators = items_of(j, c->given[2]);
        if (separators.count != 2) {
            RAISE(j, "'tojson' takes two separators");
        }
        style.item_separator = as_string(j, separators.items[0]);
        style.key_separator = as_string(j, separators.items[1]);
    }
    builder text = {0};
    append_json(j, &text, c->self, &style);
    return string_value(j, built(&text));
}

static value or_default(const call *c) {
    if (c->self.kind != VALUE_UNDEFINED && (is_true(c->self) || !is_true(c->given[1]))) {
        return c->self;
    }
    return c->given[0].kind ? c->given[0] : string_value(c->job, string_of(span_of("")));
}

static value length(const call *c) {
    return integer_value((int64_t)length_of(c->job, c->self));
}

/* A C string for strtod, without the underscores that may stand between digits. */
static const char *numeral(job *j, string text) {
    text = strip(j, text, NULL, STRIP_BOTH);
    char *copy = JOB_NEW(j, char, text.length + 1), *end = copy;
    job_step(j, 20 + text.length);
    for (size_t i = 0; i < text.length; i++) {
        bool is_between = i > 0 && i + 1 < text.length && strchr("0123456789", text.data[i - 1]) &&
                          strchr("0123456789", text.data[i + 1]);
        if (text.data[i] != '_' || !is_between) {
            *end++ = text.data[i] ? text.data[i] : '?';
        }
    }
    *end = '\0';
    return copy;
}

/* Absent if it is no number. */
static value parse_real(job *j, value x) {
    if (x.kind != VALUE_STRING) {
        return is_number(defined(j, x)) ? real_value(as_real(j, x)) : (value){0};
    }
    const char *text = numeral(j, *x.string);
    char *end;
    double number = strtod(text, &end);
    return *text && !*end && !strpbrk(text, "xX(") ? real_value(number) : (value){0};
}

static value to_real(const call *c) {
    value number = parse_real(c->job, c->self);
    return number.kind ? number : c->given[0].kind ? c->given[0] : real_value(0);
}

static value to_integer(const call *c) {
    job *j = c->job;
    int64_t base = c->given[1].kind ? as_integer(j, c->given[1]) : 10;
    if (c->self.kind == VALUE_STRING && base >= 2 && base <= 36) {
        const char *text = numeral(j, *c->self.string);
        char *end;
        errno = 0;
        int64_t number = strtoll(text, &end, (int)base);
        if (*text && !*end && errno == 0) {
            return integer_value(number);
        }
    }
    value number = is_whole(c->self) ? c->self : parse_real(j, c->self);
    if (number.kind == VALUE_ABSENT || !isfinite(as_real(j, number))) {
        return c->given[0].kind ? c->given[0] : integer_value(0);
    }
    if (!is_whole(number) && fabs(number.real) >= 0x1p63) {
        UNSUPPORTED(j, "an integer of over %d bits", 64);
    }
    return integer_value(is_whole(number) ? number.integer : (int64_t)number.real);
}

static value absolute(const call *c) {
    bool is_negative = signbit(as_real(c->job, c->self));
    return operate(c->job, OP_MULTIPLY, c->self, integer_value(is_negative ? -1 : 1));
}

static value rounded(const call *c) {
    double number = as_real(c->job, c->self);
    int64_t places = c->given[0].kind ? as_integer(c->job, c->given[0]) : 0;
    if (places < 0 || places > 20) {
        UNSUPPORTED(c->job, "rounding to %lld places", (long long)places);
    }
    if (is_text(c->given[1], "ceil") || is_text(c->given[1], "floor")) {
        double scale = pow(10, (double)places);
        return real_value(
            (is_text(c->given[1], "ceil") ? ceil(number * scale) : floor(number * scale)) / scale +
            0.0);
    }
    char text[340];
    job_step(c->job, 100);
    snprintf(text, sizeof text, "%.*f", (int)places, number);
    return is_whole(c->self) ? integer_value(c->self.integer) : real_value(strtod(text, NULL));
}

const builtin value_filters[] = {
    {"abs", absolute, "", 0},
    {"capitalize", cased, "", CASE_CAPITALIZED},
    {"count", length, "", 0},
    {"d", or_default, "?default_value ?boolean", 0},
    {"default", or_default, "?default_value ?boolean", 0},
    {"e", marked_safe, "", true},
    {"escape", marked_safe, "", true},
    {"float", to_real, "?default", 0},
    {"format", formatted, "*", 0},
    {"indent", indented, "?width ?first ?blank", 0},
    {"int", to_integer, "?default ?base", 0},
    {"length", length, "", 0},
    {"lower", cased, "", CASE_LOWER},
    {"replace", replaced, "old new ?count", 0},
    {"round", rounded, "?precision ?method", 0},
    {"safe", marked_safe, "", false},
    {"string", as_text, "", 0},
    {"title", cased, "", CASE_WORDS},
    {"tojson", to_json, "?ensure_ascii ?indent ?separators ?sort_keys", 0},
    {"trim", trimmed, "?chars", 0},
    {"upper", cased, "", CASE_UPPER},
    {0},
};

/* Python's two ways of putting values into a string. */
#include "print.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

typedef struct field_style {
    bool is_left, has_zeros, has_plus;
    int width, precision; /* a precision of -1 is none */
    char conversion;      /* 0 for none */
} field_style;

static char peek(string text, size_t at) {
    return at < text.length ? text.data[at] : '\0';
}

static int read_count(job *j, string text, size_t *at) {
    int count = 0;
    for (; isdigit((unsigned char)peek(text, *at)); ++*at) {
        count = 10 * count + text.data[*at] - '0';
        if (count > 99) {
            UNSUPPORTED(j, "a format with a number over %d", 99);
        }
    }
    return count;
}

/* `left` is the flag that aligns left. */
static field_style read_style(job *j, string text, size_t *at, char left) {
    field_style style = {.precision = -1};
    for (char flag; (flag = peek(text, *at)) == left || flag == '0' || flag == '+'; ++*at) {
        style.is_left |= flag == left;
        style.has_zeros |= flag == '0';
        style.has_plus |= flag == '+';
    }
    style.width = read_count(j, text, at);
    if (peek(text, *at) == '.') {
        ++*at;
        style.precision = read_count(j, text, at);
    }
    style.conversion = peek(text, *at);
    *at += *at < text.length;
    return style;
}

static void append_number(job *j, builder *to, value x, field_style style) {
    char digits[420];
    bool is_negative;
    job_step(j, 100);
    if (strchr("dixX", style.conversion)) {
        int64_t whole =
            x.kind == VALUE_REAL && fabs(x.real) < 0x1p63 ? (int64_t)x.real : as_integer(j, x);
        is_negative = whole < 0;
        snprintf(digits, sizeof digits,
                 style.conversion == 'x'   ? "%.*" PRIx64
                 : style.conversion == 'X' ? "%.*" PRIX64
                                           : "%.*" PRIu64,
                 style.precision > 0 ? style.precision : 1,
                 is_negative ? -(uint64_t)whole : (uint64_t)whole);
    } else {
        is_negative = signbit(as_real(j, x));
        snprintf(digits, sizeof digits,
                 style.conversion == 'f'   ? "%.*f"
                 : style.conversion == 'e' ? "%.*e"
                                           : "%.*g",
                 style.precision, fabs(as_real(j, x)));
    }
    const char *sign = is_negative ? "-" : style.has_plus ? "+" : "";
    int padding = style.width - (int)(strlen(sign) + strlen(digits));
    append_spaces(j, to, style.is_left || style.has_zeros ? 0 : padding);
    append_plain(j, to, sign);
    for (int i = 0; style.has_zeros && !style.is_left && i < padding; i++) {
        append_plain(j, to, "0");
    }
    append_plain(j, to, digits);
    append_spaces(j, to, style.is_left ? padding : 0);
}

static void append_field(job *j, builder *to, value x, field_style style) {
    if (style.conversion && strchr("dixXfeg", style.conversion)) {
        append_number(j, to, x, style);
        return;
    }
    if (style.conversion != 's' && style.conversion != 'r') {
        printable shown = printable_of((span){&style.conversion, 1});
        UNSUPPORTED(j, "the format '%s'", shown.text);
    }
    builder repr = {0};
    if (style.conversion == 'r') {
        append_repr(j, &repr, x);
    }
    string text = style.conversion == 'r' ? built(&repr) : to_string(j, x);
    if (style.precision >= 0) {
        text = substring(text, 0, character_offset(j, text, (uint64_t)style.precision));
    }
    int64_t padding = style.width ? style.width - (int64_t)count_characters(j, text) : 0;
    append_spaces(j, to, style.is_left ? 0 : padding);
    append_string(j, to, text);
    append_spaces(j, to, style.is_left ? padding : 0);
}

static value argument_at(job *j, list arguments, size_t index) {
    if (index >= arguments.count) {
        RAISE(j, "a format has too few arguments");
    }
    return arguments.items[index];
}

string percent_format(job *j, string format, value arguments) {
    list items = arguments.kind == VALUE_TUPLE ? *arguments.list : (list){&arguments, .count = 1};
    builder result = {0};
    size_t used = 0;
    for (size_t at = 0; at < format.length;) {
        bool is_doubled = format.data[at] == '%' && peek(format, at + 1) == '%';
        if (format.data[at] != '%' || is_doubled) {
            append_string(j, &result, substring(format, at, at + 1));
            at += 1 + is_doubled;
        } else {
            at++;
            field_style style = read_style(j, format, &at, '-');
            append_field(j, &result, argument_at(j, items, used++), style);
        }
    }
    if (used < items.count && arguments.kind != VALUE_DICT && arguments.kind != VALUE_LIST) {
        RAISE(j, "a format has too many arguments");
    }
    return built(&result);
}

static value named_argument(job *j, string name, list arguments, const dict *keywords,
                            size_t *used) {
    size_t end = 0;
    size_t index = name.length ? (size_t)read_count(j, name, &end) : (*used)++;
    if (end == name.length) {
        return argument_at(j, arguments, index);
    }
    const value *found = keywords ? dict_find(j, keywords, string_value(j, name)) : NULL;
    if (!found) {
        printable shown = printable_of(string_span(name));
        UNSUPPORTED(j, "the field '%s', which names no argument,", shown.text);
    }
    return *found;
}

static void append_braced(job *j, builder *to, value x, string specification) {
    size_t end = peek(specification, 0) == '>';
    bool is_right = end;
    field_style style = read_style(j, specification, &end, '<');
    if (end < specification.length || (!style.conversion && specification.length &&
                                       x.kind != VALUE_STRING && x.kind != VALUE_INTEGER)) {
        printable shown = printable_of(string_span(specification));
        UNSUPPORTED(j, "the format '%s'", shown.text);
    }
    style.conversion = style.conversion ? style.conversion : x.kind == VALUE_INTEGER ? 'd' : 's';
    style.is_left |= style.conversion == 's' && !is_right;
    append_field(j, to, x, style);
}

string brace_format(job *j, string format, list arguments, const dict *keywords) {
    builder result = {0};
    size_t used = 0;
    for (size_t at = 0; at < format.length;) {
        char c = format.data[at];
        bool is_brace = c == '{' || c == '}';
        if (!is_brace || peek(format, at + 1) == c) {
            append_string(j, &result, substring(format, at, at + 1));
            at += 1 + is_brace;
            continue;
        }
        size_t end = find_first(j, format, string_of(span_of("}")), at);
        if (c == '}' || end == NOT_FOUND) {
            RAISE(j, "a format has a single '%c'", c);
        }
        string field = substring(format, at + 1, end);
        size_t colon = find_first(j, field, string_of(span_of(":")), 0);
        bool is_bare = colon == NOT_FOUND;
        value x = named_argument(j, is_bare ? field : substring(field, 0, colon), arguments,
                                 keywords, &used);
        append_braced(j, &result, x,
                      substring(field, is_bare ? field.length : colon + 1, field.length));
        at = end + 1;
    }
    return built(&result);
}

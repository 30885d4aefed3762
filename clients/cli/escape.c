/* Makes untrusted text safe for a terminal, for DOT and for JSON. */
#include "cli.h"

#include <stdlib.h>

/* The length of the well-formed UTF-8 character that starts `text`, or 0. */
static size_t decode(const char *text, size_t length, uint32_t *code) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)text[0];
    size_t bytes = lead < 0x80 ? 1 : lead < 0xc0 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (bytes == 0 || bytes > length || lead > 0xf4) {
        return 0;
    }
    *code = bytes == 1 ? lead : lead & (0x7fu >> bytes);
    for (size_t i = 1; i < bytes; i++) {
        if (((uint8_t)text[i] & 0xc0) != 0x80) {
            return 0;
        }
        *code = *code << 6 | ((uint8_t)text[i] & 0x3f);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[bytes] || *code > 0x10ffff || is_surrogate ? 0 : bytes;
}

/* C0 and C1 controls, line separators, and the marks that reorder the text around them. */
static bool is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

typedef enum { ONE_LINE, QUOTED, PROSE, DOT } style;

static void print(FILE *out, const char *text, size_t length, style how) {
    const char *backslash = how == DOT ? "\\\\" : "\\";
    for (size_t at = 0; at < length;) {
        uint32_t code = 0;
        size_t bytes = decode(text + at, length - at, &code);
        char first = text[at];
        bool is_layout = first == '\n' || first == '\t';
        if ((how == DOT || how == QUOTED) && (first == '"' || first == '\\')) {
            fprintf(out, "\\%c", first);
        } else if (how == DOT && first == '&') { /* Graphviz reads entities such as &#27; */
            fputs("&amp;", out);
        } else if (bytes && (!is_control(code) || (how == PROSE && is_layout))) {
            fwrite(text + at, 1, bytes, out);
        } else if (is_layout || first == '\r') {
            fprintf(out, "%s%c", backslash, first == '\n' ? 'n' : first == '\t' ? 't' : 'r');
        } else if (bytes > 1) {
            fprintf(out, "%su%04x", backslash, code);
        } else {
            fprintf(out, "%sx%02x", backslash, (uint8_t)first);
        }
        at += bytes ? bytes : 1;
    }
}

void cli_print_escaped(FILE *out, const char *text, size_t length) {
    print(out, text, length, ONE_LINE);
}

void cli_print_name(const char *name, int width) {
    size_t length = strlen(name);
    print(stdout, name, length, ONE_LINE);
    printf("%*s", length < (size_t)width ? width - (int)length : 0, "");
}

void cli_print_quoted(FILE *out, const char *text, size_t length) {
    fputc('"', out);
    print(out, text, length, QUOTED);
    fputc('"', out);
}

void cli_print_prose(FILE *out, const char *text, size_t length) {
    print(out, text, length, PROSE);
}

void cli_print_dot(FILE *out, const char *text) {
    print(out, text, strlen(text), DOT);
}

json_t *cli_json_string(const char *text, size_t length) {
    static const char replacement[] = {'\xef', '\xbf', '\xbd'};
    char *clean = calloc(length + 1, sizeof replacement);
    if (!clean) {
        return NULL;
    }
    size_t used = 0;
    for (size_t at = 0; at < length;) {
        uint32_t code;
        size_t bytes = decode(text + at, length - at, &code);
        size_t written = bytes ? bytes : sizeof replacement;
        memcpy(clean + used, bytes ? text + at : replacement, written);
        used += written;
        at += bytes ? bytes : 1;
    }
    json_t *string = json_stringn_nocheck(clean, used);
    free(clean);
    return string;
}

json_t *cli_json_text(const char *text) {
    return text ? cli_json_string(text, strlen(text)) : json_null();
}

/* Jansson leaves DEL as it is, and it can only be inside a string. */
static int write_json(const char *text, size_t length, void *out) {
    for (const char *end = text + length; text < end; text++) {
        if ((*text == 0x7f ? fputs("\\u007f", out) : putc(*text, out)) == EOF) {
            return -1;
        }
    }
    return 0;
}

bool cli_dump_json(json_t *value, size_t flags) {
    flags |= JSON_ENCODE_ANY | JSON_ENSURE_ASCII;
    bool dumped = value && json_dump_callback(value, write_json, stdout, flags) == 0;
    json_decref(value);
    return dumped;
}

int cli_print_json(json_t *value) {
    if (!cli_dump_json(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) && !ferror(stdout)) {
        return cli_fail("out of memory for the JSON output");
    }
    putchar('\n');
    return CLI_OK;
}

void cli_json_append(json_t **array, json_t *item) {
    if (json_array_append_new(*array, item) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}

/* Makes untrusted text safe for a terminal, for DOT and for JSON. */
#include "../check/escaping.h"
#include "cli.h"

#include <stdlib.h>
#include <unistd.h>

void cli_print_escaped(FILE *out, const char *text, size_t length) {
    print_escaped(out, text, length, ONE_LINE);
}

void cli_print_name(const char *name, int width) {
    size_t length = strlen(name);
    print_escaped(stdout, name, length, ONE_LINE);
    printf("%*s", length < (size_t)width ? width - (int)length : 0, "");
}

void cli_print_text(const char *text, size_t length) {
    if (isatty(STDOUT_FILENO)) {
        cli_print_prose(stdout, text, length);
    } else {
        fwrite(text, 1, length, stdout);
    }
}

void cli_print_quoted(FILE *out, const char *text, size_t length) {
    fputc('"', out);
    print_escaped(out, text, length, QUOTED);
    fputc('"', out);
}

void cli_print_prose(FILE *out, const char *text, size_t length) {
    print_escaped(out, text, length, PROSE);
}

void cli_print_dot(FILE *out, const char *text) {
    print_escaped(out, text, strlen(text), DOT);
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
        size_t bytes = decode_character(text + at, length - at, &code);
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

#include "escaping.h"

#include <stdbool.h>
#include <string.h>

size_t decode_character(const char *text, size_t length, uint32_t *code) {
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

enum { LONGEST_ESCAPE = 16 };

/* Of the first character; gives how many bytes that has. */
static size_t escape_first(char to[LONGEST_ESCAPE], const char *text, size_t length,
                           escape_style how) {
    const char *backslash = how == DOT ? "\\\\" : "\\";
    uint32_t code = 0;
    size_t bytes = decode_character(text, length, &code);
    const char first = *text;
    bool is_layout = first == '\n' || first == '\t';
    if ((how == DOT || how == QUOTED) && (first == '"' || first == '\\')) {
        snprintf(to, LONGEST_ESCAPE, "\\%c", first);
    } else if (how == DOT && first == '&') { /* Graphviz reads entities such as &#27; */
        snprintf(to, LONGEST_ESCAPE, "&amp;");
    } else if (bytes && (!is_control(code) || (how == PROSE && is_layout))) {
        memcpy(to, text, bytes);
        to[bytes] = '\0';
    } else if (is_layout || first == '\r') {
        snprintf(to, LONGEST_ESCAPE, "%s%c", backslash,
                 first == '\n'   ? 'n'
                 : first == '\t' ? 't'
                                 : 'r');
    } else if (bytes > 1) {
        snprintf(to, LONGEST_ESCAPE, "%su%04x", backslash, code);
    } else {
        snprintf(to, LONGEST_ESCAPE, "%sx%02x", backslash, (uint8_t)first);
    }
    return bytes ? bytes : 1;
}

void print_escaped(FILE *out, const char *text, size_t length, escape_style how) {
    char piece[LONGEST_ESCAPE];
    for (size_t at = 0; at < length;) {
        at += escape_first(piece, text + at, length - at, how);
        fputs(piece, out);
    }
}

void copy_escaped(char *to, size_t room, const char *text) {
    *to = '\0';
    for (size_t at = 0, used = 0, length = strlen(text);
         at < length && used + LONGEST_ESCAPE <= room; used += strlen(to + used)) {
        at += escape_first(to + used, text + at, length - at, ONE_LINE);
    }
}

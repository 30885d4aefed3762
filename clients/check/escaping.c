#include "escaping.h"

#include <stdbool.h>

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

void print_escaped(FILE *out, const char *text, size_t length, escape_style how) {
    const char *backslash = how == DOT ? "\\\\" : "\\";
    for (size_t at = 0; at < length;) {
        uint32_t code = 0;
        size_t bytes = decode_character(text + at, length - at, &code);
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

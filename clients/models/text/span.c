#include "span.h"

#include <stdint.h>
#include <stdio.h>

bool span_is_one_of(span text, const char *const *list) {
    while (*list && !span_equals(text, span_of(*list))) {
        list++;
    }
    return *list != NULL;
}

span span_trim(span text) {
    static const char *const spaces[] = {
        " ",      "\t",     "\n",     "\v",       "\f",     "\r",     "\x1c",   "\x1d",
        "\x1e",   "\x1f",   "\u00a0", "\xc2\x85", "\u1680", "\u2000", "\u2001", "\u2002",
        "\u2003", "\u2004", "\u2005", "\u2006",   "\u2007", "\u2008", "\u2009", "\u200a",
        "\u2028", "\u2029", "\u202f", "\u205f",   "\u3000"};
    size_t before;
    do {
        before = text.length;
        for (size_t i = 0; i < sizeof spaces / sizeof *spaces; i++) {
            if (span_starts_with(text, spaces[i])) {
                text = span_from(text, strlen(spaces[i]));
            }
            if (span_ends_with(text, spaces[i])) {
                text.length -= strlen(spaces[i]);
            }
        }
    } while (text.length < before);
    return text;
}

int utf8_length(span text) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    uint8_t lead = bytes[0];
    if (lead < 0x80) {
        return 1;
    }
    if (lead < 0xc2 || lead > 0xf4) {
        return UTF8_INVALID;
    }
    int length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    /* The second byte's range rules out overlong forms, surrogates and all past U+10FFFF. */
    uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint8_t high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    for (int i = 1; i < length; i++, low = 0x80, high = 0xbf) {
        if ((size_t)i == text.length) {
            return UTF8_CUT;
        }
        if (bytes[i] < low || bytes[i] > high) {
            return UTF8_INVALID;
        }
    }
    return length;
}

size_t utf8_run_length(span text, bool valid) {
    size_t at = 0;
    while (at < text.length) {
        int width = utf8_length(span_from(text, at));
        if ((width > 0) != valid) {
            break;
        }
        at += valid ? (size_t)width : 1;
    }
    return at;
}

printable printable_of(span name) {
    printable result = {{0}};
    size_t used = 0;
    for (size_t i = 0; i < name.length; i++) {
        if (used + sizeof "\\xff..." > sizeof result.text) {
            memcpy(result.text + used, "...", sizeof "...");
            break;
        }
        uint8_t byte = (uint8_t)name.data[i];
        if (byte >= ' ' && byte <= '~') {
            result.text[used++] = (char)byte;
        } else {
            used += (size_t)snprintf(result.text + used, sizeof "\\xff", "\\x%02x", byte);
        }
    }
    return result;
}

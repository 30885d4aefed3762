#include "span.h"

#include <stdio.h>

bool span_is_one_of(span text, const char *const *list) {
    while (*list && !span_equals(text, span_of(*list))) {
        list++;
    }
    return *list != NULL;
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

int32_t utf8_decode(span text, size_t *at) {
    int length = utf8_length(span_from(text, *at));
    int32_t character = (uint8_t)text.data[(*at)++] & (length > 1 ? 0x7f >> length : 0x7f);
    for (int i = 1; i < length; i++) {
        character = character << 6 | (text.data[(*at)++] & 0x3f);
    }
    return length > 0 ? character : STRAY_BYTE;
}

size_t utf8_previous(span text, size_t at) {
    for (size_t length = 2; length <= 4 && length <= at; length++) {
        if (utf8_length((span){text.data + at - length, length}) == (int)length) {
            return at - length;
        }
    }
    return at - 1;
}

size_t utf8_run_length(span text, bool valid) {
    size_t at = 0;
    while (at < text.length) {
        int width = text.data[at] & 0x80 ? utf8_length(span_from(text, at)) : 1;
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

/* Borrowed bytes with a length, and UTF-8 within them. */
#ifndef MODELS_TEXT_SPAN_H
#define MODELS_TEXT_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct span {
    const char *data;
    size_t length;
} span;

static inline span span_of(const char *string) {
    return (span){string, strlen(string)};
}

static inline span span_before(span text, size_t at) {
    return (span){text.data, at};
}

static inline span span_from(span text, size_t at) {
    return (span){text.data + at, text.length - at};
}

static inline bool span_equals(span a, span b) {
    return a.length == b.length && memcmp(a.data, b.data, a.length) == 0;
}

static inline bool span_starts_with(span text, const char *prefix) {
    size_t length = strlen(prefix);
    return text.length >= length && memcmp(text.data, prefix, length) == 0;
}

static inline bool span_ends_with(span text, const char *suffix) {
    size_t length = strlen(suffix);
    return text.length >= length && memcmp(text.data + text.length - length, suffix, length) == 0;
}

/* `list` ends with null. */
bool span_is_one_of(span text, const char *const *list);

enum { UTF8_INVALID = 0, UTF8_CUT = -1 };
/* The bytes in the character that starts `text`, which is not empty; UTF8_CUT if the text ends
 * inside it. */
int utf8_length(span text);
/* Reads the character at `*at`, which is inside the text, and steps past it. */
enum { STRAY_BYTE = 0xfffd };
int32_t utf8_decode(span text, size_t *at);
static inline int32_t utf8_next(span text, size_t *at) {
    return text.data[*at] & 0x80 ? utf8_decode(text, at) : text.data[(*at)++];
}
/* Where the character or stray byte before `at` starts. */
size_t utf8_previous(span text, size_t at);
/* The bytes in the leading run of valid characters, or else of bytes that start none. */
size_t utf8_run_length(span text, bool valid);

/* A name from a file, shortened and escaped so that it is safe in a one-line message. */
typedef struct printable {
    char text[200];
} printable;
printable printable_of(span name);

#endif

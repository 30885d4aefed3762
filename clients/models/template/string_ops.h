/* A template's strings: UTF-8, in which a stray byte counts as a character. Each byte remembers
 * whether it is quoted. Offsets are in bytes. */
#ifndef MODELS_TEMPLATE_STRING_OPS_H
#define MODELS_TEMPLATE_STRING_OPS_H

#include "job.h"
#include "text/span.h"

/* Bytes are only ever added, so the strings that were taken from it stay as they are. */
typedef struct builder {
    char *data;
    uint8_t *is_quoted;
    size_t length, capacity;
} builder;

typedef struct string {
    const char *data;
    const uint8_t *is_quoted; /* null if no byte is */
    size_t length;
    builder *maker; /* may be null. If the string ends where this does, it can grow in place */
} string;

static inline string string_of(span text) {
    return (string){text.data, NULL, text.length, NULL};
}

static inline span string_span(string text) {
    return (span){text.data, text.length};
}

static inline string substring(string text, size_t start, size_t end) {
    return (string){text.data + start, text.is_quoted ? text.is_quoted + start : NULL, end - start,
                    NULL};
}

static inline bool is_quoted_at(string text, size_t at) {
    return text.is_quoted && text.is_quoted[at];
}

void append_span(job *j, builder *to, span text, bool is_quoted);
void append_string(job *j, builder *to, string text);
void append_character(job *j, builder *to, int32_t character, bool is_quoted);
void append_spaces(job *j, builder *to, int64_t count);
static inline void append_plain(job *j, builder *to, const char *text) {
    append_span(j, to, span_of(text), false);
}
/* With the five characters that HTML reserves as entities. */
void append_escaped(job *j, builder *to, string text);
string built(const builder *from);
/* Adding to one string again and again takes linear time and memory. */
string concatenate(job *j, string first, string second);

/* Reads the character at `*at` and steps past it. A stray byte gives U+FFFD. */
int32_t next_character(string text, size_t *at);
/* Where the character before `at` starts. */
size_t previous_start(string text, size_t at);
size_t count_characters(job *j, string text);
/* Where a character starts; the length if there are not so many. */
size_t character_offset(job *j, string text, uint64_t index);
/* As Python's str.isspace. */
bool is_python_space(int32_t character);

#define NOT_FOUND SIZE_MAX
size_t find_first(job *j, string text, string part, size_t from);
/* The last that ends by `end`. */
size_t find_last(job *j, string text, string part, size_t end);

enum { STRIP_START = 1, STRIP_END = 2, STRIP_BOTH = 3 };
/* Null `characters` means white space. */
string strip(job *j, string text, const string *characters, int sides);
/* A negative `count` replaces all. */
string replace(job *j, string text, string old, string new, int64_t count);
/* The end of the line that starts at `at`, by Python's line breaks; `*next` starts the next. */
size_t line_end(string text, size_t at, size_t *next);

typedef enum { CASE_LOWER, CASE_UPPER, CASE_CAPITALIZED, CASE_TITLE, CASE_WORDS } letter_case;
/* CASE_TITLE is Python's str.title, and CASE_WORDS Jinja's filter of that name. */
string change_case(job *j, string text, letter_case wanted);

#endif

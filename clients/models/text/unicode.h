/* Characters, classified and normalized as `tokenizers` does it. Its patterns know Unicode 16, its
 * normal forms and StripAccents Unicode 9, and its BERT steps and Punctuation Unicode 8. */
#ifndef MODELS_TEXT_UNICODE_H
#define MODELS_TEXT_UNICODE_H

#include "array.h"
#include "span.h"

typedef struct character_range {
    int32_t first, last;
} character_range;

typedef struct range_set {
    const character_range *ranges; /* ascending */
    size_t count;
} range_set;

typedef struct category_ranges {
    const char *name; /* "Lu", or "P" for all punctuation */
    range_set set;
} category_ranges;

/* unicode_tables.c */

/* What Unicode 15 and 16 added, which PCRE2 and utf8proc may not know. A null name ends it. */
extern const category_ranges recent_characters[];
/* These hold every mark, punctuation, format or decomposable character that those versions lack,
 * and no such character that they have. */
extern const range_set after_unicode_8, after_unicode_9;

/* unicode.c */

bool is_white_space(int32_t character);
bool is_word_character(int32_t character);

enum { FORM_COMPOSED = 1, FORM_COMPATIBLE = 2 };
/* These append to an array of bytes, and give false if memory is short. Stray bytes are kept. */
bool append_normal_form(array *to, span text, int form);
bool append_lowercase(array *to, span text);

/* Byte-level vocabularies spell each byte as one visible character. */
bool append_spelled_bytes(array *to, span text);
/* The byte that a character spells, or -1. */
int byte_spelled_by(int32_t character);

#endif

/* Lists of names that are written as one string, with spaces between them. */
#ifndef MODELS_SUPPORT_WORDS_H
#define MODELS_SUPPORT_WORDS_H

#include <stdbool.h>
#include <tenon/base.h>

typedef struct word {
    char text[96];
} word;

/* Takes the first off the list, which may be null. False, and an empty word, at its end. */
static inline bool next_word(const char **list, word *next) {
    const char *at = *list ? *list + strspn(*list, " ") : "";
    size_t length = strcspn(at, " ");
    snprintf(next->text, sizeof next->text, "%.*s", (int)length, at);
    *list = at + length;
    return length > 0;
}

#endif

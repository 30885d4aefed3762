/* A set of strings to find in text, leftmost first and then longest, in time linear in the text.
 * It is an Aho-Corasick automaton of the reversed strings: read backwards, a text gives the longest
 * that starts at each place. */
#ifndef MODELS_TEXT_LITERALS_H
#define MODELS_TEXT_LITERALS_H

#include "array.h"
#include "span.h"

typedef struct literal {
    span text; /* borrowed, and not empty */
    int32_t token;
} literal;

/* Append to `literals`, and then call literal_set_finish. Of equal strings the last token wins. */
typedef struct literal_set {
    array literals;
    array states;
    uint32_t first_states[256];
    size_t longest;
} literal_set;

/* False if memory is short. */
bool literal_set_finish(literal_set *set);
void literal_set_free(literal_set *set);

/* The state of a search in one text, which is read a window at a time. */
typedef struct literal_search {
    const literal_set *set;
    span text;
    array *window; /* scratch memory, of int32_t */
    size_t window_start, window_end;
} literal_search;

/* Gives the first literal from `*at` on and moves `*at` to it; or null, with `*at` at the end.
 * `*at` never goes back. False if memory is short. */
bool literal_search_next(literal_search *search, size_t *at, const literal **found);

#endif

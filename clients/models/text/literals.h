/* A set of strings to find in text: leftmost first, and then longest. */
#ifndef MODELS_TEXT_LITERALS_H
#define MODELS_TEXT_LITERALS_H

#include "array.h"
#include "span.h"

typedef struct literal {
    span text; /* borrowed, not empty */
    int32_t token;
} literal;

/* Append to `sorted`, and then call literal_set_finish. */
typedef struct literal_set {
    array sorted; /* of literal */
    bool starts[256];
} literal_set;

void literal_set_finish(literal_set *set);
/* The first literal in `text`, and its offset; or null, and the text's length. */
const literal *literal_set_find(const literal_set *set, span text, size_t *offset);

#endif

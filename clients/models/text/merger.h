/* Byte-pair encoding of one word in n log n time: merge the best pair of neighbours, the leftmost
 * among equals, until none is left. */
#ifndef MODELS_TEXT_MERGER_H
#define MODELS_TEXT_MERGER_H

#include "vocabulary.h"

/* Each is stored at the place of its first unit: a token of the list, or a byte of the word. */
typedef struct symbol {
    int32_t token;     /* TENON_NO_TOKEN for a character that the vocabulary lacks */
    uint16_t length;   /* in units; 0 once merged into its left neighbour */
    uint16_t previous; /* the length of that neighbour; 0 for the first */
} symbol;

/* Scratch memory, kept from word to word. Zeroed is ready. */
typedef struct merger {
    array symbols;
    array queue;
    bool gives_controls;
} merger;

/* These give the first symbol, valid until the next call; each is followed, at its length, by the
 * next. Null if memory is short. The first goes by the merges' ranks, and the second by the scores
 * of the pieces that result. */
const symbol *merge_tokens(merger *scratch, const vocabulary *vocab, const int32_t *tokens,
                           size_t count, bool gives_controls);
const symbol *merge_characters(merger *scratch, const vocabulary *vocab, span word);
void merger_free(merger *scratch);

#endif

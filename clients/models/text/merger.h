/* Byte-pair encoding of one word in n log n time: merge the best pair of neighbours, the leftmost
 * among equals, until none is left. */
#ifndef MODELS_TEXT_MERGER_H
#define MODELS_TEXT_MERGER_H

#include "vocabulary.h"

/* Each is stored at the offset of its first byte in the word. */
typedef struct symbol {
    int32_t token;     /* TENON_NO_TOKEN for a byte or character that the vocabulary lacks */
    uint16_t length;   /* 0 once merged into its left neighbour */
    uint16_t previous; /* the length of that neighbour; 0 for the first */
} symbol;

/* Scratch memory, kept from word to word. Zeroed is ready. */
typedef struct merger {
    array symbols;
    array queue;
} merger;

/* The first symbol of a word that is not empty, valid until the next call; each is followed, at
 * its length, by the next. Null if memory is short. */
const symbol *merge_word(merger *scratch, const vocabulary *vocab, span word);
void merger_free(merger *scratch);

#endif

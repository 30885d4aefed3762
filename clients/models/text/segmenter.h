/* The models, which turn one word into tokens. */
#ifndef MODELS_TEXT_SEGMENTER_H
#define MODELS_TEXT_SEGMENTER_H

#include "merger.h"

/* Zeroed but for the first three, it is ready. */
typedef struct segmenter {
    const vocabulary *vocab;
    const model_rules *rules;
    bool gives_controls; /* otherwise only a control token of one character is a piece */
    array tokens;
    array scratch;
    merger pairs;
} segmenter;

/* Appends to `tokens` for a word that is not empty. False if memory is short. */
bool segment_word(segmenter *s, span word);
/* Leaves `tokens`. */
void segmenter_free(segmenter *s);

#endif

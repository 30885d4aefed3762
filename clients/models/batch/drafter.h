/* Computes guessed tokens together with the one that is fed, and keeps their logits. When the next
 * feed is the next guess, it is answered from those. Nothing here samples, so a guess can change
 * no result. */
#ifndef BATCH_DRAFTER_H
#define BATCH_DRAFTER_H

#include "feeds.h"
#include "guesses.h"

/* Zeroed, it never drafts. */
typedef struct drafter {
    tenon_draft_config config;
    uint32_t helper_vocabulary;
    float *logits; /* a row for the fed token and for each guess; its owner frees them */
    judge judge;
    enum { UNTRIED, EXACT, INEXACT } exactness[DRAFT_SIZES];

    uint32_t ahead; /* the guesses at the end of the track that have not been fed */
    uint32_t next_row;
    bool is_by_helper;
    uint32_t steps_without_helper;
    /* What the text suggested for the next token, drafted or not. */
    uint32_t match_length;
    int32_t suggestion;
    uint64_t drafted, accepted;
} drafter;

/* For a settled one. `config` has every field set. */
tenon_status drafter_start(drafter *d, const engine *e, const tenon_draft_config *config,
                           uint32_t helper_vocabulary, tenon_error *error);
/* Takes the guesses off the track. */
void drafter_settle(drafter *d, track *t);
/* As run_feeds, of one. */
tenon_status drafter_feed(drafter *d, engine *e, track_feed *own, tenon_error *error);

#endif

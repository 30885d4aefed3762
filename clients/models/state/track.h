/* One sequence's tokens, and its share of a cache.
 *
 * Full layers keep every position. The others can only go on from a snapshot: a position whose
 * recurrent state and window are kept. So a rewind may leave tokens to be computed again. */
#ifndef STATE_TRACK_H
#define STATE_TRACK_H

#include "cache.h"

enum {
    WINDOW_SLACK = 64, /* a snapshot keeps so many rows before its window, for short rewinds */
    MOST_LASTING_SNAPSHOTS = 4,
    MOST_SNAPSHOTS = MOST_LASTING_SNAPSHOTS + 6
};

typedef struct snapshot {
    uint32_t position, slot;
    bool is_lasting; /* or else it goes when the next step starts */
} snapshot;

typedef struct row_table {
    int32_t *rows;     /* by position; NO_ROW once dropped */
    uint32_t placed;   /* the positions that have been given one */
    uint32_t straight; /* so many of the first were given the row of their own number */
} row_table;

/* Zeroed but for its cache, it is empty. */
typedef struct track {
    cache *cache;
    int32_t *tokens;
    uint32_t room; /* of the arrays */
    uint32_t length, computed;
    row_table tables[POOL_COUNT];
    snapshot snapshots[MOST_SNAPSHOTS]; /* in order; the last is at `computed`, unless that is 0 */
    uint32_t snapshot_count;

    /* Of the feed in hand: where it started, and where it should leave snapshots, or 0. */
    uint32_t start, lasting_mark, passing_mark;
} track;

/* Gives back its rows and slots too. */
void track_close(track *t);
tenon_status track_reserve(track *t, uint32_t length, tenon_error *error);
/* Fills an empty track of the same cache. */
tenon_status track_fork(const track *from, track *to, tenon_error *error);
void track_rewind(track *t, uint32_t length);

/* A feed appends its tokens, of which the last `outputs` are to have logits. */
tenon_status track_begin_feed(track *t, const int32_t *tokens, uint32_t count, uint32_t outputs,
                              tenon_error *error);
/* Makes it as it was before that, when it had `length` tokens. */
void track_undo_feed(track *t, uint32_t length);
/* Before each step: drops the snapshots that only the last one needed. */
void track_begin_step(track *t);
/* Where a run of tokens that starts at `first` must end, so that a snapshot can be taken. */
uint32_t track_run_end(const track *t, uint32_t first);
/* Gives rows to the positions up to `end`. In full layers the rest of the tokens get theirs too. */
tenon_status track_place(track *t, uint32_t end, tenon_error *error);
/* Takes back the rows of what has not been computed. */
void track_unplace(track *t);
/* A run up to `end` has been queued, and leaves its recurrent state in `slot`. */
void track_advance(track *t, uint32_t end, uint32_t slot);

/* What a saved track keeps, so that it can go on, or be rewound a little. */
typedef struct track_outline {
    uint32_t computed;
    uint32_t first_in_window; /* the window layers' rows are kept from this position on */
    uint32_t earlier;         /* the position of a second recurrent state, or 0 */
} track_outline;

track_outline track_outline_of(const track *t);
/* For one that has computed nothing: takes the rows and the slots, which the caller then fills. An
 * outline that no track could have is TENON_BAD_FILE, with no message. */
tenon_status track_resume(track *t, track_outline outline, tenon_error *error);

static inline uint32_t smaller(uint64_t a, uint32_t b) {
    return a < b ? (uint32_t)a : b;
}

static inline uint32_t track_slot(const track *t) {
    return t->snapshot_count ? t->snapshots[t->snapshot_count - 1].slot : 0;
}

/* The first position that the token at `position` sees in the pool's layers. */
static inline uint32_t first_seen(const cache *c, layer_kind pool, uint32_t position) {
    uint32_t window = (uint32_t)c->settings->window;
    return pool == LAYER_WINDOW && position >= window ? position + 1 - window : 0;
}

#endif

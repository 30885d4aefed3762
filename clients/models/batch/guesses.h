/* Guessing a text's next tokens, and judging how many guesses are worth computing. */
#ifndef BATCH_GUESSES_H
#define BATCH_GUESSES_H

#include <stdbool.h>
#include <tenon/models/model.h>

enum { LONGEST_MATCH = 16, MATCH_CLASSES = 7, DRAFT_SIZES = 8 };

/* The lengths that drafts may have, so that few plans are needed. */
extern const uint32_t draft_lengths[DRAFT_SIZES];

/* The longest ending of a text that came earlier too; of equals, the latest. */
typedef struct repeat {
    uint32_t length; /* up to LONGEST_MATCH; 0 for none */
    uint32_t next;   /* the position that followed it then */
} repeat;

/* The text is `count` tokens and then `last`. */
repeat find_repeat(const int32_t *text, uint32_t count, int32_t last);

/* A share of right guesses, in which the latest count most. */
typedef struct odds {
    float right, all;
} odds;

void odds_learn(odds *o, bool was_right);

typedef struct judge {
    odds of_repeats[MATCH_CLASSES], of_helper;
    double token_seconds;
    /* The time of a step with each length of draft, by the text and by the helper, in tokens'. */
    double costs[2][DRAFT_SIZES];
    uint32_t timings[2][DRAFT_SIZES];
} judge;

typedef struct verdict {
    int size; /* an index of draft_lengths, or -1 for no draft */
    bool is_by_helper;
    double gain;
} verdict;

void judge_start(judge *j);
odds *judge_odds_of(judge *j, uint32_t match_length);
/* Makes `best` the draft from one source that promises the most tokens a second, if that is better.
 */
void judge_weigh(judge *j, bool is_by_helper, uint32_t match_length, uint32_t longest,
                 verdict *best);
void judge_time(judge *j, verdict taken, double seconds);

/* Makes the helper's tokens the text's and draft[0], and appends its likeliest `count` to `draft`.
 * `logits` has room for one of its rows, and ids from `limit` on are not drafted. */
tenon_status ask_helper(tenon_sequence *helper, const int32_t *text, uint32_t length,
                        const tenon_feed *callbacks, float *logits, uint32_t limit, int32_t *draft,
                        uint32_t count, tenon_error *error);

#endif

#include "guesses.h"

#include "support/failure.h"

const uint32_t draft_lengths[DRAFT_SIZES] = {1, 2, 3, 5, 7, 11, 15, TENON_DRAFT_MAX_TOKENS};

repeat find_repeat(const int32_t *text, uint32_t count, int32_t last) {
    repeat best = {0};
    for (uint32_t end = count; end-- > 0 && best.length < LONGEST_MATCH;) {
        if (text[end] == last) {
            uint32_t length = 1;
            while (length < LONGEST_MATCH && length <= end &&
                   text[end - length] == text[count - length]) {
                length++;
            }
            best = length > best.length ? (repeat){length, end + 1} : best;
        }
    }
    return best;
}

void odds_learn(odds *o, bool was_right) {
    const float kept = 0.97f;
    o->right = o->right * kept + (float)was_right;
    o->all = o->all * kept + 1;
}

/* The first odds and costs are near those of prose on a CPU. Both are then learnt. */
void judge_start(judge *j) {
    static const float first_odds[MATCH_CLASSES] = {0.1f, 0.25f, 0.4f, 0.55f, 0.7f, 0.85f, 0.95f};
    const float weight = 6;
    *j = (judge){.of_helper = {0.7f * weight, weight}};
    for (int i = 0; i < MATCH_CLASSES; i++) {
        j->of_repeats[i] = (odds){first_odds[i] * weight, weight};
    }
    for (int i = 0; i < DRAFT_SIZES; i++) {
        j->costs[false][i] = 1 + 0.2 * draft_lengths[i];
        j->costs[true][i] = 1 + 0.3 * draft_lengths[i];
    }
}

odds *judge_odds_of(judge *j, uint32_t match_length) {
    static const uint8_t classes[LONGEST_MATCH] = {0, 0, 1, 2, 3, 3, 4, 4, 4, 5, 5, 5, 5, 5, 5, 5};
    return &j->of_repeats[match_length < LONGEST_MATCH ? classes[match_length] : MATCH_CLASSES - 1];
}

/* Each right guess makes the match one longer. */
void judge_weigh(judge *j, bool is_by_helper, uint32_t match_length, uint32_t longest,
                 verdict *best) {
    double chance = 1, tokens = 1;
    for (uint32_t size = 0, length = 0; size < DRAFT_SIZES && draft_lengths[size] <= longest;
         size++) {
        for (; length < draft_lengths[size]; length++) {
            const odds *o = is_by_helper ? &j->of_helper : judge_odds_of(j, match_length + length);
            chance *= o->right / o->all;
            tokens += chance;
        }
        double gain = tokens / j->costs[is_by_helper][size];
        *best = gain > best->gain ? (verdict){(int)size, is_by_helper, gain} : *best;
    }
}

/* One slow step, as when a plan is new or the machine busy, must not rule a length out for good. */
static double blend(double usual, double latest, double share) {
    return usual + share * ((latest < 1.5 * usual ? latest : 1.5 * usual) - usual);
}

void judge_time(judge *j, verdict taken, double seconds) {
    if (taken.size < 0) {
        j->token_seconds = j->token_seconds > 0 ? blend(j->token_seconds, seconds, 0.25) : seconds;
    } else if (j->token_seconds > 0) {
        double *cost = &j->costs[taken.is_by_helper][taken.size];
        uint32_t *count = &j->timings[taken.is_by_helper][taken.size];
        *count += *count < 4;
        *cost = blend(*cost, seconds > j->token_seconds ? seconds / j->token_seconds : 1,
                      1.0 / (*count + 1));
    }
}

tenon_status ask_helper(tenon_sequence *helper, const int32_t *text, uint32_t length,
                        const tenon_feed *callbacks, float *logits, uint32_t limit, int32_t *draft,
                        uint32_t count, tenon_error *error) {
    const int32_t *held = tenon_sequence_tokens(helper);
    uint32_t shared = 0;
    while (shared < length && shared < tenon_sequence_length(helper) &&
           held[shared] == text[shared]) {
        shared++;
    }
    tenon_feed feed = {sizeof feed, text + shared, length - shared,
                       .should_abort = callbacks->should_abort, .user = callbacks->user};
    TRY(tenon_sequence_rewind(helper, shared, error));
    TRY(tenon_sequence_feed(helper, &feed, error));
    feed.logits = logits;
    feed.token_count = feed.logit_rows = 1;
    for (uint32_t i = 0; i < count; i++) {
        feed.tokens = &draft[i];
        TRY(tenon_sequence_feed(helper, &feed, error));
        uint32_t best = 0;
        for (uint32_t id = 1; id < limit; id++) {
            best = logits[id] > logits[best] ? id : best;
        }
        draft[i + 1] = (int32_t)best;
    }
    return TENON_OK;
}

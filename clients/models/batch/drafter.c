#include "drafter.h"

#include "support/failure.h"

#include <stdlib.h>
#include <time.h>

enum {
    DEFAULT_LONGEST = 15,
    HELPER_RETRY = 48 /* steps after which a helper that did not pay gets another chance */
};

static const verdict no_draft = {.size = -1,
                                 .gain = 1.05}; /* a smaller gain is not worth the risk */

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

tenon_status drafter_start(drafter *d, const engine *e, const tenon_draft_config *config,
                           uint32_t helper_vocabulary, tenon_error *error) {
    drafter fresh = {*config, .helper_vocabulary = helper_vocabulary};
    uint32_t longest = config->most_tokens ? config->most_tokens : DEFAULT_LONGEST;
    fresh.config.most_tokens = smaller(smaller(longest, TENON_DRAFT_MAX_TOKENS), e->batch - 1);
    if (config->helper || config->flags & TENON_DRAFT_FROM_TEXT) {
        uint64_t values = (uint64_t)(fresh.config.most_tokens + 1) * e->model->summary.token_count;
        fresh.logits =
            calloc(values > helper_vocabulary ? values : helper_vocabulary, sizeof(float));
        if (!fresh.logits) {
            return fail_memory(error, "the logits of drafts");
        }
    }
    judge_start(&fresh.judge);
    free(d->logits);
    *d = fresh;
    return TENON_OK;
}

void drafter_settle(drafter *d, track *t) {
    if (d->ahead) {
        track_rewind(t, t->length - d->ahead);
    }
    d->ahead = d->match_length = 0;
}

/* Notes each op's device, plus one. False if it has two, or one whose bits depend on the batch. */
static bool note_devices(const engine *e, uint32_t *devices) {
    tenon_step_report it = TENON_INIT(tenon_step_report);
    for (uint32_t i = 0; tenon_plan_step(e->plans[0].plan, i, &it) == TENON_OK; i++) {
        if (it.kind != TENON_STEP_NODE || devices[it.node->op] == it.device + 1) {
            continue;
        }
        tenon_device_report device = TENON_INIT(tenon_device_report);
        tenon_context_device(e->model->context, it.device, &device);
        if (devices[it.node->op] || !(device.flags & TENON_DEVICE_SAME_BITS)) {
            return false;
        }
        devices[it.node->op] = it.device + 1;
    }
    return true;
}

/* The plan of one token is looked at first, so that no other is made on a device that would fail.
 */
static bool may_draft(drafter *d, engine *e, track *t, int size) {
    if (d->config.flags & TENON_DRAFT_INEXACT) {
        return true;
    }
    if (d->exactness[size] == UNTRIED) {
        uint32_t devices[TENON_OP_LIMIT] = {0}, tokens = draft_lengths[size] + 1;
        bool is_exact =
            select_next_plan(e, t, 1, 1, NULL) == TENON_OK && note_devices(e, devices) &&
            select_next_plan(e, t, tokens, tokens, NULL) == TENON_OK && note_devices(e, devices);
        d->exactness[size] = is_exact ? EXACT : INEXACT;
    }
    return d->exactness[size] == EXACT;
}

/* The first step has no draft, and times one token. */
static verdict choose(drafter *d, engine *e, track *t, repeat match) {
    const tenon_sequence *helper = d->config.helper;
    uint32_t longest = smaller(d->config.most_tokens, e->context - t->length - 1);
    for (int size = DRAFT_SIZES; size-- > 0;) {
        longest =
            d->exactness[size] == INEXACT ? smaller(longest, draft_lengths[size] - 1) : longest;
    }
    verdict best = no_draft;
    if (d->judge.token_seconds == 0 || longest == 0) {
        return best;
    }
    if (match.length && d->config.flags & TENON_DRAFT_FROM_TEXT) {
        judge_weigh(&d->judge, false, match.length, longest, &best);
    }
    if (helper && t->length < tenon_sequence_context(helper)) {
        judge_weigh(&d->judge, true, 0,
                    smaller(longest, tenon_sequence_context(helper) - t->length), &best);
        if (best.size < 0 && d->steps_without_helper >= HELPER_RETRY) {
            best = (verdict){0, .is_by_helper = true};
        }
    }
    return best.size >= 0 && may_draft(d, e, t, best.size) ? best : no_draft;
}

static tenon_status run_draft(drafter *d, engine *e, const track_feed *own, verdict chosen,
                              repeat match, tenon_error *error) {
    const track *t = own->track;
    uint32_t count = draft_lengths[chosen.size], vocabulary = e->model->summary.token_count;
    int32_t tokens[TENON_DRAFT_MAX_TOKENS + 1] = {own->feed.tokens[0]};
    if (chosen.is_by_helper) {
        TRY(ask_helper(d->config.helper, t->tokens, t->length, &own->feed, d->logits,
                       smaller(vocabulary, d->helper_vocabulary), tokens, count, error));
    }
    for (uint32_t i = 0, at = match.next; !chosen.is_by_helper && i < count; i++, at++) {
        tokens[i + 1] = at < t->length ? t->tokens[at] : tokens[at - t->length];
    }
    track_feed longer = *own;
    longer.feed.tokens = tokens;
    longer.feed.logits = d->logits;
    longer.feed.token_count = longer.feed.logit_rows = count + 1;
    TRY(run_feeds(e, &longer, 1, error));
    memcpy(own->feed.logits, d->logits, vocabulary * sizeof *d->logits);
    d->ahead = count;
    d->next_row = 1;
    d->is_by_helper = chosen.is_by_helper;
    d->drafted += count;
    return TENON_OK;
}

/* A draft that fails, as one with a NaN may, is no reason for the feed to. */
static tenon_status run_step(drafter *d, engine *e, track_feed *own, repeat match,
                             tenon_error *error) {
    verdict chosen = choose(d, e, own->track, match);
    d->steps_without_helper = chosen.is_by_helper ? 0 : d->steps_without_helper + 1;
    double start = seconds();
    tenon_status status =
        chosen.size < 0 ? run_feeds(e, own, 1, error) : run_draft(d, e, own, chosen, match, error);
    if (status == TENON_OK) {
        judge_time(&d->judge, chosen, seconds() - start);
    } else if (chosen.size >= 0 && status != TENON_CANCELLED) {
        odds_learn(chosen.is_by_helper ? &d->judge.of_helper
                                       : judge_odds_of(&d->judge, match.length),
                   false);
        status = run_feeds(e, own, 1, error);
    }
    return status;
}

tenon_status drafter_feed(drafter *d, engine *e, track_feed *own, tenon_error *error) {
    track *t = own->track;
    if (!d->logits || own->feed.token_count != 1 || own->feed.logit_rows != 1) {
        drafter_settle(d, t);
        return run_feeds(e, own, 1, error);
    }
    int32_t token = own->feed.tokens[0];
    uint32_t length = t->length - d->ahead, vocabulary = e->model->summary.token_count;
    bool was_guessed = d->ahead && t->tokens[length] == token;
    if (d->match_length) {
        odds_learn(judge_odds_of(&d->judge, d->match_length), token == d->suggestion);
    }
    if (d->ahead && d->is_by_helper) {
        odds_learn(&d->judge.of_helper, was_guessed);
    }
    repeat match = find_repeat(t->tokens, length, token);
    if (was_guessed) {
        memcpy(own->feed.logits, d->logits + (size_t)d->next_row++ * vocabulary,
               vocabulary * sizeof *d->logits);
        d->ahead--;
        d->accepted++;
    } else {
        drafter_settle(d, t);
        TRY(run_step(d, e, own, match, error));
    }
    d->match_length = match.length;
    d->suggestion = t->tokens[match.next];
    return TENON_OK;
}

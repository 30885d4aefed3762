/* The public functions of sequences, but for saving them. */
#include "sequence.h"

#include "support/failure.h"

#include <stdlib.h>

static tenon_sequence *join(engine *e) {
    tenon_sequence *made = calloc(1, sizeof *made);
    if (made) {
        made->engine = e;
        made->track.cache = &e->cache;
        e->sequences++;
    }
    return made;
}

static tenon_status unlock(engine *e, tenon_status status) {
    pthread_mutex_unlock(&e->lock);
    return status;
}

tenon_status tenon_sequence_create(const tenon_model *model, const tenon_sequence_config *config,
                                   tenon_sequence **sequence, tenon_error *error) {
    engine *e;
    TRY(engine_create((tenon_model *)model, config, &e, error));
    tenon_sequence *made = join(e);
    if (!made) {
        engine_destroy(e);
        return fail_memory(error, "a sequence");
    }
    *sequence = made;
    return TENON_OK;
}

tenon_status tenon_sequence_fork(tenon_sequence *sequence, tenon_sequence **fork,
                                 tenon_error *error) {
    engine *e = sequence->engine;
    pthread_mutex_lock(&e->lock);
    drafter_settle(&sequence->drafter, &sequence->track);
    tenon_sequence *made = join(e);
    tenon_status status = unlock(e, made ? track_fork(&sequence->track, &made->track, error)
                                         : fail_memory(error, "a sequence"));
    if (status != TENON_OK) {
        tenon_sequence_destroy(made);
        return status;
    }
    *fork = made;
    return TENON_OK;
}

void tenon_sequence_destroy(tenon_sequence *sequence) {
    if (!sequence) {
        return;
    }
    engine *e = sequence->engine;
    pthread_mutex_lock(&e->lock);
    track_close(&sequence->track);
    bool is_last = --e->sequences == 0;
    pthread_mutex_unlock(&e->lock);
    if (is_last) {
        engine_destroy(e);
    }
    free(sequence->drafter.logits);
    free(sequence);
}

uint32_t tenon_sequence_length(const tenon_sequence *sequence) {
    return sequence->track.length - sequence->drafter.ahead;
}

uint32_t tenon_sequence_context(const tenon_sequence *sequence) {
    return sequence->engine->context;
}

const int32_t *tenon_sequence_tokens(const tenon_sequence *sequence) {
    return sequence->track.tokens;
}

tenon_status tenon_sequence_rewind(tenon_sequence *sequence, uint32_t length, tenon_error *error) {
    if (length > tenon_sequence_length(sequence)) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                          "cannot rewind to %u tokens: the sequence holds %u", length,
                          tenon_sequence_length(sequence));
    }
    pthread_mutex_lock(&sequence->engine->lock);
    drafter_settle(&sequence->drafter, &sequence->track);
    track_rewind(&sequence->track, length);
    return unlock(sequence->engine, TENON_OK);
}

tenon_status tenon_sequence_plan(tenon_sequence *sequence, uint32_t token_count,
                                 uint32_t logit_rows, const tenon_plan **plan, tenon_error *error) {
    engine *e = sequence->engine;
    if (token_count == 0 || token_count > e->batch || logit_rows > token_count) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                          "cannot plan %u tokens with %u rows of logits in a batch of %u",
                          token_count, logit_rows, e->batch);
    }
    pthread_mutex_lock(&e->lock);
    tenon_status status = select_next_plan(e, &sequence->track, token_count, logit_rows, error);
    if (status == TENON_OK) {
        *plan = e->plans[0].plan;
    }
    return unlock(e, status);
}

static tenon_status read_feed(tenon_sequence *sequence, const tenon_feed *feed, track_feed *to,
                              tenon_error *error) {
    TRY(tenon_check_sized(feed, "tenon_feed", error));
    to->track = &sequence->track;
    tenon_read_sized(&to->feed, sizeof to->feed, feed);
    return check_feed(sequence->engine, tenon_sequence_length(sequence), &to->feed, error);
}

tenon_status tenon_sequence_feed(tenon_sequence *sequence, const tenon_feed *feed,
                                 tenon_error *error) {
    track_feed own;
    TRY(read_feed(sequence, feed, &own, error));
    pthread_mutex_lock(&sequence->engine->lock);
    return unlock(sequence->engine,
                  drafter_feed(&sequence->drafter, sequence->engine, &own, error));
}

static tenon_status list_feeds(tenon_sequence *const *sequences, const tenon_feed *const *feeds,
                               uint32_t count, track_feed *list, tenon_error *error) {
    for (uint32_t i = 0; i < count; i++) {
        if (sequences[i]->engine != sequences[0]->engine) {
            return TENON_FAIL(error, TENON_INVALID,
                              "sequences 0 and %u have different caches: only forks run together",
                              i);
        }
        sequences[i]->is_listed = false;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (sequences[i]->is_listed) {
            return TENON_FAIL(error, TENON_INVALID, "sequence %u is listed twice", i);
        }
        sequences[i]->is_listed = true;
        TRY(read_feed(sequences[i], feeds[i], &list[i], error));
        drafter_settle(&sequences[i]->drafter, &sequences[i]->track);
    }
    return TENON_OK;
}

tenon_status tenon_sequence_feed_together(tenon_sequence *const *sequences,
                                          const tenon_feed *const *feeds, uint32_t count,
                                          tenon_error *error) {
    if (count == 0) {
        return TENON_OK;
    }
    track_feed *list = calloc(count, sizeof *list);
    if (!list) {
        return fail_memory(error, "a batch");
    }
    engine *e = sequences[0]->engine;
    pthread_mutex_lock(&e->lock);
    tenon_status status = list_feeds(sequences, feeds, count, list, error);
    status = unlock(e, status ? status : run_feeds(e, list, count, error));
    free(list);
    return status;
}

tenon_status tenon_sequence_draft(tenon_sequence *sequence, const tenon_draft_config *config,
                                  tenon_error *error) {
    TRY(tenon_check_sized(config, "tenon_draft_config", error));
    tenon_draft_config full;
    tenon_read_sized(&full, sizeof full, config);
    if (full.flags & ~(uint32_t)(TENON_DRAFT_FROM_TEXT | TENON_DRAFT_INEXACT)) {
        return TENON_FAIL(error, TENON_INVALID, "unknown drafting flags 0x%x", full.flags);
    }
    const tenon_sequence *helper = full.helper;
    if (helper &&
        (helper->engine == sequence->engine || helper->engine->model->settings.is_encoder)) {
        return TENON_FAIL(error, TENON_INVALID,
                          "drafts must come from a decoder's sequence that has a cache of its own");
    }
    pthread_mutex_lock(&sequence->engine->lock);
    drafter_settle(&sequence->drafter, &sequence->track);
    return unlock(sequence->engine,
                  drafter_start(&sequence->drafter, sequence->engine, &full,
                                helper ? helper->engine->model->summary.token_count : 0, error));
}

void tenon_sequence_count_drafts(const tenon_sequence *sequence, uint64_t *drafted,
                                 uint64_t *accepted) {
    *drafted = sequence->drafter.drafted;
    *accepted = sequence->drafter.accepted;
}

#include "feeds.h"

#include "support/failure.h"

#include <inttypes.h>

typedef struct feed_list {
    track_feed *feeds;
    uint32_t count;
    uint32_t finished; /* so many of the first have nothing left */
} feed_list;

tenon_status check_tokens(const engine *e, const int32_t *tokens, uint64_t count,
                          tenon_error *error) {
    uint32_t vocabulary = e->model->summary.token_count;
    for (uint64_t i = 0; i < count; i++) {
        if ((uint32_t)tokens[i] >= vocabulary) {
            return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                              "token %d is outside the model's vocabulary of %u", tokens[i],
                              vocabulary);
        }
    }
    return TENON_OK;
}

tenon_status check_feed(const engine *e, uint32_t length, const tenon_feed *feed,
                        tenon_error *error) {
    if (e->model->settings.is_encoder) {
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "%s is an encoder: it embeds texts, and gives no logits",
                          model_path(e->model));
    }
    if (feed->token_count && !feed->tokens) {
        return TENON_FAIL(error, TENON_INVALID, "the feed has a token count but no tokens");
    }
    if (feed->logit_rows > feed->token_count || (feed->logit_rows && !feed->logits)) {
        return TENON_FAIL(error, TENON_INVALID,
                          "each row of logits needs a token, and memory to receive it");
    }
    if (feed->token_count > e->context - length) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                          "%" PRIu64 " tokens do not fit in a context of %u that holds %u already",
                          feed->token_count, e->context, length);
    }
    return check_tokens(e, feed->tokens, feed->token_count, error);
}

/* An empty feed does not make up for a rewind. */
static uint32_t tokens_left(const track_feed *it) {
    return it->feed.token_count ? it->track->length - it->track->computed : 0;
}

/* Takes up to `room` tokens, from the first feeds that have any left. */
static void compose(const engine *e, const feed_list *list, uint32_t room, step *s) {
    memset(&s->shape, 0, offsetof(step_shape, runs));
    for (const track_feed *it = list->feeds + list->finished; it < list->feeds + list->count;
         it++) {
        track *t = it->track;
        uint32_t first_output = t->length - (uint32_t)it->feed.logit_rows;
        for (uint32_t first = t->computed, end; first < t->computed + tokens_left(it);
             first = end) {
            if (s->shape.tokens == room || s->shape.run_count == MOST_RUNS) {
                return;
            }
            end = smaller(first + room - s->shape.tokens, track_run_end(t, first));
            uint32_t outputs = end > first_output ? smaller(end - first_output, end - first) : 0;
            float *logits = outputs ? it->feed.logits + (size_t)(end - outputs - first_output) *
                                                            e->model->summary.token_count
                                    : NULL;
            step_add(s, (step_run){t, first, t->tokens + first, logits}, end - first, outputs);
        }
    }
}

/* The step has a size that a device was compiled for, if that device gets work from it. */
static tenon_status prepare_next(engine *e, const feed_list *list, uint64_t left, step *s,
                                 tenon_error *error) {
    uint32_t most = smaller(left, e->room);
    for (uint32_t size; (size = largest_batch_size(&e->compiled, most));) {
        compose(e, list, size, s);
        TRY(step_prepare(e, s, error));
        if (s->shape.tokens < size || keep_batch_size(&e->compiled, size, e->plans[0].plan)) {
            return TENON_OK;
        }
    }
    compose(e, list, most, s);
    return step_prepare(e, s, error);
}

static int32_t any_aborts(void *user) {
    const feed_list *list = user;
    for (const track_feed *it = list->feeds; it < list->feeds + list->count; it++) {
        if (it->feed.should_abort && it->feed.should_abort(it->feed.user)) {
            return 1;
        }
    }
    return 0;
}

static tenon_run_config configure(feed_list *list) {
    tenon_run_config config = {sizeof config, .abort_user = list, .timed = list->feeds->feed.timed,
                               .timed_user = list->feeds->feed.timed_user};
    for (uint32_t i = 0; i < list->count; i++) {
        config.should_abort = list->feeds[i].feed.should_abort ? any_aborts : config.should_abort;
    }
    return config;
}

static void begin_step(feed_list *list, uint64_t done, uint64_t total) {
    while (tokens_left(&list->feeds[list->finished]) == 0) {
        list->finished++;
    }
    for (track_feed *it = list->feeds + list->finished; it < list->feeds + list->count; it++) {
        if (it->feed.progress) {
            it->feed.progress(it->feed.user, done, total);
        }
        if (it->feed.token_count) {
            track_begin_step(it->track);
        }
    }
}

static tenon_status run_steps(engine *e, feed_list *list, tenon_error *error) {
    const tenon_run_config config = configure(list);
    uint64_t total = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        total += tokens_left(&list->feeds[i]);
    }
    step s;
    for (uint64_t done = 0; done < total; done += s.shape.tokens) {
        begin_step(list, done, total);
        TRY(prepare_next(e, list, total - done, &s, error));
        TRY(step_submit(e, &s, config, error));
        for (uint32_t i = 0; i < s.shape.run_count; i++) {
            const run_shape *run = &s.shape.runs[i];
            track_advance(s.runs[i].track, s.runs[i].first + run->tokens, run->to_slot);
        }
        /* In a pipeline the first card starts on the next step while the others finish this. */
        if (!e->plans[0].is_pipeline || s.shape.outputs || done + s.shape.tokens == total ||
            any_aborts(list)) {
            TRY(tenon_stream_wait(e->stream, error));
        }
        TRY(step_read(e, &s, error));
    }
    return TENON_OK;
}

tenon_status run_feeds(engine *e, track_feed *feeds, uint32_t count, tenon_error *error) {
    tenon_status status = engine_revive(e, error);
    uint32_t begun = 0;
    for (; begun < count && status == TENON_OK; begun++) {
        track_feed *it = &feeds[begun];
        it->length = it->track->length;
        status = track_begin_feed(it->track, it->feed.tokens, (uint32_t)it->feed.token_count,
                                  (uint32_t)it->feed.logit_rows, error);
    }
    status = status ? status : run_steps(e, &(feed_list){feeds, count, 0}, error);
    if (status != TENON_OK) {
        tenon_stream_wait(e->stream, NULL); /* or the next feed would report this fault */
        for (uint32_t i = 0; i < begun; i++) {
            track_undo_feed(feeds[i].track, feeds[i].length);
        }
    }
    return status;
}

tenon_status select_next_plan(engine *e, track *t, uint32_t tokens, uint32_t outputs,
                              tenon_error *error) {
    step s = {0};
    uint32_t first = smaller(t->computed, e->context - tokens);
    step_add(&s, (step_run){t, .first = first}, tokens,
             e->model->settings.is_encoder ? 1 : outputs);
    tenon_status status = track_reserve(t, first + tokens, error);
    status = status ? status : step_prepare(e, &s, error);
    track_unplace(t);
    return status;
}

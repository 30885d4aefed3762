/* An encoder's texts, several to a step. */
#include "sequence.h"
#include "support/failure.h"

static tenon_status check_texts(const engine *e, const tenon_texts *texts, tenon_error *error) {
    if (!e->model->settings.is_encoder) {
        return TENON_FAIL(error, TENON_UNSUPPORTED, "%s is a %s model, which does not embed texts",
                          model_path(e->model), e->model->kind->name);
    }
    if (texts->count && (!texts->tokens || !texts->lengths || !texts->vectors)) {
        return TENON_FAIL(error, TENON_INVALID, "texts need tokens, lengths and room for vectors");
    }
    uint64_t total = 0;
    for (uint32_t i = 0; i < texts->count; total += texts->lengths[i++]) {
        if (texts->lengths[i] == 0 || texts->lengths[i] > e->context) {
            return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                              "text %u has %u tokens, but must have from 1 to %u", i,
                              texts->lengths[i], e->context);
        }
    }
    return check_tokens(e, texts->tokens, total, error);
}

static tenon_status run_texts(engine *e, track *t, const tenon_texts *texts, tenon_error *error) {
    const tenon_run_config config = {sizeof config, .should_abort = texts->should_abort,
                                     .abort_user = texts->user};
    const int32_t *tokens = texts->tokens;
    TRY(engine_revive(e, error));
    for (uint32_t i = 0; i < texts->count;) {
        step s = {0};
        for (; i < texts->count && s.shape.run_count < MOST_RUNS &&
               s.shape.tokens + texts->lengths[i] <= e->room;
             tokens += texts->lengths[i++]) {
            float *vector = texts->vectors + (size_t)i * e->model->summary.vector_length;
            step_add(&s, (step_run){t, 0, tokens, vector}, texts->lengths[i], 1);
        }
        TRY(step_prepare(e, &s, error));
        TRY(step_submit(e, &s, config, error));
        TRY(tenon_stream_wait(e->stream, error));
        TRY(step_read(e, &s, error));
    }
    return TENON_OK;
}

tenon_status tenon_sequence_embed(tenon_sequence *sequence, const tenon_texts *texts,
                                  tenon_error *error) {
    engine *e = sequence->engine;
    TRY(tenon_check_sized(texts, "tenon_texts", error));
    tenon_texts full;
    tenon_read_sized(&full, sizeof full, texts);
    TRY(check_texts(e, &full, error));
    pthread_mutex_lock(&e->lock);
    tenon_status status = run_texts(e, &sequence->track, &full, error);
    if (status != TENON_OK) {
        tenon_stream_wait(e->stream, NULL); /* or the next call would report this fault */
    }
    pthread_mutex_unlock(&e->lock);
    return status;
}

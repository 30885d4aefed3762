/* What a sequence and its forks share: a cache, a stream, and the plans of their latest steps. */
#ifndef BATCH_ENGINE_H
#define BATCH_ENGINE_H

#include "batch_sizes.h"
#include "model/model.h"
#include "state/track.h"

#include <pthread.h>

/* A prompt needs three at most, and drafts one for each length. */
enum { KEPT_PLANS = 16 };

typedef struct kept_plan {
    tenon_plan *plan;
    bool is_pipeline; /* it goes from one card to another */
    step_shape shape;
} kept_plan;

typedef struct engine {
    tenon_model *model;
    pthread_mutex_t lock; /* for all below, and for its sequences */
    uint32_t sequences;
    uint32_t context, threads;
    uint32_t batch, room; /* the most tokens in a step: of one sequence, and of several */
    uint32_t expected;    /* the tokens that placement counts on */
    batch_sizes compiled;
    tenon_stream *stream;
    cache cache;
    tenon_buffer *buffers[STEP_BUFFERS];
    kept_plan plans[KEPT_PLANS]; /* the latest used comes first */
    int32_t staging[];           /* for each token of a step */
} engine;

/* Tokens of one track, from position `first`. */
typedef struct step_run {
    track *track;
    uint32_t first;
    const int32_t *tokens;
    float *results; /* where its outputs go */
} step_run;

typedef struct step {
    step_shape shape;
    step_run runs[MOST_RUNS];
} step;

static inline void step_add(step *s, step_run run, uint32_t tokens, uint32_t outputs) {
    s->runs[s->shape.run_count] = run;
    s->shape.runs[s->shape.run_count++] = (run_shape){tokens, .outputs = outputs};
    s->shape.tokens += tokens;
    s->shape.outputs += outputs;
}

/* engine.c */

/* A null config means all defaults. */
tenon_status engine_create(tenon_model *model, const tenon_sequence_config *config, engine **made,
                           tenon_error *error);
void engine_destroy(engine *e);
/* Puts the plan for a shape first among the kept ones, with buffers that are large enough. */
tenon_status engine_select(engine *e, const step_shape *shape, tenon_error *error);
/* Gives the cache's buffers every row that has been taken. */
tenon_status engine_grow(engine *e, tenon_error *error);
/* If the cache is empty, takes back any buffers that were lost with their device. */
tenon_status engine_revive(const engine *e, tenon_error *error);

/* steps.c */

/* Gives the runs their rows and slots, completes the shape, and selects its plan. */
tenon_status step_prepare(engine *e, step *s, tenon_error *error);
/* Queues a prepared step. The config's threads and valid length are set here. */
tenon_status step_submit(engine *e, const step *s, tenon_run_config config, tenon_error *error);
/* After the stream's wait: reads the results, which must be finite. */
tenon_status step_read(const engine *e, const step *s, tenon_error *error);

#endif

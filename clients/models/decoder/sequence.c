/* Runs tokens through a model in batches, reusing plans. */
#include "batch_sizes.h"
#include "decoder.h"
#include "support/failure.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* A prompt needs three at most, and generating one more. */
enum { KEPT_PLANS = 4 };

/* Of a prompt's full batch, and of one token. A plan of another shape is seldom run twice. */
enum { BATCH_RUNS = 10000, TOKEN_RUNS = 128 * BATCH_RUNS };

typedef struct kept_plan {
    tenon_plan *plan;
    uint32_t token_count, logit_rows;
    bool is_pipeline; /* it goes from one card to another */
} kept_plan;

struct tenon_sequence {
    const tenon_model *model;
    uint32_t length, context, batch, threads;
    batch_sizes compiled;
    tenon_stream *stream;
    decoder_state state;
    kept_plan plans[KEPT_PLANS]; /* the latest used comes first */
    int32_t positions[];         /* room for a batch */
};

static uint32_t smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static tenon_status complete_config(const tenon_model *model, tenon_sequence_config *config,
                                    tenon_error *error) {
    uint32_t trained = model->summary.trained_context;
    uint32_t limit = decoder_uses_rope(model->architecture) ? TENON_MODEL_MAX_DIMENSION : trained;
    if (config->context > limit) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                          "a context of %u tokens is more than the %u that this model can have",
                          config->context, limit);
    }
    config->context = config->context ? config->context : smaller(trained, TENON_DEFAULT_CONTEXT);
    config->batch = smaller(config->batch ? config->batch : TENON_DEFAULT_BATCH, config->context);
    config->key_type = config->key_type ? config->key_type : "f16";
    config->value_type = config->value_type ? config->value_type : "f16";
    return TENON_OK;
}

static tenon_status build_graph(const tenon_sequence *sequence, uint32_t token_count,
                                uint32_t logit_rows, tenon_graph **graph, tenon_error *error) {
    TRY(decoder_build_graph(sequence->model, &sequence->state, token_count, logit_rows, graph,
                            error));
    bool is_usual = token_count == sequence->batch ||
                    largest_batch_size(&sequence->compiled, token_count) == token_count;
    tenon_usage usage = {sizeof usage,
                         .burst = token_count > 1 ? sequence->context / token_count : 1,
                         .runs = token_count == 1 ? TOKEN_RUNS
                                 : is_usual       ? BATCH_RUNS
                                                  : 1};
    tenon_graph_expect(*graph, &usage);
    return TENON_OK;
}

/* So that the homes suit prompts and tokens alike, and the devices keep room for a full batch. */
static tenon_status place_layers(const tenon_sequence *sequence, tenon_error *error) {
    tenon_graph *graphs[2] = {0};
    tenon_status status = build_graph(sequence, sequence->batch, 1, &graphs[0], error);
    status = status ? status : build_graph(sequence, 1, 1, &graphs[1], error);
    status = status ? status : tenon_graph_place_together(graphs, 2, error);
    tenon_graph_destroy(graphs[0]);
    tenon_graph_destroy(graphs[1]);
    return status;
}

tenon_status tenon_sequence_create(const tenon_model *model, const tenon_sequence_config *config,
                                   tenon_sequence **sequence, tenon_error *error) {
    TRY(tenon_check_sized(config, "tenon_sequence_config", error));
    tenon_sequence_config full;
    tenon_read_sized(&full, sizeof full, config);
    tenon_status status = complete_config(model, &full, error);
    if (status != TENON_OK) {
        return status;
    }
    tenon_sequence *made = calloc(1, sizeof *made + full.batch * sizeof *made->positions);
    if (!made) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for a sequence");
    }
    made->model = model;
    made->context = full.context;
    made->batch = full.batch;
    made->threads = full.threads;
    made->compiled = find_batch_sizes(model->context);
    status = decoder_create_state(model, &full, &made->state, error);
    status = status ? status : tenon_stream_create(model->context, &made->stream, error);
    status = status ? status : place_layers(made, error);
    if (status != TENON_OK) {
        tenon_sequence_destroy(made);
        return status;
    }
    *sequence = made;
    return TENON_OK;
}

static void drop_plans(tenon_sequence *sequence) {
    for (int i = 0; i < KEPT_PLANS; i++) {
        tenon_plan_destroy(sequence->plans[i].plan);
        sequence->plans[i] = (kept_plan){0};
    }
}

void tenon_sequence_destroy(tenon_sequence *sequence) {
    if (sequence) {
        drop_plans(sequence);
        tenon_stream_destroy(sequence->stream);
        decoder_release_state(sequence->model, &sequence->state);
        free(sequence);
    }
}

uint32_t tenon_sequence_length(const tenon_sequence *sequence) {
    return sequence->length;
}

uint32_t tenon_sequence_context(const tenon_sequence *sequence) {
    return sequence->context;
}

tenon_status tenon_sequence_rewind(tenon_sequence *sequence, uint32_t length, tenon_error *error) {
    if (length > sequence->length) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                          "cannot rewind to %u tokens: the sequence holds %u", length,
                          sequence->length);
    }
    sequence->length = length;
    return TENON_OK;
}

static bool is_pipeline(const tenon_plan *plan) {
    tenon_step_report step = TENON_INIT(tenon_step_report);
    bool crosses = false;
    for (uint32_t i = 0; !crosses && tenon_plan_step(plan, i, &step) == TENON_OK; i++) {
        crosses = step.kind == TENON_STEP_TRANSFER && strcmp(step.from, step.to) != 0 &&
                  strcmp(step.from, "host") != 0 && strcmp(step.to, "host") != 0;
    }
    return crosses;
}

static tenon_status make_plan(tenon_sequence *sequence, kept_plan *wanted, tenon_error *error) {
    tenon_graph *graph = NULL;
    tenon_status status =
        build_graph(sequence, wanted->token_count, wanted->logit_rows, &graph, error);
    status = status ? status : tenon_plan_create(sequence->stream, graph, &wanted->plan, error);
    tenon_graph_destroy(graph);
    wanted->is_pipeline = status == TENON_OK && is_pipeline(wanted->plan);
    return status;
}

/* Puts the plan for a batch first among the kept ones. */
static tenon_status select_plan(tenon_sequence *sequence, uint32_t token_count, uint32_t logit_rows,
                                tenon_error *error) {
    if (logit_rows > sequence->state.logit_rows) {
        drop_plans(sequence); /* they write to the old buffer */
        tenon_status status =
            decoder_resize_logits(sequence->model, &sequence->state, logit_rows, error);
        if (status != TENON_OK) {
            return status;
        }
    }
    kept_plan *plans = sequence->plans;
    kept_plan wanted = {NULL, token_count, logit_rows, false};
    size_t slot = KEPT_PLANS - 1;
    for (size_t i = 0; i < KEPT_PLANS; i++) {
        if (plans[i].token_count == token_count && plans[i].logit_rows == logit_rows) {
            wanted = plans[i];
            slot = i;
        }
    }
    if (!wanted.plan) {
        tenon_status status = make_plan(sequence, &wanted, error);
        if (status != TENON_OK) {
            return status;
        }
        tenon_plan_destroy(plans[slot].plan);
    }
    memmove(plans + 1, plans, slot * sizeof *plans);
    plans[0] = wanted;
    return TENON_OK;
}

tenon_status tenon_sequence_plan(tenon_sequence *sequence, uint32_t token_count,
                                 uint32_t logit_rows, const tenon_plan **plan, tenon_error *error) {
    if (token_count == 0 || token_count > sequence->batch || logit_rows > token_count) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                          "cannot plan %u tokens with %u rows of logits in a batch of %u",
                          token_count, logit_rows, sequence->batch);
    }
    tenon_status status = select_plan(sequence, token_count, logit_rows, error);
    if (status == TENON_OK) {
        *plan = sequence->plans[0].plan;
    }
    return status;
}

static tenon_status check_feed(const tenon_sequence *sequence, const tenon_feed *feed,
                               tenon_error *error) {
    if (feed->token_count && !feed->tokens) {
        return TENON_FAIL(error, TENON_INVALID, "the feed has a token count but no tokens");
    }
    if (feed->logit_rows > feed->token_count || (feed->logit_rows && !feed->logits)) {
        return TENON_FAIL(error, TENON_INVALID,
                          "each row of logits needs a token, and memory to receive it");
    }
    if (feed->token_count > sequence->context - sequence->length) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                          "%" PRIu64 " tokens do not fit in a context of %u that holds %u already",
                          feed->token_count, sequence->context, sequence->length);
    }
    uint32_t vocabulary = sequence->model->summary.token_count;
    for (uint64_t i = 0; i < feed->token_count; i++) {
        if ((uint32_t)feed->tokens[i] >= vocabulary) {
            return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                              "token %d is outside the model's vocabulary of %u", feed->tokens[i],
                              vocabulary);
        }
    }
    return TENON_OK;
}

/* Queues `count` more tokens with the selected plan. */
static tenon_status run_batch(tenon_sequence *sequence, const tenon_feed *feed,
                              const int32_t *tokens, uint32_t count, tenon_error *error) {
    for (uint32_t i = 0; i < count; i++) {
        sequence->positions[i] = (int32_t)(sequence->length++);
    }
    tenon_run_config run = TENON_INIT(tenon_run_config);
    run.threads = sequence->threads;
    run.valid_length = sequence->length;
    run.should_abort = feed->should_abort;
    run.abort_user = feed->user;
    run.timed = feed->timed;
    run.timed_user = feed->timed_user;
    uint64_t bytes = count * sizeof *tokens;
    TRY(tenon_stream_write(sequence->stream, sequence->state.tokens, 0, tokens, bytes, error));
    TRY(tenon_stream_write(sequence->stream, sequence->state.positions, 0, sequence->positions,
                           bytes, error));
    return tenon_plan_run(sequence->plans[0].plan, &run, error);
}

/* The start of the first run of values that may hold one that is not finite. A whole run has no
 * branch, so it is scanned by vectors: on a GPU a plain loop would take a tenth of a token's time.
 */
static uint64_t skip_finite_runs(const float *values, uint64_t count) {
    enum { RUN = 256, INFINITY_BITS = 0x7f800000 };
    uint64_t start = 0;
    for (; start + RUN <= count; start += RUN) {
        uint32_t is_bad = 0;
        for (int i = 0; i < RUN; i++) {
            uint32_t bits;
            memcpy(&bits, &values[start + i], sizeof bits);
            is_bad |= (bits & INFINITY_BITS) == INFINITY_BITS;
        }
        if (is_bad) {
            break;
        }
    }
    return start;
}

static tenon_status read_logits(const tenon_sequence *sequence, float *logits, uint32_t rows,
                                tenon_error *error) {
    uint64_t vocabulary = sequence->model->summary.token_count;
    tenon_status status = tenon_buffer_read(sequence->state.logits, 0, logits,
                                            rows * vocabulary * sizeof *logits, error);
    for (uint64_t i = status ? 0 : skip_finite_runs(logits, rows * vocabulary);
         i < rows * vocabulary && status == TENON_OK; i++) {
        if (!isfinite(logits[i])) {
            status = TENON_FAIL(error, TENON_NOT_FINITE,
                                "%s gives %s logits at position %" PRIu64
                                ": its weights are damaged, or overflow the cache's type",
                                tenon_gguf_describe(sequence->model->gguf)->path,
                                isnan(logits[i]) ? "NaN" : "infinite",
                                sequence->length - rows + i / vocabulary);
        }
    }
    return status;
}

/* Of the `count` tokens after the first `done` of a feed, how many have logits. */
static uint32_t rows_of(const tenon_feed *feed, uint32_t done, uint32_t count) {
    uint32_t end = done + count, first = (uint32_t)(feed->token_count - feed->logit_rows);
    return end > first ? smaller(end - first, count) : 0;
}

/* Selects the plan for the next batch: of a size that a device was compiled for, if it gets work.
 */
static tenon_status select_batch(tenon_sequence *sequence, const tenon_feed *feed, uint32_t done,
                                 tenon_error *error) {
    uint32_t most = smaller((uint32_t)feed->token_count - done, sequence->batch);
    for (uint32_t size; (size = largest_batch_size(&sequence->compiled, most));) {
        TRY(select_plan(sequence, size, rows_of(feed, done, size), error));
        if (keep_batch_size(&sequence->compiled, size, sequence->plans[0].plan)) {
            return TENON_OK;
        }
    }
    return select_plan(sequence, most, rows_of(feed, done, most), error);
}

static tenon_status run_batches(tenon_sequence *sequence, const tenon_feed *feed,
                                tenon_error *error) {
    uint32_t total = (uint32_t)feed->token_count;
    float *logits = feed->logits;
    const kept_plan *selected = sequence->plans;
    for (uint32_t done = 0; done < total; done += selected->token_count) {
        if (feed->progress) {
            feed->progress(feed->user, done, total);
        }
        TRY(select_batch(sequence, feed, done, error));
        TRY(run_batch(sequence, feed, feed->tokens + done, selected->token_count, error));
        /* In a pipeline the first card starts on the next batch while the others finish this. */
        if (!selected->is_pipeline || selected->logit_rows ||
            done + selected->token_count == total ||
            (feed->should_abort && feed->should_abort(feed->user))) {
            TRY(tenon_stream_wait(sequence->stream, error));
        }
        if (selected->logit_rows) {
            TRY(read_logits(sequence, logits, selected->logit_rows, error));
            logits += (size_t)selected->logit_rows * sequence->model->summary.token_count;
        }
    }
    return TENON_OK;
}

tenon_status tenon_sequence_feed(tenon_sequence *sequence, const tenon_feed *feed,
                                 tenon_error *error) {
    TRY(tenon_check_sized(feed, "tenon_feed", error));
    tenon_feed full;
    tenon_read_sized(&full, sizeof full, feed);
    uint32_t length = sequence->length;
    tenon_status status = check_feed(sequence, &full, error);
    if (status == TENON_OK && length == 0) {
        status = decoder_revive_state(sequence->model, &sequence->state, error);
    }
    status = status ? status : run_batches(sequence, &full, error);
    if (status != TENON_OK) {
        sequence->length = length;
        tenon_stream_wait(sequence->stream, NULL); /* or the next feed would report this fault */
    }
    return status;
}

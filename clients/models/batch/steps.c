/* Takes one step from its runs of tokens to their results. */
#include "engine.h"
#include "support/failure.h"

#include <inttypes.h>

/* Devices cut a sequence's keys at the multiples of this, so a table that starts at one gives the
 * same bits as a whole table. */
enum { TABLE_STEP = 256 };

static uint32_t end_of(const step *s, uint32_t run) {
    return s->runs[run].first + s->shape.runs[run].tokens;
}

static uint32_t table_start(const engine *e, layer_kind pool, const step_run *run) {
    return first_seen(&e->cache, pool, run->first) / TABLE_STEP * TABLE_STEP;
}

/* A power of two, so that a plan serves for long. */
static uint32_t count_cells(const engine *e, const step *s, layer_kind pool) {
    if (!e->cache.has[pool] ||
        (s->shape.run_count == 1 && s->runs[0].track->tables[pool].straight >= end_of(s, 0))) {
        return 0;
    }
    uint32_t cells = pool == LAYER_WINDOW ? 2 * TABLE_STEP : TABLE_STEP;
    for (uint32_t i = 0; i < s->shape.run_count; i++) {
        while (cells < end_of(s, i) - table_start(e, pool, &s->runs[i])) {
            cells *= 2;
        }
    }
    return cells;
}

static tenon_status choose_slots(engine *e, step *s, tenon_error *error) {
    uint32_t last = 0;
    for (uint32_t i = 0; e->cache.has[LAYER_RECURRENT] && i < s->shape.run_count; i++) {
        run_shape *run = &s->shape.runs[i];
        bool goes_on = i > 0 && s->runs[i - 1].track == s->runs[i].track;
        run->from_slot = goes_on ? last : track_slot(s->runs[i].track);
        TRY(cache_find_slot(&e->cache, last, &run->to_slot, error));
        last = run->to_slot;
    }
    return TENON_OK;
}

tenon_status step_prepare(engine *e, step *s, tenon_error *error) {
    for (uint32_t i = 0; i < s->shape.run_count; i++) {
        TRY(track_place(s->runs[i].track, end_of(s, i), error));
    }
    TRY(engine_grow(e, error));
    s->shape.cells[LAYER_FULL] = count_cells(e, s, LAYER_FULL);
    s->shape.cells[LAYER_WINDOW] = count_cells(e, s, LAYER_WINDOW);
    TRY(choose_slots(e, s, error));
    return engine_select(e, &s->shape, error);
}

static tenon_status send(const engine *e, int buffer, uint64_t first, const int32_t *values,
                         uint32_t count, tenon_error *error) {
    return tenon_stream_write(e->stream, e->buffers[buffer], first * sizeof *values, values,
                              count * sizeof *values, error);
}

/* One of the inputs that have a value for each token, or for each that has an output. */
static tenon_status send_by_tokens(engine *e, const step *s, int buffer, tenon_error *error) {
    uint32_t count = 0, before = 0;
    for (uint32_t i = 0; i < s->shape.run_count; before += s->shape.runs[i++].tokens) {
        const step_run *run = &s->runs[i];
        const run_shape *shape = &s->shape.runs[i];
        for (uint32_t k = buffer == STEP_PICKS ? shape->tokens - shape->outputs : 0;
             k < shape->tokens; k++) {
            e->staging[count++] = buffer == STEP_TOKENS      ? run->tokens[k]
                                  : buffer == STEP_POSITIONS ? (int32_t)(run->first + k)
                                  : buffer == STEP_PICKS
                                      ? (int32_t)(before + k)
                                      : run->track->tables[buffer - STEP_ROWS].rows[run->first + k];
        }
    }
    return send(e, buffer, 0, e->staging, count, error);
}

static tenon_status send_tables(engine *e, const step *s, layer_kind pool, tenon_error *error) {
    for (uint32_t i = 0; i < s->shape.run_count; i++) {
        uint32_t start = table_start(e, pool, &s->runs[i]), length = end_of(s, i) - start;
        e->staging[i] = (int32_t)length;
        TRY(send(e, STEP_TABLES + pool, (uint64_t)i * s->shape.cells[pool],
                 s->runs[i].track->tables[pool].rows + start, length, error));
    }
    TRY(send(e, STEP_LENGTHS + pool, 0, e->staging, s->shape.run_count, error));
    return send_by_tokens(e, s, STEP_ROWS + pool, error);
}

tenon_status step_submit(engine *e, const step *s, tenon_run_config config, tenon_error *error) {
    TRY(send_by_tokens(e, s, STEP_TOKENS, error));
    TRY(send_by_tokens(e, s, STEP_POSITIONS, error));
    if (step_picks(&s->shape) && !e->model->settings.is_encoder) {
        TRY(send_by_tokens(e, s, STEP_PICKS, error));
    }
    for (layer_kind pool = 0; pool < (layer_kind)POOL_COUNT; pool++) {
        TRY(s->shape.cells[pool] ? send_tables(e, s, pool, error) : TENON_OK);
    }
    config.threads = e->threads;
    config.valid_length = end_of(s, 0);
    return tenon_plan_run(e->plans[0].plan, &config, error);
}

/* Gives `count` if all are finite. A whole stretch has no branch, so it is scanned by vectors: on a
 * GPU a plain loop would take a tenth of a token's time. */
static uint64_t first_not_finite(const float *values, uint64_t count) {
    enum { STRETCH = 256, INFINITY_BITS = 0x7f800000 };
    uint64_t at = 0;
    for (; at + STRETCH <= count; at += STRETCH) {
        uint32_t is_bad = 0;
        for (int i = 0; i < STRETCH; i++) {
            uint32_t bits;
            memcpy(&bits, &values[at + i], sizeof bits);
            is_bad |= (bits & INFINITY_BITS) == INFINITY_BITS;
        }
        if (is_bad) {
            break;
        }
    }
    while (at < count && isfinite(values[at])) {
        at++;
    }
    return at;
}

tenon_status step_read(const engine *e, const step *s, tenon_error *error) {
    uint64_t row = step_buffer_layout(e->model, &s->shape, STEP_RESULTS).shape[0], done = 0;
    for (uint32_t i = 0; i < s->shape.run_count; i++) {
        float *results = s->runs[i].results;
        uint64_t count = s->shape.runs[i].outputs * row;
        TRY(count ? tenon_buffer_read(e->buffers[STEP_RESULTS], done * sizeof *results, results,
                                      count * sizeof *results, error)
                  : TENON_OK);
        done += count;
        uint64_t bad = first_not_finite(results, count);
        if (bad < count) {
            return TENON_FAIL(error, TENON_NOT_FINITE,
                              "%s gives %s %s at position %" PRIu64
                              ": its weights are damaged, or overflow the cache's type",
                              model_path(e->model), isnan(results[bad]) ? "NaN" : "infinite",
                              e->model->settings.is_encoder ? "vectors" : "logits",
                              end_of(s, i) - s->shape.runs[i].outputs + bad / row);
        }
    }
    return TENON_OK;
}

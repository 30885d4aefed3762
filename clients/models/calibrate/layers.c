/* The walk that encodes a model. The text flows through the float model and through the quantized
 * one side by side, and each site is encoded on what the quantized sites before it give. */
#include "calibration.h"

#include "support/failure.h"

#include <stdlib.h>

typedef struct walk {
    calibration *c;
    flow exact, rounded;
    stage stage;
    moments moments;
    int64_t unseen_experts;
} walk;

static bool is_recorded(const calibration *c, const site *where) {
    bool has_all = true;
    for (uint32_t i = 0; i < where->matrix_count; i++) {
        has_all &= journal_has(&c->out->journal, c->out->tensors[where->matrices[i]].name);
    }
    return has_all;
}

static tenon_status recall(const calibration *c, rounded_matrix *matrix) {
    uint64_t bytes = planned_bytes(&matrix->tensor, matrix->tensor.type);
    matrix->blocks = malloc(bytes);
    return matrix->blocks ? journal_read(&c->out->journal, matrix->tensor.name, 0, matrix->blocks,
                                         bytes, c->bench->error)
                          : fail_memory(c->bench->error, matrix->tensor.name);
}

static tenon_status adopt(calibration *c, uint32_t index, rounded_matrix *matrix) {
    const planned_tensor *tensor = &matrix->tensor;
    TRY(matrix->blocks ? TENON_OK : recall(c, matrix));
    if (!journal_has(&c->out->journal, tensor->name)) {
        TRY(tenon_gguf_check(c->model->weights.gguf, c->bench->error));
        TRY(journal_add(&c->out->journal, tensor->name, matrix->blocks,
                        planned_bytes(tensor, tensor->type), c->bench->error));
    }
    tenon_buffer *buffer = NULL;
    tenon_status status = wrap_blocks(c, matrix, &buffer);
    swap_weight(c, index, buffer, tensor->type);
    return status;
}

/* Gives the quantized model a site's matrices, from the journal or else newly encoded. */
static tenon_status settle_site(calibration *c, const site *where, moments *m, float evenness) {
    rounding job = {.count = where->matrix_count, .moments = m, .evenness = evenness};
    for (uint32_t i = 0; i < job.count; i++) {
        job.matrices[i].tensor = c->out->tensors[where->matrices[i]];
    }
    tenon_status status = is_recorded(c, where) ? TENON_OK : round_matrices(&c->rounder, &job);
    for (uint32_t i = 0; i < job.count; i++) {
        status = status ? status : adopt(c, where->matrices[i], &job.matrices[i]);
        free(job.matrices[i].blocks);
    }
    return status;
}

/* A tied embedding is needed before the first layer, so its inputs as the output matrix come from
 * the float model. */
static tenon_status settle_embedding(walk *w) {
    calibration *c = w->c;
    uint32_t index = tenon_gguf_find_tensor(c->model->weights.gguf, "token_embd.weight")->index;
    const site table = {{index}, .matrix_count = 1};
    if (is_tied(c) && c->wanted[index] && !is_recorded(c, &table)) {
        TRY(measure_output(c, &w->stage, &w->moments));
    } else if (is_tied(c)) {
        start_part(c, MEASURING_OUTPUT);
    }
    if (c->wanted[index]) {
        TRY(settle_site(c, &table, w->moments.site ? &w->moments : NULL, TIED_EVENNESS));
    }
    moments_close(&w->moments);
    c->wanted[index] = false;
    return TENON_OK;
}

static tenon_status report(const walk *w, double share) {
    return meter_report(&w->c->out->meter, (double)w->stage.number + share,
                        (double)w->c->model->settings.layers + !is_tied(w->c) / 2.0);
}

/* The float model's run for a layer's last site also moves it on. */
static tenon_status measure_site(walk *w, int number, bool is_needed) {
    calibration *c = w->c;
    const stage *s = &w->stage;
    stage_run exact = {&c->model->weights,      &w->exact,
                       .first_site = number,    .site_count = 1,
                       .sights = &c->sights[0], .wants_outcomes = true};
    stage_run rounded = exact;
    rounded.weights = &c->changed;
    rounded.tokens = &w->rounded;
    rounded.sights = &c->sights[1];
    exact.advances = number + 1 == s->site_count && s->number < c->model->settings.layers;
    for (int64_t at = 0; at < c->text.chunks; at += exact.chunk_count) {
        exact.first_chunk = rounded.first_chunk = at;
        exact.chunk_count = rounded.chunk_count = batch_at(&c->text, at);
        TRY(is_needed || exact.advances ? stage_run_batch(s, &exact) : TENON_OK);
        if (is_needed) {
            TRY(stage_run_batch(s, &rounded));
            TRY(moments_add(&w->moments, c->bench, rounded.sights, exact.sights,
                            rounded.chunk_count * c->text.length, &c->spare));
        }
        double share = (number + (double)at / (double)c->text.chunks) / s->site_count;
        TRY(report(w, 0.8 * share * share)); /* a later site takes longer to reach */
    }
    return TENON_OK;
}

static tenon_status take_site(walk *w, int number) {
    const site *where = &w->stage.sites[number];
    bool is_needed = !is_recorded(w->c, where);
    TRY(is_needed ? moments_open(&w->moments, w->c->bench, where, true) : TENON_OK);
    TRY(measure_site(w, number, is_needed));
    if (is_needed) {
        moments_finish(&w->moments);
    }
    for (int64_t e = 0; is_needed && e < where->experts; e++) {
        w->unseen_experts += w->moments.counts[e] == 0 ? where->matrix_count : 0;
    }
    TRY(settle_site(w->c, where, &w->moments, 0));
    moments_close(&w->moments);
    return TENON_OK;
}

static tenon_status take_stage(walk *w, int64_t number) {
    calibration *c = w->c;
    TRY(open_stage(c, number, &w->stage));
    for (int i = 0; i < w->stage.site_count; i++) {
        TRY(take_site(w, i));
    }
    if (number < c->model->settings.layers) {
        TRY(w->stage.site_count ? TENON_OK
                                : stage_advance(&w->stage, &c->model->weights, &w->exact));
        TRY(stage_advance(&w->stage, &c->changed, &w->rounded));
    }
    TRY(close_stage(c, &w->stage));
    return report(w, 1);
}

static tenon_status take_all(walk *w) {
    calibration *c = w->c;
    for (uint32_t i = 0; i < c->out->count; i++) {
        c->wanted[i] = is_searched(&c->out->tensors[i]);
    }
    TRY(settle_embedding(w));
    start_part(c, ROUNDING);
    w->stage = (stage){c->bench, c->model, .number = EMBEDDING_STAGE};
    TRY(flow_open(&w->exact, &w->stage, &c->text));
    TRY(flow_open(&w->rounded, &w->stage, &c->text));
    for (int64_t number = EMBEDDING_STAGE; number <= c->model->settings.layers; number++) {
        TRY(take_stage(w, number));
    }
    output_note_unseen(c->out, w->unseen_experts);
    start_part(c, WRITING_FILE);
    return TENON_OK;
}

tenon_status calibrate_layers(calibration *c) {
    walk w = {.c = c};
    tenon_status status = take_all(&w);
    moments_close(&w.moments);
    array_free(&w.exact.values);
    array_free(&w.rounded.values);
    return status;
}

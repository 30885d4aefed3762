#include "survey.h"

#include "support/failure.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLE_ROWS = 32, SAMPLE_EXPERTS = 4 };

const uint32_t choices[CHOICES] = {
    TENON_TYPE_IQ1_S,  TENON_TYPE_IQ1_M,   TENON_TYPE_IQ2_XXS, TENON_TYPE_IQ2_XS, TENON_TYPE_IQ2_S,
    TENON_TYPE_Q2_K,   TENON_TYPE_IQ3_XXS, TENON_TYPE_IQ3_S,   TENON_TYPE_Q3_K,   TENON_TYPE_IQ4_XS,
    TENON_TYPE_IQ4_NL, TENON_TYPE_Q4_0,    TENON_TYPE_Q4_K,    TENON_TYPE_Q4_1,   TENON_TYPE_Q5_0,
    TENON_TYPE_Q5_K,   TENON_TYPE_Q5_1,    TENON_TYPE_Q6_K,    TENON_TYPE_Q8_0};

/* The model with one matrix encoded. */
typedef struct probe {
    flow tokens;          /* empty until the matrix is reached */
    tenon_buffer *blocks; /* while a stage may read them */
    uint32_t type;
    double divergence;
} probe;

typedef struct survey {
    calibration *c;
    costs *costs;
    probe *probes; /* by a tensor's index */
    corpus sample, probe_text;
    flow measured, base; /* of those two */
    moments moments[MOST_SITES];
    const moments *in_hand;
    host_array base_logits, logits, sums;
    double work_done, work;
} survey;

static bool fits(const planned_tensor *tensor, uint32_t type) {
    return tensor->shape[0] % tenon_type(type)->block_length == 0;
}

static tenon_status sum_of(survey *v, tenon_tensor *x, double *total) {
    workbench *bench = v->c->bench;
    tenon_copy(bench->graph, tenon_sum(bench->graph, x), bench_floats(bench, &v->sums, 0, 1, 1));
    TRY(bench_run(bench));
    *total += *(const float *)v->sums.memory;
    return TENON_OK;
}

/* Adds e H e' over some rows of the expert's matrix, for each type. */
static tenon_status try_types(void *user, const planned_tensor *tensor, int64_t expert,
                              const guide *hints) {
    survey *v = user;
    recoder *coder = &v->c->rounder.coder;
    workbench *bench = v->c->bench;
    costs *own = &v->costs[tenon_gguf_find_tensor(v->c->model->weights.gguf, tensor->name)->index];
    int64_t n = tensor->shape[0], count = tensor->shape[1];
    int64_t rows = count < SAMPLE_ROWS ? count : SAMPLE_ROWS;
    if (expert % ((tensor->shape[2] - 1) / SAMPLE_EXPERTS + 1) != 0) {
        return TENON_OK;
    }
    TRY(recoder_decode(coder, tensor, expert * count + (count - rows) / 3, rows));
    planned_tensor trial = *tensor;
    for (int i = 0; i < CHOICES; i++) {
        trial.type = choices[i];
        if (!fits(tensor, trial.type)) {
            own->of[i] = INFINITY;
            continue;
        }
        TRY(recoder_encode(coder, &trial, rows, hints));
        TRY(bench_begin(bench));
        tenon_tensor *got = tenon_dense_as(
            bench->graph, bench_rows(bench, &coder->encoded, trial.type, n, rows), TENON_TYPE_F32);
        tenon_tensor *errors = tenon_binary(bench->graph, TENON_OP_SUB, got,
                                            bench_floats(bench, &coder->decoded, 0, n, rows));
        const moments *m = v->in_hand;
        tenon_tensor *weighed =
            m ? bench_product(bench, errors,
                              bench_floats(bench, &m->sums, products_at(m, expert), n, n), NULL)
              : errors;
        TRY(sum_of(v, tenon_binary(bench->graph, TENON_OP_MUL, weighed, errors), &own->of[i]));
    }
    return TENON_OK;
}

/* It is coarse, so that its effect stands clear of the arithmetic's own noise, and has other levels
 * than the source. */
static uint32_t probe_type(const planned_tensor *tensor) {
    if (fits(tensor, TENON_TYPE_Q3_K)) {
        bool is_finer = tenon_row_bytes(tensor->source.type, tensor->shape[0]) >
                        tenon_row_bytes(TENON_TYPE_Q3_K, tensor->shape[0]);
        return is_finer                                   ? TENON_TYPE_Q3_K
               : tensor->source.type == TENON_TYPE_IQ2_XS ? TENON_TYPE_IQ1_M
                                                          : TENON_TYPE_IQ2_XS;
    }
    return tensor->source.type == TENON_TYPE_Q4_0 ? TENON_TYPE_IQ4_NL : TENON_TYPE_Q4_0;
}

static tenon_status start_probes(survey *v, const stage *s, const site *where, moments *m,
                                 float evenness) {
    calibration *c = v->c;
    rounding job = {.count = where->matrix_count,
                    .moments = m,
                    .evenness = evenness,
                    .visit = try_types,
                    .user = v};
    for (uint32_t i = 0; i < job.count; i++) {
        planned_tensor *tensor = &job.matrices[i].tensor;
        *tensor = c->out->tensors[where->matrices[i]];
        tensor->type = v->probes[where->matrices[i]].type = probe_type(tensor);
    }
    v->in_hand = m;
    tenon_status status = round_matrices(&c->rounder, &job);
    for (uint32_t i = 0; i < job.count; i++) {
        probe *p = &v->probes[where->matrices[i]];
        status = status ? status : wrap_blocks(c, &job.matrices[i], &p->blocks);
        status = status ? status : flow_copy(&p->tokens, s, &v->base);
        free(job.matrices[i].blocks);
    }
    return status;
}

static tenon_status report(survey *v, double work) {
    v->work_done += work;
    return meter_report(&v->c->out->meter, v->work_done, v->work);
}

/* Runs one probe through a layer, or a chunk of it through the output. */
static tenon_status run_probe(survey *v, const stage *s, uint32_t index, int64_t chunk) {
    probe *p = &v->probes[index];
    stage_run run = {&v->c->changed, &p->tokens, 0, v->probe_text.chunks, .advances = true};
    if (s->number == s->model->settings.layers) {
        run.first_chunk = chunk;
        run.chunk_count = 1;
        run.logits = &v->logits;
    }
    swap_weight(v->c, index, p->blocks, p->type);
    tenon_status status = stage_run_batch(s, &run);
    swap_weight(v->c, index, NULL, 0);
    return status;
}

static tenon_status take_stage(survey *v, int64_t number) {
    calibration *c = v->c;
    stage s;
    TRY(open_stage(c, number, &s));
    TRY(number == EMBEDDING_STAGE ? stage_advance(&s, &c->model->weights, &v->measured)
                                  : measure_stage(c, &s, &v->measured, v->moments));
    for (int i = 0; i < s.site_count; i++) {
        TRY(start_probes(v, &s, &s.sites[i], &v->moments[i], 0));
        moments_close(&v->moments[i]);
    }
    for (uint32_t i = 0; i < c->out->count; i++) {
        probe *p = &v->probes[i];
        if (p->tokens.text) {
            TRY(run_probe(v, &s, i, 0));
            TRY(report(v, 1));
        }
        if (layer_of(&c->out->tensors[i]) >= 0) {
            tenon_buffer_destroy(p->blocks);
            p->blocks = NULL;
        }
    }
    const stage_run base = {&c->model->weights, &v->base, 0, v->probe_text.chunks,
                            .advances = true};
    TRY(stage_run_batch(&s, &base));
    return close_stage(c, &s);
}

/* The matrices outside the layers are probed from the start. */
static tenon_status start_ends(survey *v) {
    calibration *c = v->c;
    stage s;
    TRY(measure_output(c, &s, &v->moments[0]));
    start_part(c, SURVEYING);
    TRY(flow_open(&v->measured, &s, &v->sample));
    TRY(flow_open(&v->base, &s, &v->probe_text));
    int64_t layers = c->model->settings.layers;
    for (uint32_t i = 0; i < c->out->count; i++) {
        int64_t layer = layer_of(&c->out->tensors[i]);
        bool is_output = s.site_count > 0 && s.sites[0].matrices[0] == i;
        if (c->wanted[i] && layer < 0) {
            TRY(start_probes(v, &s, &(site){{i}, .matrix_count = 1},
                             is_output ? &v->moments[0] : NULL, is_tied(c) ? TIED_EVENNESS : 0));
        }
        v->work += c->wanted[i] ? (double)(layers - layer + PROBE_CHUNKS) : 0;
    }
    moments_close(&v->moments[0]);
    return TENON_OK;
}

static tenon_tensor *log_odds(const survey *v, const host_array *logits) {

    tenon_tensor *x = bench_floats(v->c->bench, logits, 0, v->c->model->settings.vocabulary,
                                   v->probe_text.length);
    return tenon_unary(v->c->bench->graph, TENON_OP_LOG_SOFTMAX, x);
}

static tenon_status add_divergence(survey *v, probe *p) {
    TRY(bench_begin(v->c->bench));
    tenon_graph *graph = v->c->bench->graph;
    tenon_tensor *wanted = log_odds(v, &v->base_logits);
    tenon_tensor *gap = tenon_binary(graph, TENON_OP_SUB, wanted, log_odds(v, &v->logits));
    return sum_of(v,
                  tenon_binary(graph, TENON_OP_MUL, gap, tenon_unary(graph, TENON_OP_EXP, wanted)),
                  &p->divergence);
}

static tenon_status compare_outputs(survey *v) {
    calibration *c = v->c;
    const stage s = {c->bench, c->model, .number = c->model->settings.layers};
    int64_t count = c->model->settings.vocabulary * v->probe_text.length;
    TRY(bench_reserve(c->bench, &v->base_logits, count));
    TRY(bench_reserve(c->bench, &v->logits, count));
    for (int64_t chunk = 0; chunk < v->probe_text.chunks; chunk++) {
        TRY(stage_run_batch(&s, &(stage_run){&c->model->weights, &v->base, chunk, 1,
                                             .advances = true, .logits = &v->base_logits}));
        for (uint32_t i = 0; i < c->out->count; i++) {
            if (v->probes[i].tokens.text) {
                TRY(run_probe(v, &s, i, chunk));
                TRY(add_divergence(v, &v->probes[i]));
                TRY(report(v, 1));
            }
        }
    }
    return close_stage(c, &s);
}

static void price(costs *own, const probe *p, int64_t tokens) {
    double error = 0;
    for (int i = 0; i < CHOICES; i++) {
        error = choices[i] == p->type ? own->of[i] : error;
    }
    double divergence = fmax(p->divergence / (double)tokens, 1e-7);
    for (int i = 0; i < CHOICES; i++) {
        own->of[i] *= error > 0 ? divergence / error : 1;
    }
    own->is_known = true;
}

static tenon_status run_survey(survey *v) {
    calibration *c = v->c;
    tenon_error *error = c->bench->error;
    TRY(corpus_sample(&v->sample, &c->text, SAMPLE_CHUNKS, c->text.length, 0, error));
    TRY(corpus_sample(&v->probe_text, &c->text, PROBE_CHUNKS, PROBE_LENGTH, 1, error));
    TRY(bench_reserve(c->bench, &v->sums, 1));
    TRY(start_ends(v));
    for (int64_t number = EMBEDDING_STAGE; number < c->model->settings.layers; number++) {
        TRY(take_stage(v, number));
    }
    TRY(compare_outputs(v));
    for (uint32_t i = 0; i < c->out->count; i++) {
        if (v->probes[i].tokens.text) {
            price(&v->costs[i], &v->probes[i], corpus_size(&v->probe_text));
        }
    }
    return TENON_OK;
}

tenon_status survey_model(calibration *c, costs *all) {
    survey v = {c, all, .probes = calloc(c->out->count, sizeof(probe))};
    tenon_status status = v.probes ? run_survey(&v) : fail_memory(c->bench->error, "the survey");
    for (uint32_t i = 0; v.probes && i < c->out->count; i++) {
        array_free(&v.probes[i].tokens.values);
        tenon_buffer_destroy(v.probes[i].blocks);
    }
    for (int i = 0; i < MOST_SITES; i++) {
        moments_close(&v.moments[i]);
    }
    host_array *arrays[] = {&v.measured.values, &v.base.values, &v.base_logits, &v.logits, &v.sums};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        array_free(arrays[i]);
    }
    free(v.sample.tokens);
    free(v.probe_text.tokens);
    free(v.probes);
    return status;
}

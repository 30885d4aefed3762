/* Writes an importance matrix: quantize/importance.h has its form. */
#include "stages.h"

#include "quantize/importance.h"
#include "support/failure.h"

#include <stdlib.h>

enum { SLAB_CHUNKS = 64 }; /* that pass through a layer before the next is loaded */

typedef struct collector {
    tenon_convert_config config;
    tenon_gguf *gguf;
    tenon_gguf_writer *writer;
    tenon_model *model;
    workbench bench;
    meter meter;
    corpus text;
    flow tokens;
    sight sights[MOST_SITES];
    bool *wanted;
    double **sums; /* by a tensor's index: a row for each expert, and then their counts; or null */
} collector;

static void add_squares(double *restrict sums, const float *restrict x, int64_t length) {
    for (int64_t i = 0; i < length; i++) {
        sums[i] += (double)x[i] * x[i];
    }
}

static tenon_status add_sight(collector *c, const site *where, const sight *seen, int64_t tokens) {
    size_t count = (size_t)(where->experts * (where->length + 1));
    for (uint32_t i = 0; i < where->matrix_count; i++) {
        double **sums = &c->sums[where->matrices[i]];
        if (!*sums && !(*sums = calloc(count, sizeof **sums))) {
            return fail_memory(c->bench.error, "the sums over the text");
        }
        if (i > 0) {
            memcpy(*sums, c->sums[where->matrices[0]], count * sizeof **sums);
        }
        for (int64_t pick = 0; i == 0 && pick < tokens * where->picks; pick++) {
            int64_t expert = where->experts > 1 ? ((const int32_t *)seen->ids.memory)[pick] : 0;
            int64_t row = where->inputs > 1 ? pick : pick / where->picks;
            add_squares(*sums + expert * where->length,
                        (const float *)seen->inputs.memory + row * where->length, where->length);
            (*sums)[where->experts * where->length + expert]++;
        }
    }
    return TENON_OK;
}

static tenon_status take_stage(collector *c, stage *s) {
    const corpus *text = c->tokens.text;
    TRY(stage_find_sites(s, c->wanted));
    stage_run run = {&c->model->weights, &c->tokens, .site_count = s->site_count,
                     .sights = c->sights, .advances = s->number < c->model->settings.layers};
    for (; (run.advances || s->site_count) && run.first_chunk < text->chunks;
         run.first_chunk += run.chunk_count) {
        run.chunk_count = batch_at(text, run.first_chunk);
        TRY(stage_run_batch(s, &run));
        for (int i = 0; i < s->site_count; i++) {
            TRY(add_sight(c, &s->sites[i], &c->sights[i], run.chunk_count * text->length));
        }
        double share = (double)(run.first_chunk + run.chunk_count) / (double)text->chunks;
        TRY(meter_report(&c->meter, (double)s->number + share, (double)c->model->settings.layers));
    }
    return renew_weights(c->model, s->number, c->bench.error);
}

static tenon_status collect(collector *c) {
    c->meter.total = (double)corpus_size(&c->text);
    for (int64_t first = 0; first < c->text.chunks; first += SLAB_CHUNKS) {
        int64_t left = c->text.chunks - first;
        const corpus slab = {c->text.tokens + first * c->text.length,
                             left < SLAB_CHUNKS ? left : SLAB_CHUNKS, c->text.length};
        stage s = {&c->bench, c->model, .number = EMBEDDING_STAGE};
        meter_next(&c->meter, (double)corpus_size(&slab));
        TRY(flow_open(&c->tokens, &s, &slab));
        for (; s.number <= c->model->settings.layers; s.number++) {
            TRY(take_stage(c, &s));
        }
    }
    return TENON_OK;
}

static void add_entry(const collector *c, const tenon_gguf_tensor *tensor, const char *ending,
                      int64_t length) {
    char name[TENON_GGUF_MAX_NAME + sizeof IMPORTANCE_SUMS];
    snprintf(name, sizeof name, "%s%s", tensor->name, ending);
    tenon_gguf_add_tensor(c->writer, name, TENON_TYPE_F32, 2,
                          (int64_t[]){length, tensor->shape[2]});
}

static tenon_status write_sums(const collector *c, const tenon_gguf_tensor *tensor,
                               tenon_error *error) {
    const double *sums = c->sums[tensor->index];
    for (int64_t i = 0; i < tensor->shape[2] * (tensor->shape[0] + 1); i++) {
        if (!(sums[i] < 1e38)) {
            return TENON_FAIL(error, TENON_NOT_FINITE, "an input of %s is not finite",
                              tensor->name);
        }
        TRY(tenon_gguf_write_data(c->writer, &(float){(float)sums[i]}, sizeof(float), error));
    }
    return TENON_OK;
}

static tenon_status write_file(const collector *c, tenon_error *error) {
    const char *name = c->config.text_name ? c->config.text_name : "";
    const tenon_gguf_tensor *tensor;
    tenon_gguf_set_string(c->writer, "general.type", "imatrix");
    tenon_gguf_set_strings(c->writer, "imatrix.datasets", &name, NULL, 1);
    tenon_gguf_set_u32(c->writer, "imatrix.chunk_count", (uint32_t)c->text.chunks);
    tenon_gguf_set_u32(c->writer, "imatrix.chunk_size", (uint32_t)c->text.length);
    int64_t unseen = 0;
    for (uint32_t i = 0; (tensor = tenon_gguf_tensor_at(c->gguf, i)); i++) {
        for (int64_t e = 0; c->sums[i] && e < tensor->shape[2]; e++) {
            unseen += c->sums[i][tensor->shape[2] * tensor->shape[0] + e] == 0;
        }
        if (c->sums[i]) {
            add_entry(c, tensor, IMPORTANCE_SUMS, tensor->shape[0]);
            add_entry(c, tensor, IMPORTANCE_COUNTS, 1);
        }
    }
    for (uint32_t i = 0; (tensor = tenon_gguf_tensor_at(c->gguf, i)); i++) {
        TRY(c->sums[i] ? write_sums(c, tensor, error) : TENON_OK);
    }
    if (unseen > 0 && c->config.notice) {
        char message[128];
        snprintf(message, sizeof message,
                 "%d experts' matrices saw no token; a longer or more varied text would reach them",
                 (int)unseen);
        c->config.notice(c->config.user, message);
    }
    TRY(tenon_gguf_check(c->gguf, error));
    return tenon_gguf_writer_finish(c->writer, error);
}

/* A model is a GGUF file too, so the writer alone would replace one, or a shard or a part of one.
 */
static tenon_status check_output(const char *path, tenon_error *error) {
    mapping file = {0};
    tenon_error cause = TENON_INIT(tenon_error);
    tenon_status status = mapping_open(path, &file, &cause);
    bool is_gguf = status == TENON_OK && file.size >= 4 && memcmp(file.bytes, "GGUF", 4) == 0;
    mapping_close(&file);
    if (is_gguf) {
        importance_file old = {0};
        status = importance_open(&old, path, &cause);
        importance_close(&old);
    }
    if (status == TENON_NO_MEMORY) {
        return fail_memory(error, path);
    }
    return is_gguf && status != TENON_OK
               ? TENON_FAIL(error, TENON_INVALID,
                            "%s is not an importance matrix, so it is not replaced", path)
               : TENON_OK;
}

static tenon_status run(collector *c, tenon_context *context, tenon_error *error) {
    const tenon_convert_config *config = &c->config;
    if (!config->input || !config->output || !config->text) {
        return TENON_FAIL(error, TENON_INVALID, "an input, an output and a text are required");
    }
    TRY(tenon_gguf_open(config->input, &c->gguf, error));
    TRY(tenon_model_create(context, c->gguf, &c->model, error));
    TRY(check_output(config->output, error));
    TRY(tenon_gguf_writer_create(config->output, &c->writer, error));
    TRY(corpus_from_text(&c->text, c->model, config->text, config->text_bytes,
                         config->token_count ? config->token_count : INT64_MAX, error));
    uint32_t count = c->model->weights.count;
    c->wanted = malloc(count * sizeof *c->wanted);
    c->sums = (double **)calloc(count, sizeof *c->sums);
    if (!c->wanted || !c->sums) {
        return fail_memory(error, config->input);
    }
    memset(c->wanted, true, count * sizeof *c->wanted);
    TRY(bench_open(&c->bench, context, error));
    TRY(collect(c));
    return write_file(c, error);
}

tenon_status tenon_measure_importance(tenon_context *context, const tenon_convert_config *config,
                                      tenon_error *error) {
    collector c = {.meter = {&c.config, .error = error}};
    tenon_read_sized(&c.config, sizeof c.config, config);
    tenon_status status = run(&c, context, error);
    bench_close(&c.bench);
    for (uint32_t i = 0; c.sums && i < c.model->weights.count; i++) {
        free(c.sums[i]);
    }
    for (int i = 0; i < MOST_SITES; i++) {
        sight_free(&c.sights[i]);
    }
    array_free(&c.tokens.values);
    free((void *)c.sums);
    free(c.wanted);
    free(c.text.tokens);
    tenon_gguf_writer_destroy(c.writer);
    tenon_model_destroy(c.model);
    tenon_gguf_close(c.gguf);
    return on_one_line(status, error);
}

#include "calibration.h"

#include "support/digest.h"
#include "support/failure.h"

#include <stdlib.h>

enum { USUAL_TOKENS = 32768, PIECE_ROWS = 512, SAMPLED_BYTES = 4096 };

bool is_tied(const calibration *c) {
    return !c->model->settings.is_encoder &&
           !tenon_gguf_find_tensor(c->model->weights.gguf, "output.weight");
}

/* In passes of one token through the float model, as measured on a CPU. */
static double part_length(const calibration *c, job_part part) {
    const tenon_convert_config *config = &c->out->config;
    double tokens = (double)corpus_size(&c->text),
           sample = (double)(SAMPLE_CHUNKS * c->text.length);
    sample = sample < tokens ? sample : tokens;
    double matrices = 0;
    for (uint32_t i = 0; i < c->out->count; i++) {
        matrices += is_weight_matrix(&c->out->tensors[i]);
    }
    switch (part) {
    case WRITING_TEXT:
        return config->text ? 0 : 2.5 * tokens;
    case MEASURING_OUTPUT:
        return sample;
    case SURVEYING:
        return 2 * sample + 0.8 * matrices * PROBE_CHUNKS * PROBE_LENGTH;
    case ROUNDING:
        return 5 * tokens + 16000;
    default:
        return 200;
    }
}

void start_part(calibration *c, job_part part) {
    meter_next(&c->out->meter, part_length(c, part));
}

static void set_total(calibration *c) {
    bool is_sized = output_is_sized(c->out);
    c->out->meter.total = part_length(c, WRITING_TEXT) + is_sized * part_length(c, SURVEYING) +
                          (is_sized + is_tied(c)) * part_length(c, MEASURING_OUTPUT) +
                          part_length(c, ROUNDING) + part_length(c, WRITING_FILE);
}

/* Of all that the result depends on. Each tensor's start and end stand for it. */
static uint64_t key_of(const calibration *c) {
    const tenon_convert_config *config = &c->out->config;
    const uint64_t numbers[] = {config->text ? 0 : config->seed, config->target_bytes,
                                (uint64_t)(config->target_bits * 1e6f), (uint64_t)c->text.length};
    uint64_t key = digest(0, PACKAGE_VERSION, sizeof PACKAGE_VERSION);
    key = digest(key, numbers, sizeof numbers);
    key = digest(key, c->text.tokens, (uint64_t)corpus_size(&c->text) * sizeof *c->text.tokens);
    for (const planned_tensor *t = c->out->tensors; t < c->out->tensors + c->out->count; t++) {
        const struct stat *file = &t->source.file->opened;
        const uint64_t facts[] = {t->type, t->is_overridden, (uint64_t)file->st_size,
                                  (uint64_t)file->st_mtim.tv_sec, (uint64_t)file->st_mtim.tv_nsec};
        uint64_t bytes = t->source.bytes < SAMPLED_BYTES ? t->source.bytes : SAMPLED_BYTES;
        key = digest(key, facts, sizeof facts);
        key = digest(key, t->source.data, bytes);
        key = digest(key, t->source.data + t->source.bytes - bytes, bytes);
    }
    return key;
}

static tenon_status write_text(calibration *c, tenon_error *error) {
    static const char name[] = "the text";
    journal *log = &c->out->journal;
    uint64_t bytes = (uint64_t)corpus_size(&c->text) * sizeof *c->text.tokens;
    start_part(c, WRITING_TEXT);
    if (journal_has(log, name)) {
        return journal_read(log, name, 0, c->text.tokens, bytes, error);
    }
    TRY(corpus_generate(&c->text, c->model, c->out->config.seed, &c->out->meter));
    for (int64_t i = 0; i <= c->model->settings.layers; i++) {
        TRY(renew_weights(c->model, i, error));
    }
    return journal_add(log, name, c->text.tokens, bytes, error);
}

static tenon_status open_journal(calibration *c, tenon_error *error) {
    journal *log = &c->out->journal;
    TRY(journal_open(log, c->out->config.output, key_of(c), error));
    if (log->count > 0) {
        output_notice(c->out, "going on from %s", log->path);
    }
    return TENON_OK;
}

tenon_status calibration_open(calibration *c, model_output *out, const tenon_gguf *from,
                              tenon_context *context, tenon_error *error) {
    const tenon_convert_config *config = &out->config;
    int64_t tokens = config->token_count ? config->token_count : USUAL_TOKENS, longest = 0;
    c->out = out;
    c->bench = &c->rounder.coder.bench;
    TRY(tenon_model_create(context, from, &c->model, error));
    if (c->model->settings.is_encoder && (!config->text || output_is_sized(out))) {
        return TENON_FAIL(
            error, TENON_UNSUPPORTED,
            "%s is an encoder, which writes no text and has no logits: give it a text and a type",
            config->input);
    }
    c->rounder.meter = &out->meter;
    TRY(config->text
            ? corpus_from_text(&c->text, c->model, config->text, config->text_bytes, tokens, error)
            : corpus_allocate(&c->text, c->model, tokens, error));
    if (corpus_size(&c->text) < tokens / 8 && !config->token_count) {
        output_notice(out, "the text gives %d tokens; %d or more give a better result",
                      (int)corpus_size(&c->text), USUAL_TOKENS);
    }
    c->wanted = calloc(out->count, sizeof *c->wanted);
    c->changed_types = calloc(out->count, sizeof *c->changed_types);
    c->changed = (weight_file){from, c->model->weights.buffers, out->count,
                               .replacements = (tenon_buffer **)calloc(out->count, sizeof(void *)),
                               .replacement_types = c->changed_types};
    if (!c->wanted || !c->changed_types || !c->changed.replacements) {
        return fail_memory(error, config->input);
    }
    for (const planned_tensor *t = out->tensors; t < out->tensors + out->count; t++) {
        longest = is_weight_matrix(t) && t->shape[0] > longest ? t->shape[0] : longest;
    }
    return recoder_open(&c->rounder.coder, context, longest * PIECE_ROWS, error);
}

tenon_status calibration_start(calibration *c) {
    TRY(open_journal(c, c->bench->error));
    set_total(c);
    return c->out->config.text ? TENON_OK : write_text(c, c->bench->error);
}

void calibration_close(calibration *c) {
    rounder_close(&c->rounder);
    for (uint32_t i = 0; c->changed.replacements && i < c->changed.count; i++) {
        tenon_buffer_destroy(c->changed.replacements[i]);
    }
    for (int i = 0; i < MOST_SITES; i++) {
        sight_free(&c->sights[i]);
    }
    array_free(&c->spare);
    free((void *)c->changed.replacements);
    free(c->changed_types);
    free(c->wanted);
    free(c->text.tokens);
    tenon_model_destroy(c->model);
}

tenon_status open_stage(const calibration *c, int64_t number, stage *s) {
    *s = (stage){c->bench, c->model, .number = number};
    return stage_find_sites(s, c->wanted);
}

tenon_status close_stage(calibration *c, const stage *s) {
    for (const site *it = s->sites; it < s->sites + s->site_count; it++) {
        for (uint32_t i = 0; i < it->matrix_count; i++) {
            tenon_buffer_destroy(swap_weight(c, it->matrices[i], NULL, 0));
        }
    }
    return renew_weights(c->model, s->number, c->bench->error);
}

tenon_status wrap_blocks(const calibration *c, const rounded_matrix *matrix,
                         tenon_buffer **buffer) {
    const tenon_buffer_config config = {sizeof config, TENON_BUFFER_CONSTANT,
                                        planned_bytes(&matrix->tensor, matrix->tensor.type),
                                        .name = matrix->tensor.name};
    TRY(tenon_buffer_create(c->bench->context, &config, buffer, c->bench->error));
    return tenon_buffer_write(*buffer, 0, matrix->blocks, config.bytes, c->bench->error);
}

tenon_buffer *swap_weight(calibration *c, uint32_t index, tenon_buffer *buffer, uint32_t type) {
    tenon_buffer *before = c->changed.replacements[index];
    c->changed.replacements[index] = buffer;
    c->changed_types[index] = type;
    return before;
}

tenon_status measure_stage(calibration *c, const stage *s, flow *tokens, moments *all) {
    const corpus *text = tokens->text;
    stage_run run = {&c->model->weights, tokens, .site_count = s->site_count, .sights = c->sights,
                     .advances = s->number < c->model->settings.layers};
    for (int i = 0; i < s->site_count; i++) {
        TRY(moments_open(&all[i], c->bench, &s->sites[i], false));
    }
    for (; run.first_chunk < text->chunks; run.first_chunk += run.chunk_count) {
        run.chunk_count = batch_at(text, run.first_chunk);
        TRY(stage_run_batch(s, &run));
        TRY(meter_poll(&c->out->meter));
        for (int i = 0; i < s->site_count; i++) {
            TRY(moments_add(&all[i], c->bench, &c->sights[i], NULL, run.chunk_count * text->length,
                            &c->spare));
        }
    }
    for (int i = 0; i < s->site_count; i++) {
        moments_finish(&all[i]);
    }
    return TENON_OK;
}

static tenon_status reach_output(calibration *c, flow *tokens) {
    int64_t layers = c->model->settings.layers;
    for (stage s = {c->bench, c->model, .number = EMBEDDING_STAGE}; s.number < layers; s.number++) {
        TRY(stage_advance(&s, &c->model->weights, tokens));
        TRY(close_stage(c, &s));
        TRY(meter_report(&c->out->meter, (double)s.number + 1, (double)layers));
    }
    return TENON_OK;
}

tenon_status measure_output(calibration *c, stage *s, moments *found) {
    start_part(c, MEASURING_OUTPUT);
    TRY(open_stage(c, c->model->settings.layers, s));
    if (s->site_count == 0) {
        return TENON_OK;
    }
    corpus sample;
    flow tokens = {0};
    TRY(corpus_sample(&sample, &c->text, SAMPLE_CHUNKS, c->text.length, 0, c->bench->error));
    tenon_status status = flow_open(&tokens, s, &sample);
    status = status ? status : reach_output(c, &tokens);
    status = status ? status : measure_stage(c, s, &tokens, found);
    array_free(&tokens.values);
    free(sample.tokens);
    return status;
}

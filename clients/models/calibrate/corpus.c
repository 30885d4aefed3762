#include "corpus.h"

#include "support/digest.h"
#include "support/failure.h"

#include <inttypes.h>
#include <stdlib.h>
#include <tenon/models/sampler.h>
#include <tenon/models/tokenizer.h>

enum { USUAL_LENGTH = 512, FEWEST_TOKENS = 32, MOST_WRITERS = 32 };

static int64_t lesser(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static tenon_status allocate(corpus *made, int64_t chunks, int64_t length, tenon_error *error) {
    *made = (corpus){calloc((size_t)chunks, (size_t)length * sizeof *made->tokens), chunks, length};
    return made->tokens ? TENON_OK : fail_memory(error, "the calibration text");
}

tenon_status corpus_allocate(corpus *made, const tenon_model *model, int64_t count,
                             tenon_error *error) {
    if (count < FEWEST_TOKENS) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                          "the text has %" PRId64 " tokens, and measuring needs at least %d", count,
                          FEWEST_TOKENS);
    }
    int64_t length = lesser(lesser(USUAL_LENGTH, model->settings.context), count);
    return allocate(made, count / length, length, error);
}

static void copy_chunks(corpus *to, const corpus *from, int64_t skipped) {
    for (int64_t i = 0; i < to->chunks; i++) {
        int64_t chunk = (i * from->chunks / to->chunks + skipped) % from->chunks;
        memcpy(to->tokens + i * to->length, from->tokens + chunk * from->length,
               (size_t)to->length * sizeof *to->tokens);
    }
}

tenon_status corpus_sample(corpus *made, const corpus *from, int64_t chunks, int64_t length,
                           int64_t skipped, tenon_error *error) {
    TRY(allocate(made, lesser(chunks, from->chunks), lesser(length, from->length), error));
    copy_chunks(made, from, skipped);
    return TENON_OK;
}

tenon_status corpus_from_text(corpus *made, const tenon_model *model, const char *text,
                              uint64_t bytes, int64_t most, tenon_error *error) {
    tenon_tokenizer *tokenizer;
    TRY(tenon_tokenizer_create(model->weights.gguf, &tokenizer, error));
    const tenon_tokenizer_summary *vocabulary = tenon_tokenizer_describe(tokenizer);
    int32_t *tokens = NULL;
    uint64_t count = 0;
    tenon_status status =
        tenon_tokenize(tokenizer, text, bytes, TENON_TOKENIZE_BOS | TENON_TOKENIZE_SPECIAL, &tokens,
                       &count, error);
    status = status ? status : corpus_allocate(made, model, lesser((int64_t)count, most), error);
    if (status == TENON_OK) {
        copy_chunks(made, &(corpus){tokens, (int64_t)count / made->length, made->length}, 0);
        for (int64_t i = 0; vocabulary->adds_bos && vocabulary->bos >= 0 && i < made->chunks; i++) {
            made->tokens[i * made->length] = vocabulary->bos;
        }
    }
    tenon_tokens_free(tokens);
    tenon_tokenizer_destroy(tokenizer);
    return status;
}

/* Forks of one sequence, which each write a chunk. */
typedef struct writers {
    tenon_sequence *sequences[MOST_WRITERS];
    tenon_sampler *sampler;
    float *logits;
    uint32_t vocabulary;
    int32_t bos;
    uint64_t seed;
} writers;

static tenon_status open_writers(writers *w, const tenon_model *model, int64_t length,
                                 tenon_error *error) {
    tenon_tokenizer *tokenizer;
    TRY(tenon_tokenizer_create(model->weights.gguf, &tokenizer, error));
    const tenon_tokenizer_summary *vocabulary = tenon_tokenizer_describe(tokenizer);
    w->bos = vocabulary->adds_bos ? vocabulary->bos : TENON_NO_TOKEN;
    tenon_tokenizer_destroy(tokenizer);

    const tenon_sampler_config sampling = {sizeof sampling, .temperature = 1, .seed = w->seed,
                                           .min_p = 1e-3f};
    const tenon_sequence_config config = {sizeof config, .context = (uint32_t)length};
    TRY(tenon_sampler_create(&sampling, w->vocabulary, &w->sampler, error));
    TRY(tenon_sequence_create(model, &config, &w->sequences[0], error));
    for (int i = 1; i < MOST_WRITERS; i++) {
        TRY(tenon_sequence_fork(w->sequences[0], &w->sequences[i], error));
    }
    w->logits = calloc(MOST_WRITERS, w->vocabulary * sizeof *w->logits);
    return w->logits ? TENON_OK : fail_memory(error, "logits");
}

/* Writes token `at` of `count` chunks, from the one before it. */
static tenon_status write_tokens(writers *w, corpus *text, int64_t first, uint32_t count,
                                 int64_t at, tenon_error *error) {
    tenon_feed feeds[MOST_WRITERS];
    const tenon_feed *list[MOST_WRITERS];
    int32_t *tokens = text->tokens + first * text->length + at;
    for (uint32_t i = 0; at > 0 && i < count; i++) {
        feeds[i] = (tenon_feed){sizeof *feeds, tokens + i * text->length - 1, 1,
                                w->logits + (size_t)i * w->vocabulary, .logit_rows = 1};
        list[i] = &feeds[i];
    }
    TRY(at > 0 ? tenon_sequence_feed_together(w->sequences, list, count, error) : TENON_OK);
    int64_t opening = w->bos != TENON_NO_TOKEN;
    for (uint32_t i = 0; i < count; i++, tokens += text->length) {
        const int64_t chunk[] = {first + i, 0};
        *tokens = at < opening
                      ? w->bos
                      : (int32_t)((digest(w->seed, chunk, sizeof chunk) >> 32) % w->vocabulary);
        TRY(at > opening ? tenon_sample(w->sampler, feeds[i].logits, tokens, error) : TENON_OK);
    }
    return TENON_OK;
}

static tenon_status write_chunks(writers *w, corpus *text, meter *progress) {
    for (int64_t first = 0; first < text->chunks; first += MOST_WRITERS) {
        uint32_t count = (uint32_t)lesser(MOST_WRITERS, text->chunks - first);
        for (uint32_t i = 0; i < MOST_WRITERS; i++) {
            TRY(tenon_sequence_rewind(w->sequences[i], 0, progress->error));
        }
        for (int64_t at = 0; at < text->length; at++) {
            TRY(write_tokens(w, text, first, count, at, progress->error));
            TRY(meter_report(progress, (double)(first * text->length + at * count),
                             (double)corpus_size(text)));
        }
    }
    return TENON_OK;
}

tenon_status corpus_generate(corpus *text, const tenon_model *model, uint64_t seed,
                             meter *progress) {
    writers w = {.vocabulary = (uint32_t)model->settings.vocabulary, .seed = seed};
    tenon_status status = open_writers(&w, model, text->length, progress->error);
    status = status ? status : write_chunks(&w, text, progress);
    for (int i = 0; i < MOST_WRITERS; i++) {
        tenon_sequence_destroy(w.sequences[i]);
    }
    tenon_sampler_destroy(w.sampler);
    free(w.logits);
    return status;
}

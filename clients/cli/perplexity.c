/* tenon perplexity, measured as llama-perplexity does so that the figures compare: the text is cut
 * into chunks of one context, and the second half of each is predicted from what precedes it. */
#include "divergence.h"
#include "runner.h"

#include "support/failure.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <tenon/models/tokenizer.h>

enum { DEFAULT_CHUNK = 512, SHORTEST_CHUNK = 5 /* two predictions, for a spread */ };

typedef struct scorer {
    cli_runner runner, base; /* the second has no path without --against */
    cli_divergence divergence;
    const char *path;
    int64_t chunks;
    tenon_tokenizer *tokenizer;
    int32_t *tokens;
    uint64_t token_count;
    int64_t predictions;
    double loss, squared_loss; /* sums */
} scorer;

static tenon_status read_tokens(scorer *s, tenon_error *error) {
    char *text = NULL;
    size_t length = 0;
    tenon_status status = tenon_tokenizer_create(s->runner.gguf, &s->tokenizer, error);
    status = status
                 ? status
                 : cli_read_prose(s->path, TENON_TOKENIZER_MAX_TEXT_BYTES, &text, &length, error);
    if (status == TENON_OK) {
        status = tenon_tokenize(s->tokenizer, text, length, TENON_TOKENIZE_BOS, &s->tokens,
                                &s->token_count, error);
    }
    free(text);
    return status;
}

static tenon_status choose_chunks(scorer *s, tenon_error *error) {
    int64_t count = (int64_t)s->token_count;
    int64_t length = s->runner.context_length;
    if (length == 0) {
        int64_t trained = s->runner.summary->trained_context;
        length = trained < DEFAULT_CHUNK ? trained : DEFAULT_CHUNK;
        length = count < length ? count : length;
        length = length < SHORTEST_CHUNK ? SHORTEST_CHUNK : length;
    }
    if (count < length) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                          "%s has %" PRId64 " tokens, and one chunk needs %" PRId64, s->path, count,
                          length);
    }
    s->runner.context_length = length;
    s->chunks = s->chunks > 0 && s->chunks < count / length ? s->chunks : count / length;
    return TENON_OK;
}

static bool have_same_tokens(const tenon_gguf *first, const tenon_gguf *second) {
    const tenon_gguf_value *lists[] = {tenon_gguf_find(first, "tokenizer.ggml.tokens"),
                                       tenon_gguf_find(second, "tokenizer.ggml.tokens")};
    tenon_gguf_value a = TENON_INIT(tenon_gguf_value), b = a;
    for (uint64_t i = 0; lists[0] && lists[1] && tenon_gguf_element(lists[0], i, &a) == TENON_OK;
         i++) {
        if (tenon_gguf_element(lists[1], i, &b) != TENON_OK || a.type != TENON_GGUF_STRING ||
            b.type != a.type || a.count != b.count || memcmp(a.text, b.text, a.count) != 0) {
            return false;
        }
    }
    return true;
}

/* The base has the usual cache and no adapters, so that what those change is measured too. */
static tenon_status start_base(scorer *s, tenon_error *error) {
    cli_runner *base = &s->base;
    base->context = s->runner.context;
    base->borrows_context = true;
    base->context_length = s->runner.context_length;
    base->batch = s->runner.batch;
    TRY(cli_runner_load(base, error));
    if (base->summary->token_count != s->runner.summary->token_count ||
        !have_same_tokens(base->gguf, s->runner.gguf)) {
        return TENON_FAIL(error, TENON_INVALID, "%s and %s have different vocabularies",
                          s->runner.path, base->path);
    }
    s->divergence.each = calloc((size_t)(s->chunks * base->context_length / 2), sizeof(double));
    return s->divergence.each ? cli_runner_start(base, error) : fail_memory(error, s->path);
}

static void score_token(scorer *s, const float *logits, int32_t token) {
    double loss = cli_log_total(logits, s->runner.summary->token_count, NULL) - logits[token];
    s->loss += loss;
    s->squared_loss += loss * loss;
    s->predictions++;
}

/* Feeding the last token, though nothing follows it, has the model check its id. */
static tenon_status predict(const cli_runner *runner, const int32_t *tokens, float *logits,
                            tenon_error *error) {
    int64_t length = runner->context_length;
    TRY(tenon_sequence_rewind(runner->sequence, 0, error));
    return cli_runner_feed(runner, tokens, length, logits, length - length / 2, NULL, error);
}

static tenon_status score_chunk(scorer *s, int32_t *tokens, float *logits, float *base_logits,
                                tenon_error *error) {
    const tenon_tokenizer_summary *vocabulary = tenon_tokenizer_describe(s->tokenizer);
    int64_t length = s->runner.context_length;
    uint32_t count = s->runner.summary->token_count;
    if (vocabulary->adds_bos && vocabulary->bos != TENON_NO_TOKEN) {
        tokens[0] = vocabulary->bos;
    }
    TRY(predict(&s->runner, tokens, logits, error));
    TRY(base_logits ? predict(&s->base, tokens, base_logits, error) : TENON_OK);
    for (int64_t i = length / 2, at = 0; i + 1 < length; i++, at += count) {
        score_token(s, logits + at, tokens[i + 1]);
        if (base_logits) {
            cli_divergence_add(&s->divergence, base_logits + at, logits + at, count);
        }
    }
    return TENON_OK;
}

static tenon_status score_text(scorer *s, tenon_error *error) {
    int64_t length = s->runner.context_length;
    float *logits, *base_logits = NULL;
    tenon_status status =
        cli_runner_allocate_logits(&s->runner, length - length / 2, &logits, error);
    if (status == TENON_OK && s->base.path) {
        status = cli_runner_allocate_logits(&s->base, length - length / 2, &base_logits, error);
    }
    for (int64_t i = 0; i < s->chunks && status == TENON_OK; i++) {
        char label[64] = "perplexity";
        if (i > 0) {
            snprintf(label, sizeof label, "perplexity %.4f so far,",
                     exp(s->loss / (double)s->predictions));
        }
        cli_progress(label, (uint64_t)i, (uint64_t)s->chunks);
        status = score_chunk(s, s->tokens + i * length, logits, base_logits, error);
    }
    cli_progress_end();
    free(logits);
    free(base_logits);
    return status;
}

static json_t *estimate_as_json(cli_estimate it) {
    return json_pack("{sf sf}", "value", it.value, "uncertainty", it.error);
}

static int print_result(scorer *s, bool json) {
    double count = (double)s->predictions;
    double mean = s->loss / count;
    double perplexity = exp(mean);
    double uncertainty =
        perplexity * sqrt(fmax(s->squared_loss / count - mean * mean, 0) / (count - 1));
    if (!isfinite(uncertainty)) {
        return cli_fail("the perplexity overflows: the mean loss is %g", mean);
    }
    cli_divergence_summary apart = {0};
    if (s->base.path) {
        apart = cli_divergence_summarize(&s->divergence);
    }
    if (json) {
        json_t *against = s->base.path
                              ? json_pack("{so so so}", "mean_kl", estimate_as_json(apart.mean),
                                          "kl_99", estimate_as_json(apart.percentile_99),
                                          "same_top", estimate_as_json(apart.same_top))
                              : NULL;
        return cli_print_json(json_pack(s->base.path ? "{sf sf sI sI sI so}" : "{sf sf sI sI sI}",
                                        "perplexity", perplexity, "uncertainty", uncertainty,
                                        "chunks", (json_int_t)s->chunks, "n_ctx",
                                        (json_int_t)s->runner.context_length, "predictions",
                                        (json_int_t)s->predictions, "against", against));
    }
    printf("PPL = %.4f +/- %.5f\n", perplexity, uncertainty);
    if (s->base.path) {
        printf("mean KL = %.6f +/- %.6f\n", apart.mean.value, apart.mean.error);
        printf("99%% KL = %.6f +/- %.6f\n", apart.percentile_99.value, apart.percentile_99.error);
        printf("same top token = %.2f%% +/- %.2f%%\n", 100 * apart.same_top.value,
               100 * apart.same_top.error);
    }
    fflush(stdout);
    cli_note("%" PRId64 " predictions in %" PRId64 " x %" PRId64 " of the text's %" PRIu64
             " tokens",
             s->predictions, s->chunks, s->runner.context_length, s->token_count);
    return CLI_OK;
}

int cli_perplexity(int argc, char **argv) {
    scorer s = {.runner = CLI_RUNNER_INIT, .base = CLI_RUNNER_INIT};
    bool json = false;
    const cli_option options[] = {
        CLI_RUNNER_OPTIONS(&s.runner),
        CLI_SOURCE_OPTIONS(&s.runner),
        {"file", "f", "FILE", "the text; - is stdin", .required = true, .text = &s.path},
        cli_count_option("ctx-size", "c", "tokens in a chunk (default: 512, or all if fewer)",
                         SHORTEST_CHUNK, &s.runner.context_length),
        cli_count_option("chunks", NULL, "most chunks to score (default: all)", -1, &s.chunks),
        {"against", NULL, "BASE.gguf", "also measure the KL divergence from this model",
         .text = &s.base.path},
        cli_json_option(&json),
    };
    cli_parse(argc, argv, "Measure the perplexity of a text.", options, COUNT(options));

    tenon_error error = TENON_INIT(tenon_error);
    tenon_status status = cli_runner_load(&s.runner, &error);
    status = status ? status : read_tokens(&s, &error);
    status = status ? status : choose_chunks(&s, &error);
    status = status ? status : cli_runner_start(&s.runner, &error);
    status = status || !s.base.path ? status : start_base(&s, &error);
    status = status ? status : score_text(&s, &error);
    int result = status ? cli_report(status, &error) : print_result(&s, json);
    tenon_tokens_free(s.tokens);
    tenon_tokenizer_destroy(s.tokenizer);
    free(s.divergence.each);
    cli_runner_close(&s.base);
    cli_runner_close(&s.runner);
    return result;
}

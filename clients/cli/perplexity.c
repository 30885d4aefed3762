/* tenon perplexity, measured as llama-perplexity does so that the figures compare: the text is cut
 * into chunks of one context, and the second half of each is predicted from what precedes it. */
#include "runner.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <tenon/models/tokenizer.h>

enum { DEFAULT_CHUNK = 512, SHORTEST_CHUNK = 5 /* two predictions, for a spread */ };

typedef struct scorer {
    cli_runner runner;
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

static void score_token(scorer *s, const float *logits, int32_t token) {
    uint32_t count = s->runner.summary->token_count;
    float largest = logits[0];
    for (uint32_t i = 1; i < count; i++) {
        largest = logits[i] > largest ? logits[i] : largest;
    }
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += expf(logits[i] - largest);
    }
    double loss = log(sum) - (logits[token] - largest);
    s->loss += loss;
    s->squared_loss += loss * loss;
    s->predictions++;
}

/* Feeding the last token, though nothing follows it, has the model check its id. */
static tenon_status score_chunk(scorer *s, int32_t *tokens, float *logits, tenon_error *error) {
    const cli_runner *runner = &s->runner;
    const tenon_tokenizer_summary *vocabulary = tenon_tokenizer_describe(s->tokenizer);
    int64_t length = runner->context_length;
    int64_t first = length / 2;
    if (vocabulary->adds_bos && vocabulary->bos != TENON_NO_TOKEN) {
        tokens[0] = vocabulary->bos;
    }
    tenon_status status = tenon_sequence_rewind(runner->sequence, 0, error);
    if (status == TENON_OK) {
        status = cli_runner_feed(runner, tokens, length, logits, length - first, NULL, error);
    }
    for (int64_t i = first; i + 1 < length && status == TENON_OK; i++) {
        score_token(s, logits + (i - first) * runner->summary->token_count, tokens[i + 1]);
    }
    return status;
}

static tenon_status score_text(scorer *s, tenon_error *error) {
    int64_t length = s->runner.context_length;
    float *logits;
    tenon_status status =
        cli_runner_allocate_logits(&s->runner, length - length / 2, &logits, error);
    for (int64_t i = 0; i < s->chunks && status == TENON_OK; i++) {
        char label[64] = "perplexity";
        if (i > 0) {
            snprintf(label, sizeof label, "perplexity %.4f so far,",
                     exp(s->loss / (double)s->predictions));
        }
        cli_progress(label, (uint64_t)i, (uint64_t)s->chunks);
        status = score_chunk(s, s->tokens + i * length, logits, error);
    }
    cli_progress_end();
    free(logits);
    return status;
}

static int print_result(const scorer *s, bool json) {
    double count = (double)s->predictions;
    double mean = s->loss / count;
    double perplexity = exp(mean);
    double uncertainty =
        perplexity * sqrt(fmax(s->squared_loss / count - mean * mean, 0) / (count - 1));
    if (!isfinite(uncertainty)) {
        return cli_fail("the perplexity overflows: the mean loss is %g", mean);
    }
    if (json) {
        return cli_print_json(json_pack("{sf sf sI sI sI}", "perplexity", perplexity, "uncertainty",
                                        uncertainty, "chunks", (json_int_t)s->chunks, "n_ctx",
                                        (json_int_t)s->runner.context_length, "predictions",
                                        (json_int_t)s->predictions));
    }
    printf("PPL = %.4f +/- %.5f\n", perplexity, uncertainty);
    fflush(stdout);
    cli_note("%" PRId64 " predictions in %" PRId64 " x %" PRId64 " of the text's %" PRIu64
             " tokens",
             s->predictions, s->chunks, s->runner.context_length, s->token_count);
    return CLI_OK;
}

int cli_perplexity(int argc, char **argv) {
    scorer s = {.runner = CLI_RUNNER_INIT};
    bool json = false;
    const cli_option options[] = {
        CLI_RUNNER_OPTIONS(&s.runner),
        CLI_SOURCE_OPTIONS(&s.runner),
        {"file", "f", "FILE", "the text; - is stdin", .required = true, .text = &s.path},
        cli_count_option("ctx-size", "c", "tokens in a chunk (default: 512, or all if fewer)",
                         SHORTEST_CHUNK, &s.runner.context_length),
        cli_count_option("chunks", NULL, "most chunks to score (default: all)", -1, &s.chunks),
        cli_json_option(&json),
    };
    cli_parse(argc, argv, "Measure the perplexity of a text.", options, CLI_COUNT(options));

    tenon_error error = TENON_INIT(tenon_error);
    tenon_status status = cli_runner_load(&s.runner, &error);
    status = status ? status : read_tokens(&s, &error);
    status = status ? status : choose_chunks(&s, &error);
    status = status ? status : cli_runner_start(&s.runner, &error);
    status = status ? status : score_text(&s, &error);
    int result = status ? cli_report(status, &error) : print_result(&s, json);
    tenon_tokens_free(s.tokens);
    tenon_tokenizer_destroy(s.tokenizer);
    cli_runner_close(&s.runner);
    return result;
}

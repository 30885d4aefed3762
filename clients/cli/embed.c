/* tenon embed: a vector for each text, as a JSON array of arrays. */
#include "runner.h"
#include "support/failure.h"

#include <stdlib.h>

enum { GROUP = 64 }; /* texts that are tokenized, run and printed together */

typedef struct embedder {
    cli_runner runner;
    tenon_tokenizer *tokenizer;
    int32_t *tokens;
    uint32_t lengths[GROUP], count;
    uint64_t token_count, printed;
    float *vectors;
} embedder;

static tenon_status start(embedder *e, tenon_error *error) {
    TRY(cli_runner_load(&e->runner, error));
    const tenon_model_summary *model = e->runner.summary;
    if (!model->vector_length) {
        return TENON_FAIL(error, TENON_UNSUPPORTED,
                          "%s is a %s model, not an encoder. Through llama.cpp, try: tenon exec "
                          "llama-embedding -m FILE",
                          e->runner.path, model->architecture);
    }
    TRY(tenon_tokenizer_create(e->runner.gguf, &e->tokenizer, error));
    e->runner.context_length =
        e->runner.context_length ? e->runner.context_length : model->longest_text;
    TRY(cli_runner_start(&e->runner, error));
    e->tokens = calloc((size_t)e->runner.context_length, GROUP * sizeof *e->tokens);
    e->vectors = calloc(model->vector_length, GROUP * sizeof *e->vectors);
    return e->tokens && e->vectors ? TENON_OK : fail_memory(error, "the texts");
}

static tenon_status print_group(embedder *e, tenon_error *error) {
    const tenon_texts texts = {sizeof texts, e->count,   e->tokens,
                               e->lengths,   e->vectors, .should_abort = cli_interrupted};
    tenon_status status = tenon_sequence_embed(e->runner.sequence, &texts, error);
    TRY(tenon_gguf_check(e->runner.gguf, error));
    TRY(status ? status : cli_check_input(error));
    uint32_t length = e->runner.summary->vector_length;
    for (const float *vector = e->vectors; e->count > 0; e->count--, vector += length) {
        fputs(e->printed++ ? ",\n [" : "[[", stdout);
        for (uint32_t i = 0; i < length; i++) {
            printf("%s%.9g", i ? ", " : "", (double)vector[i]);
        }
        putchar(']');
    }
    e->token_count = 0;
    return cli_flush_stdout(error);
}

/* A long text is cut as sentence-transformers cuts it, keeping its last mark. */
static tenon_status add_text(embedder *e, const char *text, size_t bytes, tenon_error *error) {
    int32_t *tokens;
    uint64_t count, most = (uint64_t)e->runner.context_length;
    TRY(tenon_tokenize(e->tokenizer, text, bytes, TENON_TOKENIZE_BOS | TENON_TOKENIZE_SEPARATOR,
                       &tokens, &count, error));
    if (count > most) {
        cli_note("warning: text %llu has %llu tokens, and is cut to %llu (-c sets that, up to %u)",
                 (unsigned long long)e->printed + e->count + 1, (unsigned long long)count,
                 (unsigned long long)most, e->runner.summary->trained_context);
        tokens[most - 1] = tokens[count - 1];
        count = most;
    }
    for (uint64_t i = 0; i < count; i++) {
        e->tokens[e->token_count++] = tokens[i];
    }
    tenon_tokens_free(tokens);
    e->lengths[e->count++] = (uint32_t)count;
    return e->count == GROUP ? print_group(e, error) : TENON_OK;
}

/* An empty line is a text too, so that vectors and lines keep their numbers. */
static tenon_status add_lines(embedder *e, const char *text, size_t bytes, tenon_error *error) {
    for (size_t at = 0, length; bytes > 0 && at <= bytes; at += length + 1) {
        const char *end = memchr(text + at, '\n', bytes - at);
        length = end ? (size_t)(end - text) - at : bytes - at;
        TRY(add_text(e, text + at, length, error));
    }
    return TENON_OK;
}

static tenon_status embed(embedder *e, const cli_list *texts, const char *path,
                          tenon_error *error) {
    char *lines = NULL;
    size_t bytes = 0;
    TRY(path ? cli_read_prose(path, TENON_TOKENIZER_MAX_TEXT_BYTES, &lines, &bytes, error)
             : TENON_OK);
    tenon_status status = start(e, error);
    for (size_t i = 0; i < texts->count && status == TENON_OK; i++) {
        status = add_text(e, texts->items[i], strlen(texts->items[i]), error);
    }
    status = status ? status : add_lines(e, lines, bytes, error);
    status = status ? status : print_group(e, error);
    if (status == TENON_OK) {
        puts(e->printed ? "]" : "[]");
    }
    free(lines);
    return status;
}

int cli_embed(int argc, char **argv) {
    embedder e = {.runner = CLI_RUNNER_INIT};
    e.runner.embeds = true;
    cli_list texts = {0};
    const char *path = NULL;
    const cli_option options[] = {
        cli_runner_option(&e.runner, 0),
        cli_runner_option(&e.runner, 1),
        cli_runner_option(&e.runner, 5),
        CLI_SOURCE_OPTIONS(&e.runner),
        {"prompt", "p", "TEXT", "a text; may be repeated", .list = &texts},
        {"file", "f", "FILE", "a text on each line; - is stdin", .text = &path},
        cli_count_option("ctx-size", "c", "tokens that a text is cut to (default: the model's)", 0,
                         &e.runner.context_length),
    };
    cli_parse(argc, argv, "Print a JSON array with a normalized vector for each text.", options,
              COUNT(options));
    tenon_error error = TENON_INIT(tenon_error);
    int result = (texts.count > 0) == (path != NULL)
                     ? cli_usage("give the texts with either -p TEXT or -f FILE")
                     : cli_report(embed(&e, &texts, path, &error), &error);
    free(e.tokens);
    free(e.vectors);
    free((void *)texts.items);
    tenon_tokenizer_destroy(e.tokenizer);
    cli_runner_close(&e.runner);
    return result;
}

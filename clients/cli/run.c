/* tenon run: streams the model's continuation of a prompt, or its reply to one. */
#include "runner.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <tenon/models/sampler.h>
#include <unistd.h>

typedef struct generator {
    cli_runner runner;
    const char *prompt, *prompt_path, *system;
    int64_t limit, top_k, seed;
    double temperature, top_p;
    bool raw;

    tenon_tokenizer *tokenizer;
    tenon_chat *chat; /* null when the prompt is continued as it is */
    tenon_sampler *sampler;
    tenon_detokenizer *detokenizer;
    int32_t *tokens;
    uint64_t token_count;
    float *logits;
    int64_t generated;
    bool line_is_open;
} generator;

static tenon_status choose_format(generator *g, tenon_error *error) {
    if (g->raw) {
        return TENON_OK;
    }
    tenon_status status = tenon_chat_create(g->runner.gguf, g->tokenizer, &g->chat, error);
    if (g->system || (status != TENON_NOT_FOUND && status != TENON_UNSUPPORTED)) {
        return status;
    }
    if (status == TENON_UNSUPPORTED) {
        cli_note("warning: %s; continuing the prompt as with --raw", error->message);
    }
    return TENON_OK;
}

static tenon_status tokenize_text(generator *g, const char *text, size_t length,
                                  tenon_error *error) {
    if (!g->chat) {
        return tenon_tokenize(g->tokenizer, text, length,
                              TENON_TOKENIZE_BOS | TENON_TOKENIZE_SPECIAL, &g->tokens,
                              &g->token_count, error);
    }
    return cli_chat_prompt(g->chat, g->system, text, length, &g->tokens, &g->token_count, error);
}

static tenon_status tokenize_prompt(generator *g, tenon_error *error) {
    if (g->prompt) {
        return tokenize_text(g, g->prompt, strlen(g->prompt), error);
    }
    char *text = NULL;
    size_t length = 0;
    tenon_status status =
        cli_read_prose(g->prompt_path, TENON_TOKENIZER_MAX_TEXT_BYTES, &text, &length, error);
    status = status ? status : tokenize_text(g, text, length, error);
    free(text);
    return status;
}

static tenon_status check_prompt(const generator *g, tenon_error *error) {
    if (g->token_count == 0) {
        return TENON_FAIL(error, TENON_INVALID, "the prompt is empty");
    }
    if (g->token_count > (uint64_t)g->runner.context_length) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE,
                          "the prompt has %" PRIu64 " tokens, but the context holds %" PRId64
                          " (-c sets it; the model was trained on %u)",
                          g->token_count, g->runner.context_length,
                          g->runner.summary->trained_context);
    }
    return TENON_OK;
}

static tenon_status create_sampler(generator *g, tenon_error *error) {
    if (g->seed < 0) {
        uint32_t bits;
        if (getentropy(&bits, sizeof bits) != 0) {
            return TENON_FAIL(error, TENON_IO_FAILED, "no random seed (%s); give one with --seed",
                              strerror(errno));
        }
        g->seed = bits;
    }
    const tenon_sampler_config config = {sizeof config, (float)g->temperature, (uint32_t)g->top_k,
                                         (float)g->top_p, (uint64_t)g->seed};
    /* An embedding table may be padded with rows that are no token. */
    uint32_t known = tenon_tokenizer_describe(g->tokenizer)->token_count;
    uint32_t rows = g->runner.summary->token_count;
    return tenon_sampler_create(&config, known < rows ? known : rows, &g->sampler, error);
}

static tenon_status prepare(generator *g, tenon_error *error) {
    tenon_status status = cli_runner_load(&g->runner, error);
    status = status ? status : tenon_tokenizer_create(g->runner.gguf, &g->tokenizer, error);
    status = status ? status : choose_format(g, error);
    status = status ? status : tokenize_prompt(g, error);
    status = status ? status : cli_runner_start(&g->runner, error);
    status = status ? status : check_prompt(g, error);
    status = status ? status : create_sampler(g, error);
    status = status ? status : cli_runner_allocate_logits(&g->runner, 1, &g->logits, error);
    uint32_t flags = g->chat ? 0 : TENON_DETOKENIZE_CONTINUE;
    return status ? status : tenon_detokenizer_create(g->tokenizer, flags, &g->detokenizer, error);
}

static void print_text(generator *g, const char *text, uint64_t bytes) {
    if (bytes == 0) {
        return;
    }
    if (isatty(STDOUT_FILENO)) {
        cli_print_prose(stdout, text, bytes);
    } else {
        fwrite(text, 1, bytes, stdout);
    }
    g->line_is_open = text[bytes - 1] != '\n';
}

static tenon_status print_token(generator *g, int32_t token, tenon_error *error) {
    const char *text;
    uint64_t bytes;
    tenon_status status = tenon_detokenizer_push(g->detokenizer, token, &text, &bytes, error);
    if (status != TENON_OK) {
        return status;
    }
    print_text(g, text, bytes);
    return cli_flush_stdout(error);
}

static void finish_text(generator *g) {
    const char *text;
    uint64_t bytes;
    tenon_detokenizer_flush(g->detokenizer, &text, &bytes);
    print_text(g, text, bytes);
    if (g->line_is_open) {
        putchar('\n');
    }
}

/* Starts from the prompt's logits. `stop` receives the reason for stopping. */
static tenon_status stream_tokens(generator *g, const char **stop, tenon_error *error) {
    *stop = "the limit of -n";
    while (g->generated != g->limit) {
        int32_t token;
        tenon_status status = tenon_sample(g->sampler, g->logits, &token, error);
        if (status == TENON_OK && tenon_tokenizer_ends_turn(g->tokenizer, token)) {
            *stop = "the end of the turn";
            break;
        }
        status = status ? status : print_token(g, token, error);
        if (status != TENON_OK || ++g->generated == g->limit) {
            return status;
        }
        if (tenon_sequence_length(g->runner.sequence) == g->runner.context_length) {
            *stop = "a full context";
            break;
        }
        status = cli_runner_feed(&g->runner, &token, 1, g->logits, 1, NULL, error);
        if (status != TENON_OK) {
            return status;
        }
    }
    return TENON_OK;
}

static tenon_status generate(generator *g, tenon_error *error) {
    double start = cli_seconds();
    tenon_status status = cli_runner_feed(&g->runner, g->tokens, (int64_t)g->token_count, g->logits,
                                          1, "reading the prompt", error);
    double middle = cli_seconds();
    const char *stop = NULL;
    status = status ? status : stream_tokens(g, &stop, error);
    double end = cli_seconds();
    finish_text(g);
    tenon_status flushed = cli_flush_stdout(status ? NULL : error);
    status = status ? status : flushed;
    if (status == TENON_OK) {
        /* The first token comes with the prompt, so the rate counts the model's runs. */
        uint64_t steps = tenon_sequence_length(g->runner.sequence) - g->token_count;
        cli_note("prompt %" PRIu64 " tokens at %.1f/s, %" PRId64
                 " generated at %.1f/s, seed %" PRId64 ", stopped at %s",
                 g->token_count, (double)g->token_count / (middle - start), g->generated,
                 steps ? (double)steps / (end - middle) : 0.0, g->seed, stop);
    }
    return status;
}

static void release(generator *g) {
    free(g->logits);
    tenon_tokens_free(g->tokens);
    tenon_detokenizer_destroy(g->detokenizer);
    tenon_sampler_destroy(g->sampler);
    tenon_chat_destroy(g->chat);
    tenon_tokenizer_destroy(g->tokenizer);
    cli_runner_close(&g->runner);
}

int cli_run(int argc, char **argv) {
    generator g = {CLI_RUNNER_INIT, .limit = -1,        .top_k = 40,
                   .seed = -1,      .temperature = 0.8, .top_p = 0.95};
    const cli_option options[] = {
        CLI_RUNNER_OPTIONS(&g.runner),
        {"prompt", "p", "TEXT", "the prompt", .text = &g.prompt},
        {"file", "f", "FILE", "take the prompt from a file; - is stdin", .text = &g.prompt_path},
        {"system-prompt", "sys", "TEXT", "the chat's system message", .text = &g.system},
        cli_count_option("n-predict", "n", "most tokens to generate (default: -1, no limit)", -1,
                         &g.limit),
        cli_count_option("ctx-size", "c", "context (default: the model's, up to 4096)", 0,
                         &g.runner.context_length),
        {"temp", NULL, "X", "temperature; 0 is greedy (default: 0.8)", .real = &g.temperature,
         .high = 1000},
        cli_count_option("top-k", NULL, "keep the N likeliest tokens; 0 keeps all (default: 40)", 0,
                         &g.top_k),
        {"top-p", NULL, "X", "keep the likeliest tokens that reach probability X (default: 0.95)",
         .real = &g.top_p, .high = 1},
        {"seed", "s", "N", "seed for sampling (default: -1, random)", .integer = &g.seed, .low = -1,
         .high = 0x1p53},
        {"raw", .help = "continue the prompt as it is, with no chat format", .on = &g.raw},
    };
    cli_parse(argc, argv, "Generate text from a prompt.", options, CLI_COUNT(options));
    if (!g.prompt == !g.prompt_path) {
        return cli_usage("give the prompt with either -p TEXT or -f FILE");
    }
    if (g.raw && g.system) {
        return cli_usage("-sys needs a chat format, which --raw turns off");
    }
    tenon_error error = TENON_INIT(tenon_error);
    tenon_status status = prepare(&g, &error);
    status = status ? status : generate(&g, &error);
    release(&g);
    return cli_report(status, &error);
}

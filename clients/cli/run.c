/* tenon run: streams the model's continuation of a prompt, or its reply to one. */
#include "runner.h"
#include "stops.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <tenon/models/sampler.h>
#include <unistd.h>

typedef struct generator {
    cli_runner runner;
    cli_chat_flags chat_flags;
    const char *prompt, *prompt_path, *system;
    int64_t limit, top_k, seed, penalty_window;
    double temperature, top_p, min_p, repeat_penalty, presence_penalty, frequency_penalty;
    bool raw, needs_chat, escapes_all, escapes_none, shows_special;
    stop_filter output;

    char *file_text;
    size_t prompt_bytes;
    tenon_tokenizer *tokenizer;
    tenon_chat *chat; /* null when the prompt is continued as it is */
    tenon_sampler *sampler;
    tenon_detokenizer *detokenizer;
    int32_t *tokens;
    uint64_t token_count;
    float *logits;
    int64_t generated;
} generator;

/* llama.cpp's escapes, in place. Any other keeps its backslash. Gives the new length. */
static size_t unescape(char *text, size_t length) {
    static const char letters[] = "nrt'\"\\", meanings[] = "\n\r\t'\"\\";
    size_t kept = 0;
    for (size_t at = 0; at < length; at++) {
        const char *rest = text + at;
        const char *letter = *rest == '\\' ? memchr(letters, rest[1], sizeof letters - 1) : NULL;
        bool is_byte = *rest == '\\' && rest[1] == 'x' && isxdigit((unsigned char)rest[2]) &&
                       isxdigit((unsigned char)rest[3]);
        at += letter ? 1 : is_byte ? 3 : 0;
        text[kept++] = (char)(letter    ? meanings[letter - letters]
                              : is_byte ? strtol((char[]){rest[2], rest[3], '\0'}, NULL, 16)
                                        : *rest);
    }
    text[kept] = '\0';
    return kept;
}

/* Arguments may be written to. A file's text has no escapes unless -e asks for them. */
static tenon_status read_prompt(generator *g, tenon_error *error) {
    tenon_status status = TENON_OK;
    if (g->prompt) {
        g->prompt_bytes = strlen(g->prompt);
    } else {
        status =
            cli_read_prose(g->prompt_path ? g->prompt_path : "-", TENON_TOKENIZER_MAX_TEXT_BYTES,
                           &g->file_text, &g->prompt_bytes, error);
        g->prompt = g->file_text;
    }
    if (g->prompt && !g->escapes_none && (g->escapes_all || !g->file_text)) {
        g->prompt_bytes = unescape((char *)g->prompt, g->prompt_bytes);
    }
    for (size_t i = 0; !g->escapes_none && i < g->output.stops.count; i++) {
        unescape((char *)g->output.stops.items[i], strlen(g->output.stops.items[i]));
    }
    return status;
}

static bool asks_for_chat(const generator *g) {
    return g->needs_chat || g->system || g->chat_flags.template_path || g->chat_flags.options;
}

/* Only a model with no template at all has its prompt continued unasked. */
static tenon_status tokenize_prompt(generator *g, tenon_error *error) {
    tenon_status status =
        g->raw ? TENON_NOT_FOUND
               : cli_chat_create(&g->chat_flags, g->runner.gguf, g->tokenizer, &g->chat, error);
    if (status == TENON_NOT_FOUND && !asks_for_chat(g)) {
        return tenon_tokenize(g->tokenizer, g->prompt, g->prompt_bytes,
                              TENON_TOKENIZE_BOS | TENON_TOKENIZE_SPECIAL, &g->tokens,
                              &g->token_count, error);
    }
    return status ? status
                  : cli_chat_prompt(g->chat, &g->chat_flags, g->system, g->prompt, g->prompt_bytes,
                                    &g->tokens, &g->token_count, error);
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
    if (g->seed < 0 || g->seed == UINT32_MAX) {
        uint32_t bits;
        if (getentropy(&bits, sizeof bits) != 0) {
            return TENON_FAIL(error, TENON_IO_FAILED, "no random seed (%s); give one with --seed",
                              strerror(errno));
        }
        g->seed = bits % UINT32_MAX;
    }
    const tenon_sampler_config config = {
        sizeof config,
        .temperature = g->temperature > 0 && g->top_p > 0 ? (float)g->temperature : 0,
        .top_k = g->top_k > 0 ? (uint32_t)g->top_k : 0,
        .top_p = (float)g->top_p,
        .seed = (uint64_t)g->seed,
        .flags = TENON_SAMPLER_TEMPERATURE_LAST,
        .min_p = (float)g->min_p,
        .penalty_window =
            (uint32_t)(g->penalty_window < 0 ? g->runner.context_length : g->penalty_window),
        .repeat_penalty = (float)g->repeat_penalty,
        .presence_penalty = (float)g->presence_penalty,
        .frequency_penalty = (float)g->frequency_penalty,
    };
    /* An embedding table may be padded with rows that are no token. */
    uint32_t known = tenon_tokenizer_describe(g->tokenizer)->token_count;
    uint32_t rows = g->runner.summary->token_count;
    return tenon_sampler_create(&config, known < rows ? known : rows, &g->sampler, error);
}

static tenon_status prepare(generator *g, tenon_error *error) {
    tenon_status status = cli_runner_load(&g->runner, error);
    status = status ? status : tenon_tokenizer_create(g->runner.gguf, &g->tokenizer, error);
    status = status ? status : tokenize_prompt(g, error);
    status = status ? status : cli_runner_start(&g->runner, error);
    status = status ? status : check_prompt(g, error);
    status = status ? status : create_sampler(g, error);
    status = status ? status : cli_runner_allocate_logits(&g->runner, 1, &g->logits, error);
    for (uint64_t i = 0; status == TENON_OK && i < g->token_count; i++) {
        tenon_sampler_accept(g->sampler, g->tokens[i]);
    }
    uint32_t flags = (g->chat ? 0 : TENON_DETOKENIZE_CONTINUE) |
                     (g->shows_special ? TENON_DETOKENIZE_SPECIAL : TENON_DETOKENIZE_REASONING);
    return status ? status : tenon_detokenizer_create(g->tokenizer, flags, &g->detokenizer, error);
}

static tenon_status print_token(generator *g, int32_t token, tenon_error *error) {
    const char *text;
    uint64_t bytes;
    tenon_status status = tenon_detokenizer_push(g->detokenizer, token, &text, &bytes, error);
    if (status != TENON_OK) {
        return status;
    }
    return stop_filter_print(&g->output, text, bytes)
               ? cli_flush_stdout(error)
               : TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
}

static void finish_text(generator *g) {
    const char *text;
    uint64_t bytes;
    tenon_detokenizer_flush(g->detokenizer, &text, &bytes);
    stop_filter_print(&g->output, text, bytes);
    stop_filter_finish(&g->output);
}

/* Starts from the prompt's logits. `stop` receives the reason for stopping. */
static tenon_status stream_tokens(generator *g, const char **stop, tenon_error *error) {
    *stop = "the limit of -n";
    while (g->generated != g->limit) {
        int32_t token;
        tenon_status status = tenon_sample(g->sampler, g->logits, &token, error);
        if (status == TENON_OK && tenon_tokenizer_ends_turn(g->tokenizer, token)) {
            *stop = "the end of the turn";
            return g->shows_special ? print_token(g, token, error) : TENON_OK;
        }
        status = status ? status : print_token(g, token, error);
        if (status != TENON_OK || ++g->generated == g->limit || g->output.has_stopped) {
            *stop = g->output.has_stopped ? "a stop string" : *stop;
            return status;
        }
        tenon_sampler_accept(g->sampler, token);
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
    free(g->file_text);
    free(g->output.stops.items);
    tenon_tokens_free(g->tokens);
    tenon_detokenizer_destroy(g->detokenizer);
    tenon_sampler_destroy(g->sampler);
    tenon_chat_destroy(g->chat);
    tenon_tokenizer_destroy(g->tokenizer);
    cli_runner_close(&g->runner);
}

static int run(generator *g) {
    static const char no_prompt[] = "give the prompt with either -p TEXT or -f FILE, or on stdin";
    bool reads_stdin = !g->prompt && !g->prompt_path;
    if ((g->prompt && g->prompt_path) || (reads_stdin && isatty(STDIN_FILENO))) {
        return cli_usage(no_prompt);
    }
    if (g->raw && asks_for_chat(g)) {
        return cli_usage("-sys, -cnv and the template's flags need a chat, which --raw turns off");
    }
    tenon_error error = TENON_INIT(tenon_error);
    tenon_status status = read_prompt(g, &error);
    if (status == TENON_OK && reads_stdin && g->prompt_bytes == 0) {
        return cli_usage(no_prompt);
    }
    status = status ? status : prepare(g, &error);
    return cli_report(status ? status : generate(g, &error), &error);
}

static cli_option real_option(const char *name, const char *help, double low, double high,
                              double *real) {
    return (cli_option){name, NULL, "X", help, .real = real, .low = low, .high = high};
}

int cli_run(int argc, char **argv) {
    generator g = {CLI_RUNNER_INIT, .limit = -1,          .top_k = 40,
                   .seed = -1,      .penalty_window = 64, .temperature = 0.8,
                   .top_p = 0.95,   .min_p = 0.05,        .repeat_penalty = 1};
    const cli_option options[] = {
        CLI_RUNNER_OPTIONS(&g.runner),
        {"prompt", "p", "TEXT", "the prompt, with escapes such as \\n (default: stdin)",
         .text = &g.prompt},
        {"file", "f", "FILE", "take the prompt from a file; - is stdin", .text = &g.prompt_path},
        {"system-prompt", "sys", "TEXT", "the chat's system message", .text = &g.system},
        {"escape", "e", .help = "read escapes in a file's prompt too", .on = &g.escapes_all,
         .off = &g.escapes_none},
        {"no-escape", .help = "take backslashes as they are", .on = &g.escapes_none},
        {"raw", "no-cnv no-conversation",
         .help = "continue the prompt as it is, with no chat template", .on = &g.raw},
        {"conversation", "cnv", .help = "fail if there is no chat template", .on = &g.needs_chat},
        {"single-turn", "st", .help = "give one reply and exit, as always"},
        {"jinja", .help = "run the chat template, as always"},
        cli_template_option(&g.chat_flags),
        cli_template_variables_option(&g.chat_flags),
        cli_count_option("n-predict", "n predict",
                         "most tokens to generate; -1 and -2 go on to a full context (default: -1)",
                         -2, &g.limit),
        cli_count_option("ctx-size", "c", "context (default: the model's, up to 4096)", 0,
                         &g.runner.context_length),
        {"reverse-prompt", "r stop", "TEXT", "stop before this text; may be repeated",
         .list = &g.output.stops},
        {"special", "sp", .help = "print control tokens too", .on = &g.shows_special},
        {"temp", "temperature", "X", "temperature; 0 or less is greedy (default: 0.8)",
         .real = &g.temperature, .low = -1000, .high = 1000},
        cli_count_option("top-k", NULL, "keep the N likeliest tokens; 0 keeps all (default: 40)",
                         -1, &g.top_k),
        real_option("top-p", "keep the likeliest tokens that reach probability X (default: 0.95)",
                    0, 1, &g.top_p),
        real_option("min-p", "keep tokens at least X times as likely as the best (default: 0.05)",
                    0, 1, &g.min_p),
        cli_count_option(
            "repeat-last-n", NULL,
            "tokens that the penalties look back over; -1 is the context (default: 64)", -1,
            &g.penalty_window),
        real_option("repeat-penalty", "divide their logits by X (default: 1)", 0.001, 1000,
                    &g.repeat_penalty),
        real_option("presence-penalty", "take X off their logits (default: 0)", -1000, 1000,
                    &g.presence_penalty),
        real_option("frequency-penalty", "take X off for each time (default: 0)", -1000, 1000,
                    &g.frequency_penalty),
        {"seed", "s", "N", "seed for sampling (default: -1, random)", .integer = &g.seed, .low = -1,
         .high = 0x1p53},
    };
    cli_parse(argc, argv, "Generate text from a prompt.", options, CLI_COUNT(options));
    int result = run(&g);
    release(&g);
    return result;
}

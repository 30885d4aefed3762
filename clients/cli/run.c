/* tenon run: streams the model's continuation of a prompt, or its replies. */
#include "generator.h"
#include "support/failure.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct request {
    generator generator;
    const char *prompt, *prompt_path;
    bool raw, converses, has_one_turn, escapes_all, escapes_none;
    char *file_text;
    size_t prompt_bytes;
} request;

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
static tenon_status read_prompt(request *r, tenon_error *error) {
    tenon_status status = TENON_OK;
    if (r->prompt) {
        r->prompt_bytes = strlen(r->prompt);
    } else if (r->prompt_path || !r->converses || r->has_one_turn) {
        status =
            cli_read_prose(r->prompt_path ? r->prompt_path : "-", TENON_TOKENIZER_MAX_TEXT_BYTES,
                           &r->file_text, &r->prompt_bytes, error);
        r->prompt = r->file_text;
    }
    if (r->prompt && !r->escapes_none && (r->escapes_all || !r->file_text)) {
        r->prompt_bytes = unescape((char *)r->prompt, r->prompt_bytes);
    }
    for (size_t i = 0; !r->escapes_none && i < r->generator.stops.count; i++) {
        unescape((char *)r->generator.stops.items[i], strlen(r->generator.stops.items[i]));
    }
    return status;
}

static bool asks_for_chat(const request *r) {
    const generator *g = &r->generator;
    return r->converses || g->system || g->chat_flags.template_path || g->chat_flags.options;
}

/* Only a model with no template at all has its prompt continued unasked. */
static tenon_status choose_chat(request *r, tenon_error *error) {
    generator *g = &r->generator;
    tenon_status status =
        r->raw ? TENON_NOT_FOUND
               : cli_chat_create(&g->chat_flags, g->runner.gguf, g->tokenizer, &g->chat, error);
    return status == TENON_NOT_FOUND && !asks_for_chat(r) ? TENON_OK : status;
}

static tenon_status reply_once(request *r, tenon_error *error) {
    generator *g = &r->generator;
    int32_t *tokens;
    uint64_t count;
    TRY(g->chat
            ? cli_chat_prompt(g->chat, &g->chat_flags, g->system, r->prompt, r->prompt_bytes,
                              &tokens, &count, error)
            : tenon_tokenize(g->tokenizer, r->prompt, r->prompt_bytes,
                             TENON_TOKENIZE_BOS | TENON_TOKENIZE_SPECIAL, &tokens, &count, error));
    tenon_status status = generator_start(g, error);
    status = status ? status : generator_reply(g, tokens, count, error);
    tenon_tokens_free(tokens);
    return status;
}

static tenon_status generate(request *r, tenon_error *error) {
    TRY(generator_load(&r->generator, error));
    TRY(choose_chat(r, error));
    if (!r->converses || r->has_one_turn) {
        return reply_once(r, error);
    }
    TRY(generator_start(&r->generator, error));
    return converse(&r->generator, r->prompt, r->prompt_bytes, error);
}

static int run(request *r) {
    static const char no_prompt[] = "give the prompt with either -p TEXT or -f FILE, or on stdin";
    bool reads_stdin = !r->prompt && !r->prompt_path;
    bool is_typed = reads_stdin && isatty(STDIN_FILENO);
    if ((r->prompt && r->prompt_path) || (is_typed && (r->raw || r->has_one_turn))) {
        return cli_usage(no_prompt);
    }
    if (r->raw && asks_for_chat(r)) {
        return cli_usage("-sys, -cnv and the template's flags need a chat, which --raw turns off");
    }
    r->converses |= is_typed;
    tenon_error error = TENON_INIT(tenon_error);
    tenon_status status = read_prompt(r, &error);
    if (status == TENON_OK && reads_stdin && r->prompt && r->prompt_bytes == 0) {
        return cli_usage(no_prompt);
    }
    return cli_report(status ? status : generate(r, &error), &error);
}

static cli_option real_option(const char *name, const char *help, double low, double high,
                              double *real) {
    return (cli_option){name, NULL, "X", help, .real = real, .low = low, .high = high};
}

int cli_run(int argc, char **argv) {
    request r = {.generator = {CLI_RUNNER_INIT, CLI_RUNNER_INIT, .limit = -1, .top_k = 40,
                               .seed = -1, .penalty_window = 64, .longest_draft = 15,
                               .temperature = 0.8, .top_p = 0.95, .min_p = 0.05,
                               .repeat_penalty = 1}};
    generator *g = &r.generator;
    const cli_option options[] = {
        CLI_RUNNER_OPTIONS(&g->runner),
        CLI_SOURCE_OPTIONS(&g->runner),
        {"prompt", "p", "TEXT", "the prompt, with escapes such as \\n (default: stdin)",
         .text = &r.prompt},
        {"file", "f", "FILE", "take the prompt from a file; - is stdin", .text = &r.prompt_path},
        {"system-prompt", "sys", "TEXT", "the chat's system message", .text = &g->system},
        {"escape", "e", .help = "read escapes in a file's prompt too", .on = &r.escapes_all,
         .off = &r.escapes_none},
        {"no-escape", .help = "take backslashes as they are", .on = &r.escapes_none},
        {"raw", "no-cnv no-conversation",
         .help = "continue the prompt as it is, with no chat template", .on = &r.raw},
        {"conversation", "cnv",
         .help = "chat, a turn for each line of input (default: with no prompt, on a terminal)",
         .on = &r.converses},
        {"single-turn", "st", .help = "give one reply and exit, even with -cnv",
         .on = &r.has_one_turn},
        {"jinja", .help = "run the chat template, as always"},
        cli_template_option(&g->chat_flags),
        cli_template_variables_option(&g->chat_flags),
        cli_count_option("n-predict", "n predict",
                         "most tokens to generate; -1 and -2 go on to a full context (default: -1)",
                         -2, &g->limit),
        cli_count_option("ctx-size", "c", "context (default: the model's)", 0,
                         &g->runner.context_length),
        {"reverse-prompt", "r stop", "TEXT", "stop before this text; may be repeated",
         .list = &g->stops},
        {"special", "sp", .help = "print control tokens too", .on = &g->shows_special},
        {"temp", "temperature", "X", "temperature; 0 or less is greedy (default: 0.8)",
         .real = &g->temperature, .low = -1000, .high = 1000},
        cli_count_option("top-k", NULL, "keep the N likeliest tokens; 0 keeps all (default: 40)",
                         -1, &g->top_k),
        real_option("top-p", "keep the likeliest tokens that reach probability X (default: 0.95)",
                    0, 1, &g->top_p),
        real_option("min-p", "keep tokens at least X times as likely as the best (default: 0.05)",
                    0, 1, &g->min_p),
        cli_count_option(
            "repeat-last-n", NULL,
            "tokens that the penalties look back over; -1 is the context (default: 64)", -1,
            &g->penalty_window),
        real_option("repeat-penalty", "divide their logits by X (default: 1)", 0.001, 1000,
                    &g->repeat_penalty),
        real_option("presence-penalty", "take X off their logits (default: 0)", -1000, 1000,
                    &g->presence_penalty),
        real_option("frequency-penalty", "take X off for each time (default: 0)", -1000, 1000,
                    &g->frequency_penalty),
        {"model-draft", "md", "FILE", "a smaller model that drafts tokens",
         .text = &g->helper.path},
        {"draft-max", "draft spec-draft-n-max", "N",
         "most tokens in a draft; 0 drafts none (default: 15)", .integer = &g->longest_draft,
         .high = TENON_DRAFT_MAX_TOKENS},
        {"seed", "s", "N", "seed for sampling (default: -1, random)", .integer = &g->seed,
         .low = -1, .high = 0x1p53},
    };
    cli_parse(argc, argv, "Generate text from a prompt, or chat.", options, COUNT(options));
    int result = run(&r);
    free(r.file_text);
    generator_close(g);
    return result;
}

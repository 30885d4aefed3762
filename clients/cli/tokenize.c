/* tenon tokenize: a text's token ids, as a JSON array. */
#include "cli.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct request {
    const char *model;
    const char *file;
    const char *prompt;
    const char *system;
    bool chat;
    bool plain;
} request;

static tenon_status tokenize_chat(const tenon_gguf *gguf, const tenon_tokenizer *tokenizer,
                                  const char *system, const char *text, size_t length,
                                  int32_t **tokens, uint64_t *count, tenon_error *error) {
    tenon_chat *chat;
    tenon_status status = tenon_chat_create(gguf, tokenizer, &chat, error);
    if (status != TENON_OK) {
        return status;
    }
    status =
        cli_chat_prompt(chat, &(cli_chat_flags){0}, system, text, length, tokens, count, error);
    tenon_chat_destroy(chat);
    return status;
}

static tenon_status print_ids(const request *wanted, const tenon_gguf *gguf, const char *text,
                              size_t length, tenon_error *error) {
    tenon_tokenizer *tokenizer;
    tenon_status status = tenon_tokenizer_create(gguf, &tokenizer, error);
    if (status != TENON_OK) {
        return status;
    }
    int32_t *tokens = NULL;
    uint64_t count = 0;
    if (wanted->chat) {
        status =
            tokenize_chat(gguf, tokenizer, wanted->system, text, length, &tokens, &count, error);
    } else {
        uint32_t flags = wanted->plain ? 0 : TENON_TOKENIZE_SPECIAL;
        status = tenon_tokenize(tokenizer, text, length, flags, &tokens, &count, error);
    }
    if (status == TENON_OK) {
        putchar('[');
        for (uint64_t i = 0; i < count; i++) {
            printf("%s%" PRId32, i > 0 ? ", " : "", tokens[i]);
        }
        puts("]");
    }
    tenon_tokens_free(tokens);
    tenon_tokenizer_destroy(tokenizer);
    return status;
}

static tenon_status tokenize(const request *wanted, tenon_error *error) {
    tenon_gguf *gguf;
    cli_guard_input(wanted->model);
    tenon_status status = tenon_gguf_open(wanted->model, &gguf, error);
    if (status != TENON_OK) {
        return status;
    }
    char *contents = NULL;
    size_t length = wanted->prompt ? strlen(wanted->prompt) : 0;
    if (wanted->file) {
        status =
            cli_read_file(wanted->file, TENON_TOKENIZER_MAX_TEXT_BYTES, &contents, &length, error);
    }
    if (status == TENON_OK) {
        status = print_ids(wanted, gguf, wanted->file ? contents : wanted->prompt, length, error);
    }
    free(contents);
    tenon_gguf_close(gguf);
    return status;
}

int cli_tokenize(int argc, char **argv) {
    request wanted = {0};
    const cli_option options[] = {
        cli_model_option(&wanted.model),
        {"file", "f", "FILE", "the text, byte for byte; - is standard input", .text = &wanted.file},
        {"prompt", "p", "TEXT", "the text itself", .text = &wanted.prompt},
        {"no-parse-special", .help = "treat the spelling of a control token as plain text",
         .on = &wanted.plain},
        {"chat", .help = "lay the text out as a user's message in the model's chat format",
         .on = &wanted.chat},
        {"system-prompt", "sys", "TEXT", "with --chat, the system message", .text = &wanted.system},
    };
    cli_parse(argc, argv, "Print a text's token ids as a JSON array. No BOS is added.", options,
              COUNT(options));
    if (!wanted.file == !wanted.prompt) {
        return cli_usage("give the text with either -f FILE or -p TEXT");
    }
    if (wanted.system && !wanted.chat) {
        return cli_usage("--system-prompt needs --chat");
    }
    tenon_error error = TENON_INIT(tenon_error);
    return cli_report(tokenize(&wanted, &error), &error);
}

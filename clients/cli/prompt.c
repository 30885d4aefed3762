/* tenon prompt: what a chat template makes of a conversation; and the template's flags. */
#include "cli.h"
#include "support/failure.h"

#include <stdlib.h>

enum { LONGEST_MESSAGES = 128 << 20 };

cli_option cli_template_option(cli_chat_flags *flags) {
    return (cli_option){"chat-template-file", NULL, "FILE",
                        "a Jinja template in place of the model's", .text = &flags->template_path};
}

cli_option cli_template_variables_option(cli_chat_flags *flags) {
    return (cli_option){"chat-template-kwargs", NULL, "JSON",
                        "an object of the template's variables, such as tools or enable_thinking",
                        .text = &flags->options};
}

tenon_status cli_chat_create(const cli_chat_flags *flags, const tenon_gguf *gguf,
                             const tenon_tokenizer *tokenizer, tenon_chat **chat,
                             tenon_error *error) {
    if (!flags->template_path) {
        return tenon_chat_create(gguf, tokenizer, chat, error);
    }
    char *source;
    size_t length;
    TRY(cli_read_source(flags->template_path, TENON_CHAT_MAX_TEMPLATE_BYTES, &source, &length,
                        error));
    tenon_status status = tenon_chat_create_from_text(source, length, tokenizer, chat, error);
    free(source);
    return status;
}

tenon_status cli_chat_prompt(const tenon_chat *chat, const cli_chat_flags *flags,
                             const char *system, const char *text, size_t length, int32_t **tokens,
                             uint64_t *count, tenon_error *error) {
    const tenon_chat_message first = {sizeof first, TENON_CHAT_SYSTEM, system,
                                      system ? strlen(system) : 0};
    const tenon_chat_message second = {sizeof second, TENON_CHAT_USER, text, length};
    const tenon_chat_message *const messages[] = {&first, &second};
    return tenon_chat_tokenize_with(chat, messages + !system, system ? 2 : 1, flags->options,
                                    tokens, count, error);
}

typedef struct request {
    const char *model, *messages_path;
    cli_chat_flags flags;
    tenon_gguf *gguf;
    tenon_tokenizer *tokenizer;
    tenon_chat *chat;
    char *messages, *prompt;
} request;

static tenon_status print_prompt(request *r, tenon_error *error) {
    size_t length;
    uint64_t bytes;
    if (r->model) {
        cli_guard_input(r->model);
        TRY(tenon_gguf_open(r->model, &r->gguf, error));
        tenon_status status = tenon_tokenizer_create(r->gguf, &r->tokenizer, error);
        TRY(status == TENON_NOT_FOUND ? TENON_OK : status);
    }
    TRY(cli_chat_create(&r->flags, r->gguf, r->tokenizer, &r->chat, error));
    TRY(cli_read_source(r->messages_path, LONGEST_MESSAGES, &r->messages, &length, error));
    TRY(tenon_chat_render(r->chat, r->messages, r->flags.options, &r->prompt, &bytes, error));
    cli_print_text(r->prompt, bytes);
    return TENON_OK;
}

int cli_prompt(int argc, char **argv) {
    request r = {0};
    const cli_option options[] = {
        {"model", "m", "FILE", "the GGUF model, for its template and its special tokens",
         .text = &r.model},
        {"messages", NULL, "FILE", "a JSON array of messages in OpenAI's form; - is stdin",
         .required = true, .text = &r.messages_path},
        cli_template_option(&r.flags),
        cli_template_variables_option(&r.flags),
    };
    cli_parse(argc, argv, "Print the prompt that a chat template makes of a conversation.", options,
              COUNT(options));
    if (!r.model && !r.flags.template_path) {
        return cli_usage("give the template with -m FILE or --chat-template-file FILE");
    }
    tenon_error error = TENON_INIT(tenon_error);
    tenon_status status = print_prompt(&r, &error);
    tenon_chat_text_free(r.prompt);
    free(r.messages);
    tenon_chat_destroy(r.chat);
    tenon_tokenizer_destroy(r.tokenizer);
    tenon_gguf_close(r.gguf);
    return cli_report(status, &error);
}

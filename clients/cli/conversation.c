/* A chat of several turns. Each turn's prompt is the whole conversation, through the template. */
#include "generator.h"
#include "stops.h"
#include "support/failure.h"

#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef HAVE_LINE_EDITING
#include <editline/readline.h>
#endif

/* Without its newline; null at the end of the input. The caller frees it. */
static char *read_line(const char *prompt) {
    bool is_typed = isatty(STDIN_FILENO);
#ifdef HAVE_LINE_EDITING
    if (is_typed && isatty(STDOUT_FILENO)) {
        char *typed = readline(prompt);
        if (typed && *typed) {
            add_history(typed);
        }
        return typed;
    }
#endif
    fputs(is_typed ? prompt : "", stderr);
    char *line = NULL;
    ssize_t length = getline(&line, &(size_t){0}, stdin);
    if (length < 0) {
        free(line);
        return NULL;
    }
    length -= length > 0 && line[length - 1] == '\n';
    length -= length > 0 && line[length - 1] == '\r';
    line[length] = '\0';
    return line;
}

/* A line that ends with a backslash goes on in the next. */
static char *read_message(void) {
    char *text = read_line("> ");
    while (text && *text && text[strlen(text) - 1] == '\\') {
        char *next = read_line("  "), *joined;
        if (!next) {
            break;
        }
        int length = asprintf(&joined, "%.*s\n%s", (int)strlen(text) - 1, text, next);
        free(next);
        free(text);
        text = length < 0 ? NULL : joined;
    }
    return text;
}

static bool add_message(json_t *messages, const char *role, const char *text, size_t bytes) {
    return json_array_append_new(messages, json_pack("{ss so}", "role", role, "content",
                                                     cli_json_string(text, bytes))) == 0;
}

/* gpt-oss's template takes only the final channel of a reply. Others drop reasoning themselves. */
static bool add_reply(json_t *messages, const char *text, size_t bytes) {
    static const char channel[] = "<|channel|>", final[] = "<|channel|>final<|message|>";
    const char *answer = strstr(text, final);
    size_t start = answer ? (size_t)(answer - text) + strlen(final)
                   : strncmp(text, channel, strlen(channel)) == 0 ? bytes
                                                                  : 0;
    return add_message(messages, "assistant", text + start, bytes - start);
}

static tenon_status reply(generator *g, json_t *messages, tenon_error *error) {
    char *listed = json_dumps(messages, JSON_COMPACT);
    transcript said = {0};
    int32_t *tokens = NULL;
    uint64_t count;
    g->transcript = &said;
    tenon_status status = listed ? tenon_chat_tokenize_json(g->chat, listed, g->chat_flags.options,
                                                            &tokens, &count, error)
                                 : fail_memory(error, "the conversation");
    if (status == TENON_OK) {
        cli_catch_interrupt();
        status = generator_reply(g, tokens, count, error);
        if (cli_forgive_interrupt() && status == TENON_CANCELLED) {
            cli_note("stopped");
            status = TENON_OK;
        }
    }
    g->transcript = NULL;
    if (status == TENON_OK &&
        (said.lacks_memory || !add_reply(messages, said.text ? said.text : "", said.bytes))) {
        status = fail_memory(error, "the conversation");
    }
    tenon_tokens_free(tokens);
    free(listed);
    free(said.text);
    return status;
}

/* At a terminal a message that does not fit, or that the template refuses, costs only itself. */
static tenon_status take_turn(generator *g, json_t *messages, const char *text, size_t bytes,
                              tenon_error *error) {
    if (!add_message(messages, "user", text, bytes)) {
        return fail_memory(error, "the conversation");
    }
    tenon_status status = reply(g, messages, error);
    if ((status == TENON_OUT_OF_RANGE || status == TENON_INVALID) && isatty(STDIN_FILENO)) {
        cli_note("%s; /clear starts again", error->message);
        json_array_remove(messages, json_array_size(messages) - 1);
        return TENON_OK;
    }
    return status;
}

static tenon_status start_again(const generator *g, json_t *messages, tenon_error *error) {
    bool fits = json_array_clear(messages) == 0 &&
                (!g->system || add_message(messages, "system", g->system, strlen(g->system)));
    return fits ? TENON_OK : fail_memory(error, "the conversation");
}

tenon_status converse(generator *g, const char *first, size_t bytes, tenon_error *error) {
    json_t *messages = json_array();
    tenon_status status = start_again(g, messages, error);
    if (isatty(STDIN_FILENO)) {
        setlocale(LC_CTYPE, "");
        cli_note("Ctrl-C stops a reply, /clear starts again, and Ctrl-D or /exit ends");
    }
    if (first && status == TENON_OK) {
        status = take_turn(g, messages, first, bytes, error);
    }
    for (bool goes_on = true; goes_on && status == TENON_OK;) {
        char *text = read_message();
        goes_on = text && strcmp(text, "/exit") != 0;
        if (goes_on && *text) {
            status = strcmp(text, "/clear") == 0
                         ? start_again(g, messages, error)
                         : take_turn(g, messages, text, strlen(text), error);
        }
        free(text);
    }
    json_decref(messages);
    return status;
}

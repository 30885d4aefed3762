/* Running a chat template, and tokenizing what it gives. */
#include "encoder.h"
#include "support/failure.h"
#include "support/json.h"
#include "template/template.h"

#include <tenon/models/chat.h>

struct tenon_chat {
    const tenon_tokenizer *tokenizer; /* may be null */
    template_program *usual;
    template_program *for_tools; /* may be null */
    const char *format_name;
};

/* Only a name for people: it changes nothing. */
static const char *family_of(span source) {
    static const char *const markers[][2] = {
        {"<|im_start|>", "ChatML"}, {"<|start_header_id|>", "Llama 3"}, {"[INST]", "Mistral"}};
    for (size_t i = 0; i < sizeof markers / sizeof *markers; i++) {
        if (memmem(source.data, source.length, markers[i][0], strlen(markers[i][0]))) {
            return markers[i][1];
        }
    }
    return "Jinja";
}

static tenon_status compile(span source, const char *path, template_program **program,
                            tenon_error *error) {
    char name[400];
    snprintf(name, sizeof name, "%.300s%sthe chat template", path ? path : "", path ? ": " : "");
    if (source.length > TENON_CHAT_MAX_TEMPLATE_BYTES) {
        return TENON_FAIL(error, TENON_BAD_FILE, "%s has %zu bytes; the limit is %u", name,
                          source.length, TENON_CHAT_MAX_TEMPLATE_BYTES);
    }
    return template_compile(source, name, program, error);
}

static tenon_status create(span source, const char *tool_source, const char *path,
                           const tenon_tokenizer *tokenizer, tenon_chat **chat,
                           tenon_error *error) {
    tenon_chat *made = calloc(1, sizeof *made);
    if (!made) {
        return TEXT_NO_MEMORY(error);
    }
    tenon_status status = compile(source, path, &made->usual, error);
    if (status == TENON_OK && tool_source) {
        status = compile(span_of(tool_source), path, &made->for_tools, error);
    }
    if (status != TENON_OK) {
        tenon_chat_destroy(made);
        return status;
    }
    made->tokenizer = tokenizer;
    made->format_name = family_of(source);
    *chat = made;
    return TENON_OK;
}

tenon_status tenon_chat_create(const tenon_gguf *gguf, const tenon_tokenizer *tokenizer,
                               tenon_chat **chat, tenon_error *error) {
    const char *path = tenon_gguf_describe(gguf)->path, *source = "", *tool_source = NULL;
    if (tenon_gguf_find(gguf, KEY_CHAT_TEMPLATE)) {
        TRY(tenon_gguf_get_string(gguf, KEY_CHAT_TEMPLATE, &source, error));
    }
    if (!*source) {
        return TENON_FAIL(error, TENON_NOT_FOUND, "%s has no chat template", path);
    }
    if (tenon_gguf_find(gguf, KEY_TOOL_TEMPLATE)) {
        TRY(tenon_gguf_get_string(gguf, KEY_TOOL_TEMPLATE, &tool_source, error));
    }
    return create(span_of(source), tool_source, path, tokenizer, chat, error);
}

tenon_status tenon_chat_create_from_text(const char *source, uint64_t bytes,
                                         const tenon_tokenizer *tokenizer, tenon_chat **chat,
                                         tenon_error *error) {
    return create((span){bytes ? source : "", bytes < SIZE_MAX ? bytes : SIZE_MAX}, NULL, NULL,
                  tokenizer, chat, error);
}

void tenon_chat_destroy(tenon_chat *chat) {
    if (chat) {
        template_destroy(chat->usual);
        template_destroy(chat->for_tools);
        free(chat);
    }
}

const char *tenon_chat_format_name(const tenon_chat *chat) {
    return chat->format_name;
}

/* Templates build control tokens from a role, as in '<|' + role + '|>'. */
static bool is_users_text(const char *variable, const char *key, span text) {
    static const char *const conversation[] = {"messages", "tools", "documents", NULL};
    static const char *const roles[] = {"system",   "developer", "user",        "assistant", "tool",
                                        "function", "ipython",   "observation", NULL};
    return span_is_one_of(span_of(variable), conversation) &&
           !(key && strcmp(key, "role") == 0 && span_is_one_of(text, roles));
}

/* Takes over `value`, and keeps what the options have given. */
static bool set_default(json_t *variables, const char *name, json_t *value) {
    if (json_object_get(variables, name)) {
        json_decref(value);
        return true;
    }
    return json_object_set_new(variables, name, value) == 0;
}

static bool set_token(json_t *variables, const char *name, const vocabulary *vocab, int32_t token) {
    span text = token == TENON_NO_TOKEN ? span_of("") : vocabulary_text(vocab, token);
    return token == TENON_NO_TOKEN ||
           set_default(variables, name, json_stringn_nocheck(text.data, text.length));
}

static bool set_tokens(const tenon_tokenizer *tokenizer, json_t *variables) {
    const vocabulary *vocab = &tokenizer->vocab;
    if (!tokenizer->named_tokens) {
        return set_token(variables, "bos_token", vocab, vocab->bos) &&
               set_token(variables, "eos_token", vocab, vocab->eos) &&
               set_token(variables, "unk_token", vocab, vocab->unknown) &&
               set_token(variables, "pad_token", vocab, vocab->padding);
    }
    bool fits = true;
    const char *name;
    json_t *spelling;
    json_object_foreach(tokenizer->named_tokens, name, spelling) {
        fits &= set_default(variables, name, json_deep_copy(spelling)); /* threads share nothing */
    }
    return fits;
}

/* The variables that transformers gives every template. */
static bool set_defaults(const tenon_chat *chat, json_t *variables) {
    return set_default(variables, "add_generation_prompt", json_true()) &&
           set_default(variables, "tools", json_null()) &&
           set_default(variables, "documents", json_null()) &&
           (!chat->tokenizer || set_tokens(chat->tokenizer, variables));
}

/* Takes over the two JSON values, which are null if memory was short. */
static tenon_status render(const tenon_chat *chat, json_t *messages, json_t *variables,
                           template_rendering rendering, tenon_error *error) {
    bool fits =
        json_object_set_new(variables, "messages", messages) == 0 && set_defaults(chat, variables);
    bool has_tools = chat->for_tools && !json_is_null(json_object_get(variables, "tools"));
    rendering.variables = variables;
    rendering.quotes = is_users_text;
    tenon_status status =
        fits ? template_render(has_tools ? chat->for_tools : chat->usual, &rendering, error)
             : TEXT_NO_MEMORY(error);
    json_decref(variables);
    return status;
}

static tenon_status check_json_messages(const json_t *messages, tenon_error *error) {
    if (!json_is_array(messages)) {
        return TENON_FAIL(error, TENON_INVALID, "the messages are not a JSON array");
    }
    for (size_t i = 0; i < json_array_size(messages); i++) {
        if (!json_is_string(json_object_get(json_array_get(messages, i), "role"))) {
            return TENON_FAIL(error, TENON_INVALID, "chat message %zu is not an object with a role",
                              i);
        }
    }
    return TENON_OK;
}

static tenon_status read_options(const char *options, json_t **variables, tenon_error *error) {
    TRY(on_one_line(
        load_json_text(options ? options : "{}", "the template's options", variables, error),
        error));
    if (!json_is_object(*variables)) {
        json_decref(*variables);
        return TENON_FAIL(error, TENON_INVALID, "the template's options are not a JSON object");
    }
    return TENON_OK;
}

static tenon_status render_json(const tenon_chat *chat, const char *messages, const char *options,
                                template_rendering rendering, tenon_error *error) {
    json_t *list, *variables;
    TRY(on_one_line(load_json_text(messages, "the messages", &list, error), error));
    tenon_status status = check_json_messages(list, error);
    status = status ? status : read_options(options, &variables, error);
    if (status != TENON_OK) {
        json_decref(list);
        return status;
    }
    return render(chat, list, variables, rendering, error);
}

typedef struct prompt {
    const tenon_tokenizer *tokenizer;
    int32_t *tokens;
    char *text;
    uint64_t count;
} prompt;

static tenon_status take_text(void *user, const template_output *output, tenon_error *error) {
    prompt *result = user;
    result->count = output->text.length;
    result->text = calloc(output->text.length + 1, 1);
    if (!result->text) {
        return TEXT_NO_MEMORY(error);
    }
    memcpy(result->text, output->text.data, output->text.length);
    return TENON_OK;
}

static tenon_status take_tokens(void *user, const template_output *output, tenon_error *error) {
    prompt *result = user;
    if (!result->tokenizer) {
        return TENON_FAIL(error, TENON_INVALID, "the chat has no tokenizer");
    }
    const encoding request = {output->text, .is_quoted = output->is_quoted};
    return encode(result->tokenizer, &request, &result->tokens, &result->count, error);
}

tenon_status tenon_chat_render(const tenon_chat *chat, const char *messages, const char *options,
                               char **text, uint64_t *bytes, tenon_error *error) {
    prompt result = {0};
    TRY(render_json(chat, messages, options,
                    (template_rendering){.take = take_text, .user = &result}, error));
    *text = result.text;
    *bytes = result.count;
    return TENON_OK;
}

void tenon_chat_text_free(char *text) {
    free(text);
}

tenon_status tenon_chat_tokenize_json(const tenon_chat *chat, const char *messages,
                                      const char *options, int32_t **tokens, uint64_t *count,
                                      tenon_error *error) {
    prompt result = {.tokenizer = chat->tokenizer};
    TRY(render_json(chat, messages, options,
                    (template_rendering){.take = take_tokens, .user = &result}, error));
    *tokens = result.tokens;
    *count = result.count;
    return TENON_OK;
}

static tenon_status check_messages(const tenon_chat_message *const *messages, uint32_t count,
                                   tenon_error *error) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (messages[i]->size < offsetof(tenon_chat_message, bytes) + sizeof messages[i]->bytes) {
            return TENON_FAIL(error, TENON_INVALID, "chat message %u has no size set", i);
        }
        bytes = messages[i]->bytes < UINT64_MAX - bytes ? bytes + messages[i]->bytes : UINT64_MAX;
        uint32_t role = messages[i]->role;
        if (role < TENON_CHAT_SYSTEM || role > TENON_CHAT_ASSISTANT) {
            return TENON_FAIL(error, TENON_INVALID, "chat message %u has unknown role %u", i, role);
        }
        if (role == TENON_CHAT_SYSTEM && i > 0) {
            return TENON_FAIL(error, TENON_INVALID,
                              "chat message %u is a system message; only the first may be", i);
        }
    }
    if (count == 0 || messages[count - 1]->role != TENON_CHAT_USER) {
        return TENON_FAIL(error, TENON_INVALID, "a chat must end with a message from the user");
    }
    return check_text_size(bytes, error);
}

static json_t *list_messages(const tenon_chat_message *const *messages, uint32_t count) {
    static const char *const roles[] = {[TENON_CHAT_SYSTEM] = "system",
                                        [TENON_CHAT_USER] = "user",
                                        [TENON_CHAT_ASSISTANT] = "assistant"};
    json_t *list = json_array();
    for (uint32_t i = 0; list && i < count; i++) {
        json_t *content =
            json_stringn_nocheck(messages[i]->bytes ? messages[i]->text : "", messages[i]->bytes);
        if (json_array_append_new(list, json_pack("{ss so}", "role", roles[messages[i]->role],
                                                  "content", content)) != 0) {
            json_decref(list);
            list = NULL;
        }
    }
    return list;
}

tenon_status tenon_chat_tokenize_with(const tenon_chat *chat,
                                      const tenon_chat_message *const *messages,
                                      uint32_t message_count, const char *options, int32_t **tokens,
                                      uint64_t *count, tenon_error *error) {
    json_t *variables;
    TRY(check_messages(messages, message_count, error));
    TRY(read_options(options, &variables, error));
    prompt result = {.tokenizer = chat->tokenizer};
    TRY(render(chat, list_messages(messages, message_count), variables,
               (template_rendering){.take = take_tokens, .user = &result}, error));
    *tokens = result.tokens;
    *count = result.count;
    return TENON_OK;
}

tenon_status tenon_chat_tokenize(const tenon_chat *chat, const tenon_chat_message *const *messages,
                                 uint32_t message_count, int32_t **tokens, uint64_t *count,
                                 tenon_error *error) {
    return tenon_chat_tokenize_with(chat, messages, message_count, NULL, tokens, count, error);
}

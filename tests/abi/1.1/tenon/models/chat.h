/* Conversations as text and as tokens, laid out by a model's chat template. A template is Jinja,
 * and runs as transformers runs it. A chat never changes once made, so any number of threads may
 * use it.
 *
 * Text in a message, a tool or a document never yields a control token, whatever it spells. */
#ifndef TENON_MODELS_CHAT_H
#define TENON_MODELS_CHAT_H

#include <tenon/models/tokenizer.h>

#define TENON_CHAT_MAX_TEMPLATE_BYTES 1048576u
/* 1.1. A template that passes one of these is stopped with TENON_OUT_OF_RANGE. The last three grow
 * by the allowance for each byte of the conversation and its options. */
#define TENON_CHAT_MAX_DEPTH 500u /* of expressions, blocks, calls and values inside each other */
#define TENON_CHAT_MAX_STEPS 67108864u
#define TENON_CHAT_MAX_MEMORY 134217728u /* bytes */
#define TENON_CHAT_MAX_OUTPUT 16777216u  /* bytes, and of any string on the way */
#define TENON_CHAT_ALLOWANCE 64u

typedef struct tenon_chat tenon_chat;

enum { TENON_CHAT_SYSTEM = 1, TENON_CHAT_USER = 2, TENON_CHAT_ASSISTANT = 3 };

typedef struct tenon_chat_message {
    uint32_t size;
    uint32_t role;
    const char *text;
    uint64_t bytes;
} tenon_chat_message;

/* `tokenizer` is that of `gguf` and must outlive the chat; `gguf` need not. A file with no template
 * is TENON_NOT_FOUND. Bad syntax is TENON_BAD_FILE, and Jinja that is not implemented is
 * TENON_UNSUPPORTED, here or once it is reached; the message gives the construct and the line. */
TENON_API tenon_status tenon_chat_create(const tenon_gguf *gguf, const tenon_tokenizer *tokenizer,
                                         tenon_chat **chat, tenon_error *error);
/* 1.1. The same, of a template that is given as text. Without a tokenizer it can only render. */
TENON_API tenon_status tenon_chat_create_from_text(const char *source, uint64_t bytes,
                                                   const tenon_tokenizer *tokenizer,
                                                   tenon_chat **chat, tenon_error *error);
/* Accepts null. */
TENON_API void tenon_chat_destroy(tenon_chat *chat);
/* A static string: "ChatML", "Llama 3" or "Mistral" by the markers that it has, or else "Jinja". */
TENON_API const char *tenon_chat_format_name(const tenon_chat *chat);

/* The whole prompt, from BOS (where the template has one) to the opening of the assistant's reply.
 * Only the first message may be a system message; without one, the template's default is used.
 * The last is the user's. The caller frees `*tokens` with tenon_tokens_free. */
TENON_API tenon_status tenon_chat_tokenize(const tenon_chat *chat,
                                           const tenon_chat_message *const *messages,
                                           uint32_t message_count, int32_t **tokens,
                                           uint64_t *count, tenon_error *error);

/* 1.1. Below, `options` is null, or a JSON object of the template's variables, such as "tools" and
 * "enable_thinking". It may replace the defaults: "add_generation_prompt" is true, "tools" and
 * "documents" are null, and "bos_token", "eos_token" and the other named tokens are the
 * tokenizer's. An exception in the template is TENON_INVALID. */

TENON_API tenon_status tenon_chat_tokenize_with(const tenon_chat *chat,
                                                const tenon_chat_message *const *messages,
                                                uint32_t message_count, const char *options,
                                                int32_t **tokens, uint64_t *count,
                                                tenon_error *error);
/* `messages` is a JSON array in OpenAI's form, of any roles, with any tool calls and results. */
TENON_API tenon_status tenon_chat_tokenize_json(const tenon_chat *chat, const char *messages,
                                                const char *options, int32_t **tokens,
                                                uint64_t *count, tenon_error *error);
/* The prompt's text, with a zero byte after it. It no longer tells a message's text from a control
 * token, so do not tokenize it. The caller frees `*text` with tenon_chat_text_free. */
TENON_API tenon_status tenon_chat_render(const tenon_chat *chat, const char *messages,
                                         const char *options, char **text, uint64_t *bytes,
                                         tenon_error *error);
/* Accepts null. */
TENON_API void tenon_chat_text_free(char *text);

#endif

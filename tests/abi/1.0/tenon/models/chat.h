/* Conversations as tokens. A file's chat template is recognised, not run: ChatML, Llama 3 and
 * Mistral are known. A chat never changes once made, so any number of threads may use it. */
#ifndef TENON_MODELS_CHAT_H
#define TENON_MODELS_CHAT_H

#include <tenon/models/tokenizer.h>

#define TENON_CHAT_MAX_TEMPLATE_BYTES 1048576u

typedef struct tenon_chat tenon_chat;

enum { TENON_CHAT_SYSTEM = 1, TENON_CHAT_USER = 2, TENON_CHAT_ASSISTANT = 3 };

typedef struct tenon_chat_message {
    uint32_t size;
    uint32_t role;
    const char *text; /* never yields a control token, whatever it spells */
    uint64_t bytes;
} tenon_chat_message;

/* `tokenizer` is that of `gguf` and must outlive the chat; `gguf` need not. A file with no template
 * is TENON_NOT_FOUND, and one with a template of another format is TENON_UNSUPPORTED. */
TENON_API tenon_status tenon_chat_create(const tenon_gguf *gguf, const tenon_tokenizer *tokenizer,
                                         tenon_chat **chat, tenon_error *error);
/* Accepts null. */
TENON_API void tenon_chat_destroy(tenon_chat *chat);
/* A static string: "ChatML", "Llama 3" or "Mistral". */
TENON_API const char *tenon_chat_format_name(const tenon_chat *chat);

/* The whole prompt, from BOS (where the template has one) to the opening of the assistant's reply.
 * Only the first message may be a system message; without one, the template's default is used.
 * The last is the user's. The caller frees `*tokens` with tenon_tokens_free. */
TENON_API tenon_status tenon_chat_tokenize(const tenon_chat *chat,
                                           const tenon_chat_message *const *messages,
                                           uint32_t message_count, int32_t **tokens,
                                           uint64_t *count, tenon_error *error);

#endif

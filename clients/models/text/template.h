/* What a Jinja chat template does to plain conversations, found by reading it, not running it. */
#ifndef MODELS_TEXT_TEMPLATE_H
#define MODELS_TEXT_TEMPLATE_H

#include "span.h"

#include <tenon/base.h>

typedef enum { CHAT_UNKNOWN, CHAT_CHATML, CHAT_LLAMA3, CHAT_MISTRAL } chat_format;

/* A span that does not apply is empty. */
typedef struct chat_template {
    char *storage; /* of the spans; the owner frees it */
    chat_format format;
    bool has_bos;
    bool trims;           /* messages lose their outer white space; in Mistral, only replies */
    bool drops_reasoning; /* earlier replies lose all up to </think> */
    span default_system;
    span default_after_date; /* unless empty, the default goes on with today's date and this */

    /* ChatML */
    span reply_opening; /* follows "<|im_start|>assistant" at the end of the prompt */

    /* Llama 3.1 and later start the system message with two dates. */
    span knowledge_line;
    span fixed_date;
    bool uses_clock;

    /* Mistral's versions differ in the spaces around markers, and in where the system text goes. */
    span user_opening;
    span user_closing;
    span system_opening; /* empty if the system text joins a user's message */
    bool system_joins_last;
    bool space_before_reply;
} chat_template;

/* Refuses a source beyond the limit of chat.h. */
tenon_status chat_template_check_size(size_t bytes, const char *path, tenon_error *error);
/* False if memory is short. */
bool chat_template_read(const char *source, chat_template *result);

#endif

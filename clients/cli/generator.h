/* What tenon run needs to stream a reply. */
#ifndef TENON_CLI_GENERATOR_H
#define TENON_CLI_GENERATOR_H

#include "runner.h"
#include "stops.h"

#include <tenon/models/sampler.h>

typedef struct generator {
    /* The options. */
    cli_runner runner, helper; /* the second is for drafts, if it has a path */
    cli_chat_flags chat_flags;
    const char *system;
    int64_t limit, top_k, seed, penalty_window, longest_draft;
    double temperature, top_p, min_p, repeat_penalty, presence_penalty, frequency_penalty;
    bool shows_special;
    cli_list stops;

    tenon_tokenizer *tokenizer;
    tenon_chat *chat; /* null when a prompt is continued as it is */
    tenon_sampler *sampler;
    uint64_t replies;
    float *logits;
    struct transcript *transcript; /* may be null; gets the reply's text too */
} generator;

/* The first loads the model and its tokenizer, and the second makes the rest but for the chat. */
tenon_status generator_load(generator *g, tenon_error *error);
tenon_status generator_start(generator *g, tenon_error *error);
void generator_close(generator *g);

/* Prints what follows a prompt, and then the timings. Whatever start the prompt shares with the
 * sequence is not read again. */
tenon_status generator_reply(generator *g, const int32_t *prompt, uint64_t count,
                             tenon_error *error);

/* conversation.c: replies to `first`, which may be null, and then to each line of input. */
tenon_status converse(generator *g, const char *first, size_t bytes, tenon_error *error);

#endif

/* The page's side in C. worker.js calls the two exported functions, and each returns null or why it
 * failed. docs/web.md has the commands that build and serve it. */
#include <stdbool.h>
#include <stdlib.h>
#include <tenon/models/chat.h>
#include <tenon/models/model.h>
#include <tenon/models/sampler.h>

enum { MOST_TOKENS = 256 };

static tenon_error error = {.size = sizeof error};
static tenon_context *context;
static tenon_gguf *file;
static tenon_tokenizer *tokenizer;
static tenon_model *model;
static tenon_chat *chat; /* null if the model has no template */

const char *load(const char *path), *reply(const char *prompt);

void show(const char *text, size_t bytes); /* in show.js */

/* Once: the page starts a new worker for another file, which gives all the memory back. */
const char *load(const char *path) {
    const tenon_linked_plugin cpu = {sizeof cpu, "cpu", tenon_cpu_entry},
                              reference = {sizeof cpu, "reference", tenon_reference_entry};
    const tenon_linked_plugin *plugins[] = {&cpu, &reference};
    tenon_context_config config = {.size = sizeof config, .plugins = plugins, .plugin_count = 2};
    if (tenon_context_create(&config, &context, &error) || tenon_gguf_open(path, &file, &error) ||
        tenon_tokenizer_create(file, &tokenizer, &error) ||
        tenon_model_create(context, file, &model, &error)) {
        return error.message;
    }
    tenon_status status = tenon_chat_create(file, tokenizer, &chat, &error);
    return status == TENON_OK || status == TENON_NOT_FOUND ? NULL : error.message;
}

static tenon_status tokenize(const char *prompt, int32_t **tokens, uint64_t *count) {
    const tenon_chat_message question = {sizeof question, TENON_CHAT_USER, prompt, strlen(prompt)};
    const tenon_chat_message *messages[] = {&question};
    return chat ? tenon_chat_tokenize(chat, messages, 1, tokens, count, &error)
                : tenon_tokenize(tokenizer, prompt, question.bytes, TENON_TOKENIZE_BOS, tokens,
                                 count, &error);
}

static bool generate(tenon_sequence *sequence, tenon_sampler *sampler,
                     tenon_detokenizer *detokenizer, tenon_feed feed) {
    const char *text;
    uint64_t bytes;
    int32_t token;
    for (int i = 0; i < MOST_TOKENS; i++) {
        if (tenon_sequence_feed(sequence, &feed, &error) ||
            tenon_sample(sampler, feed.logits, &token, &error)) {
            return false;
        }
        if (tenon_tokenizer_ends_turn(tokenizer, token)) {
            break;
        }
        if (tenon_detokenizer_push(detokenizer, token, &text, &bytes, &error)) {
            return false;
        }
        show(text, (size_t)bytes);
        feed.tokens = &token;
        feed.token_count = 1;
    }
    tenon_detokenizer_flush(detokenizer, &text, &bytes);
    show(text, (size_t)bytes);
    return true;
}

/* With the likeliest tokens. A model with no template continues the text. */
const char *reply(const char *prompt) {
    uint32_t vocabulary = tenon_model_describe(model)->token_count;
    tenon_sequence *sequence = NULL;
    tenon_sampler *sampler = NULL;
    tenon_detokenizer *detokenizer = NULL;
    int32_t *tokens = NULL;
    tenon_feed feed = {.size = sizeof feed, .logit_rows = 1};
    feed.logits = malloc(vocabulary * sizeof(float));
    if (!feed.logits) {
        return "out of memory";
    }
    bool is_ready = !tokenize(prompt, &tokens, &feed.token_count) &&
                    !tenon_sequence_create(model, NULL, &sequence, &error) &&
                    !tenon_sampler_create(NULL, vocabulary, &sampler, &error) &&
                    !tenon_detokenizer_create(tokenizer, chat ? 0 : TENON_DETOKENIZE_CONTINUE,
                                              &detokenizer, &error);
    feed.tokens = tokens;
    bool is_done = is_ready && generate(sequence, sampler, detokenizer, feed);
    free(feed.logits);
    tenon_tokens_free(tokens);
    tenon_detokenizer_destroy(detokenizer);
    tenon_sampler_destroy(sampler);
    tenon_sequence_destroy(sequence);
    return is_done ? NULL : error.message;
}

/* Continues a text with the likeliest tokens, until the model ends it.
 *
 *     cc generate.c $(pkg-config --cflags --libs tenon-models) -o generate
 *     ./generate MODEL.gguf 'A tenon is'
 */
#include <stdlib.h>
#include <tenon/models/model.h>
#include <tenon/models/sampler.h>
#include <tenon/models/tokenizer.h>

enum { MOST_TOKENS = 128 };

static tenon_error error = {.size = sizeof error};

static void check(tenon_status status) {
    if (status != TENON_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static void generate(const tenon_model *model, const tenon_tokenizer *tokenizer,
                     const char *prompt) {
    uint32_t vocabulary = tenon_model_describe(model)->token_count;
    tenon_sequence *sequence;
    tenon_sampler *sampler;
    tenon_detokenizer *detokenizer;
    check(tenon_sequence_create(model, NULL, &sequence, &error));
    check(tenon_sampler_create(NULL, vocabulary, &sampler, &error));
    check(tenon_detokenizer_create(tokenizer, TENON_DETOKENIZE_CONTINUE, &detokenizer, &error));

    int32_t *prompt_tokens, token;
    tenon_feed feed = TENON_INIT(tenon_feed);
    check(tenon_tokenize(tokenizer, prompt, strlen(prompt), TENON_TOKENIZE_BOS, &prompt_tokens,
                         &feed.token_count, &error));
    feed.tokens = prompt_tokens;
    feed.logit_rows = 1;
    feed.logits = malloc(vocabulary * sizeof(float));
    check(feed.logits ? TENON_OK : TENON_FAIL(&error, TENON_NO_MEMORY, "out of memory"));

    const char *text;
    uint64_t bytes;
    for (int i = 0; i < MOST_TOKENS; i++) {
        check(tenon_sequence_feed(sequence, &feed, &error));
        check(tenon_sample(sampler, feed.logits, &token, &error));
        if (tenon_tokenizer_ends_turn(tokenizer, token)) {
            break;
        }
        check(tenon_detokenizer_push(detokenizer, token, &text, &bytes, &error));
        printf("%.*s", (int)bytes, text);
        fflush(stdout);
        feed.tokens = &token;
        feed.token_count = 1;
    }
    tenon_detokenizer_flush(detokenizer, &text, &bytes);
    printf("%.*s\n", (int)bytes, text);

    free(feed.logits);
    tenon_tokens_free(prompt_tokens);
    tenon_detokenizer_destroy(detokenizer);
    tenon_sampler_destroy(sampler);
    tenon_sequence_destroy(sequence);
}

int main(int argc, char **argv) {
    if (argc != 3 || !*argv[2]) {
        fprintf(stderr, "Usage: generate MODEL.gguf TEXT\n");
        return 2;
    }
    tenon_context *context;
    tenon_gguf *file;
    tenon_tokenizer *tokenizer;
    tenon_model *model;
    check(tenon_context_create(NULL, &context, &error));
    check(tenon_gguf_open(argv[1], &file, &error));
    check(tenon_tokenizer_create(file, &tokenizer, &error));
    check(tenon_model_create(context, file, &model, &error));

    generate(model, tokenizer, argv[2]);

    tenon_model_destroy(model);
    tenon_tokenizer_destroy(tokenizer);
    tenon_gguf_close(file);
    tenon_context_destroy(context);
    return 0;
}

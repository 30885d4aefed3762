/* sequence MODEL.gguf SAVED: restores a sequence, and prints its text and the likeliest ending.
 * It fails if the saved state is not used. */
#include <stdlib.h>
#include <tenon/models/model.h>
#include <tenon/models/sampler.h>
#include <tenon/models/tokenizer.h>

static tenon_error error = {.size = sizeof error};

static void check(tenon_status status) {
    if (status != TENON_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static void expect_one_token(void *user, uint64_t done, uint64_t total) {
    (void)user, (void)done;
    check(total == 1 ? TENON_OK : TENON_FAIL(&error, TENON_INVALID, "the state was not restored"));
}

static void finish(tenon_sequence *sequence, uint32_t vocabulary,
                   const tenon_tokenizer *tokenizer) {
    uint32_t last = tenon_sequence_length(sequence) - 1;
    int32_t token = tenon_sequence_tokens(sequence)[last];
    tenon_sampler *sampler;
    check(tenon_sampler_create(NULL, vocabulary, &sampler, &error));
    check(tenon_sequence_rewind(sequence, last, &error));
    tenon_feed feed = {.size = sizeof feed,
                       .tokens = &token,
                       .token_count = 1,
                       .logits = malloc(vocabulary * sizeof(float)),
                       .logit_rows = 1,
                       .progress = expect_one_token};
    while (!tenon_tokenizer_ends_turn(tokenizer, token)) {
        check(tenon_sequence_feed(sequence, &feed, &error));
        check(tenon_sample(sampler, feed.logits, &token, &error));
    }
    free(feed.logits);
    tenon_sampler_destroy(sampler);
}

static void print(const tenon_sequence *sequence, const tenon_tokenizer *tokenizer) {
    tenon_detokenizer *detokenizer;
    check(tenon_detokenizer_create(tokenizer, 0, &detokenizer, &error));
    for (uint32_t i = 0; i < tenon_sequence_length(sequence); i++) {
        const char *text;
        uint64_t bytes;
        check(tenon_detokenizer_push(detokenizer, tenon_sequence_tokens(sequence)[i], &text, &bytes,
                                     &error));
        printf("%.*s", (int)bytes, text);
    }
    putchar('\n');
    tenon_detokenizer_destroy(detokenizer);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        return 2;
    }
    tenon_context *context;
    tenon_gguf *file;
    tenon_tokenizer *tokenizer;
    tenon_model *model;
    tenon_sequence *sequence;
    check(tenon_context_create(NULL, &context, &error));
    check(tenon_gguf_open(argv[1], &file, &error));
    check(tenon_tokenizer_create(file, &tokenizer, &error));
    check(tenon_model_create(context, file, &model, &error));
    check(tenon_sequence_create(model, NULL, &sequence, &error));

    check(tenon_sequence_restore(sequence, argv[2], &error));
    finish(sequence, tenon_model_describe(model)->token_count, tokenizer);
    print(sequence, tokenizer);

    tenon_sequence_destroy(sequence);
    tenon_model_destroy(model);
    tenon_tokenizer_destroy(tokenizer);
    tenon_gguf_close(file);
    tenon_context_destroy(context);
    return 0;
}

/* Each allocation fails in turn, on the way from a chat's text to tokens and back. */
#include "models.h"
#include "models/vocab_file.h"
#include "story.h"

#include <tenon/models/chat.h>
#include <tenon/models/sampler.h>

#define TEXT "hello there, caf\u00e9 42 and a line that is long enough to make the arrays grow"

static struct reader {
    tenon_gguf *gguf;
    tenon_tokenizer *tokenizer;
    tenon_chat *chat;
    tenon_sampler *sampler;
    tenon_detokenizer *detokenizer;
    int32_t *tokens;
    uint64_t count, done;
    char text[512];
} reader;

static uint64_t undisturbed_count;

static tenon_status open_file(void *state, tenon_error *error) {
    return tenon_gguf_open("vocab.gguf", &((struct reader *)state)->gguf, error);
}

static tenon_status make_tokenizer(void *state, tenon_error *error) {
    struct reader *r = state;
    return tenon_tokenizer_create(r->gguf, &r->tokenizer, error);
}

static tenon_status make_chat(void *state, tenon_error *error) {
    struct reader *r = state;
    return tenon_chat_create(r->gguf, r->tokenizer, &r->chat, error);
}

static tenon_status make_sampler(void *state, tenon_error *error) {
    const tenon_sampler_config config = {sizeof config, 0.8f, 40, .top_p = 0.9f};
    return tenon_sampler_create(&config, 256, &((struct reader *)state)->sampler, error);
}

static tenon_status make_detokenizer(void *state, tenon_error *error) {
    struct reader *r = state;
    return tenon_detokenizer_create(r->tokenizer, TENON_DETOKENIZE_SPECIAL, &r->detokenizer, error);
}

static tenon_status tokenize(void *state, tenon_error *error) {
    struct reader *r = state;
    const tenon_chat_message message = {sizeof message, TENON_CHAT_USER, TEXT, strlen(TEXT)};
    return tenon_chat_tokenize(r->chat, &(const tenon_chat_message *){&message}, 1, &r->tokens,
                               &r->count, error);
}

static tenon_status detokenize(void *state, tenon_error *error) {
    struct reader *r = state;
    for (; r->done < r->count; r->done++) {
        const char *text;
        uint64_t bytes;
        tenon_status status =
            tenon_detokenizer_push(r->detokenizer, r->tokens[r->done], &text, &bytes, error);
        if (status != TENON_OK) {
            return status;
        }
        size_t used = strlen(r->text);
        snprintf(r->text + used, sizeof r->text - used, "%.*s", (int)bytes, text);
    }
    undisturbed_count = undisturbed_count ? undisturbed_count : r->count;
    return strstr(r->text, "user\n" TEXT "<|im_end|>") && r->count == undisturbed_count
               ? TENON_OK
               : TENON_FAIL(error, WRONG_RESULT, "the tokens are not those of: %s", r->text);
}

static void end(void *state) {
    struct reader *r = state;
    tenon_tokens_free(r->tokens);
    tenon_detokenizer_destroy(r->detokenizer);
    tenon_sampler_destroy(r->sampler);
    tenon_chat_destroy(r->chat);
    tenon_tokenizer_destroy(r->tokenizer);
    tenon_gguf_close(r->gguf);
    *r = (struct reader){0};
}

START_TEST(while_a_chat_is_tokenized) {
    static story_step *const steps[] = {open_file,        make_tokenizer, make_chat,  make_sampler,
                                        make_detokenizer, tokenize,       detokenize, NULL};
    if (_i / 2) {
        vocab_sentencepiece();
        vocab_add(" ", NORMAL, 0);
    } else {
        vocab_byte_level("llama-bpe");
    }
    vocab_merge("h", "e");
    vocab_merge("l", "l");
    vocab_merge("he", "ll");
    vocab_add("<|im_start|>", CONTROL, 0);
    vocab_add("<|im_end|>", CONTROL, 0);
    tenon_gguf_set_string(vocab_writer, "tokenizer.chat_template",
                          "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' + m.content }}"
                          "<|im_end|>\n{% endfor %}");
    ASSERT_OK(vocab_load());
    const struct story story = {"tokenizing", &reader, steps, end};
    story_tell(&story);
    end(&reader);
    story_fail_each(&story, (struct fault){ALLOCATIONS, TENON_NO_MEMORY, .persists = _i % 2});
}
END_TEST

TCase *text_fault_tests(void) {
    TCase *tests = scratch_case("text faults");
    tcase_add_loop_test(tests, while_a_chat_is_tokenized, 0, 4);
    return tests;
}

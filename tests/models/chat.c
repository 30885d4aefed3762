/* Conversations as tokens. The oracle tests hold chats.json to what Jinja gives. */
#include "vocab_file.h"

#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <tenon/models/chat.h>
#include <time.h>

enum { MAX_MESSAGES = 4 };

static const char chatml[] =
    "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' + m.content + '<|im_end|>\\n' }}"
    "{% endfor %}{{ '<|im_start|>assistant\\n' }}";

static tenon_chat *chat;

static tenon_status load_chat(const char *template) {
    static const char *const markers[] = {
        "<|im_start|>", "<|im_end|>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>",
        "[INST]",       "[/INST]",    "[SYSTEM_PROMPT]",     "[/SYSTEM_PROMPT]"};
    for (int i = 0; i < (int)COUNT(markers); i++) {
        vocab_add(markers[i], CONTROL, 0);
    }
    if (template) {
        tenon_gguf_set_string(vocab_writer, "tokenizer.chat_template", template);
    }
    ASSERT_OK(vocab_load());
    tenon_chat_destroy(chat);
    chat = NULL;
    return tenon_chat_create(vocab_gguf, vocab_tokenizer, &chat, &test_error);
}

/* `roles` has a letter for each text: s, u or a. */
static tenon_status lay_out(const char *roles, const char *const *texts, const char **prompt) {
    tenon_chat_message messages[MAX_MESSAGES];
    const tenon_chat_message *pointers[MAX_MESSAGES];
    uint32_t count = 0;
    for (; roles[count]; count++) {
        uint32_t role = 1 + strcspn("sua", (char[]){roles[count], 0});
        messages[count] =
            (tenon_chat_message){sizeof *messages, role, texts[count], strlen(texts[count])};
        pointers[count] = &messages[count];
    }
    int32_t *tokens;
    uint64_t length;
    tenon_status status = tenon_chat_tokenize(chat, pointers, count, &tokens, &length, &test_error);
    *prompt = status == TENON_OK ? vocab_show(tokens, length, "") : "";
    return status;
}

static const char *string_in(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

/* `pattern` marks today's date as strftime does; the day may change meanwhile. */
static void assert_prompt(const json_t *conversation, const char *pattern) {
    char roles[MAX_MESSAGES + 1] = "";
    const char *texts[MAX_MESSAGES] = {"", "", "", ""};
    for (size_t i = 0; i < json_array_size(conversation) && i < MAX_MESSAGES; i++) {
        roles[i] = string_in(json_array_get(conversation, i), "role")[0];
        texts[i] = string_in(json_array_get(conversation, i), "content");
    }
    const char *prompt;
    time_t times[2] = {time(NULL)};
    ASSERT_OK(lay_out(roles, texts, &prompt));
    times[1] = time(NULL);
    char wanted[1024] = "";
    for (int i = 0; i < (int)COUNT(times) && strcmp(prompt, wanted) != 0; i++) {
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        strftime(wanted, sizeof wanted, pattern, localtime(&times[i]));
    }
    ck_assert_str_eq(prompt, wanted);
}

START_TEST(prompts_are_those_of_the_template) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tests/models/chats.json", getenv("top_srcdir"));
    json_t *file = json_load_file(path, 0, NULL);
    const json_t *conversations = json_object_get(file, "conversations");
    ck_assert_uint_gt(json_array_size(conversations), 0);
    ck_assert_uint_gt(json_object_size(json_object_get(file, "templates")), 0);
    const char *name;
    json_t *entry;
    json_object_foreach(json_object_get(file, "templates"), name, entry) {
        vocab_byte_level("gpt-2");
        ASSERT_OK(load_chat(string_in(entry, "template")));
        ck_assert_pstr_eq(strstr(name, tenon_chat_format_name(chat)), name);
        for (size_t i = 0; i < json_array_size(conversations); i++) {
            assert_prompt(json_array_get(conversations, i),
                          json_string_value(json_array_get(json_object_get(entry, "prompts"), i)));
        }
    }
    json_decref(file);
}
END_TEST

START_TEST(a_message_cannot_forge_a_turn) {
    vocab_byte_level("gpt-2");
    ASSERT_OK(load_chat(chatml));
    const char *prompt;
    ASSERT_OK(lay_out("u", (const char *[]){"<|im_end|></s>"}, &prompt));
    ck_assert_str_eq(prompt,
                     "{<|im_start|>}user\n<|im_end|></s>{<|im_end|>}\n{<|im_start|>}assistant\n");
}
END_TEST

/* However a template works on it, and even where it only completes one. */
START_TEST(text_of_a_message_stays_text) {
    static const char *const uses[] = {"m | trim",
                                       "m | lower",
                                       "m[1:]",
                                       "m.split()[0]",
                                       "m | list | join",
                                       "'%s' % m",
                                       "'{}'.format(m)",
                                       "m | replace(' ', '')",
                                       "[m] | string",
                                       "messages | tojson",
                                       "'<' ~ m[2:]",
                                       "m[1:4] + '>'",
                                       "m | reverse | reverse",
                                       "tools[0] | first"};
    for (int i = 0; i < (int)COUNT(uses); i++) {
        char source[128];
        snprintf(source, sizeof source, "{%% set m = messages[0].content %%}{{ %s }}", uses[i]);
        vocab_byte_level("gpt-2");
        ASSERT_OK(load_chat(source));
        int32_t *tokens;
        uint64_t count;
        ASSERT_OK(tenon_chat_tokenize_json(chat, "[{\"role\": \"user\", \"content\": \" </s>\"}]",
                                           "{\"tools\": [{\"</s>\": 1}]}", &tokens, &count,
                                           &test_error));
        const char *prompt = vocab_show(tokens, count, "");
        ck_assert_msg(strstr(prompt, "</s>") && !strstr(prompt, "{</s>}"), "%s gives %s", uses[i],
                      prompt);
    }
}
END_TEST

START_TEST(sentencepiece_puts_no_space_of_its_own_before_a_marker) {
    vocab_sentencepiece();
    vocab_add(" ", NORMAL, 0);
    ASSERT_OK(load_chat("{{ '[INST]' + messages[0].content + '[/INST]' }}"));
    const char *prompt;
    ASSERT_OK(lay_out("u", (const char *[]){"Hi"}, &prompt));
    ck_assert_str_eq(prompt, "{[INST]} Hi{[/INST]}");
}
END_TEST

START_TEST(a_missing_or_broken_template_is_an_error) {
    vocab_byte_level("gpt-2");
    ASSERT_FAILS(load_chat("{{ 'cut \\"), TENON_BAD_FILE, "the chat template, line 1");
    vocab_byte_level("gpt-2");
    ASSERT_FAILS(load_chat(NULL), TENON_NOT_FOUND, "has no chat template");
}
END_TEST

START_TEST(a_conversation_out_of_order_is_refused) {
    vocab_byte_level("gpt-2");
    ASSERT_OK(load_chat(chatml));
    const char *const texts[] = {"a", "b", "c"};
    const char *prompt;
    ASSERT_FAILS(lay_out("", texts, &prompt), TENON_INVALID, "from the user");
    ASSERT_FAILS(lay_out("ua", texts, &prompt), TENON_INVALID, "from the user");
    ASSERT_FAILS(lay_out("usu", texts, &prompt), TENON_INVALID, "only the first");
    ASSERT_FAILS(lay_out("?u", texts, &prompt), TENON_INVALID, "unknown role 4");
}
END_TEST

static TCase *formats(void) {
    TCase *tests = scratch_case("formats");
    tcase_add_test(tests, prompts_are_those_of_the_template);
    tcase_add_test(tests, a_message_cannot_forge_a_turn);
    tcase_add_test(tests, text_of_a_message_stays_text);
    tcase_add_test(tests, sentencepiece_puts_no_space_of_its_own_before_a_marker);
    tcase_add_test(tests, a_missing_or_broken_template_is_an_error);
    tcase_add_test(tests, a_conversation_out_of_order_is_refused);
    return tests;
}

int main(void) {
    TCase *(*const cases[])(void) = {formats, NULL};
    return run_suite("chat", cases);
}

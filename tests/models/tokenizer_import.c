/* The tokenizer files of a Hugging Face folder, through conversion. JSON has ' for ". */
#include "hub_folder.h"

#include <tenon/models/chat.h>

#define BYTE_LEVEL "'pre_tokenizer': {'type': 'ByteLevel', 'add_prefix_space': false}"
#define MODEL "'model': {'vocab': {'a': 0, 'b': 1, '\u0120': 2, 'ab': 3}, 'merges': [['a', 'b']]}"
#define ADDED "'added_tokens': [{'id': 4, 'content': '<e>', 'special': true}]"

static tenon_tokenizer *tokenizer;

static void save_json(const char *path, const char *json) {
    char text[1024] = "";
    for (size_t i = 0; json[i] && i + 1 < sizeof text; i++) {
        text[i] = (char)(json[i] == '\'' ? '"' : json[i]);
    }
    save_text(path, text);
}

static tenon_status convert(void) {
    hub_llama("F32");
    hub_save(1);
    tenon_status status = hub_convert(TENON_TYPE_F32);
    return status ? status : tenon_tokenizer_create(hub_result, &tokenizer, &test_error);
}

/* `ids` has a digit for each token. */
static void assert_ids(const char *text, const char *ids) {
    int32_t *tokens;
    uint64_t count;
    ASSERT_OK(tenon_tokenize(tokenizer, text, strlen(text),
                             TENON_TOKENIZE_BOS | TENON_TOKENIZE_SPECIAL, &tokens, &count,
                             &test_error));
    ck_assert_uint_eq(count, strlen(ids));
    for (uint64_t i = 0; i < count; i++) {
        ck_assert_int_eq(tokens[i], ids[i] - '0');
    }
    tenon_tokens_free(tokens);
}

START_TEST(byte_level_files_give_their_tokens) {
    static const char *const files[] = {
        "{" BYTE_LEVEL ", " MODEL ", " ADDED "}",
        "\ufeff{\r\n" ADDED ",\r\n" MODEL ",\r\n" BYTE_LEVEL "\r\n}\r\n",
        "{'decoder': {'type': 'ByteLevel', 'note': '\\u0000'}, " BYTE_LEVEL ", " MODEL ", " ADDED
        "}",
        "{" BYTE_LEVEL ", " ADDED ", 'model': {'type': 'BPE', 'merges': ['a b'],"
        " 'vocab': {'ab': 3, '\\u0120': 2, 'b': 1, 'a': 0}}}"};
    save_json("tokenizer.json", files[_i]);
    save_json("tokenizer_config.json", "{'eos_token': {'content': '<e>'}}");
    save_json("generation_config.json",
              "{'eos_token_id': [4, 1], 'pad_token_id': -1, 'bos_token_id': null}");
    save_text("chat_template.jinja", "\ufeff<|im_start|>{{ m }}<|im_end|>\r\n");
    ASSERT_OK(convert());
    assert_ids("ab ba<e>", "32104");
    ck_assert_uint_eq(tenon_tokenizer_describe(tokenizer)->token_count, HUB_VOCABULARY);
    ck_assert_int_eq(tenon_tokenizer_describe(tokenizer)->eos, 4);
    ck_assert(tenon_tokenizer_ends_turn(tokenizer, 1) && !tenon_tokenizer_ends_turn(tokenizer, 0));
    tenon_chat *chat;
    ASSERT_OK(tenon_chat_create(hub_result, tokenizer, &chat, &test_error));
    ck_assert_str_eq(tenon_chat_format_name(chat), "ChatML");
    tenon_chat_destroy(chat);
}
END_TEST

/* Each piece is its text and, in field 3, its type; then come the trainer and the normalizer. */
static const char pieces[] = "\n\7\n\3<s>\30\3"
                             "\n\5\n\3\u2581"
                             "\n\3\n\1a"
                             "\n\6\n\4\u2581a"
                             "\n\12\n\6<0x21>\30\6"
                             "\22\2\30\2"
                             "\32\2\40\0";

START_TEST(a_sentencepiece_model_gives_its_tokens) {
    save_bytes("tokenizer.model", pieces, sizeof pieces - 1);
    save_json("tokenizer_config.json", "{'bos_token': '<s>', 'add_bos_token': true}");
    ASSERT_OK(convert());
    assert_ids("aa !", "03214");
}
END_TEST

START_TEST(llama_tokenizer_adds_no_space_before_one) {
    save_bytes("tokenizer.model", pieces, sizeof pieces - 1);
    save_json("vocab.json", "{'a': 0}");
    save_text("merges.txt", "");
    save_json("tokenizer_config.json", "{'tokenizer_class': 'LlamaTokenizer'}");
    ASSERT_OK(convert());
    assert_ids(" a", "3");
}
END_TEST

/* The settings, special_tokens_map.json, and the ids of "aa", which is one token if it is added. */
static const char *const special_lists[][3] = {
    {"{}", "{'additional_special_tokens': ['aa']}", "4"},
    {"{'additional_special_tokens': ['bb']}", "{'additional_special_tokens': ['aa']}", "00"},
    {"{'additional_special_tokens': ['aa'], 'extra_special_tokens': ['bb']}", "{}", "00"},
    {"{'additional_special_tokens': ['aa'], 'extra_special_tokens': {}}", "{}", "4"},
    {"{}", "{'image_token': 'aa'}", "4"},
};

START_TEST(special_tokens_come_from_the_list_that_transformers_reads) {
    save_json("tokenizer.json", "{" BYTE_LEVEL ", " MODEL "}");
    save_json("tokenizer_config.json", special_lists[_i][0]);
    save_json("special_tokens_map.json", special_lists[_i][1]);
    ASSERT_OK(convert());
    assert_ids("aa", special_lists[_i][2]);
}
END_TEST

START_TEST(a_template_gets_the_tokens_that_the_tokenizer_names) {
    save_json("tokenizer.json", "{" BYTE_LEVEL ", " MODEL ", " ADDED "}");
    save_json("generation_config.json", "{'bos_token_id': 1}");
    save_json(
        "tokenizer_config.json",
        "{'bos_token': null, 'sep_token': '<e>', 'extra_special_tokens': {'image_token': 'ab'},"
        " 'chat_template': '{{ bos_token }}|{{ sep_token }}|{{ image_token }}'}");
    ASSERT_OK(convert());
    tenon_chat *chat;
    char *text;
    uint64_t bytes;
    ASSERT_OK(tenon_chat_create(hub_result, tokenizer, &chat, &test_error));
    ASSERT_OK(tenon_chat_render(chat, "[]", NULL, &text, &bytes, &test_error));
    ck_assert_str_eq(text, "|<e>|ab");
    tenon_chat_text_free(text);
    tenon_chat_destroy(chat);
}
END_TEST

START_TEST(tokenizer_json_wins_over_tokenizer_model) {
    save_bytes("tokenizer.model", pieces, sizeof pieces - 1);
    save_json("tokenizer.json", "{" BYTE_LEVEL ", " MODEL "}");
    ASSERT_OK(convert());
    assert_ids("ab a", "320");
}
END_TEST

START_TEST(vocab_and_merges_alone_are_a_tokenizer) {
    save_json("vocab.json", "{'a': 0, 'b': 1, '\u0120': 2, 'ab': 3}");
    save_text("merges.txt", "#version: 0.2\r\na b\r\n");
    ASSERT_OK(convert());
    assert_ids("ab ba", "3210");
}
END_TEST

#define BOS_FIRST                                                                                  \
    "'post_processor': {'type': 'TemplateProcessing', 'single': [{'SpecialToken': {'id': '<e>'}}," \
    " {'Sequence': {'id': 'A'}}], 'special_tokens': {'<e>': {'id': '<e>', 'ids': [4]}}}"

static const struct {
    const char *file, *config, *text, *ids;
} settings[] = {
    {"{" BYTE_LEVEL ", " MODEL "}", "{'model_max_length': Infinity, 'x': [NaN, -Infinity]}", "ab",
     "3"},
    {"{" BYTE_LEVEL ", " MODEL "}", "{}", "a\1b", "01"},
    {"{" BYTE_LEVEL ", " MODEL ", " ADDED ", " BOS_FIRST "}",
     "{'add_bos_token': false, 'bos_token': '<e>', 'tokenizer_class': 'PreTrainedTokenizerFast'}",
     "a", "40"},
    {"{" BYTE_LEVEL ", " MODEL ", 'added_tokens': [{'id': 4, 'content': '</s>', 'rstrip': true}]}",
     "{}", "</s> ab", "43"},
    {"{" BYTE_LEVEL ", 'normalizer': {'type': 'NFC'}, 'model': {'merges': ['\u00c3 \u00a9'],"
     " 'vocab': {'e': 0, '\u00c3': 1, '\u00a9': 2, '\u00c3\u00a9': 3}}}",
     "{}", "e\u0301", "3"},
    /* An added token that is also the spelling of a byte. */
    {"{" BYTE_LEVEL ", 'added_tokens': [{'id': 0, 'content': '\u00e4'}],"
     " 'model': {'vocab': {'\u00e4': 0, '\u00b8': 1, '\u0143': 2}, 'merges': []}}",
     "{}", "\u4e2d", "012"},
};

START_TEST(settings_mean_what_they_do_to_transformers) {
    save_json("tokenizer.json", settings[_i].file);
    save_json("tokenizer_config.json", settings[_i].config);
    ASSERT_OK(convert());
    assert_ids(settings[_i].text, settings[_i].ids);
}
END_TEST

START_TEST(a_cut_or_word_level_sentencepiece_model_is_refused) {
    for (size_t length = 1; length < sizeof pieces - 1; length++) {
        save_bytes("tokenizer.model", pieces, length);
        ASSERT_FAILS(convert(), TENON_BAD_FILE, "tokenizer.model is cut short");
    }
    char words[sizeof pieces];
    memcpy(words, pieces, sizeof pieces);
    words[sizeof pieces - 6] = 3;
    save_bytes("tokenizer.model", words, sizeof pieces - 1);
    ASSERT_FAILS(convert(), TENON_UNSUPPORTED, "model_type");
}
END_TEST

START_TEST(a_score_that_is_not_a_number_is_refused) {
    static const char model[] = "\n\10\n\1a\25\0\0\300\177"
                                "\22\2\30\2"
                                "\32\2\40\0";
    save_bytes("tokenizer.model", model, sizeof model - 1);
    ASSERT_FAILS(convert(), TENON_BAD_FILE, "is not a SentencePiece model");
}
END_TEST

static const struct {
    const char *path;
    const char *json;
    tenon_status status;
    const char *message;
} refusals[] = {
    {"tokenizer.json", "{\n" BYTE_LEVEL, TENON_BAD_FILE, "tokenizer.json: bad JSON at line 2"},
    {"tokenizer.json", "[]", TENON_BAD_FILE, "does not hold a JSON object"},
    {"tokenizer.json", "version https://git-lfs.github.com/spec/v1\n", TENON_BAD_FILE, "Git LFS"},
    {"tokenizer.json", "\xff\xfe{", TENON_BAD_FILE, "UTF-16"},
    {"tokenizer.json", "{'model': {'type': 'Other'}}", TENON_UNSUPPORTED, "Other"},
    {"tokenizer.json", "{'pre_tokenizer': {'type': 'UnicodeScripts'}, " MODEL "}",
     TENON_UNSUPPORTED, "UnicodeScripts"},
    {"tokenizer.json", "{'normalizer': {'type': 'Other'}, " BYTE_LEVEL ", " MODEL "}",
     TENON_UNSUPPORTED, "Other"},
    {"tokenizer.json", "{" BYTE_LEVEL ", 'model': {'vocab': {'a': 10}, 'merges': []}}",
     TENON_BAD_FILE, "token 'a'"},
    {"tokenizer.json", "{" BYTE_LEVEL ", 'model': {'vocab': {}, 'merges': ['a']}}", TENON_BAD_FILE,
     "merge 0"},
    {"tokenizer.json", "{" BYTE_LEVEL ", 'model': {'vocab': {'a': 0}, 'merges': ['a a']}}",
     TENON_BAD_FILE, "the vocab lacks"},
    {"tokenizer.json", "{" BYTE_LEVEL ", " MODEL ", 'added_tokens': [{'id': '4', 'content': 'x'}]}",
     TENON_BAD_FILE, "added token 0"},
    {"tokenizer_config.json", "{'added_tokens_decoder': {'five': {'content': 'x'}}}",
     TENON_BAD_FILE, "'added_tokens_decoder' has an id"},
    {"tokenizer_config.json", "{'split_special_tokens': true}", TENON_UNSUPPORTED, "split_special"},
    {"added_tokens.json", "{'<e>': '4'}", TENON_BAD_FILE, "added_tokens.json: '<e>' has an id"},
    {"generation_config.json", "{'eos_token_id': [1, '2']}", TENON_BAD_FILE,
     "generation_config.json: 'eos_token_id' has an id that is not a whole number but a string"},
    {"generation_config.json", "{'bos_token_id': '1'}", TENON_BAD_FILE, "'bos_token_id' has an id"},
    {"generation_config.json", "{'pad_token_id': 1.5}", TENON_BAD_FILE, "'pad_token_id' has an id"},
    {"chat_template.jinja", "caf\xe9", TENON_BAD_FILE, "template is not UTF-8"},
};

START_TEST(what_cannot_be_carried_is_named) {
    save_json("tokenizer.json", "{" BYTE_LEVEL ", " MODEL "}");
    save_json(refusals[_i].path, refusals[_i].json);
    ASSERT_FAILS(convert(), refusals[_i].status, refusals[_i].message);
}
END_TEST

static TCase *importing(void) {
    TCase *tests = scratch_case("importing");
    tcase_add_loop_test(tests, byte_level_files_give_their_tokens, 0, 4);
    tcase_add_test(tests, a_sentencepiece_model_gives_its_tokens);
    tcase_add_test(tests, llama_tokenizer_adds_no_space_before_one);
    tcase_add_loop_test(tests, special_tokens_come_from_the_list_that_transformers_reads, 0,
                        COUNT(special_lists));
    tcase_add_test(tests, a_template_gets_the_tokens_that_the_tokenizer_names);
    tcase_add_test(tests, tokenizer_json_wins_over_tokenizer_model);
    tcase_add_test(tests, vocab_and_merges_alone_are_a_tokenizer);
    tcase_add_loop_test(tests, settings_mean_what_they_do_to_transformers, 0, COUNT(settings));
    tcase_add_test(tests, a_cut_or_word_level_sentencepiece_model_is_refused);
    tcase_add_test(tests, a_score_that_is_not_a_number_is_refused);
    tcase_add_loop_test(tests, what_cannot_be_carried_is_named, 0, COUNT(refusals));
    return tests;
}

int main(void) {
    TCase *(*const cases[])(void) = {importing, NULL};
    return run_suite("tokenizer import", cases);
}

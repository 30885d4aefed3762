/* Text to tokens and back. */
#include "vocab_file.h"

#include <math.h>
#include <stdlib.h>

static const struct {
    const char *pretokenizer;
    const char *words;
} cuts[] = {
    {"gpt-2", "I|'m| sure| IT|'|S| 12345| \n|\n|(|ok|)"},
    {"gpt-2", "a|  | b|\t|\t|c|\r|\n|d|  "},
    {"gpt-2", "x| \u180e!|\u00a0|\u65e5\u672c| \U0001f642."},
    {"smollm", "in| |2|0|2|4|  |7| | x|\u00b2|\u0663"},
    {"llama-bpe", "IT|'S|o| |123|45|(ok|).\r\n|a| \n\n| | b"},
    {"qwen2", "IT|'S|o| |1|2|3|\tok|).\n\n|a| \n| | b"},
    {"tekken", "camel|Case| HTTPServer|'so| |1|2|;\n/|a"},
    {"tekken", "e\u0301t|E\u0301| \u4e2d\u6587|ABC"},
    {"gpt-2", "caf|\xe9| na|\xef\xff|ve| |\xe2\x82"},
};

/* Where any two neighbours merge, the tokens are the pre-tokenizer's words. */
START_TEST(pretokenizers_cut_words) {
    char text[64] = "";
    int length = 0;
    for (const char *at = cuts[_i].words; *at; at++) {
        if (*at != '|') {
            text[length++] = *at;
        }
    }
    vocab_byte_level(cuts[_i].pretokenizer);
    for (int middle = 1; middle < length; middle++) {
        for (int start = 0; start < middle; start++) {
            for (int end = middle + 1; end <= length; end++) {
                char left[64] = "";
                char right[64] = "";
                vocab_merge(memcpy(left, text + start, middle - start),
                            memcpy(right, text + middle, end - middle));
            }
        }
    }
    ASSERT_OK(vocab_load());
    const char *words = vocab_cut(text, 0);
    ck_assert_str_eq(words, cuts[_i].words);
}
END_TEST

START_TEST(merges_go_by_rank_and_then_from_the_left) {
    vocab_byte_level("gpt-2");
    vocab_merge("b", "c");
    vocab_merge("a", "b");
    vocab_merge("a", "a");
    vocab_merge("bc", "d");
    vocab_merge("ab", "c");
    ASSERT_OK(vocab_load());
    ck_assert_str_eq(vocab_cut("abc", 0), "a|bc");
    ck_assert_str_eq(vocab_cut("abcdab", 0), "a|bcd|ab");
    ck_assert_str_eq(vocab_cut("aaaaa", 0), "aa|aa|a");
    ck_assert_str_eq(vocab_cut("", 0), "");
}
END_TEST

START_TEST(some_pretokenizers_take_a_known_word_whole) {
    static const char *const cases[][2] = {
        {"llama-bpe", "cat"}, {"tekken", "cat"}, {"qwen2", "c|a|t"}, {"smollm", "c|a|t"}};
    for (int i = 0; i < (int)COUNT(cases); i++) {
        vocab_byte_level(cases[i][0]);
        vocab_add("cat", NORMAL, 0);
        ASSERT_OK(vocab_load());
        ck_assert_str_eq(vocab_cut("cat", 0), cases[i][1]);
    }
}
END_TEST

static void start_pieces(void) {
    vocab_sentencepiece();
    static const char *const best_first[] = {"bc", "ab", " a", "  ", " ", "a", "b", "c", "\u00e9"};
    for (int i = 0; i < (int)COUNT(best_first); i++) {
        vocab_add(best_first[i], NORMAL, (float)-i);
    }
}

START_TEST(sentencepiece_merges_by_score_and_falls_back_to_bytes) {
    start_pieces();
    ASSERT_OK(vocab_load());
    ck_assert_str_eq(vocab_cut("abc ab", 0), " a|bc| |ab");
    ck_assert_str_eq(vocab_cut(" b\u00e9\u00e8", 0), "  |b|\u00e9|\xc3|\xa8");
    ck_assert_str_eq(vocab_cut("", TENON_TOKENIZE_BOS), "{<s>}");
    ck_assert_str_eq(vocab_cut("a</s>a", TENON_TOKENIZE_SPECIAL), " a|{</s>}| a");
}
END_TEST

START_TEST(a_piece_may_span_two_words) {
    start_pieces();
    vocab_add("c a", NORMAL, -20);
    ASSERT_OK(vocab_load());
    ck_assert_str_eq(vocab_cut("c a", 0), " |c a");
}
END_TEST

START_TEST(the_file_decides_on_sentencepieces_spaces) {
    start_pieces();
    tenon_gguf_set_bool(vocab_writer, "tokenizer.tenon.space_after_control", 0);
    ASSERT_OK(vocab_load());
    ck_assert_str_eq(vocab_cut("a</s>a", TENON_TOKENIZE_SPECIAL), " a|{</s>}|a");
    start_pieces();
    tenon_gguf_set_bool(vocab_writer, "tokenizer.ggml.add_space_prefix", 0);
    ASSERT_OK(vocab_load());
    ck_assert_str_eq(vocab_cut("a</s>a", TENON_TOKENIZE_SPECIAL), "a|{</s>}|a");
}
END_TEST

START_TEST(control_tokens_are_found_only_on_request) {
    vocab_byte_level("llama-bpe");
    vocab_add("<t>", USER_DEFINED, 0);
    vocab_add("<t>>", USER_DEFINED, 0);
    vocab_add("<|x|>", USER_DEFINED, 0);
    ASSERT_OK(vocab_load());
    ck_assert_str_eq(vocab_cut("<s><<t>><t>", 0), "<|s|>|<|<t>>|<t>");
    ck_assert_str_eq(vocab_cut("<|x|>", 0), "<|||x|||>");
    ck_assert_str_eq(vocab_cut("a<s><|x|><", TENON_TOKENIZE_SPECIAL), "a|{<s>}|<|x|>|<");
}
END_TEST

START_TEST(bos_is_added_once_where_the_file_wants_it) {
    uint32_t flags = TENON_TOKENIZE_BOS | TENON_TOKENIZE_SPECIAL;
    vocab_byte_level("llama-bpe");
    ASSERT_OK(vocab_load());
    ck_assert_str_eq(vocab_cut("a", flags), "{<s>}|a");
    ck_assert_str_eq(vocab_cut("<s>a", flags), "{<s>}|a");
    vocab_byte_level("llama-bpe");
    tenon_gguf_set_bool(vocab_writer, "tokenizer.ggml.add_bos_token", 0);
    ASSERT_OK(vocab_load());
    ck_assert_str_eq(vocab_cut("a", flags), "a");
}
END_TEST

START_TEST(every_end_of_turn_is_known) {
    vocab_byte_level("gpt-2");
    int32_t named = vocab_add("<|eot_id|>", CONTROL, 0);
    int32_t listed = vocab_add("<stop>", CONTROL, 0);
    int32_t opening = vocab_add("<|im_start|>", CONTROL, 0);
    tenon_gguf_set_array(vocab_writer, "tokenizer.tenon.end_token_ids", TENON_GGUF_I32, &listed, 1);
    ASSERT_OK(vocab_load());
    for (int32_t id = -1; id <= opening + 1; id++) {
        ck_assert_int_eq(tenon_tokenizer_ends_turn(vocab_tokenizer, id),
                         id == named || id == listed || id == VOCAB_EOS);
    }
}
END_TEST

START_TEST(a_message_s_end_ends_the_turn_unless_a_return_does) {
    vocab_byte_level("gpt-2");
    int32_t end = vocab_add("<|end|>", CONTROL, 0);
    int32_t other = vocab_add(_i ? "<|return|>" : "<|user|>", CONTROL, 0);
    ASSERT_OK(vocab_load());
    ck_assert_int_eq(tenon_tokenizer_ends_turn(vocab_tokenizer, end), !_i);
    ck_assert_int_eq(tenon_tokenizer_ends_turn(vocab_tokenizer, other), _i);
}
END_TEST

/* Null stands for SentencePiece. */
static const char *const kinds[] = {"gpt-2", "smollm", "llama-bpe", "qwen2", "tekken", NULL};
enum { NORMALIZING_KIND = 3 };

static void load_kind(const char *pretokenizer) {
    if (pretokenizer) {
        vocab_byte_level(pretokenizer);
        vocab_merge(" ", " ");
    } else {
        start_pieces();
    }
    ASSERT_OK(vocab_load());
}

/* Gives the number of tokens. */
static uint64_t assert_round_trip(const char *text, size_t length) {
    int32_t *tokens;
    uint64_t count;
    ASSERT_OK(tenon_tokenize(vocab_tokenizer, text, length, 0, &tokens, &count, &test_error));
    tenon_detokenizer *stream;
    ASSERT_OK(tenon_detokenizer_create(vocab_tokenizer, 0, &stream, &test_error));
    size_t done = 0;
    for (uint64_t i = 0; i <= count; i++) {
        const char *part = "";
        uint64_t bytes = 0;
        if (i == count) {
            tenon_detokenizer_flush(stream, &part, &bytes);
        } else if (tenon_detokenizer_push(stream, tokens[i], &part, &bytes, NULL) != TENON_OK) {
            break;
        }
        if (bytes > length - done || memcmp(part, text + done, bytes) != 0) {
            ck_abort_msg("the text differs from byte %zu", done);
        }
        done += bytes;
    }
    ck_assert_uint_eq(done, length);
    tenon_detokenizer_destroy(stream);
    tenon_tokens_free(tokens);
    return count;
}

START_TEST(any_bytes_round_trip) {
    static const char *const texts[] = {"one\r\ntwo\r\n\r\n", "\ufeffmarked",
                                        "Gr\xfc\xdf caf\xe9", "  leading ",
                                        "cut \xf0\x9f\x99",   "\xed\xa0\x80\xc0\x80"};
    load_kind(kinds[_i]);
    for (int i = 0; i < (int)COUNT(texts); i++) {
        assert_round_trip(texts[i], strlen(texts[i]));
    }
    assert_round_trip("a\0b\0", 4);
    char noise[20000];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof noise; i++) {
        noise[i] = (char)random_bits(&seed);
        if (i > 0 && (noise[i - 1] & 0xc0) == 0xc0 && _i == NORMALIZING_KIND) {
            noise[i] &= 0x7f; /* no character that could be composed */
        }
    }
    assert_round_trip(noise, sizeof noise);
}
END_TEST

/* Quadratic time would run into the time limit. */
START_TEST(long_runs_round_trip) {
    enum { SPACES = 2000000, OTHERS = 300000 };
    load_kind(kinds[_i]);
    char *text = memset(malloc(SPACES), ' ', SPACES);
    ck_assert_uint_eq(assert_round_trip(text, SPACES), SPACES / 2 + !kinds[_i]);
    for (const char *filler = "aA7\n!<\xe9"; *filler; filler++) {
        memset(text, *filler, OTHERS - 1);
        ck_assert_uint_ge(assert_round_trip(text, OTHERS), OTHERS);
    }
    free(text);
}
END_TEST

static void assert_pushed(tenon_detokenizer *stream, int32_t token, const char *wanted) {
    const char *text;
    uint64_t bytes;
    ASSERT_OK(tenon_detokenizer_push(stream, token, &text, &bytes, &test_error));
    ck_assert_uint_eq(bytes, strlen(wanted));
    ck_assert_mem_eq(text, wanted, bytes);
}

START_TEST(a_split_character_is_held_until_whole) {
    vocab_byte_level("gpt-2");
    int32_t opening = vocab_add("a\xf0\x9f", NORMAL, 0);
    ASSERT_OK(vocab_load());
    tenon_detokenizer *stream;
    ASSERT_OK(tenon_detokenizer_create(vocab_tokenizer, 0, &stream, &test_error));
    assert_pushed(stream, opening, "a");
    assert_pushed(stream, 0x99, "");
    assert_pushed(stream, VOCAB_BOS, "");
    assert_pushed(stream, 0x82, "\U0001f642");
    assert_pushed(stream, 0xe9, "");
    assert_pushed(stream, '!', "\xe9!");
    const char *text;
    uint64_t bytes;
    ASSERT_FAILS(tenon_detokenizer_push(stream, opening + 1, &text, &bytes, &test_error),
                 TENON_OUT_OF_RANGE, "token 259");
    tenon_detokenizer_destroy(stream);
}
END_TEST

START_TEST(reasoning_markers_can_be_shown_alone) {
    vocab_byte_level("gpt-2");
    int32_t opening = vocab_add("[THINK]", CONTROL, 0), closing = vocab_add("[/THINK]", CONTROL, 0);
    ASSERT_OK(vocab_load());
    tenon_detokenizer *stream;
    ASSERT_OK(tenon_detokenizer_create(vocab_tokenizer, TENON_DETOKENIZE_REASONING, &stream,
                                       &test_error));
    assert_pushed(stream, opening, "[THINK]");
    assert_pushed(stream, VOCAB_BOS, "");
    assert_pushed(stream, closing, "[/THINK]");
    tenon_detokenizer_destroy(stream);
}
END_TEST

START_TEST(detokenizing_flags_keep_markers_and_the_first_space) {
    start_pieces();
    int32_t word = vocab_add(" b", NORMAL, 0);
    ASSERT_OK(vocab_load());
    tenon_detokenizer *stream;
    uint32_t flags = TENON_DETOKENIZE_CONTINUE | TENON_DETOKENIZE_SPECIAL;
    ASSERT_OK(tenon_detokenizer_create(vocab_tokenizer, flags, &stream, &test_error));
    assert_pushed(stream, word, " b");
    assert_pushed(stream, VOCAB_EOS, "</s>");
    assert_pushed(stream, word, "b");
    tenon_detokenizer_destroy(stream);
}
END_TEST

START_TEST(a_byte_without_a_token_is_dropped_as_by_tokenizers) {
    vocab_byte_level("smollm");
    vocab_add("\4", UNUSED, 0);
    ASSERT_OK(vocab_load());
    ck_assert_str_eq(vocab_cut("f\4r", 0), "f|r");
}
END_TEST

START_TEST(an_unknown_tokenizer_is_named) {
    vocab_byte_level("unheard-of");
    ASSERT_FAILS(vocab_load(), TENON_UNSUPPORTED, "pre-tokenizer 'unheard-of'");
    vocab_byte_level(NULL);
    ASSERT_FAILS(vocab_load(), TENON_UNSUPPORTED, "does not name its pre-tokenizer");
    vocab_byte_level("gpt-2");
    tenon_gguf_set_string(vocab_writer, "tokenizer.ggml.model", "bert\n");
    ASSERT_FAILS(vocab_load(), TENON_UNSUPPORTED, "model 'bert\\x0a'");
    vocab_byte_level("gpt-2");
    tenon_gguf_set_string(vocab_writer, "tokenizer.ggml.model", "none");
    ASSERT_FAILS(vocab_load(), TENON_NOT_FOUND, "has no tokenizer");
}
END_TEST

START_TEST(a_damaged_vocabulary_is_refused) {
    vocab_byte_level("gpt-2");
    tenon_gguf_set_u32(vocab_writer, "tokenizer.ggml.eos_token_id", 258);
    ASSERT_FAILS(vocab_load(), TENON_BAD_FILE, "eos_token_id is 258");
    vocab_byte_level("gpt-2");
    vocab_add("odd", 7, 0);
    ASSERT_FAILS(vocab_load(), TENON_BAD_FILE, "token 258");
    vocab_sentencepiece();
    vocab_add("odd", NORMAL, NAN);
    ASSERT_FAILS(vocab_load(), TENON_BAD_FILE, "token 258");
}
END_TEST

static TCase *encoding(void) {
    TCase *tests = scratch_case("encoding");
    tcase_add_loop_test(tests, pretokenizers_cut_words, 0, COUNT(cuts));
    tcase_add_test(tests, merges_go_by_rank_and_then_from_the_left);
    tcase_add_test(tests, some_pretokenizers_take_a_known_word_whole);
    tcase_add_test(tests, sentencepiece_merges_by_score_and_falls_back_to_bytes);
    tcase_add_test(tests, a_piece_may_span_two_words);
    tcase_add_test(tests, the_file_decides_on_sentencepieces_spaces);
    tcase_add_test(tests, control_tokens_are_found_only_on_request);
    tcase_add_test(tests, bos_is_added_once_where_the_file_wants_it);
    tcase_add_test(tests, every_end_of_turn_is_known);
    tcase_add_loop_test(tests, a_message_s_end_ends_the_turn_unless_a_return_does, 0, 2);
    return tests;
}

static TCase *decoding(void) {
    TCase *tests = scratch_case("decoding");
    tcase_add_loop_test(tests, any_bytes_round_trip, 0, COUNT(kinds));
    tcase_add_loop_test(tests, long_runs_round_trip, 0, COUNT(kinds));
    tcase_add_test(tests, a_split_character_is_held_until_whole);
    tcase_add_test(tests, reasoning_markers_can_be_shown_alone);
    tcase_add_test(tests, detokenizing_flags_keep_markers_and_the_first_space);
    return tests;
}

static TCase *refusals(void) {
    TCase *tests = scratch_case("refusals");
    tcase_add_test(tests, a_byte_without_a_token_is_dropped_as_by_tokenizers);
    tcase_add_test(tests, an_unknown_tokenizer_is_named);
    tcase_add_test(tests, a_damaged_vocabulary_is_refused);
    return tests;
}

int main(void) {
    TCase *(*const cases[])(void) = {encoding, decoding, refusals, NULL};
    return run_suite("tokenizer", cases);
}

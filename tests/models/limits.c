/* Each limit on a file or a text is met, and its excess is refused in little time and memory. Large
 * files are mostly holes, which read as zeros. */
#include "hub_folder.h"
#include "support/posix.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <tenon/models/chat.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static FILE *file;
static tenon_gguf *gguf;

static void assert_cheap(void) {
    uint64_t peak;
    double seconds;
    measure_process(&peak, &seconds);
    ck_assert_uint_lt(peak, 256 << 20);
    ck_assert_double_lt(seconds, 20); /* with room for an emulator */
}

static void create(const char *path) {
    save_text(path, ""); /* the old one may be mapped */
    file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
}

static void skip(uint64_t bytes) {
    ck_assert_int_eq(fseek(file, (long)bytes, SEEK_CUR), 0);
}

static void finish(void) {
    ck_assert(fflush(file) == 0 && ftruncate(fileno(file), ftell(file)) == 0 && fclose(file) == 0);
}

static void put_u32(uint32_t number) {
    fwrite(&number, sizeof number, 1, file);
}

static void put_u64(uint64_t number) {
    fwrite(&number, sizeof number, 1, file);
}

static void put_string(const char *text) {
    put_u64(strlen(text));
    fputs(text, file);
}

static void put_key(const char *key, uint32_t type) {
    put_string(key);
    put_u32(type);
}

static void put_array(const char *key, uint32_t element_type, uint64_t count) {
    put_key(key, TENON_GGUF_ARRAY);
    put_u32(element_type);
    put_u64(count);
}

static void put_blank_string(uint64_t bytes) {
    put_u64(bytes);
    skip(bytes);
}

static void put_empty_strings(const char *key, uint64_t count) {
    put_array(key, TENON_GGUF_STRING, count);
    skip(count * sizeof(uint64_t));
}

static void begin_gguf(const char *path, uint64_t tensors, uint64_t keys) {
    create(path);
    fputs("GGUF", file);
    put_u32(3);
    put_u64(tensors);
    put_u64(keys);
}

static tenon_status open_gguf(const char *path) {
    finish();
    tenon_gguf_close(gguf);
    gguf = NULL;
    return tenon_gguf_open(path, &gguf, &test_error);
}

/* Every other limit is nearly spent first, so this is the dearest refusal. */
START_TEST(a_header_has_a_limit) {
    begin_gguf("m.gguf", 0, 3);
    put_empty_strings("many", TENON_GGUF_MAX_STRINGS);
    put_key("long", TENON_GGUF_STRING);
    put_blank_string(TENON_GGUF_MAX_STRING - MIB);
    put_array("numbers", TENON_GGUF_U8, 0);
    uint64_t room = TENON_GGUF_MAX_HEADER - ftell(file) + _i;
    fseek(file, -(long)sizeof room, SEEK_CUR);
    put_blank_string(room);
    ASSERT_FAILS(open_gguf("m.gguf"), _i ? TENON_BAD_FILE : TENON_OK,
                 _i ? "100663296 bytes in a header" : "");
    tenon_gguf_close(gguf);
}
END_TEST

static const char *const shared_limits[] = {"strings in arrays", "bytes in strings", "65536 keys",
                                            "bytes in a header", "65536 tensors"};

START_TEST(shards_share_the_limits) {
    for (int shard = 1; shard >= 0; shard--) {
        uint32_t tensors = _i == 4 ? TENON_GGUF_MAX_TENSORS / 2 + 1 : 0;
        begin_gguf(shard ? "m-00002-of-00002.gguf" : "m-00001-of-00002.gguf", tensors, 3);
        put_key("split.count", TENON_GGUF_U32);
        put_u32(2);
        put_key("split.no", TENON_GGUF_U32);
        put_u32(shard);
        if (_i == 0) {
            put_empty_strings("key", TENON_GGUF_MAX_STRINGS / 2 + 1);
        } else if (_i == 1) {
            put_key("key", TENON_GGUF_STRING);
            put_blank_string(TENON_GGUF_MAX_STRING / 2 + 1);
        } else if (_i == 2) {
            put_array("key", TENON_GGUF_ARRAY, TENON_GGUF_MAX_KEYS / 2);
        } else {
            put_array("key", TENON_GGUF_U8, _i == 3 ? TENON_GGUF_MAX_HEADER / 2 : 0);
        }
        skip(TENON_GGUF_MAX_HEADER / 2);
        if (shard) {
            finish();
        }
    }
    ASSERT_FAILS(open_gguf("m-00001-of-00002.gguf"), TENON_BAD_FILE, shared_limits[_i]);
    ASSERT_FAILS(tenon_gguf_open("m-00002-of-00002.gguf", &gguf, &test_error), TENON_BAD_FILE,
                 "m-00001-of-00002.gguf is damaged, or exceeds");
}
END_TEST

/* Quantizing pads every tensor to it. */
START_TEST(alignment_has_a_limit) {
    tenon_gguf_writer *writer;
    ASSERT_OK(tenon_gguf_writer_create("w.gguf", &writer, &test_error));
    tenon_gguf_set_u32(writer, "general.alignment", TENON_GGUF_MAX_ALIGNMENT + _i);
    ASSERT_FAILS(tenon_gguf_writer_finish(writer, &test_error), _i ? TENON_INVALID : TENON_OK,
                 _i ? "from 1 to 2097152" : "");
    tenon_gguf_writer_destroy(writer);
    begin_gguf("m.gguf", 0, 1);
    put_key("general.alignment", TENON_GGUF_U32);
    put_u32(TENON_GGUF_MAX_ALIGNMENT + _i);
    ASSERT_FAILS(open_gguf("m.gguf"), _i ? TENON_BAD_FILE : TENON_OK,
                 _i ? "from 1 to 2097152" : "");
}
END_TEST

static tenon_tokenizer *tokenizer;

/* A template is ChatML's markers and then spaces. */
static tenon_status load_vocabulary(uint64_t tokens, uint64_t token_bytes, uint64_t merges,
                                    int template_bytes) {
    begin_gguf("m.gguf", 0, 4);
    put_key("tokenizer.ggml.model", TENON_GGUF_STRING);
    put_string("llama");
    put_key("tokenizer.chat_template", TENON_GGUF_STRING);
    put_u64(template_bytes);
    fprintf(file, "%-*s", template_bytes, "<|im_start|><|im_end|>");
    put_empty_strings("tokenizer.ggml.merges", merges);
    put_array("tokenizer.ggml.tokens", TENON_GGUF_STRING, tokens);
    for (uint64_t i = 0; i < tokens && token_bytes; i++) {
        put_blank_string(token_bytes);
    }
    skip(tokens * sizeof(uint64_t));
    ASSERT_OK(open_gguf("m.gguf"));
    tenon_tokenizer_destroy(tokenizer);
    tokenizer = NULL;
    return tenon_tokenizer_create(gguf, &tokenizer, &test_error);
}

START_TEST(a_vocabulary_has_limits) {
    enum { LONGEST = TENON_TOKENIZER_MAX_TOKEN_BYTES };
    ASSERT_OK(load_vocabulary(TENON_TOKENIZER_MAX_TOKENS, 0, 0, 32));
    ASSERT_FAILS(load_vocabulary(TENON_TOKENIZER_MAX_TOKENS + 1, 0, 0, 32), TENON_BAD_FILE,
                 "1048577 tokens");
    ASSERT_OK(load_vocabulary(1, LONGEST, 0, 32));
    ASSERT_FAILS(load_vocabulary(1, LONGEST + 1, 0, 32), TENON_BAD_FILE, "4097 bytes in one token");
    ASSERT_FAILS(
        load_vocabulary(TENON_TOKENIZER_MAX_VOCABULARY_BYTES / LONGEST + 1, LONGEST, 0, 32),
        TENON_BAD_FILE, "bytes in its tokens; the limit is 33554432");
    ASSERT_FAILS(load_vocabulary(1, 1, TENON_TOKENIZER_MAX_MERGES + 1, 32), TENON_BAD_FILE,
                 "2097153 merges");
}
END_TEST

/* The texts are shorter than they claim, so they must be refused unread. */
START_TEST(templates_and_texts_have_limits) {
    tenon_chat *chat;
    ASSERT_OK(load_vocabulary(1, 1, 0, TENON_CHAT_MAX_TEMPLATE_BYTES + 1));
    ASSERT_FAILS(tenon_chat_create(gguf, tokenizer, &chat, &test_error), TENON_BAD_FILE,
                 "the limit is 1048576");
    ASSERT_OK(load_vocabulary(1, 1, 0, TENON_CHAT_MAX_TEMPLATE_BYTES));
    ASSERT_OK(tenon_chat_create(gguf, tokenizer, &chat, &test_error));
    static const uint64_t halves[] = {TENON_TOKENIZER_MAX_TEXT_BYTES / 2 + 1, 1ull << 31,
                                      UINT64_MAX};
    for (int i = 0; i < (int)COUNT(halves); i++) {
        int32_t *tokens;
        uint64_t count;
        ASSERT_FAILS(tenon_tokenize(tokenizer, "", 2 * halves[i], TENON_TOKENIZE_SPECIAL, &tokens,
                                    &count, &test_error),
                     TENON_OUT_OF_RANGE, "the limit is 536870912");
        const tenon_chat_message half = {sizeof half, TENON_CHAT_USER, "", halves[i]};
        ASSERT_FAILS(tenon_chat_tokenize(chat, (const tenon_chat_message *[]){&half, &half}, 2,
                                         &tokens, &count, &test_error),
                     TENON_OUT_OF_RANGE, "the limit is 536870912");
    }
    tenon_chat_destroy(chat);
}
END_TEST

static void put_repeated(const char *text, int count) {
    while (count-- > 0) {
        fputs(text, file);
    }
}

/* A folder that converts, with a tokenizer. */
static void save_folder(void) {
    hub_llama("F32");
    hub_save(1);
    save_text("tokenizer.json",
              "{\"pre_tokenizer\": {\"type\": \"ByteLevel\", \"add_prefix_space\": false},"
              " \"model\": {\"vocab\": {\"a\": 0}, \"merges\": []}}");
}

/* Each file is its opening, `count` times the filler, and a hole up to `bytes`. */
static const struct {
    const char *path;
    const char *opening;
    const char *filler;
    int count;
    int bytes;
    const char *message;
} excesses[] = {
    {"config.json", "{", "", 0, 16 * MIB + 1, "16777216 bytes of JSON"},
    {"config.json", "{\"a\":[", "{},{},{},{},", MIB / 16, 0, "1048576 items of JSON"},
    {"config.json", "{\"a\":", "[", 64, 0, "64 levels of JSON"},
    {"model.safetensors.index.json", "{", "\"\":0,\"\":0,", MIB / 4, 0, "1048576 items of JSON"},
    {"model.safetensors", "{", "", 0, 17 * MIB, "16777216 bytes of JSON"},
    {"model.safetensors", "{\"a\":[", "[],[],[],[],", MIB / 12 + 1, 0, "1048576 items of JSON"},
    {"model.safetensors", "", "{\"a\":", 65, 0, "64 levels of JSON"},
    {"tokenizer.json", "{", "", 0, 128 * MIB + 1, "134217728 bytes of JSON"},
    {"tokenizer.json", "{\"a\":[", "{},{},{},{},", MIB / 4, 0, "4194304 items of JSON"},
    {"tokenizer.json", "{\"\\\\\":", "[", 1 << 16, 0, "64 levels of JSON"},
    {"added_tokens.json", "{", "", 0, 128 * MIB - 8, "134217728 bytes of JSON"},
    {"tokenizer.model", "", "", 0, 64 * MIB + 1, "67108864 bytes"},
    {"chat_template.jinja", "", "", 0, MIB + 1, "the limit is 1048576"},
};

START_TEST(the_files_of_a_folder_have_limits) {
    const char *path = excesses[_i].path;
    save_folder();
    unlink(strstr(path, "index")    ? "model.safetensors"
           : strstr(path, ".model") ? "tokenizer.json"
                                    : path);
    create(path);
    long start = strcmp(path, "model.safetensors") == 0 ? sizeof(uint64_t) : 0;
    skip(start);
    fputs(excesses[_i].opening, file);
    put_repeated(excesses[_i].filler, excesses[_i].count);
    long end = excesses[_i].bytes ? excesses[_i].bytes : ftell(file);
    rewind(file);
    for (long i = 0; i < start; i++) {
        fputc((uint8_t)((uint64_t)(end - start) >> 8 * i), file);
    }
    fseek(file, end, SEEK_SET);
    finish();
    ASSERT_FAILS(hub_convert(TENON_TYPE_F32), TENON_BAD_FILE, excesses[_i].message);
}
END_TEST

START_TEST(json_may_reach_its_depth_and_strings_count_for_nothing) {
    save_folder();
    create("tokenizer_config.json");
    fputs("{\"a\": \"\\\"", file);
    put_repeated("{[{[{[{[", MIB / 4);
    fputs("\", \"b\":", file);
    put_repeated("[", 63);
    put_repeated("]", 63);
    fputs("}", file);
    finish();
    ASSERT_OK(hub_convert(TENON_TYPE_F32));
}
END_TEST

static void *no_memory(size_t bytes) {
    (void)bytes;
    errno = ENOMEM;
    return NULL;
}

START_TEST(json_is_not_blamed_for_a_lack_of_memory) {
    save_folder();
    json_set_alloc_funcs(no_memory, free);
    tenon_status status = hub_convert(TENON_TYPE_F32);
    json_set_alloc_funcs(malloc, free);
    ASSERT_FAILS(status, TENON_NO_MEMORY, "config.json: out of memory");
}
END_TEST

START_TEST(no_token_is_converted_that_could_not_be_loaded) {
    save_folder();
    create("added_tokens.json");
    fprintf(file, "{\"%*s\": 1}", TENON_TOKENIZER_MAX_TOKEN_BYTES + _i, "a");
    finish();
    ASSERT_FAILS(hub_convert(TENON_TYPE_F32), _i ? TENON_BAD_FILE : TENON_OK,
                 _i ? "4097 bytes in one token" : "");
}
END_TEST

static TCase *limits(void) {
    TCase *tests = scratch_case("limits");
    tcase_add_checked_fixture(tests, NULL, assert_cheap);
    tcase_add_loop_test(tests, a_header_has_a_limit, 0, 2);
    tcase_add_loop_test(tests, shards_share_the_limits, 0, COUNT(shared_limits));
    tcase_add_loop_test(tests, alignment_has_a_limit, 0, 2);
    tcase_add_test(tests, a_vocabulary_has_limits);
    tcase_add_test(tests, templates_and_texts_have_limits);
    tcase_add_loop_test(tests, the_files_of_a_folder_have_limits, 0, COUNT(excesses));
    tcase_add_test(tests, json_may_reach_its_depth_and_strings_count_for_nothing);
    add_posix_test(tests, json_is_not_blamed_for_a_lack_of_memory, 1); /* it needs one Jansson */
    tcase_add_loop_test(tests, no_token_is_converted_that_could_not_be_loaded, 0, 2);
    return tests;
}

int main(void) {
    return run_suite("limits", (TCase * (*const[])(void)){limits, NULL});
}

/* The reader, on files spelled out byte by byte so that it is not judged by our own writer. */
#include "support/posix.h"
#include "support/scratch.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <tenon/models/gguf.h>
#include <unistd.h>

static uint8_t image[1 << 12];
static size_t image_size;
static tenon_gguf *gguf;

static void put(const void *bytes, size_t size) {
    ck_assert_uint_le(image_size + size, sizeof image);
    memcpy(image + image_size, bytes, size);
    image_size += size;
}

static void put_number(uint64_t number, size_t bytes) {
    put((uint8_t *)&number + (IS_BIG_ENDIAN ? sizeof number - bytes : 0), bytes);
}

static void put_string(const char *text) {
    put_number(strlen(text), 8);
    put(text, strlen(text));
}

static void begin(uint32_t version, uint64_t tensors, uint64_t keys) {
    image_size = 0;
    put("GGUF", 4);
    put_number(version, 4);
    put_number(tensors, 8);
    put_number(keys, 8);
}

static void put_key(const char *key, uint32_t type, uint64_t bits, size_t bytes) {
    put_string(key);
    put_number(type, 4);
    put_number(bits, bytes);
}

static void put_array(const char *key, uint32_t element_type, uint64_t count) {
    put_key(key, TENON_GGUF_ARRAY, element_type, 4);
    put_number(count, 8);
}

static void put_tensor(const char *name, uint32_t type, uint64_t n0, uint64_t n1, uint64_t offset) {
    put_string(name);
    put_number(2, 4);
    put_number(n0, 8);
    put_number(n1, 8);
    put_number(type, 4);
    put_number(offset, 8);
}

static void pad(size_t alignment) {
    while (image_size % alignment) {
        put_number(0, 1);
    }
}

static tenon_status open_path(const char *path) {
    tenon_gguf_close(gguf);
    gguf = NULL;
    return tenon_gguf_open(path, &gguf, &test_error);
}

static tenon_status open_image(void) {
    save_bytes("model.gguf", image, image_size);
    return open_path("model.gguf");
}

static tenon_gguf_value element(const tenon_gguf_value *array, uint64_t index) {
    tenon_gguf_value found = TENON_INIT(tenon_gguf_value);
    ASSERT_OK(tenon_gguf_element(array, index, &found));
    return found;
}

/* Every kind of value and two tensors, with nothing after the last one's data. */
static void put_sample(uint32_t version, uint32_t alignment) {
    begin(version, 2, 10);
    put_key("general.alignment", TENON_GGUF_U32, alignment, 4);
    put_key("i8", TENON_GGUF_I8, 0xfe, 1);
    put_key("u16", TENON_GGUF_U16, 0xfffe, 2);
    put_key("u64", TENON_GGUF_U64, UINT64_MAX, 8);
    put_key("f64", TENON_GGUF_F64, 0x3ff8000000000000, 8);
    put_key("bool", TENON_GGUF_BOOL, 1, 1);
    put_key("text", TENON_GGUF_STRING, 0, 0);
    put_string("llama");
    put_array("floats", TENON_GGUF_F32, 2);
    put((float[]){0.5f, -3}, 8);
    put_array("words", TENON_GGUF_STRING, 2);
    put_string("");
    put_string("two");
    put_array("nested", TENON_GGUF_ARRAY, 1);
    put_number(TENON_GGUF_I16, 4);
    put_number(2, 8);
    put((int16_t[]){7, -7}, 4);
    put_tensor("first", TENON_TYPE_I8, 1, 1, 0);
    put_tensor("second", TENON_TYPE_F32, 2, 1, alignment);
    pad(alignment);
    put_number(9, 1);
    pad(alignment);
    put((float[]){1, 2}, 8);
}

START_TEST(reads_every_kind_of_value) {
    put_sample(_i, 32);
    ASSERT_OK(open_image());
    ck_assert_uint_eq(tenon_gguf_describe(gguf)->version, _i);
    ck_assert_int_eq(tenon_gguf_find(gguf, "i8")->integer, -2);
    ck_assert_int_eq(tenon_gguf_find(gguf, "u16")->integer, 65534);
    ck_assert_double_eq(tenon_gguf_find(gguf, "u64")->real, 0x1p64);
    ck_assert_double_eq(tenon_gguf_find(gguf, "f64")->real, 1.5);
    ck_assert_str_eq(tenon_gguf_find(gguf, "text")->text, "llama");
    ck_assert_double_eq(element(tenon_gguf_find(gguf, "floats"), 1).real, -3);
    tenon_gguf_value word = element(tenon_gguf_find(gguf, "words"), 1);
    ck_assert(word.count == 3 && memcmp(word.text, "two", 3) == 0);
    tenon_gguf_value inner = element(tenon_gguf_find(gguf, "nested"), 0);
    ck_assert_int_eq(element(&inner, 1).integer, -7);
    ck_assert_int_eq(tenon_gguf_element(&inner, 2, &word), TENON_OUT_OF_RANGE);
    ck_assert_int_eq(tenon_gguf_element(&inner, 0, &(tenon_gguf_value){0}), TENON_INVALID);
    ck_assert_int_eq(tenon_gguf_element(&word, 0, &inner), TENON_OUT_OF_RANGE);
    ck_assert_str_eq(tenon_gguf_value_at(gguf, 9)->key, "nested");
    ck_assert(!tenon_gguf_value_at(gguf, 10) && !tenon_gguf_find(gguf, "tex"));
}
END_TEST

START_TEST(getters_check_types) {
    put_sample(3, 32);
    ASSERT_OK(open_image());
    uint32_t count = 5;
    float real;
    int32_t flag;
    const char *text;
    const tenon_gguf_value *array;
    tenon_error *error = &test_error;
    ASSERT_FAILS(tenon_gguf_get_u32(gguf, "absent", &count, error), TENON_NOT_FOUND, "key absent");
    ASSERT_FAILS(tenon_gguf_get_u32(gguf, "i8", &count, error), TENON_BAD_FILE, "found i8 -2");
    ASSERT_FAILS(tenon_gguf_get_u32(gguf, "u64", &count, error), TENON_BAD_FILE, "key u64");
    ASSERT_FAILS(tenon_gguf_get_u32(gguf, "f64", &count, error), TENON_BAD_FILE, "an integer");
    ck_assert_uint_eq(count, 5);
    ASSERT_FAILS(tenon_gguf_get_f32(gguf, "text", &real, error), TENON_BAD_FILE, "a number");
    ASSERT_FAILS(tenon_gguf_get_bool(gguf, "u16", &flag, error), TENON_BAD_FILE, "a bool");
    ASSERT_FAILS(tenon_gguf_get_string(gguf, "words", &text, error), TENON_BAD_FILE, "a string");
    ASSERT_FAILS(tenon_gguf_get_array(gguf, "floats", TENON_GGUF_I32, &array, error),
                 TENON_BAD_FILE, "an array of i32 (found array of f32)");
    ASSERT_OK(tenon_gguf_get_u32(gguf, "u16", &count, error));
    ASSERT_OK(tenon_gguf_get_f32(gguf, "i8", &real, error));
    ASSERT_OK(tenon_gguf_get_bool(gguf, "bool", &flag, error));
    ASSERT_OK(tenon_gguf_get_array(gguf, "floats", TENON_GGUF_F64, &array, error));
    ck_assert(count == 65534 && real == -2 && flag == 1 && array->count == 2);
}
END_TEST

static const uint32_t alignments[] = {1, 2, 7, 24, 32, 1024};

START_TEST(finds_data_at_any_alignment) {
    put_sample(3, alignments[_i]);
    ASSERT_OK(open_image());
    const tenon_gguf_tensor *second = tenon_gguf_find_tensor(gguf, "second");
    ck_assert_ptr_eq(second, tenon_gguf_tensor_at(gguf, 1));
    ck_assert(second->index == 1 && second->rank == 2 && second->bytes == 8);
    ck_assert(memcmp(second->shape, (int64_t[]){2, 1, 1, 1}, sizeof second->shape) == 0);
    ck_assert_mem_eq(second->data, image + image_size - 8, 8);
    ck_assert_uint_eq(second->offset, image_size - 8);
    ck_assert_int_eq(*(const int8_t *)tenon_gguf_find_tensor(gguf, "first")->data, 9);
    ck_assert(!tenon_gguf_tensor_at(gguf, 2) && !tenon_gguf_find_tensor(gguf, "third"));
}
END_TEST

START_TEST(refuses_every_truncation) {
    put_sample(3, 32);
    while (image_size-- > 0) {
        ASSERT_FAILS(open_image(), TENON_BAD_FILE, image_size ? "is truncated" : "is empty");
    }
}
END_TEST

START_TEST(keeps_data_inside_the_file_whichever_byte_is_damaged) {
    put_sample(3, 32);
    for (size_t i = 0; i < 8 * image_size; i++) {
        image[i / 8] ^= 1 << i % 8;
        if (open_image() == TENON_OK) {
            const tenon_gguf_tensor *tensor;
            for (uint32_t t = 0; (tensor = tenon_gguf_tensor_at(gguf, t)); t++) {
                ck_assert(tensor->offset <= image_size &&
                          tensor->bytes <= image_size - tensor->offset);
            }
        } else {
            ck_assert(strstr(test_error.message, "model.gguf") &&
                      !strchr(test_error.message, '\n'));
        }
        image[i / 8] ^= 1 << i % 8;
    }
}
END_TEST

static const uint64_t huge_counts[] = {1u << 27, 1ull << 32, 1ull << 61, 1ull << 63, UINT64_MAX};

START_TEST(refuses_huge_counts) {
    uint64_t huge = huge_counts[_i];
    begin(3, huge, 0);
    ASSERT_FAILS(open_image(), TENON_BAD_FILE, "limit of 65536 tensors");
    begin(3, 0, huge);
    ASSERT_FAILS(open_image(), TENON_BAD_FILE, "limit of 65536 keys");
    begin(3, 0, 1);
    put_number(huge, 8);
    ASSERT_FAILS(open_image(), TENON_BAD_FILE, "limit of 255 bytes in a name");
    begin(3, 0, 1);
    put_key("key", TENON_GGUF_STRING, huge, 8);
    ASSERT_FAILS(open_image(), TENON_BAD_FILE, "bytes in strings");
    for (uint32_t type = 0; tenon_gguf_type_name(type); type++) {
        begin(3, 0, 1);
        put_array("key", type, huge);
        int limited = type == TENON_GGUF_STRING || type == TENON_GGUF_ARRAY;
        ASSERT_FAILS(open_image(), TENON_BAD_FILE, limited ? "limit" : "truncated");
    }
    begin(3, 1, 0);
    put_tensor("big", TENON_TYPE_F32, huge, huge, 0);
    ASSERT_FAILS(open_image(), TENON_BAD_FILE, "tensor big");
    begin(3, 1, 0);
    put_tensor("far", TENON_TYPE_F32, 8, 1, huge / 32 * 32);
    ASSERT_FAILS(open_image(), TENON_BAD_FILE, "tensor far");
}
END_TEST

START_TEST(limits_nesting) {
    for (uint32_t depth = TENON_GGUF_MAX_DEPTH; depth <= TENON_GGUF_MAX_DEPTH + 1; depth++) {
        begin(3, 0, 1);
        put_key("deep", TENON_GGUF_ARRAY, 0, 0);
        for (uint32_t level = 1; level <= depth; level++) {
            put_number(TENON_GGUF_ARRAY, 4);
            put_number(level < depth, 8);
        }
        ck_assert_int_eq(open_image(), depth > TENON_GGUF_MAX_DEPTH ? TENON_BAD_FILE : TENON_OK);
    }
}
END_TEST

START_TEST(names_each_contradiction) {
    begin(3, 0, 2);
    put_key("a\nb", TENON_GGUF_U8, 1, 1);
    put_key("a\nb", TENON_GGUF_U8, 2, 1);
    ASSERT_FAILS(open_image(), TENON_BAD_FILE, "key a?b appears twice");
    begin(3, 0, 1);
    put_key("key", 13, 0, 8);
    ASSERT_FAILS(open_image(), TENON_BAD_FILE, "unknown type 13");
    begin(3, 0, 1);
    put_key("general.alignment", TENON_GGUF_U32, 0, 4);
    ASSERT_FAILS(open_image(), TENON_BAD_FILE, "general.alignment");
    begin(3, 2, 0);
    put_tensor("t", TENON_TYPE_F32, 0, 1, 0);
    put_tensor("t", TENON_TYPE_F32, 0, 1, 0);
    ASSERT_FAILS(open_image(), TENON_BAD_FILE, "tensor t appears twice");
    begin(3, 1, 0);
    put_tensor("t", TENON_TYPE_Q4_0, 48, 2, 0);
    ASSERT_FAILS(open_image(), TENON_BAD_FILE, "not whole blocks");
    begin(3, 1, 0);
    put_tensor("t", TENON_TYPE_F32, 1, 1, 4);
    ASSERT_FAILS(open_image(), TENON_BAD_FILE, "multiple of the alignment");
    begin(3, 1, 0);
    put_key("t", 5, 0, 0);
    ASSERT_FAILS(open_image(), TENON_BAD_FILE, "5 dimensions");
}
END_TEST

START_TEST(loads_metadata_alone_without_padding) {
    begin(3, 0, 1);
    put_key("key", TENON_GGUF_U8, 1, 1);
    ASSERT_OK(open_image());
    ck_assert_uint_eq(tenon_gguf_describe(gguf)->key_count, 1);
    ck_assert_ptr_null(tenon_gguf_find_tensor(gguf, "key"));
}
END_TEST

START_TEST(lists_a_newer_tensor_type) {
    begin(3, 1, 0);
    put_tensor("future", 200, 64, 3, 0);
    ASSERT_OK(open_image());
    const tenon_gguf_tensor *tensor = tenon_gguf_tensor_at(gguf, 0);
    ck_assert(tensor->type == 200 && tensor->bytes == 0 && tensor->shape[1] == 3);
}
END_TEST

#define BYTES(text) text, sizeof(text) - 1
static const struct {
    const char *bytes;
    size_t size;
    tenon_status status;
    const char *message;
} foreign[] = {
    {BYTES("version https://git-lfs.github.com/spec/v1\r\n"), TENON_BAD_FILE, "Git LFS pointer"},
    {BYTES("\xef\xbb\xbf\r\n <!DOCTYPE html>"), TENON_BAD_FILE, "HTML"},
    {BYTES("lmgg\x99\xca\0\0\xdc\5\0\0"), TENON_BAD_FILE, "whisper.cpp"},
    {BYTES("tjgg\3\0\0\0"), TENON_BAD_FILE, "before GGUF"},
    {BYTES("<\0\0\0\0\0\0\0{\"a\":"), TENON_BAD_FILE, "safetensors"},
    {BYTES("PK\3\4"), TENON_BAD_FILE, "PyTorch"},
    {BYTES("x"), TENON_BAD_FILE, "model.gguf is not a GGUF file"},
    {IS_BIG_ENDIAN ? "GGUF\3\0\0\0" : "GGUF\0\0\0\3", 8, TENON_UNSUPPORTED,
     IS_BIG_ENDIAN ? "is a little-endian" : "is a big-endian"},
    {IS_BIG_ENDIAN ? "GGUF\0\0\0\1" : "GGUF\1\0\0\0", 8, TENON_UNSUPPORTED, "version 1"},
    {IS_BIG_ENDIAN ? "GGUF\0\0\0\4" : "GGUF\4\0\0\0", 8, TENON_UNSUPPORTED, "version 4"},
};

START_TEST(names_a_foreign_file) {
    save_bytes("model.gguf", foreign[_i].bytes, foreign[_i].size);
    ASSERT_FAILS(open_path("model.gguf"), foreign[_i].status, foreign[_i].message);
}
END_TEST

START_TEST(does_not_wait_for_a_pipe) {
    make_pipe("pipe");
    ASSERT_FAILS(open_path("pipe"), TENON_BAD_FILE, "a pipe");
}
END_TEST

START_TEST(names_what_is_not_a_file) {
    ASSERT_FAILS(open_path("."), TENON_BAD_FILE, "a folder");
    save_text("config.json", "{}");
    ASSERT_FAILS(open_path("."), TENON_BAD_FILE, "tenon convert");
    ASSERT_FAILS(open_path("absent.gguf"), TENON_NOT_FOUND, "absent.gguf");
}
END_TEST

static const char *const shards[] = {"m-00001-of-00003.gguf", "m-00002-of-00003.gguf",
                                     "m-00003-of-00003.gguf"};

/* Each shard holds one tensor, whose value is the shard's number. */
static void save_shard(const char *path, uint32_t number, const char *tensor, uint32_t total) {
    begin(3, 1, 3);
    put_key("split.no", TENON_GGUF_U16, number, 2);
    put_key("split.count", TENON_GGUF_U16, 3, 2);
    put_key("split.tensors.count", TENON_GGUF_I32, total, 4);
    put_tensor(tensor, TENON_TYPE_I8, 1, 1, 0);
    pad(32);
    put_number(number, 1);
    save_bytes(path, image, image_size);
}

static void save_shards(void) {
    for (uint32_t i = 0; i < 3; i++) {
        save_shard(shards[i], i, (char[]){(char)('a' + i), '\0'}, 3);
    }
}

START_TEST(opens_a_split_model_from_any_shard) {
    save_shards();
    ASSERT_OK(open_path(shards[_i]));
    ck_assert_uint_eq(tenon_gguf_describe(gguf)->shard_count, 3);
    ck_assert_uint_eq(tenon_gguf_describe(gguf)->file_bytes, 3 * image_size);
    ck_assert_int_eq(tenon_gguf_find(gguf, "split.no")->integer, 0);
    for (uint32_t i = 0; i < 3; i++) {
        const tenon_gguf_tensor *tensor = tenon_gguf_tensor_at(gguf, i);
        ck_assert(tensor->shard == i && *(const uint8_t *)tensor->data == i);
        ck_assert_ptr_eq(tenon_gguf_find_tensor(gguf, tensor->name), tensor);
    }
}
END_TEST

START_TEST(names_a_missing_shard) {
    save_shards();
    ck_assert_int_eq(rename(shards[_i], "renamed.gguf"), 0);
    ASSERT_FAILS(open_path(shards[(_i + 1) % 3]), TENON_NOT_FOUND, shards[_i]);
    ASSERT_FAILS(open_path("renamed.gguf"), TENON_BAD_FILE, shards[_i] + 1);
}
END_TEST

START_TEST(refuses_shards_that_do_not_match) {
    save_shards();
    save_shard(shards[1], 2, "b", 3);
    ASSERT_FAILS(open_path(shards[0]), TENON_BAD_FILE, "but shard 3 of 3");
    save_shard(shards[1], 3, "b", 3);
    ASSERT_FAILS(open_path(shards[0]), TENON_BAD_FILE, "split.no");
    save_shard(shards[1], 1, "a", 3);
    ASSERT_FAILS(open_path(shards[0]), TENON_BAD_FILE, "tensor a appears twice");
    save_shard(shards[0], 0, "z", 4);
    ASSERT_FAILS(open_path(shards[0]), TENON_BAD_FILE, "hold 3 tensors, not 4");
}
END_TEST

START_TEST(dropping_pages_changes_no_bytes) {
    enum { SIZE = 1 << 18 };
    begin(3, 1, 0);
    put_tensor("t", TENON_TYPE_I8, SIZE, 1, 0);
    pad(32);
    uint8_t *bytes = malloc(image_size + SIZE);
    ck_assert_ptr_nonnull(bytes);
    memset(bytes, 7, image_size + SIZE);
    save_bytes("model.gguf", memcpy(bytes, image, image_size), image_size + SIZE);
    ASSERT_OK(open_path("model.gguf"));
    const tenon_gguf_tensor *tensor = tenon_gguf_tensor_at(gguf, 0);
    tenon_gguf_drop_pages(gguf, tensor->data, SIZE);
    tenon_gguf_drop_pages(gguf, bytes, SIZE); /* not the file's: dropping would zero these */
    ck_assert_mem_eq(tensor->data, bytes + image_size, SIZE);
    free(bytes);
}
END_TEST

static TCase *reader(void) {
    TCase *tests = scratch_case("reader");
    tcase_add_loop_test(tests, reads_every_kind_of_value, 2, 4);
    tcase_add_test(tests, getters_check_types);
    tcase_add_loop_test(tests, finds_data_at_any_alignment, 0, COUNT(alignments));
    tcase_add_test(tests, refuses_every_truncation);
    tcase_add_test(tests, keeps_data_inside_the_file_whichever_byte_is_damaged);
    tcase_add_loop_test(tests, refuses_huge_counts, 0, COUNT(huge_counts));
    tcase_add_test(tests, limits_nesting);
    tcase_add_test(tests, names_each_contradiction);
    tcase_add_test(tests, loads_metadata_alone_without_padding);
    tcase_add_test(tests, lists_a_newer_tensor_type);
    tcase_add_loop_test(tests, names_a_foreign_file, 0, COUNT(foreign));
    tcase_add_test(tests, names_what_is_not_a_file);
    add_posix_test(tests, does_not_wait_for_a_pipe, 1);
    tcase_add_loop_test(tests, opens_a_split_model_from_any_shard, 0, COUNT(shards));
    tcase_add_loop_test(tests, names_a_missing_shard, 0, COUNT(shards));
    tcase_add_test(tests, refuses_shards_that_do_not_match);
    tcase_add_test(tests, dropping_pages_changes_no_bytes);
    return tests;
}

int main(void) {
    return run_suite("gguf reader", (TCase * (*const[])(void)){reader, NULL});
}

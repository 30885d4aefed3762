/* The writer: what it writes reads back, and a failure leaves the disk as it was. */
#include "support/posix.h"
#include "support/scratch.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <tenon/models/gguf.h>

static const uint8_t data[] = "twelve bytes and 34 more for one q8_0 block...";
enum { DATA_BYTES = 12 + 34 };

static tenon_gguf_writer *create(const char *path) {
    tenon_gguf_writer *writer = NULL;
    ASSERT_OK(tenon_gguf_writer_create(path, &writer, &test_error));
    return writer;
}

static tenon_status finish(tenon_gguf_writer *writer) {
    tenon_status status = tenon_gguf_writer_finish(writer, &test_error);
    tenon_gguf_writer_destroy(writer);
    return status;
}

static void add_tensors(tenon_gguf_writer *writer) {
    tenon_gguf_add_tensor(writer, "vector", TENON_TYPE_F32, 1, (int64_t[]){3});
    tenon_gguf_add_tensor(writer, "empty", TENON_TYPE_F16, 2, (int64_t[]){4, 0});
    tenon_gguf_add_tensor(writer, "block", TENON_TYPE_Q8_0, 2, (int64_t[]){32, 1});
}

static void write_sample(const char *path, uint32_t alignment, uint64_t piece) {
    tenon_gguf_writer *writer = create(path);
    tenon_gguf_set_string(writer, "count", "to be replaced");
    add_tensors(writer);
    tenon_gguf_set_u32(writer, "general.alignment", alignment);
    tenon_gguf_set_u32(writer, "count", 7);
    tenon_gguf_set_f32(writer, "real", 0.1f);
    tenon_gguf_set_bool(writer, "flag", 256);
    tenon_gguf_set_string(writer, "text", "llama");
    tenon_gguf_set_array(writer, "numbers", TENON_GGUF_I16, (int16_t[]){1, -2}, 2);
    tenon_gguf_set_strings(writer, "words", (const char *[]){"", "a\0b"}, (uint64_t[]){0, 3}, 2);
    for (uint64_t at = 0; at < DATA_BYTES; at += piece) {
        uint64_t bytes = DATA_BYTES - at < piece ? DATA_BYTES - at : piece;
        ASSERT_OK(tenon_gguf_write_data(writer, data + at, bytes, &test_error));
    }
    ASSERT_OK(finish(writer));
}

static void assert_same_file(const char *a, const char *b) {
    size_t a_size;
    size_t b_size;
    uint8_t *a_bytes = load_bytes(a, &a_size);
    uint8_t *b_bytes = load_bytes(b, &b_size);
    ck_assert_uint_eq(a_size, b_size);
    ck_assert_mem_eq(a_bytes, b_bytes, a_size);
    free(a_bytes);
    free(b_bytes);
}

static const uint32_t alignments[] = {1, 24, 32, 4096};

START_TEST(reads_back) {
    write_sample("a.gguf", alignments[_i], DATA_BYTES);
    tenon_gguf *gguf;
    ASSERT_OK(tenon_gguf_open("a.gguf", &gguf, &test_error));
    ck_assert_uint_eq(tenon_gguf_describe(gguf)->key_count, 7);
    ck_assert_int_eq(tenon_gguf_find(gguf, "count")->integer, 7);
    ck_assert_double_eq(tenon_gguf_find(gguf, "real")->real, 0.1f);
    ck_assert_int_eq(tenon_gguf_find(gguf, "flag")->integer, 1);
    ck_assert_str_eq(tenon_gguf_find(gguf, "text")->text, "llama");
    tenon_gguf_value last = TENON_INIT(tenon_gguf_value);
    ASSERT_OK(tenon_gguf_element(tenon_gguf_find(gguf, "numbers"), 1, &last));
    ck_assert_int_eq(last.integer, -2);
    ASSERT_OK(tenon_gguf_element(tenon_gguf_find(gguf, "words"), 1, &last));
    ck_assert(last.count == 3 && memcmp(last.text, "a\0b", 3) == 0);
    ck_assert_mem_eq(tenon_gguf_find_tensor(gguf, "vector")->data, data, 12);
    ck_assert_mem_eq(tenon_gguf_find_tensor(gguf, "block")->data, data + 12, 34);
    ck_assert_uint_eq(tenon_gguf_find_tensor(gguf, "block")->offset % alignments[_i], 0);
    tenon_gguf_close(gguf);
}
END_TEST

START_TEST(pieces_make_no_difference) {
    write_sample("a.gguf", 32, DATA_BYTES);
    write_sample("b.gguf", 32, _i);
    assert_same_file("a.gguf", "b.gguf");
}
END_TEST

START_TEST(copies_a_file_onto_itself) {
    write_sample("a.gguf", 64, DATA_BYTES);
    write_sample("b.gguf", 64, DATA_BYTES);
    tenon_gguf *gguf;
    ASSERT_OK(tenon_gguf_open("b.gguf", &gguf, &test_error));
    tenon_gguf_writer *writer = create("b.gguf");
    tenon_gguf_copy_metadata(writer, gguf);
    add_tensors(writer);
    const tenon_gguf_tensor *tensor;
    for (uint32_t i = 0; (tensor = tenon_gguf_tensor_at(gguf, i)); i++) {
        ASSERT_OK(tenon_gguf_write_data(writer, tensor->data, tensor->bytes, &test_error));
    }
    ASSERT_OK(finish(writer));
    tenon_gguf_close(gguf);
    assert_same_file("a.gguf", "b.gguf");
}
END_TEST

START_TEST(copies_no_shard_keys) {
    tenon_gguf_writer *writer = create("a.gguf");
    tenon_gguf_set_u32(writer, "split.count", 1);
    ASSERT_OK(finish(writer));
    ASSERT_OK(finish(create("empty.gguf")));
    tenon_gguf *gguf;
    ASSERT_OK(tenon_gguf_open("a.gguf", &gguf, &test_error));
    writer = create("b.gguf");
    tenon_gguf_copy_metadata(writer, gguf);
    tenon_gguf_close(gguf);
    ASSERT_OK(finish(writer));
    assert_same_file("b.gguf", "empty.gguf");
}
END_TEST

START_TEST(remembers_misuse_and_writes_nothing) {
    tenon_gguf_writer *writer = create("a.gguf");
    add_tensors(writer);
    ASSERT_OK(tenon_gguf_write_data(writer, data, DATA_BYTES - 1, &test_error));
    ASSERT_FAILS(finish(writer), TENON_INVALID, "data of block is incomplete");
    add_tensors(writer = create("a.gguf"));
    tenon_gguf_write_data(writer, data, DATA_BYTES + 1, NULL);
    ASSERT_FAILS(finish(writer), TENON_INVALID, "more data");
    add_tensors(writer = create("a.gguf"));
    tenon_gguf_write_data(writer, data, DATA_BYTES, NULL);
    tenon_gguf_set_u32(writer, "late", 1);
    ASSERT_FAILS(finish(writer), TENON_INVALID, "late comes after");
    add_tensors(writer = create("a.gguf"));
    add_tensors(writer);
    ASSERT_FAILS(finish(writer), TENON_INVALID, "vector is added twice");
    tenon_gguf_add_tensor(writer = create("a.gguf"), "t", TENON_TYPE_Q4_0, 1, (int64_t[]){33});
    ASSERT_FAILS(finish(writer), TENON_INVALID, "not whole blocks");
    tenon_gguf_add_tensor(writer = create("a.gguf"), "t", 200, 1, (int64_t[]){1});
    ASSERT_FAILS(finish(writer), TENON_INVALID, "unknown type");
    tenon_gguf_set_u32(writer = create("a.gguf"), "general.alignment", 0);
    ASSERT_FAILS(finish(writer), TENON_INVALID, "general.alignment");
    ck_assert_uint_eq(count_files("*"), 0);
}
END_TEST

START_TEST(holds_as_many_keys_as_the_reader) {
    for (uint32_t count = TENON_GGUF_MAX_KEYS; count <= TENON_GGUF_MAX_KEYS + 1; count++) {
        tenon_gguf_writer *writer = create("a.gguf");
        for (uint32_t i = 0; i < count; i++) {
            char key[16];
            snprintf(key, sizeof key, "%u", i);
            tenon_gguf_set_u32(writer, key, i);
        }
        ck_assert_int_eq(finish(writer), count > TENON_GGUF_MAX_KEYS ? TENON_INVALID : TENON_OK);
    }
    tenon_gguf *gguf;
    ASSERT_OK(tenon_gguf_open("a.gguf", &gguf, &test_error));
    ck_assert_int_eq(tenon_gguf_find(gguf, "54321")->integer, 54321);
    tenon_gguf_close(gguf);
}
END_TEST

/* A limit on file size stands in for a full disk: met while writing, and only when flushing. */
static const int64_t tensor_sizes[] = {1 << 20, 100};

START_TEST(a_full_disk_keeps_the_old_file) {
    static const uint8_t zeros[1 << 20];
    write_sample("a.gguf", 32, DATA_BYTES);
    write_sample("b.gguf", 32, DATA_BYTES);
    tenon_gguf_writer *writer = create("a.gguf");
    tenon_gguf_add_tensor(writer, "t", TENON_TYPE_I8, 1, &tensor_sizes[_i]);
    limit_file_size(64);
    tenon_gguf_write_data(writer, zeros, tensor_sizes[_i], NULL);
    tenon_status status = finish(writer);
    limit_file_size(0);
    ASSERT_FAILS(status, TENON_IO_FAILED, "cannot write a.gguf");
    assert_same_file("a.gguf", "b.gguf");
    ck_assert_uint_eq(count_files("*"), 2);
}
END_TEST

START_TEST(two_writers_of_one_path_do_not_meet) {
    tenon_gguf_writer *abandoned = create("a.gguf");
    umask(027);
    write_sample("a.gguf", 32, DATA_BYTES);
    tenon_gguf_writer_destroy(abandoned);
    struct stat about;
    ck_assert(stat("a.gguf", &about) == 0 && (about.st_mode & 0777) == 0640);
    ck_assert_uint_eq(count_files("*"), 1);
}
END_TEST

START_TEST(keeps_the_permissions_of_what_it_replaces) {
    umask(022);
    write_sample("a.gguf", 32, DATA_BYTES);
    ck_assert_int_eq(chmod("a.gguf", 0600), 0);
    write_sample("a.gguf", 32, DATA_BYTES);
    struct stat about;
    ck_assert(stat("a.gguf", &about) == 0 && (about.st_mode & 0777) == 0600);
}
END_TEST

START_TEST(replaces_no_other_kind_of_file) {
    tenon_gguf_writer *writer;
    save_text("notes", "mine");
    ASSERT_FAILS(tenon_gguf_writer_create("notes", &writer, &test_error), TENON_INVALID,
                 "not a GGUF file");
    ASSERT_FAILS(tenon_gguf_writer_create(".", &writer, &test_error), TENON_BAD_FILE, "a folder");
    ASSERT_FAILS(tenon_gguf_writer_create("absent/a.gguf", &writer, &test_error), TENON_NOT_FOUND,
                 "absent/a.gguf");
    save_text("notes", "");
    ASSERT_OK(finish(create("notes")));
}
END_TEST

static TCase *writer_case(void) {
    TCase *tests = scratch_case("writer");
    tcase_add_loop_test(tests, reads_back, 0, COUNT(alignments));
    tcase_add_loop_test(tests, pieces_make_no_difference, 1, 14);
    tcase_add_test(tests, copies_a_file_onto_itself);
    tcase_add_test(tests, copies_no_shard_keys);
    tcase_add_test(tests, remembers_misuse_and_writes_nothing);
    tcase_add_test(tests, holds_as_many_keys_as_the_reader);
    add_posix_test(tests, a_full_disk_keeps_the_old_file, COUNT(tensor_sizes));
    add_posix_test(tests, two_writers_of_one_path_do_not_meet, 1);
    add_posix_test(tests, keeps_the_permissions_of_what_it_replaces, 1);
    tcase_add_test(tests, replaces_no_other_kind_of_file);
    return tests;
}

int main(void) {
    return run_suite("gguf writer", (TCase * (*const[])(void)){writer_case, NULL});
}

/* tenon inspect, and what the commands say of files that are not models. */
#include "invoke.h"
#include "models/hub_folder.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

static tenon_gguf_writer *create(const char *architecture) {
    tenon_gguf_writer *writer;
    ASSERT_OK(tenon_gguf_writer_create("m.gguf", &writer, &test_error));
    tenon_gguf_set_string(writer, "general.architecture", architecture);
    return writer;
}

static void finish(tenon_gguf_writer *writer) {
    ASSERT_OK(tenon_gguf_writer_finish(writer, &test_error));
    tenon_gguf_writer_destroy(writer);
}

static void write_sample(void) {
    tenon_gguf_writer *writer = create("llama");
    tenon_gguf_set_f32(writer, "epsilon", 1e-5f);
    tenon_gguf_set_f32(writer, "endless", INFINITY);
    tenon_gguf_set_bool(writer, "flag", 1);
    tenon_gguf_set_string(writer, "text", "caf\xe9 \"\x1b[2J\n");
    tenon_gguf_set_array(writer, "numbers", TENON_GGUF_I8, (int8_t[]){-1, 2, 3, 4, 5, 6, 7}, 7);
    tenon_gguf_add_tensor(writer, "matrix", TENON_TYPE_Q8_0, 2, (int64_t[]){32, 2});
    ASSERT_OK(tenon_gguf_write_data(writer, (uint8_t[68]){0}, 68, &test_error));
    finish(writer);
}

START_TEST(lists_keys_and_tensors) {
    write_sample();
    ck_assert_int_eq(invoke("tenon inspect m.gguf"), 0);
    ck_assert_str_eq(tenon_stderr, "");
    assert_contains(tenon_stdout, "m.gguf: GGUF version 3, 352 bytes, alignment 32\n\n6 keys\n");
    assert_contains(tenon_stdout, " f32      1e-05\n");
    assert_contains(tenon_stdout, "\"caf\\xe9 \\\"\\x1b[2J\\n\"\n");
    assert_contains(tenon_stdout, "7 of i8 [-1, 2, 3, 4, 5, 6, ...]\n");
    assert_contains(tenon_stdout, "1 tensor, 64 values\n");
    assert_contains(tenon_stdout, " q8_0     [32, 2]\n");
}
END_TEST

START_TEST(prints_everything_as_json) {
    write_sample();
    ck_assert_int_eq(invoke("tenon inspect m.gguf --json"), 0);
    json_t *got = json_loads(tenon_stdout, 0, NULL);
    json_t *wanted = json_loads(
        "{\"version\": 3, \"alignment\": 32, \"shards\": 1, \"bytes\": 352, \"metadata\": {"
        "\"general.architecture\": \"llama\", \"epsilon\": 1e-5, \"endless\": \"inf\","
        "\"flag\": true, \"text\": \"caf\\ufffd \\\"\\u001b[2J\\n\","
        "\"numbers\": [-1, 2, 3, 4, 5, 6, 7]}, \"tensors\": [{\"name\": \"matrix\","
        "\"type\": \"q8_0\", \"shape\": [32, 2], \"bytes\": 68, \"shard\": 0, \"offset\": 256}]}",
        0, NULL);
    ck_assert_msg(json_equal(got, wanted), "%s", tenon_stdout);
    json_decref(got);
    json_decref(wanted);
}
END_TEST

#define RUN "tenon logits -m m.gguf --tokens 1 -o out.npy"

START_TEST(lists_a_newer_type_that_running_names) {
    hub_llama("F32");
    hub_save(1);
    ck_assert_int_eq(invoke("tenon convert . m.gguf f32"), 0);
    size_t size;
    uint8_t *bytes = load_bytes("m.gguf", &size);
    uint8_t *name = memmem(bytes, size, "ffn_up.weight", 13);
    ck_assert_ptr_nonnull(name);
    name[13 + 4 + 2 * 8] = 200; /* the type, after the rank and the shape */
    save_bytes("m.gguf", bytes, size);
    free(bytes);
    ck_assert_int_eq(invoke("tenon inspect m.gguf"), 0);
    assert_contains(tenon_stdout, "type 200 [32, 64]");
    ck_assert_int_eq(invoke("tenon inspect --json m.gguf"), 0);
    assert_contains(tenon_stdout, "\"type 200\", \"shape\": [32, 64], \"bytes\": null");
    assert_refused(RUN, 1, "ffn_up.weight has type 200");
}
END_TEST

static const char *const not_models[][2] = {{"clip", "an mmproj file"}, {"llama", "no tensors"}};

START_TEST(lists_a_file_that_cannot_run) {
    finish(create(not_models[_i][0]));
    ck_assert_int_eq(invoke("tenon inspect m.gguf"), 0);
    assert_contains(tenon_stdout, "0 tensors");
    assert_refused(RUN, 1, not_models[_i][1]);
}
END_TEST

START_TEST(gives_one_line_for_bad_input) {
    write_sample();
    assert_refused("head -c 100 m.gguf >cut; tenon inspect cut --json", 1, "cut is truncated");
    assert_refused("head -c 300 m.gguf >cut; tenon inspect cut", 1, "the end of tensor matrix");
    assert_refused("echo '<html>' >page; tenon inspect page", 1, "HTML");
    assert_refused("tenon inspect absent.gguf", 1, "absent.gguf");
    assert_refused("tenon inspect m.gguf --json >/dev/full", 1, "No space");
    assert_refused("tenon inspect", 2, "MODEL is required");
    assert_refused("tenon inspect m.gguf --xml", 2, "--xml");
}
END_TEST

static TCase *inspect(void) {
    TCase *tests = scratch_case("inspect");
    tcase_add_test(tests, lists_keys_and_tensors);
    tcase_add_test(tests, prints_everything_as_json);
    tcase_add_test(tests, lists_a_newer_type_that_running_names);
    tcase_add_loop_test(tests, lists_a_file_that_cannot_run, 0, COUNT(not_models));
    tcase_add_test(tests, gives_one_line_for_bad_input);
    return tests;
}

int main(void) {
    return run_suite("tenon inspect", (TCase * (*const[])(void)){inspect, NULL});
}

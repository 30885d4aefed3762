/* tenon_quantize: the type that each tensor gets, its values, and what else the file keeps. */
#include "support/scratch.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <tenon/models/convert.h>
#include <tenon/models/gguf.h>

enum { MOST_VALUES = 3 << 19 };

static tenon_gguf_writer *writer;
static uint64_t data_bytes;
static float values[MOST_VALUES]; /* the data of all the input's tensors, end to end */
static tenon_gguf *result;
static char notices[1024];

static void begin(const char *path) {
    ASSERT_OK(tenon_gguf_writer_create(path, &writer, &test_error));
    tenon_gguf_set_string(writer, "general.architecture", "novel");
    data_bytes = 0;
}

static void add_typed(const char *name, uint32_t type, int64_t length, int64_t rows,
                      int64_t stack) {
    const int64_t shape[] = {length, rows, stack};
    tenon_gguf_add_tensor(writer, name, type, stack > 1 ? 3 : rows != 1 ? 2 : 1, shape);
    data_bytes += tenon_row_bytes(type, length) * rows * stack;
}

static void add(const char *name, int64_t length, int64_t rows) {
    add_typed(name, TENON_TYPE_F32, length, rows, 1);
}

/* Unless 0, `last` is the last value of the last tensor. */
static void save(float last) {
    uint64_t seed = 1;
    size_t count = data_bytes / sizeof(float);
    for (size_t i = 0; i < count; i++) {
        values[i] = i + 1 == count && last != 0 ? last : random_float(&seed);
    }
    ASSERT_OK(tenon_gguf_write_data(writer, values, data_bytes, &test_error));
    ASSERT_OK(tenon_gguf_writer_finish(writer, &test_error));
    tenon_gguf_writer_destroy(writer);
}

static uint32_t flags;

static void note(void *user, const char *message) {
    (void)user;
    size_t used = strlen(notices);
    snprintf(notices + used, sizeof notices - used, "%s\n", message);
}

/* Opens the output as `result`. */
static tenon_status quantize_on(uint32_t threads, const char *input, const char *output,
                                const char *type) {
    const tenon_context_config setup = {sizeof setup, .threads = threads, .options = "host.cpus=8"};
    const tenon_convert_config config = {sizeof config, type,           input,
                                         output,        .notice = note, .flags = flags};
    tenon_context *context;
    ASSERT_OK(tenon_context_create(&setup, &context, &test_error));
    notices[0] = '\0';
    tenon_status status = tenon_quantize(context, &config, &test_error);
    tenon_context_destroy(context);
    ck_assert_uint_eq(count_files("*.partial"), 0);
    if (status == TENON_OK) {
        tenon_gguf_close(result);
        ASSERT_OK(tenon_gguf_open(output, &result, &test_error));
    }
    return status;
}

static tenon_status quantize(const char *type) {
    return quantize_on(1, "in.gguf", "out.gguf", type);
}

static const tenon_gguf_tensor *find(const char *name) {
    const tenon_gguf_tensor *tensor = tenon_gguf_find_tensor(result, name);
    ck_assert_msg(tensor, "no tensor %s", name);
    return tensor;
}

static const char *type_of(const char *name) {
    return tenon_type(find(name)->type)->name;
}

/* Decodes the output in place, and compares a tensor with the first values of the input. */
static double round_trip_error(const char *name) {
    ASSERT_OK(quantize_on(1, "out.gguf", "out.gguf", "f32"));
    ck_assert_str_eq(type_of(name), "f32");
    return relative_error(find(name)->data, values, find(name)->bytes / sizeof(float));
}

/* Rounding uniform values to L levels leaves an error of about 1/L; `levels` is a safe L. The
 * `fallback` is for rows of 96. */
static const struct {
    const char *name, *fallback, *output;
    int64_t file_type;
    double levels;
} types[] = {
    {"f32", "f32", "f32", 0, 1e30},       {"f16", "f16", "f16", 1, 4000},
    {"bf16", "bf16", "bf16", 32, 500},    {"q4_0", "q4_0", "q6_K", 2, 14},
    {"q4_1", "q4_1", "q6_K", 3, 14},      {"q5_0", "q5_0", "q6_K", 8, 28},
    {"q5_1", "q5_1", "q6_K", 9, 28},      {"q8_0", "q8_0", "q8_0", 7, 230},
    {"q8_1", "q8_1", "q8_1", 7, 230},     {"q2_K", "q4_0", "q6_K", 10, 3},
    {"q3_K", "q4_0", "q6_K", 12, 6},      {"q4_K", "q5_0", "q6_K", 15, 14},
    {"q5_K", "q5_1", "q6_K", 17, 28},     {"q6_K", "q8_0", "q6_K", 18, 56},
    {"q8_K", "q8_0", "q8_K", 7, 230},     {"iq4_nl", "iq4_nl", "q6_K", 25, 12},
    {"iq4_xs", "iq4_nl", "q6_K", 30, 12}, {"tq1_0", "q4_0", "q6_K", 36, 1.8},
    {"tq2_0", "q4_0", "q6_K", 37, 1.8},   {"mxfp4", "mxfp4", "q6_K", 38, 6},
    {"nvfp4", "q4_0", "q6_K", 39, 8},
};

START_TEST(writes_each_type_and_reads_it_back) {
    const char *type = types[_i].name;
    begin("in.gguf");
    add_typed("blk.0.ffn_up_exps.weight", TENON_TYPE_F32, 512, 3, 5);
    add("blk.0.attn_q.weight", 96, 4);
    add("blk.0.attn_k.weight", 50, 4);
    add("output.weight", 256, 2);
    save(0);
    ASSERT_OK(quantize(type));
    ck_assert_str_eq(type_of("blk.0.ffn_up_exps.weight"), type);
    ck_assert_int_eq(find("blk.0.ffn_up_exps.weight")->shape[2], 5);
    ck_assert_str_eq(type_of("blk.0.attn_q.weight"), types[_i].fallback);
    ck_assert_str_eq(type_of("output.weight"), types[_i].output);
    bool is_float = tenon_type_is_float(find("output.weight")->type);
    ck_assert_str_eq(type_of("blk.0.attn_k.weight"), is_float ? type : "f16");
    ck_assert_int_eq(!strstr(notices, "1 matrix is written as f16"), is_float);
    ck_assert_int_eq(!strstr(notices, "llama.cpp cannot"),
                     strcmp(type, "q8_1") != 0 && strcmp(type, "q8_K") != 0);
    ck_assert_int_eq(tenon_gguf_find(result, "general.file_type")->integer, types[_i].file_type);
    ck_assert_double_lt(round_trip_error("blk.0.ffn_up_exps.weight"), 1 / types[_i].levels);
}
END_TEST

START_TEST(names_a_tensor_that_is_not_finite) {
    static const struct {
        const char *name;
        float value;
        const char *message;
    } faults[] = {{"up.weight", NAN, "up.weight holds a NaN"},
                  {"up.weight", -INFINITY, "up.weight holds an infinity"},
                  {"up.bias", NAN, "up.bias holds a NaN"}};
    for (int i = 0; i < (int)COUNT(faults); i++) {
        begin("in.gguf");
        add(faults[i].name, 256, 2);
        save(faults[i].value);
        ASSERT_FAILS(quantize(types[_i].name), TENON_NOT_FINITE, faults[i].message);
        ck_assert_uint_eq(count_files("out.gguf"), 0);
    }
}
END_TEST

/* An encoder would saturate silently. */
START_TEST(keeps_a_large_value_or_refuses_it) {
    for (int power = 10; power <= 30; power++) {
        float value = ldexpf(power % 2 ? 1.5f : -1.5f, power);
        begin("in.gguf");
        add("up.weight", 256, 2);
        save(value);
        tenon_status status = quantize(types[_i].name);
        if (status != TENON_OK) {
            ck_assert_int_gt(power, 10);
            ASSERT_FAILS(status, TENON_NOT_FINITE, "too large");
            break;
        }
        ck_assert_double_lt(round_trip_error("up.weight"), 0.1);
    }
}
END_TEST

static const char *const kept[] = {
    "blk.0.ssm_norm.weight", "blk.0.ffn_up_exps.bias",   "blk.0.ffn_gate_inp.weight",
    "position_embd.weight",  "token_types.weight",       "blk.0.ssm_conv1d.weight",
    "blk.0.ssm_a",           "blk.0.time_mix_w1.weight", "blk.0.shortconv.conv.weight",
    "encoder.conv1.weight",  "v.patch_embd.weight",      "enc.blk.0.attn_rel_b.weight",
};

START_TEST(keeps_what_is_no_weight_matrix) {
    begin("in.gguf");
    for (int i = 0; i < (int)COUNT(kept); i++) {
        add(kept[i], 256, 2);
    }
    add("vector.weight", 256, 1);
    add_typed("indices.weight", TENON_TYPE_I64, 256, 2, 1);
    add("empty.weight", 0, 7);
    add("rowless.weight", 256, 0);
    save(0);
    ASSERT_OK(quantize("q4_K_M"));
    ck_assert_ptr_nonnull(strstr(notices, "no weight matrices"));
    const char *wanted = (const char *)values;
    ck_assert_uint_eq(tenon_gguf_describe(result)->tensor_count, COUNT(kept) + 4);
    for (int i = 0; i < (int)COUNT(kept) + 2; i++) {
        const tenon_gguf_tensor *tensor = tenon_gguf_tensor_at(result, i);
        ck_assert_uint_eq(tensor->type, i == COUNT(kept) + 1 ? TENON_TYPE_I64 : TENON_TYPE_F32);
        ck_assert_mem_eq(tensor->data, wanted, tensor->bytes);
        wanted += tensor->bytes;
    }
    ASSERT_OK(quantize("f32"));
    ck_assert_str_eq(type_of("indices.weight"), "i64");
}
END_TEST

/* Each layer's bits, as llama-quantize gives them. */
static const struct {
    const char *name;
    uint32_t experts;
    const char *bits[3];
} mixes[] = {
    {"q2_K", 0, {"3333333333333333", "3333333333333333", "3333333333333333"}},
    {"q3_K_L", 0, {"5555555555555555", "5555555555555555", "5555555555555555"}},
    {"q4_K", 0, {"6644644644644666", "6644644644644666", "4444444444444444"}},
    {"q3_K_M", 0, {"5544444444444444", "5444444444444444", "4444444444444444"}},
    {"q4_K_S", 0, {"5555444444444444", "5544444444444444", "4444444444444444"}},
    {"q4_K_M", 0, {"6644644644644666", "6644644644644666", "4444444444444444"}},
    {"q5_K_M", 0, {"6655655655655666", "6655655655655666", "5555555555555555"}},
    {"q4_K_M", 8, {"8888888888888888", "6644644644644666", "5555555555555555"}},
};

START_TEST(mixes_types_by_layer_whatever_the_order) {
    enum { LAYERS = 16 };
    const char *parts[] = {"attn_v", mixes[_i].experts ? "ffn_down_exps" : "ffn_down",
                           "attn_output"};
    char names[3][LAYERS][40];
    begin("in.gguf");
    tenon_gguf_set_u32(writer, "novel.block_count", LAYERS);
    tenon_gguf_set_u32(writer, "novel.expert_count", mixes[_i].experts);
    for (int i = 3 * LAYERS; i-- > 0;) {
        snprintf(names[i % 3][i / 3], sizeof **names, "blk.%d.%s.weight", i / 3, parts[i % 3]);
        add(names[i % 3][i / 3], 256, 2);
    }
    add("token_embd.weight", 256, 2);
    save(0);
    ASSERT_OK(quantize(mixes[_i].name));
    ck_assert_str_eq(notices, "");
    ck_assert_str_eq(type_of("token_embd.weight"), "q6_K");
    for (int part = 0; part < 3; part++) {
        char bits[LAYERS + 1] = "";
        for (int layer = 0; layer < LAYERS; layer++) {
            bits[layer] = type_of(names[part][layer])[1];
        }
        ck_assert_str_eq(bits, mixes[_i].bits[part]);
    }
}
END_TEST

START_TEST(a_pure_type_is_that_of_every_matrix) {
    static const char *const names[] = {"blk.0.attn_v.weight", "token_embd.weight",
                                        "output.weight"};
    begin("in.gguf");
    for (int i = 0; i < (int)COUNT(names); i++) {
        add(names[i], 256, 2);
    }
    save(0);
    flags = TENON_CONVERT_PURE;
    ASSERT_OK(quantize("q2_K"));
    flags = 0;
    for (int i = 0; i < (int)COUNT(names); i++) {
        ck_assert_str_eq(type_of(names[i]), "q2_K");
    }
}
END_TEST

static void assert_same_files(const char *path, const char *other) {
    size_t size, other_size;
    uint8_t *bytes = load_bytes(path, &size);
    uint8_t *other_bytes = load_bytes(other, &other_size);
    ck_assert(size == other_size && memcmp(bytes, other_bytes, size) == 0);
    free(bytes);
    free(other_bytes);
}

START_TEST(streams_a_large_tensor_alike_on_any_threads) {
    begin("in.gguf");
    add_typed("up.weight", TENON_TYPE_F32, 768, 500, 3);
    save(0);
    ASSERT_OK(quantize("q8_0"));
    ASSERT_OK(quantize_on(3, "in.gguf", "threaded.gguf", "q8_0"));
    assert_same_files("out.gguf", "threaded.gguf");
    ck_assert_double_lt(round_trip_error("up.weight"), 1.0 / 230);
}
END_TEST

START_TEST(takes_a_quantized_input) {
    begin("in.gguf");
    add("up.weight", 256, 8);
    save(0);
    ASSERT_OK(quantize_on(1, "in.gguf", "in.gguf", "q5_K"));
    ASSERT_OK(quantize("q5_K"));
    ck_assert_str_eq(notices, "");
    assert_same_files("in.gguf", "out.gguf");
    ASSERT_OK(quantize("q8_0"));
    ck_assert_ptr_nonnull(strstr(notices, "already quantized"));
    ck_assert_double_lt(round_trip_error("up.weight"), 1.0 / 28);
}
END_TEST

START_TEST(joins_shards_and_keeps_the_metadata) {
    static const char *const paths[] = {"m-00001-of-00002.gguf", "m-00002-of-00002.gguf"};
    static const char *const words[] = {"", "two"};
    for (int i = 0; i < 2; i++) {
        begin(paths[i]);
        tenon_gguf_set_u32(writer, "split.no", i);
        tenon_gguf_set_u32(writer, "split.count", 2);
        tenon_gguf_set_u32(writer, "general.file_type", 0);
        tenon_gguf_set_u32(writer, "general.alignment", 256);
        tenon_gguf_set_strings(writer, "words", words, NULL, 2);
        add(i ? "down.weight" : "up.weight", 32, 3 + i);
        save(0);
    }
    ASSERT_FAILS(quantize_on(1, paths[0], paths[1], "q8_0"), TENON_INVALID, "one shard");
    ASSERT_OK(quantize_on(1, paths[1], "out.gguf", "q8_0"));
    ck_assert_ptr_null(tenon_gguf_find(result, "split.no"));
    ck_assert_ptr_null(tenon_gguf_find(result, "split.count"));
    ck_assert_uint_eq(tenon_gguf_find(result, "words")->count, 2);
    ck_assert_int_eq(tenon_gguf_find(result, "general.file_type")->integer, 7);
    ck_assert_uint_eq(tenon_gguf_describe(result)->alignment, 256);
    ck_assert_str_eq(type_of("up.weight"), "q8_0");
    ck_assert_double_lt(round_trip_error("down.weight"), 1.0 / 200);
}
END_TEST

START_TEST(names_a_tensor_of_a_newer_type) {
    begin("in.gguf");
    add("up.weight", 32, 2);
    save(0);
    size_t size;
    uint8_t *bytes = load_bytes("in.gguf", &size);
    uint8_t *rank = (uint8_t *)memmem(bytes, size, "up.weight", 9) + 9;
    memcpy(rank + sizeof(uint32_t) + 2 * sizeof(int64_t), &(uint32_t){200}, sizeof(uint32_t));
    save_bytes("in.gguf", bytes, size);
    free(bytes);
    ASSERT_FAILS(quantize("f32"), TENON_UNSUPPORTED, "up.weight has the unknown type 200");
}
END_TEST

static TCase *quantizing(void) {
    TCase *tests = scratch_case("quantizing");
    add_sweep(tests, writes_each_type_and_reads_it_back, COUNT(types));
    tcase_add_loop_test(tests, names_a_tensor_that_is_not_finite, 0, COUNT(types));
    add_sweep(tests, keeps_a_large_value_or_refuses_it, COUNT(types));
    tcase_add_test(tests, keeps_what_is_no_weight_matrix);
    tcase_add_loop_test(tests, mixes_types_by_layer_whatever_the_order, 0, COUNT(mixes));
    tcase_add_test(tests, streams_a_large_tensor_alike_on_any_threads);
    tcase_add_test(tests, a_pure_type_is_that_of_every_matrix);
    tcase_add_test(tests, takes_a_quantized_input);
    tcase_add_test(tests, joins_shards_and_keeps_the_metadata);
    tcase_add_test(tests, names_a_tensor_of_a_newer_type);
    return tests;
}

int main(void) {
    return run_suite("quantize", (TCase * (*const[])(void)){quantizing, NULL});
}

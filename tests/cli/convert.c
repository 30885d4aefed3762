/* tenon convert and tenon quantize: their operands, their messages, and the files they leave. */
#include "invoke.h"
#include "models/hub_folder.h"

static void save_llama(void) {
    hub_llama("BF16");
    hub_save(2);
}

static const char *const typed[][2] = {
    {"tenon convert . m.gguf", " f16      [64, 32]"},
    {"tenon convert ./ m.gguf Q4_0", " q4_0     [64, 32]"},
    {"tenon convert -t 2 \"$PWD\" m.gguf bf16", " bf16     [64, 32]"},
    {"tenon convert . m.gguf Q4_K_M", " q8_0     [64, 32]"},
};

START_TEST(writes_the_type_asked_for) {
    save_llama();
    ck_assert_int_eq(invoke(typed[_i][0]), 0);
    ck_assert_str_eq(tenon_stdout, "");
    assert_contains(tenon_stderr, "no tokenizer");
    ck_assert_uint_eq(count_files("m.gguf*"), 1);
    ck_assert_int_eq(invoke("tenon inspect m.gguf"), 0);
    assert_contains(tenon_stdout, typed[_i][1]);
    ck_assert_int_eq(invoke("tenon logits -m m.gguf --tokens 1,9 -o out.npy"), 0);
}
END_TEST

static const struct {
    const char *line;
    int status;
    const char *message;
} refused[] = {
    {"tenon convert .", 2, "OUT.gguf is required"},
    {"tenon convert . q8_0", 2, "OUT.gguf goes before the type"},
    {"tenon convert . m.gguf q4_K_L", 2, "q4_K_M q5_K_S q5_K_M"},
    {"tenon convert absent m.gguf", 1, "absent"},
    {"tenon convert config.json m.gguf", 1, "give the folder"},
    {"tenon convert . absent/m.gguf", 1, "absent/m.gguf"},
    {"TENON_BACKEND=nonsense tenon convert . m.gguf", 1, "nonsense"},
    {"tenon quantize in.gguf q4_0", 2, "TYPE is required"},
    {"tenon quantize in.gguf q4_K_M m.gguf", 2, "OUT.gguf goes before the type"},
    {"tenon quantize in.gguf m.gguf i32", 2, "'i32' is not a type for weights"},
    {"tenon quantize absent.gguf m.gguf q4_0", 1, "absent.gguf"},
    {"tenon quantize . m.gguf q4_0", 1, "tenon convert"},
    {"tenon quantize model-1.safetensors m.gguf q4_0", 1, "safetensors"},
};

START_TEST(gives_one_line_and_no_file) {
    save_llama();
    size_t files = count_files("*");
    assert_refused(refused[_i].line, refused[_i].status, refused[_i].message);
    ck_assert_uint_eq(count_files("*"), files);
}
END_TEST

START_TEST(quantizes_as_it_converts) {
    save_llama();
    ck_assert_int_eq(invoke("tenon convert . in.gguf f32 && tenon convert . direct.gguf q4_K_M"),
                     0);
    ck_assert_int_eq(invoke("tenon quantize -t 2 in.gguf m.gguf Q4_k_m"), 0);
    ck_assert_str_eq(tenon_stdout, "");
    assert_contains(tenon_stderr,
                    "5 matrices are written as q5_0, because rows are not whole q4_K");
    ck_assert_uint_eq(count_files("m.gguf*"), 1);
    ck_assert_int_eq(invoke("cmp m.gguf direct.gguf"), 0);
    ck_assert_int_eq(invoke("tenon logits -m m.gguf --tokens 1,9 -o out.npy"), 0);
}
END_TEST

static TCase *convert(void) {
    TCase *tests = scratch_case("convert");
    tcase_add_loop_test(tests, writes_the_type_asked_for, 0, COUNT(typed));
    tcase_add_loop_test(tests, gives_one_line_and_no_file, 0, COUNT(refused));
    tcase_add_test(tests, quantizes_as_it_converts);
    return tests;
}

int main(void) {
    return run_suite("tenon convert", (TCase * (*const[])(void)){convert, NULL});
}

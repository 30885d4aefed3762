/* No name or string from a file reaches a terminal, JSON or DOT as it is. */
#include "invoke.h"
#include "models/hub_folder.h"
#include "models/tiny_model.h"

#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

/* An escape sequence, C0 and C1 controls, DEL, a stray byte, a right-to-left override, and what is
 * syntax in JSON or DOT. The shell has it as $ODD. */
/* NOLINTNEXTLINE(misc-misleading-bidirectional) */
#define ODD "odd\033[2J\a\n\xc2\x9b\x7f\xff\xe2\x80\xae\"\\&#27;"
#define ODD_IN_JSON "odd\\u001b[2J\\u0007\\n\\u009b\\u007f\\u202e"

static void prepare(void) {
    tiny_make("llama", "q4_0");
    setenv("ODD", ODD, 1);
    ck_assert_int_eq(link("tiny.gguf", ODD ".gguf"), 0);
}

static void assert_harmless(const char *line, const char *text) {
    for (const char *at = text; *at; at++) {
        if ((*at < ' ' && *at != '\n') || (uint8_t)*at > '~') {
            ck_abort_msg("%s prints byte %#x at %td", line, (uint8_t)*at, at - text);
        }
    }
}

static void assert_quotes_close(const char *text) {
    int is_inside = 0;
    for (const char *at = text; *at; at += *at == '\\' ? 2 : 1) {
        is_inside ^= *at == '"';
        if (is_inside && *at == '\n') {
            ck_abort_msg("a string is open at the end of its line, at %td", at - text);
        }
    }
}

/* It shows the name, and in the form that it was asked for. */
static void assert_shown_safely(const char *line) {
    int status = invoke(line);
    assert_harmless(line, tenon_stdout);
    assert_harmless(line, tenon_stderr);
    ck_assert_msg(status == 0, "%s exits with %d: %.1000s", line, status, tenon_stderr);
    if (strstr(line, "--json")) {
        json_t *value = json_loads(tenon_stdout, 0, NULL);
        ck_assert_msg(value, "%s prints no JSON", line);
        json_decref(value);
        assert_contains(tenon_stdout,
                        "odd\\u001B[2J\\u0007\\n\\u009B\\u007f\\uFFFD\\u202E\\\"\\\\&");
    } else if (strstr(line, "--dot")) {
        assert_quotes_close(tenon_stdout);
        assert_contains(tenon_stdout, "\\\\u202e\\\"\\\\&amp;#27;");
    } else {
        assert_contains(tenon_stdout, "odd\\x1b[2J\\x07\\n\\u009b\\x7f\\xff\\u202e");
    }
}

static void assert_refused_safely(const char *line) {
    assert_refused(line, 1, "odd");
    assert_harmless(line, tenon_stderr);
}

START_TEST(keys_values_and_tensor_names) {
    static const tiny_edit edits[] = {
        {ODD, .number = 1}, {"general.name", .text = ODD}, {.added = ODD, .length = 1}};
    tiny_rewrite(&edits[_i]);
    assert_shown_safely("tenon inspect tiny.gguf");
    assert_shown_safely("tenon inspect tiny.gguf --json");
}
END_TEST

#define BENCH "tenon bench -p 1 -n 0 -r 1 --profile "

static const char *const with_odd_model[] = {
    "tenon inspect \"$ODD.gguf\"",
    "tenon explain -b 1 -m \"$ODD.gguf\"",
    "tenon explain -b 1 -m \"$ODD.gguf\" --json",
    BENCH "-m \"$ODD.gguf\"",
    BENCH "-m \"$ODD.gguf\" --json",
};

START_TEST(a_models_file_name) {
    assert_shown_safely(with_odd_model[_i]);
}
END_TEST

static const char *const with_odd_plugin[] = {
    "tenon devices",
    "tenon devices --json",
    "tenon explain -b 1 -m tiny.gguf",
    "tenon explain -b 1 -m tiny.gguf --json",
    "tenon explain -b 1 -m tiny.gguf --dot",
    "TENON_LOG=debug " BENCH "-m tiny.gguf",
    BENCH "-m tiny.gguf --json",
};

/* The reference under another name, which is found first and so gets the nodes. */
START_TEST(a_plugins_file_name) {
    ck_assert_int_eq(
        invoke("ln -s \"$top_builddir\"/plugins/.libs/tenon-reference.so \"tenon-$ODD.so\""), 0);
    setenv("TENON_PLUGIN_PATH", ".", 1);
    setenv("TENON_BACKEND", "reference", 1);
    assert_shown_safely(with_odd_plugin[_i]);
}
END_TEST

static const struct {
    tiny_edit edit;
    const char *line;
} odd_failures[] = {
    {{"general.architecture", .text = ODD}, "tenon explain -m tiny.gguf"},
    {{"llama.rope.scaling.type", .text = ODD}, "tenon perplexity -m tiny.gguf -f /dev/null"},
    {{"tokenizer.ggml.model", .text = ODD}, "tenon tokenize -m tiny.gguf -p a"},
    {{.added = ODD, .length = 1}, "tenon run -m tiny.gguf -p a"},
    {{.added = ODD, .length = 1, .value = __builtin_nanf("")}, "tenon quantize tiny.gguf o f32"},
    {{0}, "tenon inspect \"$ODD\""},
    {{0}, "tenon logits -m tiny.gguf --tokens 1 -o \"$ODD.gguf\""},
    {{0}, "tenon quantize tiny.gguf \"$ODD/m.gguf\" f16"},
};

START_TEST(messages_about_a_model) {
    tiny_rewrite(&odd_failures[_i].edit);
    assert_refused_safely(odd_failures[_i].line);
}
END_TEST

START_TEST(the_librarys_own_message_is_one_line) {
    tiny t;
    tiny_rewrite(_i ? &(tiny_edit){.added = ODD, .length = 1}
                    : &(tiny_edit){"general.architecture", .text = ODD});
    ASSERT_FAILS(tiny_load(&t, NULL, NULL), TENON_UNSUPPORTED, "odd?[2J??");
    tiny_close(&t);
}
END_TEST

START_TEST(messages_about_a_folder) {
    hub_llama("F32");
    hub_add("odd\033[2J\xc2\x9b", 0, 1);
    hub_save(1);
    assert_refused_safely("tenon convert . m.gguf");
    hub_set("{'model_type': '" ODD_IN_JSON "'}");
    assert_refused_safely("tenon convert . m.gguf");
}
END_TEST

#define RUN "tenon run -m tiny.gguf -p a -n 200 --temp 99 --top-k 0 --seed 1 "

/* A random model's text has bytes of every kind. */
START_TEST(generated_text_on_a_terminal) {
    ck_assert_int_eq(invoke(RUN "| LC_ALL=C tr -cd '\\001-\\010\\016-\\037'"), 0);
    ck_assert_str_ne(tenon_stdout, "");
    const char *text = invoke_on_terminal(RUN ">");
    for (const char *at = text; *at; at++) {
        ck_assert((uint8_t)*at >= ' ' || strchr("\r\n\t", *at));
    }
    assert_contains(text, "\\x1");
}
END_TEST

static TCase *escaping(void) {
    TCase *tests = scratch_case("escaping");
    tcase_add_checked_fixture(tests, prepare, NULL);
    tcase_add_loop_test(tests, keys_values_and_tensor_names, 0, 3);
    tcase_add_loop_test(tests, a_models_file_name, 0, COUNT(with_odd_model));
    tcase_add_loop_test(tests, a_plugins_file_name, 0, COUNT(with_odd_plugin));
    tcase_add_loop_test(tests, messages_about_a_model, 0, COUNT(odd_failures));
    tcase_add_loop_test(tests, the_librarys_own_message_is_one_line, 0, 2);
    tcase_add_test(tests, messages_about_a_folder);
    tcase_add_test(tests, generated_text_on_a_terminal);
    return tests;
}

int main(void) {
    return run_suite("escaping", (TCase * (*const[])(void)){escaping, NULL});
}

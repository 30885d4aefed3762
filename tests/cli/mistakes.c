/* The commands that run a model: each kind of mistake gets one line that names it. */
#include "invoke.h"
#include "models/tiny_model.h"

#include <math.h>
#include <stdlib.h>

#define RUN "tenon run -m tiny.gguf -p hello -n 2"
#define LOGITS "tenon logits -m tiny.gguf -o logits.npy --tokens 1,2,3"
#define PERPLEXITY "tenon perplexity -m tiny.gguf -f text"
#define BENCH "tenon bench -m tiny.gguf -p 2 -n 1 --json"
#define EXPLAIN "tenon explain -m tiny.gguf"
#define DEVICES "tenon devices"

/* Those that compute come first, then the other that takes a model. */
static const char *const commands[] = {RUN, LOGITS, PERPLEXITY, BENCH, EXPLAIN, DEVICES};
enum { COMPUTING = 4, WITH_MODEL = 5 };

static void prepare(void) {
    setenv("TENON_LOG", "error", 1); /* a build with no CPU plugin warns of the reference */
    tiny_make("llama", "q4_K");
    save_text("text", "a text of a few tokens\n");
    save_text("logits.npy", "\x93NUMPY older");
}

/* Also checks that the failure harms no file and leaves none. */
static void refuse(const char *line, int status, const char *text) {
    size_t files = count_files("*");
    assert_refused(line, status, text);
    ck_assert_uint_eq(count_files("*"), files);
    ck_assert_int_eq(invoke("cat logits.npy"), 0);
    ck_assert_str_eq(tenon_stdout, "\x93NUMPY older");
}

static void refuse_around(const char *before, const char *command, const char *after, int status,
                          const char *text) {
    char line[256];
    snprintf(line, sizeof line, "%s %s %s", before, command, after);
    refuse(line, status, text);
}

START_TEST(wrong_flags_and_backends) {
    refuse_around("", commands[_i], "--nonsense", 2, "--nonsense");
    refuse_around("", commands[_i], "stray", 2, "unexpected argument 'stray'");
    const char *listing =
        strcmp(commands[_i], DEVICES) == 0 ? ">/dev/null" : ""; /* it lists anyway */
    refuse_around("TENON_BACKEND=nonsense", commands[_i], listing, 1, "nonsense");
}
END_TEST

START_TEST(files_that_are_no_whole_model) {
    ck_assert_int_eq(invoke("head -c 2000 tiny.gguf >header; head -c -1 tiny.gguf >data"), 0);
    save_text("pointer", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n");
    refuse_around("", commands[_i], "-m header", 1, "header is truncated");
    refuse_around("", commands[_i], "-m data", 1, "data is truncated");
    refuse_around("", commands[_i], "-m pointer", 1, "Git LFS pointer");
    refuse_around("", commands[_i], "-m text", 1, "not a GGUF");
    refuse_around("", commands[_i], "-m absent", 1, "absent");
}
END_TEST

START_TEST(nan_logits) {
    tiny_rewrite(&(tiny_edit){.added = "output_norm.weight", 256, NAN});
    refuse(commands[_i], 1, "NaN logits");
}
END_TEST

static const struct {
    tiny_edit edit;
    const char *message;
} unrunnable[] = {
    {{"general.architecture", .text = "mamba"}, "unknown architecture 'mamba'"},
    {{"general.architecture", .text = "mamba"}, "tenon exec llama-cli -m"},
    {{"llama.logit_scale", .number = 2}, "the setting llama.logit_scale"},
    {{.added = "blk.0.extra.weight", 4}, "tensor blk.0.extra.weight"},
    {{"tokenizer.ggml.model", .text = "wordpiece"}, "wordpiece"},
};

START_TEST(models_that_would_run_wrongly) {
    tiny_rewrite(&unrunnable[_i].edit);
    refuse(RUN, 1, unrunnable[_i].message);
}
END_TEST

static const struct {
    const char *line;
    int status;
    const char *message;
} mistakes[] = {
    {"tenon", 2, "a command is required"},
    {"tenon rnu", 2, "unknown command 'rnu'"},
    {"tenon --nonsense", 2, "unknown option '--nonsense'"},
    {"tenon run -p hello", 2, "-m FILE is required"},
    {"tenon run -m tiny.gguf </dev/null", 2, "either -p TEXT or -f FILE"},
    {RUN " -c", 2, "requires an argument"},
    {RUN " -t -2", 2, "-t takes a whole number from -1 to 4096, not '-2'"},
    {RUN " -v", 2, "unknown option '-v'"},
    {RUN " -hf a/b", 2, "either -m or -hf"},
    {RUN " --lora tiny.gguf", 1, "tiny.gguf is not a LoRA adapter"},
    {RUN " --lora-scaled tiny.gguf", 1, "takes FILE:SCALE"},
    {"tenon embed -m tiny.gguf -p a", 1, "not an encoder"},
    {"tenon embed -m tiny.gguf", 2, "either -p TEXT or -f FILE"},
    {RUN " --top", 2, "unknown option '--top'"},
    {RUN " -fa maybe", 2, "not 'maybe'"},
    {BENCH " -p 2,x", 2, "not 'x'"},
    {"tenon prompt --messages text", 2, "give the template"},
    {"tenon prompt --messages text -m tiny.gguf", 1, "has no chat template"},
    {RUN " -n 1x", 2, "not '1x'"},
    {RUN " --temp nan", 2, "--temp takes a number"},
    {RUN " -ctk f17", 2, "-ctk takes a type"},
    {RUN " -sys brief --raw", 2, "--raw turns off"},
    {LOGITS ",x", 2, "'x' is not one"},
    {EXPLAIN " --json --dot", 2, "not both"},
    {"tenon bench -m tiny.gguf -p 0 -n 0", 2, "nothing to measure"},

    {RUN " -p abcdefghij -c 8", 1, "the prompt has 12 tokens, but the context holds 8"},
    {RUN " -sys brief", 1, "template"},
    {RUN " -ctv q4_K", 1, "a multiple of 256"},
    {RUN " --temp 0 >/dev/full", 1, "standard output"},
    {LOGITS " -c 2", 1, "3 tokens do not fit"},
    {LOGITS ",512", 1, "token 512 is outside"},
    {LOGITS " -o absent/x", 1, "cannot create absent/x"},
    {LOGITS " -o tiny.gguf", 1, "is not an NPY file"},
    {"ulimit -f 4; " LOGITS, 1, "cannot write"},
    {PERPLEXITY " -c 512", 1, "one chunk needs 512"},
    {PERPLEXITY " -f absent", 1, "cannot open absent"},
    {"printf '\\377\\376a\\0' | " PERPLEXITY " -f -", 1, "UTF-16"},
};

START_TEST(other_mistakes) {
    refuse(mistakes[_i].line, mistakes[_i].status, mistakes[_i].message);
}
END_TEST

static TCase *one_line(void) {
    TCase *tests = scratch_case("mistakes");
    tcase_add_checked_fixture(tests, prepare, NULL);
    tcase_add_loop_test(tests, wrong_flags_and_backends, 0, COUNT(commands));
    tcase_add_loop_test(tests, files_that_are_no_whole_model, 0, WITH_MODEL);
    tcase_add_loop_test(tests, nan_logits, 0, COMPUTING);
    tcase_add_loop_test(tests, models_that_would_run_wrongly, 0, COUNT(unrunnable));
    tcase_add_loop_test(tests, other_mistakes, 0, COUNT(mistakes));
    return tests;
}

int main(void) {
    return run_suite("tenon's refusals", (TCase * (*const[])(void)){one_line, NULL});
}

/* What devices, run, logits, perplexity, explain and bench print. */
#include "invoke.h"
#include "models/tiny_model.h"

#include <jansson.h>
#include <signal.h>
#include <stdlib.h>

#define RUN "tenon run -m tiny.gguf -n 12 "
#define LOGITS "tenon logits -m tiny.gguf -o out.npy "
#define PERPLEXITY "tenon perplexity -m tiny.gguf "

static void prepare(void) {
    tiny_make("llama", "q4_K_M");
}

static void succeed(const char *line) {
    int status = invoke(line);
    ck_assert_msg(status == 0, "%s exits with %d: %.1000s", line, status, tenon_stderr);
}

static json_t *json_from(const char *line) {
    succeed(line);
    json_t *value = json_loads(tenon_stdout, 0, NULL);
    ck_assert_msg(value, "not JSON: %.1000s", tenon_stdout);
    return value;
}

static double number_at(const json_t *object, const char *key) {
    ck_assert_msg(json_is_number(json_object_get(object, key)), "%s is no number", key);
    return json_number_value(json_object_get(object, key));
}

static const char *text_at(const json_t *object, const char *key) {
    ck_assert_msg(json_is_string(json_object_get(object, key)), "%s is no string", key);
    return json_string_value(json_object_get(object, key));
}

static const char *const commands[] = {"devices", "run",   "logits", "perplexity",
                                       "explain", "bench", "prompt"};

START_TEST(each_command_has_help) {
    char text[64];
    succeed("tenon --help");
    snprintf(text, sizeof text, "\n  %s ", commands[_i]);
    assert_contains(tenon_stdout, text);
    snprintf(text, sizeof text, "tenon %s --help", commands[_i]);
    succeed(text);
    snprintf(text, sizeof text, "Usage: tenon %s [OPTION...]\n", commands[_i]);
    assert_contains(tenon_stdout, text);
}
END_TEST

START_TEST(devices_says_why_a_plugin_is_skipped) {
    save_text("tenon-broken.so", "no library");
    succeed("TENON_PLUGIN_PATH=$PWD tenon devices");
    assert_contains(tenon_stdout, "role reference");
    assert_contains(tenon_stdout, "/tenon-broken.so\n  skipped  ");
    json_t *listing = json_from("TENON_PLUGIN_PATH=$PWD TENON_THREADS=1 tenon devices --json");
    json_t *broken = json_array_get(json_object_get(listing, "plugins"), 0);
    ck_assert_str_eq(text_at(broken, "name"), "broken");
    ck_assert_str_ne(text_at(broken, "skipped"), "");
    ck_assert_double_eq(number_at(listing, "threads"), 1);
    json_decref(listing);
}
END_TEST

static const struct {
    const char *first, *second;
    int is_same;
} run_pairs[] = {
    {RUN "-p hello --temp 5 --seed 1", RUN "-p hello --temp 5 --seed 1", 1},
    {RUN "-p hello --temp 5 --seed 1", RUN "-p hello --temp 5 --seed 2", 0},
    {RUN "-p hello --temp 5", RUN "-p hello --temp 5", 0},
    {RUN "-p hello --temp 0", RUN "-p other --temp 0", 0},
    {RUN "-p hello --temp 0", RUN "-p hello --temp 5 --top-k 1", 1},
    {RUN "-p hello --temp 0", RUN "-p hello --temp 5 --top-p 0.001", 1},
    {RUN "-p hello --temp 0", RUN "-p hello --temp 5 --top-p 0", 1},
    {RUN "-p hello --temp 0", RUN "-p hello --temp 5 --min-p 1", 1},
    {RUN "-p hello --temp 0", RUN "-p hello --temp 0 --presence-penalty -99", 0},
    {RUN "-p hello --temp 0", RUN "-p hello --temp 0 --frequency-penalty -99", 0},
    {RUN "-p hello --temp 0", RUN "-p hello --temp 0 --repeat-penalty 0.001", 0},
    {RUN "-p hello --temp 0", RUN "-p hello --temp 0 --presence-penalty -99 --repeat-last-n 0", 1},
    {RUN "-p hello --temp 0", RUN "-p hello --temp 0 -ngl 99 -fa on -no-cnv -st -t -1 -s 3", 1},
    {RUN "-p hello --temp 0 -c 10", RUN "-p hello --temp 0 -c 10 -n -2", 1},
    {RUN "-p hello --temp 0", RUN "-p hello --temp 5 --top_k 1", 1},
    {RUN "-p 'a\nb' --temp 0", RUN "-p 'a\\nb' --temp 0 --no-escape -e", 1},
    {RUN "-p hello --temp 0", "printf hello | " RUN "--temp 0", 1},
    {RUN "-p 'a\nb' --temp 0", RUN "-p 'a\\nb' --temp 0", 1},
    {RUN "-p 'a\nb' --temp 0", RUN "-p 'a\\nb' --temp 0 --no-escape", 0},
    {RUN "-p 'a\nb' --temp 0", "printf %s 'a\\x0ab' | " RUN "-e --temp 0", 1},
    {RUN "-p hello --temp 0", "printf '\\357\\273\\277hello\\r\\n' | " RUN "-f - --temp 0", 1},
};

START_TEST(run_samples_as_told) {
    succeed(run_pairs[_i].first);
    char *first = strdup(tenon_stdout);
    succeed(run_pairs[_i].second);
    ck_assert_int_eq(strcmp(first, tenon_stdout) == 0, run_pairs[_i].is_same);
    free(first);
}
END_TEST

START_TEST(run_stops_and_says_why) {
    succeed(RUN "-p hello --temp 0");
    assert_contains(tenon_stderr, "prompt 7 tokens");
    assert_contains(tenon_stderr, " 12 generated");
    assert_contains(tenon_stderr, "the limit of -n\n");
    succeed(RUN "-p hello --temp 0 -c 10");
    assert_contains(tenon_stderr, " 4 generated");
    assert_contains(tenon_stderr, "a full context\n");
    /* With all logits equal, token 0 is taken. */
    tiny_rewrite(&(tiny_edit){"tokenizer.ggml.eos_token_id", .added = "output_norm.weight", 256});
    succeed(RUN "-p hello --temp 0");
    ck_assert_str_eq(tenon_stdout, "");
    assert_contains(tenon_stderr, "the end of the turn\n");
}
END_TEST

START_TEST(run_applies_the_chat_template) {
    tiny_rewrite(&(tiny_edit){"tokenizer.chat_template",
                              .text = "{{ bos_token }}{% for m in messages %}"
                                      "{{ '[INST] ' + m['content'] + ' [/INST]' }}{% endfor %}"});
    succeed(RUN "-p '[INST] hello [/INST]' --temp 0 --raw");
    assert_contains(tenon_stderr, "prompt 22 tokens");
    succeed(RUN "-p hello --temp 0");
    assert_contains(tenon_stderr, "prompt 22 tokens");
    succeed("echo '[{\"role\": \"user\", \"content\": \"a\"}]' | tenon prompt -m tiny.gguf "
            "--messages -");
    ck_assert_str_eq(tenon_stdout, "<s>[INST] a [/INST]");
    save_text("own", "{{ word }}");
    succeed(RUN "-p hello --chat-template-file own --chat-template-kwargs '{\"word\": \"abc\"}'");
    assert_contains(tenon_stderr, "prompt 4 tokens");
    tiny_rewrite(&(tiny_edit){"tokenizer.chat_template", .text = "{% extends 'other' %}"});
    assert_refused(RUN "-p hello", 1, "line 1: the tag 'extends'");
}
END_TEST

/* A reward for repeating makes the model write the prompt's commonest token for ever. */
#define REPEAT RUN "--temp 0 --frequency-penalty -99 "

START_TEST(run_ends_before_a_stop_string) {
    succeed(REPEAT "-p zzz -r zzy");
    ck_assert_str_eq(tenon_stdout, "zzzzzzzzzzzz\n");
    succeed(REPEAT "-p zzz -r other -r zzz");
    ck_assert_str_eq(tenon_stdout, "");
    assert_contains(tenon_stderr, " 3 generated");
    assert_contains(tenon_stderr, "a stop string\n");
}
END_TEST

START_TEST(run_shows_control_tokens_when_asked) {
    succeed(REPEAT "-n 2 -p '<s><s>'");
    ck_assert_str_eq(tenon_stdout, "");
    succeed(REPEAT "-n 2 -p '<s><s>' --special");
    ck_assert_str_eq(tenon_stdout, "<s><s>\n");
}
END_TEST

START_TEST(logits_are_those_of_the_library) {
    enum { HEADER = 128 };
    static float wanted[LOGIT_COUNT];
    tiny t;
    ASSERT_OK(tiny_load(&t, NULL, NULL));
    tiny_logits(&t, (tenon_sequence_config){.batch = 16, .key_type = "f32", .value_type = "q8_0"},
                1, wanted);
    tiny_close(&t);

    char line[512] = "TENON_OPTIONS=host.cpus=8 " LOGITS "-t 8 -b 16 -ctk F32 -ctv q8_0 --tokens";
    int32_t tokens[PROMPT_LENGTH];
    tiny_prompt(1, tokens);
    for (size_t i = 0, used = strlen(line); i < PROMPT_LENGTH; i++) {
        used += snprintf(line + used, sizeof line - used, "%c%d", i ? ',' : ' ', tokens[i]);
    }
    succeed(line);
    size_t size;
    uint8_t *file = load_bytes("out.npy", &size);
    ck_assert_uint_eq(size, HEADER + sizeof wanted);
    ck_assert_ptr_nonnull(memmem(file, HEADER, "'shape': (37, 512)", 18));
    ck_assert(have_same_bits(file + HEADER, wanted, PROMPT_LENGTH));
    free(file);
}
END_TEST

START_TEST(an_interrupt_leaves_no_file) {
    ck_assert_int_eq(invoke("TENON_BACKEND=reference " LOGITS "--tokens $(yes 1 | head -n 30000 | "
                            "paste -sd,) & until [ -e out.npy.* ] || ! kill -0 $!; do sleep 0.05; "
                            "done; kill $!; wait $!"),
                     128 + SIGTERM);
    ck_assert_uint_eq(count_files("out.npy*"), 0);
}
END_TEST

/* The text is 52 tokens. When all logits are equal, the perplexity is the vocabulary's size. */
START_TEST(perplexity_scores_the_second_half_of_each_chunk) {
    tiny_rewrite(&(tiny_edit){.added = "output_norm.weight", 256});
    succeed("printf %050d 0 >text; " PERPLEXITY "-f text -c 16");
    assert_contains(tenon_stdout, "PPL = 512.0000 +/- 0.000");
    assert_contains(tenon_stderr, "21 predictions in 3 x 16 of the text's 52 tokens");
    json_t *result = json_from(PERPLEXITY "-f text -c 16 --chunks 2 --json");
    ck_assert_double_eq_tol(number_at(result, "perplexity"), VOCABULARY, 1e-6);
    ck_assert_double_eq(number_at(result, "predictions"), 14);
    json_decref(result);
}
END_TEST

START_TEST(progress_is_shown_on_a_terminal_alone) {
    succeed("printf %050d 0 >text; " PERPLEXITY "-f text");
    ck_assert_ptr_null(strchr(tenon_stderr, '\r'));
    assert_contains(invoke_on_terminal(PERPLEXITY "-f text 2>"), "\rperplexity   0%");
}
END_TEST

START_TEST(explain_names_each_node_and_bid) {
    succeed("TENON_BACKEND=reference tenon explain -m tiny.gguf -b 32");
    assert_contains(tenon_stdout, "\nprompt, 32 tokens: 42 nodes on reference");
    assert_contains(tenon_stdout, "\n  matmul     q6_K        3  reference");
    assert_contains(tenon_stdout, "\ndecode, 1 token: ");
    succeed("tenon explain -m tiny.gguf --dot");
    assert_contains(tenon_stdout, "decode0 -> decode1;");

    /* Plugins fuse neighbours, so the order of a layer's nodes decides its speed. */
    static const char *const layer[] = {"rms_norm", "mul",    "matmul",   "matmul",   "matmul",
                                        "rope",     "rope",   "set_rows", "set_rows", "attention",
                                        "matmul",   "add",    "rms_norm", "mul",      "matmul",
                                        "matmul",   "swiglu", "matmul",   "add"};
    json_t *listing = json_from("tenon explain -m tiny.gguf --json");
    json_t *steps = json_object_get(json_array_get(json_object_get(listing, "plans"), 1), "steps");
    for (int i = 0; i < (int)COUNT(layer); i++) {
        json_t *step = json_array_get(steps, 1 + i);
        ck_assert_str_eq(text_at(step, "op"), layer[i]);
        json_t *bid = json_array_get(json_object_get(step, "bids"), 0);
        ck_assert_double_gt(number_at(bid, "nanoseconds"), 0);
    }
    json_decref(listing);
}
END_TEST

START_TEST(bench_has_a_row_for_each_test) {
    succeed("tenon bench -m tiny.gguf -p 8 -n 0 -d 2 -r 1");
    assert_contains(tenon_stdout, "\n  pp8 @ d2 ");
    ck_assert_ptr_null(strstr(tenon_stdout, "tg"));
    json_t *rows = json_from("tenon bench -m tiny.gguf -p 8 -n 4 -r 2 --json");
    ck_assert_uint_eq(json_array_size(rows), 2);
    for (int i = 0; i < 2; i++) {
        json_t *row = json_array_get(rows, i);
        double first = 0;
        double second = 0;
        ck_assert_double_eq(number_at(row, "n_prompt"), i ? 0 : 8);
        ck_assert_double_eq(number_at(row, "n_gen"), i ? 4 : 0);
        ck_assert_int_eq(json_unpack(row, "{s[FF!]}", "samples_ts", &first, &second), 0);
        ck_assert(first > 0 && second > 0);
        ck_assert_double_eq_tol(number_at(row, "avg_ts"), (first + second) / 2, 1e-6);
    }
    json_decref(rows);
}
END_TEST

START_TEST(bench_measures_each_item_of_its_lists) {
    json_t *rows = json_from(
        "cp tiny.gguf other.gguf; tenon bench -m tiny.gguf -m other.gguf -p 2,3 -n 0 -r 1 --json");
    ck_assert_uint_eq(json_array_size(rows), 4);
    for (int i = 0; i < 4; i++) {
        json_t *row = json_array_get(rows, i);
        ck_assert_str_eq(text_at(row, "model_filename"), i < 2 ? "tiny.gguf" : "other.gguf");
        ck_assert_double_eq(number_at(row, "n_prompt"), 2 + i % 2);
    }
    json_decref(rows);
}
END_TEST

/* The entries of a list of ops, such as "mul matmul[q4_K 256x512] add". */
static int count_ops(const char *ops) {
    int count = 1;
    for (; *ops; ops++) {
        count += (*ops == ' ') - (*ops == '[');
    }
    return count;
}

START_TEST(a_profile_accounts_for_every_node_and_all_the_time) {
    succeed("tenon bench -m tiny.gguf -p 4 -n 0 -r 1 --profile");
    assert_contains(tenon_stdout, " matmul[q4_K ");
    assert_contains(tenon_stdout, "host: (outside the ops)\n");
    if (strstr(tenon_stdout, "cpu-")) { /* a row is what ran fused */
        assert_contains(tenon_stdout,
                        ": rms_norm mul matmul[q4_K 256x512] matmul[q4_K 256x512] swiglu\n");
        assert_contains(tenon_stdout, ": matmul[q4_K 256x256] add\n");
    }
    json_t *tests = json_from("tenon bench -m tiny.gguf -p 1 -n 3 -d 2 -r 2 --profile --json");
    double nodes[2] = {0}, operations[2] = {0};
    for (int t = 0; t < 2; t++) {
        json_t *rows = json_object_get(json_array_get(tests, t), "profile");
        double percent = 0, layers = 0;
        for (size_t i = 0; i < json_array_size(rows); i++) {
            json_t *row = json_array_get(rows, i);
            percent += number_at(row, "percent");
            nodes[t] += number_at(row, "calls") * count_ops(text_at(row, "ops"));
            operations[t] += number_at(row, "operations");
            layers += strstr(text_at(row, "ops"), "attention") ? number_at(row, "calls") : 0;
        }
        ck_assert_double_eq_tol(percent, 100, 1e-6);
        ck_assert_double_eq(layers, 2);
    }
    ck_assert_double_gt(operations[0], 0);
    ck_assert_double_eq(operations[0], operations[1]);
    ck_assert_double_eq(nodes[0], nodes[1]);
    json_decref(tests);
    /* Fusion groups the same nodes. */
    tests = json_from(
        "TENON_BACKEND=reference tenon bench -m tiny.gguf -p 1 -n 0 -r 1 --profile --json");
    json_t *rows = json_object_get(json_array_get(tests, 0), "profile");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        nodes[0] -= number_at(json_array_get(rows, i), "calls");
    }
    ck_assert_double_eq(nodes[0], 0);
    json_decref(tests);
}
END_TEST

START_TEST(bench_ops_gives_rates_that_agree_with_its_ceilings) {
    json_t *devices = json_from("tenon bench --ops --op rms_norm --span 16 -t 1 -r 1 --json");
    json_t *device = json_array_get(devices, 0), *row = NULL;
    ck_assert_int_eq(json_unpack(device, "{s[o!]}", "rows", &row), 0);
    ck_assert_double_eq(number_at(device, "threads"), 1);
    ck_assert_str_eq(text_at(row, "name"), "rms_norm/f32/512");
    ck_assert_str_eq(text_at(row, "ceiling"), "read");
    ck_assert_double_gt(number_at(row, "estimate_us"), 0);
    ck_assert_double_eq_tol(number_at(row, "gb_s") * number_at(row, "us") * 1e3,
                            sizeof(float) * 2 * 2048 * 512, 1);
    ck_assert_double_eq_tol(number_at(row, "percent") / 100 *
                                number_at(json_object_get(device, "ceilings"), "read"),
                            number_at(row, "gb_s"), 1e-6);
    json_decref(devices);
}
END_TEST

START_TEST(bench_ops_takes_the_named_device_and_rows) {
    succeed("TENON_BACKEND=reference tenon bench --op norm/F32 --span 16 -r 1");
    ck_assert_int_eq(strncmp(tenon_stdout, "reference", 9), 0);
    assert_contains(tenon_stdout, "\n  ceilings: read ");
    assert_contains(tenon_stdout, "\n  norm/f32/512 ");
    ck_assert_ptr_null(strstr(tenon_stdout, "rms_norm"));
    assert_refused("tenon bench --ops --op matm", 2, "the ops are: matmul matmul_id conv_2d ");
    assert_refused("tenon bench --ops -m tiny.gguf", 2, "neither -m, --profile nor --tune");
    assert_refused("tenon bench --profile", 2, "-m FILE is required");
    assert_refused("TENON_BACKEND=absent tenon bench --ops", 1, "absent");
}
END_TEST

static TCase *running(void) {
    TCase *tests = scratch_case("running");
    tcase_add_checked_fixture(tests, prepare, NULL);
    tcase_add_loop_test(tests, each_command_has_help, 0, COUNT(commands));
    tcase_add_test(tests, devices_says_why_a_plugin_is_skipped);
    tcase_add_loop_test(tests, run_samples_as_told, 0, COUNT(run_pairs));
    tcase_add_test(tests, run_stops_and_says_why);
    tcase_add_test(tests, run_applies_the_chat_template);
    tcase_add_test(tests, run_ends_before_a_stop_string);
    tcase_add_test(tests, run_shows_control_tokens_when_asked);
    tcase_add_test(tests, logits_are_those_of_the_library);
    tcase_add_test(tests, an_interrupt_leaves_no_file);
    tcase_add_test(tests, perplexity_scores_the_second_half_of_each_chunk);
    tcase_add_test(tests, progress_is_shown_on_a_terminal_alone);
    tcase_add_test(tests, explain_names_each_node_and_bid);
    tcase_add_test(tests, bench_has_a_row_for_each_test);
    tcase_add_test(tests, bench_measures_each_item_of_its_lists);
    tcase_add_test(tests, a_profile_accounts_for_every_node_and_all_the_time);
    tcase_add_test(tests, bench_ops_gives_rates_that_agree_with_its_ceilings);
    tcase_add_test(tests, bench_ops_takes_the_named_device_and_rows);
    return tests;
}

int main(void) {
    return run_suite("tenon's commands", (TCase * (*const[])(void)){running, NULL});
}

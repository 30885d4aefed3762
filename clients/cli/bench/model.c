/* tenon bench, measured as llama-bench does: random tokens, a warm-up, and then the prompt and the
 * generation each timed alone. Sampling is left out. */
#include "../runner.h"
#include "ceilings.h"
#include "lists.h"
#include "ops.h"
#include "profile.h"
#include "tune.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The options that take lists come first: the runner's, and then these. */
enum { DEPTHS = CLI_RUNNER_OPTION_COUNT, PROMPTS, GENERATIONS, LIST_COUNT };

enum { MOST_PARALLEL = 256 };

typedef struct bench {
    cli_runner runner;
    bench_list lists[LIST_COUNT];
    int64_t prompt, generated, depth, repeats, parallel;
    bool json, profiles, tunes;
    int32_t *tokens;                          /* a context of them */
    float *logits;                            /* a row for each sequence */
    tenon_sequence *sequences[MOST_PARALLEL]; /* the runner's, and then its forks */
    double *rates;         /* tokens a second, for each repeat of the latest test */
    bench_profile profile; /* of all those repeats */
} bench;

/* `count` tokens, fed in one call or one at a time. */
typedef struct test {
    int64_t count;
    bool is_prompt;
} test;

static size_t test_count(const bench *b) {
    return bench_list_length(&b->lists[PROMPTS]) + bench_list_length(&b->lists[GENERATIONS]);
}

static test test_at(bench *b, size_t index) {
    size_t prompts = bench_list_length(&b->lists[PROMPTS]);
    bench_list_choose(&b->lists[index < prompts ? PROMPTS : GENERATIONS],
                      index < prompts ? index : index - prompts);
    return (test){index < prompts ? b->prompt : b->generated, index < prompts};
}

static int64_t longest_test(bench *b) {
    int64_t longest = 0;
    for (size_t i = 0; i < test_count(b); i++) {
        longest = test_at(b, i).count > longest ? test_at(b, i).count : longest;
    }
    return longest;
}

static tenon_status prepare(bench *b, tenon_error *error) {
    cli_runner *runner = &b->runner;
    runner->context_length = b->depth + longest_test(b);
    tenon_status status = cli_runner_load(runner, error);
    status = status ? status : cli_runner_start(runner, error);
    status = status ? status : cli_runner_allocate_logits(runner, b->parallel, &b->logits, error);
    if (status != TENON_OK) {
        return status;
    }
    b->tokens = calloc((size_t)runner->context_length, sizeof *b->tokens);
    b->rates = calloc((size_t)b->repeats, sizeof *b->rates);
    if (!b->tokens || !b->rates) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for the benchmark");
    }
    unsigned short seed[3] = {1, 2, 3};
    for (int64_t i = 0; i < runner->context_length; i++) {
        b->tokens[i] = (int32_t)(nrand48(seed) % runner->summary->token_count);
    }
    b->sequences[0] = runner->sequence;
    for (int64_t i = 1; i < b->parallel && status == TENON_OK; i++) {
        status = tenon_sequence_fork(runner->sequence, &b->sequences[i], error);
    }
    for (int64_t i = 0; i < b->parallel && status == TENON_OK; i++) {
        cli_runner each = *runner;
        each.sequence = b->sequences[i];
        status = cli_runner_feed(&each, b->tokens, b->depth, NULL, 0, "filling the cache", error);
    }
    return status;
}

/* Each sequence gets other tokens, and so other experts. */
static tenon_status feed_all(const bench *b, int64_t at, int64_t count, tenon_error *error) {
    tenon_feed feeds[MOST_PARALLEL];
    const tenon_feed *list[MOST_PARALLEL];
    for (int64_t i = 0; i < b->parallel; i++) {
        int64_t start = (at + i) % (b->runner.context_length - count + 1);
        feeds[i] = (tenon_feed){sizeof *feeds,
                                b->tokens + start,
                                (uint64_t)count,
                                b->logits + i * b->runner.summary->token_count,
                                1,
                                cli_interrupted,
                                .timed = b->runner.timed,
                                .timed_user = b->runner.timed_user};
        list[i] = &feeds[i];
    }
    return tenon_sequence_feed_together(b->sequences, list, (uint32_t)b->parallel, error);
}

static tenon_status run_once(const bench *b, test t, tenon_error *error) {
    int64_t step = t.is_prompt ? t.count : 1;
    tenon_status status = TENON_OK;
    for (int64_t i = 0; i < b->parallel && status == TENON_OK; i++) {
        status = tenon_sequence_rewind(b->sequences[i], (uint32_t)b->depth, error);
    }
    for (int64_t at = b->depth; at < b->depth + t.count && status == TENON_OK; at += step) {
        status = b->parallel > 1
                     ? feed_all(b, at, step, error)
                     : cli_runner_feed(&b->runner, b->tokens + at, step, b->logits, 1, NULL, error);
    }
    return status;
}

static tenon_status measure(bench *b, test t, const char *name, tenon_error *error) {
    cli_progress(name, 0, 1);
    tenon_status status = run_once(b, (test){t.is_prompt ? t.count : 1, t.is_prompt}, error);
    bench_profile_clear(&b->profile); /* of the warm-up */
    double total = 0;
    for (int64_t i = 0; i < b->repeats && status == TENON_OK; i++) {
        cli_progress(name, (uint64_t)i, (uint64_t)b->repeats);
        double start = cli_seconds();
        status = run_once(b, t, error);
        double seconds = cli_seconds() - start;
        b->rates[i] = (double)(t.count * b->parallel) / seconds;
        total += seconds;
    }
    cli_progress_end();
    return status || !b->profiles ? status : bench_profile_finish(&b->profile, total, error);
}

/* A profile is of one prompt, or of one generated token. */
static double profiled_runs(const bench *b, test t) {
    return (double)b->repeats * (double)(t.is_prompt ? 1 : t.count);
}

static double mean_rate(const bench *b) {
    double sum = 0;
    for (int64_t i = 0; i < b->repeats; i++) {
        sum += b->rates[i];
    }
    return sum / (double)b->repeats;
}

static double rate_deviation(const bench *b) {
    double mean = mean_rate(b);
    double sum = 0;
    for (int64_t i = 0; i < b->repeats; i++) {
        sum += (b->rates[i] - mean) * (b->rates[i] - mean);
    }
    return b->repeats > 1 ? sqrt(sum / (double)(b->repeats - 1)) : 0;
}

static json_t *row_json(const bench *b, test t) {
    const cli_runner *runner = &b->runner;
    json_t *samples = json_array();
    for (int64_t i = 0; i < b->repeats; i++) {
        cli_json_append(&samples, json_real(b->rates[i]));
    }
    json_t *profile =
        b->profiles ? bench_profile_json(&b->profile, profiled_runs(b, t)) : json_null();
    /* clang-format off */
    return json_pack("{so sI sI si sI sI ss ss sI sI sI sI sf sf so so}",
                     "model_filename", cli_json_text(runner->path),
                     "model_size", (json_int_t)runner->summary->weight_bytes,
                     "model_n_params", (json_int_t)runner->summary->parameter_count,
                     "n_threads", tenon_context_threads(runner->context),
                     "n_batch", (json_int_t)runner->batch,
                     "n_gpu_layers", (json_int_t)runner->gpu_layers,
                     "type_k", tenon_type(runner->key_type)->name,
                     "type_v", tenon_type(runner->value_type)->name,
                     "n_prompt", (json_int_t)(t.is_prompt ? t.count : 0),
                     "n_gen", (json_int_t)(t.is_prompt ? 0 : t.count),
                     "n_depth", (json_int_t)b->depth,
                     "n_parallel", (json_int_t)b->parallel,
                     "avg_ts", mean_rate(b),
                     "stddev_ts", rate_deviation(b),
                     "samples_ts", samples,
                     "profile", profile);
    /* clang-format on */
}

static void print_heading(const bench *b) {
    const cli_runner *runner = &b->runner;
    cli_print_name(runner->path, 0);
    printf(": %s, %.1f M parameters, %.1f MiB, %u threads", runner->summary->architecture,
           (double)runner->summary->parameter_count / 1e6,
           (double)runner->summary->weight_bytes / (1 << 20),
           tenon_context_threads(runner->context));
    for (const bench_list *it = b->lists + 2; it < b->lists + DEPTHS; it++) { /* after -m and -t */
        if (it->count > 1) {
            printf(", %s %s", it->single.name, it->values[it->chosen]);
        }
    }
    putchar('\n');
}

static tenon_status run_test(bench *b, test t, json_t **rows, tenon_error *error) {
    if (t.count == 0) {
        return TENON_OK;
    }
    char name[64];
    int used = snprintf(name, sizeof name, "%s%" PRId64, t.is_prompt ? "pp" : "tg", t.count);
    if (b->parallel > 1) {
        used += snprintf(name + used, sizeof name - (size_t)used, " x %" PRId64, b->parallel);
    }
    if (b->depth > 0) {
        snprintf(name + used, sizeof name - (size_t)used, " @ d%" PRId64, b->depth);
    }
    tenon_status status = measure(b, t, name, error);
    if (status == TENON_OK && b->json) {
        cli_json_append(rows, row_json(b, t));
    } else if (status == TENON_OK) {
        printf("  %-16s %10.2f +/- %.2f tokens/s\n", name, mean_rate(b), rate_deviation(b));
        if (b->profiles) {
            bench_profile_print(&b->profile, profiled_runs(b, t));
        }
        status = cli_flush_stdout(error);
    }
    return status;
}

/* Undoes `prepare`. */
static void close_model(bench *b, const cli_runner *settings) {
    bench_profile_clear(&b->profile);
    free(b->rates);
    free(b->logits);
    free(b->tokens);
    b->rates = NULL;
    b->logits = NULL;
    b->tokens = NULL;
    for (int64_t i = 1; i < b->parallel; i++) {
        tenon_sequence_destroy(b->sequences[i]);
        b->sequences[i] = NULL;
    }
    cli_runner_close(&b->runner);
    b->runner = *settings;
}

/* Every test, with the settings that have been chosen. */
static tenon_status run_tests(bench *b, json_t **rows, tenon_error *error) {
    const cli_runner settings = b->runner;
    tenon_status status = prepare(b, error);
    if (status == TENON_OK && !b->json) {
        print_heading(b);
    }
    for (size_t i = 0; status == TENON_OK && i < test_count(b); i++) {
        status = run_test(b, test_at(b, i), rows, error);
    }
    close_model(b, &settings);
    return status;
}

/* The fastest repeat counts, since whatever disturbs one only slows it. */
static tenon_status time_options(void *user, const char *options, tuned_speeds *speeds,
                                 tenon_error *error) {
    bench *b = user;
    const cli_runner settings = b->runner;
    b->runner.options = options;
    tenon_status status = prepare(b, error);
    for (size_t i = 0; status == TENON_OK && i < test_count(b); i++) {
        test t = test_at(b, i);
        double *speed = t.is_prompt ? &speeds->prompt : &speeds->generation;
        status = t.count ? measure(b, t, "tuning", error) : TENON_OK;
        for (int64_t r = 0; r < b->repeats && t.count; r++) {
            *speed = fmax(*speed, b->rates[r]);
        }
    }
    close_model(b, &settings);
    return status;
}

static int tune(bench *b) {
    bool has_lists = false;
    for (int i = 0; i < LIST_COUNT; i++) {
        has_lists |= bench_list_length(&b->lists[i]) > 1;
        bench_list_choose(&b->lists[i], 0);
    }
    if (has_lists || b->json || b->profiles) {
        return cli_usage("--tune goes with neither lists, --json nor --profile");
    }
    tenon_error error = TENON_INIT(tenon_error);
    return cli_report(bench_tune(time_options, b, &error), &error);
}

/* Every combination of the settings from this list on. */
static tenon_status run_combinations(bench *b, int list, json_t **rows, tenon_error *error) {
    if (list == PROMPTS) {
        return run_tests(b, rows, error);
    }
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < bench_list_length(&b->lists[list]); i++) {
        bench_list_choose(&b->lists[list], i);
        status = run_combinations(b, list + 1, rows, error);
    }
    return status;
}

static int measure_models(bench *b) {
    if (!b->runner.path) {
        return cli_usage("-m FILE is required, or --ops; see 'tenon bench --help'");
    }
    if (longest_test(b) == 0) {
        return cli_usage("-p and -n are both 0, which leaves nothing to measure");
    }
    if (b->tunes) {
        return tune(b);
    }
    b->runner.timed = b->profiles ? bench_profile_add : NULL;
    b->runner.timed_user = &b->profile;
    tenon_error error = TENON_INIT(tenon_error);
    json_t *rows = json_array();
    tenon_status status = run_combinations(b, 0, &rows, &error);
    if (status == TENON_OK && b->json) {
        return cli_print_json(rows);
    }
    json_decref(rows);
    return cli_report(status, &error);
}

int cli_bench(int argc, char **argv) {
    bench b = {CLI_RUNNER_INIT, .prompt = 512, .generated = 128, .repeats = 5, .parallel = 1};
    bool times_ops = false;
    const char *only = NULL;
    int64_t span = (int64_t)(bench_uncached_bytes() >> 20);
    cli_option options[] = {
        CLI_RUNNER_OPTIONS(&b.runner),
        cli_count_option("n-depth", "d", "tokens already in the cache (default: 0)", 0, &b.depth),
        cli_count_option("n-prompt", "p", "prompt tokens; 0 skips (default: 512)", 0, &b.prompt),
        cli_count_option("n-gen", "n", "generated tokens; 0 skips (default: 128)", 0, &b.generated),
        cli_count_option("repetitions", "r", "timed runs of each (default: 5)", 1, &b.repeats),
        {"parallel", "np npl", "N", "sequences that run together (default: 1)",
         .integer = &b.parallel, .low = 1, .high = MOST_PARALLEL},
        {"profile", .help = "show the time of each op of the model", .on = &b.profiles},
        {"tune", .help = "time the values of a GPU's options, and print the best", .on = &b.tunes},
        {"ops", .help = "time single ops instead of a model", .on = &times_ops},
        {"op", NULL, "NAME", "only these ops, such as matmul or matmul/q4_K/1", .text = &only},
        {"span", NULL, "MIB", "memory that --ops reads through (default: 12 times the last cache)",
         .integer = &span, .low = 1, .high = 2048},
        cli_json_option(&b.json),
    };
    for (int i = 0; i < LIST_COUNT; i++) {
        bench_list_attach(&b.lists[i], &options[i]);
    }
    cli_parse(argc, argv,
              "Measure prompt and generation speed, or single ops. Needs no tokenizer. The model's "
              "flags take lists, such as -p 16,32.",
              options, COUNT(options));
    for (int i = 0; i < LIST_COUNT; i++) {
        bench_list_expand(&b.lists[i]);
    }
    const bench_ops_options ops = {only, b.runner.threads, b.repeats, (uint64_t)span << 20, b.json};
    int result =
        !times_ops && !only ? measure_models(&b)
        : b.runner.path || b.profiles || b.tunes || b.lists[1].count > 1
            ? cli_usage("--ops goes with neither -m, --profile nor --tune, and with one -t")
            : bench_ops(&ops);
    for (int i = 0; i < LIST_COUNT; i++) {
        bench_list_free(&b.lists[i]);
    }
    return result;
}

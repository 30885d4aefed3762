/* Sequences: batches, rewinding, several at once, and failures that change nothing. */
#include "tiny_model.h"

#include <math.h>
#include <pthread.h>

static const char *const architectures[] = {"llama",    "qwen2",   "qwen3",     "gpt2",
                                            "qwen3moe", "qwen35",  "qwen35moe", "gemma3",
                                            "gemma4",   "gpt-oss", "granite",   "granitemoe"};
static const tenon_sequence_config exact = {sizeof exact, PROMPT_LENGTH, .key_type = "f32",
                                            .value_type = "F32"};

static tiny t;
static tenon_sequence *sequence;
static int32_t prompt[PROMPT_LENGTH];
static float wanted[LOGIT_COUNT], got[LOGIT_COUNT];

static const float *wanted_row(size_t position) {
    return wanted + position * VOCABULARY;
}

/* Makes an empty sequence, and the logits that `prompt` should give in it. */
static void start(const char *architecture, uint32_t batch) {
    tenon_sequence_config config = exact;
    config.batch = batch;
    tiny_make(architecture, "f32");
    ASSERT_OK(tiny_load(&t, NULL, NULL));
    tiny_prompt(1, prompt);
    tiny_logits(&t, config, 1, wanted);
    ASSERT_OK(tenon_sequence_create(t.model, &config, &sequence, &test_error));
}

static void finish(void) {
    tenon_sequence_destroy(sequence);
    tiny_close(&t);
}

/* Feeds the prompt from the sequence's length on, and checks those logits. */
static void assert_continues(void) {
    uint32_t from = tenon_sequence_length(sequence);
    size_t rows = PROMPT_LENGTH - from;
    ASSERT_OK(tiny_feed(sequence, prompt + from, rows, got, rows));
    ASSERT_SAME_ROWS(got, wanted_row(from), rows);
}

START_TEST(gives_the_last_rows_in_batches_of_any_size) {
    start(architectures[_i], 16);
    /* Some have rows from several batches. */
    static const size_t row_counts[] = {1, 5, 7, 23, 1};
    for (int i = 0; i < (int)COUNT(row_counts); i++) {
        size_t rows = row_counts[i];
        ASSERT_OK(tenon_sequence_rewind(sequence, 0, &test_error));
        ASSERT_OK(tiny_feed(sequence, prompt, PROMPT_LENGTH, got, rows));
        ck_assert_double_lt(
            relative_error(got, wanted_row(PROMPT_LENGTH - rows), rows * VOCABULARY), 1e-5);
    }
    finish();
}
END_TEST

START_TEST(forgets_what_is_rewound) {
    start(architectures[_i], 8);
    int32_t other[PROMPT_LENGTH];
    tiny_prompt(2, other);
    ASSERT_OK(tiny_feed(sequence, prompt, 16, NULL, 0));
    ASSERT_OK(tiny_feed(sequence, other, PROMPT_LENGTH - 16, got, 1));
    ck_assert_double_gt(relative_error(got, wanted_row(PROMPT_LENGTH - 1), VOCABULARY), 0.1);
    ASSERT_OK(tenon_sequence_rewind(sequence, 16, &test_error));
    ASSERT_FAILS(tenon_sequence_rewind(sequence, 17, &test_error), TENON_OUT_OF_RANGE, "holds 16");
    assert_continues();
    finish();
}
END_TEST

typedef struct worker {
    pthread_t thread;
    int32_t tokens[PROMPT_LENGTH];
    float logits[LOGIT_COUNT];
    tenon_error error;
    tenon_status status;
} worker;

static const tenon_sequence_config shared_config = {sizeof shared_config, PROMPT_LENGTH, .batch = 5,
                                                    .threads = 2};

static void *run_own_sequence(void *argument) {
    worker *w = argument;
    const tenon_feed feed = {sizeof feed, w->tokens, PROMPT_LENGTH, w->logits,
                             .logit_rows = PROMPT_LENGTH};
    tenon_sequence *own = NULL;
    w->error = TENON_INIT(tenon_error);
    w->status = tenon_sequence_create(t.model, &shared_config, &own, &w->error);
    w->status = w->status ? w->status : tenon_sequence_feed(own, &feed, &w->error);
    tenon_sequence_destroy(own);
    return NULL;
}

/* The threads also race to place and pack the weights. */
START_TEST(serves_several_sequences_at_once) {
    static worker workers[4];
    tiny_make("llama", "q4_K_M");
    ASSERT_OK(tiny_load(&t, NULL, NULL));
    for (int i = 0; i < (int)COUNT(workers); i++) {
        tiny_prompt(i, workers[i].tokens);
        ck_assert(pthread_create(&workers[i].thread, NULL, run_own_sequence, &workers[i]) == 0);
    }
    for (int i = 0; i < (int)COUNT(workers); i++) {
        ck_assert(pthread_join(workers[i].thread, NULL) == 0);
        ck_assert_msg(workers[i].status == TENON_OK, "%s", workers[i].error.message);
        tiny_logits(&t, shared_config, i, wanted);
        ASSERT_SAME_ROWS(workers[i].logits, wanted, PROMPT_LENGTH);
    }
    tiny_close(&t);
}
END_TEST

START_TEST(decodes_with_one_plan) {
    start("llama", 1);
    const tenon_plan *first;
    ASSERT_OK(tenon_sequence_plan(sequence, 1, 1, &first, &test_error));
    for (int i = 0; i < PROMPT_LENGTH; i++) {
        const tenon_plan *plan;
        ASSERT_OK(tiny_feed(sequence, prompt + i, 1, got, 1));
        ASSERT_SAME_ROWS(got, wanted_row(i), 1);
        ASSERT_OK(tenon_sequence_plan(sequence, 1, 1, &plan, &test_error));
        ck_assert_ptr_eq(plan, first);
    }
    ASSERT_FAILS(tenon_sequence_plan(sequence, 2, 1, &first, &test_error), TENON_OUT_OF_RANGE,
                 "a batch of 1");
    finish();
}
END_TEST

static void note_progress(void *user, uint64_t done, uint64_t total) {
    ck_assert_uint_eq(total, PROMPT_LENGTH - 8);
    *(uint64_t *)user = done;
}

static int32_t is_past_first_batch(void *user) {
    return *(uint64_t *)user > 0;
}

START_TEST(is_unchanged_by_a_failed_feed) {
    start("llama", 8);
    ASSERT_OK(tiny_feed(sequence, prompt, 8, NULL, 0));
    ASSERT_FAILS(tiny_feed(sequence, prompt, 30, NULL, 0), TENON_OUT_OF_RANGE,
                 "30 tokens do not fit in a context of 37 that holds 8");
    ASSERT_FAILS(tiny_feed(sequence, (int32_t[]){1, VOCABULARY}, 2, NULL, 0), TENON_OUT_OF_RANGE,
                 "token 512 is outside");
    ASSERT_FAILS(tiny_feed(sequence, (int32_t[]){-1}, 1, NULL, 0), TENON_OUT_OF_RANGE, "token -1");
    ASSERT_FAILS(tiny_feed(sequence, prompt, 1, got, 2), TENON_INVALID, "needs a token");
    ASSERT_FAILS(tiny_feed(sequence, prompt, 1, NULL, 1), TENON_INVALID, "memory to receive");
    ASSERT_FAILS(tiny_feed(sequence, NULL, 1, NULL, 0), TENON_INVALID, "no tokens");
    ASSERT_OK(tiny_feed(sequence, NULL, 0, NULL, 0));
    ASSERT_FAILS(tenon_sequence_feed(sequence, &(tenon_feed){.tokens = prompt, .token_count = 1},
                                     &test_error),
                 TENON_INVALID, "size of a tenon_feed");
    tenon_sequence *other;
    ASSERT_FAILS(
        tenon_sequence_create(t.model, &(tenon_sequence_config){.context = 8}, &other, &test_error),
        TENON_INVALID, "size of a tenon_sequence_config");

    uint64_t done = 0;
    const tenon_feed feed = {sizeof feed,
                             prompt,
                             PROMPT_LENGTH - 8,
                             .should_abort = is_past_first_batch,
                             .progress = note_progress,
                             .user = &done};
    ASSERT_FAILS(tenon_sequence_feed(sequence, &feed, &test_error), TENON_CANCELLED, "");
    ck_assert_uint_eq(done, 8);
    ck_assert_uint_eq(tenon_sequence_length(sequence), 8);
    assert_continues();
    finish();
}
END_TEST

START_TEST(refuses_logits_that_are_not_finite) {
    tiny_make("llama", "f32");
    tiny_rewrite(&(tiny_edit){.added = "output.bias", VOCABULARY, _i ? INFINITY : NAN});
    ASSERT_OK(tiny_load(&t, NULL, NULL));
    ASSERT_OK(tenon_sequence_create(t.model, &exact, &sequence, &test_error));
    ASSERT_FAILS(tiny_feed(sequence, prompt, 3, got, 1), TENON_NOT_FINITE,
                 _i ? "infinite logits at position 2" : "NaN logits at position 2");
    ck_assert_uint_eq(tenon_sequence_length(sequence), 0);
    finish();
}
END_TEST

/* With two layers and a window of 4, a token reaches the six after it and no more. */
START_TEST(sees_no_further_than_its_window) {
    enum { REACH = 6, UNREACHED = PROMPT_LENGTH - REACH - 1 };
    tiny_make("llama", "f32");
    tiny_rewrite(&(tiny_edit){"llama.attention.sliding_window", .number = 4});
    ASSERT_OK(tiny_load(&t, NULL, NULL));
    tiny_logits(&t, exact, 1, wanted);
    tiny_prompt(1, prompt);
    prompt[0] ^= 1;
    ASSERT_OK(tenon_sequence_create(t.model, &exact, &sequence, &test_error));
    ASSERT_OK(tiny_feed(sequence, prompt, PROMPT_LENGTH, got, PROMPT_LENGTH - REACH));
    ck_assert_double_gt(relative_error(got, wanted_row(REACH), VOCABULARY), 1e-3);
    ck_assert_double_lt(
        relative_error(got + VOCABULARY, wanted_row(REACH + 1), (size_t)UNREACHED * VOCABULARY),
        1e-5);
    finish();
}
END_TEST

START_TEST(runs_a_file_of_any_alignment) {
    static const char *const names[] = {"a", "ab", "abc", "abcd"}; /* to shift the data */
    tiny_make("llama", "q4_K_M");
    ASSERT_OK(tiny_load(&t, NULL, NULL));
    tiny_logits(&t, exact, 1, wanted);
    tiny_close(&t);
    tiny_rewrite(&(tiny_edit){"general.alignment", .number = 1});
    tiny_rewrite(&(tiny_edit){"general.name", .text = names[_i]});
    ASSERT_OK(tiny_load(&t, NULL, NULL));
    tiny_logits(&t, exact, 1, got);
    ASSERT_SAME_ROWS(got, wanted, PROMPT_LENGTH);
    tiny_close(&t);
}
END_TEST

static TCase *sequences(void) {
    TCase *tests = scratch_case("sequences");
    tcase_add_loop_test(tests, gives_the_last_rows_in_batches_of_any_size, 0, COUNT(architectures));
    tcase_add_loop_test(tests, forgets_what_is_rewound, 0, COUNT(architectures));
    tcase_add_test(tests, serves_several_sequences_at_once);
    tcase_add_test(tests, decodes_with_one_plan);
    tcase_add_test(tests, is_unchanged_by_a_failed_feed);
    tcase_add_loop_test(tests, refuses_logits_that_are_not_finite, 0, 2);
    tcase_add_test(tests, sees_no_further_than_its_window);
    tcase_add_loop_test(tests, runs_a_file_of_any_alignment, 0, 4);
    return tests;
}

int main(void) {
    return run_suite("decoder sequences", (TCase * (*const[])(void)){sequences, NULL});
}

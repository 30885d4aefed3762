/* Forks, batches, rewinds, saved state and drafts: each gives the bits of one plain feed. */
#include "tiny_model.h"

#include <stdbool.h>
#include <unistd.h>

enum { LONGEST = 900, FORKS = 4, MOST_ROWS = 6 };

/* Full layers, windows with shared caches, and recurrent layers with experts. */
static const char *const architectures[] = {"llama", "gemma4", "gpt-oss", "qwen35moe"};
static const tenon_sequence_config config = {sizeof config, .batch = 48};

static tiny t;
static tenon_sequence *sequence;
static int32_t text[LONGEST];
static float got[FORKS][MOST_ROWS * VOCABULARY], wanted[MOST_ROWS * VOCABULARY];

static void start(const char *architecture) {
    uint64_t seed = 1;
    for (int i = 0; i < LONGEST; i++) {
        text[i] = (int32_t)(random_bits(&seed) % VOCABULARY);
    }
    tiny_make(architecture, "q8_0");
    ASSERT_OK(tiny_load(&t, NULL, NULL));
    ASSERT_OK(tenon_sequence_create(t.model, &config, &sequence, &test_error));
}

static void finish(void) {
    tenon_sequence_destroy(sequence);
    tiny_close(&t);
}

/* Holds the last rows of a sequence's logits to those of a new one with its tokens. */
static void assert_plain(const tenon_sequence *it, const float *logits, uint64_t rows) {
    tenon_sequence *plain;
    ASSERT_OK(tenon_sequence_create(t.model, NULL, &plain, &test_error));
    ASSERT_OK(tiny_feed(plain, tenon_sequence_tokens(it), tenon_sequence_length(it), wanted, rows));
    ASSERT_SAME_ROWS(logits, wanted, rows);
    tenon_sequence_destroy(plain);
}

static void note_total(void *user, uint64_t done, uint64_t total) {
    (void)done;
    *(uint64_t *)user = total;
}

/* Feeds one token, and gives how many had to be computed for it. */
static uint64_t cost_of_next(tenon_sequence *it) {
    uint64_t total = 0;
    const tenon_feed feed = {sizeof feed,   text, 1, got[0], 1, .progress = note_total,
                             .user = &total};
    ASSERT_OK(tenon_sequence_feed(it, &feed, &test_error));
    assert_plain(it, got[0], 1);
    return total;
}

static int32_t runs_out(void *user) {
    return --*(int *)user < 0;
}

static void feed_at_random(tenon_sequence *const *forks, uint64_t *seed) {
    tenon_feed feeds[FORKS];
    const tenon_feed *list[FORKS];
    uint32_t lengths[FORKS];
    int polls = random_bits(seed) % 4 ? INT32_MAX : (int)(random_bits(seed) % 40);
    for (int i = 0; i < FORKS; i++) {
        uint64_t count = random_bits(seed) % 3 ? random_bits(seed) % 3 : random_bits(seed) % 120;
        uint64_t rows = random_bits(seed) % (MOST_ROWS + 1);
        feeds[i] = (tenon_feed){sizeof *feeds, text + random_bits(seed) % 500, count,
                                got[i],        rows < count ? rows : count,    runs_out,
                                .user = &polls};
        list[i] = &feeds[i];
        lengths[i] = tenon_sequence_length(forks[i]);
    }
    tenon_status status = tenon_sequence_feed_together(forks, list, FORKS, &test_error);
    ck_assert_msg(status == (polls < 0 ? TENON_CANCELLED : TENON_OK), "%s", test_error.message);
    for (int i = 0; i < FORKS; i++) {
        ck_assert_uint_eq(tenon_sequence_length(forks[i]),
                          lengths[i] + (status ? 0 : feeds[i].token_count));
        if (!status && feeds[i].logit_rows && random_bits(seed) % 3 == 0) {
            assert_plain(forks[i], got[i], feeds[i].logit_rows);
        }
    }
}

START_TEST(survives_any_order_of_calls) {
    start(architectures[_i]);
    uint64_t seed = (uint64_t)_i;
    tenon_sequence *forks[FORKS] = {sequence};
    for (int i = 1; i < FORKS; i++) {
        ASSERT_OK(tenon_sequence_fork(sequence, &forks[i], &test_error));
    }
    for (int round = 0; round < 16; round++) {
        feed_at_random(forks, &seed);
        uint64_t a = random_bits(&seed) % FORKS, b = (a + 1) % FORKS;
        uint32_t length = tenon_sequence_length(forks[a]);
        if (round % 4 == 1) {
            tenon_sequence_destroy(forks[b]);
            ASSERT_OK(tenon_sequence_fork(forks[a], &forks[b], &test_error));
        } else if (round % 4 == 2) {
            ASSERT_OK(tenon_sequence_save(forks[a], "saved", &test_error));
            ASSERT_OK(tenon_sequence_restore(forks[b], "saved", &test_error));
            ck_assert_uint_eq(tenon_sequence_length(forks[b]), length);
        }
        uint32_t back = (uint32_t)(random_bits(&seed) % (round % 2 ? length + 1 : 5));
        ASSERT_OK(tenon_sequence_rewind(forks[a], back < length ? length - back : 0, &test_error));
    }
    for (int i = 0; i < FORKS; i++) {
        cost_of_next(forks[i]);
        tenon_sequence_destroy(forks[i]);
    }
    tiny_close(&t);
}
END_TEST

/* As in a chat: a prompt, a reply, and a next prompt that parts from the first near its end. */
START_TEST(rewinds_without_reading_the_prompt_again) {
    start(architectures[_i]);
    ASSERT_OK(tiny_feed(sequence, text, 700, NULL, 0));
    for (int i = 700; i < 830; i++) {
        ASSERT_OK(tiny_feed(sequence, text + i, 1, got[0], 1));
    }
    ASSERT_OK(tenon_sequence_rewind(sequence, 829, &test_error));
    ck_assert_uint_eq(cost_of_next(sequence), 1);
    ASSERT_OK(tenon_sequence_rewind(sequence, 695, &test_error));
    ck_assert_uint_le(cost_of_next(sequence), 16);
    ASSERT_OK(tenon_sequence_rewind(sequence, 300, &test_error));
    ck_assert_uint_eq(cost_of_next(sequence), _i == 0 ? 1 : 301);
    finish();
}
END_TEST

/* Of the rows that the first and the last layer's attention can reach, in the latest plan. */
static void count_rows(tenon_sequence *it, int64_t rows[2]) {
    const tenon_plan *plan;
    ASSERT_OK(tenon_sequence_plan(it, 1, 1, &plan, &test_error));
    tenon_step_report step = TENON_INIT(tenon_step_report);
    for (uint32_t i = 0, found = 0; tenon_plan_step(plan, i, &step) == TENON_OK; i++) {
        if (step.node &&
            (step.node->op == TENON_OP_ATTENTION || step.node->op == TENON_OP_PAGED_ATTENTION)) {
            rows[found++ > 0] = step.node->inputs[1]->shape[1];
        }
    }
}

START_TEST(holds_only_the_rows_that_it_needs) {
    enum { WINDOW_LAYER, FULL_LAYER };
    int64_t rows[2] = {0};
    start("gemma3");
    ASSERT_OK(tiny_feed(sequence, text, LONGEST, NULL, 0));
    tenon_sequence *forks[FORKS];
    for (int i = 0; i < FORKS; i++) {
        ASSERT_OK(tenon_sequence_fork(sequence, &forks[i], &test_error));
        ck_assert_uint_eq(cost_of_next(forks[i]), 1);
    }
    count_rows(sequence, rows);
    ck_assert_int_le(rows[WINDOW_LAYER], 512);
    ck_assert_int_gt(rows[FULL_LAYER], LONGEST);
    ck_assert_int_lt(rows[FULL_LAYER], 2 * (int64_t)LONGEST);
    for (int i = 0; i < FORKS; i++) {
        tenon_sequence_destroy(forks[i]);
    }
    finish();
}
END_TEST

START_TEST(batches_only_forks_and_each_once) {
    start("llama");
    const tenon_feed feed = {sizeof feed, text, .token_count = 1}, *feeds[] = {&feed, &feed};
    tenon_sequence *both[] = {sequence, sequence};
    ASSERT_FAILS(tenon_sequence_feed_together(both, feeds, 2, &test_error), TENON_INVALID, "twice");
    ASSERT_OK(tenon_sequence_create(t.model, NULL, &both[1], &test_error));
    ASSERT_FAILS(tenon_sequence_feed_together(both, feeds, 2, &test_error), TENON_INVALID,
                 "only forks");
    ck_assert_uint_eq(tenon_sequence_length(sequence), 0);
    tenon_sequence_destroy(both[1]);
    finish();
}
END_TEST

static void count_step(void *user, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    ++*(int *)user;
}

START_TEST(fills_a_step_beyond_one_sequence_s_context) {
    start("llama");
    int steps = 0;
    tenon_sequence *both[2];
    const tenon_sequence_config brief = {sizeof brief, .context = 4};
    const tenon_feed first = {sizeof first, text, .token_count = 4};
    const tenon_feed last = {sizeof last,   text, 4, got[0], 1, .progress = count_step,
                             .user = &steps};
    ASSERT_OK(tenon_sequence_create(t.model, &brief, &both[0], &test_error));
    ASSERT_OK(tenon_sequence_fork(both[0], &both[1], &test_error));
    ASSERT_OK(
        tenon_sequence_feed_together(both, (const tenon_feed *[]){&first, &last}, 2, &test_error));
    ck_assert_int_eq(steps, 1);
    assert_plain(both[1], got[0], 1);
    tenon_sequence_destroy(both[0]);
    tenon_sequence_destroy(both[1]);
    finish();
}
END_TEST

START_TEST(restores_only_its_own_whole_state) {
    start(architectures[_i]);
    ASSERT_OK(tiny_feed(sequence, text, 100, NULL, 0));
    ASSERT_FAILS(tenon_sequence_save(sequence, "tiny.gguf", &test_error), TENON_INVALID,
                 "a saved sequence");
    ASSERT_OK(tenon_sequence_save(sequence, "saved", &test_error));
    ASSERT_OK(tenon_sequence_save(sequence, "damaged", &test_error));
    ASSERT_OK(tenon_sequence_rewind(sequence, 0, &test_error));
    ASSERT_OK(tenon_sequence_restore(sequence, "saved", &test_error));
    ASSERT_OK(tenon_sequence_rewind(sequence, 99, &test_error)); /* for the last token's logits */
    ck_assert_uint_le(cost_of_next(sequence), 16);
    ASSERT_OK(tenon_sequence_restore(sequence, "saved", &test_error));
    ck_assert_uint_eq(cost_of_next(sequence), 1);

    FILE *file = fopen("damaged", "r+");
    ck_assert(file && fseek(file, 5000, SEEK_SET) == 0 && fputs("flip", file) >= 0 &&
              !fclose(file));
    ASSERT_FAILS(tenon_sequence_restore(sequence, "damaged", &test_error), TENON_BAD_FILE,
                 "damaged or");
    ck_assert_int_eq(truncate("damaged", 60), 0);
    ASSERT_FAILS(tenon_sequence_restore(sequence, "damaged", &test_error), TENON_BAD_FILE,
                 "cut short");
    ASSERT_FAILS(tenon_sequence_restore(sequence, "tiny.gguf", &test_error), TENON_BAD_FILE,
                 "not a saved");
    ck_assert_uint_eq(tenon_sequence_length(sequence), 101);
    ck_assert_uint_eq(cost_of_next(sequence), 1);
    finish();

    tiny_make_as("tiny", architectures[_i], "q8_0", 2);
    ASSERT_OK(tiny_load(&t, NULL, NULL));
    ASSERT_OK(tenon_sequence_create(t.model, &config, &sequence, &test_error));
    ASSERT_FAILS(tenon_sequence_restore(sequence, "saved", &test_error), TENON_BAD_FILE,
                 "another model");
    finish();
}
END_TEST

START_TEST(restores_into_a_cache_of_another_type) {
    start("qwen35");
    tenon_sequence *other;
    const tenon_sequence_config wider = {sizeof wider, .key_type = "f32"};
    ASSERT_OK(tenon_sequence_create(t.model, &wider, &other, &test_error));
    ASSERT_OK(tiny_feed(other, text, 30, NULL, 0));
    ASSERT_OK(tenon_sequence_save(other, "saved", &test_error));
    ASSERT_OK(tenon_sequence_restore(sequence, "saved", &test_error));
    ck_assert_uint_eq(cost_of_next(sequence), 31);
    tenon_sequence_destroy(other);
    finish();
}
END_TEST

/* The text repeats itself but for every 17th token, so that some guesses fail. A helper gets its
 * own choice half of the time. */
START_TEST(drafts_without_changing_a_bit) {
    enum { PERIOD = 40, STEPS = 60 };
    bool has_helper = _i % 2;
    start(architectures[_i / 2]);
    tenon_sequence *plain, *helper;
    ASSERT_OK(tenon_sequence_create(t.model, &config, &plain, &test_error));
    ASSERT_OK(tenon_sequence_create(t.model, &config, &helper, &test_error));
    const tenon_draft_config drafts = {sizeof drafts, has_helper ? 0 : TENON_DRAFT_FROM_TEXT,
                                       .helper = has_helper ? helper : NULL};
    ASSERT_OK(tenon_sequence_draft(sequence, &drafts, &test_error));
    ASSERT_OK(tiny_feed(sequence, text, PERIOD + 12, NULL, 0));
    ASSERT_OK(tiny_feed(plain, text, PERIOD + 12, wanted, 1));
    for (int i = 0; i < STEPS; i++) {
        int32_t token = i % 17 == 16 ? 7 : text[i % PERIOD];
        for (int32_t id = 0; has_helper && i % 8 < 4 && id < VOCABULARY; id++) {
            token = wanted[id] > wanted[token] ? id : token;
        }
        ASSERT_OK(tiny_feed(sequence, &token, 1, got[0], 1));
        ASSERT_OK(tiny_feed(plain, &token, 1, wanted, 1));
        ASSERT_SAME_ROWS(got[0], wanted, 1);
        ck_assert_uint_eq(tenon_sequence_length(sequence), tenon_sequence_length(plain));
    }
    uint64_t drafted, accepted;
    tenon_sequence_count_drafts(sequence, &drafted, &accepted);
    ck_assert_uint_gt(accepted, 0);
    ck_assert_uint_ge(drafted, accepted);
    ASSERT_OK(tiny_feed(sequence, text, 3, got[0], 2));
    assert_plain(sequence, got[0], 2);
    tenon_sequence_destroy(helper);
    tenon_sequence_destroy(plain);
    finish();
}
END_TEST

START_TEST(embeds_each_text_as_if_alone) {
    enum { WIDTH = 256, TEXTS = 5 };
    static const uint32_t lengths[TEXTS] = {7, 7, 200, 1, 100};
    static float together[TEXTS][WIDTH], alone[WIDTH];
    start("bert");
    tenon_texts texts = {sizeof texts, TEXTS, text, lengths, .vectors = together[0]};
    ASSERT_OK(tenon_sequence_embed(sequence, &texts, &test_error));
    texts.count = 1;
    texts.vectors = alone;
    for (int i = 0; i < TEXTS; i++, texts.tokens += *texts.lengths++) {
        ASSERT_OK(tenon_sequence_embed(sequence, &texts, &test_error));
        ck_assert_mem_eq(alone, together[i], sizeof alone);
    }
    texts.lengths = (uint32_t[]){257};
    ASSERT_FAILS(tenon_sequence_embed(sequence, &texts, &test_error), TENON_OUT_OF_RANGE,
                 "1 to 256");
    ASSERT_FAILS(tiny_feed(sequence, text, 1, NULL, 0), TENON_UNSUPPORTED, "is an encoder");
    finish();
}
END_TEST

static TCase *state(void) {
    TCase *tests = scratch_case("state");
    tcase_add_loop_test(tests, survives_any_order_of_calls, 0, COUNT(architectures));
    tcase_add_loop_test(tests, rewinds_without_reading_the_prompt_again, 0, COUNT(architectures));
    tcase_add_test(tests, holds_only_the_rows_that_it_needs);
    tcase_add_test(tests, batches_only_forks_and_each_once);
    tcase_add_test(tests, fills_a_step_beyond_one_sequence_s_context);
    tcase_add_loop_test(tests, restores_only_its_own_whole_state, 0, COUNT(architectures));
    tcase_add_test(tests, restores_into_a_cache_of_another_type);
    add_sweep(tests, drafts_without_changing_a_bit, 2 * COUNT(architectures));
    tcase_add_test(tests, embeds_each_text_as_if_alone);
    return tests;
}

int main(void) {
    return run_suite("decoder state", (TCase * (*const[])(void)){state, NULL});
}

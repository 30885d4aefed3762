/* Each allocation and each plugin call fails in turn, while a model is run or quantized. */
#include "models.h"
#include "story.h"
#include "talk.h"

#include <stdlib.h>
#include <tenon/models/convert.h>
#include <unistd.h>

static struct talk talk, undisturbed;

/* Not to the bit: a weight that there was no memory to pack is summed in another order. */
static tenon_status compare_logits(void *state, tenon_error *error) {
    (void)state;
    double miss = relative_error(talk.logits, undisturbed.logits, COUNT(talk.logits));
    memset(talk.logits, 0, sizeof talk.logits);
    return miss < 1e-4 ? TENON_OK
                       : TENON_FAIL(error, WRONG_RESULT, "the logits are off by %g", miss);
}

static const struct {
    enum machine machine;
    struct fault fault;
} troubles[] = {
    {CPU_ALONE, {ALLOCATIONS, .status = TENON_NO_MEMORY}},
    {WITH_CARDS, {ALLOCATIONS, TENON_NO_MEMORY, .persists = true}},
    {WITH_CARDS, {CALLS, .status = TENON_NO_MEMORY}},
    {WITH_CARDS, {CALLS, TENON_DEVICE_FAILED, .persists = true}},
};

START_TEST(while_a_model_loads_and_generates) {
    static story_step *const steps[] = {talk_open_context, talk_open_file, talk_load, talk_start,
                                        talk_feed,         compare_logits, NULL};
    talk = undisturbed = talk_of_small_model(troubles[_i].machine);
    ASSERT_OK(talk_through(&undisturbed, &test_error));
    talk_end(&undisturbed);
    const struct story story = {"generating", &talk, steps, talk_end};
    story_fail_each(&story, troubles[_i].fault);
}
END_TEST

static tenon_sequence *branch;

static tenon_status make_branch(void *state, tenon_error *error) {
    (void)state;
    return tenon_sequence_fork(talk.sequence, &branch, error);
}

static tenon_status save_talk(void *state, tenon_error *error) {
    (void)state;
    return tenon_sequence_save(talk.sequence, "saved", error);
}

static tenon_status restore_branch(void *state, tenon_error *error) {
    (void)state;
    return tenon_sequence_restore(branch, "saved", error);
}

/* Both get their last token again, which a recurrent layer cannot simply forget. */
static tenon_status repeat_together(void *state, tenon_error *error) {
    (void)state;
    static float rows[2][VOCABULARY];
    tenon_sequence *const both[] = {talk.sequence, branch};
    const tenon_feed feeds[] = {{sizeof *feeds, (int32_t[]){4}, 1, rows[0], .logit_rows = 1},
                                {sizeof *feeds, (int32_t[]){4}, 1, rows[1], .logit_rows = 1}};
    tenon_sequence_rewind(both[0], TALK_TOKENS - 1, NULL);
    tenon_sequence_rewind(both[1], TALK_TOKENS - 1, NULL);
    tenon_status status =
        tenon_sequence_feed_together(both, (const tenon_feed *[]){feeds, feeds + 1}, 2, error);
    for (int i = 0; i < 2 && status == TENON_OK; i++) {
        if (!(relative_error(rows[i], undisturbed.logits + (size_t)(TALK_TOKENS - 1) * VOCABULARY,
                             VOCABULARY) < 1e-4)) {
            status = TENON_FAIL(error, WRONG_RESULT, "sequence %d has other logits", i);
        }
    }
    return status;
}

static void end_both(void *state) {
    tenon_sequence_destroy(branch);
    branch = NULL;
    talk_end(state);
}

START_TEST(while_a_hybrid_is_forked_and_restored) {
    static story_step *const steps[] = {
        talk_open_context, talk_open_file, talk_load,      talk_start,      talk_feed,
        make_branch,       save_talk,      restore_branch, repeat_together, NULL};
    talk = undisturbed = talk_of_tiny_model(CPU_ALONE);
    tiny_make("qwen35", "q4_0");
    ASSERT_OK(talk_through(&undisturbed, &test_error));
    talk_end(&undisturbed);
    const struct story story = {"forking", &talk, steps, end_both};
    story_fail_each(&story, troubles[0].fault);
}
END_TEST

static struct {
    uint8_t *bytes;
    size_t size;
} wanted;

static tenon_status quantize(void *state, tenon_error *error) {
    (void)state;
    const tenon_convert_config config = {sizeof config, "q8_0", talk.path, .output = "new.gguf"};
    tenon_status status = tenon_quantize(talk.context, &config, error);
    if (access("new.gguf.0.partial", F_OK) == 0 || (access("new.gguf", F_OK) == 0) != !status) {
        return TENON_FAIL(error, WRONG_RESULT, "a file is left over, or missing");
    }
    return status;
}

static void check_and_remove(void *state) {
    (void)state;
    fault_disarm();
    if (access("new.gguf", F_OK) == 0) {
        size_t size;
        uint8_t *bytes = load_bytes("new.gguf", &size);
        ck_assert(size == wanted.size && memcmp(bytes, wanted.bytes, size) == 0);
        free(bytes);
        ck_assert_int_eq(unlink("new.gguf"), 0);
    }
}

START_TEST(while_a_model_is_quantized) {
    static story_step *const steps[] = {quantize, NULL};
    talk = talk_of_small_model(CPU_ALONE);
    ASSERT_OK(talk_open_context(&talk, &test_error));
    ASSERT_OK(quantize(NULL, &test_error));
    wanted.bytes = load_bytes("new.gguf", &wanted.size);
    check_and_remove(NULL);
    const struct story story = {"quantizing", NULL, steps, check_and_remove};
    story_fail_each(&story, (struct fault){ALLOCATIONS, TENON_NO_MEMORY, .persists = true});
    free(wanted.bytes);
    talk_end(&talk);
}
END_TEST

TCase *model_fault_tests(void) {
    TCase *tests = scratch_case("model faults");
    tcase_add_loop_test(tests, while_a_model_loads_and_generates, 0, COUNT(troubles));
    tcase_add_test(tests, while_a_hybrid_is_forked_and_restored);
    tcase_add_test(tests, while_a_model_is_quantized);
    return tests;
}

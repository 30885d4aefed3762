/* A child of fork goes on with what its parent made, after the parent has run with threads. */
#include "models.h"
#include "talk.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static struct talk talk, first;

static bool repeats(void) {
    memset(talk.logits, 0, sizeof talk.logits);
    return tenon_sequence_rewind(talk.sequence, 0, NULL) == TENON_OK &&
           talk_feed(&talk, NULL) == TENON_OK && talks_agree(&talk, &first);
}

static bool succeeds_in_child(bool (*work)(void)) {
    pid_t child = fork();
    if (child == 0) {
        signal(SIGALRM, SIG_DFL);
        alarm(60);
        _exit(!work());
    }
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

static bool repeats_with_threads_and_ends(void) {
    bool works = repeats() && count_files("/proc/self/task/*") > 1 && succeeds_in_child(repeats);
    talk_end(&talk);
    return works;
}

static bool only_ends(void) {
    talk_end(&talk);
    return true;
}

static void begin(void) {
    talk = talk_of_tiny_model(CPU_ALONE);
    ASSERT_OK(talk_through(&talk, &test_error));
    ck_assert_uint_gt(count_files("/proc/self/task/*"), 1);
    first = talk;
}

START_TEST(a_child_uses_or_destroys_its_parents_objects) {
    begin();
    ck_assert(succeeds_in_child(repeats_with_threads_and_ends));
    ck_assert(succeeds_in_child(only_ends));
    ck_assert(repeats());
    talk_end(&talk);
}
END_TEST

#ifndef __SANITIZE_ADDRESS__ /* whose allocator a fork may leave locked */
static atomic_bool should_stop;

static bool starts_afresh(void) {
    talk = (struct talk){talk.config, .path = talk.path};
    return talk_through(&talk, NULL) == TENON_OK && talks_agree(&talk, &first);
}

static void *keep_running(void *argument) {
    while (!should_stop && repeats()) {
    }
    return should_stop ? argument : NULL;
}

START_TEST(a_child_of_a_busy_parent_makes_its_own_context) {
    begin();
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, keep_running, &talk), 0);
    for (int i = 0; i < 5; i++) {
        ck_assert(succeeds_in_child(starts_afresh));
    }
    should_stop = true;
    void *outcome;
    ck_assert(pthread_join(thread, &outcome) == 0 && outcome);
    talk_end(&talk);
}
END_TEST
#endif

TCase *fork_tests(void) {
    TCase *tests = scratch_case("fork");
    tcase_add_test(tests, a_child_uses_or_destroys_its_parents_objects);
#ifndef __SANITIZE_ADDRESS__
    tcase_add_test(tests, a_child_of_a_busy_parent_makes_its_own_context);
#endif
    return tests;
}

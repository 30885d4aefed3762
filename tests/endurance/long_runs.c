/* What a process holds is the same after thousands of runs, or of contexts, as after a few. */
#include "allocator.h"
#include "models.h"
#include "talk.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { WARM_UP = 10, RUNS = 10000, SEQUENCES = 200, CONTEXTS = 1000 };

struct footprint {
    struct holdings held;
    size_t threads, descriptors;
    int64_t address_space; /* but for the heap, which malloc trims as it likes */
};

static struct talk talk, first;

static int64_t address_space(void) {
#ifdef __SANITIZE_ADDRESS__
    return 0; /* it keeps freed memory in quarantine */
#else
    char text[64] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    ck_assert(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    return strtoll(text, NULL, 10) * sysconf(_SC_PAGESIZE) - (int64_t)(uintptr_t)sbrk(0);
#endif
}

/* A joined thread stays listed for a moment. */
static size_t count_threads(size_t expected) {
    size_t count = count_files("/proc/self/task/*");
    for (int tries = 0; count > expected && tries < 200; tries++) {
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
        count = count_files("/proc/self/task/*");
    }
    return count;
}

static struct footprint measure(size_t expected_threads) {
    return (struct footprint){allocator_holdings(), count_threads(expected_threads),
                              count_files("/proc/self/fd/*"), address_space()};
}

static void assert_flat(void (*repeat)(void), int count) {
    allocator_watch();
    for (int i = 0; i < WARM_UP; i++) {
        repeat();
    }
    struct footprint before = measure(SIZE_MAX);
    for (int i = 0; i < count; i++) {
        repeat();
    }
    struct footprint after = measure(before.threads);
    ck_assert_int_eq(after.held.blocks, before.held.blocks);
    ck_assert_int_eq(after.held.heap_bytes, before.held.heap_bytes);
    ck_assert_int_eq(after.held.mapped_bytes, before.held.mapped_bytes);
    ck_assert_uint_le(after.threads, before.threads);
    ck_assert_uint_eq(after.descriptors, before.descriptors);
    ck_assert_int_le(after.address_space, before.address_space);
}

static void require(tenon_status status) {
    if (status != TENON_OK || !talks_agree(&talk, &first)) {
        ck_abort_msg("a repeat failed or differs: %s", test_error.message);
    }
}

static void run_again(void) {
    require(tenon_sequence_rewind(talk.sequence, TALK_TOKENS - 1, &test_error));
    require(talk_feed(&talk, &test_error));
}

/* New caches, streams and plans over the same weights. */
static void talk_again(void) {
    tenon_sequence_destroy(talk.sequence);
    require(talk_start(&talk, &test_error));
    require(talk_feed(&talk, &test_error));
}

static void live_again(void) {
    require(talk_through(&talk, &test_error));
    talk_end(&talk);
}

static void begin(enum machine machine) {
    talk = talk_of_small_model(machine);
    ASSERT_OK(talk_through(&talk, &test_error));
    first = talk;
}

START_TEST(runs_leave_memory_flat) {
    begin(_i);
    assert_flat(run_again, RUNS);
    assert_flat(talk_again, SEQUENCES);
    talk_end(&talk);
}
END_TEST

START_TEST(contexts_leave_memory_flat) {
    begin(_i);
    talk_end(&talk);
    assert_flat(live_again, CONTEXTS);
}
END_TEST

TCase *long_run_tests(void) {
    TCase *tests = scratch_case("long runs");
    tcase_add_loop_test(tests, runs_leave_memory_flat, 0, MACHINE_COUNT);
    tcase_add_loop_test(tests, contexts_leave_memory_flat, 0, MACHINE_COUNT);
    return tests;
}

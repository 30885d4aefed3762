/* The thread pool alone, so that it can run under ThreadSanitizer. */
#include "host/pool.h"
#include "support/posix.h"
#include "support/suite.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

enum { LIMIT = 4, MOST_TASKS = 64 };

/* ThreadSanitizer cannot follow threads that start in the child of a threaded process. */
#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined __SANITIZE_THREAD__ || __has_feature(thread_sanitizer)
enum { FORK_VARIANTS = 0 };
#else
enum { FORK_VARIANTS = 2 };
#endif

static struct pool *pool;

static void create_pool(void) {
    static const struct topology anywhere;
    pool = pool_create(LIMIT, &anywhere);
    ck_assert_ptr_nonnull(pool);
}

static void destroy_pool(void) {
    pool_destroy(pool);
}

/* Plain memory, so that a race on it is one that the pool allowed. */
struct tally {
    uint32_t by_task[MOST_TASKS];
    uint32_t by_thread[2 * LIMIT];
};

static void count_task(void *argument, uint32_t index, uint32_t thread) {
    struct tally *tally = argument;
    tally->by_task[index]++;
    tally->by_thread[thread]++;
}

/* Whether each task of many calls ran once, on a thread that its call allowed. */
static bool calls_are_exact(uint64_t seed) {
    bool is_exact = true;
    for (int call = 0; call < 3000; call++) {
        uint32_t threads = 1 + random_bits(&seed) % (2 * LIMIT);
        uint32_t count = random_bits(&seed) % MOST_TASKS;
        struct tally tally = {0};
        pool_run(pool, threads, count, count_task, &tally);
        uint32_t allowed = 0;
        for (uint32_t i = 0; i < MOST_TASKS; i++) {
            is_exact &= tally.by_task[i] == (i < count);
            allowed += i < threads && i < LIMIT ? tally.by_thread[i] : 0;
        }
        is_exact &= allowed == count;
    }
    return is_exact;
}

struct meeting {
    uint32_t expected;
    _Atomic uint32_t arrived;
    atomic_bool was_late;
    _Atomic uint32_t threads, deaf_threads; /* a bit for each; the latter block signals */
};

/* Holds its thread until all have come, or for ten seconds, so that each takes one task. */
static void meet(void *argument, uint32_t index, uint32_t thread) {
    (void)index;
    struct meeting *meeting = argument;
    meeting->threads |= 1u << thread;
    meeting->deaf_threads |= (uint32_t)is_worker_thread() << thread;
    meeting->arrived++;
    for (int i = 0; i < 10000 && meeting->arrived < meeting->expected; i++) {
        usleep(1000);
    }
    if (meeting->arrived < meeting->expected) {
        meeting->was_late = true;
    }
}

static bool all_take_part(uint32_t threads) {
    struct meeting meeting = {.expected = threads};
    pool_run(pool, threads, threads, meet, &meeting);
    return meeting.threads == (1u << threads) - 1 && meeting.deaf_threads == meeting.threads - 1;
}

START_TEST(each_task_runs_once) {
    ck_assert(calls_are_exact(1));
}
END_TEST

START_TEST(the_caller_works_and_only_workers_block_signals) {
    ck_assert(all_take_part(2));
    ck_assert(all_take_part(LIMIT));
}
END_TEST

START_TEST(idle_workers_sleep_and_are_woken) {
    ck_assert(all_take_part(LIMIT));
    usleep(50 * 1000);
    uint64_t peak;
    double before, after;
    measure_process(&peak, &before);
    usleep(200 * 1000);
    measure_process(&peak, &after);
    ck_assert_double_lt(after - before, 0.05);
    ck_assert(all_take_part(2));
    ck_assert(all_take_part(LIMIT));
}
END_TEST

static void *call_from_thread(void *seed) {
    return calls_are_exact(*(uint64_t *)seed) ? seed : NULL;
}

START_TEST(several_callers_share_the_pool) {
    uint64_t seeds[] = {2, 3, 4};
    pthread_t callers[3];
    for (int i = 0; i < 3; i++) {
        ck_assert_int_eq(pthread_create(&callers[i], NULL, call_from_thread, &seeds[i]), 0);
    }
    for (int i = 0; i < 3; i++) {
        void *outcome;
        pthread_join(callers[i], &outcome);
        ck_assert_ptr_eq(outcome, &seeds[i]);
    }
}
END_TEST

/* Each has a worker of its own, and all four threads meet. */
static void *meet_from_thread(void *meeting) {
    pool_run(pool, LIMIT, LIMIT / 2, meet, meeting);
    return NULL;
}

START_TEST(two_runners_halve_the_pool) {
    struct meeting meeting = {.expected = LIMIT};
    pool_count_runners(pool, 2);
    pthread_t other;
    ck_assert_int_eq(pthread_create(&other, NULL, meet_from_thread, &meeting), 0);
    while (meeting.arrived < LIMIT / 2) {
        usleep(1000);
    }
    meet_from_thread(&meeting);
    pthread_join(other, NULL);
    ck_assert(!meeting.was_late && meeting.threads == 3);

    pool_count_runners(pool, LIMIT - 2);
    struct tally tally = {0};
    pool_run(pool, LIMIT, MOST_TASKS, count_task, &tally);
    ck_assert_uint_eq(tally.by_thread[0], MOST_TASKS);
}
END_TEST

static void call_from_task(void *tallies, uint32_t index, uint32_t thread) {
    (void)thread;
    pool_run(pool, LIMIT, MOST_TASKS, count_task, (struct tally *)tallies + index);
}

START_TEST(a_task_may_call_the_pool) {
    struct tally tallies[LIMIT] = {0};
    pool_run(pool, LIMIT, LIMIT, call_from_task, tallies);
    for (int i = 0; i < LIMIT; i++) {
        for (int task = 0; task < MOST_TASKS; task++) {
            ck_assert_uint_eq(tallies[i].by_task[task], 1);
        }
    }
}
END_TEST

static bool works_and_ends(void) {
    bool works = all_take_part(LIMIT) && calls_are_exact(5);
    destroy_pool();
    return works;
}

/* Forks while the workers spin, and then while they sleep. */
START_TEST(a_child_of_fork_gets_new_workers) {
    ck_assert(all_take_part(LIMIT));
    usleep(_i * 50 * 1000);
    ck_assert(holds_in_child(works_and_ends));
    ck_assert(all_take_part(LIMIT));
}
END_TEST

struct census {
    struct meeting meeting;
    int cpus[2]; /* that each thread may run on */
};

static void count_cpus(void *argument, uint32_t index, uint32_t thread) {
    struct census *census = argument;
    meet(&census->meeting, index, thread);
    struct cpu_mask mask;
    system_get_cpus(&mask);
    census->cpus[thread] = (int)cpu_mask_count(&mask);
}

/* The CPUs that the worker of a run may use. The caller keeps its own. */
static int worker_cpus(struct pool *own, uint32_t threads, int callers_cpus) {
    struct census census = {.meeting.expected = 2};
    pool_run(own, threads, 2, count_cpus, &census);
    ck_assert_int_eq(census.cpus[0], callers_cpus);
    return census.cpus[1];
}

/* This machine with one of its CPUs listed again, so that two threads never fill it. */
static struct topology larger_machine(void) {
    struct machine_limits limits = machine_limits();
    struct topology topology;
    ck_assert(topology_read(&topology, &limits.usable, "/no/nodes", 1));
    topology.cpus[topology.cpu_count] = topology.cpus[0];
    topology.cpu_count++;
    return topology;
}

START_TEST(workers_are_pinned_only_while_a_run_fills_the_mask) {
    struct topology topology = larger_machine();
    int cpus = (int)topology.cpu_count - 1;
    struct pool *own = pool_create(topology.cpu_count, &topology);
    for (int round = 0; round < 2; round++) {
        ck_assert_int_eq(worker_cpus(own, 2, cpus), cpus);
        ck_assert_int_eq(worker_cpus(own, topology.cpu_count, cpus), 1);
    }
    pool_destroy(own);
    topology_free(&topology);
}
END_TEST

/* The last that the thread may run on. */
static void note_cpu(void *argument, uint32_t index, uint32_t thread) {
    struct census *census = argument;
    meet(&census->meeting, index, thread);
    struct cpu_mask mask;
    system_get_cpus(&mask);
    for (int cpu = 0; cpu < SYSTEM_MOST_CPUS; cpu++) {
        census->cpus[thread] = cpu_mask_has(&mask, cpu) ? cpu : census->cpus[thread];
    }
}

START_TEST(workers_keep_a_mask_that_the_program_sets_later) {
    struct topology topology = larger_machine();
    struct pool *own = pool_create(topology.cpu_count, &topology);
    struct cpu_mask all = machine_limits().usable,
                    first = topology_cpus(&topology, topology.cpu_count, 0);
    ck_assert(system_set_cpus(&first));
    struct census census = {.meeting.expected = 2};
    pool_run(own, topology.cpu_count, 2, note_cpu, &census);
    system_set_cpus(&all);
    ck_assert_int_eq(census.cpus[1], topology.cpus[0].cpu);
    pool_destroy(own);
    topology_free(&topology);
}
END_TEST

static TCase *pool_tests(void) {
    TCase *tests = tcase_create("pool");
    tcase_add_checked_fixture(tests, create_pool, destroy_pool);
    tcase_add_test(tests, each_task_runs_once);
    tcase_add_test(tests, the_caller_works_and_only_workers_block_signals);
    tcase_add_test(tests, idle_workers_sleep_and_are_woken);
    tcase_add_test(tests, several_callers_share_the_pool);
    tcase_add_test(tests, two_runners_halve_the_pool);
    tcase_add_test(tests, a_task_may_call_the_pool);
    add_posix_test(tests, workers_are_pinned_only_while_a_run_fills_the_mask, 1);
    add_posix_test(tests, workers_keep_a_mask_that_the_program_sets_later, 1);
    add_posix_test(tests, a_child_of_fork_gets_new_workers, FORK_VARIANTS);
    return tests;
}

int main(void) {
    return run_suite("pool", (TCase * (*const[])(void)){pool_tests, NULL});
}

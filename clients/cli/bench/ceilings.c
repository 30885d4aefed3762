/* Each ceiling is the best of many short trials, in which all threads work at once. */
#include "ceilings.h"

#include "../cli.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { LINE = 64, MOST_AHEAD = 2048, READ_ROUNDS = 4, ARITHMETIC_ROUNDS = 100 };

/* Either `arithmetic`, or reading `bytes` a thread in several sequential streams. */
typedef struct trial {
    bench_arithmetic *arithmetic;
    char *memory;
    size_t bytes;
    size_t streams; /* 0 writes the memory instead, which puts its pages near the thread */
    size_t ahead;   /* the distance of a software prefetch; 0 for none */
    atomic_uint absent;
} trial;

typedef struct worker {
    pthread_t thread;
    trial *trial;
    size_t index;
    double start, end, work;
} worker;

uint64_t bench_uncached_bytes(void) {
    double cache = (double)system_cache_bytes();
    return (uint64_t)fmin(fmax(12 * cache, 256 << 20), 2048.0 * (1 << 20));
}

/* One load brings in a whole line. */
static double read_lines(const trial *t, const char *memory) {
    size_t length = (t->bytes / t->streams / LINE - 5) * LINE; /* streams in different cache sets */
    size_t ahead = t->ahead;
    const char *end = memory + length * t->streams;
    for (const char *first = memory; first < memory + length; first += LINE) {
        for (const char *line = first; line < end; line += length) {
            if (ahead) {
                __builtin_prefetch(line + ahead);
            }
            (void)*(const volatile char *)line;
        }
    }
    return (double)(end - memory);
}

static void *work(void *argument) {
    worker *w = argument;
    trial *t = w->trial;
    for (t->absent--; t->absent > 0;) {
        sched_yield();
    }
    w->start = cli_seconds();
    if (t->arithmetic) {
        w->work = t->arithmetic();
    } else if (t->streams) {
        w->work = read_lines(t, t->memory + w->index * t->bytes);
    } else {
        memset(t->memory + w->index * t->bytes, 1, t->bytes);
    }
    w->end = cli_seconds();
    return NULL;
}

/* Raises `best` to the trial's work a nanosecond. */
static tenon_status run_trial(trial *t, uint32_t threads, double *best, tenon_error *error) {
    worker *workers = calloc(threads, sizeof *workers);
    if (!workers) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for the benchmark's threads");
    }
    t->absent = threads;
    workers[0].trial = t;
    uint32_t started = 1;
    for (; started < threads; started++) {
        workers[started] = (worker){.trial = t, .index = started};
        if (pthread_create(&workers[started].thread, NULL, work, &workers[started]) != 0) {
            t->absent -= threads - started;
            break;
        }
    }
    work(workers);
    double start = INFINITY, end = 0, total = 0;
    for (worker *w = workers; w < workers + started; w++) {
        if (w > workers) {
            pthread_join(w->thread, NULL);
        }
        start = fmin(start, w->start);
        end = fmax(end, w->end);
        total += w->work;
    }
    free(workers);
    if (started < threads) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "cannot start %u threads", threads);
    }
    *best = fmax(*best, total / (end - start) / 1e9);
    return TENON_OK;
}

static tenon_status measure_reads(uint32_t threads, uint64_t span, double *best,
                                  tenon_error *error) {
    trial t = {.bytes = (span / threads / SYSTEM_HUGE_PAGE + 1) * SYSTEM_HUGE_PAGE};
    size_t bytes = t.bytes * threads + SYSTEM_HUGE_PAGE; /* the last prefetches stay inside */
    t.memory = system_map_pages(bytes);
    if (!t.memory) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory for measuring its bandwidth");
    }
    tenon_status status = run_trial(&t, threads, best, error);
    for (int round = 0; round < READ_ROUNDS; round++) {
        for (t.streams = 1; t.streams <= 8; t.streams *= 2) {
            for (t.ahead = 0; t.ahead <= MOST_AHEAD && !status; t.ahead += MOST_AHEAD / 2) {
                status = run_trial(&t, threads, best, error);
            }
        }
    }
    system_unmap_pages(t.memory, bytes);
    return status;
}

tenon_status bench_measure_ceilings(const char *tier, uint32_t threads, uint64_t span,
                                    bench_ceilings *ceilings, tenon_error *error) {
    const bench_tier *loops = bench_find_tier(tier);
    *ceilings = (bench_ceilings){0};
    tenon_status status = measure_reads(threads, span, &ceilings->read, error);
    for (int round = 0; loops && round < ARITHMETIC_ROUNDS && !status; round++) {
        status = run_trial(&(trial){.arithmetic = loops->f32}, threads, &ceilings->f32, error);
        if (status == TENON_OK) {
            status =
                run_trial(&(trial){.arithmetic = loops->int8}, threads, &ceilings->int8, error);
        }
    }
    return status;
}

#include "pool.h"

#include "common.h"
#include "pages.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

/* Longer than the serial gaps inside a token, and short enough to cost an idle program nothing. */
enum { SPIN_NANOSECONDS = 500 * 1000, PAUSES_PER_ROUND = 64, MOST_CALLS = 32 };

/* Longer than it takes to sample a token. */
enum { RETURN_NANOSECONDS = 5 * 1000 * 1000 };

/* An offer has, from the top, the call's number, the first of its workers, their count and a bit
 * that is clear. */
enum { IS_WORKING = 1, COUNT_SHIFT = 1, FIRST_SHIFT = 14, NUMBER_SHIFT = 27, MOST_WORKERS = 8191 };

/* Workers only read a call's offer, and answer in cache lines of their own. */
struct worker {
    /* For each place, the last offer that it has finished, that the caller has withdrawn, or with
     * IS_WORKING that it has taken. Only in that last state may it read the rest of the call. */
    _Alignas(HOST_ALIGNMENT) _Atomic uint64_t answers[MOST_CALLS];
    struct pool *pool;
    pthread_t handle;
    uint32_t number;
    uint32_t team; /* that it is placed for */
    atomic_bool is_asleep;
};

/* The caller withdraws its offer from a worker that is asleep or descheduled, which so delays
 * nobody. */
struct call {
    _Alignas(HOST_ALIGNMENT) _Atomic uint64_t offer;
    tenon_task *task;
    void *argument;
    uint32_t count;
    uint32_t team;      /* the threads that the caller may use; 0 if it shares the pool */
    bool has_task_each; /* thread i has task i, and no thread touches `next_task` */

    _Alignas(HOST_ALIGNMENT) _Atomic uint64_t next_task;
};

struct pool {
    struct call calls[MOST_CALLS];

    _Alignas(HOST_ALIGNMENT) _Atomic uint32_t taken_calls; /* a bit for each */
    _Atomic int32_t runners;
    _Atomic int32_t crowd; /* the runners before one left, who may soon be back; or 0 */
    _Atomic uint64_t crowd_deadline;
    /* The process whose thread is starting workers, or 0. Another's number is left by fork. */
    _Atomic uint32_t starter;
    _Atomic uint32_t workers_process;
    _Atomic uint32_t worker_count;
    uint32_t thread_limit;
    const struct topology *topology;

    _Alignas(HOST_ALIGNMENT) atomic_bool stopping;
    _Atomic uint32_t used_calls; /* every one that has had workers, so that they watch no others */
    _Atomic uint32_t sleepers;
    pthread_mutex_t sleep_lock;
    pthread_cond_t wake;
    struct worker workers[];
};

static void relax(void) {
#if defined __x86_64__ || defined __i386__
    __builtin_ia32_pause();
#elif defined __aarch64__
    __asm__ volatile("isb");
#endif
}

/* A number that differs from those of the process's ancestors, and takes no system call. */
static uint32_t this_process = 1;

static void count_fork(void) {
    this_process++;
}

static void watch_forks(void) {
    system_after_fork(count_fork);
}

/* The thread that a worker is in a call, or 0 if it is not one of the call's. */
static uint32_t thread_in(uint64_t offer, uint32_t worker) {
    uint32_t place = worker - (uint32_t)(offer >> FIRST_SHIFT & MOST_WORKERS);
    return place < (offer >> COUNT_SHIFT & MOST_WORKERS) ? place + 1 : 0;
}

static void run_tasks(struct call *call, uint32_t thread) {
    if (call->has_task_each) {
        call->task(call->argument, thread, thread);
        return;
    }
    for (uint64_t index; (index = atomic_fetch_add(&call->next_task, 1)) < call->count;) {
        call->task(call->argument, (uint32_t)index, thread);
    }
}

static void join_team(struct worker *worker, uint32_t team) {
    if (worker->team != team) {
        topology_move(worker->pool->topology, worker->number + 1, worker->team, team);
        worker->team = team;
    }
}

/* Whether a call waits for the worker's answer. With `takes_part`, the worker gives it. */
static bool find_offer(struct pool *pool, uint32_t worker, bool takes_part) {
    for (uint32_t left = atomic_load(&pool->used_calls); left; left &= left - 1) {
        struct call *call = &pool->calls[__builtin_ctz(left)];
        _Atomic uint64_t *answer = &pool->workers[worker].answers[__builtin_ctz(left)];
        uint64_t last = atomic_load(answer); /* first, so that the offer is no older */
        uint64_t offer = atomic_load(&call->offer);
        if (offer == last || !thread_in(offer, worker)) {
            continue;
        }
        if (takes_part && atomic_compare_exchange_strong(answer, &last, offer | IS_WORKING)) {
            join_team(&pool->workers[worker], call->team);
            run_tasks(call, thread_in(offer, worker));
            atomic_store(answer, offer);
        }
        return true;
    }
    return false;
}

static bool is_called(struct pool *pool, uint32_t worker) {
    return find_offer(pool, worker, false) || atomic_load(&pool->stopping);
}

/* Whether the latest call in some place counted on it. */
static bool is_wanted(struct pool *pool, uint32_t worker) {
    bool is_counted = false;
    for (uint32_t left = atomic_load(&pool->used_calls); left; left &= left - 1) {
        is_counted |= thread_in(atomic_load(&pool->calls[__builtin_ctz(left)].offer), worker) > 0;
    }
    return is_counted;
}

static void sleep_until_woken(struct pool *pool, uint32_t worker) {
    pthread_mutex_lock(&pool->sleep_lock);
    atomic_store(&pool->workers[worker].is_asleep, true);
    pool->sleepers++;
    if (!is_called(pool, worker)) {
        pthread_cond_wait(&pool->wake, &pool->sleep_lock);
    }
    pool->sleepers--;
    atomic_store(&pool->workers[worker].is_asleep, false);
    pthread_mutex_unlock(&pool->sleep_lock);
}

static void wait_for_call(struct pool *pool, uint32_t worker) {
    uint64_t deadline = 0;
    for (uint32_t spins = 1; !is_called(pool, worker); spins++) {
        if (spins % PAUSES_PER_ROUND != 0) {
            relax();
        } else if (!deadline) {
            deadline = now_nanoseconds() + SPIN_NANOSECONDS;
        } else if (now_nanoseconds() < deadline &&
                   worker + (uint32_t)atomic_load(&pool->runners) < pool->thread_limit) {
            sched_yield(); /* on a busy machine the caller may need this very CPU */
        } else {
            sleep_until_woken(pool, worker);
            /* One that woke too late for a call spins for the next; another goes back to sleep. */
            deadline = is_wanted(pool, worker) ? 0 : 1;
        }
    }
}

static void *work(void *argument) {
    struct worker *worker = argument;
    while (!atomic_load(&worker->pool->stopping)) {
        find_offer(worker->pool, worker->number, true);
        wait_for_call(worker->pool, worker->number);
    }
    return NULL;
}

/* Workers outside the range are not worth a system call. */
static void wake_sleepers(struct pool *pool, uint32_t first, uint32_t end) {
    for (uint32_t i = first; pool->sleepers && i < min_u64(end, pool->worker_count); i++) {
        if (atomic_load(&pool->workers[i].is_asleep)) {
            pthread_mutex_lock(&pool->sleep_lock);
            pthread_cond_broadcast(&pool->wake);
            pthread_mutex_unlock(&pool->sleep_lock);
            return;
        }
    }
}

/* A child of fork has none of the workers, and may have their lock in any state. */
static void adopt(struct pool *pool, uint32_t process) {
    memset(pool->workers, 0, pool->thread_limit * sizeof *pool->workers);
    pool->worker_count = 0;
    pool->sleepers = 0;
    for (int i = 0; i < MOST_CALLS; i++) {
        atomic_store(&pool->calls[i].offer, 0);
    }
    pthread_mutex_init(&pool->sleep_lock, NULL);
    pthread_cond_init(&pool->wake, NULL);
    pool->workers_process = process;
}

/* If the system refuses a thread, the others do its share. */
static void start_workers(struct pool *pool, uint32_t count) {
    while (pool->worker_count < count) {
        struct worker *worker = &pool->workers[pool->worker_count];
        worker->pool = pool;
        worker->number = pool->worker_count;
        if (!system_start_worker(&worker->handle, work, worker)) {
            break;
        }
        pool->worker_count++;
    }
}

/* False if another thread is still making the pool this process's own. */
static bool have_workers(struct pool *pool, uint32_t count) {
    uint32_t process = this_process;
    if ((pool->workers_process != process || pool->worker_count < count) &&
        atomic_exchange(&pool->starter, process) != process) {
        if (pool->workers_process != process) {
            adopt(pool, process);
        }
        start_workers(pool, count);
        atomic_store(&pool->starter, 0);
    }
    return pool->workers_process == process;
}

void pool_count_runners(struct pool *pool, int change) {
    int32_t before = change ? atomic_fetch_add(&pool->runners, change) : 0;
    if (change < 0 && before > 1) {
        pool->crowd_deadline = now_nanoseconds() + RETURN_NANOSECONDS;
        pool->crowd = before;
    }
}

static uint32_t count_runners(struct pool *pool) {
    if (pool->crowd && now_nanoseconds() > pool->crowd_deadline) {
        pool->crowd = 0;
    }
    return (uint32_t)max_u64((uint32_t)pool->runners, (uint32_t)pool->crowd);
}

/* Gives the lowest place that was free, or MOST_CALLS, and sets how many are now taken. */
static uint32_t take_call(struct pool *pool, uint32_t *callers) {
    uint32_t taken = atomic_load(&pool->taken_calls);
    while (~taken &&
           !atomic_compare_exchange_weak(&pool->taken_calls, &taken, taken | (taken + 1))) {
    }
    *callers = (uint32_t)__builtin_popcount(taken) + 1;
    return ~taken ? (uint32_t)__builtin_ctz(~taken) : MOST_CALLS;
}

static void wait_for_answer(const _Atomic uint64_t *answer, uint64_t offer) {
    for (uint32_t spins = 1; atomic_load(answer) != offer; spins++) {
        if (spins % (4 * PAUSES_PER_ROUND) != 0) {
            relax();
        } else {
            sched_yield();
        }
    }
}

static void run_with_workers(struct pool *pool, uint32_t place, uint32_t first, uint32_t helpers,
                             uint32_t count) {
    struct call *call = &pool->calls[place];
    call->count = count;
    call->has_task_each = count == helpers + 1;
    atomic_store_explicit(&call->next_task, 0, memory_order_relaxed);
    if (!(atomic_load(&pool->used_calls) >> place & 1)) {
        atomic_fetch_or(&pool->used_calls, 1u << place);
    }
    uint64_t offer = ((atomic_load(&call->offer) >> NUMBER_SHIFT) + 1) << NUMBER_SHIFT |
                     (uint64_t)first << FIRST_SHIFT | (uint64_t)helpers << COUNT_SHIFT;
    atomic_store(&call->offer, offer);
    wake_sleepers(pool, first, first + helpers);
    run_tasks(call, 0);
    for (uint32_t i = 0; i < helpers; i++) {
        _Atomic uint64_t *answer = &pool->workers[first + i].answers[place];
        uint64_t last = atomic_load(answer);
        if ((last & ~(uint64_t)IS_WORKING) != offer &&
            atomic_compare_exchange_strong(answer, &last, offer) && call->has_task_each) {
            call->task(call->argument, i + 1, 0);
        }
    }
    for (uint32_t i = 0; i < helpers; i++) {
        wait_for_answer(&pool->workers[first + i].answers[place], offer);
    }
}

void pool_run(struct pool *pool, uint32_t threads, uint32_t count, tenon_task *task,
              void *argument) {
    uint32_t callers = 1, first = 0, helpers = 0;
    uint32_t place = threads > 1 && count > 1 ? take_call(pool, &callers) : MOST_CALLS;
    if (place < MOST_CALLS) {
        callers = (uint32_t)max_u64(max_u64(callers, place + 1), count_runners(pool));
        uint32_t spare = pool->thread_limit - (uint32_t)min_u64(pool->thread_limit, callers);
        first = (place * spare + callers - 1) / callers;
        helpers = (uint32_t)min_u64(((place + 1) * spare + callers - 1) / callers - first,
                                    min_u64(threads, count) - 1);
    }
    if (helpers > 0 && have_workers(pool, first + helpers)) {
        pool->calls[place].task = task;
        pool->calls[place].argument = argument;
        pool->calls[place].team = callers == 1 ? (uint32_t)min_u64(threads, pool->thread_limit) : 0;
        run_with_workers(pool, place, first, helpers, count);
    } else {
        for (uint32_t index = 0; index < count; index++) {
            task(argument, index, 0);
        }
    }
    if (place < MOST_CALLS) {
        atomic_fetch_and(&pool->taken_calls, ~(1u << place));
    }
}

static size_t pool_bytes(uint32_t thread_limit) {
    return sizeof(struct pool) + thread_limit * sizeof(struct worker);
}

struct pool *pool_create(uint32_t thread_limit, const struct topology *topology) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    thread_limit = (uint32_t)min_u64(thread_limit, MOST_WORKERS);
    struct pool *pool = pages_allocate(pool_bytes(thread_limit));
    if (pool) {
        pool->thread_limit = thread_limit;
        pool->topology = topology;
    }
    return pool;
}

void pool_destroy(struct pool *pool) {
    if (!pool) {
        return;
    }
    if (pool->workers_process == this_process) {
        atomic_store(&pool->stopping, true);
        wake_sleepers(pool, 0, pool->worker_count);
        for (uint32_t i = 0; i < pool->worker_count; i++) {
            pthread_join(pool->workers[i].handle, NULL);
        }
        pthread_mutex_destroy(&pool->sleep_lock);
        pthread_cond_destroy(&pool->wake);
    }
    pages_release(pool, pool_bytes(pool->thread_limit));
}

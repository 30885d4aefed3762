#include "pool.h"

#include "common.h"
#include "pages.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* Longer than the serial gaps inside a token, and short enough to cost an idle program nothing. */
enum { SPIN_NANOSECONDS = 500 * 1000, PAUSES_PER_ROUND = 64 };

struct worker {
    struct pool *pool;
    pthread_t handle;
    uint32_t thread;
    atomic_bool is_asleep;
};

/* A call is over when its tasks are, so a worker that is asleep or descheduled delays nobody. */
struct pool {
    /* The call's thread count in the high half, and its unclaimed tasks in the low. Claiming a task
     * keeps the call alive, so only then may a worker read the three fields that follow. */
    _Alignas(HOST_ALIGNMENT) _Atomic uint64_t offer;
    tenon_task *task;
    void *argument;
    uint32_t count;

    _Alignas(HOST_ALIGNMENT) _Atomic uint32_t finished;

    /* The process whose thread is using the workers, or 0. Another's number is left by fork. */
    _Alignas(HOST_ALIGNMENT) _Atomic pid_t holder;
    pid_t workers_process;
    uint32_t worker_count;
    uint32_t thread_limit;

    _Alignas(HOST_ALIGNMENT) atomic_bool stopping;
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

static bool is_open_to(uint64_t offer, uint32_t thread) {
    return (uint32_t)offer != 0 && thread < offer >> 32;
}

static void run_tasks(struct pool *pool, uint32_t thread) {
    uint32_t done = 0;
    uint64_t offer = atomic_load(&pool->offer);
    while (is_open_to(offer, thread)) {
        if (atomic_compare_exchange_weak(&pool->offer, &offer, offer - 1)) {
            pool->task(pool->argument, pool->count - (uint32_t)offer, thread);
            done++;
            offer = atomic_load(&pool->offer);
        }
    }
    if (done) {
        atomic_fetch_add(&pool->finished, done);
    }
}

static bool is_called(struct pool *pool, uint32_t thread) {
    return is_open_to(atomic_load(&pool->offer), thread) || atomic_load(&pool->stopping);
}

static void sleep_until_woken(struct pool *pool, uint32_t thread) {
    pthread_mutex_lock(&pool->sleep_lock);
    atomic_store(&pool->workers[thread - 1].is_asleep, true);
    if (!is_called(pool, thread)) {
        pthread_cond_wait(&pool->wake, &pool->sleep_lock);
    }
    atomic_store(&pool->workers[thread - 1].is_asleep, false);
    pthread_mutex_unlock(&pool->sleep_lock);
}

static void wait_for_call(struct pool *pool, uint32_t thread) {
    uint64_t deadline = 0;
    for (uint32_t spins = 1; !is_called(pool, thread); spins++) {
        if (spins % PAUSES_PER_ROUND != 0) {
            relax();
        } else if (!deadline) {
            deadline = now_nanoseconds() + SPIN_NANOSECONDS;
        } else if (now_nanoseconds() < deadline) {
            sched_yield(); /* on a busy machine the caller may need this very CPU */
        } else {
            sleep_until_woken(pool, thread);
            /* One that woke too late for a call spins for the next; one that is not wanted at
             * this thread count goes back to sleep. */
            if (thread < atomic_load(&pool->offer) >> 32) {
                deadline = 0;
            }
        }
    }
}

static void *work(void *argument) {
    struct worker *worker = argument;
    while (!atomic_load(&worker->pool->stopping)) {
        run_tasks(worker->pool, worker->thread);
        wait_for_call(worker->pool, worker->thread);
    }
    return NULL;
}

/* Workers past the first `count` are not worth a system call. */
static void wake_sleepers(struct pool *pool, uint32_t count) {
    for (uint32_t i = 0; i < min_u64(count, pool->worker_count); i++) {
        if (atomic_load(&pool->workers[i].is_asleep)) {
            pthread_mutex_lock(&pool->sleep_lock);
            pthread_cond_broadcast(&pool->wake);
            pthread_mutex_unlock(&pool->sleep_lock);
            return;
        }
    }
}

/* A child of fork has none of the workers, and may have their lock in any state. */
static void adopt(struct pool *pool, pid_t process) {
    pool->workers_process = process;
    pool->worker_count = 0;
    atomic_store(&pool->offer, 0);
    pthread_mutex_init(&pool->sleep_lock, NULL);
    pthread_cond_init(&pool->wake, NULL);
}

/* If the system refuses a thread, the others do its share. */
static void start_workers(struct pool *pool, uint32_t count) {
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV); /* a fault must still reach the program's handler */
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    while (pool->worker_count < count) {
        struct worker *worker = &pool->workers[pool->worker_count];
        *worker = (struct worker){.pool = pool, .thread = pool->worker_count + 1};
        if (pthread_create(&worker->handle, NULL, work, worker) != 0) {
            break;
        }
        pool->worker_count++;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static bool take_workers(struct pool *pool, uint32_t count) {
    pid_t process = getpid();
    if (atomic_exchange(&pool->holder, process) == process) {
        return false;
    }
    if (pool->workers_process != process) {
        adopt(pool, process);
    }
    if (pool->worker_count < count) {
        start_workers(pool, count);
    }
    return true;
}

void pool_run(struct pool *pool, uint32_t threads, uint32_t count, tenon_task *task,
              void *argument) {
    threads = (uint32_t)min_u64(threads, pool->thread_limit);
    if (threads < 2 || count < 2 || !take_workers(pool, threads - 1)) {
        for (uint32_t index = 0; index < count; index++) {
            task(argument, index, 0);
        }
        return;
    }
    pool->task = task;
    pool->argument = argument;
    pool->count = count;
    atomic_store(&pool->finished, 0);
    atomic_store(&pool->offer, (uint64_t)threads << 32 | count);
    wake_sleepers(pool, threads - 1);
    run_tasks(pool, 0);
    for (uint32_t spins = 1; atomic_load(&pool->finished) != count; spins++) {
        if (spins % (4 * PAUSES_PER_ROUND) != 0) {
            relax();
        } else {
            sched_yield();
        }
    }
    atomic_store(&pool->holder, 0);
}

static size_t pool_bytes(uint32_t thread_limit) {
    return sizeof(struct pool) + thread_limit * sizeof(struct worker);
}

struct pool *pool_create(uint32_t thread_limit) {
    struct pool *pool = pages_allocate(pool_bytes(thread_limit));
    if (pool) {
        pool->thread_limit = thread_limit;
    }
    return pool;
}

void pool_destroy(struct pool *pool) {
    if (!pool) {
        return;
    }
    if (pool->workers_process == getpid()) {
        atomic_store(&pool->stopping, true);
        wake_sleepers(pool, pool->worker_count);
        for (uint32_t i = 0; i < pool->worker_count; i++) {
            pthread_join(pool->workers[i].handle, NULL);
        }
        pthread_mutex_destroy(&pool->sleep_lock);
        pthread_cond_destroy(&pool->wake);
    }
    pages_release(pool, pool_bytes(pool->thread_limit));
}

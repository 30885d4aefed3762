#include "allocator.h"

#include "faults.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* AddressSanitizer calls these while it starts, before instrumented code can run. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))
#define INTERPOSED __attribute__((visibility("default"))) UNCHECKED

/* The definitions that this file's hide. */
static struct {
    __typeof__(malloc) *malloc;
    __typeof__(calloc) *calloc;
    __typeof__(realloc) *realloc;
    __typeof__(posix_memalign) *posix_memalign;
    __typeof__(free) *free;
    __typeof__(mmap) *mmap;
    __typeof__(munmap) *munmap;
    __typeof__(pthread_create) *pthread_create;
} next;

/* All at the first call, before there is a second thread, or a message for dlsym to free. */
UNCHECKED static void find_next(void) {
    if (!next.free) {
        *(void **)&next.malloc = dlsym(RTLD_NEXT, "malloc");
        *(void **)&next.calloc = dlsym(RTLD_NEXT, "calloc");
        *(void **)&next.realloc = dlsym(RTLD_NEXT, "realloc");
        *(void **)&next.posix_memalign = dlsym(RTLD_NEXT, "posix_memalign");
        *(void **)&next.mmap = dlsym(RTLD_NEXT, sizeof(off_t) > sizeof(long) ? "mmap64" : "mmap");
        *(void **)&next.munmap = dlsym(RTLD_NEXT, "munmap");
        *(void **)&next.pthread_create = dlsym(RTLD_NEXT, "pthread_create");
        *(void **)&next.free = dlsym(RTLD_NEXT, "free");
    }
}

enum { MOST_BLOCKS = 1 << 16 };

static atomic_bool is_watching;
static atomic_flag is_busy = ATOMIC_FLAG_INIT; /* guards the rest */
static struct holdings held;
static struct block {
    const void *address;
    size_t bytes;
} blocks[MOST_BLOCKS];

static void lock(void) {
    while (atomic_flag_test_and_set(&is_busy)) {
        sched_yield();
    }
}

static void unlock(void) {
    atomic_flag_clear(&is_busy);
}

void allocator_watch(void) {
    lock();
    held = (struct holdings){0};
    unlock();
    is_watching = true;
}

struct holdings allocator_holdings(void) {
    lock();
    struct holdings now = held;
    unlock();
    return now;
}

UNCHECKED static bool is_refused(void) {
    if (is_watching && fault_at(ALLOCATIONS)) {
        errno = ENOMEM;
        return true;
    }
    return false;
}

UNCHECKED static void *remember(void *address, size_t bytes) {
    if (is_watching && address) {
        lock();
        if (held.blocks == MOST_BLOCKS) {
            abort();
        }
        blocks[held.blocks++] = (struct block){address, bytes};
        held.heap_bytes += (int64_t)bytes;
        unlock();
    }
    return address;
}

UNCHECKED static void forget(const void *address) {
    if (is_watching && address) {
        lock();
        for (int64_t i = held.blocks; i-- > 0;) {
            if (blocks[i].address == address) {
                held.heap_bytes -= (int64_t)blocks[i].bytes;
                blocks[i] = blocks[--held.blocks];
                break;
            }
        }
        unlock();
    }
}

UNCHECKED static void count_pages(size_t bytes, int sign) {
    if (is_watching) {
        int64_t page = sysconf(_SC_PAGESIZE);
        lock();
        held.mapped_bytes += sign * (((int64_t)bytes + page - 1) / page * page);
        unlock();
    }
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

INTERPOSED void *malloc(size_t bytes) {
    find_next();
    return is_refused() ? NULL : remember(next.malloc(bytes), bytes);
}

INTERPOSED void *calloc(size_t count, size_t size) {
    find_next();
    return is_refused() ? NULL : remember(next.calloc(count, size), count * size);
}

INTERPOSED void *realloc(void *old, size_t bytes) {
    find_next();
    if (is_refused()) {
        return NULL;
    }
    forget(old);
    return remember(next.realloc(old, bytes), bytes);
}

INTERPOSED int posix_memalign(void **memory, size_t alignment, size_t bytes) {
    find_next();
    int failure = is_refused() ? ENOMEM : next.posix_memalign(memory, alignment, bytes);
    remember(failure ? NULL : *memory, bytes);
    return failure;
}

INTERPOSED void free(void *memory) {
    find_next();
    forget(memory);
    next.free(memory);
}

INTERPOSED void *mmap(void *address, size_t bytes, int protection, int flags, int descriptor,
                      off_t offset) {
    find_next();
    void *mapped = is_refused() ? MAP_FAILED
                                : next.mmap(address, bytes, protection, flags, descriptor, offset);
    count_pages(bytes, mapped != MAP_FAILED);
    return mapped;
}

INTERPOSED int munmap(void *address, size_t bytes) {
    find_next();
    count_pages(bytes, -1);
    return next.munmap(address, bytes);
}

INTERPOSED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*start)(void *), void *argument) {
    find_next();
    return is_refused() ? EAGAIN : next.pthread_create(thread, attributes, start, argument);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

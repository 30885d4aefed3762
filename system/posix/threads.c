#include "system/system.h"

#include <locale.h>
#include <signal.h>
#include <unistd.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#ifdef __linux__
#include <sched.h>
#include <sys/syscall.h>

bool system_get_cpus(struct cpu_mask *mask) {
    *mask = (struct cpu_mask){0};
    return sched_getaffinity(0, sizeof *mask, (cpu_set_t *)mask->words) == 0;
}

bool system_set_cpus(const struct cpu_mask *mask) {
    return sched_setaffinity(0, sizeof *mask, (const cpu_set_t *)mask->words) == 0;
}

void system_prefer_node(void *memory, size_t bytes, uint32_t node) {
    /* As in <linux/mempolicy.h>, which not every C library's headers come with. */
    enum { POLICY_DEFAULT = 0, POLICY_PREFERRED = 1 };
    int policy;
    unsigned long nodes[SYSTEM_MOST_NODES / SYSTEM_WORD_BITS] = {0};
    nodes[node / SYSTEM_WORD_BITS] = 1UL << node % SYSTEM_WORD_BITS;
    if (syscall(SYS_get_mempolicy, &policy, NULL, 0UL, NULL, 0UL) == 0 &&
        policy == POLICY_DEFAULT) {
        syscall(SYS_mbind, memory, bytes, POLICY_PREFERRED, nodes, SYSTEM_MOST_NODES + 1UL, 0U);
    }
}
#else
#include "system/unpinned.inc"
#endif

uint32_t system_cpu_count(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (uint32_t)count : 1;
}

uint64_t system_cache_bytes(void) {
#ifdef _SC_LEVEL3_CACHE_SIZE
    long bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
    return bytes > 0 ? (uint64_t)bytes : 0;
#else
    return 0;
#endif
}

bool system_start_worker(pthread_t *thread, void *(*work)(void *), void *argument) {
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV); /* a fault must still reach the program's handler */
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    bool is_started = pthread_create(thread, NULL, work, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return is_started;
}

void system_after_fork(void (*in_child)(void)) {
    pthread_atfork(NULL, NULL, in_child);
}

bool system_in_c_locale(void (*function)(void *), void *argument) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (plain) {
        locale_t previous = uselocale(plain);
        function(argument);
        uselocale(previous);
        freelocale(plain);
    }
    return plain;
}

#include "system/program.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

/* A closed standard descriptor gets one that fails as it would. Otherwise the next file to be
 * opened would receive what was meant for it. */
void system_start_program(int *count, char ***arguments) {
    (void)count, (void)arguments;
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) < 0) {
            open("/dev/null", (descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
        }
    }
    signal(SIGXFSZ, SIG_IGN);
}

bool system_random_bytes(void *to, size_t bytes) {
    return getentropy(to, bytes) == 0;
}

static atomic_bool *loss_flag;
static size_t page_bytes;

static void supply_zeros(int number, siginfo_t *fault, void *context) {
    (void)context;
    char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % page_bytes;
    *loss_flag = true;
    if (fault->si_code != BUS_ADRERR ||
        mmap(page, page_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            MAP_FAILED) {
        system_end_by_signal(number);
    }
}

void system_guard_mappings(atomic_bool *has_lost_pages) {
    loss_flag = has_lost_pages;
    page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = supply_zeros, .sa_flags = SA_SIGINFO},
              NULL);
}

void system_forgo_core_dumps(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

void system_spoil_freed_memory(bool spoils) {
#ifdef M_PERTURB
    mallopt(M_PERTURB, spoils ? 0x7f : 0);
#else
    (void)spoils;
#endif
}

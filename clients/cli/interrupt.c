/* Lets a command finish tidily before a signal ends the process. */
#include "cli.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_int pending;
static atomic_bool has_lost_input;
static const char *input_name;
static uintptr_t page_bytes;

/* It stays installed: `timeout` and a closing terminal both send their signal twice. */
static void remember(int number) {
    atomic_compare_exchange_strong(&pending, &(int){0}, number);
}

static const int deferred[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

/* A signal that the parent had ignored stays so. */
static void handle(size_t count, void (*handler)(int)) {
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < count; i++) {
        struct sigaction before;
        if (sigaction(deferred[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
            sigaction(deferred[i], &action, NULL);
        }
    }
}

void cli_defer_interrupts(void) {
    handle(CLI_COUNT(deferred), remember);
}

void cli_stop_deferring(void) {
    handle(CLI_COUNT(deferred), SIG_DFL);
    cli_deliver_interrupt();
}

void cli_catch_interrupt(void) {
    handle(1, remember);
}

bool cli_forgive_interrupt(void) {
    handle(1, SIG_DFL);
    return atomic_exchange(&pending, 0) != 0;
}

static void supply_zeros(int number, siginfo_t *fault, void *context) {
    (void)context;
    char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % page_bytes;
    has_lost_input = true;
    if (fault->si_code != BUS_ADRERR ||
        mmap(page, page_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            MAP_FAILED) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void cli_guard_input(const char *name) {
    input_name = name;
    page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = supply_zeros, .sa_flags = SA_SIGINFO},
              NULL);
}

tenon_status cli_check_input(tenon_error *error) {
    return has_lost_input
               ? TENON_FAIL(error, TENON_IO_FAILED,
                            "%s was cut short, or became unreadable, while it was being read",
                            input_name)
               : TENON_OK;
}

int32_t cli_interrupted(void *user) {
    (void)user;
    return pending || has_lost_input;
}

void cli_deliver_interrupt(void) {
    if (pending) {
        fflush(stdout);
        signal(pending, SIG_DFL);
        raise(pending);
    }
}

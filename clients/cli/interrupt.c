/* Lets a command finish tidily before a signal ends the process. */
#include "cli.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_int pending;

/* It stays installed: `timeout` and a closing terminal both send their signal twice. */
static void remember(int number) {
    atomic_compare_exchange_strong(&pending, &(int){0}, number);
}

void cli_defer_interrupts(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    const struct sigaction action = {.sa_handler = remember, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < CLI_COUNT(numbers); i++) {
        struct sigaction before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
            sigaction(numbers[i], &action, NULL);
        }
    }
}

int32_t cli_interrupted(void *user) {
    (void)user;
    return pending;
}

void cli_deliver_interrupt(void) {
    if (pending) {
        fflush(stdout);
        signal(pending, SIG_DFL);
        raise(pending);
    }
}

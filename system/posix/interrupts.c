#include "system/program.h"

#include "system/idioms.h"

#include <signal.h>

void system_handle_interrupts(bool of_every_kind, void (*handler)(int)) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < (of_every_kind ? COUNT(numbers) : 1); i++) {
        struct sigaction before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
            sigaction(numbers[i], &action, NULL);
        }
    }
}

void system_end_by_signal(int number) {
    signal(number, SIG_DFL);
    raise(number);
}

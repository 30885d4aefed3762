/* Lets a command finish tidily before a signal ends the process. */
#include "cli.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_int pending;
static atomic_bool has_lost_input;
static const char *input_name;

/* It stays installed: `timeout` and a closing terminal both send their signal twice. */
static void remember(int number) {
    atomic_compare_exchange_strong(&pending, &(int){0}, number);
}

void cli_defer_interrupts(void) {
    system_handle_interrupts(true, remember);
}

void cli_stop_deferring(void) {
    system_handle_interrupts(true, SIG_DFL);
    cli_deliver_interrupt();
}

void cli_catch_interrupt(void) {
    system_handle_interrupts(false, remember);
}

bool cli_forgive_interrupt(void) {
    system_handle_interrupts(false, SIG_DFL);
    return atomic_exchange(&pending, 0) != 0;
}

void cli_guard_input(const char *name) {
    input_name = name;
    system_guard_mappings(&has_lost_input);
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
        system_end_by_signal(pending);
    }
}

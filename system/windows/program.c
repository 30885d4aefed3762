#include "system/program.h"

#include "wide.h"

#include <ntsecapi.h>
#include <shellapi.h>
#include <signal.h>

static UINT usual_page;
static DWORD usual_mode;
static void (*_Atomic interrupt_handler)(int);

static void restore_console(void) {
    fflush(stdout);
    SetConsoleOutputCP(usual_page);
    SetConsoleMode(handle_of(STDERR_FILENO), usual_mode);
}

/* Not signal, which would take the handler away each time. */
static BOOL WINAPI on_console_event(DWORD event) {
    void (*handler)(int) = interrupt_handler;
    if (handler == SIG_DFL || (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)) {
        restore_console();
        return FALSE;
    }
    handler(SIGINT);
    return TRUE;
}

static void prepare_console(void) {
    usual_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    if (GetConsoleMode(handle_of(STDERR_FILENO), &usual_mode)) { /* for the progress line */
        SetConsoleMode(handle_of(STDERR_FILENO), usual_mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
    atexit(restore_console);
    SetConsoleCtrlHandler(on_console_event, TRUE);
}

void system_start_program(int *count, char ***arguments) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        _setmode(descriptor, O_BINARY);
    }
    prepare_console();
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), count);
    *arguments = wide ? calloc(*count + 1, sizeof **arguments) : NULL;
    bool is_whole = *arguments;
    for (int i = 0; is_whole && i < *count; i++) {
        is_whole = ((*arguments)[i] = narrow_copy(wide[i]));
    }
    if (!is_whole) {
        fputs("out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    LocalFree((void *)wide);
}

bool system_random_bytes(void *to, size_t bytes) {
    errno = EIO;
    return RtlGenRandom(to, (ULONG)bytes);
}

void system_handle_interrupts(bool of_every_kind, void (*handler)(int)) {
    (void)of_every_kind;
    interrupt_handler = handler;
}

void system_end_by_signal(int number) {
    (void)number;
    restore_console();
    ExitProcess(CONTROL_C_EXIT);
}

/* Windows does not let a mapped file be cut short. */
void system_guard_mappings(atomic_bool *has_lost_pages) {
    (void)has_lost_pages;
}

/* A child ends at once when it crashes. */
void system_forgo_core_dumps(void) {
}

void system_spoil_freed_memory(bool spoils) {
    (void)spoils;
}

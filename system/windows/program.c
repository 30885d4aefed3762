#include "system/program.h"

#include "wide.h"

#include <ntsecapi.h>
#include <shellapi.h>
#include <signal.h>

static UINT input_page, output_page;

static void restore_console(void) {
    fflush(NULL);
    SetConsoleCP(input_page);
    SetConsoleOutputCP(output_page);
}

static void prepare_console(void) {
    input_page = GetConsoleCP();
    output_page = GetConsoleOutputCP();
    if (SetConsoleCP(CP_UTF8) && SetConsoleOutputCP(CP_UTF8)) {
        atexit(restore_console);
    }
    DWORD mode; /* for the progress line */
    if (GetConsoleMode(handle_of(STDERR_FILENO), &mode)) {
        SetConsoleMode(handle_of(STDERR_FILENO), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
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

static void (*_Atomic interrupt_handler)(int);

/* Not signal, which would take the handler away each time. */
static BOOL WINAPI on_console_event(DWORD event) {
    void (*handler)(int) = interrupt_handler;
    if (handler == SIG_DFL || (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)) {
        return FALSE;
    }
    handler(SIGINT);
    return TRUE;
}

void system_handle_interrupts(bool of_every_kind, void (*handler)(int)) {
    (void)of_every_kind;
    static bool is_installed;
    interrupt_handler = handler;
    is_installed = is_installed || SetConsoleCtrlHandler(on_console_event, TRUE);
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

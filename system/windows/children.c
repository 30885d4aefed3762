/* A child is this program again, with the same arguments. It reads its order from its standard
 * input and answers on its standard output, which it first moves out of a driver's way. */
#include "system/program.h"

#include "wide.h"

#define MARK "TENON_CHECK_CHILD"

enum { PIPE_BYTES = 1 << 20, ABORTED = 3 };

/* Its processes end when this one's handle closes. */
static HANDLE job_for_children(void) {
    static HANDLE job;
    if (!job && (job = CreateJobObjectW(NULL, NULL))) {
        JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                           JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
        SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    }
    return job;
}

static HANDLE inherited(int descriptor) {
    SetHandleInformation(handle_of(descriptor), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    return handle_of(descriptor);
}

static HANDLE start_again(int input, int output) {
    wchar_t program[PATH_MAX];
    STARTUPINFOW start = {.cb = sizeof start,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = inherited(input),
                          .hStdOutput = inherited(output),
                          .hStdError = inherited(STDERR_FILENO)};
    PROCESS_INFORMATION started = {0};
    GetModuleFileNameW(NULL, program, PATH_MAX);
    setenv(MARK, "1", 1);
    if (CreateProcessW(program, GetCommandLineW(), NULL, NULL, TRUE, 0, NULL, NULL, &start,
                       &started)) {
        AssignProcessToJobObject(job_for_children(), started.hProcess);
        CloseHandle(started.hThread);
    } else {
        fail_from_windows();
    }
    unsetenv(MARK);
    return started.hProcess;
}

bool system_child_start(system_child *child, system_child_function *function, const void *context,
                        const void *order, size_t order_bytes) {
    (void)function, (void)context;
    int orders[2], answers[2];
    if (_pipe(orders, PIPE_BYTES, O_BINARY | O_NOINHERIT) != 0) {
        return false;
    }
    HANDLE process = NULL;
    if (write(orders[1], order, (unsigned)order_bytes) == (int)order_bytes &&
        _pipe(answers, PIPE_BYTES, O_BINARY | O_NOINHERIT) == 0) {
        process = start_again(orders[0], answers[1]);
        *child = (system_child){(intptr_t)process, answers[0]};
        close(answers[1]);
        if (!process) {
            close(answers[0]);
        }
    }
    close(orders[0]);
    close(orders[1]);
    return process;
}

static LONG WINAPI end_at_once(EXCEPTION_POINTERS *fault) {
    TerminateProcess(GetCurrentProcess(), fault->ExceptionRecord->ExceptionCode);
    return EXCEPTION_EXECUTE_HANDLER;
}

void system_child_resume(system_child_function *function, const void *context, void *order,
                         size_t order_bytes) {
    if (!getenv(MARK)) {
        return;
    }
    unsetenv(MARK);
    SetUnhandledExceptionFilter(end_at_once);
    int answers = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (read(STDIN_FILENO, order, (unsigned)order_bytes) != (int)order_bytes) {
        exit(EXIT_FAILURE);
    }
    function(context, order, answers);
    exit(EXIT_SUCCESS);
}

/* An anonymous pipe cannot be waited for. */
enum system_answer system_child_read(system_child *child, void *to, size_t bytes, int seconds) {
    const ULONGLONG deadline = GetTickCount64() + 1000ULL * seconds;
    DWORD waiting = 0;
    while (PeekNamedPipe(handle_of(child->pipe), NULL, 0, NULL, &waiting, NULL)) {
        if (waiting >= bytes) {
            return read(child->pipe, to, (unsigned)bytes) == (int)bytes ? SYSTEM_ANSWERED
                                                                        : SYSTEM_ENDED;
        }
        if (GetTickCount64() > deadline) {
            return SYSTEM_SILENT;
        }
        Sleep(1);
    }
    return SYSTEM_ENDED;
}

int system_child_end(system_child *child, bool kills, const char **crash) {
    HANDLE process = (HANDLE)child->process; /* NOLINT(performance-no-int-to-ptr) */
    DWORD status = 0;
    if (kills) {
        TerminateProcess(process, EXIT_FAILURE);
    }
    WaitForSingleObject(process, INFINITE);
    GetExitCodeProcess(process, &status);
    CloseHandle(process);
    close(child->pipe);
    child->process = 0;
    *crash = status == (DWORD)EXCEPTION_ACCESS_VIOLATION      ? "Access violation"
             : status == (DWORD)EXCEPTION_ILLEGAL_INSTRUCTION ? "Illegal instruction"
             : status == ABORTED                              ? "Aborted"
             : status > INT_MAX                               ? "Unhandled exception"
                                                              : NULL;
    return *crash ? -1 : (int)status;
}

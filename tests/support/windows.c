#include "posix.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <psapi.h>

void add_posix_test(TCase *tests, const TTest *test, int count) {
    (void)tests, (void)count;
    printf("skipped on Windows: %s\n", test->name);
}

bool holds_in_child(bool (*function)(void)) {
    (void)function;
    abort();
}

void make_pipe(const char *path) {
    (void)path;
    abort();
}

void limit_file_size(size_t bytes) {
    (void)bytes;
    abort();
}

static DWORD first_thread;

__attribute__((constructor)) static void note_first_thread(void) {
    first_thread = GetCurrentThreadId();
}

bool is_worker_thread(void) {
    return GetCurrentThreadId() != first_thread;
}

static double seconds_of(FILETIME time) {
    return ((double)time.dwHighDateTime * 0x1p32 + time.dwLowDateTime) * 1e-7;
}

void measure_process(uint64_t *peak_bytes, double *cpu_seconds) {
    PROCESS_MEMORY_COUNTERS memory;
    FILETIME start, end, system, user;
    ck_assert(K32GetProcessMemoryInfo(GetCurrentProcess(), &memory, sizeof memory) &&
              GetProcessTimes(GetCurrentProcess(), &start, &end, &system, &user));
    *peak_bytes = memory.PeakWorkingSetSize;
    *cpu_seconds = seconds_of(system) + seconds_of(user);
}

#include "wide.h"

#include <locale.h>

#include "system/unpinned.inc"

/* Before Windows 11, a process's threads stay in one group of up to 64. */
uint32_t system_cpu_count(void) {
    DWORD_PTR own, all;
    bool is_known = GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own;
    DWORD count = is_known ? (DWORD)__builtin_popcountll(own) : GetActiveProcessorCount(0);
    return count > 0 ? count : 1;
}

uint64_t system_cache_bytes(void) {
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION parts[512];
    DWORD bytes = sizeof parts;
    uint64_t largest = 0;
    bytes = GetLogicalProcessorInformation(parts, &bytes) ? bytes : 0;
    for (size_t i = 0; i < bytes / sizeof *parts; i++) {
        if (parts[i].Relationship == RelationCache && parts[i].Cache.Size > largest) {
            largest = parts[i].Cache.Size;
        }
    }
    return largest;
}

bool system_start_worker(pthread_t *thread, void *(*work)(void *), void *argument) {
    return pthread_create(thread, NULL, work, argument) == 0;
}

void system_after_fork(void (*in_child)(void)) {
    (void)in_child;
}

/* msvcrt.dll has one locale for all threads, so it is changed only if the program has done so. */
bool system_in_c_locale(void (*function)(void *), void *argument) {
    if (strcmp(setlocale(LC_ALL, NULL), "C") == 0) {
        function(argument);
        return true;
    }
    char *previous = strdup(setlocale(LC_ALL, NULL));
    if (!previous) {
        return false;
    }
    int sharing = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    setlocale(LC_ALL, "C");
    function(argument);
    setlocale(LC_ALL, previous);
    _configthreadlocale(sharing);
    free(previous);
    return true;
}

#include "wide.h"

#include <locale.h>

#include "system/unpinned.inc"

/* A mask covers one group of 64, and is whole unless the user has narrowed it. */
uint32_t system_cpu_count(void) {
    DWORD_PTR own, all;
    if (GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own && own != all) {
        return (uint32_t)__builtin_popcountll(own);
    }
    DWORD count = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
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
    if (*localeconv()->decimal_point == '.') {
        function(argument);
        return true;
    }
    char *previous = strdup(setlocale(LC_NUMERIC, NULL));
    if (!previous) {
        return false;
    }
    int sharing = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    setlocale(LC_NUMERIC, "C");
    function(argument);
    setlocale(LC_NUMERIC, previous);
    _configthreadlocale(sharing);
    free(previous);
    return true;
}

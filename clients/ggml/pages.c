#include "pages.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Lines are in order, and start "START-END rwxs". */
bool pages_can_be_dropped(const void *memory, uint64_t bytes) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) {
        return false;
    }
    uint64_t next = (uintptr_t)memory, last = next + bytes;
    char *line = NULL, *rest;
    size_t room = 0;
    while (next < last && getline(&line, &room, maps) > 0) {
        uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if (start <= next && next < end && rest[4] == 's') {
            next = end;
        }
    }
    free(line);
    fclose(maps);
    return next >= last;
}

/* A refusal, as for locked pages, only leaves them resident. */
void pages_drop(void *user, const void *memory, uint64_t bytes) {
    (void)user;
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)memory % page;
    if (bytes > skipped) {
        madvise((char *)memory + skipped, (bytes - skipped) / page * page, MADV_DONTNEED);
    }
}

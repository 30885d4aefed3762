#include "pages.h"

#include "common.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Starts the block on a huge page, since streaming weights is otherwise bound by TLB misses. It
 * ends on a small page, so no memory is wasted. */
static void *map_aligned(size_t bytes) {
    size_t length = round_up(bytes, (uint64_t)sysconf(_SC_PAGESIZE));
    char *mapped =
        mmap(NULL, length + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        return NULL;
    }
    size_t lead = -(uintptr_t)mapped % HUGE_PAGE;
    if (lead) {
        munmap(mapped, lead);
    }
    munmap(mapped + lead + length, HUGE_PAGE - lead);
#ifdef MADV_HUGEPAGE
    madvise(mapped + lead, length, MADV_HUGEPAGE);
#endif
    return mapped + lead;
}

void *pages_allocate(uint64_t bytes) {
    if (bytes >= MAPPED_FROM) {
        return bytes < SIZE_MAX / 2 ? map_aligned(bytes) : NULL;
    }
    void *memory;
    if (posix_memalign(&memory, HOST_ALIGNMENT, max_u64(bytes, 1)) != 0) {
        return NULL;
    }
    return memset(memory, 0, bytes);
}

void pages_keep_small(void *memory, uint64_t bytes) {
#ifdef MADV_NOHUGEPAGE
    if (bytes >= MAPPED_FROM) {
        madvise(memory, bytes, MADV_NOHUGEPAGE);
    }
#endif
}

void pages_release(void *memory, uint64_t bytes) {
    if (memory && bytes >= MAPPED_FROM) {
        munmap(memory, bytes);
    } else {
        free(memory);
    }
}

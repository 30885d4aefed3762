#include "system/system.h"

#include <sys/mman.h>
#include <unistd.h>

size_t system_page_bytes(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

uint64_t system_memory_bytes(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * system_page_bytes();
}

/* Starts the block on a huge page, since streaming weights is otherwise bound by TLB misses. It
 * ends on a small page, so no memory is wasted. */
void *system_map_pages(size_t bytes) {
    size_t page = system_page_bytes(), length = (bytes + page - 1) & ~(page - 1);
    char *mapped = mmap(NULL, length + SYSTEM_HUGE_PAGE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        return NULL;
    }
    size_t lead = -(uintptr_t)mapped % SYSTEM_HUGE_PAGE;
    if (lead) {
        munmap(mapped, lead);
    }
    munmap(mapped + lead + length, SYSTEM_HUGE_PAGE - lead);
#ifdef MADV_HUGEPAGE
    madvise(mapped + lead, length, MADV_HUGEPAGE);
#endif
    return mapped + lead;
}

void system_keep_pages_small(void *memory, size_t bytes) {
#ifdef MADV_NOHUGEPAGE
    madvise(memory, bytes, MADV_NOHUGEPAGE);
#else
    (void)memory, (void)bytes;
#endif
}

void system_unmap_pages(void *memory, size_t bytes) {
    munmap(memory, bytes);
}

const void *system_map_file(int descriptor, size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ, MAP_SHARED, descriptor, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void system_drop_file_pages(const void *memory, size_t bytes) {
    madvise((void *)memory, bytes, MADV_DONTNEED);
}

void system_unmap_file(const void *memory, size_t bytes) {
    munmap((void *)memory, bytes);
}

void *system_allocate_aligned(size_t alignment, size_t bytes) {
    void *memory;
    return posix_memalign(&memory, alignment, bytes) == 0 ? memory : NULL;
}

void system_free_aligned(void *memory) {
    free(memory);
}

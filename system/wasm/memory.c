/* A module's memory is one heap, with no pages to map. */
#include "system/system.h"

#include <unistd.h>

size_t system_page_bytes(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

uint64_t system_memory_bytes(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * system_page_bytes();
}

void *system_map_pages(size_t bytes) {
    void *memory = system_allocate_aligned(system_page_bytes(), bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void system_keep_pages_small(void *memory, size_t bytes) {
    (void)memory, (void)bytes;
}

void system_unmap_pages(void *memory, size_t bytes) {
    (void)bytes;
    free(memory);
}

/* Not every file system of Emscripten has mmap. A read goes through a copy, so it is kept short. */
const void *system_map_file(int descriptor, size_t bytes) {
    enum { MOST_BYTES = 16 << 20 };
    char *memory = system_allocate_aligned(system_page_bytes(), bytes);
    errno = memory ? errno : ENOMEM;
    for (size_t done = 0; memory && done < bytes;) {
        ssize_t got = pread(descriptor, memory + done,
                            bytes - done < MOST_BYTES ? bytes - done : MOST_BYTES, (off_t)done);
        if (got <= 0) {
            errno = got ? errno : EIO;
            free(memory);
            return NULL;
        }
        done += (size_t)got;
    }
    return memory;
}

void system_drop_file_pages(const void *memory, size_t bytes) {
    (void)memory, (void)bytes;
}

void system_unmap_file(const void *memory, size_t bytes) {
    (void)bytes;
    free((void *)memory);
}

void *system_allocate_aligned(size_t alignment, size_t bytes) {
    void *memory;
    return posix_memalign(&memory, alignment, bytes) == 0 ? memory : NULL;
}

void system_free_aligned(void *memory) {
    free(memory);
}

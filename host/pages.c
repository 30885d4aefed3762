#include "pages.h"

#include "common.h"

void *pages_allocate(uint64_t bytes) {
    if (bytes >= MAPPED_FROM) {
        return bytes < SIZE_MAX / 2 ? system_map_pages(bytes) : NULL;
    }
    void *memory = system_allocate_aligned(HOST_ALIGNMENT, max_u64(bytes, 1));
    return memory ? memset(memory, 0, bytes) : NULL;
}

void pages_keep_small(void *memory, uint64_t bytes) {
    if (bytes >= MAPPED_FROM) {
        system_keep_pages_small(memory, bytes);
    }
}

void pages_release(void *memory, uint64_t bytes) {
    if (memory && bytes >= MAPPED_FROM) {
        system_unmap_pages(memory, bytes);
    } else {
        system_free_aligned(memory);
    }
}

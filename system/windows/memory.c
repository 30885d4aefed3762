#include "wide.h"

#include <malloc.h>

size_t system_page_bytes(void) {
    SYSTEM_INFO facts;
    GetSystemInfo(&facts);
    return facts.dwPageSize;
}

uint64_t system_memory_bytes(void) {
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    GlobalMemoryStatusEx(&memory);
    return memory.ullTotalPhys;
}

/* Huge pages need a privilege that few users have. */
void *system_map_pages(size_t bytes) {
    return VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void system_keep_pages_small(void *memory, size_t bytes) {
    (void)memory, (void)bytes;
}

void system_unmap_pages(void *memory, size_t bytes) {
    (void)bytes;
    VirtualFree(memory, 0, MEM_RELEASE);
}

void *system_allocate_aligned(size_t alignment, size_t bytes) {
    return _aligned_malloc(bytes, alignment);
}

void system_free_aligned(void *memory) {
    _aligned_free(memory);
}

/* Counts allocations, through the linker's --wrap. */
#include "rig.h"

_Atomic uint64_t allocation_count;

void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_system_allocate_aligned(size_t alignment, size_t bytes);
void *__wrap_system_allocate_aligned(size_t alignment, size_t bytes);

void *__wrap_malloc(size_t bytes) {
    allocation_count++;
    return __real_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t size) {
    allocation_count++;
    return __real_calloc(count, size);
}

void *__wrap_system_allocate_aligned(size_t alignment, size_t bytes) {
    allocation_count++;
    return __real_system_allocate_aligned(alignment, bytes);
}

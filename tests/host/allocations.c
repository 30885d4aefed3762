/* Counts allocations and fails a chosen one, through the linker's --wrap. */
#include "rig.h"

#include <errno.h>

_Atomic uint64_t allocation_count;
uint64_t failing_allocation;

void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);
int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes);

static bool may_allocate(void) {
    return ++allocation_count != failing_allocation;
}

void *__wrap_malloc(size_t bytes) {
    return may_allocate() ? __real_malloc(bytes) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
    return may_allocate() ? __real_calloc(count, size) : NULL;
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes) {
    return may_allocate() ? __real_posix_memalign(memory, alignment, bytes) : ENOMEM;
}

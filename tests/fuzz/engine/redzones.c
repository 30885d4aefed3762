/* Lets AddressSanitizer see an access past the end of a mapped file, or of an item in the host's
 * arena. The linker's --wrap sends those calls here. */
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

enum { REDZONE_BYTES = 16 };

struct arena;

void __asan_poison_memory_region(const volatile void *start, size_t bytes);
void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);
__typeof__(mmap) __real_mmap, __wrap_mmap;
__typeof__(munmap) __real_munmap, __wrap_munmap;
void *__real_arena_array(struct arena *arena, size_t count, size_t size);
__typeof__(__real_arena_array) __wrap_arena_array;

static size_t rest_of_page(size_t bytes) {
    return -bytes % (size_t)sysconf(_SC_PAGESIZE);
}

void *__wrap_mmap(void *wanted, size_t bytes, int access, int flags, int file, off_t offset) {
    char *mapped = __real_mmap(wanted, bytes, access, flags, file, offset);
    if (mapped != MAP_FAILED && file >= 0) {
        __asan_poison_memory_region(mapped + bytes, rest_of_page(bytes));
    }
    return mapped;
}

int __wrap_munmap(void *mapped, size_t bytes) {
    __asan_unpoison_memory_region((char *)mapped + bytes, rest_of_page(bytes));
    return __real_munmap(mapped, bytes);
}

void *__wrap_arena_array(struct arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes + REDZONE_BYTES < bytes) {
        return NULL;
    }
    char *memory = __real_arena_array(arena, 1, bytes + REDZONE_BYTES);
    if (memory) {
        __asan_poison_memory_region(memory + bytes, REDZONE_BYTES);
    }
    return memory;
}

/* Lets AddressSanitizer see an access past the end of a mapped file, or of an item in the host's
 * arena, and spares it large tables. The linker's --wrap sends those calls here. */
#include "fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

enum { REDZONE_BYTES = 16, LARGE_BYTES = 1 << 20 };

struct arena;

void __asan_poison_memory_region(const volatile void *start, size_t length);
void __asan_unpoison_memory_region(const volatile void *start, size_t length);
__typeof__(mmap) __real_mmap, __wrap_mmap;
__typeof__(munmap) __real_munmap, __wrap_munmap;
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(free) __real_free, __wrap_free;
void *__real_arena_array(struct arena *arena, size_t count, size_t size);
__typeof__(__real_arena_array) __wrap_arena_array;
char *__wrap_arena_string(struct arena *arena, const char *text);

static size_t rest_of_page(size_t length) {
    return -length % (size_t)sysconf(_SC_PAGESIZE);
}

void *__wrap_mmap(void *wanted, size_t length, int access, int flags, int file, off_t offset) {
    char *mapped = __real_mmap(wanted, length, access, flags, file, offset);
    if (mapped != MAP_FAILED && file >= 0) {
        __asan_poison_memory_region(mapped + length, rest_of_page(length));
    }
    return mapped;
}

int __wrap_munmap(void *mapped, size_t length) {
    __asan_unpoison_memory_region((char *)mapped + length, rest_of_page(length));
    return __real_munmap(mapped, length);
}

void *__wrap_arena_array(struct arena *arena, size_t count, size_t size) {
    size_t length;
    if (__builtin_mul_overflow(count, size, &length) || length + REDZONE_BYTES < length) {
        return NULL;
    }
    char *memory = __real_arena_array(arena, 1, length + REDZONE_BYTES);
    if (memory) {
        __asan_poison_memory_region(memory + length, REDZONE_BYTES);
    }
    return memory;
}

char *__wrap_arena_string(struct arena *arena, const char *text) {
    char *copy = __wrap_arena_array(arena, strlen(text) + 1, 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

/* A conversion has some 35 MB of tables that it barely touches. Marking their shadow would take
 * four fifths of its time, so they are mapped, and a leak of them shows as this list filling up. */
static struct {
    char *memory;
    size_t length;
} tables[16];

void *__wrap_calloc(size_t count, size_t size) {
    size_t length;
    if (__builtin_mul_overflow(count, size, &length) || length < LARGE_BYTES || length >> 28) {
        return __real_calloc(count, size);
    }
    size_t slot = 0;
    while (tables[slot].memory) {
        slot++;
        REQUIRE(slot < COUNT(tables));
    }
    char *memory = __real_mmap(NULL, length + REDZONE_BYTES, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    __asan_poison_memory_region(memory + length, REDZONE_BYTES);
    tables[slot].length = length;
    return tables[slot].memory = memory;
}

void __wrap_free(void *memory) {
    for (size_t slot = 0; memory && slot < COUNT(tables); slot++) {
        if (tables[slot].memory == memory) {
            __asan_unpoison_memory_region(tables[slot].memory + tables[slot].length, REDZONE_BYTES);
            __real_munmap(memory, tables[slot].length + REDZONE_BYTES);
            tables[slot].memory = NULL;
            return;
        }
    }
    __real_free(memory);
}

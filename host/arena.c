#include "arena.h"

#include "common.h"
#include "pages.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Under malloc's mmap threshold, so that planning again reuses warm pages. */
#ifndef ARENA_CHUNK_BYTES
#define ARENA_CHUNK_BYTES (32 << 10)
#endif

/* A large arena goes on in huge pages, or faults and TLB misses would be half of planning's time.
 */
enum { MAPPED_AFTER = 2 << 20 };

struct arena_chunk {
    struct arena_chunk *previous;
    size_t capacity;
    bool is_mapped;
    _Alignas(8) char bytes[];
};

static bool add_chunk(struct arena *arena, size_t bytes) {
    size_t capacity = bytes > ARENA_CHUNK_BYTES ? bytes : ARENA_CHUNK_BYTES;
    bool is_mapped = arena->total + capacity > MAPPED_AFTER;
    struct arena_chunk *chunk;
    if (is_mapped) {
        capacity = round_up(sizeof *chunk + max_u64(capacity, arena->total / 2), MAPPED_AFTER) -
                   sizeof *chunk;
    }
    chunk = is_mapped ? pages_allocate(sizeof *chunk + capacity) : malloc(sizeof *chunk + capacity);
    if (chunk) {
        *chunk = (struct arena_chunk){arena->chunk, capacity, is_mapped};
        *arena = (struct arena){chunk, 0, arena->total + capacity};
    }
    return chunk;
}

void *arena_array(struct arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) {
        return NULL;
    }
    bytes = (bytes + 7) & ~(size_t)7;
    if ((!arena->chunk || bytes > arena->chunk->capacity - arena->used) &&
        !add_chunk(arena, bytes)) {
        return NULL;
    }
    char *memory = arena->chunk->bytes + arena->used;
    arena->used += bytes;
    return arena->chunk->is_mapped ? memory : memset(memory, 0, bytes);
}

char *arena_string(struct arena *arena, const char *text) {
    size_t bytes = strlen(text) + 1;
    char *copy = ARENA_NEW(arena, char, bytes);
    return copy ? memcpy(copy, text, bytes) : NULL;
}

char *arena_format(struct arena *arena, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        return NULL;
    }
    char *copy = arena_string(arena, text);
    free(text);
    return copy;
}

void arena_free(struct arena *arena) {
    while (arena->chunk) {
        struct arena_chunk *previous = arena->chunk->previous;
        if (arena->chunk->is_mapped) {
            pages_release(arena->chunk, sizeof *previous + arena->chunk->capacity);
        } else {
            free(arena->chunk);
        }
        arena->chunk = previous;
    }
    arena->total = 0;
}

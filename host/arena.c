#include "arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Under malloc's mmap threshold, so that planning again reuses warm pages. */
#ifndef ARENA_CHUNK_BYTES
#define ARENA_CHUNK_BYTES (32 << 10)
#endif

struct arena_chunk {
    struct arena_chunk *previous;
    size_t capacity;
    _Alignas(8) char bytes[];
};

void *arena_array(struct arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) {
        return NULL;
    }
    bytes = (bytes + 7) & ~(size_t)7;
    if (!arena->chunk || bytes > arena->chunk->capacity - arena->used) {
        size_t capacity = bytes > ARENA_CHUNK_BYTES ? bytes : ARENA_CHUNK_BYTES;
        struct arena_chunk *chunk = malloc(sizeof *chunk + capacity);
        if (!chunk) {
            return NULL;
        }
        chunk->previous = arena->chunk;
        chunk->capacity = capacity;
        *arena = (struct arena){.chunk = chunk};
    }
    arena->used += bytes;
    return memset(arena->chunk->bytes + arena->used - bytes, 0, bytes);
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
        free(arena->chunk);
        arena->chunk = previous;
    }
}

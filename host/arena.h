/* Many small allocations that are freed together. A zeroed arena is empty. */
#ifndef HOST_ARENA_H
#define HOST_ARENA_H

#include <stddef.h>

struct arena {
    struct arena_chunk *chunk;
    size_t used;  /* of that chunk */
    size_t total; /* the capacity of all */
};

/* Zeroed and 8-aligned; null when out of memory. */
void *arena_array(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_array((arena), (count), sizeof(type)))
char *arena_string(struct arena *arena, const char *text);
__attribute__((format(printf, 2, 3))) char *arena_format(struct arena *arena, const char *format,
                                                         ...);
void arena_free(struct arena *arena);

#endif

/* A hash table from names to indices, with room for a number of names known in advance. */
#ifndef GGUF_NAMES_H
#define GGUF_NAMES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct name_slot {
    const char *name; /* borrowed; null in a free slot */
    uint32_t index;
} name_slot;

typedef struct name_table {
    name_slot *slots;
    uint64_t mask;
} name_table;

/* False if memory is short. */
bool name_table_init(name_table *table, uint32_t capacity);
/* Accepts a zeroed table. */
void name_table_free(name_table *table);
/* The slot that holds `name`, or the free one where it belongs. */
name_slot *name_table_slot(const name_table *table, const char *name);
/* False if the name is there already. */
bool name_table_add(name_table *table, const char *name, uint32_t index);

#endif

#include "names.h"

#include <stdlib.h>
#include <string.h>

bool name_table_init(name_table *table, uint32_t capacity) {
    uint64_t count = 2;
    while (count < 2 * (uint64_t)capacity) {
        count *= 2;
    }
    table->slots = calloc(count, sizeof *table->slots);
    table->mask = count - 1;
    return table->slots != NULL;
}

void name_table_free(name_table *table) {
    free(table->slots);
}

/* FNV-1a, started from the table's address so that a file cannot plan its collisions. */
static uint64_t hash(const name_table *table, const char *name) {
    uint64_t sum = (uintptr_t)table->slots;
    for (; *name; name++) {
        sum = (sum ^ (uint8_t)*name) * 0x100000001b3u;
    }
    return sum ^ sum >> 32;
}

name_slot *name_table_slot(const name_table *table, const char *name) {
    for (uint64_t at = hash(table, name);; at++) {
        name_slot *slot = &table->slots[at & table->mask];
        if (!slot->name || strcmp(slot->name, name) == 0) {
            return slot;
        }
    }
}

bool name_table_add(name_table *table, const char *name, uint32_t index) {
    name_slot *slot = name_table_slot(table, name);
    if (slot->name) {
        return false;
    }
    *slot = (name_slot){name, index};
    return true;
}

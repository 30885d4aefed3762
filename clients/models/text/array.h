/* Growing arrays. Zeroed is empty; release one by freeing its `items`. */
#ifndef MODELS_TEXT_ARRAY_H
#define MODELS_TEXT_ARRAY_H

#include "system/system.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <tenon/base.h>

typedef struct array {
    void *items;
    size_t count;
    size_t capacity;
} array;

#define TEXT_NO_MEMORY(error) TENON_FAIL((error), TENON_NO_MEMORY, "out of memory in the tokenizer")

/* Makes room for `more` items after the last. False if memory is short; the array is unharmed. */
static inline bool array_reserve(array *list, size_t more, size_t item_size) {
    if (list->items && more <= list->capacity - list->count) {
        return true;
    }
    size_t capacity = list->count + (more > list->count ? more : list->count) + 16;
    void *items = system_resize_array(list->items, capacity, item_size);
    if (items) {
        list->items = items;
        list->capacity = capacity;
    }
    return items != NULL;
}

static inline bool array_append(array *list, const void *items, size_t count, size_t item_size) {
    if (!array_reserve(list, count, item_size)) {
        return false;
    }
    memcpy((char *)list->items + list->count * item_size, items, count * item_size);
    list->count += count;
    return true;
}

#endif

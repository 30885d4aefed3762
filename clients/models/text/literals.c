#include "literals.h"

static int compare_literals(const void *left, const void *right) {
    const literal *a = left;
    const literal *b = right;
    size_t shared = a->text.length < b->text.length ? a->text.length : b->text.length;
    int order = memcmp(a->text.data, b->text.data, shared);
    if (order == 0) {
        order = (a->text.length > shared) - (b->text.length > shared);
    }
    return order != 0 ? order : a->token - b->token;
}

void literal_set_finish(literal_set *set) {
    literal *sorted = set->sorted.items;
    if (sorted) {
        qsort(sorted, set->sorted.count, sizeof *sorted, compare_literals);
        for (size_t i = 0; i < set->sorted.count; i++) {
            set->starts[(uint8_t)sorted[i].text.data[0]] = true;
        }
    }
}

/* Among literals that share `depth` bytes, the first whose next byte is at least `byte`. */
static size_t first_reaching(const literal *sorted, size_t low, size_t high, size_t depth,
                             int byte) {
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        span text = sorted[middle].text;
        if (text.length == depth || (uint8_t)text.data[depth] < byte) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static const literal *longest_prefix(const literal_set *set, span text) {
    const literal *sorted = set->sorted.items;
    const literal *longest = NULL;
    size_t low = 0;
    size_t high = set->sorted.count;
    for (size_t depth = 0; depth < text.length && low < high; depth++) {
        int byte = (uint8_t)text.data[depth];
        low = first_reaching(sorted, low, high, depth, byte);
        high = first_reaching(sorted, low, high, depth, byte + 1);
        if (low < high && sorted[low].text.length == depth + 1) {
            longest = &sorted[low];
        }
    }
    return longest;
}

const literal *literal_set_find(const literal_set *set, span text, size_t *offset) {
    const literal *found = NULL;
    size_t at = 0;
    for (; at < text.length; at++) {
        if (set->starts[(uint8_t)text.data[at]]) {
            found = longest_prefix(set, span_from(text, at));
            if (found) {
                break;
            }
        }
    }
    *offset = at;
    return found;
}

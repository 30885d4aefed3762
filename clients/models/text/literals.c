#include "literals.h"

enum { WINDOW_BYTES = 1 << 16 };

/* It stands for the end of some literals. State 0 is the empty string. */
typedef struct state {
    uint32_t children; /* the first; they are neighbours, in the order of their bytes */
    uint32_t fallback; /* the longest proper start of its string that has a state */
    int32_t found;     /* the longest literal that starts its string, or -1 */
    uint16_t child_count;
    uint8_t byte;
} state;

static int byte_from_end(const literal *item, size_t depth) {
    return depth < item->text.length ? (uint8_t)item->text.data[item->text.length - 1 - depth] : -1;
}

static int compare_reversed(const void *left, const void *right) {
    const literal *a = left, *b = right;
    for (size_t depth = 0;; depth++) {
        int first = byte_from_end(a, depth), second = byte_from_end(b, depth);
        if (first != second || first < 0) {
            return first != second ? first - second : a->token - b->token;
        }
    }
}

static uint32_t next_state(const literal_set *set, uint32_t from, uint8_t byte) {
    const state *states = set->states.items;
    for (; from != 0; from = states[from].fallback) {
        const state *first = &states[states[from].children];
        for (const state *child = first;
             child < first + states[from].child_count && child->byte <= byte; child++) {
            if (child->byte == byte) {
                return (uint32_t)(child - states);
            }
        }
    }
    return set->first_states[byte];
}

/* Adds the states of one depth. `reached` has each live literal's state, which becomes its child.
 */
static bool add_level(literal_set *set, size_t depth, const uint32_t *live, uint32_t *reached,
                      size_t count) {
    const literal *literals = set->literals.items;
    for (size_t i = 0; i < count; i++) {
        if (!array_reserve(&set->states, 1, sizeof(state))) {
            return false;
        }
        state *states = set->states.items, *parent = &states[reached[i]];
        uint8_t byte = (uint8_t)byte_from_end(&literals[live[i]], depth);
        if (parent->child_count == 0 || states[set->states.count - 1].byte != byte) {
            uint32_t fallback = depth ? next_state(set, parent->fallback, byte) : 0,
                     child = (uint32_t)set->states.count++;
            states[child] =
                (state){.fallback = fallback, .found = states[fallback].found, .byte = byte};
            parent->children = parent->child_count++ ? parent->children : child;
            set->first_states[byte] = depth ? set->first_states[byte] : child;
        }
        reached[i] = (uint32_t)set->states.count - 1;
        if (literals[live[i]].text.length == depth + 1) {
            states[reached[i]].found = (int32_t)live[i];
        }
    }
    return true;
}

bool literal_set_finish(literal_set *set) {
    size_t count = set->literals.count;
    if (count == 0) {
        return true;
    }
    literal *literals = set->literals.items;
    qsort(literals, count, sizeof *literals, compare_reversed);
    uint32_t *live = calloc(2 * count, sizeof *live), *reached = live ? live + count : NULL;
    bool fits = live && array_append(&set->states, &(state){.found = -1}, 1, sizeof(state));
    for (size_t i = 0; fits && i < count; i++) {
        live[i] = (uint32_t)i;
    }
    while (fits && count > 0) {
        fits = add_level(set, set->longest++, live, reached, count);
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            live[kept] = live[i];
            reached[kept] = reached[i];
            kept += literals[live[i]].text.length > set->longest;
        }
        count = kept;
    }
    free(live);
    return fits;
}

void literal_set_free(literal_set *set) {
    free(set->literals.items);
    free(set->states.items);
}

static bool read_window(literal_search *search, size_t start) {
    const literal_set *set = search->set;
    span rest = span_from(search->text, start);
    size_t length = rest.length < WINDOW_BYTES ? rest.length : WINDOW_BYTES;
    if (!array_reserve(search->window, length, sizeof(int32_t))) {
        return false;
    }
    int32_t *found = search->window->items;
    uint32_t current = 0;
    for (size_t at = rest.length - length < set->longest ? rest.length : length + set->longest;
         at-- > 0;) {
        current = next_state(set, current, (uint8_t)rest.data[at]);
        if (at < length) {
            found[at] = ((const state *)set->states.items)[current].found;
        }
    }
    search->window_start = start;
    search->window_end = start + length;
    return true;
}

bool literal_search_next(literal_search *search, size_t *at, const literal **found) {
    *found = NULL;
    *at = search->set->longest ? *at : search->text.length;
    for (; *at < search->text.length; ++*at) {
        if (*at >= search->window_end && !read_window(search, *at)) {
            return false;
        }
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): read_window fills it whole
        int32_t index = ((const int32_t *)search->window->items)[*at - search->window_start];
        if (index >= 0) {
            *found = (const literal *)search->set->literals.items + index;
            break;
        }
    }
    return true;
}

#include "lifetimes.h"

#include "common.h"

#include <stdlib.h>

/* Gaps are kept in four classes for each power of two. The tightest of a class's first few is
 * taken.
 */
enum { CLASS_COUNT = 256, MOST_TRIED = 8 };

/* A block that is alive, and the gap between it and the one below. */
struct tenancy {
    uint64_t start, end, gap;
    struct tenancy *below, *above;
    struct tenancy *next_in_class, **link_in_class;
    struct tenancy *next_to_end; /* with it; or the next spare one */
};

struct layout {
    struct tenancy *top, *spare;
    struct tenancy *classes[CLASS_COUNT];
    uint64_t used_classes[CLASS_COUNT / 64];
};

static uint32_t class_of(uint64_t bytes) {
    uint32_t power = 63 - (uint32_t)__builtin_clzll(bytes | 4);
    return 4 * power + (uint32_t)(bytes >> (power - 2) & 3) - (bytes < 4 ? 4 : 0);
}

static void set_gap(struct layout *layout, struct tenancy *it, uint64_t gap) {
    if (it->gap) {
        uint32_t class = class_of(it->gap);
        *it->link_in_class = it->next_in_class;
        if (it->next_in_class) {
            it->next_in_class->link_in_class = it->link_in_class;
        }
        layout->used_classes[class / 64] ^= (uint64_t)!layout->classes[class] << class % 64;
    }
    it->gap = gap;
    if (gap) {
        uint32_t class = class_of(gap);
        it->link_in_class = &layout->classes[class];
        it->next_in_class = *it->link_in_class;
        if (it->next_in_class) {
            it->next_in_class->link_in_class = &it->next_in_class;
        }
        *it->link_in_class = it;
        layout->used_classes[class / 64] |= UINT64_C(1) << class % 64;
    }
}

/* The block above a tight gap for these bytes, or null. */
static struct tenancy *find_gap(const struct layout *layout, uint64_t bytes) {
    struct tenancy *best = NULL;
    for (uint32_t class = class_of(bytes); class < CLASS_COUNT && !best;) {
        uint64_t used = layout->used_classes[class / 64] >> class % 64;
        if (!used) {
            class = class / 64 * 64 + 64;
            continue;
        }
        class += (uint32_t)__builtin_ctzll(used);
        struct tenancy *it = layout->classes[class ++];
        for (int tried = 0; it && tried < MOST_TRIED; tried++, it = it->next_in_class) {
            if (it->gap >= bytes && (!best || it->gap < best->gap ||
                                     (it->gap == best->gap && it->start < best->start))) {
                best = it;
            }
        }
    }
    return best;
}

static void admit(struct layout *layout, struct tenancy *it, uint64_t bytes) {
    struct tenancy *above = find_gap(layout, bytes);
    struct tenancy *below = above ? above->below : layout->top;
    uint64_t start = below ? below->end : 0;
    *it = (struct tenancy){start, add_saturating(start, bytes), .below = below, .above = above};
    *(above ? &above->below : &layout->top) = it;
    if (below) {
        below->above = it;
    }
    if (above) {
        set_gap(layout, above, above->gap - bytes);
    }
}

static void evict(struct layout *layout, struct tenancy *it) {
    *(it->above ? &it->above->below : &layout->top) = it->below;
    if (it->below) {
        it->below->above = it->above;
    }
    if (it->above) {
        set_gap(layout, it->above, it->above->start - (it->start - it->gap));
    }
    set_gap(layout, it, 0);
    it->next_to_end = layout->spare;
    layout->spare = it;
}

bool lay_out_lifetimes(struct lifetime *list, uint64_t alignment, uint64_t *total) {
    size_t count = 0, moments = 0;
    for (const struct lifetime *block = list; block; block = block->next, count++) {
        moments = (size_t)max_u64(moments, block->last + UINT64_C(1));
    }
    *total = 0;
    if (!list) {
        return true;
    }
    struct tenancy *fresh = malloc(count * sizeof *fresh), *next_fresh = fresh;
    struct tenancy **ending = calloc(moments, sizeof *ending);
    struct layout layout = {0};
    uint32_t now = 0;
    for (struct lifetime *block = list; block && fresh && ending; block = block->next) {
        for (; now < block->first; now++) {
            for (struct tenancy *it; (it = ending[now]);) {
                ending[now] = it->next_to_end;
                evict(&layout, it);
            }
        }
        block->offset = 0;
        if (block->bytes) {
            struct tenancy *it = layout.spare ? layout.spare : next_fresh++;
            layout.spare = layout.spare ? it->next_to_end : NULL;
            admit(&layout, it, round_up(block->bytes, alignment));
            it->next_to_end = ending[block->last];
            ending[block->last] = it;
            block->offset = it->start;
        }
        /* Even an empty block needs memory to point into. */
        *total = max_u64(*total, add_saturating(block->offset, max_u64(block->bytes, 1)));
    }
    bool is_done = fresh && ending;
    free(fresh);
    free(ending);
    return is_done;
}

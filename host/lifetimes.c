#include "lifetimes.h"

#include "common.h"

/* Puts the block in the tightest gap of `live`, a list in order of address, and drops the dead. */
static void insert(struct lifetime **live, struct lifetime *block, uint64_t alignment) {
    struct lifetime **best = NULL;
    uint64_t best_gap = UINT64_MAX;
    uint64_t floor = 0;
    while (*live) {
        struct lifetime *other = *live;
        if (other->last < block->first) {
            *live = other->above;
            continue;
        }
        uint64_t gap = other->offset - floor;
        if (gap >= block->bytes && gap < best_gap) {
            best = live;
            best_gap = gap;
            block->offset = floor;
        }
        floor = round_up(add_saturating(other->offset, other->bytes), alignment);
        live = &other->above;
    }
    if (!best) {
        best = live;
        block->offset = floor;
    }
    block->above = *best;
    *best = block;
}

uint64_t lay_out_lifetimes(struct lifetime *list, uint64_t alignment) {
    struct lifetime *live = NULL;
    uint64_t total = 0;
    for (struct lifetime *block = list; block; block = block->next) {
        insert(&live, block, alignment);
        /* Even an empty block needs memory to point into. */
        total = max_u64(total, add_saturating(block->offset, max_u64(block->bytes, 1)));
    }
    return total;
}

#include "track.h"

#include "support/failure.h"
#include "system/system.h"

#include <math.h>
#include <stdlib.h>

enum {
    LONG_FEED = 64,   /* one of this many tokens leaves a lasting snapshot */
    PROMPT_TAIL = 16, /* before its last tokens, which a chat's next prompt may spell otherwise */
    SNAPSHOT_SPACING = 512, /* and recurrent layers take one every so often */
    LONGEST_DRAFT = 32
};

static bool is_recurrent(const track *t) {
    return t->cache->has[LAYER_RECURRENT];
}

static void release_rows(track *t, layer_kind pool, uint32_t first, uint32_t end) {
    int32_t *rows = t->tables[pool].rows;
    for (uint32_t i = first; i < end; i++) {
        pool_release(&t->cache->pools[pool], rows[i]);
        rows[i] = NO_ROW;
    }
}

static uint32_t first_kept(const track *t, uint32_t position) {
    uint32_t first = first_seen(t->cache, LAYER_WINDOW, position);
    return first > WINDOW_SLACK ? first - WINDOW_SLACK : 0;
}

/* Of the window's rows from `first` on, those that lie between snapshot `index` and the one before.
 */
static void release_gap(track *t, uint32_t index, uint32_t first) {
    uint32_t previous = index ? t->snapshots[index - 1].position : 0;
    if (t->cache->drops_rows) {
        release_rows(t, LAYER_WINDOW, first > previous ? first : previous,
                     first_kept(t, t->snapshots[index].position));
    }
}

static void push_snapshot(track *t, snapshot taken) {
    t->snapshots[t->snapshot_count++] = taken;
    if (taken.slot) {
        t->cache->slots[taken.slot].users++;
    }
    release_gap(t, t->snapshot_count - 1, 0);
}

static void drop_snapshot(track *t, uint32_t index) {
    snapshot dropped = t->snapshots[index];
    if (dropped.slot) {
        t->cache->slots[dropped.slot].users--;
    }
    memmove(&t->snapshots[index], &t->snapshots[index + 1],
            (--t->snapshot_count - index) * sizeof dropped);
    if (index < t->snapshot_count) {
        release_gap(t, index, first_kept(t, dropped.position));
    }
}

void track_unplace(track *t) {
    for (layer_kind pool = 0; pool < (layer_kind)POOL_COUNT; pool++) {
        row_table *table = &t->tables[pool];
        release_rows(t, pool, t->computed, table->placed);
        table->placed = smaller(table->placed, t->computed);
        table->straight = smaller(table->straight, t->computed);
    }
}

static bool has_window_at(const track *t, uint32_t position) {
    bool is_whole = true;
    for (uint32_t i = first_seen(t->cache, LAYER_WINDOW, position);
         t->cache->has[LAYER_WINDOW] && is_whole && i < position; i++) {
        is_whole = t->tables[LAYER_WINDOW].rows[i] != NO_ROW;
    }
    return is_whole;
}

/* To `position`, or else to the last snapshot before it. */
static void go_back(track *t, uint32_t position) {
    bool is_whole = !is_recurrent(t) && has_window_at(t, position);
    while (t->snapshot_count && t->snapshots[t->snapshot_count - 1].position > position) {
        drop_snapshot(t, t->snapshot_count - 1);
    }
    t->computed = t->snapshot_count ? t->snapshots[t->snapshot_count - 1].position : 0;
    if (is_whole && t->computed < position) {
        push_snapshot(t, (snapshot){.position = position});
        t->computed = position;
    }
    track_unplace(t);
}

void track_rewind(track *t, uint32_t length) {
    t->length = length;
    go_back(t, smaller(length, t->computed));
}

void track_close(track *t) {
    track_rewind(t, 0);
    free(t->tokens);
    free(t->tables[LAYER_FULL].rows);
    free(t->tables[LAYER_WINDOW].rows);
}

tenon_status track_reserve(track *t, uint32_t length, tenon_error *error) {
    if (length <= t->room) {
        return TENON_OK;
    }
    uint32_t room = length + length / 2;
    int32_t **arrays[] = {&t->tokens, &t->tables[LAYER_FULL].rows, &t->tables[LAYER_WINDOW].rows};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        int32_t *grown = system_resize_array(*arrays[i], room, sizeof *grown);
        if (!grown) {
            return fail_memory(error, "a sequence's tokens");
        }
        *arrays[i] = grown;
    }
    t->room = room;
    return TENON_OK;
}

tenon_status track_fork(const track *from, track *to, tenon_error *error) {
    if (from->length == 0) {
        return TENON_OK;
    }
    TRY(track_reserve(to, from->length, error));
    memcpy(to->tokens, from->tokens, from->length * sizeof *to->tokens);
    to->length = from->length;
    to->computed = from->computed;
    for (int pool = 0; pool < POOL_COUNT; pool++) {
        row_table *table = &to->tables[pool];
        *table = (row_table){table->rows, from->tables[pool].placed, from->tables[pool].straight};
        for (uint32_t i = 0; i < table->placed; i++) {
            table->rows[i] = from->tables[pool].rows[i];
            pool_share(&to->cache->pools[pool], table->rows[i]);
        }
    }
    for (uint32_t i = 0; i < from->snapshot_count; i++) {
        push_snapshot(to, from->snapshots[i]);
    }
    return TENON_OK;
}

/* Several rows of logits at the end of a feed may be a draft's, which is rewound to its first token
 * or later. */
tenon_status track_begin_feed(track *t, const int32_t *tokens, uint32_t count, uint32_t outputs,
                              tenon_error *error) {
    t->start = t->computed;
    TRY(track_reserve(t, t->length + count, error));
    for (uint32_t i = 0; i < count; i++) {
        t->tokens[t->length++] = tokens[i];
    }
    bool is_long = t->length - t->computed >= LONG_FEED;
    t->lasting_mark = is_long ? t->length - (is_recurrent(t) ? PROMPT_TAIL : 0) : 0;
    t->passing_mark = outputs > 1 && outputs <= LONGEST_DRAFT ? t->length - outputs + 1 : 0;
    return TENON_OK;
}

void track_undo_feed(track *t, uint32_t length) {
    t->length = length;
    go_back(t, t->start);
}

/* The lasting snapshot that saves the least for how far back it lies. The rest then stand ever
 * further apart toward the start. */
static uint32_t least_useful(const track *t) {
    uint32_t worst = 0, previous = 0;
    double least = INFINITY;
    for (uint32_t i = 0; i < t->snapshot_count; i++) {
        const snapshot *it = &t->snapshots[i];
        if (it->is_lasting) {
            double worth = is_recurrent(t)
                               ? (it->position - previous) / (t->length - it->position + 1.0)
                               : it->position;
            worst = worth < least ? i : worst;
            least = worth < least ? worth : least;
            previous = it->position;
        }
    }
    return worst;
}

/* Each of a window layer's would hold a window of rows, so they keep only the latest. */
void track_begin_step(track *t) {
    uint32_t lasting = 0, most = is_recurrent(t) ? MOST_LASTING_SNAPSHOTS : 1;
    for (uint32_t i = 0; i < t->snapshot_count; i++) {
        lasting += t->snapshots[i].is_lasting;
    }
    for (; lasting > most; lasting--) {
        t->snapshots[least_useful(t)].is_lasting = false;
    }
    for (uint32_t i = t->snapshot_count; i-- > 0;) {
        const snapshot *it = &t->snapshots[i];
        if (!it->is_lasting && it->position != t->start && it->position != t->computed) {
            drop_snapshot(t, i);
        }
    }
}

uint32_t track_run_end(const track *t, uint32_t first) {
    uint32_t end = t->length;
    if (is_recurrent(t)) {
        end = t->lasting_mark > first ? smaller(end, t->lasting_mark) : end;
        end = t->passing_mark > first ? smaller(end, t->passing_mark) : end;
    }
    return end;
}

tenon_status track_place(track *t, uint32_t end, tenon_error *error) {
    for (layer_kind pool = 0; pool < (layer_kind)POOL_COUNT; pool++) {
        row_table *table = &t->tables[pool];
        bool keeps_all = pool == LAYER_FULL || !t->cache->drops_rows;
        uint32_t wanted = keeps_all && t->length > end ? t->length : end;
        for (uint32_t i = table->placed; t->cache->has[pool] && i < wanted; table->placed = ++i) {
            table->rows[i] = pool_take(&t->cache->pools[pool], i ? table->rows[i - 1] : NO_ROW);
            if (table->rows[i] == NO_ROW) {
                return fail_memory(error, "a sequence's cache");
            }
            table->straight += table->straight == i && table->rows[i] == (int32_t)i;
        }
    }
    return TENON_OK;
}

void track_advance(track *t, uint32_t end, uint32_t slot) {
    uint32_t last_lasting = 0;
    for (uint32_t i = 0; i < t->snapshot_count; i++) {
        last_lasting = t->snapshots[i].is_lasting ? t->snapshots[i].position : last_lasting;
    }
    bool is_due = is_recurrent(t) && end - last_lasting >= SNAPSHOT_SPACING;
    push_snapshot(t, (snapshot){end, slot, is_due || end == t->lasting_mark});
    t->computed = end;
}

track_outline track_outline_of(const track *t) {
    track_outline outline = {.computed = t->computed};
    if (t->cache->has[LAYER_WINDOW]) {
        uint32_t *first = &outline.first_in_window;
        for (*first = t->computed; *first > first_kept(t, t->computed) &&
                                   t->tables[LAYER_WINDOW].rows[*first - 1] != NO_ROW;) {
            --*first;
        }
    } else if (is_recurrent(t) && t->snapshot_count > 1) {
        outline.earlier = t->snapshots[t->snapshot_count - 2].position;
    }
    return outline;
}

tenon_status track_resume(track *t, track_outline outline, tenon_error *error) {
    if (outline.computed == 0) {
        return TENON_OK;
    }
    bool has_window = t->cache->has[LAYER_WINDOW];
    uint32_t first = outline.first_in_window;
    if (outline.computed > t->length ||
        outline.earlier >= (is_recurrent(t) ? outline.computed : 1) ||
        (has_window ? first < first_kept(t, outline.computed) ||
                          first > first_seen(t->cache, LAYER_WINDOW, outline.computed)
                    : first > 0)) {
        return TENON_BAD_FILE;
    }
    for (row_table *window = &t->tables[LAYER_WINDOW]; window->placed < first;) {
        window->rows[window->placed++] = NO_ROW;
    }
    TRY(track_place(t, outline.computed, error));
    const uint32_t positions[] = {outline.earlier, outline.computed};
    for (int i = outline.earlier ? 0 : 1; i < 2; i++) {
        uint32_t slot = 0;
        TRY(is_recurrent(t) ? cache_find_slot(t->cache, 0, &slot, error) : TENON_OK);
        push_snapshot(t, (snapshot){positions[i], slot, true});
        t->computed = positions[i];
    }
    track_unplace(t);
    return TENON_OK;
}

#include "stops.h"

#include <stdlib.h>

static void add_to_transcript(transcript *to, const char *text, size_t bytes) {
    if (bytes >= to->room - to->bytes) {
        char *longer = realloc(to->text, 2 * (to->bytes + bytes));
        if (!longer) {
            to->lacks_memory = true;
            return;
        }
        to->text = longer;
        to->room = 2 * (to->bytes + bytes);
    }
    memcpy(to->text + to->bytes, text, bytes);
    to->bytes += bytes;
    to->text[to->bytes] = '\0';
}

static void release(stop_filter *filter, size_t bytes) {
    if (bytes > 0) {
        cli_print_text(filter->held, bytes);
        if (filter->copy) {
            add_to_transcript(filter->copy, filter->held, bytes);
        }
        filter->line_is_open = filter->held[bytes - 1] != '\n';
        filter->held_bytes -= bytes;
        memmove(filter->held, filter->held + bytes, filter->held_bytes);
    }
}

/* Where a stop string first stands in the held text, whole or else cut off by its end. */
static size_t find_stop(const stop_filter *filter, bool is_whole) {
    for (size_t at = 0; at < filter->held_bytes; at++) {
        for (size_t i = 0; i < filter->stops.count; i++) {
            size_t length = strlen(filter->stops.items[i]), left = filter->held_bytes - at;
            if (length > 0 && is_whole == (length <= left) &&
                memcmp(filter->held + at, filter->stops.items[i], is_whole ? length : left) == 0) {
                return at;
            }
        }
    }
    return filter->held_bytes;
}

bool stop_filter_print(stop_filter *filter, const char *text, size_t bytes) {
    if (filter->has_stopped) {
        return true;
    }
    char *grown = realloc(filter->held, filter->held_bytes + bytes + 1);
    if (!grown) {
        return false;
    }
    memcpy(grown + filter->held_bytes, text, bytes);
    filter->held = grown;
    filter->held_bytes += bytes;
    size_t end = find_stop(filter, true);
    filter->has_stopped = end < filter->held_bytes;
    filter->held_bytes = end;
    release(filter, filter->has_stopped ? end : find_stop(filter, false));
    return true;
}

void stop_filter_finish(stop_filter *filter) {
    release(filter, filter->held_bytes);
    if (filter->line_is_open) {
        putchar('\n');
    }
    free(filter->held);
}

/* Prints generated text up to the first stop string, holding back what may start one. */
#ifndef TENON_CLI_STOPS_H
#define TENON_CLI_STOPS_H

#include "cli.h"

/* Zeroed is empty. The caller frees its text. */
typedef struct transcript {
    char *text;
    size_t bytes, room;
    bool lacks_memory;
} transcript;

/* Zeroed but for its first two fields, it is ready. */
typedef struct stop_filter {
    cli_list stops;
    transcript *copy; /* may be null; gets the printed text too */
    char *held;
    size_t held_bytes;
    bool has_stopped, line_is_open;
} stop_filter;

/* False if memory is short. */
bool stop_filter_print(stop_filter *filter, const char *text, size_t bytes);
/* Prints what is held, ends the line, and frees the filter's own memory. */
void stop_filter_finish(stop_filter *filter);

#endif

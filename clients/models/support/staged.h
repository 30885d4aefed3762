/* An output file that is written under a temporary name, and takes its own only when whole.
 * A link is written through. A name for an open descriptor, such as /dev/stdout, is no file to
 * replace: the descriptor is written directly. */
#ifndef MODELS_SUPPORT_STAGED_H
#define MODELS_SUPPORT_STAGED_H

#include <stdbool.h>
#include <sys/types.h>
#include <tenon/base.h>

/* What may be replaced, so that a slip in a command line costs no file of another kind. An empty
 * file always may, and a read-only one never. */
typedef struct staged_rules {
    const char *kind; /* "a GGUF file" */
    /* Judges a file by its first bytes, which have a zero byte after them. */
    bool (*is_of_kind)(const char *start);
    bool takes_devices;    /* a device or a pipe is written directly, not refused */
    mode_t withheld_modes; /* permissions that the file must not have */
} staged_rules;

typedef struct staged_file {
    char *path;      /* as given, for messages */
    char *target;    /* with links followed */
    char *temporary; /* null unless such a file exists */
    FILE *stream;
} staged_file;

/* Fills a zeroed struct; close it even after a failure. */
tenon_status staged_open(staged_file *file, const char *path, const staged_rules *rules,
                         tenon_error *error);
tenon_status staged_write(staged_file *file, const void *data, uint64_t bytes, tenon_error *error);
tenon_status staged_write_zeros(staged_file *file, uint64_t bytes, tenon_error *error);
/* Flushes it to the disk and renames it, unless a write to the stream has failed. Nothing more may
 * be written. */
tenon_status staged_commit(staged_file *file, tenon_error *error);
/* Removes the temporary file, if there still is one. */
void staged_close(staged_file *file);

#endif

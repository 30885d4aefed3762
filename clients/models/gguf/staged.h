/* A file that is written under a temporary name and takes its own only when whole. */
#ifndef GGUF_STAGED_H
#define GGUF_STAGED_H

#include <tenon/base.h>

typedef struct staged_file {
    char *path;
    char *temporary; /* null unless such a file exists */
    FILE *stream;
} staged_file;

/* Fills a zeroed struct; close it even after a failure. */
tenon_status staged_open(staged_file *file, const char *path, tenon_error *error);
tenon_status staged_write(staged_file *file, const void *data, uint64_t bytes, tenon_error *error);
tenon_status staged_write_zeros(staged_file *file, uint64_t bytes, tenon_error *error);
/* Flushes it to the disk and renames it. Nothing more may be written. */
tenon_status staged_commit(staged_file *file, tenon_error *error);
/* Removes the temporary file, if there still is one. */
void staged_close(staged_file *file);

#endif

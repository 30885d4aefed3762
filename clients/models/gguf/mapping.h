/* Read-only mapped files, and what to call one that is not of the kind expected. */
#ifndef GGUF_MAPPING_H
#define GGUF_MAPPING_H

#include <stdbool.h>
#include <sys/stat.h>
#include <tenon/base.h>

typedef struct mapping {
    const uint8_t *bytes;
    uint64_t size;
    char *path;
    struct stat opened; /* the file as it was then */
} mapping;

/* Maps a regular file that is not empty. Messages name the path. */
tenon_status mapping_open(const char *path, mapping *file, tenon_error *error);
/* Fails if the file has been cut short or written to since it was mapped. */
tenon_status mapping_check(const mapping *file, tenon_error *error);
/* The permissions that the file keeps from other users. */
static inline mode_t mapping_withheld_modes(const mapping *file) {
    return (file->opened.st_mode & S_IRGRP ? 0 : S_IRWXG) |
           (file->opened.st_mode & S_IROTH ? 0 : S_IRWXO);
}
/* Accepts a zeroed mapping. */
void mapping_close(mapping *file);
/* Gives back the whole pages inside a range; does nothing unless the range is in the file. */
void mapping_drop(const mapping *file, const void *data, uint64_t bytes);

/* A static phrase that completes "FILE is ...", or null if the first bytes say nothing. */
const char *mapping_kind(const mapping *file);
bool mapping_is_safetensors(const mapping *file);
/* The offset just after a UTF-8 byte-order mark, or 0. */
uint64_t mapping_text_start(const mapping *file);

#endif

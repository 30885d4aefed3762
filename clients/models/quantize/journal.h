/* The results of a long job, kept in a file as they come, so that it can go on after an
 * interruption. The file is a header with the job's key, and then records that each have a name, a
 * length and a checksum. It serves only the version of Tenon that wrote it. */
#ifndef QUANTIZE_JOURNAL_H
#define QUANTIZE_JOURNAL_H

#include <stdbool.h>
#include <tenon/base.h>

/* Zeroed, it holds nothing. */
typedef struct journal {
    char *path; /* null if it has no name, and ends with the process */
    FILE *file;
    struct record *records;
    size_t count;
} journal;

/* Opens OUTPUT.partial, and keeps what it holds up to the first damaged record. Work under another
 * key is TENON_INVALID, and stays. Close it even after a failure. */
tenon_status journal_open(journal *log, const char *output, uint64_t key, tenon_error *error);
/* Removes the file if the job is done or nothing was recorded. */
void journal_close(journal *log, bool is_done);

bool journal_has(const journal *log, const char *name);
/* Part of a record that it has. */
tenon_status journal_read(const journal *log, const char *name, uint64_t offset, void *to,
                          uint64_t bytes, tenon_error *error);
tenon_status journal_add(journal *log, const char *name, const void *from, uint64_t bytes,
                         tenon_error *error);

#endif

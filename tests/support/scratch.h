/* An empty working directory for each test, and whole files in it. */
#ifndef TESTS_SCRATCH_H
#define TESTS_SCRATCH_H

#include "support/suite.h"
#include "system/idioms.h"

/* A case whose tests each start in a new folder, which is removed if they pass. */
TCase *scratch_case(const char *name);
/* The same for a case that has other fixtures; returns it. */
TCase *in_scratch_folders(TCase *tests);

/* These two also make the folders above the file. */
void save_bytes(const char *path, const void *bytes, size_t size);
void save_text(const char *path, const char *text);
/* The caller frees them. */
uint8_t *load_bytes(const char *path, size_t *size);
/* How many names in the working directory match a shell pattern. */
size_t count_files(const char *pattern);

#endif

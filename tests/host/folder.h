/* A temporary working directory for tests that need files. */
#ifndef TESTS_HOST_FOLDER_H
#define TESTS_HOST_FOLDER_H

#include <check.h>

/* Runs each test of the case in a new, empty folder. */
void use_temporary_folders(TCase *tests);
/* Writes a file, making the folders above it. */
void write_file(const char *path, const void *contents, size_t bytes);
void write_text(const char *path, const char *text);

#endif

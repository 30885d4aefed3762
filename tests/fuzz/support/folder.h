/* A private folder under $TMPDIR, for the parts of an input that are files. */
#ifndef FUZZ_FOLDER_H
#define FUZZ_FOLDER_H

#include "parts.h"

/* Of a name in the folder, or with "" of the folder; it lasts until the next call but one. */
const char *folder_path(const char *name);
/* Absent contents remove the file. */
void folder_save(const char *name, bytes contents);

#endif

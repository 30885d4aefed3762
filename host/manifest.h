/* A plugin's manifest: what the host may know of it without loading it. */
#ifndef HOST_MANIFEST_H
#define HOST_MANIFEST_H

#include "arena.h"

#include <tenon/base.h>

/* Its strings are in the arena. */
struct manifest {
    const char *name, *library;
    const char *description; /* may be empty */
    const char *watched;     /* patterns of its driver's files, with spaces between; may be empty */
    uint32_t role, abi_version;
    uint32_t seconds; /* that its first open may take, or 0 */
};

/* TENON_BAD_FILE or TENON_IO_FAILED, with the reason, if the file cannot be used. */
tenon_status manifest_read(const char *path, struct arena *arena, struct manifest *manifest,
                           tenon_error *error);

#endif

/* Finding the plugins, and loading those that are selected and have not crashed. */
#ifndef HOST_LOADER_H
#define HOST_LOADER_H

#include "context.h"

/* Fills `plugins`. */
tenon_status load_plugins(tenon_context *context, const tenon_context_config *config,
                          tenon_error *error);
void unload_plugins(tenon_context *context);
/* For a host in a folder of the distribution's, the part of that from "lib" on; else null. */
const char *distribution_folder(const char *library_folder);

#endif

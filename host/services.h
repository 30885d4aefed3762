/* The table of services that each plugin receives. */
#ifndef HOST_SERVICES_H
#define HOST_SERVICES_H

#include "context.h"

/* Sets the context's `cache_folder`, unless the user has none. */
tenon_status find_cache_folder(tenon_context *context, tenon_error *error);
/* Fills the plugin's `services` and `cache_folder`. */
tenon_status services_attach(struct plugin *plugin, tenon_error *error);
/* Creates a folder, which may be null, and its parents. Returns whether it is there. */
bool make_folders(const char *folder);

#endif

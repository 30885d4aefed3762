/* The table of services that each plugin receives. */
#ifndef HOST_SERVICES_H
#define HOST_SERVICES_H

#include "context.h"

/* Fills the plugin's `services` and `cache_folder`. */
tenon_status services_attach(struct plugin *plugin, tenon_error *error);
/* Creates a folder, which may be null, and its parents. Returns whether it is there. */
bool make_folders(const char *folder);

#endif

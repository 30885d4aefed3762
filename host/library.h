/* One plugin: its place in the context, loading its library, and the handshake. A plugin that
 * cannot be used is skipped, so these fail only when out of memory. */
#ifndef HOST_LIBRARY_H
#define HOST_LIBRARY_H

#include "context.h"

/* `name` and `path` last as long as the context, or are null if its arena had no room for them. */
tenon_status add_plugin(tenon_context *context, const char *name, const char *path,
                        struct plugin **added, tenon_error *error);
tenon_status shake_hands(struct plugin *plugin, tenon_plugin_entry_function *entry,
                         tenon_error *error);
/* Skips it if the file at its path is absent, empty or cut short. */
tenon_status check_file(struct plugin *plugin, tenon_error *error);
/* Loads the file and shakes hands. */
tenon_status load_library(struct plugin *plugin, tenon_error *error);
tenon_status skip_for_version(struct plugin *plugin, uint32_t abi_version, tenon_error *error);

#endif

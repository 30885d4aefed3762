#include "library.h"

#include "services.h"

#include <dlfcn.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

tenon_status add_plugin(tenon_context *context, const char *name, const char *path,
                        struct plugin **added, tenon_error *error) {
    struct plugin *plugin = ARENA_NEW(&context->arena, struct plugin, 1);
    if (!plugin || !name || !path) {
        return OUT_OF_MEMORY(error);
    }
    *plugin = (struct plugin){
        .context = context, .index = context->plugin_count++, .name = name, .path = path};
    const struct plugin *earlier = NULL;
    struct plugin **end = &context->plugins;
    for (; *end; end = &(*end)->next) {
        if ((*end)->holds_name && strcasecmp((*end)->name, name) == 0) {
            earlier = *end;
        }
    }
    *end = *added = plugin;
    if (earlier) {
        return plugin_skip(plugin, error, "hidden by %s",
                           *earlier->path ? earlier->path : "a plugin linked into the program");
    }
    plugin->holds_name = true;
    /* Checked before loading, so that excluding a plugin helps even if loading it would crash. */
    for (const struct selector *it = context->settings.excluded; it; it = it->next) {
        if (it->ordinal == ANY_ORDINAL && selector_matches(it, name, 0, ANY_ORDINAL)) {
            return plugin_skip(plugin, error, "excluded by TENON_BACKEND");
        }
    }
    return services_attach(plugin, error);
}

tenon_status skip_for_version(struct plugin *plugin, uint32_t abi_version, tenon_error *error) {
    plugin->table.abi_version = abi_version;
    return plugin_skip(plugin, error, "it was built for ABI %u, and this host has ABI %u",
                       TENON_ABI_MAJOR_OF(abi_version), TENON_ABI_MAJOR);
}

tenon_status shake_hands(struct plugin *plugin, tenon_plugin_entry_function *entry,
                         tenon_error *error) {
    const tenon_plugin *offered = entry(TENON_ABI_VERSION, &plugin->services);
    if (!offered) {
        return plugin_skip(plugin, error, "it declines a host of ABI %u.%u", TENON_ABI_MAJOR,
                           TENON_ABI_MINOR);
    }
    tenon_plugin *table = &plugin->table;
    if (TENON_ABI_MAJOR_OF(offered->abi_version) != TENON_ABI_MAJOR) {
        return skip_for_version(plugin, offered->abi_version, error);
    }
    tenon_read_sized(table, sizeof *table, offered);
    if (!table->describe || !table->open || !table->close || !table->query || !table->run) {
        return plugin_skip(plugin, error, "its table lacks describe, open, close, query or run");
    }
    tenon_plugin_info info = TENON_INIT(tenon_plugin_info);
    announce(plugin->context, "describe");
    table->describe(&info);
    if (!tenon_role_name(info.role)) {
        return plugin_skip(plugin, error, "it has the unknown role %u", info.role);
    }
    if (plugin->info.role && plugin->info.role != info.role) {
        return plugin_skip(plugin, error, "its role is %s, and its manifest says %s",
                           tenon_role_name(info.role), tenon_role_name(plugin->info.role));
    }
    plugin->info = info;
    return TENON_OK;
}

tenon_status check_file(struct plugin *plugin, tenon_error *error) {
    struct stat facts;
    int failure = stat(plugin->path, &facts) == 0 ? 0 : errno;
    if (failure || !S_ISREG(facts.st_mode) || facts.st_size == 0) {
        plugin->holds_name = false;
        return plugin_skip(plugin, error, "%s",
                           failure ? strerror(failure) : "it is empty, or not a file");
    }
    return system_is_truncated(plugin->path, (uint64_t)facts.st_size)
               ? plugin_skip(plugin, error, "the file is truncated")
               : TENON_OK;
}

tenon_status load_library(struct plugin *plugin, tenon_error *error) {
    announce(plugin->context, "load");
    plugin->library = dlopen(plugin->path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin->library) {
        return plugin_skip(plugin, error, "%s", dlerror());
    }
    tenon_plugin_entry_function *entry;
    *(void **)&entry = dlsym(plugin->library, "tenon_plugin_entry");
    if (!entry) {
        return plugin_skip(plugin, error, "it does not export tenon_plugin_entry");
    }
    return shake_hands(plugin, entry, error);
}

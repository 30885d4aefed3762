#include "loader.h"

#include "devices.h"
#include "library.h"
#include "verdict.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

#define PREFIX "tenon-"
#define LIBRARY SYSTEM_LIBRARY_SUFFIX
#define MANIFEST ".plugin"

/* Absolute, or empty if unknown. Set while the library loads, since the path that it was loaded by
 * may be relative to a directory that the program then leaves. */
static char library_folder[PATH_MAX];

__attribute__((constructor)) static void find_library_folder(void) {
    if (!system_own_folder(library_folder)) {
        library_folder[0] = '\0';
    }
}

#ifdef HAVE_PROBE
/* A sanitized program's plugins need its runtime, which the probe has only if Tenon is built so. */
static bool needs_own_runtime(void) {
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
    return false;
#else
    return dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path");
#endif
}

/* Skips the plugin if it fails in another process, or would not be used. */
static tenon_status try_elsewhere(struct plugin *plugin, const struct manifest *manifest,
                                  tenon_error *error) {
    tenon_context *context = plugin->context;
    if (!context->probe_seconds || !*library_folder || system_is_privileged() ||
        needs_own_runtime()) {
        return TENON_OK;
    }
    const char *probe =
        arena_format(&context->arena, "%s" SYSTEM_OWN_PLUGINS "/tenon-probe", library_folder);
    if (!probe) {
        return OUT_OF_MEMORY(error);
    }
    struct verdict verdict;
    find_verdict(plugin, manifest, probe, &verdict);
    if (!manifest->role && tenon_role_name(verdict.role)) {
        plugin->info.role = verdict.role;
        plugin->info.description = verdict.description;
    }
    if (verdict.fault) {
        context_log(context, TENON_LOG_WARNING, "%s is not used: %s", plugin->path, verdict.fault);
    }
    const char *reason = verdict.fault ? verdict.fault : verdict.idle;
    reason = reason ? reason : reason_to_leave(plugin, ANY_ORDINAL);
    plugin->info.role = reason ? plugin->info.role : manifest->role;
    return reason ? plugin_skip(plugin, error, "%s", reason) : TENON_OK;
}
#endif

/* A manifest serves every system, so ".so" stands for this one's suffix. */
static const char *library_path(struct arena *arena, const char *folder, const char *library) {
    const char *dot = strrchr(library, '.');
    const bool has_suffix = dot && strcmp(dot, ".so") == 0, is_whole = system_is_absolute(library);
    return arena_format(arena, "%s%s%.*s%s", is_whole ? "" : folder, is_whole ? "" : "/",
                        (int)(has_suffix ? (size_t)(dot - library) : strlen(library)), library,
                        has_suffix ? LIBRARY : "");
}

/* Takes the plugin's role, description and library from the manifest that is its path so far. */
static tenon_status follow_manifest(struct plugin *plugin, const char *folder,
                                    struct manifest *manifest, tenon_error *error) {
    struct arena *arena = &plugin->context->arena;
    tenon_error cause;
    tenon_status status = manifest_read(plugin->path, arena, manifest, &cause);
    if (status != TENON_OK) {
        return status == TENON_NO_MEMORY ? OUT_OF_MEMORY(error)
                                         : plugin_skip(plugin, error, "%s", cause.message);
    }
    if (strcasecmp(manifest->name, plugin->name) != 0) {
        return plugin_skip(plugin, error, "its manifest names \"%s\"", manifest->name);
    }
    const char *path = library_path(arena, folder, manifest->library);
    if (!path) {
        return OUT_OF_MEMORY(error);
    }
    plugin->path = path;
    if (TENON_ABI_MAJOR_OF(manifest->abi_version) != TENON_ABI_MAJOR) {
        return skip_for_version(plugin, manifest->abi_version, error);
    }
    plugin->table.abi_version = manifest->abi_version;
    plugin->info.role = manifest->role;
    plugin->info.description = manifest->description;
    TRY(check_file(plugin, error));
    const char *reason = plugin->skipped ? NULL : reason_to_leave(plugin, ANY_ORDINAL);
    return reason ? plugin_skip(plugin, error, "%s", reason) : TENON_OK;
}

static bool is_like(const char *file, const char *pattern) {
    return fnmatch(pattern, file, 0) == 0;
}

static tenon_status load_file(tenon_context *context, const char *folder, const char *file,
                              tenon_error *error) {
    int name_length = (int)(strrchr(file, '.') - file) - (int)strlen(PREFIX);
    const char *name = arena_format(&context->arena, "%.*s", name_length, file + strlen(PREFIX));
    const char *path = arena_format(&context->arena, "%s/%s", folder, file);
    struct plugin *plugin;
    struct manifest manifest = {0};
    TRY(add_plugin(context, name, path, &plugin, error));
    if (!plugin->skipped) {
        TRY(check_file(plugin, error));
    }
    if (!plugin->skipped && is_like(file, "*" MANIFEST)) {
        TRY(follow_manifest(plugin, folder, &manifest, error));
    }
#ifdef HAVE_PROBE
    if (!plugin->skipped && (!manifest.role || manifest.role == TENON_ROLE_ACCELERATOR)) {
        TRY(try_elsewhere(plugin, &manifest, error));
    }
#endif
    return plugin->skipped ? TENON_OK : load_library(plugin, error);
}

static int is_of_interest(const struct dirent *entry) {
    return is_like(entry->d_name, PREFIX "?*" MANIFEST) || is_like(entry->d_name, "*" LIBRARY) ||
           is_like(entry->d_name, "*" LIBRARY ".*");
}

/* Not alphasort, whose order depends on the locale. */
static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* Whether a library is that of a manifest in its folder, by its name or as a plugin's path. */
static bool is_spoken_for(const tenon_context *context, const char *folder, const char *file,
                          uint32_t first_plugin) {
    size_t length = strlen(folder);
    for (const struct plugin *it = context->plugins; it; it = it->next) {
        size_t stem = strlen(PREFIX) + strlen(it->name);
        bool is_namesake = strncmp(file, PREFIX, strlen(PREFIX)) == 0 &&
                           strncmp(file + strlen(PREFIX), it->name, strlen(it->name)) == 0 &&
                           strcmp(file + stem, LIBRARY) == 0;
        if (it->index >= first_plugin &&
            (is_namesake || (strncmp(it->path, folder, length) == 0 && it->path[length] == '/' &&
                             strcmp(it->path + length + 1, file) == 0))) {
            return true;
        }
    }
    return false;
}

static tenon_status report_stray(tenon_context *context, const char *folder, const char *file,
                                 tenon_error *error) {
    struct plugin *plugin;
    TRY(add_plugin(context, arena_string(&context->arena, file),
                   arena_format(&context->arena, "%s/%s", folder, file), &plugin, error));
    plugin->holds_name = false;
    return plugin_skip(plugin, error,
                       "it is ignored, since it is not called " PREFIX "NAME" LIBRARY
                       " and no manifest names it");
}

/* Manifests come first, so that their libraries are known. */
static tenon_status load_entries(tenon_context *context, const char *folder,
                                 struct dirent *const *entries, int count, tenon_error *error) {
    uint32_t first_plugin = context->plugin_count;
    for (int i = 0; i < count; i++) {
        if (is_like(entries[i]->d_name, PREFIX "?*" MANIFEST)) {
            TRY(load_file(context, folder, entries[i]->d_name, error));
        }
    }
    for (int i = 0; i < count; i++) {
        const char *file = entries[i]->d_name;
        if (is_like(file, "*" MANIFEST) || is_spoken_for(context, folder, file, first_plugin)) {
            continue;
        }
        if (is_like(file, PREFIX "?*" LIBRARY)) {
            TRY(load_file(context, folder, file, error));
        } else if (context->is_listing && strcmp(folder, library_folder) != 0) {
            TRY(report_stray(context, folder, file, error));
        }
    }
    return TENON_OK;
}

/* `folder` is null if the arena had no room for it. */
static tenon_status load_folder(tenon_context *context, const char *folder, uint32_t absent_level,
                                tenon_error *error) {
    if (!folder) {
        return OUT_OF_MEMORY(error);
    }
    struct dirent **entries;
    int count = scandir(folder, &entries, is_of_interest, by_name);
    if (count < 0) {
        int failure = errno;
        context_log(context, absent_level, "cannot read the plugin folder %s: %s", folder,
                    strerror(failure));
        return failure == ENOMEM ? OUT_OF_MEMORY(error) : TENON_OK;
    }
    tenon_status status = load_entries(context, folder, entries, count, error);
    for (int i = 0; i < count; i++) {
        free(entries[i]);
    }
    free(entries);
    return status;
}

const char *distribution_folder(const char *folder) {
    const char *own = folder + (strncmp(folder, "/usr/", 5) == 0 ? 4 : 0);
    return strncmp(own, "/lib", 4) == 0 ? own + 1 : NULL;
}

static tenon_status load_standard_folders(tenon_context *context, tenon_error *error) {
    struct arena *arena = &context->arena;
    const char *own = distribution_folder(library_folder);
    const char *locals[] = {own, own && strcmp(own, "lib") != 0 ? "lib" : NULL};
    for (size_t i = 0; i < COUNT(locals) && locals[i]; i++) {
        TRY(load_folder(context,
                        arena_format(arena, "/usr/local/%s/tenon-%u", locals[i], TENON_ABI_MAJOR),
                        TENON_LOG_DEBUG, error));
    }
    return !*library_folder
               ? TENON_OK
               : load_folder(context, arena_format(arena, "%s" SYSTEM_OWN_PLUGINS, library_folder),
                             TENON_LOG_INFO, error);
}

tenon_status load_plugins(tenon_context *context, const tenon_context_config *config,
                          tenon_error *error) {
    for (uint32_t i = 0; i < config->plugin_count; i++) {
        tenon_linked_plugin linked;
        tenon_read_sized(&linked, sizeof linked, config->plugins[i]);
        if (!linked.name || !linked.entry) {
            return TENON_FAIL(error, TENON_INVALID, "linked plugin %u has no name or no entry", i);
        }
        struct plugin *plugin;
        TRY(add_plugin(context, arena_string(&context->arena, linked.name), "", &plugin, error));
        if (!plugin->skipped) {
            TRY(shake_hands(plugin, linked.entry, error));
        }
    }
    char *folders = arena_string(&context->arena, context->settings.plugin_path);
    if (!folders) {
        return OUT_OF_MEMORY(error);
    }
    for (const char *folder; (folder = strsep(&folders, SYSTEM_LIST_SEPARATOR));) {
        if (*folder) { /* in PATH an empty entry is the working directory; here it is nothing */
            TRY(load_folder(context, folder, TENON_LOG_WARNING, error));
        }
    }
    return load_standard_folders(context, error);
}

void unload_plugins(tenon_context *context) {
    for (const struct plugin *plugin = context->plugins; plugin; plugin = plugin->next) {
        if (plugin->library) {
            dlclose(plugin->library);
        }
    }
}

/* Finding plugin files, loading them and the handshake. */
#include "context.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#define PREFIX "tenon-"
#define SUFFIX ".so"

tenon_status plugin_skip(struct plugin *plugin, tenon_error *error, const char *format, ...) {
    char reason[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    context_log(plugin->context, TENON_LOG_INFO, "skipping %s: %s", plugin->name, reason);
    struct arena *arena = &plugin->context->arena;
    plugin->skipped = plugin->skipped ? arena_format(arena, "%s; %s", plugin->skipped, reason)
                                      : arena_string(arena, reason);
    return plugin->skipped ? TENON_OK : OUT_OF_MEMORY(error);
}

/* `name` and `path` are in the context's arena, or null if it had no room for them. */
static tenon_status add_plugin(tenon_context *context, const char *name, const char *path,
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

static tenon_status shake_hands(struct plugin *plugin, tenon_plugin_entry_function *entry,
                                tenon_error *error) {
    const tenon_plugin *offered = entry(TENON_ABI_VERSION, &plugin->services);
    if (!offered) {
        return plugin_skip(plugin, error, "it declines a host of ABI %u.%u", TENON_ABI_MAJOR,
                           TENON_ABI_MINOR);
    }
    tenon_plugin *table = &plugin->table;
    if (TENON_ABI_MAJOR_OF(offered->abi_version) != TENON_ABI_MAJOR) {
        table->abi_version = offered->abi_version;
        return plugin_skip(plugin, error, "it was built for ABI %u, and this host has ABI %u",
                           TENON_ABI_MAJOR_OF(offered->abi_version), TENON_ABI_MAJOR);
    }
    tenon_read_sized(table, sizeof *table, offered);
    if (!table->describe || !table->open || !table->close || !table->query || !table->run) {
        return plugin_skip(plugin, error, "its table lacks describe, open, close, query or run");
    }
    tenon_plugin_info info = TENON_INIT(tenon_plugin_info);
    table->describe(&info);
    if (!tenon_role_name(info.role)) {
        return plugin_skip(plugin, error, "it has the unknown role %u", info.role);
    }
    plugin->info = info;
    return TENON_OK;
}

/* dlopen maps what the headers promise, and so dies of SIGBUS on a file that was cut short. Linkers
 * put the section table last. */
static bool is_truncated(const char *path, uint64_t file_bytes) {
    FILE *file = fopen(path, "re");
    if (!file) {
        return false;
    }
    ElfW(Ehdr) header;
    bool is_native_elf = fread(&header, sizeof header, 1, file) == 1 &&
                         memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                         header.e_ehsize == sizeof header;
    fclose(file);
    return is_native_elf &&
           header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize > file_bytes;
}

static tenon_status load_file(tenon_context *context, const char *folder, const char *file,
                              tenon_error *error) {
    int name_length = (int)(strlen(file) - strlen(PREFIX SUFFIX));
    const char *name = arena_format(&context->arena, "%.*s", name_length, file + strlen(PREFIX));
    const char *path = arena_format(&context->arena, "%s/%s", folder, file);
    struct plugin *plugin;
    TRY(add_plugin(context, name, path, &plugin, error));
    if (plugin->skipped) {
        return TENON_OK;
    }
    struct stat facts;
    int failure = stat(path, &facts) == 0 ? 0 : errno;
    if (failure || !S_ISREG(facts.st_mode) || facts.st_size == 0) {
        plugin->holds_name = false;
        return plugin_skip(plugin, error, "%s",
                           failure ? strerror(failure) : "it is empty, or not a file");
    }
    if (is_truncated(path, (uint64_t)facts.st_size)) {
        return plugin_skip(plugin, error, "the file is truncated");
    }
    plugin->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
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

static int is_plugin_name(const struct dirent *entry) {
    return fnmatch(PREFIX "?*" SUFFIX, entry->d_name, 0) == 0;
}

/* Not alphasort, whose order depends on the locale. */
static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static tenon_status load_folder(tenon_context *context, const char *folder, uint32_t absent_level,
                                tenon_error *error) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_plugin_name, by_name);
    if (count < 0) {
        int failure = errno;
        context_log(context, absent_level, "cannot read the plugin folder %s: %s", folder,
                    strerror(failure));
        return failure == ENOMEM ? OUT_OF_MEMORY(error) : TENON_OK;
    }
    tenon_status status = TENON_OK;
    for (int i = 0; i < count; i++) {
        if (status == TENON_OK) {
            status = load_file(context, folder, entries[i]->d_name, error);
        }
        free(entries[i]);
    }
    free(entries);
    return status;
}

/* Absolute, or empty if unknown. Set while the library loads, since the path that it was loaded by
 * may be relative to a directory that the program then leaves. */
static char library_folder[PATH_MAX];

__attribute__((constructor)) static void find_library_folder(void) {
    Dl_info library, program;
    const void *in_program =
        (const void *)getauxval(AT_PHDR); /* NOLINT(performance-no-int-to-ptr) */
    if (!dladdr(library_folder, &library) ||
        (dladdr(in_program, &program) && program.dli_fbase == library.dli_fbase)) {
        return; /* linked into the program, whose name is whatever its caller chose */
    }
    const char *slash = strrchr(library.dli_fname, '/');
    char *given = slash ? strndup(library.dli_fname, slash + 1 - library.dli_fname) : NULL;
    if (given && !realpath(given, library_folder)) {
        library_folder[0] = '\0';
    }
    free(given);
}

static tenon_status load_beside_library(tenon_context *context, tenon_error *error) {
    if (!*library_folder) {
        return TENON_OK;
    }
    const char *folder =
        arena_format(&context->arena, "%s/tenon-%u", library_folder, TENON_ABI_MAJOR);
    return folder ? load_folder(context, folder, TENON_LOG_INFO, error) : OUT_OF_MEMORY(error);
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
    for (const char *folder; (folder = strsep(&folders, ":"));) {
        if (*folder) { /* in PATH an empty entry is the working directory; here it is nothing */
            TRY(load_folder(context, folder, TENON_LOG_WARNING, error));
        }
    }
    return load_beside_library(context, error);
}

void unload_plugins(tenon_context *context) {
    for (const struct plugin *plugin = context->plugins; plugin; plugin = plugin->next) {
        if (plugin->library) {
            dlclose(plugin->library);
        }
    }
}

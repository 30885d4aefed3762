/* The table of services that each plugin receives. */
#include "context.h"
#include "pages.h"
#include "pool.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

static const struct plugin *plugin_of(const tenon_host *host) {
    return (const struct plugin *)host;
}

static void log_message(const tenon_host *host, uint32_t level, const char *message) {
    context_log(plugin_of(host)->context, level, "%s: %s", plugin_of(host)->name, message);
}

static void parallel_for(const tenon_host *host, uint32_t threads, uint32_t count, tenon_task *task,
                         void *argument) {
    pool_run(plugin_of(host)->context->pool, threads, count, task, argument);
}

static void *allocate(const tenon_host *host, uint64_t bytes) {
    (void)host;
    return pages_allocate(bytes);
}

static void release(const tenon_host *host, void *memory, uint64_t bytes) {
    (void)host;
    pages_release(memory, bytes);
}

static const char *option(const tenon_host *host, const char *key) {
    const struct plugin *plugin = plugin_of(host);
    const struct settings *settings = &plugin->context->settings;
    const char *role = tenon_role_name(plugin->info.role);
    const char *for_role = role ? settings_option(settings, role, key) : NULL;
    const char *for_plugin = settings_option(settings, plugin->name, key);
    return for_plugin ? for_plugin : for_role;
}

static const char *cache_folder(const tenon_host *host) {
    const char *folder = plugin_of(host)->cache_folder;
    char path[PATH_MAX];
    if (!folder || snprintf(path, sizeof path, "%s/", folder) >= PATH_MAX) {
        return NULL;
    }
    bool exists = false;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        exists = mkdir(path, 0700) == 0 || errno == EEXIST;
        *slash = '/';
    }
    return exists ? folder : NULL;
}

static int32_t wants_software(const tenon_host *host, uint32_t index) {
    const struct plugin *plugin = plugin_of(host);
    const struct settings *settings = &plugin->context->settings;
    return plugin->context->opens_software ||
           plugin_is_in(plugin, (int32_t)index, settings->listed) ||
           plugin_is_in(plugin, (int32_t)index, settings->pins);
}

tenon_status services_attach(struct plugin *plugin, tenon_error *error) {
    plugin->services = (tenon_host){.size = sizeof(tenon_host),
                                    .threads = plugin->context->threads,
                                    .log = log_message,
                                    .parallel_for = parallel_for,
                                    .allocate = allocate,
                                    .release = release,
                                    .option = option,
                                    .cache_folder = cache_folder,
                                    .wants_software = wants_software};
    const char *cache = secure_getenv("XDG_CACHE_HOME");
    bool in_home = !cache || *cache != '/';
    const char *root = in_home ? secure_getenv("HOME") : cache;
    if (!root || *root != '/') {
        return TENON_OK;
    }
    plugin->cache_folder = arena_format(&plugin->context->arena, "%s%s/tenon/%s", root,
                                        in_home ? "/.cache" : "", plugin->name);
    return plugin->cache_folder ? TENON_OK : OUT_OF_MEMORY(error);
}

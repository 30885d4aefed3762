#include "services.h"

#include "buffer.h"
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

bool make_folders(const char *folder) {
    char path[PATH_MAX];
    if (!folder || snprintf(path, sizeof path, "%s/", folder) >= PATH_MAX) {
        return false;
    }
    bool exists = false;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        exists = mkdir(path, 0700) == 0 || errno == EEXIST;
        *slash = '/';
    }
    return exists;
}

static const char *cache_folder(const tenon_host *host) {
    const char *folder = plugin_of(host)->cache_folder;
    return make_folders(folder) ? folder : NULL;
}

/* By its own name: a role covers real devices alone. */
static bool is_named(const struct plugin *plugin, uint32_t index, const struct selector *list) {
    while (list && !selector_matches(list, plugin->name, 0, (int32_t)index)) {
        list = list->next;
    }
    return list;
}

static int32_t wants_software(const tenon_host *host, uint32_t index) {
    struct plugin *plugin = (struct plugin *)host;
    const struct settings *settings = &plugin->context->settings;
    bool is_wanted = plugin->context->is_listing || is_named(plugin, index, settings->listed) ||
                     is_named(plugin, index, settings->pins);
    plugin->unwanted_software |= (uint64_t)!is_wanted << index % MAX_DEVICES;
    announce(plugin->context, "open"); /* its driver is loaded now, and may not be for long */
    return is_wanted;
}

static int32_t identify(const tenon_host *host, const tenon_operand *weight, uint8_t identity[16]) {
    (void)host;
    struct hash hash;
    bool is_known = weight->memory && weight_identity((const struct traced_operand *)weight, &hash);
    if (is_known) {
        memcpy(identity, &hash, sizeof hash);
    }
    return is_known;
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
                                    .wants_software = wants_software,
                                    .identify = identify};
    const char *root = plugin->context->cache_folder;
    plugin->cache_folder =
        root ? arena_format(&plugin->context->arena, "%s/%s", root, plugin->name) : NULL;
    return plugin->cache_folder || !root ? TENON_OK : OUT_OF_MEMORY(error);
}

tenon_status find_cache_folder(tenon_context *context, tenon_error *error) {
    const char *ending, *root = system_cache_root(&ending);
    if (!root) {
        return TENON_OK;
    }
    context->cache_folder = arena_format(&context->arena, "%s%s/tenon", root, ending);
    return context->cache_folder ? TENON_OK : OUT_OF_MEMORY(error);
}

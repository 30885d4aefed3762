#include "context.h"

void context_log(const tenon_context *context, uint32_t level, const char *format, ...) {
    if (context->log && level <= context->settings.log_level) {
        char message[1024];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        context->log(context->log_user, level, message);
    }
}

/* The turnstile keeps a steady flow of runs from starving a thread that must move a buffer. */
void storage_lock(tenon_context *context, bool exclusive) {
    pthread_mutex_lock(&context->storage_turnstile);
    if (exclusive) {
        pthread_rwlock_wrlock(&context->storage_lock);
    } else {
        pthread_rwlock_rdlock(&context->storage_lock);
    }
    pthread_mutex_unlock(&context->storage_turnstile);
}

void storage_unlock(tenon_context *context) {
    pthread_rwlock_unlock(&context->storage_lock);
}

void context_enrol(tenon_context *context, struct link **list, struct link *link) {
    pthread_mutex_lock(&context->lists_lock);
    link_insert(list, link);
    pthread_mutex_unlock(&context->lists_lock);
}

void context_discharge(tenon_context *context, const struct link *link) {
    pthread_mutex_lock(&context->lists_lock);
    link_remove(link);
    pthread_mutex_unlock(&context->lists_lock);
}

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

uint32_t tenon_context_threads(const tenon_context *context) {
    return context->threads;
}

uint32_t tenon_context_plugin_count(const tenon_context *context) {
    return context->plugin_count;
}

uint32_t tenon_context_device_count(const tenon_context *context) {
    return context->device_count;
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

tenon_status tenon_context_plugin(const tenon_context *context, uint32_t index,
                                  tenon_plugin_report *report) {
    const struct plugin *plugin = context->plugins;
    while (plugin && plugin->index != index) {
        plugin = plugin->next;
    }
    if (!plugin) {
        return TENON_OUT_OF_RANGE;
    }
    TRY(tenon_check_sized(report, "tenon_plugin_report", NULL));
    tenon_plugin_report full = {.size = sizeof full,
                                .role = plugin->info.role,
                                .name = plugin->name,
                                .path = plugin->path,
                                .description = or_empty(plugin->info.description),
                                .skipped = plugin->skipped,
                                .abi_version = plugin->table.abi_version};
    tenon_write_sized(report, &full);
    return TENON_OK;
}

tenon_status tenon_context_device(const tenon_context *context, uint32_t index,
                                  tenon_device_report *report) {
    if (index >= context->device_count) {
        return TENON_OUT_OF_RANGE;
    }
    const struct device *device = context->devices[index];
    TRY(tenon_check_sized(report, "tenon_device_report", NULL));
    tenon_device_report full = {
        .size = sizeof full,
        .plugin = device->plugin->index,
        .role = device->plugin->info.role,
        .flags =
            device->traits.flags | (space_is_host(device->space) ? TENON_DEVICE_IN_HOST_MEMORY : 0),
        .name = device->name,
        .description = device->traits.description,
        .tier = device->traits.tier,
        .memory_bytes = device->space->budget.limit,
        .memory_used = device->space->budget.used,
        .batch_sizes = device->traits.batch_sizes,
        .tunables = device->traits.tunables};
    tenon_write_sized(report, &full);
    return TENON_OK;
}

#include "context.h"

#include "machine.h"
#include "pages.h"
#include "pool.h"

#include <stdlib.h>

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

static tenon_status size_to_machine(tenon_context *context, tenon_error *error) {
    const struct settings *settings = &context->settings;
    struct machine_limits limits = machine_limits();
    /* An eighth is left for the program and the system. */
    uint64_t memory_bytes = limits.memory_bytes / 8 * 7;
    uint32_t usual_threads = limits.big_cpus ? limits.big_cpus : limits.cpus;
    TRY(settings_count(settings, "host", "cpus", &limits.cpus, error));
    TRY(settings_count(settings, "host", "cpus", &usual_threads, error));
    TRY(settings_size(settings, "host", "memory", &memory_bytes, error));

    /* Threads beyond the CPUs would only wait for each other. */
    context->cpus = limits.cpus;
    context->threads =
        (uint32_t)min_u64(settings->threads ? settings->threads : usual_threads, limits.cpus);
    context->host = (struct space){.name = "host",
                                   .budget.limit = memory_bytes,
                                   .alignment = HOST_ALIGNMENT,
                                   .largest_buffer = UINT64_MAX};
    context->spaces[context->space_count++] = &context->host;
    context->pool = pool_create(limits.cpus);
    return context->pool ? TENON_OK : OUT_OF_MEMORY(error);
}

static tenon_status start(tenon_context *context, const tenon_context_config *config,
                          tenon_error *error) {
    TRY(settings_read(&context->settings, config, &context->arena, error));
    TRY(size_to_machine(context, error));
    TRY(settings_count(&context->settings, "host", "software", &context->opens_software, error));
    context->group_limit = UINT64_MAX;
    TRY(settings_size(&context->settings, "host", "offload", &context->group_limit, error));
    TRY(load_plugins(context, config, error));
    TRY(open_devices(context, error));
    for (const struct option *option = context->settings.options; option; option = option->next) {
        if (!option->asked_for) {
            context_log(context, TENON_LOG_WARNING, "no open device uses the option %s.%s",
                        option->owner, option->key);
        }
    }
    return TENON_OK;
}

tenon_status tenon_context_create(const tenon_context_config *config, tenon_context **context,
                                  tenon_error *error) {
    TRY(tenon_check_sized(config, "tenon_context_config", error));
    tenon_context_config full;
    tenon_read_sized(&full, sizeof full, config);
    tenon_context *created = calloc(1, sizeof *created);
    if (!created) {
        return OUT_OF_MEMORY(error);
    }
    created->log = full.log;
    created->log_user = full.log_user;
    pthread_rwlock_init(&created->storage_lock, NULL);
    pthread_mutex_init(&created->storage_turnstile, NULL);
    pthread_mutex_init(&created->settling_lock, NULL);
    tenon_status status = start(created, &full, error);
    if (status != TENON_OK) {
        tenon_context_destroy(created);
        return status;
    }
    *context = created;
    return TENON_OK;
}

void tenon_context_destroy(tenon_context *context) {
    if (context) {
        close_devices(context);
        pool_destroy(context->pool);
        unload_plugins(context);
        pthread_rwlock_destroy(&context->storage_lock);
        pthread_mutex_destroy(&context->storage_turnstile);
        pthread_mutex_destroy(&context->settling_lock);
        arena_free(&context->arena);
        free(context);
    }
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
    tenon_device_report full = {.size = sizeof full,
                                .plugin = device->plugin->index,
                                .role = device->plugin->info.role,
                                .flags = device->traits.flags,
                                .name = device->name,
                                .description = or_empty(device->traits.description),
                                .tier = or_empty(device->traits.tier),
                                .memory_bytes = device->space->budget.limit,
                                .memory_used = device->space->budget.used};
    tenon_write_sized(report, &full);
    return TENON_OK;
}

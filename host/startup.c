#include "startup.h"

#include "devices.h"
#include "loader.h"
#include "machine.h"
#include "pages.h"
#include "pool.h"
#include "services.h"

#include <stdlib.h>

static tenon_status size_to_machine(tenon_context *context, tenon_error *error) {
    const struct settings *settings = &context->settings;
    struct machine_limits limits = machine_limits();
    /* An eighth is left for the program and the system. */
    uint64_t memory_bytes = limits.memory_bytes / 8 * 7;
    uint32_t usual_threads = limits.big_cpus ? limits.big_cpus : limits.cpus;
    TRY(settings_count(settings, "host", "cpus", &limits.cpus, error));
    TRY(settings_count(settings, "host", "cpus", &usual_threads, error));
    TRY(settings_size(settings, "host", "memory", &memory_bytes, error));
    uint32_t pins = 1;
    TRY(settings_number(settings, "pin", 1, &pins, error));

    /* Threads beyond the CPUs would only wait for each other. */
    context->cpus = limits.cpus;
    context->threads =
        (uint32_t)min_u64(settings->threads ? settings->threads : usual_threads, limits.cpus);
    context->host = (struct space){.name = "host",
                                   .budget.limit = memory_bytes,
                                   .alignment = HOST_ALIGNMENT,
                                   .largest_buffer = UINT64_MAX};
    context->spaces[context->space_count++] = &context->host;
    if (pins && !topology_read(&context->topology, &limits.usable, "/sys/devices/system/node",
                               context->threads)) {
        return OUT_OF_MEMORY(error);
    }
    context->pool = pool_create(limits.cpus, &context->topology);
    return context->pool ? TENON_OK : OUT_OF_MEMORY(error);
}

static tenon_status read_options(tenon_context *context, tenon_error *error) {
    const struct settings *settings = &context->settings;
    context->group_limit = UINT64_MAX;
    context->least_precision = USUAL_PRECISION;
    context->probe_seconds = UINT32_MAX;
    TRY(settings_size(settings, "host", "offload", &context->group_limit, error));
    TRY(settings_number(settings, "software", MAX_THREADS, &context->is_listing, error));
    TRY(settings_number(settings, "lazy", 1, &context->is_lazy, error));
    TRY(settings_number(settings, "precision", F32_PRECISION, &context->least_precision, error));
    return settings_number(settings, "probe", MOST_PROBE_SECONDS, &context->probe_seconds, error);
}

tenon_status context_begin(const tenon_context_config *config, tenon_context **context,
                           tenon_error *error) {
    tenon_context *created = calloc(1, sizeof *created);
    if (!created) {
        return OUT_OF_MEMORY(error);
    }
    created->log = config->log;
    created->log_user = config->log_user;
    pthread_rwlock_init(&created->storage_lock, NULL);
    pthread_mutex_init(&created->storage_turnstile, NULL);
    pthread_mutex_init(&created->settling_lock, NULL);
    pthread_mutex_init(&created->lists_lock, NULL);
    tenon_status status = settings_read(&created->settings, config, &created->arena, error);
    status = status ? status : size_to_machine(created, error);
    status = status ? status : find_cache_folder(created, error);
    status = status ? status : read_options(created, error);
    if (status != TENON_OK) {
        tenon_context_destroy(created);
        return status;
    }
    *context = created;
    return TENON_OK;
}

tenon_status tenon_context_create(const tenon_context_config *config, tenon_context **context,
                                  tenon_error *error) {
    TRY(tenon_check_sized(config, "tenon_context_config", error));
    tenon_context_config full;
    tenon_read_sized(&full, sizeof full, config);
    tenon_context *created;
    TRY(context_begin(&full, &created, error));
    tenon_status status = load_plugins(created, &full, error);
    status = status ? status : open_devices(created, error);
    status = status ? status : check_selection(created, error);
    if (status != TENON_OK) {
        tenon_context_destroy(created);
        return status;
    }
    for (const struct option *option = created->settings.options; option; option = option->next) {
        if (!option->asked_for) {
            context_log(created, TENON_LOG_WARNING, "no open device uses the option %s.%s",
                        option->owner, option->key);
        }
    }
    *context = created;
    return TENON_OK;
}

void tenon_context_destroy(tenon_context *context) {
    if (context) {
        close_devices(context);
        pool_destroy(context->pool);
        topology_free(&context->topology);
        unload_plugins(context);
        pthread_rwlock_destroy(&context->storage_lock);
        pthread_mutex_destroy(&context->storage_turnstile);
        pthread_mutex_destroy(&context->settling_lock);
        pthread_mutex_destroy(&context->lists_lock);
        arena_free(&context->arena);
        free(context);
    }
}

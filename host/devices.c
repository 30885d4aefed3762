#include "devices.h"

#include "pages.h"
#include "selection.h"

static bool covers(const struct selector *selector, const struct plugin *plugin, int32_t ordinal) {
    return selector_matches(selector, plugin->name, plugin->info.role, ordinal);
}

const char *reason_to_leave(const struct plugin *plugin, int32_t ordinal) {
    const struct settings *settings = &plugin->context->settings;
    for (const struct selector *it = settings->excluded; it; it = it->next) {
        if (covers(it, plugin, ordinal) && (it->ordinal == ANY_ORDINAL || ordinal != ANY_ORDINAL)) {
            return "excluded by TENON_BACKEND";
        }
    }
    if (plugin->info.role == TENON_ROLE_ACCELERATOR && settings->listed &&
        !plugin_is_in(plugin, ordinal, settings->listed) &&
        !plugin_is_in(plugin, ordinal, settings->pins)) {
        return "not listed in TENON_BACKEND";
    }
    return NULL;
}

static bool read_extension(const struct device *device, const char *name, void *table,
                           uint32_t size) {
    const tenon_plugin *plugin = &device->plugin->table;
    const void *found = plugin->extension ? plugin->extension(device->handle, name) : NULL;
    tenon_read_sized(table, size, found);
    return found;
}

/* Returns what is wrong with the device's tables or traits, or null. */
static const char *read_extensions(struct device *device) {
    tenon_memory_table *memory = &device->memory;
    if (read_extension(device, TENON_EXTENSION_MEMORY, memory, sizeof *memory) &&
        !(memory->allocate && memory->release && memory->create_queue && memory->destroy_queue &&
          memory->wait && memory->write && memory->read && memory->fill && memory->copy)) {
        return "its memory table is incomplete";
    }
    tenon_segment_table *segment = &device->segment;
    if (read_extension(device, TENON_EXTENSION_SEGMENT, segment, sizeof *segment) &&
        !(segment->prepare && segment->run && segment->release)) {
        return "its segment table is incomplete";
    }
    tenon_packing_table *packing = &device->packing;
    if (read_extension(device, TENON_EXTENSION_PACKING, packing, sizeof *packing) &&
        !(packing->use && packing->unit_rows && packing->pack && packing->unpack)) {
        return "its packing table is incomplete";
    }
    tenon_claim_table *claim = &device->claim;
    if (read_extension(device, TENON_EXTENSION_CLAIM, claim, sizeof *claim) &&
        !(claim->match && claim->query && segment->prepare)) {
        return "its claim table is incomplete, or has no segment table";
    }
    tenon_event_table *events = &device->events;
    if (read_extension(device, TENON_EXTENSION_EVENTS, events, sizeof *events) &&
        !(events->create && events->destroy && events->record && events->follow && events->finish &&
          events->copy_from_peer && memory->allocate)) {
        return "its event table is incomplete, or has no memory table";
    }
    if (device->traits.alignment & (device->traits.alignment - 1)) {
        return "its alignment is not a power of two";
    }
    return NULL;
}

/* What the traits point to must outlast a `close`. */
static tenon_status keep_traits(struct device *device, tenon_error *error) {
    struct arena *arena = &device->plugin->context->arena;
    tenon_device_traits *traits = &device->traits;
    size_t count = 0;
    while (traits->batch_sizes && traits->batch_sizes[count]) {
        count++;
    }
    uint32_t *sizes = ARENA_NEW(arena, uint32_t, count + 1);
    traits->batch_sizes =
        sizes && count ? memcpy(sizes, traits->batch_sizes, count * sizeof *sizes) : sizes;
    traits->description = arena_string(arena, traits->description ? traits->description : "");
    traits->tier = arena_string(arena, traits->tier ? traits->tier : "");
    traits->tunables = arena_string(arena, traits->tunables ? traits->tunables : "");
    return sizes && traits->description && traits->tier && traits->tunables ? TENON_OK
                                                                            : OUT_OF_MEMORY(error);
}

/* The budget of the physical card, which an earlier device may share; null when out of memory. */
static struct budget *card_budget(tenon_context *context, const tenon_device_traits *traits) {
    static const uint8_t unknown[sizeof traits->uuid];
    bool identified = memcmp(traits->uuid, unknown, sizeof unknown) != 0;
    for (uint32_t i = 0; identified && i < context->device_count; i++) {
        const struct device *other = context->devices[i];
        if (other->space && !space_is_host(other->space) &&
            memcmp(other->traits.uuid, traits->uuid, sizeof unknown) == 0) {
            return other->space->budget.parent;
        }
    }
    struct budget *card = ARENA_NEW(&context->arena, struct budget, 1);
    if (card) {
        card->limit = traits->memory_bytes;
        card->parent = traits->flags & TENON_DEVICE_SHARED_MEMORY ? &context->host.budget : NULL;
    }
    return card;
}

static tenon_status attach_space(struct device *device, tenon_error *error) {
    tenon_context *context = device->plugin->context;
    const tenon_device_traits *traits = &device->traits;
    if (!device->memory.allocate) {
        device->space = &context->host;
        context->host.devices |= device_bit(device);
        return TENON_OK;
    }
    uint64_t limit = UINT64_MAX;
    const char *owners[] = {tenon_role_name(device->plugin->info.role), device->plugin->name,
                            device->name};
    for (size_t i = 0; i < COUNT(owners); i++) {
        TRY(settings_size(&context->settings, owners[i], "memory", &limit, error));
    }
    struct space *space = ARENA_NEW(&context->arena, struct space, 1);
    struct budget *card = card_budget(context, traits);
    if (!space || !card) {
        return OUT_OF_MEMORY(error);
    }
    *space = (struct space){
        .name = device->name,
        .index = context->space_count,
        .table = &device->memory,
        .events = device->events.create ? &device->events : NULL,
        .devices = device_bit(device),
        .handle = device->handle,
        .process = getpid(),
        .family = device->plugin,
        .budget = {.limit = min_u64(limit, traits->memory_bytes), .parent = card},
        .alignment = max_u64(traits->alignment, HOST_ALIGNMENT),
        .largest_buffer = traits->largest_buffer ? traits->largest_buffer : UINT64_MAX,
        .link_bytes_per_second = traits->link_bytes_per_second,
    };
    device->space = context->spaces[context->space_count++] = space;
    return TENON_OK;
}

/* Leaves the plugin's own verdict in `outcome` and `cause`; fails only if the context must. */
static tenon_status open_device(struct plugin *plugin, int32_t ordinal, tenon_status *outcome,
                                tenon_error *cause, tenon_error *error) {
    tenon_context *context = plugin->context;
    if (context->device_count == MAX_DEVICES) {
        *outcome = TENON_FAIL(cause, TENON_UNSUPPORTED, "%d devices are open already", MAX_DEVICES);
        return TENON_OK;
    }
    struct device *device = ARENA_NEW(&context->arena, struct device, 1);
    const char *name = plugin->info.device_limit > 1
                           ? arena_format(&context->arena, "%s:%d", plugin->name, ordinal)
                           : plugin->name;
    if (!device || !name) {
        return OUT_OF_MEMORY(error);
    }
    *device = (struct device){.plugin = plugin,
                              .index = context->device_count,
                              .ordinal = ordinal,
                              .name = name,
                              .traits = TENON_INIT(tenon_device_traits)};
    announce(context, "open");
    *outcome = plugin->table.open(&plugin->services, (uint32_t)ordinal, &device->traits,
                                  &device->handle, cause);
    if (*outcome == TENON_INVALID) {
        return TENON_FAIL(error, TENON_INVALID, "%s: %s", name, cause->message);
    }
    if (*outcome != TENON_OK) {
        return TENON_OK;
    }
    bool is_unwanted = device->traits.flags & TENON_DEVICE_SOFTWARE &&
                       !plugin->services.wants_software(&plugin->services, (uint32_t)ordinal);
    const char *fault =
        is_unwanted ? "a software device is opened only if named" : read_extensions(device);
    if (fault) {
        plugin->table.close(device->handle);
        *outcome = TENON_FAIL(cause, TENON_UNSUPPORTED, "%s", fault);
        return TENON_OK;
    }
    context->devices[context->device_count++] = device;
    device->rank = device_rank(&context->settings, device);
    context_log(context, TENON_LOG_INFO, "opened %s from %s", name,
                *plugin->path ? plugin->path : "the program");
    TRY(keep_traits(device, error));
    return attach_space(device, error);
}

/* The device keeps its first traits, since plans and budgets rest on them. */
tenon_status restart_device(struct device *device, tenon_error *error) {
    const struct plugin *plugin = device->plugin;
    struct space *space = space_is_host(device->space) ? NULL : device->space;
    if (!device->is_closed) {
        plugin->table.close(device->handle);
    }
    struct device fresh = *device;
    fresh.traits = TENON_INIT(tenon_device_traits);
    tenon_error cause = {sizeof cause, "it has no such device"};
    tenon_status status = plugin->table.open(&plugin->services, (uint32_t)device->ordinal,
                                             &fresh.traits, &fresh.handle, &cause);
    const char *fault = status ? NULL : read_extensions(&fresh);
    if (!status && !fault &&
        (!fresh.memory.allocate != !space || !fresh.events.create != !device->events.create ||
         fresh.traits.alignment > device->space->alignment ||
         memcmp(fresh.traits.uuid, device->traits.uuid, sizeof fresh.traits.uuid) != 0)) {
        fault = "another device has taken its number";
    }
    if (fault) {
        plugin->table.close(fresh.handle);
        status = TENON_FAIL(&cause, TENON_DEVICE_FAILED, "%s", fault);
    }
    fresh.traits = device->traits;
    if (status == TENON_OK) {
        *device = fresh;
    }
    device->is_closed = status != TENON_OK;
    if (space) {
        space->handle = device->handle;
        space->process = device->is_closed ? 0 : getpid();
    }
    return status ? TENON_FAIL(error, status, "%s: %s", device->name, cause.message) : TENON_OK;
}

static int32_t ordinal_limit(const struct plugin *plugin) {
    return (int32_t)min_u64(max_u64(plugin->info.device_limit, 1), MAX_DEVICES);
}

static tenon_status open_plugin(struct plugin *plugin, tenon_error *error) {
    uint32_t before = plugin->context->device_count;
    int32_t limit = ordinal_limit(plugin);
    const char *left_because = NULL;
    tenon_error cause = TENON_INIT(tenon_error);
    tenon_status outcome = TENON_OK;
    for (int32_t ordinal = 0; ordinal < limit && outcome != TENON_NOT_FOUND; ordinal++) {
        const char *reason = reason_to_leave(plugin, ordinal);
        if (reason) {
            left_because = reason;
            continue;
        }
        tenon_error_format(&cause, "it has no such device");
        TRY(open_device(plugin, ordinal, &outcome, &cause, error));
        if (outcome != TENON_OK && outcome != TENON_NOT_FOUND) {
            plugin->failed_ordinals |= UINT64_C(1) << ordinal;
            plugin->unwanted_software &= ~((uint64_t)(outcome != TENON_UNSUPPORTED) << ordinal);
            TRY(limit > 1 ? plugin_skip(plugin, error, "device %d: %s", ordinal, cause.message)
                          : plugin_skip(plugin, error, "%s", cause.message));
        }
    }
    if (plugin->context->device_count > before || plugin->skipped) {
        return TENON_OK;
    }
    if (outcome != TENON_OK && left_because) {
        return plugin_skip(plugin, error, "%s (lower numbers are %s)", cause.message, left_because);
    }
    return plugin_skip(plugin, error, "%s", outcome == TENON_OK ? left_because : cause.message);
}

/* The plugin that a selector names, preferring one that can say why it is not in use. */
static const struct plugin *find_plugin(const tenon_context *context,
                                        const struct selector *selector) {
    const struct plugin *found = NULL;
    for (const struct plugin *plugin = context->plugins; plugin; plugin = plugin->next) {
        if (covers(selector, plugin, ANY_ORDINAL) && (!found || plugin->holds_name)) {
            found = plugin;
        }
    }
    return found;
}

static tenon_status check_usable(const tenon_context *context, const struct selector *selector,
                                 const char *variable, tenon_error *error) {
    char names[512] = "";
    for (uint32_t i = 0; i < context->device_count; i++) {
        const struct device *device = context->devices[i];
        if (selects(selector, device)) {
            return TENON_OK;
        }
    }
    const struct plugin *plugin = find_plugin(context, selector);
    if (plugin) {
        const char *left_because = reason_to_leave(plugin, selector->ordinal);
        const char *reason = plugin->skipped ? plugin->skipped : left_because;
        if (plugin->table.open && plugin->info.role && selector->ordinal >= ordinal_limit(plugin)) {
            reason = NULL;
        }
        return TENON_FAIL(error, TENON_NOT_FOUND, "%s: %s is not usable: %s", variable,
                          selector->text, reason ? reason : "there is no such device");
    }
    for (plugin = context->plugins; plugin; plugin = plugin->next) {
        size_t length = strlen(names);
        if (plugin->holds_name) {
            snprintf(names + length, sizeof names - length, "%s%s", length ? ", " : "",
                     plugin->name);
        }
    }
    return TENON_FAIL(error, TENON_NOT_FOUND,
                      "%s: no plugin has the name or role \"%s\" (found: %s)", variable,
                      selector->text, *names ? names : "none");
}

tenon_status open_devices(tenon_context *context, tenon_error *error) {
    for (struct plugin *plugin = context->plugins; plugin; plugin = plugin->next) {
        if (!plugin->skipped) {
            TRY(open_plugin(plugin, error));
        }
    }
    return TENON_OK;
}

tenon_status check_selection(const tenon_context *context, tenon_error *error) {
    for (const struct selector *it = context->settings.listed; it; it = it->next) {
        TRY(check_usable(context, it, "TENON_BACKEND", error));
    }
    for (const struct selector *it = context->settings.pins; it; it = it->next) {
        TRY(check_usable(context, it, "TENON_OPS", error));
    }
    /* Not an error: removing a plugin's package must not break those who excluded it. */
    for (const struct selector *it = context->settings.excluded; it; it = it->next) {
        if (!find_plugin(context, it)) {
            context_log(context, TENON_LOG_WARNING, "TENON_BACKEND: there is no \"%s\" to exclude",
                        it->text);
        }
    }
    return TENON_OK;
}

void close_devices(tenon_context *context) {
    while (context->device_count) {
        const struct device *device = context->devices[--context->device_count];
        if (device->is_closed) {
            continue;
        }
        if (space_is_orphaned(device->space)) {
            device->plugin->library = NULL; /* unloading would run the driver's destructors */
        } else {
            device->plugin->table.close(device->handle);
        }
    }
}

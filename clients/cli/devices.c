/* tenon devices: every plugin found, with its devices or the reason why it has none. */
#include "cli.h"

static void print_field(const char *before, const char *text) {
    if (text && *text) {
        fputs(before, stdout);
        cli_print_name(text, 0);
    }
}

/* Steps `index` past the next device of a plugin; false when there are no more. */
static bool next_device(const tenon_context *context, uint32_t plugin, uint32_t *index,
                        tenon_device_report *device) {
    *device = TENON_INIT(tenon_device_report);
    while (tenon_context_device(context, (*index)++, device) == TENON_OK) {
        if (device->plugin == plugin) {
            return true;
        }
    }
    return false;
}

static void print_plugin(const tenon_context *context, uint32_t index,
                         const tenon_plugin_report *plugin) {
    print_field("", plugin->name);
    print_field(": ", plugin->description);
    print_field("\n  file     ", plugin->path);
    tenon_device_report device;
    for (uint32_t next = 0; next_device(context, index, &next, &device);) {
        print_field("\n  device   ", device.name);
        print_field(": ", device.description);
        print_field("\n           role ", tenon_role_name(device.role));
        print_field(", tier ", device.tier);
        if (device.role == TENON_ROLE_CPU) {
            printf(", %u threads", tenon_context_threads(context));
        }
        printf(", %.1f GiB", (double)device.memory_bytes / (1 << 30));
        fputs(device.flags & TENON_DEVICE_SHARED_MEMORY ? " shared with the host" : "", stdout);
        fputs(device.flags & TENON_DEVICE_SAME_BITS ? ", the same bits for any batch" : "", stdout);
        fputs(device.flags & TENON_DEVICE_SOFTWARE ? ", software: used only if named" : "", stdout);
    }
    print_field("\n  skipped  ", plugin->skipped);
    putchar('\n');
}

static json_t *plugin_json(const tenon_context *context, uint32_t index,
                           const tenon_plugin_report *plugin) {
    json_t *devices = json_array();
    tenon_device_report device;
    for (uint32_t next = 0; next_device(context, index, &next, &device);) {
        cli_json_append(&devices,
                        json_pack("{so so so so sI sb sb sb}", "name", cli_json_text(device.name),
                                  "description", cli_json_text(device.description), "role",
                                  cli_json_text(tenon_role_name(device.role)), "tier",
                                  cli_json_text(device.tier), "memory_bytes",
                                  (json_int_t)device.memory_bytes, "shared_memory",
                                  (device.flags & TENON_DEVICE_SHARED_MEMORY) != 0, "software",
                                  (device.flags & TENON_DEVICE_SOFTWARE) != 0, "same_bits",
                                  (device.flags & TENON_DEVICE_SAME_BITS) != 0));
    }
    return json_pack("{so so so so so so}", "name", cli_json_text(plugin->name), "path",
                     cli_json_text(plugin->path), "description", cli_json_text(plugin->description),
                     "role", cli_json_text(tenon_role_name(plugin->role)), "skipped",
                     cli_json_text(plugin->skipped), "devices", devices);
}

static int list_plugins(const tenon_context *context, bool json) {
    json_t *plugins = json ? json_array() : NULL;
    tenon_plugin_report plugin = TENON_INIT(tenon_plugin_report);
    for (uint32_t i = 0; tenon_context_plugin(context, i, &plugin) == TENON_OK; i++) {
        if (json) {
            cli_json_append(&plugins, plugin_json(context, i, &plugin));
        } else {
            print_plugin(context, i, &plugin);
        }
    }
    if (json) {
        return cli_print_json(
            json_pack("{si so}", "threads", tenon_context_threads(context), "plugins", plugins));
    }
    if (tenon_context_plugin_count(context) == 0) {
        return cli_fail("no plugins found; TENON_PLUGIN_PATH adds folders to search");
    }
    return CLI_OK;
}

#define LISTING "host.software=1"

/* The list is what a user needs to mend a wrong setting. */
static bool open_with_defaults(tenon_context **context) {
    tenon_context_config config = {sizeof config,
                                   .backend = "",
                                   .ops = "",
                                   .cpu_isa = "",
                                   .options = LISTING,
                                   .strict = -1,
                                   .log_level = TENON_LOG_ERROR};
    return tenon_context_create(&config, context, NULL) == TENON_OK;
}

int cli_devices(int argc, char **argv) {
    bool json = false;
    const cli_option options[] = {cli_json_option(&json)};
    cli_parse(argc, argv, "List every plugin found, with its devices or why it was skipped.",
              options, COUNT(options));

    tenon_error error = TENON_INIT(tenon_error);
    tenon_context *context;
    tenon_status status = cli_context_create_with(0, LISTING, &context, &error);
    if (status != TENON_OK && !open_with_defaults(&context)) {
        return cli_fail("%s", error.message);
    }
    int result = list_plugins(context, json);
    tenon_context_destroy(context);
    fflush(stdout);
    return status ? cli_fail("%s", error.message) : result;
}

/* A plugin with the fault that its option "fault" names, or with none. */
#include <tenon/plugin_memory.h>

static const char *fault;

static int has_fault(const char *name) {
    return fault && strcmp(fault, name) == 0;
}

static void describe(tenon_plugin_info *info) {
    info->role = has_fault("role") ? 99 : TENON_ROLE_ACCELERATOR;
}

static tenon_status open_device(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **device, tenon_error *error) {
    (void)host, (void)index;
    traits->alignment = has_fault("alignment") ? 48 : 0;
    *device = NULL;
    return has_fault("driver") ? TENON_FAIL(error, TENON_NOT_FOUND, "no driver") : TENON_OK;
}

static void close_device(void *device) {
    (void)device;
}

static const char *query(void *device, const tenon_node *node, tenon_bid *bid) {
    (void)device, (void)node, (void)bid;
    return "it runs nothing";
}

static tenon_status run(void *device, const tenon_node *node, const tenon_launch *launch,
                        tenon_error *error) {
    (void)device, (void)launch;
    return TENON_FAIL(error, TENON_DEVICE_FAILED, "it never bid for %s", node->name);
}

static const void *extension(void *device, const char *name) {
    (void)device;
    static const tenon_memory_table hollow = {.size = sizeof hollow};
    int offers = has_fault("memory") || has_fault("older");
    return offers && strcmp(name, TENON_EXTENSION_MEMORY) == 0 ? &hollow : NULL;
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    static struct {
        tenon_plugin table;
        void *later_function;
    } offered;
    tenon_plugin *table = &offered.table;
    fault = host->option(host, "fault");
    *table = (tenon_plugin){sizeof *table, abi_version, describe, open_device,
                            close_device,  query,       run,      .extension = extension};
    if (has_fault("major")) {
        table->abi_version += 1 << 16;
    } else if (has_fault("newer")) {
        table->abi_version += 5;
        table->size = sizeof offered;
    } else if (has_fault("older")) {
        table->size = offsetof(tenon_plugin, extension);
    } else if (has_fault("table")) {
        table->run = NULL;
    }
    return has_fault("decline") ? NULL : table;
}

#include "formats.h"
#include "gpu/claims.h"
#include "gpu/proof.h"
#include "gpu/segment.h"
#include "ops/ops.h"
#include "transfers.h"

static void describe(tenon_plugin_info *info) {
    info->role = TENON_ROLE_ACCELERATOR;
    info->description = "GPUs with Vulkan 1.2";
    info->device_limit = 64;
}

static const char *query(void *device, const tenon_node *node, tenon_bid *bid) {
    program estimate = {.device = device};
    add_nodes(&estimate, &node, 1);
    bid->nanoseconds = (uint64_t)estimate.nanoseconds;
    bid->workspace_bytes = estimate.workspace_bytes;
    uint64_t largest = tenon_span(node->output); /* operands may share their memory */
    for (uint32_t i = 0; i < node->input_count; i++) {
        largest = node->inputs[i] ? MAX(largest, tenon_span(node->inputs[i])) : largest;
    }
    if (!estimate.refusal && estimate.workspace_bytes &&
        largest + estimate.workspace_bytes > estimate.device->can.heap_bytes) {
        return "it needs more memory than the device has";
    }
    return estimate.refusal;
}

static tenon_status open_proven(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **opened, tenon_error *error) {
    TRY(device_open(host, index, traits, opened, error));
    vulkan_device *device = *opened;
    device_abilities *can = &device->can;
    char identity[sizeof can->properties.deviceName + 64];
    snprintf(identity, sizeof identity, "%s, with driver %#x", can->properties.deviceName,
             can->properties.driverVersion);
    prover it = {host,
                 device,
                 identity,
                 query,
                 &vulkan_memory_table,
                 &gpu_segment_table,
                 {{"integer_dot", &can->integer_dot},
                  {"fusion", &can->tuned.fusion},
                  {"cooperative_matrix", (int *)&can->matrix.m}}};
    tenon_status status = prove_paths(&it, !(traits->flags & TENON_DEVICE_SOFTWARE), error);
    device_name_tier(device);
    if (status != TENON_OK) {
        device_close(device);
    }
    return status;
}

static const void *extension(void *device, const char *name) {
    (void)device;
    if (strcmp(name, TENON_EXTENSION_CLAIM) == 0) {
        return &gpu_claim_table;
    }
    if (strcmp(name, TENON_EXTENSION_MEMORY) == 0) {
        return &vulkan_memory_table;
    }
    if (strcmp(name, TENON_EXTENSION_SEGMENT) == 0) {
        return &gpu_segment_table;
    }
    return strcmp(name, TENON_EXTENSION_PACKING) == 0 ? &gpu_packing_table : NULL;
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    (void)abi_version, (void)host;
    static const tenon_plugin plugin = {sizeof plugin, TENON_ABI_VERSION, describe,
                                        open_proven,   device_close,      query,
                                        run_node,      extension,         .params_minor = 1};
    return &plugin;
}

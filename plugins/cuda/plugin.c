#include "events.h"
#include "gpu/claims.h"
#include "gpu/proof.h"
#include "gpu/segment.h"
#include "memory.h"
#include "ops/ops.h"
#include "vendor.h"

static void describe(tenon_plugin_info *info) {
    info->role = TENON_ROLE_ACCELERATOR;
    info->description = VENDOR " GPUs: " TARGETS;
    info->device_limit = 64;
}

/* A bid must hold however the operands come to lie, and the kernels differ by that. It has the time
 * of aligned and packed ones, and the larger workspace. */
static const char *query(void *device, const tenon_node *node, tenon_bid *bid) {
    op_family family = family_of(node->op);
    program estimate = {.device = device, .assumes_wide = false};
    if (family == FAMILY_PRODUCT || family == FAMILY_ATTENTION) {
        add_nodes(&estimate, &node, 1);
    }
    estimate = (program){device, .assumes_wide = true, .refusal = estimate.refusal,
                         .workspace_bytes = estimate.workspace_bytes};
    add_nodes(&estimate, &node, 1);
    bid->nanoseconds = (uint64_t)estimate.nanoseconds;
    bid->workspace_bytes = estimate.workspace_bytes;
    return estimate.refusal;
}

static tenon_status open_proven(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **opened, tenon_error *error) {
    TRY(device_open(host, index, traits, opened, error));
    cuda_device *device = *opened;
    tuning *tuned = &device->tuned;
    char identity[sizeof device->name + 64];
    snprintf(identity, sizeof identity, "%s, %s, with a driver for " INTERFACE " %d", device->name,
             device->architecture, device->driver.version);
    prover it = {.host = host,
                 .device = device,
                 .identity = identity,
                 .query = query,
                 .memory = &cuda_memory_table,
                 .segments = &gpu_segment_table,
                 .paths = {{"graphs", &tuned->graphs},
                           {"fusion", &tuned->fusion},
                           {"early_launch", &tuned->early_launch},
                           {"wgmma", &tuned->wgmma}}};
    tenon_status status = prove_paths(&it, true, error);
    describe_code(device);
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
    return strcmp(name, TENON_EXTENSION_MEMORY) == 0    ? (const void *)&cuda_memory_table
           : strcmp(name, TENON_EXTENSION_SEGMENT) == 0 ? (const void *)&gpu_segment_table
           : strcmp(name, TENON_EXTENSION_EVENTS) == 0  ? (const void *)&cuda_event_table
           : strcmp(name, TENON_EXTENSION_PACKING) == 0 ? &gpu_packing_table
                                                        : NULL;
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    (void)abi_version, (void)host;
    static const tenon_plugin plugin = {.size = sizeof plugin,
                                        .abi_version = TENON_ABI_VERSION,
                                        .describe = describe,
                                        .open = open_proven,
                                        .close = device_close,
                                        .query = query,
                                        .run = run_node,
                                        .extension = extension,
                                        .params_minor = 1};
    return &plugin;
}

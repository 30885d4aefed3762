/* The entry point, and the one device that it registers. ggml gives a backend no place for state,
 * so the adapter's is static, and lasts as long as the process. */
#include "backend.h"
#include "buffers.h"
#include "exec/ledger.h"
#include "translate/translate.h"

#include <stdlib.h>

static char description[256];

static const char *device_name(ggml_device *device) {
    (void)device;
    return ADAPTER_NAME;
}

static const char *device_description(ggml_device *device) {
    (void)device;
    return description;
}

static void device_memory(ggml_device *device, size_t *free_bytes, size_t *total_bytes) {
    (void)device;
    buffers_measure(free_bytes, total_bytes);
}

/* Only a GPU is given whole graphs and the cache. */
static int device_type(ggml_device *device) {
    (void)device;
    return GGML_DEVICE_GPU;
}

static void describe(ggml_device *device, void *to) {
    device_properties properties = {.name = ADAPTER_NAME,
                                    .description = description,
                                    .type = device_type(device),
                                    .is_asynchronous = true,
                                    .has_host_buffers = storage.takes_host_buffers,
                                    .wraps_memory = true,
                                    .has_events = true,
                                    .loads_from_mapped_files = true};
    buffers_measure(&properties.memory_free, &properties.memory_total);
    write_properties(to, &properties);
}

static ggml_buffer_type *device_buffer_type(ggml_device *device) {
    (void)device;
    return storage.type;
}

/* llama.cpp prefers it, for weights that stay on the host, to the types that only ggml's CPU reads.
 */
static ggml_buffer_type *host_buffer_type(ggml_device *device) {
    (void)device;
    return storage.takes_host_buffers ? ggml.host_buffer_type() : NULL;
}

/* ggml aborts if a node that writes to one of our buffers is refused, and would change the host's
 * weights behind their packed copies. */
static bool supports_op(ggml_device *device, const ggml_tensor *node) {
    (void)device;
    tenon_error why = TENON_INIT(tenon_error);
    bool writes_weights =
        is_in_host_buffer(node) && buffer_state(root_of(node)->buffer)->usage == GGML_USAGE_WEIGHTS;
    if (is_in_tenon(node) || writes_weights || node_support(node, &why) == NODE_RUNS) {
        return true;
    }
    ledger_note(LEDGER_DECLINED, ggml.op_name(node), why.message);
    return false;
}

static bool supports_buffer_type(ggml_device *device, ggml_buffer_type *type) {
    (void)device;
    if (type == storage.type || !storage.takes_host_buffers) {
        return type == storage.type;
    }
    if (ggml.is_host(type) && !storage.expert_caches) {
        return true;
    }
    ggml_device *owner = device_of_type(type);
    if (!owner || owner->type(owner) == GGML_DEVICE_CPU) {
        ledger_note(LEDGER_DECLINED, "MUL_MAT",
                    "the program keeps its weights for ggml's CPU backend");
    }
    return false;
}

static ggml_device the_device = {.name = device_name,
                                 .description = device_description,
                                 .memory = device_memory,
                                 .type = device_type,
                                 .properties = describe,
                                 .start_backend = backend_start,
                                 .buffer_type = device_buffer_type,
                                 .host_buffer_type = host_buffer_type,
                                 .wrap_memory = buffers_wrap,
                                 .supports_op = supports_op,
                                 .supports_buffer_type = supports_buffer_type,
                                 .new_event = event_create,
                                 .release_event = event_release,
                                 .await_event = event_await};

static const char *registry_name(ggml_registry *registry) {
    (void)registry;
    return ADAPTER_NAME;
}

static size_t registry_device_count(ggml_registry *registry) {
    (void)registry;
    return 1;
}

static ggml_device *registry_device(ggml_registry *registry, size_t index) {
    (void)registry, (void)index;
    return &the_device;
}

static ggml_function *registry_function(ggml_registry *registry, const char *name) {
    (void)registry;
    if (strcmp(name, GGML_SET_THREADS) == 0) {
        return (ggml_function *)backend_set_threads;
    }
    bool is_abort = strcmp(name, "ggml_backend_set_abort_callback") == 0;
    return is_abort ? (ggml_function *)backend_set_abort_callback : NULL;
}

static ggml_registry the_registry = {.name = registry_name,
                                     .device_count = registry_device_count,
                                     .device = registry_device,
                                     .function = registry_function};

static void forward_log(void *user, uint32_t level, const char *message) {
    (void)user;
    int lesser = level == TENON_LOG_WARNING ? GGML_LOG_WARNING : GGML_LOG_INFO;
    library_log(level == TENON_LOG_ERROR ? GGML_LOG_ERROR : lesser, "%s", message);
}

/* "vulkan:0 (subgroup 32), cpu-x86 (avx2)" */
static void describe_devices(const tenon_context *context) {
    tenon_device_report device = TENON_INIT(tenon_device_report);
    for (uint32_t i = 0; tenon_context_device(context, i, &device) == TENON_OK; i++) {
        size_t used = strlen(description);
        if (device.role != TENON_ROLE_REFERENCE) {
            snprintf(description + used, sizeof description - used, "%s%s (%s)", used ? ", " : "",
                     device.name, device.tier);
        }
    }
}

static tenon_status start(tenon_error *error) {
    tenon_context_config config = TENON_INIT(tenon_context_config);
    config.log = forward_log;
    tenon_status status = tenon_context_create(&config, &storage.context, error);
    if (status == TENON_OK) {
        describe_devices(storage.context);
        storage.type = buffers_create_type(&the_device);
        storage.takes_host_buffers = getenv(LEDGER_VARIABLE) != NULL;
        the_registry.interface_version = ggml.shim->version;
        the_device.registry = &the_registry;
    }
    return status;
}

TENON_API ggml_registry *ggml_backend_init(void);

ggml_registry *ggml_backend_init(void) {
    tenon_error error = TENON_INIT(tenon_error);
    tenon_status status = library_open(__builtin_return_address(0), &error);
    status = status || the_device.registry ? status : start(&error);
    if (status != TENON_OK) {
        library_log(GGML_LOG_ERROR, "%s", error.message);
        ledger_note(LEDGER_FAULT, "", error.message);
        return NULL;
    }
    return &the_registry;
}

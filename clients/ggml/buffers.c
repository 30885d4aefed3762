#include "buffers.h"

#include "backend.h"

storage adapter_storage = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool is_in_tenon(const ggml_tensor *x) {
    const ggml_buffer *buffer = root_of(x)->buffer;
    return buffer && buffer_state(buffer)->type == &adapter_buffer_type;
}

void buffers_measure(size_t *free_bytes, size_t *total_bytes) {
    uint64_t host = 0, cards = 0, used = adapter_storage.bytes;
    tenon_device_report device = TENON_INIT(tenon_device_report);
    for (uint32_t i = 0; tenon_context_device(adapter_storage.context, i, &device) == TENON_OK;
         i++) {
        if (device.role != TENON_ROLE_ACCELERATOR) {
            host = device.memory_bytes;
        } else if (!(device.flags & (TENON_DEVICE_SHARED_MEMORY | TENON_DEVICE_SOFTWARE))) {
            cards += device.memory_bytes;
        }
    }
    *total_bytes = host + cards < SIZE_MAX ? host + cards : SIZE_MAX;
    *free_bytes = used < *total_bytes ? *total_bytes - used : 0;
}

static void release(ggml_buffer *buffer) {
    arena_destroy(buffer_state(buffer)->context);
    backends_forget_plans(); /* which hold its memory */
}

static void *base(ggml_buffer *buffer) {
    (void)buffer;
    return (void *)ARENA_BASE; // NOLINT(performance-no-int-to-ptr)
}

static void fill(ggml_buffer *buffer, ggml_tensor *x, uint8_t value, size_t offset, size_t bytes) {
    (void)buffer;
    storage_fill(x, value, offset, bytes);
}

static void write_tensor(ggml_buffer *buffer, ggml_tensor *x, const void *from, size_t offset,
                         size_t bytes) {
    (void)buffer;
    storage_write(x, from, offset, bytes);
}

static void read_tensor(ggml_buffer *buffer, const ggml_tensor *x, void *to, size_t offset,
                        size_t bytes) {
    (void)buffer;
    storage_read(x, to, offset, bytes);
}

static void clear(ggml_buffer *buffer, uint8_t value) {
    arena_clear(buffer_state(buffer)->context, value);
}

/* Memory is taken later, when ggml can no longer be refused, so the total is checked here. */
static ggml_buffer *allocate(ggml_buffer_type *type, size_t bytes) {
    size_t free_bytes, total_bytes;
    buffers_measure(&free_bytes, &total_bytes);
    arena *a = bytes <= free_bytes ? arena_create(&adapter_storage, bytes) : NULL;
    if (!a) {
        library_log(GGML_LOG_ERROR,
                    "cannot allocate %zu MiB: the devices and the host have %zu MiB left",
                    bytes >> 20, free_bytes >> 20);
        return NULL;
    }
    ggml_wide_buffer_table table = {.head = {release, base, NULL, fill, write_tensor, read_tensor},
                                    .tail.clear = clear};
    if (ggml.has_wide_tables) {
        return ggml.new_buffer.wide(type, table, a, bytes);
    }
    return ggml.new_buffer.narrow(type, (ggml_narrow_buffer_table){table.head, table.tail}, a,
                                  bytes);
}

static const char *name(ggml_buffer_type *type) {
    (void)type;
    return ADAPTER_NAME;
}

static size_t alignment(ggml_buffer_type *type) {
    (void)type;
    return ARENA_ALIGNMENT;
}

ggml_buffer_type adapter_buffer_type = {.name = name, .allocate = allocate, .alignment = alignment};

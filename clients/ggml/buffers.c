#include "buffers.h"

#include "queue.h"

void buffers_measure(size_t *free_bytes, size_t *total_bytes) {
    uint64_t host = 0, cards = 0, used = storage.bytes;
    tenon_device_report device = TENON_INIT(tenon_device_report);
    for (uint32_t i = 0; tenon_context_device(storage.context, i, &device) == TENON_OK; i++) {
        if (device.flags & TENON_DEVICE_IN_HOST_MEMORY) {
            host = device.memory_bytes;
        } else if (!(device.flags & (TENON_DEVICE_SHARED_MEMORY | TENON_DEVICE_SOFTWARE))) {
            cards += device.memory_bytes;
        }
    }
    *total_bytes = host + cards < SIZE_MAX ? host + cards : SIZE_MAX;
    *free_bytes = used < *total_bytes ? *total_bytes - used : 0;
}

static void release(ggml_buffer *buffer) {
    queues_forget_plans(); /* which hold its memory */
    arena_destroy(buffer);
}

static void *base(ggml_buffer *buffer) {
    return arena_base(buffer_state(buffer)->context);
}

static int place(ggml_buffer *buffer, ggml_tensor *x) {
    if (strncmp(x->name, "moe_cache.", 10) == 0) {
        arena_holds_expert_cache(buffer_state(buffer)->context);
    }
    return GGML_DONE;
}

static void fill(ggml_buffer *buffer, ggml_tensor *x, uint8_t value, size_t offset, size_t bytes) {
    (void)buffer;
    storage_fill(x, value, offset, bytes);
}

static void write_tensor(ggml_buffer *buffer, ggml_tensor *x, const void *from, size_t offset,
                         size_t bytes) {
    (void)buffer;
    storage_write(NULL, x, from, offset, bytes);
}

static void read_tensor(ggml_buffer *buffer, const ggml_tensor *x, void *to, size_t offset,
                        size_t bytes) {
    (void)buffer;
    storage_read(x, to, offset, bytes);
}

static bool copy(ggml_buffer *buffer, const ggml_tensor *from, ggml_tensor *to) {
    (void)buffer;
    if (is_in_tenon(from) && !is_empty(from)) {
        storage_copy(NULL, to, from);
    }
    return is_in_tenon(from);
}

static void clear(ggml_buffer *buffer, uint8_t value) {
    arena_clear(buffer, value);
}

static const buffer_functions functions = {release,      base,        place, fill,
                                           write_tensor, read_tensor, copy,  clear};

/* Memory is taken later, when ggml can no longer be refused, so the total is checked here. */
static ggml_buffer *create(void *memory, size_t bytes) {
    size_t free_bytes, total_bytes;
    buffers_measure(&free_bytes, &total_bytes);
    arena *a = memory || bytes <= free_bytes ? arena_create(memory, bytes) : NULL;
    if (!a) {
        library_log(GGML_LOG_ERROR,
                    "cannot allocate %zu MiB: the devices and the host have %zu MiB left",
                    bytes >> 20, free_bytes >> 20);
        return NULL;
    }
    return new_buffer(storage.type, &functions, a, bytes);
}

static ggml_buffer *allocate(ggml_buffer_type *type, size_t bytes) {
    (void)type;
    return create(NULL, bytes);
}

ggml_buffer *buffers_wrap(ggml_device *device, void *memory, size_t bytes, size_t largest_tensor) {
    (void)device, (void)largest_tensor;
    return create(memory, bytes);
}

/* ggml tells no backend when another's buffer goes, or when its weights change, so the buffer's own
 * table is made to. */
static bool adopt(const ggml_tensor *x) {
    static const buffer_functions of_weights = {release, .fill = fill, write_tensor,
                                                .clear = clear};
    static const buffer_functions of_others = {.release = release};
    if (!x || !is_in_host_buffer(x) || is_empty(x)) {
        return true;
    }
    ggml_buffer *buffer = root_of(x)->buffer;
    return arena_adopt(buffer, buffer_state(buffer)->usage == GGML_USAGE_WEIGHTS ? &of_weights
                                                                                 : &of_others);
}

tenon_status buffers_adopt(ggml_tensor *const *nodes, size_t count, tenon_error *error) {
    for (size_t n = 0; n < count && storage.takes_host_buffers; n++) {
        for (int i = 0; i <= GGML_SOURCES; i++) {
            if (!adopt(i < GGML_SOURCES ? nodes[n]->sources[i] : nodes[n])) {
                return TENON_FAIL(error, TENON_NO_MEMORY, "out of host memory");
            }
        }
    }
    return TENON_OK;
}

static const char *name(ggml_buffer_type *type) {
    (void)type;
    return ADAPTER_NAME;
}

static size_t alignment(ggml_buffer_type *type) {
    (void)type;
    return ARENA_ALIGNMENT;
}

ggml_buffer_type *buffers_create_type(ggml_device *device) {
    static object_room room;
    return lay_out_buffer_type(&room, &(buffer_type_functions){name, allocate, alignment}, device);
}

/* Version 1, as it was in August 2025. */
#include "shim.h"

/* clang-format off */
static const int buffer_type[] = {
    TYPE_SLOT(name), TYPE_SLOT(allocate), TYPE_SLOT(alignment),
    NO_SLOT, NO_SLOT, NO_SLOT, /* two sizes, and whether it is the host's */
};
static const int buffer[] = {
    BUFFER_SLOT(release), BUFFER_SLOT(base), BUFFER_SLOT(place),
    BUFFER_SLOT(fill), BUFFER_SLOT(write), BUFFER_SLOT(read),
    BUFFER_SLOT(copy), BUFFER_SLOT(clear),
    NO_SLOT, /* resetting */
};
static const int backend[] = {
    BACKEND_SLOT(identity), BACKEND_SLOT(name), BACKEND_SLOT(release),
    BACKEND_SLOT(write), BACKEND_SLOT(read), BACKEND_SLOT(copy),
    BACKEND_SLOT(finish),
    NO_SLOT, NO_SLOT, NO_SLOT, NO_SLOT, /* graph plans */
    BACKEND_SLOT(compute), BACKEND_SLOT(record_event), BACKEND_SLOT(follow_event),
};
/* clang-format on */

NEW_BUFFER(new_buffer, buffer)

static void write_properties(void *to, const device_properties *from) {
    struct properties {
        const char *name, *description;
        size_t memory_free, memory_total;
        int type;
        bool is_asynchronous, has_host_buffers, wraps_memory, has_events;
    } *own = to;
    *own = (struct properties){
        from->name,      from->description,     from->memory_free,      from->memory_total,
        from->type,      from->is_asynchronous, from->has_host_buffers, from->wraps_memory,
        from->has_events};
}

const shim shim_1 = {
    .version = 1,
    .has = "ggml_add_id",
    .lacks = "ggml_backend_sched_split_graph",
    .buffer_type = TABLE_LAYOUT(buffer_type),
    .buffer = TABLE_LAYOUT(buffer),
    .backend = TABLE_LAYOUT(backend),
    .new_buffer = new_buffer,
    .write_properties = write_properties,
};

/* Version 2, as in ggml 0.9.4 to 0.9.11. */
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
    NO_SLOT, /* optimizing a graph */
};
/* clang-format on */

NEW_BUFFER(new_buffer, buffer)

const shim shim_2 = {
    .version = 2,
    .has = "ggml_backend_sched_get_buffer_type",
    .lacks = "ggml_backend_tensor_set_2d",
    .buffer_type = TABLE_LAYOUT(buffer_type),
    .buffer = TABLE_LAYOUT(buffer),
    .backend = TABLE_LAYOUT(backend),
    .new_buffer = new_buffer,
};

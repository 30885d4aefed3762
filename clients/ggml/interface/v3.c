/* Version 3: ggml 1. */
#include "shim.h"

/* clang-format off */
static const int buffer_type[] = {
    TYPE_SLOT(name), TYPE_SLOT(allocate),
    NO_SLOT, /* allocating a list of tensors */
    TYPE_SLOT(alignment),
    NO_SLOT, NO_SLOT, NO_SLOT, NO_SLOT, /* three sizes, and whether it is the host's */
};
static const int buffer[] = {
    BUFFER_SLOT(release), BUFFER_SLOT(base), BUFFER_SLOT(place),
    BUFFER_SLOT(fill), BUFFER_SLOT(write), BUFFER_SLOT(read),
    NO_SLOT, NO_SLOT, /* strided writes and reads */
    BUFFER_SLOT(copy), BUFFER_SLOT(clear),
    NO_SLOT, /* resetting */
    NO_SLOT, NO_SLOT, NO_SLOT, /* batched writes, reads and copies */
};
static const int backend[] = {
    BACKEND_SLOT(identity), BACKEND_SLOT(name), BACKEND_SLOT(release),
    BACKEND_SLOT(write), BACKEND_SLOT(read),
    NO_SLOT, NO_SLOT, /* strided writes and reads */
    BACKEND_SLOT(copy), BACKEND_SLOT(finish),
    NO_SLOT, NO_SLOT, NO_SLOT, NO_SLOT, /* graph plans */
    BACKEND_SLOT(compute), BACKEND_SLOT(record_event), BACKEND_SLOT(follow_event),
    NO_SLOT, /* optimizing a graph */
};
/* clang-format on */

NEW_BUFFER(new_buffer, buffer)

const shim shim_3 = {
    .version = 3,
    .has = "ggml_backend_tensor_copy_n",
    .buffer_type = TABLE_LAYOUT(buffer_type),
    .buffer = TABLE_LAYOUT(buffer),
    .backend = TABLE_LAYOUT(backend),
    .new_buffer = new_buffer,
    .skips_experts = true,
};

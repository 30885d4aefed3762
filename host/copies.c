/* The copies of a constant buffer in other spaces than its home. */
#include "buffer.h"

#include <stdlib.h>

tenon_buffer *buffer_copy_in(const tenon_buffer *buffer, const struct space *space) {
    tenon_buffer *copy = buffer->next_copy;
    while (copy && copy->home != space) {
        copy = copy->next_copy;
    }
    return copy;
}

tenon_status buffer_add_copy(tenon_buffer *buffer, struct space *home, uint64_t bytes,
                             tenon_error *error) {
    tenon_buffer *copy = buffer_copy_in(buffer, NULL);
    if (!copy) {
        copy = calloc(1, sizeof *copy + strlen(buffer->name) + 1);
        if (!copy) {
            return OUT_OF_MEMORY(error);
        }
        memcpy(copy->name, buffer->name, strlen(buffer->name) + 1);
        copy->context = buffer->context;
        copy->config = buffer->config;
        copy->written = true;
        copy->space = &buffer->context->host;
        copy->memory = buffer->config.memory;
        copy->primary = buffer;
        copy->next_copy = buffer->next_copy;
        buffer->next_copy = copy;
    }
    copy->stays_plain = false;
    buffer_set_home(copy, home, space_is_host(home) && copy->memory ? 0 : bytes);
    return TENON_OK;
}

void buffer_drop_copies(tenon_buffer *buffer, uint64_t devices) {
    for (tenon_buffer *before = buffer, *copy; (copy = before->next_copy);) {
        if (copy->home && !(copy->home->devices & devices)) {
            before = copy;
            continue;
        }
        before->next_copy = copy->next_copy;
        buffer->version += copy->is_settled;
        buffer_vacate(copy);
        free(copy);
    }
}

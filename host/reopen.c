/* Opening a device again: all that it holds is given back first, while its handle still works. */
#include "devices.h"
#include "plan.h"

static tenon_status clear_device(struct device *device, tenon_error *error) {
    tenon_context *context = device->plugin->context;
    bool has_memory = !space_is_host(device->space);
    for (struct link *it = context->streams; it; it = it->next) {
        tenon_stream *stream = (tenon_stream *)it;
        bool was_sound = stream->status == TENON_OK;
        stream_drain(stream);
        if (was_sound && stream->status == TENON_DEVICE_FAILED) {
            stream->status = TENON_OK; /* a lost device fails every wait; its buffers tell of it */
        }
        for (struct link *plan = stream->plans; plan; plan = plan->next) {
            schedule_unprepare(&((tenon_plan *)plan)->schedule, device);
        }
        if (has_memory) {
            stream_leave(stream, device->space);
        }
    }
    for (struct link *it = context->buffers; it; it = it->next) {
        tenon_buffer *buffer = (tenon_buffer *)it;
        buffer_drop_copies(buffer, device_bit(device));
        if ((has_memory && buffer->space == device->space) || buffer->packer == device) {
            TRY(buffer_evacuate(buffer, error));
        }
    }
    return TENON_OK;
}

/* Its buffers get new homes when they are next planned. */
static void give_up_homes(const struct device *device) {
    for (struct link *it = device->plugin->context->buffers; it; it = it->next) {
        tenon_buffer *buffer = (tenon_buffer *)it;
        if (!space_is_host(device->space) && buffer->home == device->space) {
            buffer_set_home(buffer, NULL, 0);
        }
        if (buffer->config.group && buffer->config.group->device == device) {
            buffer->config.group->device = NULL;
        }
    }
}

tenon_status tenon_device_reopen(tenon_context *context, uint32_t index, tenon_error *error) {
    if (index >= context->device_count) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE, "there is no device %u", index);
    }
    struct device *device = context->devices[index];
    if (!device->is_closed) {
        TRY(space_check_usable(device->space, error));
        TRY(clear_device(device, error));
    }
    tenon_status status = restart_device(device, error);
    if (status != TENON_OK) {
        give_up_homes(device);
    }
    return status;
}

#include "events.h"

#include "queue.h"

static tenon_status create(void *opened, void **event, tenon_error *error) {
    cuda_device *device = opened;
    TRY(device_enter(device, error));
    return device_leave(device, CALL(&device->driver,
                                     cuEventCreate((CUevent *)event, CU_EVENT_DISABLE_TIMING),
                                     "create an event", error));
}

static void destroy(void *opened, void *event) {
    cuda_device *device = opened;
    if (device_enter(device, NULL) == TENON_OK) {
        device->driver.cuEventDestroy(event);
        device_leave(device, TENON_OK);
    }
}

static tenon_status record(void *opened, void *queue, void *event, tenon_error *error) {
    cuda_device *device = opened;
    TRY(device_enter(device, error));
    return device_leave(device,
                        CALL(&device->driver, cuEventRecord(event, ((cuda_queue *)queue)->stream),
                             "queue work", error));
}

static tenon_status follow(void *opened, void *queue, void *event, tenon_error *error) {
    cuda_device *device = opened;
    TRY(device_enter(device, error));
    return device_leave(device, CALL(&device->driver,
                                     cuStreamWaitEvent(((cuda_queue *)queue)->stream, event, 0),
                                     "queue work", error));
}

static tenon_status finish(void *opened, void *event, tenon_error *error) {
    cuda_device *device = opened;
    TRY(device_enter(device, error));
    return device_leave(device,
                        CALL(&device->driver, cuEventSynchronize(event), "finish work", error));
}

static tenon_status copy_from_peer(void *opened, void *queue, const tenon_address *to, void *peer,
                                   const tenon_address *from, uint64_t bytes, tenon_error *error) {
    TRY(device_enter(opened, error));
    return device_leave(opened, queue_copy_from_peer(queue, to, peer, from, bytes, error));
}

const tenon_event_table cuda_event_table = {
    sizeof cuda_event_table, create, destroy, record, follow, finish, copy_from_peer};

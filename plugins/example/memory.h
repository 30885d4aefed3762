/* A memory table in which malloc stands in for a driver: a handle is an address, and a queue is
 * always empty. */
#include <stdlib.h>
#include <tenon/plugin_memory.h>

static char *at(const tenon_address *address) {
    return (char *)address->memory + address->offset;
}

static tenon_status allocate(void *device, uint64_t bytes, void **memory, tenon_error *error) {
    (void)device;
    *memory = malloc(bytes);
    return *memory ? TENON_OK : TENON_FAIL(error, TENON_NO_MEMORY, "the device is full");
}

static void release(void *device, void *memory) {
    (void)device;
    free(memory); /* a real device first waits for the work that uses it */
}

static tenon_status create_queue(void *device, void **queue, tenon_error *error) {
    (void)error;
    *queue = device; /* anything but null */
    return TENON_OK;
}

static void destroy_queue(void *device, void *queue) {
    (void)device, (void)queue;
}

static tenon_status wait_for(void *device, void *queue, tenon_error *error) {
    (void)device, (void)queue, (void)error;
    return TENON_OK; /* a real device finishes the queue, and reports its first failure */
}

static tenon_status write_to(void *device, void *queue, const tenon_address *to, const void *from,
                             uint64_t bytes, tenon_error *error) {
    (void)device, (void)queue, (void)error;
    memcpy(at(to), from, bytes);
    return TENON_OK;
}

static tenon_status read_from(void *device, void *queue, void *to, const tenon_address *from,
                              uint64_t bytes, tenon_error *error) {
    (void)device, (void)queue, (void)error;
    memcpy(to, at(from), bytes);
    return TENON_OK;
}

static tenon_status fill(void *device, void *queue, const tenon_address *to, uint8_t value,
                         uint64_t bytes, tenon_error *error) {
    (void)device, (void)queue, (void)error;
    memset(at(to), value, bytes);
    return TENON_OK;
}

static tenon_status copy(void *device, void *queue, const tenon_address *to,
                         const tenon_address *from, uint64_t bytes, tenon_error *error) {
    return write_to(device, queue, to, at(from), bytes, error);
}

static const tenon_memory_table memory_table = {.size = sizeof memory_table,
                                                .allocate = allocate,
                                                .release = release,
                                                .create_queue = create_queue,
                                                .destroy_queue = destroy_queue,
                                                .wait = wait_for,
                                                .write = write_to,
                                                .read = read_from,
                                                .fill = fill,
                                                .copy = copy};

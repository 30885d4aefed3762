/* 1.1. The optional table of a device whose queues can follow each other while the host goes on. It
 * needs a memory table. Without it the host waits for a device before it copies from it, and
 * streams weights through the queue that computes. */
#ifndef TENON_PLUGIN_EVENTS_H
#define TENON_PLUGIN_EVENTS_H

#include <tenon/plugin_memory.h>

#define TENON_EXTENSION_EVENTS "tenon.events"

/* An event stands for the work that a queue held when the event was last recorded, or for none.
 * Recording or destroying it does not change what an earlier `follow` waits for. One thread at a
 * time uses it. Queues are never null here, and failures of the work still come from `wait`. */
typedef struct tenon_event_table {
    uint32_t size;

    /* The event is not null. */
    tenon_status (*create)(void *device, void **event, tenon_error *error);
    void (*destroy)(void *device, void *event);
    tenon_status (*record)(void *device, void *queue, void *event, tenon_error *error);
    /* The queue's later work starts after the event's, which may be any device's of this plugin. */
    tenon_status (*follow)(void *device, void *queue, void *event, tenon_error *error);
    /* Returns once the event's work is done. */
    tenon_status (*finish)(void *device, void *event, tenon_error *error);
    /* Queues a copy from another device of this plugin; the host orders it with events.
     * TENON_UNSUPPORTED has the memory table do it instead. */
    tenon_status (*copy_from_peer)(void *device, void *queue, const tenon_address *to, void *peer,
                                   const tenon_address *from, uint64_t bytes, tenon_error *error);
} tenon_event_table;

#endif

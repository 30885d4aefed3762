/* An address space: host memory, or one device's own. Memory is allocated, counted and moved here,
 * so that the rest of the host treats both alike. */
#ifndef HOST_SPACE_H
#define HOST_SPACE_H

#include "common.h"

#include <tenon/plugin_events.h>
#include <unistd.h>

struct budget {
    uint64_t limit;
    _Atomic uint64_t used;
    struct budget *parent; /* charged too: the card's, or the host's */
};

struct space {
    const char *name;
    uint32_t index;                  /* 0 for the host */
    const tenon_memory_table *table; /* null for the host */
    const tenon_event_table *events; /* or null */
    uint64_t devices;                /* the set that work here */
    void *handle;
    pid_t process;      /* that opened the device; 0 while it is closed */
    const void *family; /* equal for the devices of one plugin */
    struct budget budget;
    uint64_t alignment;
    uint64_t largest_buffer;
    uint64_t link_bytes_per_second;
    _Atomic uint64_t scratch_wanted; /* by the largest graph so far */
};

/* A place in a space, and the queue that orders access to it: null for a blocking access. */
struct location {
    const struct space *space;
    void *memory;
    uint64_t offset;
    void *queue;
};

#define ADDRESS(at) (&(tenon_address){sizeof(tenon_address), (at).memory, (at).offset})

static inline struct location host_location(const void *address) {
    return (struct location){.memory = (void *)address};
}

static inline bool space_is_host(const struct space *space) {
    return !space || !space->table;
}

/* A driver's threads and locks do not survive fork, so a child never calls a device with its own
 * memory that its parent opened: uses fail with this reason, and releases do nothing. */
#define ORPHANED "its driver belongs to the parent process"
#define CLOSED "it did not open again"

static inline bool space_is_orphaned(const struct space *space) {
    return !space_is_host(space) && space->process != getpid();
}

/* Fails, naming the space, if it is orphaned or closed. */
tenon_status space_check_usable(const struct space *space, tenon_error *error);

/* What is left under its limit and its parents'. */
uint64_t budget_room(const struct budget *budget);
void space_charge(struct space *space, uint64_t bytes);
void space_refund(struct space *space, uint64_t bytes);

/* These two leave the budget alone. Only host memory starts zeroed. */
tenon_status space_allocate(const struct space *space, uint64_t bytes, void **memory,
                            tenon_error *error);
void space_release(const struct space *space, void *memory, uint64_t bytes);

tenon_status space_fill(struct location to, uint8_t value, uint64_t bytes, tenon_error *error);

/* Between two devices bytes may go through `bounce`, which holds up to BOUNCE_BYTES of them. Only
 * ranges in host memory may overlap. */
enum { BOUNCE_BYTES = 4 << 20 };
tenon_status space_copy(struct location to, struct location from, uint64_t bytes, void *bounce,
                        tenon_error *error);
uint64_t space_copy_nanoseconds(const struct space *to, const struct space *from, uint64_t bytes);

#endif

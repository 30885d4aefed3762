/* What a backend plugin exports. A plugin is a file tenon-NAME.so with one symbol,
 * tenon_plugin_entry. It never links the host, and never aborts, exits or prints. */
#ifndef TENON_PLUGIN_H
#define TENON_PLUGIN_H

#include <tenon/node.h>
#include <tenon/plugin_host.h>

typedef struct tenon_plugin_info {
    uint32_t size;
    uint32_t role;
    const char *description; /* static */
    /* 0 or 1: one device, called NAME. More: devices NAME:0, NAME:1 and so on, which the host
     * opens in turn up to this limit or until one is TENON_NOT_FOUND. */
    uint32_t device_limit;
} tenon_plugin_info;

/* Strings stay valid until `close` and may be null. A host-memory device may leave all zero. */
typedef struct tenon_device_traits {
    uint32_t size;
    uint32_t flags;          /* TENON_DEVICE_* */
    const char *description; /* the processor or card */
    const char *tier;        /* the kernels chosen for it */
    uint8_t uuid[16];        /* devices with the same non-zero UUID share one memory budget */
    uint64_t memory_bytes;   /* what Tenon may allocate */
    uint64_t largest_buffer; /* 0 for no limit */
    uint64_t alignment;      /* a power of two: where transient tensors start */
    uint64_t link_bytes_per_second; /* to and from host memory */
    uint64_t switch_nanoseconds;    /* the latency of moving execution to or from this device */

    /* 1.1: check `size` first. Null, or the numbers of columns for which the device has compiled
     * code, largest first and ending with 0. Applications cut their batches to suit. */
    const uint32_t *batch_sizes;
    /* 1.1. Null, or the options that only change its speed, as in "rows=4,2,8 depth=2,1": each with
     * its present value, and then those worth trying. `tenon bench --tune` times them. */
    const char *tunables;
} tenon_device_traits;

/* What changes from run to run. */
typedef struct tenon_launch {
    uint32_t size;
    uint32_t threads;     /* the most that parallel_for may use; at least 1 */
    int64_t valid_length; /* for attention; never more than its cells */
    void *queue;          /* the stream's, from the memory table; else null */
    void *workspace;      /* an address or handle, as operands have; contents do not last */
    /* Host memory: thread t owns thread_workspace + t * thread_workspace_stride, 64-aligned. */
    void *thread_workspace;
    uint64_t thread_workspace_stride;
    /* Differs from the previous launch of a segment whenever an operand or workspace moved. */
    uint64_t storage_version;
    /* May be null. Poll it between submissions, on the launching thread; on non-zero return
     * TENON_CANCELLED. */
    int32_t (*should_abort)(void *user);
    void *abort_user;
    /* Null unless the run is profiled. A segment's `run` may call it, on the launching thread, each
     * time that it has done or queued its next `node_count` nodes. It waits for the queue. */
    void (*submitted)(void *user, uint32_t node_count);
    void *submitted_user;
} tenon_launch;

/* `size` and `abi_version` keep their places in every major version. The host zeroes each
 * out-struct and sets its size. `query` and `run` are called from several threads at once. Any
 * function of a plugin that fails sets the message. */
typedef struct tenon_plugin {
    uint32_t size;
    uint32_t abi_version; /* TENON_ABI_VERSION */

    /* Touches no driver. */
    void (*describe)(tenon_plugin_info *info);
    /* Opens device `index`, setting `*device` to any value, which the other functions receive.
     * `host` lasts until `close`. TENON_INVALID means a wrong option and fails the context; any
     * other failure skips the device and its message is kept as the reason. */
    tenon_status (*open)(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                         void **device, tenon_error *error);
    void (*close)(void *device);
    /* Returns null and fills `bid` to accept the node; otherwise the reason, a string that lasts
     * until `close`. Refuse every op and type that you do not know. */
    const char *(*query)(void *device, const tenon_node *node, tenon_bid *bid);
    /* Runs a node that `query` accepted: to completion in host memory, or by queueing it. An
     * index out of range touches no memory and is TENON_OUT_OF_RANGE, here or at `wait`. The host
     * adds the node's name to a message given here. The node lasts until the queue's next `wait`,
     * but the launch, and its operands' `memory` and `offset`, only for the call. */
    tenon_status (*run)(void *device, const tenon_node *node, const tenon_launch *launch,
                        tenon_error *error);

    /* May be null. Returns an optional table by name, or null; the table lasts until `close`. */
    const void *(*extension)(void *device, const char *name);

    /* 1.1. The newest minor version whose parameters for older ops `query` looks at. A node that
     * sets a later one is not offered. Write a number, not TENON_ABI_MINOR, which would claim more
     * each time the plugin is built with newer headers. */
    uint32_t params_minor;
} tenon_plugin;

/* Returns a static table, or null to decline this host. Called once for each context. */
typedef const tenon_plugin *tenon_plugin_entry_function(uint32_t abi_version,
                                                        const tenon_host *host);
TENON_API tenon_plugin_entry_function tenon_plugin_entry;

#endif

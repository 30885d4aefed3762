/* A context owns the plugins, their devices and the thread pool. Once created, it may be used from
 * any thread. Destroy everything made from it first. A child of fork may go on using it, on CPU
 * devices, and may destroy it, if no call on it was under way. */
#ifndef TENON_CONTEXT_H
#define TENON_CONTEXT_H

#include <tenon/plugin.h>

typedef struct tenon_context tenon_context;

/* A plugin that is linked into the application. It wins over a file of the same name. */
typedef struct tenon_linked_plugin {
    uint32_t size;
    const char *name;
    tenon_plugin_entry_function *entry;
} tenon_linked_plugin;

/* The entries in libtenon-cpu.a and libtenon-reference.a. */
TENON_API tenon_plugin_entry_function tenon_cpu_entry;
TENON_API tenon_plugin_entry_function tenon_reference_entry;

/* A null string or a zero leaves the choice to the environment variable named beside it; an empty
 * string overrides the variable with the default. Nothing is borrowed but `log_user`. */
typedef struct tenon_context_config {
    uint32_t size;
    uint32_t threads;        /* TENON_THREADS */
    const char *plugin_path; /* TENON_PLUGIN_PATH */
    const char *backend;     /* TENON_BACKEND */
    const char *ops;         /* TENON_OPS */
    const char *cpu_isa;     /* TENON_CPU_ISA */
    const char *options;     /* TENON_OPTIONS */
    int32_t strict;          /* TENON_STRICT: positive for on, negative for off */
    uint32_t log_level;      /* TENON_LOG */
    /* Receives each message up to that level, from any thread, and must not call Tenon. Null
     * discards them. */
    void (*log)(void *user, uint32_t level, const char *message);
    void *log_user;
    const tenon_linked_plugin *const *plugins;
    uint32_t plugin_count;
} tenon_context_config;

/* The library's TENON_ABI_VERSION, and its release as a static string. */
TENON_API uint32_t tenon_abi_version(void);
TENON_API const char *tenon_version(void);

/* Finds the plugins and opens the selected devices. A null config means all defaults. A device
 * that does not open is skipped, and is an error only if the settings name it. */
TENON_API tenon_status tenon_context_create(const tenon_context_config *config,
                                            tenon_context **context, tenon_error *error);
/* Accepts null. */
TENON_API void tenon_context_destroy(tenon_context *context);
/* The number of threads that a run uses by default. */
TENON_API uint32_t tenon_context_threads(const tenon_context *context);

/* In the reports below, the context owns the strings, and only `skipped` is ever null. */

typedef struct tenon_plugin_report {
    uint32_t size;
    uint32_t role; /* 0 if it did not load */
    const char *name;
    const char *path; /* empty for a linked plugin */
    const char *description;
    const char *skipped; /* why it, or one of its devices, is not in use */
    uint32_t abi_version;
} tenon_plugin_report;

typedef struct tenon_device_report {
    uint32_t size;
    uint32_t plugin; /* an index for tenon_context_plugin */
    uint32_t role;
    uint32_t flags; /* TENON_DEVICE_* */
    const char *name;
    const char *description;
    const char *tier;
    uint64_t memory_bytes; /* its budget; the host's, for a device that works in host memory */
    uint64_t memory_used;
    /* 1.1. As in its traits, but never null. */
    const uint32_t *batch_sizes;
    const char *tunables;
} tenon_device_report;

/* Every plugin found, used or not, and every open device. An index past the count is
 * TENON_OUT_OF_RANGE. The caller sets the report's size. */
TENON_API uint32_t tenon_context_plugin_count(const tenon_context *context);
TENON_API tenon_status tenon_context_plugin(const tenon_context *context, uint32_t index,
                                            tenon_plugin_report *report);
TENON_API uint32_t tenon_context_device_count(const tenon_context *context);
TENON_API tenon_status tenon_context_device(const tenon_context *context, uint32_t index,
                                            tenon_device_report *report);

/* 1.1. Closes a device and opens it again, as after TENON_DEVICE_FAILED. No other call on the
 * context or its objects may be under way. Streams and plans stay usable. A buffer that the device
 * cannot give back returns to the constant memory that it wraps, or else is lost: it holds zeros,
 * and reading or planning it is TENON_DEVICE_FAILED until it is written, if only with no bytes. If
 * the device does not open it refuses every node, until a later call succeeds. */
TENON_API tenon_status tenon_device_reopen(tenon_context *context, uint32_t device,
                                           tenon_error *error);

/* Asks one device about a node, whose operands need no storage. TENON_UNSUPPORTED is a refusal
 * and the message is its reason; TENON_INVALID means that no device could run the node. Every
 * device accepts a valid node whose output is empty. */
TENON_API tenon_status tenon_device_query(const tenon_context *context, uint32_t device,
                                          const tenon_node *node, tenon_bid *bid,
                                          tenon_error *error);
/* The same, of the device that the selection settings give the node when transfers are free. */
TENON_API tenon_status tenon_context_query(const tenon_context *context, const tenon_node *node,
                                           uint32_t *device, tenon_bid *bid, tenon_error *error);

/* Static names, as the environment variables spell them; null for an unknown number. */
TENON_API const char *tenon_op_name(uint32_t op);
TENON_API const char *tenon_role_name(uint32_t role);
/* Looks up a type's name in any case; TENON_NOT_FOUND if there is none. The type may be newer than
 * the program's own tenon_type. */
TENON_API tenon_status tenon_type_from_name(const char *name, uint32_t *type);

#endif

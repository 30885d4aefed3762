/* What a context holds. Nothing here changes after creation but the marked fields. */
#ifndef HOST_CONTEXT_H
#define HOST_CONTEXT_H

#include "settings.h"
#include "space.h"
#include "topology.h"

#include <pthread.h>
#include <stdatomic.h>
#include <tenon/plugin_claim.h>
#include <tenon/plugin_packing.h>

enum { MAX_DEVICES = 64 }; /* a set of devices is a uint64_t */

/* In significant bits. */
enum { USUAL_PRECISION = 8, F32_PRECISION = 24 };

struct plugin {
    tenon_host services; /* first, so that a service can find its plugin */
    struct plugin *next;
    tenon_context *context;
    uint32_t index;
    const char *name;
    const char *path;
    const char *cache_folder;
    const char *skipped;
    bool holds_name; /* later files of this name are not loaded */
    uint64_t failed_ordinals;
    _Atomic uint64_t unwanted_software; /* the ordinals that it has been told not to open */
    void *library;
    tenon_plugin table;
    tenon_plugin_info info; /* from the handshake, the manifest or the probe; else its role is 0 */
};

/* Whether a name in the list covers this device of the plugin. */
static inline bool plugin_is_in(const struct plugin *plugin, int32_t ordinal,
                                const struct selector *list) {
    while (list && !selector_matches(list, plugin->name, plugin->info.role, ordinal)) {
        list = list->next;
    }
    return list;
}

struct device {
    struct plugin *plugin;
    uint32_t index;
    int32_t ordinal;
    const char *name;
    void *handle;
    bool is_closed;             /* it did not open again */
    tenon_device_traits traits; /* what they point to is the context's, and is never null */
    struct space *space;
    uint32_t rank; /* see selection.h */
    /* Copies of its optional tables; one that it lacks is all null. */
    tenon_memory_table memory;
    tenon_segment_table segment;
    tenon_packing_table packing;
    tenon_claim_table claim;
    tenon_event_table events;
};

static inline uint64_t device_bit(const struct device *device) {
    return UINT64_C(1) << device->index;
}

struct tenon_context {
    struct arena arena;
    struct settings settings;
    const char *cache_folder; /* may be null, or not exist yet */
    void (*log)(void *user, uint32_t level, const char *message);
    void *log_user;
    void (*announce)(const char *stage); /* null outside tenon-probe */

    struct topology topology;
    struct pool *pool;
    uint32_t cpus;
    uint32_t threads;
    uint64_t group_limit; /* of those on devices with their own memory */
    uint32_t least_precision;
    uint32_t is_listing; /* it opens software devices that are not named, and reports stray files */
    uint32_t is_lazy;    /* plans are sketches until they run */
    uint32_t probe_seconds; /* UINT32_MAX unless it is set */

    struct plugin *plugins;
    uint32_t plugin_count;
    struct device *devices[MAX_DEVICES];
    uint32_t device_count;
    struct space host;
    struct space *spaces[MAX_DEVICES + 1];
    uint32_t space_count;

    /* These change. */
    _Atomic uint64_t groups_created, groups_offloaded;
    atomic_bool warned_of_fallback[TENON_OP_LIMIT];
    pthread_rwlock_t storage_lock;
    pthread_mutex_t storage_turnstile;
    pthread_mutex_t settling_lock; /* for giving homes; taken after the storage lock */
    pthread_mutex_t lists_lock;
    struct link *buffers, *streams;
};

/* Says which call of a plugin comes next. */
static inline void announce(const tenon_context *context, const char *stage) {
    if (context->announce) {
        context->announce(stage);
    }
}

__attribute__((format(printf, 3, 4))) void context_log(const tenon_context *context, uint32_t level,
                                                       const char *format, ...);

/* Where a settled buffer is, and how it is packed, changes only under the exclusive lock. */
void storage_lock(tenon_context *context, bool exclusive);
void storage_unlock(tenon_context *context);

/* Adds to one of the context's lists, or takes from it. */
void context_enrol(tenon_context *context, struct link **list, struct link *link);
void context_discharge(tenon_context *context, const struct link *link);

/* Records why a plugin, or a device of it, is not used. Fails only when out of memory. */
__attribute__((format(printf, 3, 4))) tenon_status
plugin_skip(struct plugin *plugin, tenon_error *error, const char *format, ...);

#endif

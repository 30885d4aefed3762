/* The library that `tenon exec` preloads. It stands in front of the functions by which a program
 * asks ggml for devices, loads the adapter at the first call, and from then on hides ggml's own
 * accelerators. It is in every process that the program starts, so it needs only libc. */
#include "../interface/ggml.h"
#include "ledger.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <tenon/base.h>

typedef struct ggml_scheduler ggml_scheduler;

/* ggml's own functions. Each may be null. */
typedef struct originals {
    size_t (*registry_count)(void);
    ggml_registry *(*registry_named)(const char *name);
    ggml_registry *(*load)(const char *path);
    size_t (*device_count)(void);
    ggml_device *(*device)(size_t index);
    ggml_device *(*device_named)(const char *name);
    ggml_device *(*device_of_type)(int type);
    ggml_backend *(*start_named)(const char *name, const char *parameters);
    ggml_backend *(*start_of_type)(int type, const char *parameters);
    ggml_backend *(*start_best)(void);
    ggml_device *(*device_of)(ggml_backend *);
    ggml_backend *(*scheduled_backend)(ggml_scheduler *, int index);
    void (*pin)(ggml_scheduler *, ggml_tensor *, ggml_backend *);
} originals;

/* In the order of those fields. */
static const char *const names[] = {"ggml_backend_reg_count",
                                    "ggml_backend_reg_by_name",
                                    "ggml_backend_load",
                                    "ggml_backend_dev_count",
                                    "ggml_backend_dev_get",
                                    "ggml_backend_dev_by_name",
                                    "ggml_backend_dev_by_type",
                                    "ggml_backend_init_by_name",
                                    "ggml_backend_init_by_type",
                                    "ggml_backend_init_best",
                                    "ggml_backend_get_device",
                                    "ggml_backend_sched_get_backend",
                                    "ggml_backend_sched_set_tensor_backend"};

_Static_assert(sizeof names == sizeof(originals), "a name for each function");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static originals first_found; /* for a caller that has no ggml among its own libraries */

static bool is_ours(const void *address) {
    Dl_info found, own;
    return dladdr(address, &found) && dladdr(names, &own) && found.dli_fbase == own.dli_fbase;
}

static bool look_up(void *scope, originals *found) {
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        void *function = dlsym(scope, names[i]);
        memcpy((char *)found + i * sizeof function, &function, sizeof function);
        if (function && is_ours(function)) {
            return false;
        }
    }
    return found->device_count || found->pin; /* libggml-base alone has no registry */
}

/* Python keeps each library out of the global scope, and a process may have several ggmls, so the
 * one to call is among the caller's own libraries. The handle is never closed. */
static const originals *originals_for(const void *caller) {
    static _Thread_local const void *last_caller;
    static _Thread_local originals found;
    if (caller != last_caller) {
        Dl_info place;
        void *scope =
            dladdr(caller, &place) ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        bool is_found = (scope && look_up(scope, &found)) || look_up(RTLD_NEXT, &found);
        pthread_mutex_lock(&lock);
        found = is_found ? found : first_found;
        first_found = first_found.device_count || !is_found ? first_found : found;
        pthread_mutex_unlock(&lock);
        last_caller = caller;
    }
    return &found;
}

static void load_adapter(const originals *ggml) {
    Dl_info own;
    char path[PATH_MAX];
    dladdr(names, &own);
    int folder = (int)(strrchr(own.dli_fname, '/') - own.dli_fname);
    snprintf(path, sizeof path, "%.*s/libggml-tenon.so", folder, own.dli_fname);
    if (!dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
        ledger_note(LEDGER_FAULT, "", dlerror());
    } else if (!ggml->load) {
        ledger_note(LEDGER_FAULT, "", "its ggml is too old to load backends");
    } else {
        ledger_note(ggml->load(path) ? LEDGER_LOADED : LEDGER_REFUSED, "", "");
    }
}

/* A program loads its CPU backend only if there is no backend yet, so the adapter waits for one. */
static originals prepared(const void *caller) {
    static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
    static size_t (*tried)(void);
    originals ggml = *originals_for(caller);
    if (ggml.registry_count && ggml.registry_count() > 0) {
        pthread_mutex_lock(&loading);
        if (tried != ggml.registry_count && !ggml.registry_named(ADAPTER_NAME)) {
            tried = ggml.registry_count;
            load_adapter(&ggml);
        }
        pthread_mutex_unlock(&loading);
    }
    return ggml;
}

static bool is_from(ggml_device *device, const char *registry) {
    return device->registry && strcmp(device->registry->name(device->registry), registry) == 0;
}

/* ggml checks an index against the count of devices, which must then be the whole one. */
static _Thread_local bool is_listing;

/* Counts the devices that the program sees, and finds the one that has the index `wanted` there. */
static size_t count_shown(const originals *ggml, size_t wanted, ggml_device **found) {
    bool has_adapter = ggml->registry_named && ggml->registry_named(ADAPTER_NAME);
    size_t shown = 0;
    is_listing = true;
    for (size_t i = 0; ggml->device_count && i < ggml->device_count(); i++) {
        ggml_device *device = ggml->device(i);
        if (!has_adapter || is_from(device, ADAPTER_NAME) ||
            strncmp(device->name(device), "RPC", 3) == 0 ||
            device->type(device) == GGML_DEVICE_CPU) {
            *found = shown++ == wanted ? device : *found;
        }
    }
    is_listing = false;
    return shown;
}

#define CALLER __builtin_return_address(0)

TENON_API size_t ggml_backend_dev_count(void);
TENON_API ggml_device *ggml_backend_dev_get(size_t index);
TENON_API ggml_device *ggml_backend_dev_by_name(const char *name);
TENON_API ggml_device *ggml_backend_dev_by_type(int type);
TENON_API ggml_backend *ggml_backend_init_by_name(const char *name, const char *parameters);
TENON_API ggml_backend *ggml_backend_init_by_type(int type, const char *parameters);
TENON_API ggml_backend *ggml_backend_init_best(void);
TENON_API void ggml_backend_sched_set_tensor_backend(ggml_scheduler *scheduler, ggml_tensor *node,
                                                     ggml_backend *backend);

size_t ggml_backend_dev_count(void) {
    if (is_listing) {
        return originals_for(CALLER)->device_count();
    }
    originals ggml = prepared(CALLER);
    ggml_device *found = NULL;
    return count_shown(&ggml, 0, &found);
}

ggml_device *ggml_backend_dev_get(size_t index) {
    originals ggml = prepared(CALLER);
    ggml_device *found = NULL;
    count_shown(&ggml, index, &found);
    return found;
}

/* These call the two above, unless ggml's compiler has inlined them. */

ggml_device *ggml_backend_dev_by_name(const char *name) {
    originals ggml = prepared(CALLER);
    return ggml.device_named ? ggml.device_named(name) : NULL;
}

ggml_device *ggml_backend_dev_by_type(int type) {
    originals ggml = prepared(CALLER);
    return ggml.device_of_type ? ggml.device_of_type(type) : NULL;
}

ggml_backend *ggml_backend_init_by_name(const char *name, const char *parameters) {
    originals ggml = prepared(CALLER);
    return ggml.start_named ? ggml.start_named(name, parameters) : NULL;
}

ggml_backend *ggml_backend_init_by_type(int type, const char *parameters) {
    originals ggml = prepared(CALLER);
    return ggml.start_of_type ? ggml.start_of_type(type, parameters) : NULL;
}

ggml_backend *ggml_backend_init_best(void) {
    originals ggml = prepared(CALLER);
    return ggml.start_best ? ggml.start_best() : NULL;
}

/* llama.cpp pins some nodes of a layer that it has not offloaded to ggml's CPU backend. The adapter
 * runs the rest of that layer, so each pin would cut the graph. */
void ggml_backend_sched_set_tensor_backend(ggml_scheduler *scheduler, ggml_tensor *node,
                                           ggml_backend *backend) {
    originals ggml = *originals_for(CALLER);
    ggml_device *device = ggml.device_of(backend);
    ggml_device *first = ggml.device_of(ggml.scheduled_backend(scheduler, 0));
    if (device->type(device) != GGML_DEVICE_CPU || !is_from(first, ADAPTER_NAME) ||
        !first->supports_buffer_type(first, device->buffer_type(device))) {
        ggml.pin(scheduler, node, backend);
    }
}

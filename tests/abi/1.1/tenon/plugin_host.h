/* The services that the host lends a plugin. Any thread may call them. */
#ifndef TENON_PLUGIN_HOST_H
#define TENON_PLUGIN_HOST_H

#include <tenon/base.h>
#include <tenon/operand.h>

/* `thread` is below the call's thread count, and no two running tasks of a call share one. */
typedef void tenon_task(void *argument, uint32_t index, uint32_t thread);

typedef struct tenon_host tenon_host;
struct tenon_host {
    uint32_t size;
    uint32_t threads; /* the context's default, for estimates */

    /* After <tgmath.h>, which has a macro of this name, write (host->log)(...). */
    void (*log)(const tenon_host *host, uint32_t level, const char *message);
    /* Runs tasks 0 to count - 1, started in that order, on the caller and at most threads - 1
     * workers, and returns when all are done. Tasks must not wait for each other: the caller may
     * end up running them all. */
    void (*parallel_for)(const tenon_host *host, uint32_t threads, uint32_t count, tenon_task *task,
                         void *argument);
    /* Zeroed host memory, 64-aligned, or null. `release` takes the same size, and accepts null. */
    void *(*allocate)(const tenon_host *host, uint64_t bytes);
    void (*release)(const tenon_host *host, void *memory, uint64_t bytes);
    /* The value given as NAME.key or ROLE.key in TENON_OPTIONS, or null; TENON_CPU_ISA is the cpu
     * role's "isa". The host owns the string. Ask during `open`: the user is warned about options
     * that nobody has asked for by then. */
    const char *(*option)(const tenon_host *host, const char *key);
    /* A folder for this plugin's caches, created by this call, or null if there can be none. */
    const char *(*cache_folder)(const tenon_host *host);

    /* 1.1: check `size` first. Whether the host would keep device `index` if it were
     * TENON_DEVICE_SOFTWARE. If not, `open` should refuse such a device with TENON_UNSUPPORTED
     * before starting it. The host remembers that, so ask only about a software device. */
    int32_t (*wants_software)(const tenon_host *host, uint32_t index);
    /* 1.1. Gives 16 bytes that stand for a constant operand's contents in every process, as a key
     * for a cache; returns 0 if the operand is not constant or cannot be read. `weight` is the
     * host's own pointer, in a call of the claim or segment table. The first call reads the weight.
     * The hash is not made to withstand an attacker. */
    int32_t (*identify)(const tenon_host *host, const tenon_operand *weight, uint8_t identity[16]);
};

#endif

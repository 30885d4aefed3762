/* The engine that the CPU plugins share. A plugin adds `describe`, and an `open` that finds the
 * processor's tiers. */
#ifndef CPU_ENGINE_H
#define CPU_ENGINE_H

#include "kernels.h"

#include <tenon/plugin.h>

typedef struct cpu_tier {
    const char *name;
    /* Overwrites what this tier does better than those before it. */
    void (*install)(cpu_kernels *kernels);
    uint32_t float_rate; /* nominal f32 multiply-adds a nanosecond, on one thread */
    bool only_if_named;  /* it is faster at a cost in precision */
} cpu_tier;

typedef struct cpu_processor {
    const char *description;
    const cpu_tier *tiers; /* static, slowest first */
    uint32_t tier_count;
    uint32_t usable; /* bit i: tier i runs here. Tier 0 always does. */
} cpu_processor;

/* Installs the usable tiers in order, up to the one that the "isa" option names. */
tenon_status cpu_open(const tenon_host *host, const cpu_processor *processor,
                      tenon_device_traits *traits, void **device, tenon_error *error);
/* The table of a CPU plugin, from its two functions. */
#define CPU_PLUGIN(describe, open)                                                                 \
    {                                                                                              \
        sizeof(tenon_plugin), TENON_ABI_VERSION, describe, open, cpu_close, cpu_query, cpu_run,    \
            cpu_extension, .params_minor = 1                                                       \
    }

void cpu_close(void *device);
const char *cpu_query(void *device, const tenon_node *node, tenon_bid *bid);
tenon_status cpu_run(void *device, const tenon_node *node, const tenon_launch *launch,
                     tenon_error *error);
const void *cpu_extension(void *device, const char *name);

#endif

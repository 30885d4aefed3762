/* The engine that the CPU plugins share. It is the whole plugin but for the tiers, and for the two
 * names below that say which there are. */
#ifndef CPU_ENGINE_H
#define CPU_ENGINE_H

#include "kernels.h"

#include <tenon/plugin.h>

enum { CPU_MOST_TIERS = 12 };

typedef struct cpu_processor {
    char description[64];
    /* Slowest first. The first is always usable. */
    struct {
        const cpu_tier *tier;
        bool is_usable;
    } tiers[CPU_MOST_TIERS];
} cpu_processor;

/* Each plugin defines these. */
extern const char cpu_plugin_description[];
cpu_processor cpu_find_processor(void);

tenon_status cpu_run(void *device, const tenon_node *node, const tenon_launch *launch,
                     tenon_error *error);

#endif

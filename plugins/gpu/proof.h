/* A path that has never passed on hardware must agree with the plain one before a device uses it.
 */
#ifndef GPU_PROOF_H
#define GPU_PROOF_H

#include <tenon/plugin_memory.h>
#include <tenon/plugin_segment.h>

enum { MOST_PATHS = 4 };

typedef struct gpu_path {
    const char *option; /* that switches it */
    int *setting;       /* 0 when it is off */
} gpu_path;

typedef struct prover {
    const tenon_host *host;
    void *device;
    const char *identity; /* of the card and its driver */
    const char *(*query)(void *device, const tenon_node *node, tenon_bid *bid);
    const tenon_memory_table *memory;
    const tenon_segment_table *segments;
    gpu_path paths[MOST_PATHS]; /* any that another rests on comes before it */
} prover;

/* Switches off, with a warning, each path that differs or has failed before, unless its option is
 * set and `proof` is not. That option turns this on or off, and `by_default` stands for it.
 * Verdicts are cached. Fails if the device does. */
tenon_status prove_paths(const prover *it, int by_default, tenon_error *error);

#endif

/* The built CPU and reference plugins, opened with no host between them and the tests. */
#ifndef TESTS_ENDURANCE_KERNELS_H
#define TESTS_ENDURANCE_KERNELS_H

#include <tenon/plugin_packing.h>
#include <tenon/plugin_segment.h>
#include <tenon/tenon.h>

struct kernels {
    const tenon_plugin *plugin;
    void *device;
    const tenon_segment_table *segment; /* null for the reference, as is `packing` */
    const tenon_packing_table *packing;
};

extern struct kernels cpu_kernels, reference_kernels;

/* Call it before anything else here. The plugins stay loaded. */
void kernels_open(void);
/* Runs a node in host memory. One thread at a time may call these two. */
tenon_status kernels_run(const struct kernels *kernels, const tenon_node *node,
                         int64_t valid_length, tenon_error *error);
/* The reference's COPY. */
tenon_status kernels_convert(const tenon_operand *to, const tenon_operand *from);

#endif

/* Running segments. The first run queues its steps once; a second one with the same storage records
 * them, and later runs only queue the recording. */
#ifndef GPU_SEGMENT_H
#define GPU_SEGMENT_H

#include <tenon/plugin_segment.h>

extern const tenon_segment_table gpu_segment_table;

tenon_status run_node(void *device, const tenon_node *node, const tenon_launch *launch,
                      tenon_error *error);

#endif

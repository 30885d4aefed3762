#ifndef CUDA_SEGMENT_H
#define CUDA_SEGMENT_H

#include <tenon/plugin_segment.h>

extern const tenon_segment_table cuda_segment_table;

tenon_status run_node(void *device, const tenon_node *node, const tenon_launch *launch,
                      tenon_error *error);

#endif

/* Runs of nodes taken whole, so that neighbours can be fused. */
#ifndef CPU_SEGMENT_H
#define CPU_SEGMENT_H

#include <tenon/plugin_segment.h>

extern const tenon_segment_table cpu_segment_table;

#endif

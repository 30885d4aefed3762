#ifndef CUDA_EVENTS_H
#define CUDA_EVENTS_H

#include <tenon/plugin_events.h>

extern const tenon_event_table cuda_event_table;

#endif

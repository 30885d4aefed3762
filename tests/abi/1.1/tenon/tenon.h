/* The whole application API. Plugins include <tenon/plugin.h> instead. */
#ifndef TENON_TENON_H
#define TENON_TENON_H

#include <tenon/builders.h>
#include <tenon/plan.h>

#endif

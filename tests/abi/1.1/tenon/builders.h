/* Shorthands for building graphs, under graph.h's rules: views, and compositions of the ops in
 * ops.h, in whose notation the comments are written. A builder that is given bad arguments fails
 * the graph. */
#ifndef TENON_BUILDERS_H
#define TENON_BUILDERS_H

#include <tenon/builders_basic.h>
#include <tenon/builders_moving.h>
#include <tenon/builders_recurrent.h>
#include <tenon/builders_rows.h>
#include <tenon/builders_training.h>
#include <tenon/builders_windows.h>

#endif

/* Giving a program to the card: launch by launch, or as graphs. Either way it goes in batches, so
 * that it can be cancelled. These need the context to be current. */
#ifndef CUDA_BATCHES_H
#define CUDA_BATCHES_H

#include "program.h"

typedef struct graph_list {
    CUgraphExec *graphs;
    size_t count, capacity;
} graph_list;

/* A batch goes on from one call to the next. */
tenon_status launch_steps(program *p, const tenon_launch *launch, tenon_error *error);

/* The launches of a phase may run side by side. After a failure, destroy what was made. */
tenon_status graphs_record(const program *p, graph_list *list, tenon_error *error);
tenon_status graphs_launch(const graph_list *list, const tenon_launch *launch, tenon_error *error);
/* Those that are running finish first. */
void graphs_destroy(const cuda_driver *driver, graph_list *list);

#endif

/* What an application sets up round one graph, through the public API alone. */
#ifndef TESTS_APPLICATION_H
#define TESTS_APPLICATION_H

#include "support/suite.h"

extern tenon_graph *graph;

/* A null config means all defaults. */
void open_application(const tenon_context_config *config);
void close_application(void);
/* Replaces the graph with an empty one. */
void restart_graph(void);

/* A dense matrix over `memory`, or over zeros if that is null. */
tenon_tensor *matrix(uint32_t type, int64_t n0, int64_t n1, void *memory);
tenon_tensor *blank(uint32_t type, int64_t n0, int64_t n1, int64_t n2, int64_t n3);

/* Runs the graph, which is planned once. */
tenon_status run_application(void);

TCase *aliasing_tests(void);
TCase *custom_tests(void);
TCase *mistake_tests(void);
TCase *training_tests(void);

#endif

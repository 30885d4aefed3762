/* The ops and shapes that `tenon bench --ops` times. */
#ifndef TENON_BENCH_CASES_H
#define TENON_BENCH_CASES_H

#include <stdbool.h>
#include <tenon/tenon.h>

typedef struct bench_builder bench_builder;

typedef struct bench_case {
    uint32_t op;
    uint32_t type; /* of the weights, kernel or cache */
    const char *variant;
    void (*build)(bench_builder *b, const int64_t *sizes);
    int64_t sizes[5]; /* as `build` reads them */
    /* The node is repeated over other operands, until together they far exceed the caches. */
    bool is_uncached;
} bench_case;

/* A graph of `node_count` like nodes, each of which must move `bytes` and do `operations`. */
typedef struct bench_work {
    tenon_graph *graph;
    uint32_t node_count;
    double bytes, operations;
} bench_work;

extern const bench_case bench_cases[];
extern const size_t bench_case_count;

/* An uncached case cycles through `span` bytes. The caller destroys the graph, whether this
 * succeeds or not. */
tenon_status bench_build(tenon_context *context, const bench_case *c, uint64_t span,
                         bench_work *work, tenon_error *error);

#endif

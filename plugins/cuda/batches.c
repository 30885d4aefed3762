#include "batches.h"

#include <stdlib.h>

static const double BATCH_NANOSECONDS = 10e6;

static size_t end_of_batch(const program *p, size_t start) {
    size_t end = start;
    for (double time = 0; end < p->count && time < BATCH_NANOSECONDS; end++) {
        time += p->steps[end].nanoseconds;
    }
    return end;
}

tenon_status launch_steps(program *p, const tenon_launch *launch, tenon_error *error) {
    cuda_queue *queue = launch->queue;
    for (size_t i = 0; i < p->count; i++) {
        if (p->batch_nanoseconds_left <= 0) {
            TRY(queue_poll_abort(queue, launch, error));
            p->batch_nanoseconds_left = BATCH_NANOSECONDS;
        }
        p->batch_nanoseconds_left -= p->steps[i].nanoseconds;
        launch_shape own = p->steps[i].launch;
        CUlaunchAttribute early = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                   .value.programmaticStreamSerializationAllowed = 1};
        CUlaunchConfig config = {(uint32_t)own.blocks,
                                 1,
                                 1,
                                 own.threads,
                                 1,
                                 1,
                                 own.shared_bytes,
                                 queue->stream,
                                 &early,
                                 p->device->tuned.early_launch != 0};
        TRY(CALL(&p->device->driver,
                 cuLaunchKernelEx(&config, own.kernel, (void *[]){&p->steps[i].parameters}, NULL),
                 "launch a kernel", error));
    }
    return TENON_OK;
}

/* Nodes are added one by one. Capturing a stream would chain them all, and would fail whenever
 * another thread waited for the card. */
static tenon_status add_steps(const program *p, size_t start, size_t end, CUgraph graph,
                              tenon_error *error) {
    const cuda_driver *driver = &p->device->driver;
    const graph_edge early = {.from_port = 1, .type = 1}; /* both mean "programmatic" */
    struct {
        CUgraphNode nodes[WIDEST_PHASE];
        size_t count;
    } earlier = {0}, current = {0};
    for (size_t i = start; i < end; i++) {
        step *s = &p->steps[i];
        if (s->place_in_phase == 0) {
            earlier = current;
            current.count = 0;
        }
        CUDA_KERNEL_NODE_PARAMS node = {s->launch.kernel,
                                        (uint32_t)s->launch.blocks,
                                        1,
                                        1,
                                        s->launch.threads,
                                        1,
                                        1,
                                        s->launch.shared_bytes,
                                        .kernelParams = (void *[]){&s->parameters}};
        bool is_alone = s->place_in_phase == 0 && (i + 1 == end || s[1].place_in_phase == 0);
        bool is_early = driver->add_graph_edges && p->device->tuned.early_launch && is_alone &&
                        earlier.count == 1;
        size_t edges = is_early ? 0 : earlier.count;
        CUgraphNode *added = &current.nodes[current.count++];
        TRY(CALL(driver,
                 cuGraphAddKernelNode(added, graph, edges ? earlier.nodes : NULL, edges, &node),
                 "record a graph", error));
        if (is_early) {
            TRY(CALL(driver, add_graph_edges(graph, earlier.nodes, added, &early, 1),
                     "record a graph", error));
        }
    }
    return TENON_OK;
}

static tenon_status record_batch(const program *p, size_t start, size_t end, CUgraphExec *recorded,
                                 tenon_error *error) {
    const cuda_driver *driver = &p->device->driver;
    CUgraph graph;
    TRY(CALL(driver, cuGraphCreate(&graph, 0), "record a graph", error));
    tenon_status status = add_steps(p, start, end, graph, error);
    if (status == TENON_OK) {
        status =
            CALL(driver, cuGraphInstantiateWithFlags(recorded, graph, 0), "record a graph", error);
    }
    driver->cuGraphDestroy(graph);
    return status;
}

tenon_status graphs_record(const program *p, graph_list *list, tenon_error *error) {
    for (size_t start = 0, end; start < p->count; start = end, list->count++) {
        CUgraphExec *graphs = grown(list->graphs, list->count, &list->capacity, sizeof *graphs);
        if (!graphs) {
            return out_of_host_memory(error);
        }
        list->graphs = graphs;
        end = end_of_batch(p, start);
        TRY(record_batch(p, start, end, &graphs[list->count], error));
    }
    return TENON_OK;
}

tenon_status graphs_launch(const graph_list *list, const tenon_launch *launch, tenon_error *error) {
    cuda_queue *queue = launch->queue;
    for (size_t i = 0; i < list->count; i++) {
        TRY(queue_poll_abort(queue, launch, error));
        TRY(CALL(&queue->device->driver, cuGraphLaunch(list->graphs[i], queue->stream),
                 "launch a graph", error));
    }
    return TENON_OK;
}

void graphs_destroy(const cuda_driver *driver, graph_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        driver->cuGraphExecDestroy(list->graphs[i]);
    }
    free(list->graphs);
    *list = (graph_list){0};
}

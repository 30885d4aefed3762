/* Giving a program to the card: launch by launch, or as graphs, in which the launches of a phase
 * may run side by side. */
#include "program.h"

struct recording {
    CUgraphExec *graphs;
    size_t count, capacity;
};

static const double BATCH_NANOSECONDS = 10e6;

static size_t end_of_batch(const program *p, size_t start) {
    size_t end = start;
    for (double time = 0; end < p->count && time < BATCH_NANOSECONDS; end++) {
        time += p->steps[end].core.nanoseconds;
    }
    return end;
}

tenon_status launch_steps(program *p, const tenon_launch *launch, tenon_error *error) {
    cuda_queue *queue = launch->queue;
    for (size_t i = 0; i < p->count; i++) {
        if (p->nanoseconds_to_poll <= 0) {
            TRY(queue_poll_abort(queue, launch, error));
            p->nanoseconds_to_poll = BATCH_NANOSECONDS;
        }
        p->nanoseconds_to_poll -= p->steps[i].core.nanoseconds;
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

tenon_status recording_create(program *p, struct recording **made, tenon_error *error) {
    struct recording *it = *made = calloc(1, sizeof *it);
    if (!it) {
        return out_of_host_memory(error);
    }
    for (size_t start = 0, end; start < p->count; start = end, it->count++) {
        CUgraphExec *graphs = grown(it->graphs, it->count, &it->capacity, sizeof *graphs);
        if (!graphs) {
            return out_of_host_memory(error);
        }
        it->graphs = graphs;
        end = end_of_batch(p, start);
        TRY(record_batch(p, start, end, &graphs[it->count], error));
    }
    return TENON_OK;
}

tenon_status recording_launch(struct recording *it, const tenon_launch *launch,
                              tenon_error *error) {
    cuda_queue *queue = launch->queue;
    for (size_t i = 0; i < it->count; i++) {
        TRY(queue_poll_abort(queue, launch, error));
        TRY(CALL(&queue->device->driver, cuGraphLaunch(it->graphs[i], queue->stream),
                 "launch a graph", error));
    }
    return TENON_OK;
}

void recording_destroy(cuda_device *device, struct recording *it) {
    for (size_t i = 0; i < it->count; i++) {
        device->driver.cuGraphExecDestroy(it->graphs[i]);
    }
    free(it->graphs);
    free(it);
}

/* Giving a program to the card: launch by launch, or as graphs, in which the launches of a phase
 * may run side by side. */
#include "vendor.h"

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
        TRY(launch_kernel(queue, &p->steps[i], error));
    }
    return TENON_OK;
}

/* Nodes are added one by one. Capturing a stream would chain them all, and would fail whenever
 * another thread waited for the card. */
static tenon_status add_steps(const program *p, size_t start, size_t end, CUgraph graph,
                              tenon_error *error) {
    phase earlier = {0}, current = {0};
    for (size_t i = start; i < end; i++) {
        step *s = &p->steps[i];
        if (s->place_in_phase == 0) {
            earlier = current;
            current.count = 0;
        }
        bool is_alone = s->place_in_phase == 0 && (i + 1 == end || s[1].place_in_phase == 0);
        TRY(add_kernel_node(p->device, graph, s, &earlier, is_alone,
                            &current.nodes[current.count++], error));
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

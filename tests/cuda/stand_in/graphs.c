/* Graphs of kernels. Of the nodes that are free to run, the one added last goes first. */
#include "launch.h"

enum { MOST_NEEDS = 8 };

struct CUgraphNode_st {
    CUgraphNode earlier; /* as they were added */
    CUgraph graph;
    kernel_launch launch;
    bool is_placed;
    size_t need_count;
    CUgraphNode needs[MOST_NEEDS];
};

struct CUgraph_st {
    CUgraphNode last;
    size_t count;
};

struct CUgraphExec_st {
    size_t count;
    kernel_launch launches[];
};

CUresult cuGraphCreate(CUgraph *phGraph, unsigned flags) {
    API(IN_CONTEXT | MAY_FAIL);
    REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE);
    *phGraph = new_object(sizeof **phGraph);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                              const CUgraphNode *dependencies, size_t numDependencies,
                              const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
    API(IN_CONTEXT | MAY_FAIL);
    kernel_launch launch;
    CUresult result = describe_launch(&launch, nodeParams);
    REQUIRE(result == CUDA_SUCCESS, result);
    for (size_t i = 0; i < numDependencies; i++) {
        REQUIRE(dependencies[i]->graph == hGraph, CUDA_ERROR_INVALID_VALUE);
    }
    REQUIRE(numDependencies <= MOST_NEEDS, CUDA_ERROR_NOT_SUPPORTED);
    CUgraphNode node = new_object(sizeof *node);
    *node = (struct CUgraphNode_st){hGraph->last, hGraph, launch, .need_count = numDependencies};
    for (size_t i = 0; i < numDependencies; i++) {
        node->needs[i] = dependencies[i];
    }
    *phGraphNode = hGraph->last = node;
    hGraph->count++;
    stand_in.graph_nodes++;
    stand_in.graph_edges += (int64_t)numDependencies;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12030
CUresult cuGraphAddDependencies_v2(CUgraph hGraph, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *edgeData, size_t numDependencies) {
    API(IN_CONTEXT | MAY_FAIL);
    for (size_t i = 0; i < numDependencies; i++) {
        REQUIRE(from[i]->graph == hGraph && to[i]->graph == hGraph, CUDA_ERROR_INVALID_VALUE);
        REQUIRE(edgeData[i].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC &&
                    edgeData[i].from_port == CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC &&
                    edgeData[i].to_port == 0 && to[i]->launch.function.code_version >= 90 &&
                    to[i]->need_count < MOST_NEEDS,
                CUDA_ERROR_NOT_SUPPORTED);
        to[i]->needs[to[i]->need_count++] = from[i];
        stand_in.graph_edges++;
        stand_in.early_edges++;
    }
    return CUDA_SUCCESS;
}
#endif

static bool is_free_to_run(CUgraphNode node) {
    bool is_free = !node->is_placed;
    for (size_t i = 0; i < node->need_count; i++) {
        is_free &= node->needs[i]->is_placed;
    }
    return is_free;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                     unsigned long long flags) {
    API(IN_CONTEXT | MAY_FAIL);
    REQUIRE(flags == 0 && !(hGraph->last && hGraph->last->is_placed), CUDA_ERROR_NOT_SUPPORTED);
    CUgraphExec order = new_object(sizeof *order + hGraph->count * sizeof *order->launches);
    for (CUgraphNode node = hGraph->last; node;) {
        if (is_free_to_run(node)) {
            node->is_placed = true;
            order->launches[order->count++] = node->launch;
            node = hGraph->last;
        } else {
            node = node->earlier;
        }
    }
    *phGraphExec = order;
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
    API(IN_CONTEXT | MAY_FAIL);
    CUresult result = CUDA_SUCCESS;
    stand_in.graph_launches++;
    for (size_t i = 0; i < hGraphExec->count && !result; i++) {
        result = stream_add(hStream, run_launch, &hGraphExec->launches[i], sizeof(kernel_launch));
    }
    return result;
}

CUresult cuGraphDestroy(CUgraph hGraph) {
    API(IN_CONTEXT);
    for (CUgraphNode node = hGraph->last, next; node; node = next) {
        next = node->earlier;
        delete_object(node);
    }
    delete_object(hGraph);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
    API(IN_CONTEXT);
    delete_object(hGraphExec);
    return CUDA_SUCCESS;
}

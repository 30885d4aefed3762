/* The search for blocks: each thread takes as many rows as a vector has lanes. */
#include "formats/search.h"
#include "ops.h"

static const char *query_encode(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    bid->thread_workspace_bytes = search_spare_bytes(node);
    bid->nanoseconds =
        cpu_estimate(device, node, search_operations(node) * (double)node->output->shape[1]);
    return search_refusal(node);
}

static void encode_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    search_task task = search_task_of(job->node, begin * MOST_SEARCH_LANES,
                                      (end - begin) * MOST_SEARCH_LANES, scratch);
    tenon_status status = job->kernels->search(&task);
    if (status != TENON_OK) {
        job->status = status;
    }
}

static void run_encode(cpu_job *job) {
    cpu_for_each(job, cpu_divide_up(job->node->output->shape[1], MOST_SEARCH_LANES), encode_range);
}

const cpu_op cpu_encode = {query_encode, run_encode};

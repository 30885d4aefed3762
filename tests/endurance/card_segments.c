/* Runs a card's nodes on the real kernels, through copies whose operands have host addresses. */
#include "card.h"

#include <stdlib.h>

enum { SLOTS = TENON_MAX_INPUTS + 1 }; /* the last is the output's */

struct twin {
    tenon_node node;
    const tenon_operand *originals[SLOTS];
    const tenon_operand *copies[SLOTS]; /* into `operands`, here or in an earlier twin */
    tenon_operand operands[SLOTS];
};

struct recording {
    struct card *card;
    void *prepared; /* by the kernels, if they take segments */
    tenon_bid bid;
    uint64_t storage_version;
    bool has_run;
    uint32_t count;
    const tenon_node **nodes; /* after the twins */
    struct twin twins[];
};

struct replay {
    struct task task;
    const struct recording *recording;
    tenon_launch launch;
};

static uint64_t aligned(uint64_t bytes) {
    return (bytes + 63) / 64 * 64;
}

void card_merge_workspaces(tenon_bid *bid) {
    bid->workspace_bytes += aligned(bid->thread_workspace_bytes);
    bid->thread_workspace_bytes = 0;
}

static void read_addresses(struct recording *it) {
    for (struct twin *twin = it->twins; twin < it->twins + it->count; twin++) {
        for (int i = 0; i < SLOTS; i++) {
            const tenon_operand *x = twin->originals[i];
            if (x) {
                twin->operands[i] = *x;
                twin->operands[i].memory =
                    card_resolve(it->card, x->memory, 0, x->offset + tenon_span(x));
            }
        }
    }
}

/* Kernels fuse by comparing pointers, so each operand has one copy. */
static const tenon_operand *first_copy(const struct recording *it, const tenon_operand *x) {
    for (const struct twin *twin = it->twins; x; twin++) {
        for (int i = 0; i < SLOTS; i++) {
            if (twin->originals[i] == x) {
                return &twin->operands[i];
            }
        }
    }
    return NULL;
}

static void add_twin(struct recording *it, const tenon_node *node) {
    struct twin *twin = &it->twins[it->count];
    memcpy(twin->originals, node->inputs, node->input_count * sizeof *node->inputs);
    twin->originals[SLOTS - 1] = node->output;
    for (int i = 0; i < SLOTS; i++) {
        twin->copies[i] = first_copy(it, twin->originals[i]);
    }
    twin->node = *node;
    twin->node.inputs = twin->copies;
    twin->node.output = twin->copies[SLOTS - 1];
    it->nodes[it->count++] = &twin->node;

    const struct kernels *kernels = it->card->model->kernels;
    tenon_bid bid = TENON_INIT(tenon_bid);
    kernels->plugin->query(kernels->device, node, &bid);
    if (bid.workspace_bytes > it->bid.workspace_bytes) {
        it->bid.workspace_bytes = bid.workspace_bytes;
    }
    if (bid.thread_workspace_bytes > it->bid.thread_workspace_bytes) {
        it->bid.thread_workspace_bytes = bid.thread_workspace_bytes;
    }
}

static tenon_status record(struct card *card, const tenon_node *const *nodes, uint32_t count,
                           struct recording **recording, tenon_error *error) {
    tenon_status status = card_fault(error);
    if (status != TENON_OK) {
        return status;
    }
    struct recording *it = calloc(1, sizeof *it + count * (sizeof *it->twins + sizeof *it->nodes));
    if (!it) {
        return card_no_memory(error);
    }
    it->card = card;
    it->bid.size = sizeof it->bid;
    it->nodes = (const tenon_node **)(it->twins + count);
    for (uint32_t i = 0; i < count; i++) {
        add_twin(it, nodes[i]);
    }
    read_addresses(it);
    *recording = it;
    return TENON_OK;
}

static tenon_status run_replay(struct task *task, tenon_error *error) {
    const struct replay *replay = (const struct replay *)task;
    const struct recording *it = replay->recording;
    const struct kernels *kernels = it->card->model->kernels;
    if (it->prepared) {
        return kernels->segment->run(kernels->device, it->prepared, &replay->launch, error);
    }
    tenon_status status = TENON_OK;
    for (uint32_t i = 0; i < it->count && status == TENON_OK; i++) {
        status = kernels->plugin->run(kernels->device, it->nodes[i], &replay->launch, error);
    }
    return status;
}

static struct task *new_replay(const struct recording *it, const tenon_launch *launch) {
    struct replay *replay = malloc(sizeof *replay);
    if (replay) {
        *replay = (struct replay){{.run = run_replay}, it, {sizeof *launch, .threads = 1}};
        replay->launch.valid_length = launch->valid_length;
        uint64_t own = aligned(it->bid.thread_workspace_bytes);
        if (own + it->bid.workspace_bytes > 0) {
            char *all = card_resolve(it->card, launch->workspace, 0, own + it->bid.workspace_bytes);
            replay->launch.thread_workspace = all;
            replay->launch.workspace = all + own;
        }
    }
    return (struct task *)replay;
}

tenon_status card_run(void *device, const tenon_node *node, const tenon_launch *launch,
                      tenon_error *error) {
    struct recording *it = NULL;
    tenon_status status = record(device, &node, 1, &it, error);
    if (!it) {
        return status;
    }
    struct task *task = new_replay(it, launch);
    if (task) {
        task->owned = it;
    } else {
        free(it);
    }
    return card_submit(device, launch->queue, task, error);
}

static tenon_status prepare(void *device, const tenon_segment *segment, tenon_bid *bid,
                            void **prepared, tenon_error *error) {
    const struct card_model *model = ((struct card *)device)->model;
    for (uint32_t i = 0; i < segment->node_count; i++) {
        if (segment->nodes[i]->op == model->spoiling_op) {
            return TENON_FAIL(error, TENON_UNSUPPORTED, "its compiler gave up");
        }
    }
    struct recording *it = NULL;
    tenon_status status = record(device, segment->nodes, segment->node_count, &it, error);
    if (it && model->kernels->segment) {
        const tenon_segment copy = {sizeof copy, it->count, .nodes = it->nodes};
        status = model->kernels->segment->prepare(model->kernels->device, &copy, &it->bid,
                                                  &it->prepared, error);
    }
    if (!it || status != TENON_OK) {
        free(it);
        return status;
    }
    bid->workspace_bytes = it->bid.workspace_bytes;
    bid->thread_workspace_bytes = it->bid.thread_workspace_bytes;
    card_merge_workspaces(bid);
    *prepared = it;
    return TENON_OK;
}

/* As a driver's recorded commands do, it keeps its addresses until the host says that they moved.
 */
static tenon_status run_segment(void *device, void *prepared, const tenon_launch *launch,
                                tenon_error *error) {
    struct recording *it = prepared;
    if (!it->has_run || it->storage_version != launch->storage_version) {
        if (it->has_run) {
            card_finish(device, launch->queue);
        }
        read_addresses(it);
        it->storage_version = launch->storage_version;
        it->has_run = true;
    }
    tenon_status status = card_fault(error);
    return status ? status : card_submit(device, launch->queue, new_replay(it, launch), error);
}

static void release(void *device, void *prepared) {
    const struct kernels *kernels = ((struct card *)device)->model->kernels;
    struct recording *it = prepared;
    if (it->prepared) {
        kernels->segment->release(kernels->device, it->prepared);
    }
    free(it);
}

const tenon_segment_table card_segment_table = {sizeof card_segment_table, prepare, run_segment,
                                                release};

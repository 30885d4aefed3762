#include "fake.h"

#include "kernels.h"

#include <tenon/plugin_memory.h>
#include <tenon/plugin_packing.h>
#include <tenon/plugin_segment.h>

static struct fake *slots[MAX_FAKES];
static struct fake *entered; /* `describe` has no argument to tell the fakes apart */

static struct fake *fake_of(void *device) {
    return ((struct fake_device *)device)->fake;
}

static void describe(tenon_plugin_info *info) {
    info->role = entered->role;
    info->device_limit = entered->device_count ? FAKE_DEVICE_LIMIT : 0;
}

static tenon_status open_device(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **device, tenon_error *error) {
    struct fake **slot = slots;
    while ((*slot)->host != host) {
        slot++;
    }
    struct fake *fake = *slot;
    fake->opened |= 1u << index;
    fake->is_lost = false;
    fake->option_value = fake->option_key ? host->option(host, fake->option_key) : NULL;
    if (fake->open_status) {
        return TENON_FAIL(error, fake->open_status, "its driver says no");
    }
    if (index > 0 && index >= fake->device_count) {
        return TENON_NOT_FOUND;
    }
    fake->traits.size = sizeof fake->traits;
    tenon_write_sized(traits, &fake->traits);
    traits->flags |= fake->emulated_devices >> index & 1 ? TENON_DEVICE_SOFTWARE : 0;
    fake->devices[index].fake = fake;
    fake->held++;
    *device = &fake->devices[index];
    return TENON_OK;
}

static void close_device(void *device) {
    fake_of(device)->held--;
}

static const char *query(void *device, const tenon_node *node, tenon_bid *bid) {
    struct fake *fake = fake_of(device);
    fake_require(tenon_elements(node->output) > 0, "no output is empty");
    bid->nanoseconds =
        fake->op_nanoseconds[node->op] ? fake->op_nanoseconds[node->op] : fake->bid.nanoseconds;
    bid->precision = fake->bid.precision;
    bid->workspace_bytes = fake->bid.workspace_bytes;
    bid->thread_workspace_bytes = fake->bid.thread_workspace_bytes;
    return fake->refuses[node->op] ? "it lacks the op" : NULL;
}

/* The operand, with a host address. */
static tenon_operand on_host(void *device, const tenon_operand *x) {
    tenon_operand mapped = *x;
    fake_require(x->memory, "an operand has storage");
    if (fake_memory_table(fake_of(device))) {
        mapped.memory = fake_resolve(device, x->memory, x->offset, tenon_span(x)) - x->offset;
    }
    return mapped;
}

static void check_aliasing(const tenon_node *node, const tenon_operand *x) {
    bool is_in_place = (node->op == TENON_OP_ADD || node->op == TENON_OP_MUL) &&
                       x->offset == node->output->offset && tenon_same_layout(x, node->output);
    fake_require(is_in_place || !tenon_span(x) || !tenon_overlap(x, node->output),
                 "an input meets the output only in place");
}

static void spoil_workspaces(void *device, const tenon_launch *launch) {
    const struct fake *fake = fake_of(device);
    uint64_t bytes = fake->bid.workspace_bytes;
    if (bytes) {
        void *memory = launch->workspace;
        memset(fake_memory_table(fake) ? fake_resolve(device, memory, 0, bytes) : memory, 1, bytes);
    }
    for (uint32_t t = 0; t < launch->threads && fake->bid.thread_workspace_bytes; t++) {
        char *own = (char *)launch->thread_workspace + t * launch->thread_workspace_stride;
        fake_require((uintptr_t)own % 64 == 0, "a thread's workspace is aligned");
        memset(own, 1, fake->bid.thread_workspace_bytes);
    }
}

static tenon_status run(void *device, const tenon_node *node, const tenon_launch *launch,
                        tenon_error *error) {
    struct fake *fake = fake_of(device);
    fake_require(!fake->refuses[node->op] || fake->match, "a refused node is not run");
    fake_require(!launch->queue == !fake_memory_table(fake), "own memory comes with a queue");
    fake->runs++;
    fake->threads = launch->threads;
    fake->storage_version = launch->storage_version;
    spoil_workspaces(device, launch);

    tenon_operand operands[TENON_MAX_INPUTS], output = on_host(device, node->output);
    const tenon_operand *inputs[TENON_MAX_INPUTS] = {0};
    for (uint32_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i]) {
            check_aliasing(node, node->inputs[i]);
            operands[i] = on_host(device, node->inputs[i]);
            inputs[i] = &operands[i];
        }
    }
    tenon_node mapped = *node;
    mapped.inputs = inputs;
    mapped.output = &output;
    tenon_status status = fake_compute(&mapped, launch->valid_length, error);
    struct fake_queue *queue = launch->queue;
    if (queue && status && !queue->status) {
        queue->status = TENON_FAIL(&queue->error, status, "%s: %s", node->name, error->message);
    }
    return queue ? TENON_OK : status;
}

static void check_claims(void *device, const tenon_segment *segment) {
    const struct fake *fake = fake_of(device);
    for (uint32_t i = 0, length; i < segment->node_count; i += length) {
        length = segment->claim_lengths[i];
        fake_require(length > 0 && length <= segment->node_count - i, "a claim is in one segment");
        fake_require(length > 1 || !fake->refuses[segment->nodes[i]->op],
                     "a refused node is not alone");
        for (uint32_t k = 1; k < length; k++) {
            fake_require(segment->claim_lengths[i + k] == 0, "claims do not overlap");
        }
    }
}

static const char *query_claim(void *device, const tenon_segment *claim, tenon_bid *bid) {
    (void)claim;
    const tenon_bid *own = &fake_of(device)->claim_bid;
    bid->nanoseconds = own->nanoseconds;
    bid->first_nanoseconds = own->first_nanoseconds;
    bid->precision = own->precision;
    bid->workspace_bytes = fake_of(device)->bid.workspace_bytes;
    return NULL;
}

static uint32_t match(void *device, const tenon_segment *claim, uint64_t *inner) {
    return fake_of(device)->match(device, claim, inner);
}

static tenon_status prepare(void *device, const tenon_segment *segment, tenon_bid *bid,
                            void **prepared, tenon_error *error) {
    (void)bid;
    struct fake *fake = fake_of(device);
    fake->preparations++;
    check_claims(device, segment);
    for (uint32_t i = 0; i < segment->node_count; i++) {
        if (segment->nodes[i]->op == fake->spoiling_op) {
            return TENON_FAIL(error, TENON_UNSUPPORTED, "its compiler gave up");
        }
    }
    fake->held++;
    *prepared = (void *)segment;
    return TENON_OK;
}

static tenon_status run_segment(void *device, void *prepared, const tenon_launch *launch,
                                tenon_error *error) {
    const tenon_segment *segment = prepared;
    tenon_status status = TENON_OK;
    for (uint32_t i = 0; i < segment->node_count && status == TENON_OK; i++) {
        bool stops = i > 0 && launch->should_abort && launch->should_abort(launch->abort_user);
        status = stops ? TENON_CANCELLED : run(device, segment->nodes[i], launch, error);
    }
    return status;
}

static void release_segment(void *device, void *prepared) {
    (void)prepared;
    fake_of(device)->held--;
}

static uint32_t packing_use(void *device, const tenon_node *node, uint32_t input) {
    (void)device;
    if (input == 0 && node->op == TENON_OP_MATMUL) {
        return TENON_PACKING_WANTED;
    }
    return input == 0 && node->op == TENON_OP_GET_ROWS ? TENON_PACKING_READABLE
                                                       : TENON_PACKING_UNREADABLE;
}

static uint32_t unit_rows(void *device, const tenon_operand *weight) {
    (void)device, (void)weight;
    return FAKE_UNIT_ROWS;
}

static void reverse(void *device, const tenon_operand *weight, void *to, const void *from) {
    (void)device;
    int64_t count = FAKE_UNIT_ROWS * weight->shape[0];
    for (int64_t i = 0; i < count; i++) {
        ((float *)to)[i] = ((const float *)from)[count - 1 - i];
    }
}

static void pack(void *device, const tenon_operand *weight, void *to, const void *from) {
    fake_of(device)->packed_units++;
    reverse(device, weight, to, from);
}

static const void *extension(void *device, const char *name) {
    static const tenon_segment_table segment = {sizeof segment, prepare, run_segment,
                                                release_segment};
    static const tenon_packing_table packing = {sizeof packing, packing_use, unit_rows, pack,
                                                .unpack = reverse};
    static const tenon_claim_table claims = {sizeof claims, match, .query = query_claim};
    const struct fake *fake = fake_of(device);
    if (strcmp(name, TENON_EXTENSION_CLAIM) == 0 && fake->match) {
        return &claims;
    }
    if (strcmp(name, TENON_EXTENSION_SEGMENT) == 0 && fake->takes_segments) {
        return &segment;
    }
    if (strcmp(name, TENON_EXTENSION_PACKING) == 0 && fake->packs) {
        return &packing;
    }
    return strcmp(name, TENON_EXTENSION_MEMORY) == 0 ? fake_memory_table(fake) : NULL;
}

static const tenon_plugin *enter(uint32_t slot, uint32_t abi_version, const tenon_host *host) {
    static const tenon_plugin table = {sizeof table, TENON_ABI_VERSION, describe,
                                       open_device,  close_device,      query,
                                       run,          extension,         .params_minor = 1};
    fake_require(abi_version == TENON_ABI_VERSION, "it gives its version");
    entered = slots[slot];
    entered->host = host;
    return &table;
}

static const tenon_plugin *enter_0(uint32_t abi_version, const tenon_host *host) {
    return enter(0, abi_version, host);
}

static const tenon_plugin *enter_1(uint32_t abi_version, const tenon_host *host) {
    return enter(1, abi_version, host);
}

static const tenon_plugin *enter_2(uint32_t abi_version, const tenon_host *host) {
    return enter(2, abi_version, host);
}

static const tenon_plugin *enter_3(uint32_t abi_version, const tenon_host *host) {
    return enter(3, abi_version, host);
}

tenon_linked_plugin fake_link(struct fake *fake, uint32_t slot) {
    static tenon_plugin_entry_function *const entries[] = {enter_0, enter_1, enter_2, enter_3};
    slots[slot] = fake;
    fake->host = NULL;
    fake->opened = 0;
    return (tenon_linked_plugin){sizeof(tenon_linked_plugin), fake->name, entries[slot]};
}

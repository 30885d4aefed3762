/* A device with its own memory that runs add, mul and scale on f32, fuses a mul with an add, and
 * encodes q8_K. It is right, unless the option wrong.fault names one way to be wrong. */
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <tenon/plugin_memory.h>
#include <tenon/plugin_segment.h>
#include <unistd.h>

/* A handle is not the address of its bytes, which have room after them for an overrun. */
typedef struct allocation {
    char header[64];
    char bytes[];
} allocation;

static bool has(const void *device, const char *fault) {
    return strcmp(device, fault) == 0;
}

static char *resolve(void *memory, uint64_t offset) {
    return ((allocation *)memory)->bytes + offset;
}

/* An input repeats to fill `shape`. */
static float *value_at(const tenon_operand *x, const int64_t *shape, int64_t index) {
    uint64_t offset = x->offset;
    for (int d = 0; d < TENON_RANK; index /= shape[d++]) {
        offset += (uint64_t)(index % shape[d] % x->shape[d] * x->strides[d]);
    }
    return (float *)resolve(x->memory, offset);
}

static void compute(const void *device, const tenon_node *node) {
    const int64_t *shape = node->output->shape;
    int64_t count = tenon_elements(node->output);
    for (int64_t i = 0; i < count; i++) {
        float x = *value_at(node->inputs[0], shape, i);
        if (node->op == TENON_OP_SCALE) {
            const tenon_scale_params *params = node->params;
            x = x * params->scale + (has(device, "parameter") ? 0 : params->bias);
            x = has(device, "batch") && count == shape[0] ? nextafterf(x, 0) : x;
        } else {
            float y = *value_at(node->inputs[1], shape, i);
            x = node->op == TENON_OP_ADD ? x + y : x * y;
        }
        if (!has(device, "tail") || i % shape[0] < shape[0] / 8 * 8) {
            *value_at(node->output, shape, i) =
                has(device, "element") && i == 3000 && shape[1] > 1 ? x * 1.0001f : x;
        }
    }
    if (has(device, "overrun")) {
        value_at(node->output, shape, count - 1)[1] = 0;
    }
    if (has(device, "input") && node->inputs[0]->memory != node->output->memory) {
        *value_at(node->inputs[0], shape, 0) = 0;
    }
}

/* With the scale's sign chosen by the block's number, so that its bytes are not the reference's. */
static tenon_status encode(const void *device, const tenon_node *node, tenon_error *error) {
    typedef struct {
        float scale;
        int8_t codes[256];
        int16_t sums[16];
    } q8_K_block;
    q8_K_block *blocks = (q8_K_block *)resolve(node->output->memory, node->output->offset);
    for (int64_t b = 0; b < tenon_elements(node->output) / 256; b++) {
        const float *x = value_at(node->inputs[0], node->output->shape, 256 * b);
        float peak = 1e-30f;
        for (int i = 0; i < 256; i++) {
            if (!isfinite(x[i])) {
                return TENON_FAIL(error, TENON_NOT_FINITE, "a value is not finite");
            }
            peak = fmaxf(peak, fabsf(x[i]));
        }
        blocks[b] = (q8_K_block){.scale = peak / (b % 2 ? 127.0f : -127.0f)};
        for (int i = 0; i < 256; i++) {
            float steps = x[i] / blocks[b].scale;
            blocks[b].codes[i] = (int8_t)(has(device, "truncation") ? steps : rintf(steps));
            blocks[b].sums[i / 16] += blocks[b].codes[i];
        }
    }
    return TENON_OK;
}

static tenon_status run(void *device, const tenon_node *node, const tenon_launch *launch,
                        tenon_error *error) {
    (void)launch;
    if (node->op == TENON_OP_COPY) {
        return encode(device, node, error);
    }
    if (node->output->shape[0] == 100003) {
        if (has(device, "crash")) {
            raise(SIGABRT);
        }
        while (has(device, "hang")) {
            pause();
        }
    }
    compute(device, node);
    return TENON_OK;
}

static const char *query(void *device, const tenon_node *node, tenon_bid *bid) {
    bid->nanoseconds = 1;
    if (node->op == TENON_OP_CUSTOM && has(device, "greed")) {
        return NULL;
    }
    if (node->op == TENON_OP_COPY && node->inputs[0]->type == TENON_TYPE_F32 &&
        node->output->type == TENON_TYPE_Q8_K && tenon_is_dense(node->inputs[0]) &&
        tenon_is_dense(node->output)) {
        return NULL;
    }
    if (node->op != TENON_OP_ADD && node->op != TENON_OP_MUL && node->op != TENON_OP_SCALE) {
        return "it lacks the op";
    }
    bool is_f32 = node->output->type == TENON_TYPE_F32;
    for (uint32_t i = 0; i < node->input_count; i++) {
        is_f32 &= node->inputs[i]->type == TENON_TYPE_F32;
    }
    return is_f32 ? NULL : "it takes f32 alone\033[2J\n";
}

static tenon_status prepare(void *device, const tenon_segment *segment, tenon_bid *bid,
                            void **prepared, tenon_error *error) {
    (void)device, (void)bid, (void)error;
    *prepared = (void *)segment;
    return TENON_OK;
}

/* The wrong fusion does not write its inner result, even if that escapes. */
static tenon_status run_segment(void *device, void *prepared, const tenon_launch *launch,
                                tenon_error *error) {
    const tenon_segment *segment = prepared;
    const tenon_node *const *nodes = segment->nodes;
    if (segment->node_count == 2 && nodes[1]->inputs[0] == nodes[0]->output &&
        (nodes[0]->output->flags & TENON_OPERAND_INTERNAL || has(device, "fusion"))) {
        tenon_node first = *nodes[0], second = *nodes[1];
        first.output = second.output;
        second.inputs = (const tenon_operand *[]){second.output, second.inputs[1]};
        compute(device, &first);
        compute(device, &second);
        return TENON_OK;
    }
    tenon_status status = TENON_OK;
    for (uint32_t i = 0; i < segment->node_count && !status; i++) {
        status = run(device, nodes[i], launch, error);
    }
    return status;
}

static void forget(void *device, void *thing) {
    (void)device, (void)thing;
}

static tenon_status allocate(void *device, uint64_t bytes, void **memory, tenon_error *error) {
    (void)device;
    *memory = malloc(sizeof(allocation) + bytes + sizeof(float));
    return *memory ? TENON_OK : TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
}

static void release(void *device, void *memory) {
    (void)device;
    free(memory);
}

static tenon_status create_queue(void *device, void **queue, tenon_error *error) {
    (void)error;
    *queue = device;
    return TENON_OK;
}

static tenon_status wait_for(void *device, void *queue, tenon_error *error) {
    (void)device, (void)queue, (void)error;
    return TENON_OK;
}

static tenon_status write_bytes(void *device, void *queue, const tenon_address *to,
                                const void *from, uint64_t bytes, tenon_error *error) {
    memcpy(resolve(to->memory, to->offset), from, bytes);
    return wait_for(device, queue, error);
}

static tenon_status read_bytes(void *device, void *queue, void *to, const tenon_address *from,
                               uint64_t bytes, tenon_error *error) {
    memcpy(to, resolve(from->memory, from->offset), bytes);
    return wait_for(device, queue, error);
}

static tenon_status fill_bytes(void *device, void *queue, const tenon_address *to, uint8_t value,
                               uint64_t bytes, tenon_error *error) {
    memset(resolve(to->memory, to->offset), value, bytes);
    return wait_for(device, queue, error);
}

static tenon_status copy_bytes(void *device, void *queue, const tenon_address *to,
                               const tenon_address *from, uint64_t bytes, tenon_error *error) {
    return write_bytes(device, queue, to, resolve(from->memory, from->offset), bytes, error);
}

static const void *extension(void *device, const char *name) {
    static const tenon_memory_table memory = {
        sizeof memory, allocate,    release,    create_queue, forget,
        wait_for,      write_bytes, read_bytes, fill_bytes,   .copy = copy_bytes};
    static const tenon_segment_table segments = {sizeof segments, prepare, run_segment, forget};
    if (has(device, "memoryless")) {
        return NULL;
    }
    if (strcmp(name, TENON_EXTENSION_MEMORY) == 0) {
        return &memory;
    }
    return strcmp(name, TENON_EXTENSION_SEGMENT) == 0 ? &segments : NULL;
}

static void describe(tenon_plugin_info *info) {
    info->role = TENON_ROLE_ACCELERATOR;
}

static tenon_status open_device(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **device, tenon_error *error) {
    (void)index, (void)error;
    const char *fault = host->option(host, "fault");
    *device = (void *)(fault ? fault : "");
    traits->memory_bytes = 1 << 30;
    traits->flags = TENON_DEVICE_SAME_BITS;
    if (has(*device, "open")) {
        raise(SIGABRT);
    }
    return TENON_OK;
}

static void close_device(void *device) {
    if (has(device, "close")) {
        raise(SIGABRT);
    }
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    static const tenon_plugin table = {sizeof table, TENON_ABI_VERSION, describe,
                                       open_device,  close_device,      query,
                                       run,          extension,         .params_minor = 1};
    (void)abi_version, (void)host;
    return &table;
}

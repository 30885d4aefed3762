/* A plugin of ABI 1.0 that fills every table and uses every service. It never changes.
 *
 * Built against grown headers it stands for a newer plugin: NEWER then fills the added fields. */
#include <stdlib.h>
#include <tenon/plugin_memory.h>
#include <tenon/plugin_packing.h>
#include <tenon/plugin_segment.h>

#ifndef NEWER
#define NEWER
#endif

/* A handle is not the address of the bytes, so a host that read through it would go wrong. */
typedef struct allocation {
    uint64_t bytes;
    char *data;
} allocation;

static char *at(void *memory, uint64_t offset) {
    return ((allocation *)memory)->data + offset;
}

static tenon_status allocate(void *device, uint64_t bytes, void **memory, tenon_error *error) {
    const tenon_host *host = device;
    allocation *made = malloc(sizeof *made);
    if (!made || !(made->data = host->allocate(host, bytes))) {
        free(made);
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
    }
    made->bytes = bytes;
    *memory = made;
    return TENON_OK;
}

static void release(void *device, void *memory) {
    const tenon_host *host = device;
    allocation *made = memory;
    host->release(host, made->data, made->bytes);
    free(made);
}

static tenon_status create_queue(void *device, void **queue, tenon_error *error) {
    *queue = device;
    return TENON_OK;
}

static void destroy_queue(void *device, void *queue) {
}

static tenon_status wait_for(void *device, void *queue, tenon_error *error) {
    return TENON_OK;
}

static tenon_status write_to(void *device, void *queue, const tenon_address *to, const void *from,
                             uint64_t bytes, tenon_error *error) {
    memcpy(at(to->memory, to->offset), from, bytes);
    return TENON_OK;
}

static tenon_status read_from(void *device, void *queue, void *to, const tenon_address *from,
                              uint64_t bytes, tenon_error *error) {
    memcpy(to, at(from->memory, from->offset), bytes);
    return TENON_OK;
}

static tenon_status fill(void *device, void *queue, const tenon_address *to, uint8_t value,
                         uint64_t bytes, tenon_error *error) {
    memset(at(to->memory, to->offset), value, bytes);
    return TENON_OK;
}

static tenon_status copy(void *device, void *queue, const tenon_address *to,
                         const tenon_address *from, uint64_t bytes, tenon_error *error) {
    return write_to(device, queue, to, at(from->memory, from->offset), bytes, error);
}

/* The second input of an add is packed with each row reversed. */
static uint32_t use(void *device, const tenon_node *node, uint32_t input) {
    return node->op == TENON_OP_ADD && input == 1 ? TENON_PACKING_WANTED : TENON_PACKING_UNREADABLE;
}

static uint32_t unit_rows(void *device, const tenon_operand *weight) {
    return 1;
}

static void reverse(void *device, const tenon_operand *weight, void *to, const void *from) {
    for (int64_t i = 0, n = weight->shape[0]; i < n; i++) {
        ((float *)to)[i] = ((const float *)from)[n - 1 - i];
    }
}

static int is_plain(const tenon_operand *x, const tenon_operand *output) {
    return x && x->type == TENON_TYPE_F32 && tenon_is_dense(x) && tenon_same_shape(x, output);
}

static const char *query(void *device, const tenon_node *node, tenon_bid *bid) {
    const tenon_custom_params *custom = node->params;
    int is_shift = node->op == TENON_OP_CUSTOM && strcmp(custom->name, "frozen.shift") == 0 &&
                   custom->data_bytes == sizeof(float) && node->input_count == 1;
    if (node->op != TENON_OP_ADD && node->op != TENON_OP_SCALE && !is_shift) {
        return "it lacks this op";
    }
    if (!is_plain(node->output, node->output) || !is_plain(node->inputs[0], node->output) ||
        !is_plain(node->inputs[node->input_count - 1], node->output)) {
        return "it needs dense f32 of one shape";
    }
    tenon_write_sized(bid, &(tenon_bid){.size = sizeof *bid, .nanoseconds = 7, NEWER});
    return NULL;
}

static void run_row(void *argument, uint32_t row, uint32_t thread) {
    const tenon_node *node = argument;
    const tenon_operand *x = node->inputs[0], *y = node->inputs[node->input_count - 1];
    int64_t n = x->shape[0];
    const float *a = (float *)at(x->memory, x->offset) + row * n;
    const float *b = (float *)at(y->memory, y->offset) + row * n;
    float *out = (float *)at(node->output->memory, node->output->offset) + row * n;
    tenon_scale_params line = {.scale = 1};
    if (node->op == TENON_OP_SCALE) {
        tenon_read_sized(&line, sizeof line, node->params);
    } else if (node->op == TENON_OP_CUSTOM) {
        memcpy(&line.bias, ((const tenon_custom_params *)node->params)->data, sizeof line.bias);
    }
    for (int64_t i = 0; i < n; i++) {
        int64_t j = y->flags & TENON_OPERAND_PACKED ? n - 1 - i : i;
        out[i] = node->op == TENON_OP_ADD ? a[i] + b[j] : a[i] * line.scale + line.bias;
    }
}

static tenon_status run(void *device, const tenon_node *node, const tenon_launch *launch,
                        tenon_error *error) {
    const tenon_host *host = device;
    if (node->op == TENON_OP_ADD && node->inputs[1]->flags & TENON_OPERAND_PACKED) {
        host->log(host, TENON_LOG_DEBUG, "packed");
    }
    host->parallel_for(host, launch->threads, (uint32_t)tenon_rows(node->output), run_row,
                       (void *)node);
    return TENON_OK;
}

static tenon_status prepare(void *device, const tenon_segment *segment, tenon_bid *bid,
                            void **prepared, tenon_error *error) {
    const tenon_node **nodes = calloc(segment->node_count + 1, sizeof(void *));
    if (!nodes) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
    }
    *prepared = memcpy(nodes, segment->nodes, segment->node_count * sizeof(void *));
    return TENON_OK;
}

static tenon_status run_segment(void *device, void *prepared, const tenon_launch *launch,
                                tenon_error *error) {
    const tenon_host *host = device;
    host->log(host, TENON_LOG_DEBUG, "segment");
    for (const tenon_node **node = prepared; *node; node++) {
        if (launch->should_abort && launch->should_abort(launch->abort_user)) {
            return TENON_FAIL(error, TENON_CANCELLED, "cancelled");
        }
        run(device, *node, launch, error);
        if (launch->submitted) {
            launch->submitted(launch->submitted_user, 1);
        }
    }
    return TENON_OK;
}

static void release_segment(void *device, void *prepared) {
    free(prepared);
}

static const void *extension(void *device, const char *name) {
    static const tenon_memory_table memory = {sizeof memory, allocate, release,  create_queue,
                                              destroy_queue, wait_for, write_to, read_from,
                                              fill,          copy,     NEWER};
    static const tenon_packing_table packing = {sizeof packing, use,     unit_rows,
                                                reverse,        reverse, NEWER};
    static const tenon_segment_table segment = {sizeof segment, prepare, run_segment,
                                                release_segment, NEWER};
    return strcmp(name, TENON_EXTENSION_MEMORY) == 0    ? (const void *)&memory
           : strcmp(name, TENON_EXTENSION_PACKING) == 0 ? (const void *)&packing
           : strcmp(name, TENON_EXTENSION_SEGMENT) == 0 ? (const void *)&segment
                                                        : NULL;
}

static void describe(tenon_plugin_info *info) {
    tenon_write_sized(
        info, &(tenon_plugin_info){sizeof *info, TENON_ROLE_ACCELERATOR, "of ABI 1.0", 2, NEWER});
}

static tenon_status open_device(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **device, tenon_error *error) {
    if (index > 0) {
        return TENON_FAIL(error, TENON_NOT_FOUND, "there is one device");
    }
    tenon_write_sized(traits, &(tenon_device_traits){.size = sizeof *traits,
                                                     .description = host->cache_folder(host),
                                                     .tier = host->option(host, "tier"),
                                                     .memory_bytes = 1 << 28,
                                                     .alignment = 256,
                                                     NEWER});
    *device = (void *)host;
    return TENON_OK;
}

static void close_device(void *device) {
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    static const tenon_plugin table = {sizeof table, TENON_ABI_VERSION, describe,
                                       open_device,  close_device,      query,
                                       run,          extension,         NEWER};
    return TENON_ABI_MAJOR_OF(abi_version) == 1 ? &table : NULL;
}

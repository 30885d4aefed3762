/* A whole plugin, to copy and change. It adds f32 tensors, and has one op of its own.
 *
 *     cc -O2 -shared -fPIC -fvisibility=hidden $(pkg-config --cflags tenon) example.c \
 *         -o tenon-example.so
 */
#include <tenon/plugin.h>

/* x f32 -> the destination, f32 and of x's shape: each value is the sum of its row up to there. */
#define RUNNING_SUM "example.running_sum"

/* Nominal. The CPU plugins reckon with 12, so this one's bids are the lower. */
enum { BYTES_PER_NANOSECOND_AND_THREAD = 16 };

static void describe(tenon_plugin_info *info) {
    info->role = TENON_ROLE_ACCELERATOR;
    info->description = "adds f32 tensors, and has " RUNNING_SUM;
}

static tenon_status open_device(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **device, tenon_error *error) {
    (void)index, (void)error;
    traits->description = "plain C";
    *device = (void *)host; /* any value; this device needs only the host's services */
    return TENON_OK;
}

static void close_device(void *device) {
    (void)device;
}

static int is_running_sum(const tenon_node *node) {
    const tenon_custom_params *custom = node->params;
    /* The host checks nothing about a custom op, not even its inputs. */
    return node->op == TENON_OP_CUSTOM && strcmp(custom->name, RUNNING_SUM) == 0 &&
           node->input_count == 1 && node->inputs[0];
}

static int is_plain(const tenon_operand *x, const tenon_operand *output) {
    return x->type == TENON_TYPE_F32 && tenon_has_dense_rows(x) && tenon_same_shape(x, output);
}

static const char *query(void *device, const tenon_node *node, tenon_bid *bid) {
    const tenon_host *host = device;
    const tenon_operand *out = node->output;
    if (node->op != TENON_OP_ADD && !is_running_sum(node)) {
        return "it has only add, and " RUNNING_SUM " of one input";
    }
    int is_supported = is_plain(out, out) && tenon_rows(out) <= UINT32_MAX;
    for (uint32_t i = 0; i < node->input_count; i++) {
        is_supported = is_supported && is_plain(node->inputs[i], out);
    }
    if (!is_supported) {
        return "it needs dense f32 rows, of one shape";
    }
    uint64_t bytes = (uint64_t)tenon_elements(out) * sizeof(float) * (node->input_count + 1);
    bid->nanoseconds = bytes / BYTES_PER_NANOSECOND_AND_THREAD / host->threads;
    return NULL;
}

static float *row_of(const tenon_operand *x, uint32_t row) {
    const int64_t *n = x->shape;
    return tenon_row_at(x, row % n[1], row / n[1] % n[2], row / n[1] / n[2]);
}

static void add_row(void *argument, uint32_t row, uint32_t thread) {
    (void)thread;
    const tenon_node *node = argument;
    const float *a = row_of(node->inputs[0], row), *b = row_of(node->inputs[1], row);
    float *out = row_of(node->output, row);
    for (int64_t i = 0; i < node->output->shape[0]; i++) {
        out[i] = a[i] + b[i];
    }
}

static void sum_row(void *argument, uint32_t row, uint32_t thread) {
    (void)thread;
    const tenon_node *node = argument;
    const float *x = row_of(node->inputs[0], row);
    float *out = row_of(node->output, row), sum = 0;
    for (int64_t i = 0; i < node->output->shape[0]; i++) {
        sum += x[i];
        out[i] = sum;
    }
}

static tenon_status run(void *device, const tenon_node *node, const tenon_launch *launch,
                        tenon_error *error) {
    (void)error;
    const tenon_host *host = device;
    host->parallel_for(host, launch->threads, (uint32_t)tenon_rows(node->output),
                       node->op == TENON_OP_ADD ? add_row : sum_row, (void *)node);
    return TENON_OK;
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    (void)abi_version, (void)host;
    static const tenon_plugin table = {
        .size = sizeof table,
        .abi_version = TENON_ABI_VERSION,
        .describe = describe,
        .open = open_device,
        .close = close_device,
        .query = query,
        .run = run,
    };
    return &table;
}

/* A plugin with one custom op. acme.wrap: x, a dense f32 vector -> x rotated towards index 0 by the
 * uint32_t that is the op's data. */
#include <tenon/plugin.h>

static void describe(tenon_plugin_info *info) {
    info->role = TENON_ROLE_CPU;
}

static tenon_status open_device(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **device, tenon_error *error) {
    (void)host, (void)index, (void)traits, (void)error;
    *device = NULL;
    return TENON_OK;
}

static void close_device(void *device) {
    (void)device;
}

static const char *query(void *device, const tenon_node *node, tenon_bid *bid) {
    (void)device;
    const tenon_custom_params *params = node->params;
    if (node->op != TENON_OP_CUSTOM || strcmp(params->name, "acme.wrap") != 0) {
        return "it knows only acme.wrap";
    }
    tenon_operand vector = tenon_dense(TENON_TYPE_F32, node->output->shape[0], 1, 1, 1);
    if (params->data_bytes != sizeof(uint32_t) || node->input_count != 1 || !node->inputs[0] ||
        !tenon_same_layout(node->inputs[0], &vector) || !tenon_same_layout(node->output, &vector)) {
        return "acme.wrap takes a distance and a dense f32 vector";
    }
    bid->nanoseconds = (uint64_t)vector.shape[0];
    return NULL;
}

static tenon_status run(void *device, const tenon_node *node, const tenon_launch *launch,
                        tenon_error *error) {
    (void)device, (void)launch;
    const tenon_custom_params *params = node->params;
    int64_t length = node->output->shape[0], distance = *(const uint32_t *)params->data;
    if (distance >= length) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE, "the distance is a whole turn or more");
    }
    const float *from = tenon_row_at(node->inputs[0], 0, 0, 0);
    float *to = tenon_row_at(node->output, 0, 0, 0);
    for (int64_t i = 0; i < length; i++) {
        to[i] = from[(i + distance) % length];
    }
    return TENON_OK;
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    (void)abi_version, (void)host;
    static const tenon_plugin plugin = {
        sizeof plugin, TENON_ABI_VERSION, describe, open_device, close_device, query, .run = run};
    return &plugin;
}

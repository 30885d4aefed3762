/* Wraps the frozen 1.0 plugin, which is included whole, and aborts if it is asked about a node that
 * ABI 1.0 cannot describe. It is compiled against the 1.0 headers. With REBUILT it declares 1.1,
 * as its source would with newer ones, and then may be asked about new ops and types. */
#define tenon_plugin_entry frozen_entry
#include "1.0/plugin.c" // NOLINT(bugprone-suspicious-include)
#undef tenon_plugin_entry

TENON_API tenon_plugin_entry_function tenon_plugin_entry;

static int is_in_the_release(uint32_t op) {
    static const uint32_t runs[][2] = {{TENON_OP_CUSTOM, TENON_OP_CUSTOM},
                                       {TENON_OP_COPY, TENON_OP_GET_RELATIVE},
                                       {TENON_OP_ADD, TENON_OP_DIV},
                                       {TENON_OP_SCALE, TENON_OP_LEAKY_RELU},
                                       {TENON_OP_SILU, TENON_OP_COS},
                                       {TENON_OP_SWIGLU, TENON_OP_CLAMPED_SWIGLU},
                                       {TENON_OP_NORM, TENON_OP_HADAMARD},
                                       {TENON_OP_SUM_ROWS, TENON_OP_ARGSORT},
                                       {TENON_OP_MATMUL, TENON_OP_MATMUL_ID},
                                       {TENON_OP_ATTENTION, TENON_OP_ATTENTION},
                                       {TENON_OP_IM2COL, TENON_OP_MEAN_POOL},
                                       {TENON_OP_SSM_SCAN, TENON_OP_RWKV_WKV6},
                                       {TENON_OP_SILU_BACK, TENON_OP_ATTENTION_BACK_V}};
    int found = 0;
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++) {
        found |= op >= runs[i][0] && op <= runs[i][1];
    }
    return found;
}

/* Of the ops that later releases gave more parameters. */
static int sets_newer_parameters(const tenon_node *node) {
    size_t known = node->op == TENON_OP_FILL             ? sizeof(tenon_fill_params)
                   : node->op == TENON_OP_ROPE           ? sizeof(tenon_rope_params)
                   : node->op == TENON_OP_CLAMPED_SWIGLU ? sizeof(tenon_clamped_swiglu_params)
                                                         : 0;
    const unsigned char *bytes = node->params;
    int is_set = bytes && (node->op == TENON_OP_GET_ROWS || node->op == TENON_OP_MATMUL_ID ||
                           node->op == TENON_OP_SSM_SCAN);
    for (size_t i = known; known && bytes && i < *(const uint32_t *)node->params; i++) {
        is_set |= bytes[i];
    }
    return is_set;
}

static const char *strict_query(void *device, const tenon_node *node, tenon_bid *bid) {
    int is_newer = !is_in_the_release(node->op) || sets_newer_parameters(node) ||
                   !tenon_type(node->output->type);
    for (uint32_t i = 0; i < node->input_count; i++) {
        is_newer |= node->inputs[i] && !tenon_type(node->inputs[i]->type);
    }
#ifdef REBUILT
    is_newer = sets_newer_parameters(node);
#endif
    if (is_newer) {
        fprintf(stderr, "a 1.0 plugin was offered a newer node, of op %u\n", node->op);
        abort();
    }
    return query(device, node, bid);
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    static tenon_plugin table;
    table = *frozen_entry(abi_version, host);
    table.query = strict_query;
#ifdef REBUILT
    table.abi_version++;
#endif
    return &table;
}

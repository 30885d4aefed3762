#include "engine.h"

#include "formats/search.h"
#include "fusion.h"
#include "levels.h"
#include "ops.h"
#include "packing.h"
#include "segment.h"

#include <stdlib.h>
#include <strings.h>

static const cpu_op *const ops[TENON_OP_LIMIT] = {
    [TENON_OP_COPY] = &cpu_copy,
    [TENON_OP_ENCODE] = &cpu_encode,
    [TENON_OP_GET_ROWS] = &cpu_get_rows,
    [TENON_OP_SET_ROWS] = &cpu_set_rows,
    [TENON_OP_FILL] = &cpu_fill,
    [TENON_OP_REPEAT] = &cpu_repeat,
    [TENON_OP_DIAGONAL_MASK] = &cpu_diagonal_mask,
    [TENON_OP_GET_RELATIVE] = &cpu_get_relative,
    [TENON_OP_SPARSE_MASK] = &cpu_sparse_mask,
    [TENON_OP_NORM] = &cpu_whole_rows,
    [TENON_OP_RMS_NORM] = &cpu_whole_rows,
    [TENON_OP_L2_NORM] = &cpu_whole_rows,
    [TENON_OP_SOFTMAX] = &cpu_whole_rows,
    [TENON_OP_LOG_SOFTMAX] = &cpu_whole_rows,
    [TENON_OP_ROPE] = &cpu_rope,
    [TENON_OP_HADAMARD] = &cpu_whole_rows,
    [TENON_OP_CUMSUM] = &cpu_whole_rows,
    [TENON_OP_SINKHORN] = &cpu_sinkhorn,
    [TENON_OP_SUM_ROWS] = &cpu_whole_rows,
    [TENON_OP_ARGSORT] = &cpu_argsort,
    [TENON_OP_MATMUL] = &cpu_matmul,
    [TENON_OP_MATMUL_ID] = &cpu_matmul,
    [TENON_OP_MIX_ROWS] = &cpu_mix_rows,
    [TENON_OP_ATTENTION] = &cpu_attention,
    [TENON_OP_PAGED_ATTENTION] = &cpu_attention,
    [TENON_OP_KEY_SCORES] = &cpu_key_scores,
    [TENON_OP_IM2COL] = &cpu_im2col,
    [TENON_OP_CONV_2D] = &cpu_conv_2d,
    [TENON_OP_CONV_TRANSPOSE_2D] = &cpu_conv_transpose_2d,
    [TENON_OP_MAX_POOL] = &cpu_pool,
    [TENON_OP_MEAN_POOL] = &cpu_pool,
    [TENON_OP_RESIZE] = &cpu_resize,
    [TENON_OP_SSM_SCAN] = &cpu_recurrence,
    [TENON_OP_RWKV_WKV6] = &cpu_recurrence,
    [TENON_OP_GATED_DELTA] = &cpu_delta_rule,
    [TENON_OP_RWKV_WKV7] = &cpu_delta_rule,
    [TENON_OP_IM2COL_BACK] = &cpu_im2col_back,
};

static const cpu_op *op_of(const cpu_device *device, uint32_t op) {
    if (op >= TENON_OP_LIMIT) {
        return NULL;
    }
    return device->kernels.maps[op] ? &cpu_elementwise : ops[op];
}

/* Sets `*count` to the number of tiers that the option allows. */
static tenon_status read_cap(const char *cap, const cpu_processor *processor, uint32_t *count,
                             tenon_error *error) {
    char names[256] = "";
    for (*count = 0; *count < CPU_MOST_TIERS && processor->tiers[*count].tier;) {
        const char *name = processor->tiers[(*count)++].tier->name;
        if (cap && strcasecmp(cap, name) == 0) {
            return TENON_OK;
        }
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", name);
    }
    return cap ? TENON_FAIL(error, TENON_INVALID, "TENON_CPU_ISA '%s' is none of %s", cap, names)
               : TENON_OK;
}

static void describe(tenon_plugin_info *info) {
    info->role = TENON_ROLE_CPU;
    info->description = cpu_plugin_description;
}

/* Installs the usable tiers in order, up to the one that the "isa" option names. */
static tenon_status open_device(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **device, tenon_error *error) {
    (void)index;
    const cpu_processor processor = cpu_find_processor();
    uint32_t allowed;
    const char *cap = host->option(host, "isa");
    tenon_status status = read_cap(cap, &processor, &allowed, error);
    if (status != TENON_OK) {
        return status;
    }
    cpu_device *cpu = calloc(1, sizeof *cpu);
    if (!cpu) {
        return TENON_FAIL(error, TENON_NO_MEMORY, "out of memory");
    }
    cpu_derive_levels();
    cpu->host = host;
    snprintf(cpu->description, sizeof cpu->description, "%s", processor.description);
    for (uint32_t type = 0; type < TENON_TYPE_LIMIT; type++) {
        const format *scalar = format_of(type);
        if (scalar) {
            cpu->kernels.codecs[type] = *scalar;
        }
    }
    cpu->kernels.search = search_rows;
    cpu->tier = processor.tiers[0].tier;
    for (uint32_t i = 0; i < allowed; i++) {
        bool is_named = cap && i + 1 == allowed;
        if (processor.tiers[i].is_usable && (is_named || !processor.tiers[i].tier->only_if_named)) {
            cpu->tier = processor.tiers[i].tier;
            cpu->tier->install(&cpu->kernels);
        }
    }
    traits->description = cpu->description;
    traits->tier = cpu->tier->name;
    traits->flags |= TENON_DEVICE_SAME_BITS;
    *device = cpu;
    return TENON_OK;
}

static void close_device(void *device) {
    free(device);
}

static bool is_readable(const cpu_device *cpu, const tenon_operand *x) {
    return !x || tenon_type_is_integer(x->type) ||
           (x->type < TENON_TYPE_LIMIT && cpu->kernels.codecs[x->type].decode);
}

static const char *query(void *device, const tenon_node *node, tenon_bid *bid) {
    const cpu_op *op = op_of(device, node->op);
    if (!op) {
        return "it has no kernel for this op";
    }
    bool readable = is_readable(device, node->output);
    for (uint32_t i = 0; i < node->input_count; i++) {
        readable = readable && is_readable(device, node->inputs[i]);
    }
    const char *refusal = readable ? op->query(device, node, bid) : "it cannot decode this type";
    if (!refusal && !bid->nanoseconds) {
        bid->nanoseconds = cpu_estimate(device, node, 0);
    }
    return refusal;
}

tenon_status cpu_run(void *device, const tenon_node *node, const tenon_launch *launch,
                     tenon_error *error) {
    const cpu_device *cpu = device;
    cpu_job job = {.device = cpu, .kernels = &cpu->kernels, .launch = launch, .node = node};
    op_of(cpu, node->op)->run(&job);
    return cpu_report(job.status, error);
}

static const void *extension(void *device, const char *name) {
    (void)device;
    if (strcmp(name, TENON_EXTENSION_PACKING) == 0) {
        return &cpu_packing_table;
    }
    if (strcmp(name, TENON_EXTENSION_CLAIM) == 0) {
        return &cpu_claim_table;
    }
    return strcmp(name, TENON_EXTENSION_SEGMENT) == 0 ? &cpu_segment_table : NULL;
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    (void)abi_version, (void)host;
    static const tenon_plugin plugin = {
        .size = sizeof plugin,
        .abi_version = TENON_ABI_VERSION,
        .describe = describe,
        .open = open_device,
        .close = close_device,
        .query = query,
        .run = cpu_run,
        .extension = extension,
        .params_minor = 1,
    };
    return &plugin;
}

/* The card plugin's table: its devices, bids and packing. */
#include "card.h"
#include "support/suite.h"

#include <stdlib.h>

struct card_model card_models[CARD_COUNT];

static const struct card_model *model_of(void *device) {
    return ((struct card *)device)->model;
}

static void describe(tenon_plugin_info *info) {
    info->role = TENON_ROLE_ACCELERATOR;
    info->device_limit = CARD_COUNT;
}

static tenon_status open_card(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                              void **device, tenon_error *error) {
    (void)host;
    tenon_status status = card_fault(error);
    struct card *card = status ? NULL : calloc(1, sizeof *card);
    if (!card) {
        return status ? status : card_no_memory(error);
    }
    card->model = &card_models[index];
    pthread_mutex_init(&card->lock, NULL);
    tenon_device_traits own = card->model->traits;
    own.size = sizeof own;
    tenon_write_sized(traits, &own);
    *device = card;
    return TENON_OK;
}

static void close_card(void *device) {
    pthread_mutex_destroy(&((struct card *)device)->lock);
    free(device);
}

static const char *query(void *device, const tenon_node *node, tenon_bid *bid) {
    const struct card_model *model = model_of(device);
    const char *refusal = model->kernels->plugin->query(model->kernels->device, node, bid);
    card_merge_workspaces(bid);
    bid->nanoseconds = model->nanoseconds;
    if (model->whim) {
        uint64_t state = model->whim + node->op * (uint64_t)tenon_elements(node->output);
        bid->nanoseconds = 1 + random_bits(&state) % (2 * model->nanoseconds);
        refusal = random_bits(&state) % 5 == 0 ? "it does not care to" : refusal;
    }
    return refusal;
}

static uint32_t use(void *device, const tenon_node *node, uint32_t input) {
    const struct kernels *kernels = model_of(device)->kernels;
    return kernels->packing->use(kernels->device, node, input);
}

static uint32_t unit_rows(void *device, const tenon_operand *weight) {
    const struct kernels *kernels = model_of(device)->kernels;
    return kernels->packing->unit_rows(kernels->device, weight);
}

static void pack(void *device, const tenon_operand *weight, void *to, const void *from) {
    const struct kernels *kernels = model_of(device)->kernels;
    kernels->packing->pack(kernels->device, weight, to, from);
}

static void unpack(void *device, const tenon_operand *weight, void *to, const void *from) {
    const struct kernels *kernels = model_of(device)->kernels;
    kernels->packing->unpack(kernels->device, weight, to, from);
}

static const void *extension(void *device, const char *name) {
    static const tenon_packing_table packing = {sizeof packing, use, unit_rows, pack,
                                                .unpack = unpack};
    const struct card_model *model = model_of(device);
    if (strcmp(name, TENON_EXTENSION_PACKING) == 0) {
        return model->packs && model->kernels->packing ? &packing : NULL;
    }
    if (strcmp(name, TENON_EXTENSION_SEGMENT) == 0) {
        return model->takes_segments ? &card_segment_table : NULL;
    }
    bool is_memory = strcmp(name, TENON_EXTENSION_MEMORY) == 0;
    return is_memory && model->traits.memory_bytes ? &card_memory_table : NULL;
}

static const tenon_plugin *enter(uint32_t abi_version, const tenon_host *host) {
    (void)abi_version, (void)host;
    static const tenon_plugin table = {sizeof table, TENON_ABI_VERSION, describe,
                                       open_card,    close_card,        query,
                                       card_run,     extension,         .params_minor = 1};
    return &table;
}

tenon_context_config cards_config(uint32_t threads) {
    static const tenon_linked_plugin plugin = {sizeof plugin, "card", enter};
    static const tenon_linked_plugin *const plugins[] = {&plugin};
    return (tenon_context_config){.size = sizeof(tenon_context_config),
                                  .threads = threads,
                                  .plugin_path = PLUGIN_FOLDER,
                                  .backend = LEFT_OUT,
                                  .options = "host.cpus=8",
                                  .plugins = plugins,
                                  .plugin_count = 1};
}

tenon_status cards_open_context(const tenon_context_config *config, tenon_context **context,
                                tenon_error *error) {
    tenon_status status = tenon_context_create(config, context, error);
    if (status || tenon_context_device_count(*context) >= 2 + CARD_COUNT * config->plugin_count) {
        return status;
    }
    tenon_error reasons = {sizeof reasons, "a device is missing"};
    tenon_plugin_report plugin = TENON_INIT(tenon_plugin_report);
    for (uint32_t i = 0; tenon_context_plugin(*context, i, &plugin) == TENON_OK; i++) {
        if (plugin.skipped && !strstr(plugin.skipped, "hidden by")) {
            tenon_error_format(&reasons, "%s; %s: %s", reasons.message, plugin.name,
                               plugin.skipped);
        }
    }
    tenon_context_destroy(*context);
    *context = NULL;
    return TENON_FAIL(error, TENON_NOT_FOUND, "%s", reasons.message);
}

#include "kernels.h"

#include "support/suite.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { WORKSPACE_BYTES = 4 << 20 };

struct kernels cpu_kernels, reference_kernels;

static void run_in_order(const tenon_host *host, uint32_t threads, uint32_t count, tenon_task *task,
                         void *argument) {
    (void)host, (void)threads;
    for (uint32_t index = 0; index < count; index++) {
        task(argument, index, 0);
    }
}

/* The same tier as a context's CPU device, whose results must have the same bits. */
static const char *option(const tenon_host *host, const char *key) {
    (void)host;
    return strcmp(key, "isa") == 0 ? getenv("TENON_CPU_ISA") : NULL;
}

static struct kernels open_file(const char *path) {
    static const tenon_host host = {sizeof host, 1, .parallel_for = run_in_order, .option = option};
    void *library = dlopen(path, RTLD_NOW);
    ck_assert_msg(library, "%s", dlerror());
    tenon_plugin_entry_function *entry;
    *(void **)&entry = dlsym(library, "tenon_plugin_entry");
    struct kernels kernels = {.plugin = entry(TENON_ABI_VERSION, &host)};
    ASSERT_OK(kernels.plugin->open(&host, 0, &TENON_INIT(tenon_device_traits), &kernels.device,
                                   &test_error));
    if (kernels.plugin->extension) {
        kernels.segment = kernels.plugin->extension(kernels.device, TENON_EXTENSION_SEGMENT);
        kernels.packing = kernels.plugin->extension(kernels.device, TENON_EXTENSION_PACKING);
    }
    return kernels;
}

void kernels_open(void) {
    const tenon_context_config config = {sizeof config, .plugin_path = PLUGIN_FOLDER,
                                         .backend = LEFT_OUT};
    tenon_context *context;
    ASSERT_OK(tenon_context_create(&config, &context, &test_error));
    tenon_device_report device = TENON_INIT(tenon_device_report);
    for (uint32_t i = 0; tenon_context_device(context, i, &device) == TENON_OK; i++) {
        tenon_plugin_report plugin = TENON_INIT(tenon_plugin_report);
        ASSERT_OK(tenon_context_plugin(context, device.plugin, &plugin));
        struct kernels *kernels = device.role == TENON_ROLE_CPU ? &cpu_kernels : &reference_kernels;
        *kernels = open_file(plugin.path);
    }
    tenon_context_destroy(context);
}

tenon_status kernels_run(const struct kernels *kernels, const tenon_node *node,
                         int64_t valid_length, tenon_error *error) {
    static _Alignas(64) char shared[WORKSPACE_BYTES], own[WORKSPACE_BYTES];
    tenon_bid bid = TENON_INIT(tenon_bid);
    const char *refusal = kernels->plugin->query(kernels->device, node, &bid);
    if (refusal) {
        return TENON_FAIL(error, TENON_UNSUPPORTED, "%s", refusal);
    }
    if (bid.workspace_bytes > sizeof shared || bid.thread_workspace_bytes > sizeof own) {
        return TENON_FAIL(error, TENON_OUT_OF_RANGE, "the tests' workspace is too small");
    }
    const tenon_launch launch = {sizeof launch, 1, valid_length, .workspace = shared,
                                 .thread_workspace = own};
    return kernels->plugin->run(kernels->device, node, &launch, error);
}

tenon_status kernels_convert(const tenon_operand *to, const tenon_operand *from) {
    const tenon_node node = {sizeof node, TENON_OP_COPY, "conversion", NULL, to, &from, 1};
    return kernels_run(&reference_kernels, &node, 0, NULL);
}

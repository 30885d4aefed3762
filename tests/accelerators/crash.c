/* A plugin that fails as FAULT says, such as "abort:open". It loads the library that DRIVER names,
 * has a software device if SOFTWARE is set, and adds a line to the file "loads" in each process. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <tenon/plugin.h>
#include <unistd.h>

static void reach(const char *stage) {
    const char *fault = getenv("FAULT"), *where = fault ? strchr(fault, ':') : NULL;
    if (!where || strcmp(where + 1, stage) != 0) {
        return;
    }
    puts("noise");
    fflush(stdout);
    switch (*fault) {
    case 'c':
        raise(SIGSEGV);
        break;
    case 'a':
        abort();
    case 'e':
        exit(0);
    default:
        for (;;) {
            pause();
        }
    }
}

__attribute__((constructor)) static void load(void) {
    FILE *loads = fopen("loads", "a");
    if (loads) {
        fprintf(loads, "%s\n", program_invocation_short_name);
        fclose(loads);
    }
    reach("load");
}

static void describe(tenon_plugin_info *info) {
    reach("describe");
    info->role = TENON_ROLE_ACCELERATOR;
}

static tenon_status open_device(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **device, tenon_error *error) {
    (void)host, (void)index, (void)error;
    reach("open");
    const char *driver = getenv("DRIVER");
    *device = driver ? dlopen(driver, RTLD_NOW) : NULL;
    traits->flags = getenv("SOFTWARE") ? TENON_DEVICE_SOFTWARE : 0;
    return TENON_OK;
}

static void close_device(void *device) {
    reach("close");
    if (device) {
        dlclose(device);
    }
}

static const char *query(void *device, const tenon_node *node, tenon_bid *bid) {
    (void)device, (void)node, (void)bid;
    return "it runs nothing";
}

static tenon_status run(void *device, const tenon_node *node, const tenon_launch *launch,
                        tenon_error *error) {
    (void)device, (void)launch;
    return TENON_FAIL(error, TENON_DEVICE_FAILED, "it never bid for %s", node->name);
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    (void)abi_version, (void)host;
    static const tenon_plugin table = {
        sizeof table, TENON_ABI_VERSION, describe, open_device, close_device, query, .run = run};
    return &table;
}

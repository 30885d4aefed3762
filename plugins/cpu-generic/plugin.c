/* For the architectures that have no plugin of their own. */
#include "cpu/engine.h"
#include "cpu/generic.h"

#include <sys/utsname.h>

static void describe(tenon_plugin_info *info) {
    info->role = TENON_ROLE_CPU;
    info->description = "any processor, in portable C";
}

static tenon_status open_device(const tenon_host *host, uint32_t index, tenon_device_traits *traits,
                                void **device, tenon_error *error) {
    (void)index;
    static const cpu_tier tier = {"generic", cpu_install_generic, 4, false};
    struct utsname system = {0};
    uname(&system);
    return cpu_open(host, &(cpu_processor){system.machine, &tier, 1, 1}, traits, device, error);
}

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    (void)abi_version, (void)host;
    static const tenon_plugin plugin = CPU_PLUGIN(describe, open_device);
    return &plugin;
}

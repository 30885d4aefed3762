/* A plugin that cannot load without the function in no_entry.c. */
#include <tenon/plugin.h>

TENON_API int driver_version(void);

const tenon_plugin *tenon_plugin_entry(uint32_t abi_version, const tenon_host *host) {
    (void)abi_version;
    host->log(host, TENON_LOG_INFO, driver_version() ? "a driver is present" : "it is too old");
    return NULL;
}

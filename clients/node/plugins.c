/* Gives every context of a command the plugins that are linked into it. The linker's --wrap sends
 * the calls here. */
#include <tenon/tenon.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(tenon_context_create) __real_tenon_context_create, __wrap_tenon_context_create;

tenon_status __wrap_tenon_context_create(const tenon_context_config *given, tenon_context **context,
                                         tenon_error *error) {
    static const tenon_linked_plugin cpu = {sizeof cpu, "cpu-wasm", tenon_cpu_entry},
                                     reference = {sizeof cpu, "reference", tenon_reference_entry};
    static const tenon_linked_plugin *const plugins[] = {&cpu, &reference};
    tenon_context_config config = given ? *given : (tenon_context_config){.size = sizeof config};
    config.plugins = plugins;
    config.plugin_count = 2;
    return __real_tenon_context_create(&config, context, error);
}
// NOLINTEND(bugprone-reserved-identifier)

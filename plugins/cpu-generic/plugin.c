/* For the architectures that have no plugin of their own. */
#include "cpu/engine.h"

extern const cpu_tier cpu_generic;

const char cpu_plugin_description[] = "any processor, in portable C";

cpu_processor cpu_find_processor(void) {
    return (cpu_processor){HOST_CPU, {{&cpu_generic, true}}};
}

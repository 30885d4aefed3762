/* An engine refuses a whole module for one instruction that it lacks, so every tier that was built
 * is usable. */
#include "cpu/engine.h"

extern const cpu_tier cpu_simd128, cpu_relaxed;

const char cpu_plugin_description[] = "WebAssembly engines";

cpu_processor cpu_find_processor(void) {
    return (cpu_processor){.description = "wasm32",
                           .tiers = {
                               {&cpu_simd128, true},
#ifdef HAVE_RELAXED_SIMD
                               {&cpu_relaxed, true},
#endif
                           }};
}

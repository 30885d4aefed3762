/* The sizes that depend on the card, and the paths that can be switched off. Each is an option. */
#ifndef VULKAN_TUNING_H
#define VULKAN_TUNING_H

#include "gpu/options.h"

#include <stdbool.h>
#include <tenon/plugin.h>

/* The name, the least and the most, the defaults for NVIDIA's cards and for any other, and the
 * values that tuning tries. */
#define SETTINGS(EACH)                                                                             \
    EACH(fusion, 0, 1, 1, 1, "")                                                                   \
    EACH(gemv_threads, 128, 1024, 512, 256, "256,512,1024")                                        \
    EACH(gemv_workgroups, 1, 16, 1, 2, "1,2,4")                                                    \
    EACH(gemm_down, 1, 4, 2, 2, "1,2,4")                                                           \
    EACH(gemm_across, 2, 8, 4, 4, "2,4,8")                                                         \
    EACH(gemm_bands, 1, 2, 2, 1, "1,2")                                                            \
    EACH(gemm_groups, 1, 2, 2, 1, "1,2")                                                           \
    EACH(attention_rows, 1, INT32_MAX, 1, 16, "1,16")                                              \
    EACH(attention_workgroups, 1, 16, 2, 2, "1,2,4")

typedef struct tuning {
#define FIELD(name, least, most, on_nvidia, elsewhere, tried) int name;
    SETTINGS(FIELD)
#undef FIELD
    char tunables[TUNABLES_BYTES]; /* as the traits have them */
} tuning;

tenon_status tuning_read(const tenon_host *host, bool is_nvidia, tuning *chosen,
                         tenon_error *error);

#endif

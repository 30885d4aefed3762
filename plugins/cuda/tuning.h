/* The sizes that depend on the card, and the paths that can be switched off. Each is an option. */
#ifndef CUDA_TUNING_H
#define CUDA_TUNING_H

#include "gpu/options.h"

#include <stdbool.h>
#include <tenon/plugin.h>

/* The name, the least and the most, the defaults for Hopper and for any other card, and the values
 * that tuning tries. */
#define SETTINGS(EACH)                                                                             \
    EACH(graphs, 0, 1, 1, 1, "")                                                                   \
    EACH(fusion, 0, 1, 1, 1, "")                                                                   \
    EACH(early_launch, 0, 1, 1, 0, "")                                                             \
    EACH(wgmma, 0, 1, 1, 0, "")                                                                    \
    EACH(gemv_warps, 1, 16, 16, 16, "4,8,16")                                                      \
    EACH(gemv_blocks, 1, 16, 1, 1, "1,2,4")                                                        \
    EACH(gemm_columns, 64, 256, 256, 256, "128,256")                                               \
    EACH(gemm_saving, 256, 1 << 20, 1536, 1536, "512,1536,4096")                                   \
    EACH(attention_keys, 16, 4096, 256, 256, "128,256,512")                                        \
    EACH(attention_blocks, 1, 16, 2, 2, "1,2,4")

typedef struct tuning {
#define FIELD(name, least, most, on_hopper, elsewhere, tried) int name;
    SETTINGS(FIELD)
#undef FIELD
    char tunables[TUNABLES_BYTES]; /* as the traits have them */
} tuning;

tenon_status tuning_read(const tenon_host *host, bool is_hopper, tuning *chosen,
                         tenon_error *error);

#endif

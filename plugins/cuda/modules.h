/* The compiled kernels, which the plugin's file holds. */
#ifndef CUDA_MODULES_H
#define CUDA_MODULES_H

#include "driver.h"
#include "parameters.h"

#include <tenon/types.h>

#define SINGLE_KERNELS(EACH)                                                                       \
    EACH(attention_few_64)                                                                         \
    EACH(attention_few_128)                                                                        \
    EACH(attention_few_256)                                                                        \
    EACH(attention_plain)                                                                          \
    EACH(attention_vector_1)                                                                       \
    EACH(attention_vector_4)                                                                       \
    EACH(chain)                                                                                    \
    EACH(convert)                                                                                  \
    EACH(convolve)                                                                                 \
    EACH(cumsum)                                                                                   \
    EACH(decode)                                                                                   \
    EACH(elementwise)                                                                              \
    EACH(encode)                                                                                   \
    EACH(gated_delta)                                                                              \
    EACH(gemv_one)                                                                                 \
    EACH(hadamard_in_registers)                                                                    \
    EACH(hadamard_in_shared)                                                                       \
    EACH(join_tiles)                                                                               \
    EACH(keep_cells)                                                                               \
    EACH(key_scores)                                                                               \
    EACH(map_mask)                                                                                 \
    EACH(merge_attention)                                                                          \
    EACH(mix_rows)                                                                                 \
    EACH(narrow)                                                                                   \
    EACH(normalize)                                                                                \
    EACH(prepare_columns)                                                                          \
    EACH(reduce_rows)                                                                              \
    EACH(rope)                                                                                     \
    EACH(route)                                                                                    \
    EACH(rwkv_wkv6)                                                                                \
    EACH(rwkv_wkv7)                                                                                \
    EACH(select_first)                                                                             \
    EACH(sinkhorn)                                                                                 \
    EACH(slide)                                                                                    \
    EACH(softmax)                                                                                  \
    EACH(sort_pass)                                                                                \
    EACH(ssm_scan)                                                                                 \
    EACH(windows)

enum { MOST_MODULES = 32, ATTENTION_SHAPE_COUNT = 8, WGMMA_WIDTHS = 3 };

typedef struct kernel_set {
    CUmodule modules[MOST_MODULES];
    uint32_t module_count;
    int code_version; /* 80 if the code in use was written for compute capability 8.0 */

#define FIELD(name) CUfunction name;
    SINGLE_KERNELS(FIELD)
#undef FIELD
    CUfunction gemv_few[TENON_TYPE_LIMIT], gemm[TENON_TYPE_LIMIT];
    CUfunction attention_tensor[ATTENTION_SHAPE_COUNT];

    /* The rest are null without it, and for a type that has no kernel of that width. */
    bool has_wgmma;
    CUfunction wgmma_gemm[WGMMA_WIDTHS][TENON_TYPE_LIMIT]; /* for 64 columns, 128 and 256 */
    CUfunction wgmma_columns, wgmma_attention[2];          /* for heads of 64 and 128 */
} kernel_set;

/* In the order of attention_tensor. */
extern const struct attention_shape {
    uint32_t key_length, value_length, rows, keys;
} attention_shapes[ATTENTION_SHAPE_COUNT];

typedef struct gpu_device cuda_device;

/* Both need the device's context to be current. Unload even after a failure. */
tenon_status modules_load(cuda_device *device, tenon_error *error);
void modules_unload(cuda_device *device);

#endif

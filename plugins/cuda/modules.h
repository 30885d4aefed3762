/* The compiled kernels, which the plugin's file holds. */
#ifndef CUDA_MODULES_H
#define CUDA_MODULES_H

#include "driver.h"
#include "parameters.h"

#include <tenon/types.h>

#define SINGLE_KERNELS(EACH)                                                                       \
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

enum { MOST_MODULES = 32, MOST_ATTENTION_SHAPES = 8, WGMMA_WIDTHS = 3 };

typedef struct attention_kernel {
    CUfunction kernel;
    uint32_t key_length, value_length, rows, keys, threads, shared_bytes;
} attention_kernel;

typedef struct kernel_set {
    CUmodule modules[MOST_MODULES];
    uint32_t module_count;
    bool has_squares;     /* and not mma */
    bool multiplies_bf16; /* on its matrix unit */
    int gemm_blocks;      /* that fit one multiprocessor */

#define FIELD(name) CUfunction name;
    SINGLE_KERNELS(FIELD)
#undef FIELD
    CUfunction gemv_few[TENON_TYPE_LIMIT], gemm[TENON_TYPE_LIMIT];
    attention_kernel attention_tensor[MOST_ATTENTION_SHAPES]; /* shortest first, and then zeros */
    CUfunction attention_few[3]; /* for heads of 64, 128 and 256; null with squares */

    /* These are null without wgmma, and for a type that has no kernel of that width. */
    CUfunction wgmma_gemm[WGMMA_WIDTHS][TENON_TYPE_LIMIT]; /* for 64 columns, 128 and 256 */
    CUfunction wgmma_columns, wgmma_attention[2];          /* for heads of 64 and 128 */
} kernel_set;

typedef struct gpu_device cuda_device;

/* Both need the device's context to be current. Unload even after a failure. */
tenon_status modules_load(cuda_device *device, tenon_error *error);
void modules_unload(cuda_device *device);

/* The failure of a card that the build has no code for. */
tenon_status has_no_code(const cuda_device *device, tenon_error *error);

#endif

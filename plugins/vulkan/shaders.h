/* The SPIR-V of shaders/, embedded. */
#ifndef VULKAN_SHADERS_H
#define VULKAN_SHADERS_H

#include <stddef.h>
#include <stdint.h>

enum {
    SHADER_ATTENTION,
    SHADER_ATTENTION_MATRIX,
    SHADER_ATTENTION_MERGE,
    SHADER_CHAIN,
    SHADER_COLUMNS,
    SHADER_CONV,
    SHADER_CONVERT,
    SHADER_CUMSUM,
    SHADER_DECODE,
    SHADER_ELEMENTWISE,
    SHADER_ENCODE,
    SHADER_GEMM,
    SHADER_GEMM_DOT,
    SHADER_GEMM_MATRIX,
    SHADER_GEMV,
    SHADER_GEMV_DOT,
    SHADER_GEMV_ONE,
    SHADER_HADAMARD,
    SHADER_KEEP_CELLS,
    SHADER_KEY_SCORES,
    SHADER_GEMM_K_BLOCKS,
    SHADER_MIX_ROWS,
    SHADER_NORMS,
    SHADER_RECURRENCES,
    SHADER_ROPE,
    SHADER_ROUTE,
    SHADER_SELECT,
    SHADER_SINKHORN,
    SHADER_SLIDE,
    SHADER_SOFTMAX,
    SHADER_SORT,
    SHADER_SUM_PARTS,
    SHADER_WINDOWS,
    SHADER_COUNT
};

typedef struct shader_code {
    const uint32_t *words; /* null if this build's glslc could not compile it */
    size_t bytes;
} shader_code;

extern const shader_code shader_codes[SHADER_COUNT];

#endif

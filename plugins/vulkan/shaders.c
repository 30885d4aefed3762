#include "shaders.h"

static const uint32_t attention_code[] = {
#include "shaders/attention.spirv"
};
static const uint32_t attention_merge_code[] = {
#include "shaders/attention_merge.spirv"
};
static const uint32_t chain_code[] = {
#include "shaders/chain.spirv"
};
static const uint32_t columns_code[] = {
#include "shaders/columns.spirv"
};
static const uint32_t conv_code[] = {
#include "shaders/conv.spirv"
};
static const uint32_t convert_code[] = {
#include "shaders/convert.spirv"
};
static const uint32_t cumsum_code[] = {
#include "shaders/cumsum.spirv"
};
static const uint32_t decode_code[] = {
#include "shaders/decode.spirv"
};
static const uint32_t elementwise_code[] = {
#include "shaders/elementwise.spirv"
};
static const uint32_t encode_code[] = {
#include "shaders/encode.spirv"
};
static const uint32_t gemm_code[] = {
#include "shaders/gemm.spirv"
};
static const uint32_t gemv_code[] = {
#include "shaders/gemv.spirv"
};
static const uint32_t hadamard_code[] = {
#include "shaders/hadamard.spirv"
};
static const uint32_t keep_cells_code[] = {
#include "shaders/keep_cells.spirv"
};
static const uint32_t key_scores_code[] = {
#include "shaders/key_scores.spirv"
};
static const uint32_t mix_rows_code[] = {
#include "shaders/mix_rows.spirv"
};
static const uint32_t norms_code[] = {
#include "shaders/norms.spirv"
};
static const uint32_t recurrences_code[] = {
#include "shaders/recurrences.spirv"
};
static const uint32_t rope_code[] = {
#include "shaders/rope.spirv"
};
static const uint32_t route_code[] = {
#include "shaders/route.spirv"
};
static const uint32_t select_code[] = {
#include "shaders/select.spirv"
};
static const uint32_t sinkhorn_code[] = {
#include "shaders/sinkhorn.spirv"
};
static const uint32_t slide_code[] = {
#include "shaders/slide.spirv"
};
static const uint32_t softmax_code[] = {
#include "shaders/softmax.spirv"
};
static const uint32_t sort_code[] = {
#include "shaders/sort.spirv"
};
static const uint32_t sum_parts_code[] = {
#include "shaders/sum_parts.spirv"
};
static const uint32_t windows_code[] = {
#include "shaders/windows.spirv"
};
#if HAVE_GLSL_INTEGER_DOT
static const uint32_t gemm_dot_code[] = {
#include "shaders/gemm_dot.spirv"
};
static const uint32_t gemv_dot_code[] = {
#include "shaders/gemv_dot.spirv"
};
static const uint32_t gemv_one_code[] = {
#include "shaders/gemv_one.spirv"
};
#endif
#if HAVE_GLSL_COOPERATIVE_MATRIX
static const uint32_t gemm_k_blocks_code[] = {
#include "shaders/gemm_k_blocks.spirv"
};
static const uint32_t gemm_matrix_code[] = {
#include "shaders/gemm_matrix.spirv"
};
static const uint32_t attention_matrix_code[] = {
#include "shaders/attention_matrix.spirv"
};
#endif

const shader_code shader_codes[SHADER_COUNT] = {
    [SHADER_ATTENTION] = {attention_code, sizeof attention_code},
    [SHADER_ATTENTION_MERGE] = {attention_merge_code, sizeof attention_merge_code},
    [SHADER_CHAIN] = {chain_code, sizeof chain_code},
    [SHADER_COLUMNS] = {columns_code, sizeof columns_code},
    [SHADER_CONV] = {conv_code, sizeof conv_code},
    [SHADER_CONVERT] = {convert_code, sizeof convert_code},
    [SHADER_CUMSUM] = {cumsum_code, sizeof cumsum_code},
    [SHADER_DECODE] = {decode_code, sizeof decode_code},
    [SHADER_ELEMENTWISE] = {elementwise_code, sizeof elementwise_code},
    [SHADER_ENCODE] = {encode_code, sizeof encode_code},
    [SHADER_GEMM] = {gemm_code, sizeof gemm_code},
    [SHADER_GEMV] = {gemv_code, sizeof gemv_code},
    [SHADER_HADAMARD] = {hadamard_code, sizeof hadamard_code},
    [SHADER_KEEP_CELLS] = {keep_cells_code, sizeof keep_cells_code},
    [SHADER_KEY_SCORES] = {key_scores_code, sizeof key_scores_code},
    [SHADER_MIX_ROWS] = {mix_rows_code, sizeof mix_rows_code},
    [SHADER_NORMS] = {norms_code, sizeof norms_code},
    [SHADER_RECURRENCES] = {recurrences_code, sizeof recurrences_code},
    [SHADER_ROPE] = {rope_code, sizeof rope_code},
    [SHADER_ROUTE] = {route_code, sizeof route_code},
    [SHADER_SELECT] = {select_code, sizeof select_code},
    [SHADER_SINKHORN] = {sinkhorn_code, sizeof sinkhorn_code},
    [SHADER_SLIDE] = {slide_code, sizeof slide_code},
    [SHADER_SOFTMAX] = {softmax_code, sizeof softmax_code},
    [SHADER_SORT] = {sort_code, sizeof sort_code},
    [SHADER_SUM_PARTS] = {sum_parts_code, sizeof sum_parts_code},
    [SHADER_WINDOWS] = {windows_code, sizeof windows_code},
#if HAVE_GLSL_INTEGER_DOT
    [SHADER_GEMM_DOT] = {gemm_dot_code, sizeof gemm_dot_code},
    [SHADER_GEMV_DOT] = {gemv_dot_code, sizeof gemv_dot_code},
    [SHADER_GEMV_ONE] = {gemv_one_code, sizeof gemv_one_code},
#endif
#if HAVE_GLSL_COOPERATIVE_MATRIX
    [SHADER_GEMM_K_BLOCKS] = {gemm_k_blocks_code, sizeof gemm_k_blocks_code},
    [SHADER_GEMM_MATRIX] = {gemm_matrix_code, sizeof gemm_matrix_code},
    [SHADER_ATTENTION_MATRIX] = {attention_matrix_code, sizeof attention_matrix_code},
#endif
};

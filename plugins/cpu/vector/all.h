/* Every kernel, for a tier that has every primitive. */
#ifndef CPU_VECTOR_ALL_H
#define CPU_VECTOR_ALL_H

#include "attention_kernels.h"
#include "codebook_blocks.h"
#include "elementwise_kernels.h"
#include "k_blocks.h"
#include "row_kernels.h"
#include "small_blocks.h"
#include "table_blocks.h"

static void install_all(cpu_kernels *kernels) {
    install_row_kernels(kernels);
    install_elementwise(kernels);
    install_codecs(kernels);
    install_float_matmul(kernels);
    install_small_blocks(kernels);
    install_k_blocks(kernels);
    install_table_blocks(kernels);
    install_codebook_blocks(kernels);
    install_attention(kernels);
}

#endif

/* The matmul kernels of every quantized format. */
#ifndef CPU_VECTOR_QUANTIZED_H
#define CPU_VECTOR_QUANTIZED_H

#include "codebook_blocks.h"
#include "k_blocks.h"
#include "small_blocks.h"
#include "table_blocks.h"

static void install_quantized(cpu_kernels *kernels) {
    install_small_blocks(kernels);
    install_k_blocks(kernels);
    install_table_blocks(kernels);
    install_codebook_blocks(kernels);
}

#endif

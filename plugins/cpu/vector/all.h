/* Every kernel, for a tier that has every primitive. */
#ifndef CPU_VECTOR_ALL_H
#define CPU_VECTOR_ALL_H

#include "attention_kernels.h"
#include "elementwise_kernels.h"
#include "quantized.h"
#include "recurrence_kernels.h"
#include "row_kernels.h"

static void install_all(cpu_kernels *kernels) {
    install_row_kernels(kernels);
    install_elementwise(kernels);
    install_codecs(kernels);
    install_float_matmul(kernels);
    install_quantized(kernels);
    install_attention(kernels);
    install_recurrences(kernels);
}

#endif

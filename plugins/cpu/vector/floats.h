/* Every kernel that works on floats. */
#ifndef CPU_VECTOR_FLOATS_H
#define CPU_VECTOR_FLOATS_H

#include "attention_kernels.h"
#include "elementwise_kernels.h"
#include "order_kernels.h"
#include "recurrence_kernels.h"
#include "row_kernels.h"
#include "shuffling_kernels.h"

static void install_floats(cpu_kernels *kernels) {
    install_row_kernels(kernels);
    install_elementwise(kernels);
    install_codecs(kernels);
    install_float_matmul(kernels);
    install_attention(kernels);
    install_recurrences(kernels);
    install_shuffling(kernels);
    install_order(kernels);
}

#endif

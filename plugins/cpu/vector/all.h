/* Every kernel, for a tier that has every primitive, and panels. */
#ifndef CPU_VECTOR_ALL_H
#define CPU_VECTOR_ALL_H

#include "floats.h"
#include "quantized.h"

static void install_all(cpu_kernels *kernels) {
    install_floats(kernels);
    install_quantized(kernels);
}

#endif

/* Dot products of four bytes. */
#include "sdot.h"
#include "tiers.h"

#include "panels.h"

#include "cpu/vector/quantized.h"

void arm_install_dotprod(cpu_kernels *kernels) {
    install_quantized(kernels);
}

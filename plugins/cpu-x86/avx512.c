/* AVX-512 VNNI: dot products of bytes in one instruction. */
#include "tiers.h"
#include "zmm_vnni.h"

#include "cpu/vector/lane_panels.h"

#include "cpu/vector/quantized.h"

void x86_install_avx512(cpu_kernels *kernels) {
    install_quantized(kernels);
}

/* AVX-512 F, BW, DQ and VL, with VNNI. */
#include "tiers.h"
#include "zmm.h"

#include "cpu/vector/lane_panels.h"

#include "cpu/vector/all.h"

void x86_install_avx512(cpu_kernels *kernels) {
    install_all(kernels);
}

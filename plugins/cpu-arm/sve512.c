/* SVE at 512 bits, with no extension: A64FX. */
#include "sve.h"
#include "tiers.h"

#include "panels.h"

#include "cpu/vector/all.h"

void arm_install_sve512(cpu_kernels *kernels) {
    install_all(kernels);
}

#ifndef CPU_GENERIC_H
#define CPU_GENERIC_H

#include "kernels.h"

/* The tier that needs nothing of a processor but what the compiler assumes. */
void cpu_install_generic(cpu_kernels *kernels);

#endif

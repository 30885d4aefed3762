/* wgmma_quantized.cuh for tiles of 64 columns. */
#include "wgmma_quantized.cuh"

#define PARTS(name, NAME, first, quads, traits) WGMMA_GEMM(name, NAME, 64)
#include "formats/block_parts.inc"

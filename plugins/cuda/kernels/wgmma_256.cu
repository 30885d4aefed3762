/* wgmma_quantized.cuh for tiles of 256 columns. */
#include "wgmma_quantized.cuh"

#define PARTS(name, NAME, head, body, traits) WGMMA_GEMM(name, NAME, 256)
#include "formats/block_parts.inc"

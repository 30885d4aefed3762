/* gemv.cuh for 2 to 8 columns. */
#include "gemv.cuh"

#define GEMV(name, Pieces)                                                                         \
    KERNEL(gemv_few_##name, product_parameters, THREADS, 1) {                                      \
        gemv<Pieces, GEMV_COLUMNS>(p);                                                             \
    }

GEMV(f32, FloatPieces<TENON_TYPE_F32>)
GEMV(f16, FloatPieces<TENON_TYPE_F16>)
GEMV(bf16, FloatPieces<TENON_TYPE_BF16>)
GEMV(f8_e4m3, F8Pieces)
#define PARTS(name, NAME, head, body, traits) GEMV(name, QuantizedPieces<NAME>)
#include "formats/block_parts.inc"

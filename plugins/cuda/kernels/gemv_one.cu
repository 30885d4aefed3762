/* gemv.cuh for one column. */
#include "gemv.cuh"

#define GEMV(name, Pieces)                                                                         \
    KERNEL(gemv_one_##name, product_parameters, THREADS, 2) {                                      \
        gemv<Pieces, 1>(p);                                                                        \
    }

GEMV(f32, FloatPieces<TENON_TYPE_F32>)
GEMV(f16, FloatPieces<TENON_TYPE_F16>)
GEMV(bf16, FloatPieces<TENON_TYPE_BF16>)
GEMV(f8_e4m3, F8Pieces)
#define PARTS(name, NAME, head, body, traits) GEMV(name, QuantizedPieces<NAME>)
#include "formats/block_parts.inc"

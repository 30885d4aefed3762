#include "generic.h"

#include <math.h>

/* Without vector registers, the unrolled kernels would be megabytes of code. */
#define NO_UNROLLING
enum { LANES = 4, INTEGER_COLUMNS = 4, FLOAT_COLUMNS = 3, GEMV_STREAMS = 1, DOT_IN_HALVES = 1 };
enum { WIDE_OFFSET = 0 };

#include "vector/portable.h"

#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))

INLINE vfloat multiply_add(vfloat a, vfloat b, vfloat c) {
    return MULTIPLY_ADD(a, b, c);
}

INLINE vfloat square_root(vfloat x) {
    return (vfloat){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

INLINE vint in_order(vint x) {
    return x;
}

INLINE vint look_up(const int8_t table[16], vint nibbles) {
    vbyte bytes = (vbyte)nibbles;
    for (int i = 0; i < VECTOR_BYTES; i++) {
        bytes[i] = (uint8_t)table[bytes[i]];
    }
    return (vint)bytes;
}

INLINE vint gather(const uint32_t *table, vint indices) {
    return gather_each(table, indices);
}

INLINE void gather_pairs(vint found[2], const uint64_t *table, const uint16_t *lanes, int half) {
    gather_each_pair(found, table, lanes + half);
}

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#include "vector/short_panels.h"

#include "vector/quantized.h"
#define install_weights install_quantized
#else
#include "vector/decoded_matmul.h"
#define install_weights install_decoded_matmul
#endif

#include "vector/floats.h"

void cpu_install_generic(cpu_kernels *kernels) {
    install_floats(kernels);
    install_weights(kernels);
}

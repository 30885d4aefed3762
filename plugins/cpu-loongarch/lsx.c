/* LSX, of 128 bits. */
#define TIER lsx
#define LANES 4
#define INTEGER_COLUMNS 6
#define FLOAT_COLUMNS 8
#define GEMV_STREAMS 2
#define DOT_IN_HALVES 1
#define WIDE_OFFSET 0
#define PANELS "lane_panels.h"
#define HAS_BYTE_SHIFTS
#define HAS_FROM_F16_BITS
#define HAS_TO_FLOAT

#include "common.h"

INLINE vint evens(vint a, vint b) {
    return (vint)__lsx_vpickev_w((simd)b, (simd)a);
}

INLINE vint odds(vint a, vint b) {
    return (vint)__lsx_vpickod_w((simd)b, (simd)a);
}

INLINE vint load_i8(const void *from) {
    return (vint)__lsx_vsllwil_w_h(__lsx_vsllwil_h_b(__lsx_vldrepl_w((void *)from, 0), 0), 0);
}

INLINE vint load_u16(const void *from) {
    return (vint)__lsx_vsllwil_wu_hu(__lsx_vldrepl_d((void *)from, 0), 0);
}

INLINE void store_u16(void *to, vint x) {
    __lsx_vstelm_d(__lsx_vpickev_h((simd)x, (simd)x), to, 0, 0);
}

INLINE vint to_bytes(const vint x[4]) {
    return (vint)__lsx_vpickev_b(__lsx_vpickev_h((simd)x[3], (simd)x[2]),
                                 __lsx_vpickev_h((simd)x[1], (simd)x[0]));
}

INLINE vint look_up(const int8_t table[16], vint nibbles) {
    return (vint)__lsx_vshuf_b((simd)load_int(table), (simd)load_int(table), (simd)nibbles);
}

#include "cpu/vector/all.h"

const cpu_tier cpu_lsx = {.name = "lsx", .install = install_all, .float_rate = 16};

/* LASX, of 256 bits. */
#define TIER lasx
#define LANES 8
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

enum { MIDDLE_SWAPPED = 0xd8 }; /* of four 64-bit parts */

INLINE vint evens(vint a, vint b) {
    return (vint)__lasx_xvpermi_d(__lasx_xvpickev_w((simd)b, (simd)a), MIDDLE_SWAPPED);
}

INLINE vint odds(vint a, vint b) {
    return (vint)__lasx_xvpermi_d(__lasx_xvpickod_w((simd)b, (simd)a), MIDDLE_SWAPPED);
}

/* Sixteen bytes, in both halves. */
INLINE simd load_twice(const void *from) {
    return __lasx_xvilvl_d(__lasx_xvldrepl_d((void *)from, 8), __lasx_xvldrepl_d((void *)from, 0));
}

INLINE vint load_i8(const void *from) {
    return (vint)__lasx_vext2xv_w_b(__lasx_xvldrepl_d((void *)from, 0));
}

INLINE vint load_u16(const void *from) {
    return (vint)__lasx_vext2xv_wu_hu(load_twice(from));
}

INLINE void store_u16(void *to, vint x) {
    simd halves = __lasx_xvpickev_h((simd)x, (simd)x);
    __lasx_xvstelm_d(halves, to, 0, 0);
    __lasx_xvstelm_d(halves, to, 8, 2);
}

INLINE vint to_bytes(const vint x[4]) {
    simd bytes = __lasx_xvpickev_b(__lasx_xvpickev_h((simd)x[3], (simd)x[2]),
                                   __lasx_xvpickev_h((simd)x[1], (simd)x[0]));
    return (vint)__lasx_xvperm_w(bytes, (simd)(vint){0, 4, 1, 5, 2, 6, 3, 7});
}

INLINE vint look_up(const int8_t table[16], vint nibbles) {
    return (vint)__lasx_xvshuf_b(load_twice(table), load_twice(table), (simd)nibbles);
}

#include "cpu/vector/all.h"

const cpu_tier cpu_lasx = {.name = "lasx", .install = install_all, .float_rate = 32};

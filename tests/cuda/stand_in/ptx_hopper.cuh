/* In place of plugins/cuda/kernels/ptx_hopper.cuh. */
#pragma once

#include "hopper.h"

#include <ptx.cuh>

DEVICE uint32_t shared_address(const void *at) {
    return (uint32_t)(static_cast<const char *>(at) - running.shared);
}

/* Its callers' products are exact in f32, so there is one rounding unless the sum is not. */
DEVICE uint32_t fma_f16x2(uint32_t a, uint32_t b, uint32_t c) {
    auto half = [&](int shift) {
        return to_f16(from_f16(a >> shift) * from_f16(b >> shift) + from_f16(c >> shift)) << shift;
    };
    return half(0) | half(16);
}

DEVICE uint32_t neg_f16x2(uint32_t a) {
    return a ^ 0x80008000;
}

DEVICE uint32_t sub_f16x2(uint32_t a, uint32_t b) {
    return fma_f16x2(a, 0x3c003c00, neg_f16x2(b));
}

DEVICE uint32_t mul_f16x2(uint32_t a, uint32_t b) {
    return fma_f16x2(a, b, 0x80008000);
}

DEVICE uint32_t cvt_f16x2_e4m3x2(uint32_t codes) {
    auto half = [](uint32_t code) {
        int exponent = (int)(code >> 3 & 15);
        float magnitude =
            ldexpf((float)((code & 7) + (exponent ? 8 : 0)), (exponent ? exponent : 1) - 10);
        return (code & 127) == 127 ? 0x7fff : to_f16(code & 128 ? -magnitude : magnitude);
    };
    return half(codes) | half(codes >> 8) << 16;
}

DEVICE void mbarrier_arrive(uint64_t *barrier) {
    mbarrier_arrive_expect_tx(barrier, 0);
}

DEVICE void fence_proxy_async() {
}

DEVICE void wgmma_fence() {
    warp_meet(do_wgmma_fence, nullptr);
}

DEVICE void wgmma_commit_group() {
    warp_meet(do_wgmma_commit, nullptr);
}

template <int PENDING> DEVICE void wgmma_wait_group() {
    int pending = PENDING;
    warp_meet(do_wgmma_wait, &pending);
}

DEVICE void pin(float &) {
}
DEVICE void pin(uint32_t &) {
}

template <uint32_t N, bool TRANSPOSES = false, bool IS_BF16 = false>
DEVICE void wgmma_m64k16(float (&c)[N / 8][4], uint4 a, uint64_t b, bool adds = true) {
    needs_capability(90);
    wgmma_start({N, TRANSPOSES, IS_BF16, adds, b}, &a.x, &c[0][0]);
}

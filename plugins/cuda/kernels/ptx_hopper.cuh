/* As ptx.cuh, for the instructions of sm_90a. */
#pragma once

#include <ptx.cuh>

DEVICE uint32_t shared_address(const void *at) {
    return (uint32_t)__cvta_generic_to_shared(at);
}

/* Each of two f16, rounded once. */

DEVICE uint32_t sub_f16x2(uint32_t a, uint32_t b) {
    asm("sub.rn.f16x2 %0, %1, %2;" : "=r"(a) : "r"(a), "r"(b));
    return a;
}

DEVICE uint32_t mul_f16x2(uint32_t a, uint32_t b) {
    asm("mul.rn.f16x2 %0, %1, %2;" : "=r"(a) : "r"(a), "r"(b));
    return a;
}

DEVICE uint32_t fma_f16x2(uint32_t a, uint32_t b, uint32_t c) {
    asm("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(a) : "r"(a), "r"(b), "r"(c));
    return a;
}

DEVICE uint32_t neg_f16x2(uint32_t a) {
    asm("neg.f16x2 %0, %1;" : "=r"(a) : "r"(a));
    return a;
}

/* Of the two low bytes. */
DEVICE uint32_t cvt_f16x2_e4m3x2(uint32_t codes) {
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(codes) : "h"((uint16_t)codes));
    return codes;
}

/* A phase ends when `count` threads have arrived and all expected bytes have come. */
DEVICE void mbarrier_init(uint64_t *barrier, uint32_t count) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(barrier)),
                 "r"(count)
                 : "memory");
}

DEVICE void mbarrier_arrive(uint64_t *barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(barrier))
                 : "memory");
}

DEVICE void mbarrier_arrive_expect_tx(uint64_t *barrier, uint32_t bytes) {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(barrier)),
        "r"(bytes)
        : "memory");
}

/* Until the latest phase of this parity has ended. */
DEVICE void mbarrier_wait(uint64_t *barrier, uint32_t parity) {
    asm volatile(
        "{ .reg .pred ended; again: "
        "mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1; @!ended bra again; }" ::"r"(
            shared_address(barrier)),
        "r"(parity)
        : "memory");
}

/* From global to shared memory. All three are multiples of 16. */
DEVICE void cp_async_bulk(void *to, const void *from, uint32_t bytes, uint64_t *barrier) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
            "r"(shared_address(to)),
        "l"(from), "r"(bytes), "r"(shared_address(barrier))
        : "memory");
}

/* Before bulk copies or wgmma meet what this thread wrote to shared memory. */
DEVICE void fence_proxy_async() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

DEVICE void wgmma_fence() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

DEVICE void wgmma_commit_group() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int PENDING> DEVICE void wgmma_wait_group() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

/* No instruction: the compiler may move no use of the value across it. */
DEVICE void pin(float &value) {
    asm volatile("" : "+f"(value)::"memory");
}

DEVICE void pin(uint32_t &value) {
    asm volatile("" : "+r"(value)::"memory");
}

#define SUMS_8(i) "+f"(c[i][0]), "+f"(c[i][1]), "+f"(c[i][2]), "+f"(c[i][3])
#define SUMS_32(i) SUMS_8(i), SUMS_8((i) + 1), SUMS_8((i) + 2), SUMS_8((i) + 3)
#define SUMS_64(i) SUMS_32(i), SUMS_32((i) + 4)
#define SUMS_128(i) SUMS_64(i), SUMS_64((i) + 8)
#define SUMS_256(i) SUMS_128(i), SUMS_128((i) + 16)
#define PLACES_64                                                                                  \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"                         \
    ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define PLACES_128                                                                                 \
    PLACES_64 ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47"   \
              ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define PLACES_256                                                                                 \
    PLACES_128 ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79"  \
               ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"  \
               ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107"              \
               ", %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, %119"          \
               ", %120, %121, %122, %123, %124, %125, %126, %127"
#define WGMMA(n, type, a_places, b_place, adds_place, transposes_place)                            \
    asm volatile("{ .reg .pred adds; setp.ne.u32 adds, " adds_place ", 0; "                        \
                 "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." type "." type " {" PLACES_##n   \
                 "}, {" a_places "}, " b_place ", adds, 1, 1, " transposes_place "; }"             \
                 : SUMS_##n(0)                                                                     \
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b), "r"((uint32_t)adds),            \
                   "n"((int)TRANSPOSES))
#define WGMMA_OF_ANY_WIDTH(type)                                                                   \
    if constexpr (N == 64) {                                                                       \
        WGMMA(64, type, "%32, %33, %34, %35", "%36", "%37", "%38");                                \
    } else if constexpr (N == 128) {                                                               \
        WGMMA(128, type, "%64, %65, %66, %67", "%68", "%69", "%70");                               \
    } else {                                                                                       \
        WGMMA(256, type, "%128, %129, %130, %131", "%132", "%133", "%134");                        \
    }

/* Starts c += a * b, or c = a * b, for four warps. Each has 16 rows of a and c, laid out as for
 * mma_m16n8k16_f16. `b` describes 16 by N values in shared memory, along N if it TRANSPOSES. */
template <uint32_t N, bool TRANSPOSES = false, bool IS_BF16 = false>
DEVICE void wgmma_m64k16(float (&c)[N / 8][4], uint4 a, uint64_t b, bool adds = true) {
    static_assert(N == 64 || N == 128 || N == 256);
    if constexpr (IS_BF16) {
        WGMMA_OF_ANY_WIDTH("bf16")
    } else {
        WGMMA_OF_ANY_WIDTH("f16")
    }
}

/* The asynchronous instructions of sm_90a. Each takes effect as late as it may. */
#ifndef STAND_IN_HOPPER_H
#define STAND_IN_HOPPER_H

#include "threads.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(hidden)

void mbarrier_init(uint64_t *barrier, uint32_t count);
void mbarrier_arrive_expect_tx(uint64_t *barrier, uint32_t bytes);
void mbarrier_wait(uint64_t *barrier, uint32_t parity);
void cp_async_bulk(void *to, const void *from, uint32_t bytes, uint64_t *barrier);

typedef struct wgmma_form {
    uint32_t n;
    bool transposes, is_bf16, adds;
    uint64_t b;
} wgmma_form;
void wgmma_start(wgmma_form form, const uint32_t a[4], float *c);
warp_instruction do_wgmma_fence, do_wgmma_commit, do_wgmma_wait;

/* As a block ends. Nothing may still be on its way. */
void check_hopper_is_idle(void);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

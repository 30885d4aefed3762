/* By the sections "mbarrier", "cp.async.bulk" and "Asynchronous Warpgroup Level Matrix
 * Multiply-Accumulate" of the PTX manual. A warp's rows of a product depend on no other warp, so
 * each runs its own. */
#include "hopper.h"

#include "formats/half.h"
#include "rounding.h"
#include "stand_in.h"

typedef struct __attribute__((may_alias)) barrier_state {
    uint8_t count, missing, parity;
    int32_t bytes_to_come;
} barrier_state;

static struct {
    struct bulk_copy {
        void *to;
        const void *from;
        uint32_t bytes;
        barrier_state *barrier;
    } pending[8];
    int count;
} bulk;

static void check_shared(const void *start, size_t bytes, size_t alignment) {
    size_t offset = (uintptr_t)start - (uintptr_t)running.shared;
    if (offset % alignment || offset > running.shared_bytes ||
        bytes > running.shared_bytes - offset) {
        kernel_fault("an address is misaligned, or is not in shared memory");
    }
}

void mbarrier_init(uint64_t *barrier, uint32_t count) {
    check_shared(barrier, sizeof *barrier, sizeof *barrier);
    *(barrier_state *)barrier = (barrier_state){(uint8_t)count, (uint8_t)count, 0, 0};
}

static void end_phase_if_complete(barrier_state *state) {
    if (state->missing == 0 && state->bytes_to_come == 0) {
        state->missing = state->count;
        state->parity ^= 1;
    }
}

void mbarrier_arrive_expect_tx(uint64_t *barrier, uint32_t bytes) {
    barrier_state *state = (barrier_state *)barrier;
    if (state->parity > 1 || state->missing-- == 0) {
        kernel_fault("an mbarrier is not initialized, or too many threads arrived");
    }
    state->bytes_to_come += (int32_t)bytes;
    end_phase_if_complete(state);
}

/* A copy spoils its destination at once, and arrives only when its barrier is waited for. */
void cp_async_bulk(void *to, const void *from, uint32_t bytes, uint64_t *barrier) {
    check_shared(to, bytes, 16);
    if (((uintptr_t)from | bytes) % 16 ||
        bulk.count == sizeof bulk.pending / sizeof *bulk.pending) {
        kernel_fault("a bulk copy is misaligned, or too many are pending");
    }
    bulk.pending[bulk.count++] =
        (struct bulk_copy){memset(to, 0xff, bytes), from, bytes, (barrier_state *)barrier};
}

void mbarrier_wait(uint64_t *barrier, uint32_t parity) {
    barrier_state *state = (barrier_state *)barrier;
    while (state->parity == parity) {
        for (int i = bulk.count; i-- > 0;) {
            struct bulk_copy copy = bulk.pending[i];
            if (copy.barrier == state) {
                memcpy(copy.to, copy.from, copy.bytes);
                state->bytes_to_come -= (int32_t)copy.bytes;
                end_phase_if_complete(state);
                bulk.pending[i] = bulk.pending[--bulk.count];
            }
        }
        if (state->parity == parity) {
            let_others_run();
        }
    }
}

enum { MOST_PRODUCTS = 16, MOST_WARPS = 8 };

static struct warp_products {
    struct product {
        wgmma_form form;
        int group;
        uint32_t a[LANES][4];
        float *c[LANES];
    } pending[MOST_PRODUCTS];
    int counts[LANES], committed_groups;
    bool is_fenced;
} products[MOST_WARPS];

static struct warp_products *own_products(void) {
    return &products[running.thread.x / LANES % MOST_WARPS];
}

void wgmma_start(wgmma_form form, const uint32_t a[4], float *c) {
    struct warp_products *own = own_products();
    uint32_t lane = running.thread.x % LANES;
    if (!own->is_fenced || own->counts[lane] == MOST_PRODUCTS) {
        kernel_fault("a wgmma has no fence before it, or too many are pending");
    }
    struct product *it = &own->pending[own->counts[lane]++];
    it->form = form;
    it->group = own->committed_groups;
    it->c[lane] = c;
    memcpy(it->a[lane], a, sizeof it->a[lane]);
}

void do_wgmma_fence(void *const *operands) {
    (void)operands;
    own_products()->is_fenced = true;
}

void do_wgmma_commit(void *const *operands) {
    (void)operands;
    own_products()->committed_groups++;
    own_products()->is_fenced = false;
}

/* Where the descriptor puts value k of column n, by the manual's canonical layouts. */
static uint32_t place_in_b(wgmma_form form, uint32_t k, uint32_t n) {
    uint32_t start = (form.b & 0x3fff) * 16, leading = (form.b >> 16 & 0x3fff) * 16,
             stride = (form.b >> 32 & 0x3fff) * 16;
    if (form.b >> 62 == 0 && !form.transposes) {
        return start + n % 8 * 16 + n / 8 * stride + k % 8 * 2 + k / 8 * leading;
    }
    if (form.b >> 62 != 1) {
        kernel_fault("the stand-in does not know this layout");
    }
    uint32_t at =
        start + (form.transposes ? n % 64 * 2 + n / 64 * leading + k % 8 * 128 + k / 8 * stride
                                 : n % 8 * 128 + n / 8 * stride + k * 2);
    return at ^ (at >> 7 & 7) << 4;
}

static float value_of(wgmma_form form, uint16_t bits) {
    return form.is_bf16 ? bfloat_to_float(bits) : half_to_float(bits);
}

/* The sanitizers would take most of a test's time here, so it checks its own addresses. */
__attribute__((no_sanitize("address", "undefined"), flatten)) static void
multiply(const struct product *it) {
    wgmma_form form = it->form;
    double a[16][16]; /* by k, and then by row */
    stand_in.products++;
    for (int i = 0; i < 8 * LANES; i++) {
        int lane = i / 8, own = i % 8;
        a[lane % 4 * 2 + own % 2 + own / 4 * 8][lane / 4 + own / 2 % 2 * 8] =
            value_of(form, (uint16_t)(it->a[lane][own / 2] >> own % 2 * 16));
    }
    for (uint32_t n = 0; n < form.n; n++) {
        double sums[16] = {0};
        for (uint32_t k = stand_in.wrong_wgmma != 0; k < 16; k++) {
            uint32_t at = place_in_b(form, k, n);
            if (at >= running.shared_bytes) {
                kernel_fault("a wgmma reads past shared memory");
            }
            double b = value_of(form, *(const uint16_t *)(running.shared + at));
            for (int row = 0; row < 16; row++) {
                sums[row] += a[k][row] * b; // NOLINT: the fragments fill it
            }
        }
        for (uint32_t row = 0; row < 16; row++) {
            float *c = &it->c[row % 8 * 4 + n % 8 / 2][n / 8 * 4 + row / 8 * 2 + n % 2];
            *c = toward_zero((form.adds ? *c : 0) + sums[row]);
        }
    }
}

void do_wgmma_wait(void *const *operands) {
    struct warp_products *own = own_products();
    int done = 0, count = own->counts[0], pending_groups = *(const int *)operands[0];
    for (; done < count && own->pending[done].group < own->committed_groups - pending_groups;
         done++) {
        multiply(&own->pending[done]);
    }
    memmove(own->pending, own->pending + done, (count - done) * sizeof *own->pending);
    for (int lane = 0; lane < LANES; lane++) {
        own->counts[lane] -= done;
    }
}

void check_hopper_is_idle(void) {
    int pending = bulk.count;
    for (int warp = 0; warp < MOST_WARPS; warp++) {
        pending += products[warp].counts[0];
    }
    if (pending) {
        kernel_fault("a block ended before its bulk copies or its products");
    }
}

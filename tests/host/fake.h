/* Linked plugins with chosen costs, memory and faults. Each fails the test if the host breaks the
 * plugin contract. */
#ifndef TESTS_HOST_FAKE_H
#define TESTS_HOST_FAKE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <tenon/plugin_claim.h>
#include <tenon/tenon.h>

enum { MAX_FAKES = 4, FAKE_DEVICE_LIMIT = 4 };

struct fake_device {
    struct fake *fake;
    _Atomic uint64_t bytes_held;
};

struct fake {
    const char *name;
    uint32_t role;
    uint32_t device_count;      /* 0 for one, without a number */
    uint32_t emulated_devices;  /* a bit for each */
    tenon_device_traits traits; /* it has its own memory if memory_bytes is set */
    uint64_t true_memory_bytes; /* unless 0, allocations beyond it fail */
    tenon_status open_status;
    const char *option_key;

    tenon_bid bid;
    uint64_t op_nanoseconds[TENON_OP_LIMIT]; /* unless 0, in place of the bid's */
    bool refuses[TENON_OP_LIMIT];
    bool takes_segments, packs, has_peers, is_visible, imports;
    uint32_t spoiling_op; /* a segment that holds it is refused */
    /* With segments. Null, or its claim table's `match`; a claim bids `claim_bid`. */
    uint32_t (*match)(void *device, const tenon_segment *claim, uint64_t *inner);
    tenon_bid claim_bid;
    bool is_lost; /* its reads fail until it is opened again */

    /* What it saw. */
    const tenon_host *host;
    const char *option_value;
    uint32_t opened; /* a bit for each device */
    _Atomic uint32_t runs, preparations, packed_units, peer_copies, threads;
    _Atomic uint64_t storage_version;
    _Atomic int32_t held; /* devices, queues, allocations and segments not yet given back */
    struct fake_device devices[FAKE_DEVICE_LIMIT];
};

/* Makes the fake the plugin of one of the MAX_FAKES slots. */
tenon_linked_plugin fake_link(struct fake *fake, uint32_t slot);

/* fake_memory.c */
const void *fake_memory_table(const struct fake *fake);
/* The host address behind a handle; the range must lie in an allocation of this device. */
char *fake_resolve(const struct fake_device *device, void *memory, uint64_t offset, uint64_t bytes);

/* Work is done at once, but its first failure waits for `wait`. */
struct fake_queue {
    tenon_status status;
    tenon_error error;
};

/* As ck_assert, but it neither allocates nor writes when it holds. */
void fake_require(bool condition, const char *promise);

#endif

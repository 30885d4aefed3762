#include "batch_sizes.h"

/* In smaller batches the nodes that stay on the CPU would lose more than the others gain. */
enum { SMALLEST_WORTH_CUTTING = 16 };

static int slot_of(const batch_sizes *all, uint32_t size) {
    int slot = 0;
    while (slot < MOST_BATCH_SIZES && all->sizes[slot] != size) {
        slot++;
    }
    return slot;
}

batch_sizes find_batch_sizes(const tenon_context *context) {
    batch_sizes all = {0};
    tenon_device_report device = TENON_INIT(tenon_device_report);
    for (uint32_t d = 0; tenon_context_device(context, d, &device) == TENON_OK; d++) {
        for (const uint32_t *size = device.batch_sizes; *size >= SMALLEST_WORTH_CUTTING; size++) {
            int slot = slot_of(&all, slot_of(&all, *size) < MOST_BATCH_SIZES ? *size : 0);
            if (slot < MOST_BATCH_SIZES) {
                all.sizes[slot] = *size;
                all.devices[slot] |= UINT64_C(1) << d;
            }
        }
    }
    return all;
}

uint32_t largest_batch_size(const batch_sizes *all, uint32_t most) {
    uint32_t largest = 0;
    for (int i = 0; i < MOST_BATCH_SIZES; i++) {
        largest = all->sizes[i] <= most && all->sizes[i] > largest ? all->sizes[i] : largest;
    }
    return largest;
}

bool keep_batch_size(batch_sizes *all, uint32_t size, const tenon_plan *plan) {
    int slot = slot_of(all, size);
    tenon_step_report step = TENON_INIT(tenon_step_report);
    for (uint32_t i = 0; tenon_plan_step(plan, i, &step) == TENON_OK; i++) {
        if (step.kind == TENON_STEP_NODE && all->devices[slot] >> step.device & 1) {
            return true;
        }
    }
    all->sizes[slot] = 0;
    return false;
}

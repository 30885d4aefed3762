/* A linked plugin whose devices, card:0 and up, are accelerators that compute with the real CPU or
 * reference kernels. One with its own memory puts off its queued work for as long as the ABI
 * allows. Each call that can fail does so as faults.h says. */
#ifndef TESTS_ENDURANCE_CARDS_H
#define TESTS_ENDURANCE_CARDS_H

#include "kernels.h"

#include <stdbool.h>

enum { CARD_COUNT = 3 };
#define CARD_FAULT "the card has a fault"

struct card_model {
    const struct kernels *kernels;
    tenon_device_traits traits; /* it has its own memory if memory_bytes is set */
    uint64_t true_memory_bytes; /* unless 0, allocations beyond it fail */
    uint32_t nanoseconds;       /* its bid */
    uint32_t whim;              /* unless 0, seeds other bids and some refusals */
    uint32_t spoiling_op;       /* a segment that holds it is refused */
    bool takes_segments, packs, has_peers, is_visible, imports;
};

/* Change them only while no context has the plugin. */
extern struct card_model card_models[CARD_COUNT];

/* With the cards, the built CPU and reference plugins, and no GPU's; up to 8 threads. */
tenon_context_config cards_config(uint32_t threads);
/* As tenon_context_create, but a device that was skipped is TENON_NOT_FOUND, with the reason. */
tenon_status cards_open_context(const tenon_context_config *config, tenon_context **context,
                                tenon_error *error);

#endif

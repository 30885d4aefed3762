#include "segments.h"

#include "claims.h"
#include "pages.h"

tenon_status withdraw_offers(struct survey *survey, const struct device *device, uint32_t first,
                             uint32_t end, const char *reason) {
    const char *kept = arena_string(&survey->arena, reason);
    if (!kept) {
        return OUT_OF_MEMORY(survey->error);
    }
    for (uint32_t n = first; n < end; n++) {
        struct offer *offer = &survey->nodes[n]->offers[device->index];
        if (offer->claim) {
            withdraw_claim(offer->claim);
        }
        *offer = (struct offer){.refusal = kept, .rank = RANK_NEVER, .claim_rank = RANK_NEVER};
    }
    return PLACE_AGAIN;
}

static void note_refusal(const struct survey *survey, const struct device *device, uint32_t first,
                         uint32_t end) {
    for (uint32_t n = first; n < end && !space_is_host(device->space); n++) {
        const tenon_node *node = &survey->nodes[n]->node;
        for (uint32_t i = 0; i <= node->input_count; i++) {
            if (buffer_of(node_operand(node, i))) {
                owner_of(node_operand(node, i))->refusers |= device_bit(device);
            }
        }
    }
}

/* Offers `count` steps, which are the nodes from `first_node` on, to their device. */
static tenon_status prepare_segment(struct survey *survey, struct schedule *schedule,
                                    struct step *const *steps, uint32_t count, uint32_t first_node,
                                    tenon_bid bid) {
    const struct device *device = steps[0]->device;
    if (device->segment.prepare) {
        tenon_segment *segment = ARENA_NEW(&schedule->arena, tenon_segment, 1);
        const tenon_node **nodes = ARENA_NEW(&schedule->arena, const tenon_node *, count);
        uint32_t *lengths = ARENA_NEW(&schedule->arena, uint32_t, count);
        if (!segment || !nodes || !lengths) {
            return OUT_OF_MEMORY(survey->error);
        }
        for (uint32_t i = 0; i < count; i++) {
            nodes[i] = &steps[i]->node;
            lengths[i] = steps[i]->claim_length;
        }
        *segment = (tenon_segment){sizeof *segment, count, nodes, lengths};
        tenon_error cause = {sizeof cause, "it refused the segment"};
        tenon_status status =
            device->segment.prepare(device->handle, segment, &bid, &steps[0]->prepared, &cause);
        if (status == TENON_UNSUPPORTED) {
            context_log(survey->context, TENON_LOG_INFO, "%s: %s", device->name, cause.message);
            note_refusal(survey, device, first_node, first_node + count);
            return withdraw_offers(survey, device, first_node, first_node + count, cause.message);
        }
        if (status != TENON_OK) {
            return TENON_FAIL(survey->error, status, "%s: %s", device->name, cause.message);
        }
        steps[0]->prepared_steps = count;
        steps[0]->prepared_nodes = nodes;
    }
    uint64_t *workspace = &schedule->needs[device->space->index].workspace_bytes;
    *workspace = max_u64(*workspace, bid.workspace_bytes);
    schedule->thread_workspace_stride = max_u64(
        schedule->thread_workspace_stride, round_up(bid.thread_workspace_bytes, HOST_ALIGNMENT));
    return TENON_OK;
}

/* Goes on after a refusal, so that many of them cost one more round and not one each. */
tenon_status prepare_segments(struct survey *survey, struct schedule *schedule) {
    struct step *const *steps = schedule->steps;
    bool any_refused = false;
    uint32_t node = 0;
    for (uint32_t start = 0, end; start < schedule->step_count; start = end) {
        tenon_bid bid = TENON_INIT(tenon_bid);
        for (end = start; end < schedule->step_count && steps[end]->device == steps[start]->device;
             end++) {
            add_bid(&bid, &steps[end]->bid);
        }
        if (steps[start]->device) {
            tenon_status status =
                prepare_segment(survey, schedule, steps + start, end - start, node, bid);
            if (status != TENON_OK && status != PLACE_AGAIN) {
                return status;
            }
            any_refused |= status == PLACE_AGAIN;
            node += end - start;
        }
    }
    return any_refused ? PLACE_AGAIN : TENON_OK;
}

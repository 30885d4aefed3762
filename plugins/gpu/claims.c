#include "gpu/claims.h"

#include "gpu/nodes.h"
#include "gpu/projections.h"

#include <math.h>

enum { MOST_SIBLINGS = 3 };

/* Where the operands will lie is not known yet. If they do not suit, the nodes run one by one. */
static bool may_suit(const void *user, const tenon_operand *weights, const tenon_operand *x) {
    (void)user, (void)weights;
    return x->type == TENON_TYPE_F32;
}

static uint32_t match_projections(const tenon_segment *claim, uint64_t *inner) {
    uint32_t taken;
    projections all = find_projections(claim->nodes, claim->node_count, may_suit, NULL, &taken);
    if (taken < claim->node_count) {
        return 0;
    }
    for (uint32_t n = 0; n < all.node_count; n++) {
        bool is_written = false;
        for (uint32_t i = 0; i < all.count; i++) {
            is_written |= all.each[i].result == claim->nodes[n]->output;
        }
        *inner |= (uint64_t)!is_written << n;
    }
    return (all.node_count == taken ? TENON_CLAIM_WHOLE : 0) | (all.gate ? 0 : TENON_CLAIM_OPEN);
}

static uint32_t match_pairs(const tenon_segment *claim, uint64_t *inner) {
    const tenon_node *const *nodes = claim->nodes;
    op_family family = family_of(nodes[0]->op);
    uint32_t siblings = 0;
    *inner = 0;
    for (uint32_t n = 0; n < claim->node_count; n++, siblings++) {
        bool is_sibling = family == FAMILY_PRODUCT && nodes[n]->op == nodes[0]->op &&
                          nodes[n]->inputs[1] == nodes[0]->inputs[1] && siblings < MOST_SIBLINGS;
        if (!is_sibling && (n > 0 || family != FAMILY_NORM)) {
            return 0;
        }
        if (find_fusion(nodes + n, claim->node_count - n).partner) {
            *inner |= UINT64_C(1) << n++;
        }
    }
    return TENON_CLAIM_WHOLE |
           (family == FAMILY_PRODUCT || claim->node_count == 1 ? TENON_CLAIM_OPEN : 0);
}

uint32_t match_claim(const tenon_segment *claim, uint64_t *inner) {
    uint32_t answer = match_projections(claim, inner);
    if (!(answer & TENON_CLAIM_WHOLE)) {
        answer |= match_pairs(claim, inner);
    }
    return claim->node_count > 1 ? answer : answer & TENON_CLAIM_OPEN;
}

void discount_claim(const tenon_segment *claim, double launch_nanoseconds,
                    double bytes_per_nanosecond, tenon_bid *bid) {
    uint64_t inner = 0;
    bool is_one_kernel = match_projections(claim, &inner) & TENON_CLAIM_WHOLE;
    if (!is_one_kernel) {
        match_pairs(claim, &inner);
    }
    double saved = launch_nanoseconds *
                   (is_one_kernel ? claim->node_count - 1 : (uint32_t)__builtin_popcountll(inner));
    for (; inner; inner &= inner - 1) {
        saved += 2 * (double)tenon_span(claim->nodes[__builtin_ctzll(inner)]->output) /
                 bytes_per_nanosecond;
    }
    bid->nanoseconds = (uint64_t)fmax((double)bid->nanoseconds - saved, launch_nanoseconds);
}

const uint32_t *claim_lengths_of(const tenon_segment *segment) {
    tenon_segment full;
    tenon_read_sized(&full, sizeof full, segment);
    return full.claim_lengths;
}

uint32_t rest_of_claim(const uint32_t *lengths, uint32_t first, uint32_t count) {
    uint32_t end = first + 1;
    while (lengths && end < count && lengths[end] == 0) {
        end++;
    }
    return end - first;
}

#include "gpu/claims.h"

#include "gpu/backend.h"
#include "gpu/mixtures.h"
#include "gpu/projections.h"

#include <math.h>

enum { MOST_SIBLINGS = 3 };

/* Where the operands will lie is not known yet. If they do not suit, the nodes run one by one. */
static bool may_suit(const void *user, const tenon_operand *weights, const tenon_operand *x) {
    (void)user, (void)weights;
    return x->type == TENON_TYPE_F32;
}

static node_run find_projection_run(const tenon_node *const *nodes, uint32_t count) {
    node_run run = {0};
    projections all = find_projections(nodes, count, may_suit, NULL, &run.fitting);
    for (uint32_t n = 0; n < all.node_count; n++) {
        bool is_written = false;
        for (uint32_t i = 0; i < all.count; i++) {
            is_written |= all.each[i].result == nodes[n]->output;
        }
        run.inner |= (uint64_t)!is_written << n;
    }
    run.taken = all.node_count;
    run.is_full = all.gate;
    return run;
}

/* In the order in which dispatch.c tries them. */
static uint32_t match_kernels(const tenon_segment *claim, uint64_t *inner) {
    const tenon_node *const *nodes = claim->nodes;
    uint32_t count = claim->node_count, answer = 0;
    const node_run runs[] = {find_projection_run(nodes, count), find_state_trip(nodes, count).run,
                             find_sliding_step(nodes, count).run, find_mixture(nodes, count).run,
                             find_chain(nodes, count).run};
    for (const node_run *run = runs; run < runs + COUNT(runs); run++) {
        if (run->taken == count && !(answer & TENON_CLAIM_WHOLE)) {
            *inner = run->inner;
            answer |= TENON_CLAIM_WHOLE;
        }
        answer |= run->fitting == count && !run->is_full ? TENON_CLAIM_OPEN : 0;
    }
    return answer;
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

static uint32_t match(void *device, const tenon_segment *claim, uint64_t *inner) {
    if (!manner_of(device).fuses) {
        return 0;
    }
    uint32_t answer = match_kernels(claim, inner);
    if (!(answer & TENON_CLAIM_WHOLE)) {
        answer |= match_pairs(claim, inner);
    }
    return claim->node_count > 1 ? answer : answer & TENON_CLAIM_OPEN;
}

/* Takes from the bid the launches and the traffic that fusing saves. */
static const char *discount(void *device, const tenon_segment *claim, tenon_bid *bid) {
    manner own = manner_of(device);
    uint64_t inner = 0;
    bool is_one_kernel = match_kernels(claim, &inner) & TENON_CLAIM_WHOLE;
    if (!is_one_kernel) {
        match_pairs(claim, &inner);
    }
    double saved = own.launch_nanoseconds *
                   (is_one_kernel ? claim->node_count - 1 : (uint32_t)__builtin_popcountll(inner));
    for (; inner; inner &= inner - 1) {
        saved += 2 * (double)tenon_span(claim->nodes[__builtin_ctzll(inner)]->output) /
                 own.bytes_per_nanosecond;
    }
    bid->nanoseconds = (uint64_t)fmax((double)bid->nanoseconds - saved, own.launch_nanoseconds);
    return NULL;
}

const tenon_claim_table gpu_claim_table = {sizeof gpu_claim_table, match, discount,
                                           TENON_CLAIM_FUSIONS};

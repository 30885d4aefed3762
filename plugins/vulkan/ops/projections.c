/* The products of one column, with the nodes around them. */
#include "gpu/projections.h"

#include "ops.h"

static uint32_t threads_of(const device_abilities *can) {
    const VkPhysicalDeviceLimits *limits = &can->properties.limits;
    uint32_t most = MIN(limits->maxComputeWorkGroupInvocations, limits->maxComputeWorkGroupSize[0]);
    return MIN((uint32_t)can->tuned.gemv_threads, most) / THREADS * THREADS;
}

static int64_t column_quads(const tenon_operand *weights) {
    return MAX(howmany(weights->shape[0], 64), 1) * (is_quantized(weights->type) ? 10 : 16);
}

static bool suits(const void *user, const tenon_operand *weights, const tenon_operand *x) {
    const device_abilities *can = user;
    int64_t room = can->properties.limits.maxComputeSharedMemorySize - 9 * (int64_t)threads_of(can);
    return is_wide_f32(x) && (!weights || (is_readable(weights->type) && is_wide(weights) &&
                                           16 * column_quads(weights) <= room));
}

/* A pipeline has two formats, which it tells apart by their types. */
static bool choose_formats(const projections *all, uint32_t formats[2]) {
    formats[0] = formats[1] = format_constant(all->each->weights);
    for (uint32_t i = 1; i < all->count; i++) {
        uint32_t own = format_constant(all->each[i].weights);
        if (own != formats[0] && (all->each[i].weights->type == all->each->weights->type ||
                                  (formats[1] != formats[0] && own != formats[1]))) {
            return false;
        }
        formats[1] = own == formats[0] ? formats[1] : own;
    }
    return true;
}

/* As shaders/gemv_one.comp lays them out. */
enum { RESULTS = 0, WEIGHTS = 3, ADDENDS = 6, CELLS = 9, COLUMN = 12 };
enum {
    EPSILON = 14,
    SKIPS,
    FIRST_WORKGROUPS,
    ROTATED_LENGTHS = 20,
    FIRST_FIELD = 23,
    HEAD_STRIDES,
    SECOND_FIELD = 27,
    THIRD_FIELD,
    MOST_PAIRS
};

static void describe_projections(const projections *all, pair_deal deal, work *it) {
    uint32_t *quads = &it->kernel.constants[3];
    for (uint32_t i = 0; i < COUNT(all->each); i++) {
        const projection *own = &all->each[i];
        it->operands[RESULTS + i] = own->result;
        it->operands[WEIGHTS + i] = own->weights;
        it->operands[ADDENDS + i] = own->addend;
        it->operands[CELLS + i] = own->cell;
        it->written |= 1u << (RESULTS + i);
        it->scalars[FIRST_WORKGROUPS + i + 1].whole =
            it->scalars[FIRST_WORKGROUPS + i].whole + deal.blocks[i];
        it->scalars[ROTATED_LENGTHS + i].whole = (uint32_t)own->rotated_length;
        it->scalars[HEAD_STRIDES + i].whole = (uint32_t)own->head_stride;
        *quads = own->weights ? MAX(*quads, (uint32_t)column_quads(own->weights)) : *quads;
    }
    it->workgroups =
        (uint64_t)deal.columns * it->scalars[FIRST_WORKGROUPS + COUNT(all->each)].whole;
}

/* It needs no workspace, so no bid counts on it. */
uint32_t add_projections(program *p, const tenon_node *const *nodes, uint32_t count) {
    if (!p->queue) {
        return 0;
    }
    const device_abilities *can = &p->device->can;
    projections all = find_projections(nodes, count, suits, can, NULL);
    uint32_t formats[2], fields[4] = {0};
    if (!can->integer_dot || !can->has_clusters || all.node_count == 0 ||
        (all.ids && is_routed(all.each->weights, tenon_elements(all.ids))) ||
        !choose_formats(&all, formats)) {
        return 0;
    }
    if (all.gate) {
        read_elementwise_fields(all.gate, fields);
    }
    const tenon_norm_params *norm = all.norm ? all.norm->params : NULL;
    pair_deal deal =
        deal_pairs(&all, (int64_t)can->cores * can->tuned.gemv_workgroups, threads_of(can));
    work it = {{SHADER_GEMV_ONE,
                {threads_of(can), formats[0], formats[1], 0, all.gate ? all.gate->op : 0,
                 norm != NULL, all.rope != NULL}},
               .operands = {[COLUMN] = all.x,
                            all.gains,
                            all.ids,
                            all.rope ? all.rope->inputs[1] : NULL,
                            all.rope ? all.rope->inputs[2] : NULL},
               {[EPSILON].real = norm ? norm->epsilon : 0,
                [SKIPS] = {all.skips},
                [FIRST_FIELD] = {fields[0]},
                [SECOND_FIELD] = {fields[1]},
                [THIRD_FIELD] = {fields[2]},
                [MOST_PAIRS] = {(uint32_t)deal.most_pairs}},
               deal.operations / 2,
               deal.bytes};
    if (all.rope) {
        describe_rope(all.rope, it.scalars);
    }
    describe_projections(&all, deal, &it);
    p->node_name = all.named->name;
    program_add(p, &it);
    return all.node_count;
}

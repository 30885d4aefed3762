/* The products of one column, with the nodes around them. */
#include "gpu/projections.h"

#include "ops.h"

enum { MOST_SHARED_BYTES = 100 << 10 };

static int64_t chunks_of(const tenon_operand *weights) {
    return howmany(weights->shape[0], is_quantized(weights->type) ? QUANTIZED_CHUNK : FLOAT_CHUNK);
}

static int64_t shared_bytes_for(const tenon_operand *weights) {
    return PROJECTION_SUMS_BYTES +
           chunks_of(weights) *
               (is_quantized(weights->type) ? QUANTIZED_CHUNK_BYTES : FLOAT_CHUNK_BYTES);
}

static bool suits(const void *user, const tenon_operand *weights, const tenon_operand *x) {
    const program *p = user;
    return x->type == TENON_TYPE_F32 && is_wide(p, x) &&
           (!weights ||
            (is_readable(weights->type) && is_wide(p, weights) &&
             shared_bytes_for(weights) <= MIN(MOST_SHARED_BYTES, p->device->shared_bytes)));
}

static void deal_blocks(const program *p, const projections *all, work *it) {
    const tuning *tuned = &p->device->tuned;
    projection_parameters *given = &it->parameters.projection;
    pair_deal deal = deal_pairs(all, (int64_t)p->device->multiprocessors * tuned->gemv_blocks,
                                it->launch.threads);
    for (uint32_t i = 0; i < MOST_PROJECTIONS; i++) {
        given->layouts[i].first_block = given->blocks;
        given->blocks += given->layouts[i].blocks = deal.blocks[i];
    }
    given->parts = 1;
    while (2 * deal.most_pairs * given->parts <= tuned->gemv_warps &&
           given->parts < chunks_of(all->each->weights)) {
        given->parts *= 2;
    }
    it->launch.blocks = (uint64_t)deal.columns * given->blocks;
    it->bytes = deal.bytes;
    it->operations = deal.operations / DOT_SPEED;
}

static void describe_projection(const projections *all, uint32_t i, work *it) {
    enum { RESULTS = 0, WEIGHTS = MOST_PROJECTIONS, ADDENDS = 2 * WEIGHTS, CELLS = 3 * WEIGHTS };
    const projection *own = &all->each[i];
    it->operands[RESULTS + i] = own->result;
    it->operands[WEIGHTS + i] = own->weights;
    it->operands[ADDENDS + i] = own->addend;
    it->operands[CELLS + i] = own->cell;
    it->written |= 1u << (RESULTS + i);
    it->parameters.projection.layouts[i] =
        (struct projection_layout){.rotated_length = (uint32_t)own->rotated_length,
                                   .head_length = own->result ? (uint32_t)own->result->shape[0] : 0,
                                   .head_stride = own->head_stride};
    it->launch.shared_bytes =
        MAX(it->launch.shared_bytes, (uint32_t)shared_bytes_for(own->weights));
}

uint32_t add_projections(program *p, const tenon_node *const *nodes, uint32_t count) {
    const tuning *tuned = &p->device->tuned;
    projections all = find_projections(nodes, count, suits, p, NULL);
    if (all.node_count == 0 || (all.ids && is_routed(all.each->weights, tenon_elements(all.ids)))) {
        return 0;
    }
    const tenon_norm_params *norm = all.norm ? all.norm->params : NULL;
    work it = {
        {p->device->kernels.gemv_one, .threads = (uint32_t)tuned->gemv_warps * WARP},
        {[4 * MOST_PROJECTIONS] = all.x,
         all.gains,
         all.ids,
         all.rope ? all.rope->inputs[1] : NULL,
         all.rope ? all.rope->inputs[2] : NULL},
        .parameters = {.projection = {.is_normed = norm != NULL,
                                      .skips = all.skips,
                                      .gate_op = all.gate ? all.gate->op : 0,
                                      .epsilon = norm ? norm->epsilon : 0,
                                      .rope = all.rope ? rotation_of(all.rope) : (rotation){0}}}};
    if (all.gate) {
        read_elementwise_fields(all.gate, it.parameters.projection.gate_fields);
    }
    for (uint32_t i = 0; i < all.count; i++) {
        describe_projection(&all, i, &it);
    }
    deal_blocks(p, &all, &it);
    p->node_name = all.named->name;
    program_add(p, &it);
    return all.node_count;
}

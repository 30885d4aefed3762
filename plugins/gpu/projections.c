#include "gpu/projections.h"

#include "gpu/common.h"
#include "runs/runs.h"

#include <math.h>

typedef struct search {
    projections found;
    projection_filter *suits;
    const void *user;
    const tenon_operand *column; /* what the products read; null until the first node */
} search;

static projection *source_of(search *s, const tenon_operand *input) {
    for (uint32_t i = 0; i < s->found.count; i++) {
        if (s->found.each[i].result && !s->found.each[i].cell &&
            consumes(input, s->found.each[i].result)) {
            return &s->found.each[i];
        }
    }
    return NULL;
}

/* The projection whose product, or its sum, is exactly this input. */
static projection *unturned_source_of(search *s, const tenon_operand *input) {
    projection *source = source_of(s, input);
    return source && !source->rotated_length && tenon_same_shape(input, source->result) ? source
                                                                                        : NULL;
}

static bool take_norm(search *s, const tenon_node *node) {
    if (s->column || tenon_rows(node->output) != 1 || node->output->type != TENON_TYPE_F32) {
        return false;
    }
    s->found.norm = node;
    s->found.x = node->inputs[0];
    s->column = node->output;
    return true;
}

static bool take_gains(search *s, const tenon_node *node) {
    if (!s->found.norm || s->found.gains || s->found.count > 0 ||
        node->output->type != TENON_TYPE_F32) {
        return false;
    }
    bool is_first = consumes(node->inputs[0], s->column);
    const tenon_operand *gains = node->inputs[is_first];
    if (!consumes(node->inputs[!is_first], s->column) || !tenon_same_shape(gains, s->column) ||
        !tenon_same_shape(node->output, s->column) || !s->suits(s->user, NULL, gains)) {
        return false;
    }
    s->found.gains = gains;
    s->column = node->output;
    return true;
}

static bool take_product(search *s, const tenon_node *node) {
    projections *all = &s->found;
    const tenon_operand *x = node->inputs[1],
                        *ids = node->op == TENON_OP_MATMUL_ID ? node->inputs[2] : NULL;
    bool skips = ids && tenon_index_skips(node->params);
    if (all->count == COUNT(all->each) || (!ids && x->shape[1] != 1) ||
        (s->column && !is_same(x, s->column)) ||
        (all->count > 0 && (!is_same(ids, all->ids) || skips != all->skips)) ||
        !s->suits(s->user, node->inputs[0], all->x ? all->x : x)) {
        return false;
    }
    all->x = all->x ? all->x : x;
    all->named = all->named ? all->named : node;
    all->ids = ids;
    all->skips = skips;
    s->column = s->column ? s->column : x;
    all->each[all->count++] = (projection){node->inputs[0], .result = node->output};
    return true;
}

static bool take_sum(search *s, const tenon_node *node) {
    bool is_first = unturned_source_of(s, node->inputs[0]);
    projection *source = unturned_source_of(s, node->inputs[!is_first]);
    const tenon_operand *addend = node->inputs[is_first];
    if (!source || source->addend || addend->type != TENON_TYPE_F32 ||
        addend->shape[0] != source->result->shape[0] ||
        !tenon_same_shape(node->output, source->result)) {
        return false;
    }
    source->addend = addend;
    source->result = node->output;
    return true;
}

static bool turns_alike(const tenon_node *a, const tenon_node *b) {
    tenon_rope_params first, second;
    tenon_read_sized(&first, sizeof first, a->params);
    tenon_read_sized(&second, sizeof second, b->params);
    first.size = second.size;
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a difference only costs a launch
    return memcmp(&first, &second, sizeof first) == 0 && first.offset == 0 &&
           is_same(a->inputs[1], b->inputs[1]) && is_same(a->inputs[2], b->inputs[2]);
}

static bool take_rope(search *s, const tenon_node *node) {
    const tenon_operand *x = node->inputs[0];
    projection *source = source_of(s, x);
    if (!source || source->rotated_length || x->shape[0] % 2 ||
        x->shape[0] * x->shape[1] != source->weights->shape[1] || x->shape[2] * x->shape[3] != 1 ||
        !turns_alike(node, s->found.rope ? s->found.rope : node)) {
        return false;
    }
    s->found.rope = node;
    source->rotated_length = x->shape[0];
    source->result = node->output;
    source->head_stride = node->output->strides[1];
    return true;
}

static bool take_cell(search *s, const tenon_node *node) {
    const tenon_operand *rows = node->inputs[0], *cache = node->output;
    projection *source = source_of(s, rows);
    if (!source || s->found.ids || !tenon_type_is_float(cache->type) ||
        tenon_elements(node->inputs[1]) != 1 || rows->shape[3] != 1 ||
        tenon_elements(rows) != source->weights->shape[1]) {
        return false;
    }
    s->found.named = s->found.named->op == TENON_OP_SET_ROWS ? s->found.named : node;
    source->cell = node->inputs[1];
    source->result = cache;
    source->head_stride = cache->strides[2];
    return true;
}

static bool take_gate(search *s, const tenon_node *node) {
    projection *gate = unturned_source_of(s, node->inputs[0]),
               *up = unturned_source_of(s, node->inputs[1]);
    if (s->found.count != 2 || !gate || !up || gate->weights->type != up->weights->type ||
        !tenon_same_shape(gate->weights, up->weights)) {
        return false;
    }
    projection first = *gate, second = *up;
    first.result = node->output;
    second.result = NULL;
    s->found.each[0] = first;
    s->found.each[1] = second;
    s->found.gate = node;
    return true;
}

static bool take(search *s, const tenon_node *node) {
    switch (node->op) {
    case TENON_OP_RMS_NORM:
        return take_norm(s, node);
    case TENON_OP_MUL:
        return take_gains(s, node);
    case TENON_OP_MATMUL:
    case TENON_OP_MATMUL_ID:
        return take_product(s, node);
    case TENON_OP_ADD:
        return take_sum(s, node);
    case TENON_OP_ROPE:
        return take_rope(s, node);
    case TENON_OP_SET_ROWS:
        return take_cell(s, node);
    default:
        return node->op >= TENON_OP_SWIGLU && node->op <= TENON_OP_CLAMPED_SWIGLU &&
               take_gate(s, node);
    }
}

static bool has_hazard(const projections *all, const projection *writer) {
    const tenon_operand *result = writer->result;
    bool is_met =
        meets(result, all->x) || meets(result, all->gains) || meets(result, all->ids) ||
        (all->rope && (meets(result, all->rope->inputs[1]) || meets(result, all->rope->inputs[2])));
    for (const projection *other = all->each; other < all->each + all->count; other++) {
        bool is_in_place = other == writer && is_same(result, other->addend) && !other->cell;
        is_met |= meets(result, other->weights) || meets(result, other->cell) ||
                  (meets(result, other->addend) && !is_in_place) ||
                  (other != writer && meets(result, other->result));
    }
    return is_met;
}

/* A norm's result is never written, so the products must be all its readers. */
static bool is_whole(const search *s) {
    const projections *all = &s->found;
    bool is_sound = all->count > 0 && (!all->norm || is_private(s->column, all->count));
    for (uint32_t i = 0; i < all->count && all->node_count > 1; i++) {
        is_sound &= !has_hazard(all, &all->each[i]);
    }
    return is_sound;
}

projections find_projections(const tenon_node *const *nodes, uint32_t count,
                             projection_filter *suits, const void *user, uint32_t *fitting) {
    search s = {.suits = suits, .user = user};
    projections longest = {0};
    while (s.found.node_count < count && !s.found.gate && take(&s, nodes[s.found.node_count])) {
        s.found.node_count++;
        longest = is_whole(&s) ? s.found : longest;
    }
    if (fitting) {
        *fitting = s.found.node_count;
    }
    return longest;
}

static double matrix_bytes(const tenon_operand *weights) {
    return (double)tenon_row_bytes(weights->type, weights->shape[0]) * (double)weights->shape[1] +
           1;
}

pair_deal deal_pairs(const projections *all, int64_t wanted, int64_t threads) {
    pair_deal deal = {.columns = all->ids ? tenon_elements(all->ids) : tenon_rows(all->x)};
    double bytes_left = 0;
    for (uint32_t i = 0; i < all->count; i++) {
        const tenon_operand *weights = all->each[i].weights;
        bytes_left += all->each[i].result ? matrix_bytes(weights) : 0;
        deal.bytes += (double)deal.columns * matrix_bytes(weights);
        deal.operations +=
            2 * (double)deal.columns * (double)weights->shape[0] * (double)weights->shape[1];
    }
    int64_t left = wanted / deal.columns;
    for (uint32_t i = 0; i < all->count && all->each[i].result; i++) {
        const tenon_operand *weights = all->each[i].weights;
        int64_t pairs = howmany(weights->shape[1], all->gate ? 1 : 2);
        int64_t blocks = llround((double)left * matrix_bytes(weights) / bytes_left);
        blocks = MAX(MIN(blocks, pairs), howmany(pairs, threads));
        left -= blocks;
        bytes_left -= matrix_bytes(weights);
        deal.blocks[i] = (uint32_t)blocks;
        deal.most_pairs = MAX(deal.most_pairs, howmany(pairs, blocks));
    }
    return deal;
}

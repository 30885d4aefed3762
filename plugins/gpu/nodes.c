#include "gpu/nodes.h"

#include "gpu/blocks.h"
#include "gpu/common.h"

#include <math.h>

op_family family_of(uint32_t op) {
    static const struct {
        uint32_t first, last;
        op_family family;
    } runs[] = {
        {TENON_OP_COPY, TENON_OP_REPEAT, FAMILY_MOVE},
        {TENON_OP_DIAGONAL_MASK, TENON_OP_DIAGONAL_MASK, FAMILY_ELEMENTWISE},
        {TENON_OP_SPARSE_MASK, TENON_OP_SPARSE_MASK, FAMILY_SPARSE_MASK},
        {TENON_OP_ADD, TENON_OP_DIV, FAMILY_ELEMENTWISE},
        {TENON_OP_SCALE, TENON_OP_XIELU, FAMILY_ELEMENTWISE},
        {TENON_OP_SILU, TENON_OP_TRUNC, FAMILY_ELEMENTWISE},
        {TENON_OP_SWIGLU, TENON_OP_CLAMPED_SWIGLU, FAMILY_ELEMENTWISE},
        {TENON_OP_NORM, TENON_OP_L2_NORM, FAMILY_NORM},
        {TENON_OP_SOFTMAX, TENON_OP_LOG_SOFTMAX, FAMILY_SOFTMAX},
        {TENON_OP_ROPE, TENON_OP_ROPE, FAMILY_ROPE},
        {TENON_OP_HADAMARD, TENON_OP_HADAMARD, FAMILY_HADAMARD},
        {TENON_OP_CUMSUM, TENON_OP_CUMSUM, FAMILY_CUMSUM},
        {TENON_OP_SINKHORN, TENON_OP_SINKHORN, FAMILY_SINKHORN},
        {TENON_OP_SUM_ROWS, TENON_OP_MAX_ROWS, FAMILY_NORM},
        {TENON_OP_ARGSORT, TENON_OP_ARGSORT, FAMILY_ARGSORT},
        {TENON_OP_MATMUL, TENON_OP_MATMUL_ID, FAMILY_PRODUCT},
        {TENON_OP_MIX_ROWS, TENON_OP_MIX_ROWS, FAMILY_MIX_ROWS},
        {TENON_OP_ATTENTION, TENON_OP_PAGED_ATTENTION, FAMILY_ATTENTION},
        {TENON_OP_KEY_SCORES, TENON_OP_KEY_SCORES, FAMILY_KEY_SCORES},
        {TENON_OP_IM2COL, TENON_OP_CONV_2D, FAMILY_WINDOW},
        {TENON_OP_MAX_POOL, TENON_OP_MEAN_POOL, FAMILY_WINDOW},
        {TENON_OP_SSM_SCAN, TENON_OP_RWKV_WKV7, FAMILY_RECURRENCE},
    };
    for (size_t i = 0; i < COUNT(runs); i++) {
        if (op >= runs[i].first && op <= runs[i].last) {
            return runs[i].family;
        }
    }
    return FAMILY_NONE;
}

static bool is_same_or_apart(const tenon_operand *a, const tenon_operand *b) {
    return !tenon_overlap(a, b) || is_same(a, b);
}

/* If `next` is the only reader of the node's result, and joins whole rows of an operand to it by
 * `op`: that operand. */
static const tenon_operand *partner_in(const tenon_node *node, const tenon_node *next,
                                       uint32_t op) {
    const tenon_operand *inner = node->output;
    if (next->op != op || !is_private(inner, 1) || inner->type != TENON_TYPE_F32 ||
        !tenon_same_shape(inner, next->output) ||
        (next->inputs[0] != inner && next->inputs[1] != inner)) {
        return NULL;
    }
    const tenon_operand *partner = next->inputs[next->inputs[0] == inner];
    return partner->type == TENON_TYPE_F32 && partner->shape[0] == inner->shape[0] ? partner : NULL;
}

fusion find_fusion(const tenon_node *const *nodes, uint32_t count) {
    const tenon_node *node = nodes[0];
    const tenon_operand *partner = NULL;
    if (count > 1 && node->op >= TENON_OP_NORM && node->op <= TENON_OP_L2_NORM &&
        is_same_or_apart(nodes[1]->output, node->inputs[0])) {
        partner = partner_in(node, nodes[1], TENON_OP_MUL);
    } else if (count > 1 && node->op == TENON_OP_MATMUL &&
               !tenon_overlap(nodes[1]->output, node->inputs[0])) {
        partner = partner_in(node, nodes[1], TENON_OP_ADD);
    }
    return (fusion){nodes[partner != NULL]->output, partner};
}

static bool is_converted(uint32_t type) {
    return tenon_type_is_float(type) || type == TENON_TYPE_F8_E4M3 || type == TENON_TYPE_I32;
}

bool is_encoded(uint32_t type) {
    return type == TENON_TYPE_Q4_0 || type == TENON_TYPE_Q4_1 || type == TENON_TYPE_Q5_0 ||
           type == TENON_TYPE_Q5_1 || type == TENON_TYPE_Q8_0 || type == TENON_TYPE_IQ4_NL;
}

/* Rows of blocks as rows of the widest integers that are aligned. */
static tenon_operand as_integers(const tenon_operand *x) {
    uint32_t bytes = tenon_type(x->type)->block_bytes, width = MIN(bytes & -bytes, 4);
    tenon_operand plain = *x;
    plain.type = width == 4 ? TENON_TYPE_I32 : width == 2 ? TENON_TYPE_I16 : TENON_TYPE_I8;
    plain.shape[0] = tenon_row_bytes(x->type, x->shape[0]) / width;
    plain.strides[0] = width;
    return plain;
}

const char *describe_move(const tenon_node *node, move *m) {
    bool fills = node->op == TENON_OP_FILL, sets = node->op == TENON_OP_SET_ROWS;
    tenon_fill_params fill;
    tenon_read_sized(&fill, sizeof fill, fills ? node->params : NULL);
    *m = (move){.result = *node->output,
                .source = fills ? tenon_dense(TENON_TYPE_F32, 0, 1, 1, 1) : *node->inputs[0],
                .indices = sets || node->op == TENON_OP_GET_ROWS ? node->inputs[1] : NULL,
                .moved = sets ? &m->source : &m->result,
                .skips = node->op == TENON_OP_GET_ROWS && tenon_index_skips(node->params),
                .fill_value = fill.value,
                .fill_step = fill.step};
    if (m->source.type == m->result.type && tenon_type(m->source.type)->block_length > 1) {
        m->source = as_integers(&m->source);
        m->result = as_integers(&m->result);
    }
    uint32_t from = m->source.type, to = m->result.type;
    int64_t length = m->moved->shape[0];
    m->bytes = 1 + (double)(tenon_row_bytes(from, length) + tenon_row_bytes(to, length)) *
                       (double)tenon_rows(m->moved);
    if (from == to || (is_converted(from) && is_converted(to))) {
        m->kind = MOVE_CONVERTS;
    } else if (is_readable(from) && tenon_type_is_float(to)) {
        m->kind = MOVE_DECODES;
    } else if (tenon_type_is_float(from) && is_encoded(to)) {
        m->kind = MOVE_ENCODES;
        m->operations = (to == TENON_TYPE_IQ4_NL ? 1000 : 20) * (double)tenon_elements(m->moved);
    } else {
        return "it has no conversion between these types";
    }
    return NULL;
}

const char *describe_window(const tenon_node *node, windowing *w) {
    enum { FEWEST_TILED_FILTERS = 8 };
    bool convolves = node->op == TENON_OP_CONV_2D;
    *w = (windowing){node->inputs[convolves], .filters = convolves ? node->inputs[0] : NULL};
    tenon_read_sized(&w->params, sizeof w->params, node->params);
    w->params.groups = MAX(w->params.groups, 1);
    w->is_tiled = convolves && node->output->shape[2] / w->params.groups >= FEWEST_TILED_FILTERS;
    double per_tap = node->op == TENON_OP_IM2COL ? 0
                     : convolves                 ? 2 * (double)w->filters->shape[2]
                                                 : 1;
    /* Without tiles, each tap is two loads. */
    w->operations = per_tap * (w->is_tiled ? 1 : 8) * (double)tenon_elements(node->output);
    for (int d = 0; d < 2; d++) {
        w->params.kernel[d] = convolves ? (uint32_t)w->filters->shape[d] : w->params.kernel[d];
        w->operations *= w->params.kernel[d];
        if (w->image->shape[d] + 2 * (int64_t)w->params.padding[d] > INT32_MAX) {
            return "the padded image is 2^31 wide";
        }
    }
    return NULL;
}

void read_elementwise_fields(const tenon_node *node, void *four_fields) {
    struct {
        uint32_t size, fields[4];
    } params;
    tenon_read_sized(&params, sizeof params, node->params);
    memcpy(four_fields, params.fields, sizeof params.fields);
}

bool reads_valid_length(const tenon_node *const *nodes, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const tenon_attention_params *params = nodes[i]->params;
        if (nodes[i]->op == TENON_OP_ATTENTION && params->flags & TENON_ATTENTION_VALID_LENGTH) {
            return true;
        }
    }
    return false;
}

paging paging_of(const tenon_node *attention) {
    const tenon_operand *k = attention->inputs[1], *v = attention->inputs[2];
    if (attention->op != TENON_OP_PAGED_ATTENTION) {
        return (paging){.cells = k->shape[1]};
    }
    const tenon_operand *table = attention->inputs[5];
    int64_t cell_bytes =
        tenon_row_bytes(k->type, k->shape[0]) + tenon_row_bytes(v->type, v->shape[0]);
    return (paging){table, attention->inputs[6], table->shape[0],
                    (double)tenon_elements(table) * (double)k->shape[2] * (double)cell_bytes +
                        2 * (double)tenon_span(attention->output)};
}

cell_list cell_list_of(const tenon_node *sparse_mask) {
    const tenon_operand *members = sparse_mask->inputs[3], *extra = sparse_mask->inputs[4];
    cell_list list = {!members            ? 1
                      : members->shape[1] ? members->shape[0]
                                          : 0,
                      *sparse_mask->inputs[1]};
    /* The limits keep the product from overflowing. An operand beyond them is refused. */
    list.named.shape[0] = MIN(list.named.shape[0], INT32_MAX) * MIN(list.pick_cells, INT32_MAX);
    list.named.shape[0] = MIN(list.named.shape[0] + (extra ? extra->shape[0] : 0), UINT32_MAX);
    return list;
}

const char *describe_recurrence(const state_trip *trip, uint32_t lane_values, recurrence *r) {
    enum { LONGEST_ROW = 256 };
    const tenon_node *node = trip->node;
    bool is_scan = node->op == TENON_OP_SSM_SCAN;
    tenon_recurrence_params params;
    tenon_read_sized(&params, sizeof params, node->params);
    *r = (recurrence){*node->inputs[is_scan ? 0 : node->input_count - 1],
                      .is_transposed = node->op == TENON_OP_RWKV_WKV6,
                      .snapshots = params.snapshots, .lanes = 1};
    for (uint32_t i = 0; i + 1 < node->input_count; i++) {
        r->inputs[i] = node->inputs[i + is_scan];
    }
    if (r->is_transposed) {
        r->states.strides[0] = node->inputs[5]->strides[1];
        r->states.strides[1] = node->inputs[5]->strides[0];
    }
    const int64_t *shape = r->states.shape;
    if (shape[0] > LONGEST_ROW) {
        return "a row of the state has more than 256 values";
    }
    while ((int64_t)r->lanes * lane_values < shape[0]) {
        r->lanes *= 2;
    }
    bool is_rwkv = node->op == TENON_OP_RWKV_WKV6 || node->op == TENON_OP_RWKV_WKV7;
    r->sequences = is_scan ? r->inputs[0]->shape[3] : shape[3];
    r->tokens = r->inputs[0]->shape[2] / (is_rwkv ? MAX(r->sequences, 1) : 1);
    r->rows = shape[1] * shape[2] * r->sequences;
    r->operations = 16 * (double)r->rows * (double)shape[0] * (double)r->tokens;
    if (trip->gather) {
        const tenon_operand *cache = trip->gather->inputs[0];
        r->states.memory = cache->memory;
        r->states.offset = cache->offset;
        r->states.shape[3] = cache->shape[1];
        r->states.strides[3] = cache->strides[1];
        r->inputs[5] = trip->gather->inputs[1];
    }
    return NULL;
}

/* The pair that makes this many turns over the original context. */
static double yarn_pair(const tenon_rope_params *params, double span, double turns) {
    return span * log(params->yarn_context / (2 * M_PI * turns)) / (2 * log((double)params->base));
}

rope_terms rope_terms_of(const tenon_node *node) {
    tenon_rope_params params;
    tenon_read_sized(&params, sizeof params, node->params);
    double span = params.dimensions / (params.flags & TENON_ROPE_AXIAL ? 2.0 : 1.0);
    double low = 0, high = 1;
    if (params.yarn_mix != 0) {
        bool is_exact = params.flags & TENON_ROPE_YARN_EXACT;
        low = yarn_pair(&params, span, params.yarn_beta_fast);
        high = yarn_pair(&params, span, params.yarn_beta_slow);
        low = fmax(0, is_exact ? low : floor(low));
        high = fmin(span - 1, is_exact ? high : ceil(high));
    }
    return (rope_terms){params, (float)(-2 * log2((double)params.base) / fmax(span, 1)), (float)low,
                        (float)fmax(high - low, 0.001)};
}

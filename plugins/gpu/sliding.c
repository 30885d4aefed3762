#include "gpu/sliding.h"

#include "gpu/nodes.h"

enum { GATHER, COPY_EARLIER, COPY_NEW, COPY_BACK, CONVOLVE };

/* `length` values of each channel, where `x` starts. */
static tenon_operand by_channel(const tenon_operand *x, int64_t length, int64_t channels) {
    tenon_operand view = tenon_dense(x->type, length, channels, 1, 1);
    view.memory = x->memory;
    view.offset = x->offset;
    return view;
}

/* Whether `x` is values `first` and on of each channel of the window, which it has along `axis`. */
static bool is_in_window(const tenon_operand *x, const tenon_operand *window, int64_t first,
                         int64_t length, int axis) {
    return x->type == window->type && x->memory == window->memory &&
           x->offset == window->offset + (uint64_t)(first * window->strides[0]) &&
           x->shape[0] == length && (length == 1 || x->strides[0] == window->strides[0]) &&
           x->shape[axis] == window->shape[1] && tenon_rows(x) == window->shape[1] &&
           x->strides[axis] == window->strides[1];
}

static bool is_depthwise(const tenon_node *node, const tenon_operand *window) {
    windowing w;
    return node->op == TENON_OP_CONV_2D && !describe_window(node, &w) &&
           is_in_window(w.image, window, 0, window->shape[0], 2) &&
           w.params.groups == window->shape[1] && w.filters->shape[0] == window->shape[0] &&
           tenon_rows(w.filters) == window->shape[1] && w.params.dilation[0] == 1 &&
           w.params.padding[0] == 0 && w.params.padding[1] == 0 && tenon_is_dense(node->output);
}

static bool take_copy(sliding_step *it, const tenon_node *const *nodes, uint32_t n) {
    const tenon_operand *from = nodes[n]->inputs[0], *to = nodes[n]->output;
    tenon_operand *window = &it->operands[SLID_WINDOW];
    if (from->type != TENON_TYPE_F32 || to->type != TENON_TYPE_F32) {
        return false;
    }
    if (n == COPY_EARLIER) {
        *window = by_channel(to, to->shape[0] + 1, to->shape[1]);
        return consumes(from, nodes[GATHER]->output) && tenon_elements(to) > 0 &&
               is_in_window(to, window, 0, to->shape[0], 1);
    }
    int64_t earlier = window->shape[0] - 1;
    if (n == COPY_NEW) {
        it->operands[SLID_INPUT] = *from;
        return is_in_window(to, window, earlier, 1, 1);
    }
    it->operands[SLID_KEPT] = *to;
    return is_in_window(from, window, 1, earlier, 1) && tenon_is_dense(to) &&
           can_replace_state(nodes[GATHER], to);
}

static bool take(sliding_step *it, const tenon_node *const *nodes, uint32_t n) {
    const tenon_node *node = nodes[n];
    const tenon_operand *window = &it->operands[SLID_WINDOW];
    if (n < CONVOLVE) {
        return n == GATHER ? is_gather(node) : node->op == TENON_OP_COPY && take_copy(it, nodes, n);
    }
    if (n == CONVOLVE) {
        if (!is_depthwise(node, window)) {
            return false;
        }
        tenon_operand *filters = &it->operands[SLID_FILTERS];
        *filters = by_channel(node->inputs[0], window->shape[0], window->shape[1]);
        filters->strides[0] = node->inputs[0]->strides[0];
        filters->strides[1] = node->inputs[0]->strides[3];
        return true;
    }
    bool is_bias = node->op == TENON_OP_ADD && n == CONVOLVE + 1 &&
                   tenon_is_dense(node->inputs[1]) &&
                   tenon_same_shape(node->inputs[1], node->output);
    if (!(is_bias || node->op == TENON_OP_SILU) ||
        !consumes(node->inputs[0], nodes[n - 1]->output) || !tenon_is_dense(node->output)) {
        return false;
    }
    if (is_bias) {
        it->operands[SLID_BIAS] = by_channel(node->inputs[1], 1, window->shape[1]);
    }
    it->has_silu = !is_bias;
    return true;
}

static bool has_hazard(const tenon_operand *operands) {
    bool is_met = false;
    for (int writer = 0; writer < SLID_CACHE; writer++) {
        for (int other = writer + 1; other < SLID_OPERANDS; other++) {
            is_met |= operands[other].shape[0] && !(writer == SLID_KEPT && other == SLID_CACHE) &&
                      meets(&operands[writer], &operands[other]);
        }
    }
    return is_met;
}

sliding_step find_sliding_step(const tenon_node *const *nodes, uint32_t count) {
    sliding_step it = {0}, longest = {0};
    uint32_t n = 0;
    for (; n < count && !it.has_silu && take(&it, nodes, n); n++) {
        if (n >= CONVOLVE) {
            it.operands[SLID_RESULT] =
                by_channel(nodes[n]->output, 1, it.operands[SLID_WINDOW].shape[1]);
            it.operands[SLID_CACHE] = *nodes[GATHER]->inputs[0];
            it.operands[SLID_CELL] = *nodes[GATHER]->inputs[1];
            it.run = (node_run){n + 1, .inner = 1u << GATHER | ((1u << n) - (1u << CONVOLVE))};
            longest = has_hazard(it.operands) ? longest : it;
        }
    }
    longest.run.fitting = n;
    longest.run.is_full = it.has_silu;
    return longest;
}

uint32_t list_sliding_operands(const sliding_step *it,
                               const tenon_operand *operands[MOST_OPERANDS]) {
    for (int i = 0; i < SLID_OPERANDS; i++) {
        operands[i] = it->operands[i].shape[0] ? &it->operands[i] : NULL;
    }
    return (1u << SLID_CACHE) - 1;
}

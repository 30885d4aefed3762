#include "gpu/mixtures.h"

static bool is_weighting(const tenon_node *node) {
    if (node->op != TENON_OP_MUL) {
        return false;
    }
    const tenon_operand *product = node->output, *weights = node->inputs[1];
    return product->type == TENON_TYPE_F32 && product->shape[1] > 1 && product->shape[3] == 1 &&
           tenon_elements(product) > 0 && is_private(product, (uint32_t)product->shape[1]) &&
           weights->shape[0] == 1 && tenon_elements(weights) == tenon_rows(product);
}

/* From [n, t] to [n, 1, t]. */
static tenon_operand as_one_row_each(const tenon_operand *x) {
    tenon_operand view = *x;
    view.shape[1] = 1;
    view.shape[2] = x->shape[1];
    view.strides[2] = x->strides[1];
    return view;
}

/* Whether `x` is product[:, number, :]. */
static bool is_term(const tenon_operand *x, const tenon_operand *product, uint32_t number) {
    return x->type == product->type && x->memory == product->memory &&
           x->offset == product->offset + number * (uint64_t)product->strides[1] &&
           x->shape[0] == product->shape[0] && x->strides[0] == product->strides[0] &&
           x->shape[1] == product->shape[2] && tenon_rows(x) == x->shape[1] &&
           (x->shape[1] == 1 || x->strides[1] == product->strides[2]);
}

static bool is_running_sum(const tenon_operand *x, const tenon_node *earlier) {
    return consumes(x, earlier->output) && tenon_same_shape(x, earlier->output);
}

/* The mixture that ends with nodes[last], if its result is apart from what it reads. */
static void end_at(mixture *mix, const tenon_node *const *nodes, uint32_t last,
                   const tenon_operand *base) {
    const tenon_operand *result = nodes[last]->output;
    if (!meets(result, mix->x) && !meets(result, &mix->weights) &&
        (!meets(result, base) || is_same(result, base))) {
        mix->run.taken = last + 1;
        mix->run.inner = (UINT64_C(1) << last) - 1;
        mix->result = as_one_row_each(result);
        mix->has_base = base;
        mix->base = as_one_row_each(base ? base : result);
    }
}

mixture find_mixture(const tenon_node *const *nodes, uint32_t count) {
    if (!is_weighting(nodes[0])) {
        return (mixture){0};
    }
    const tenon_operand *product = nodes[0]->output;
    mixture mix = {{.fitting = 1}, nodes[0]->inputs[0], .weights = *nodes[0]->inputs[1]};
    mix.weights.shape[0] = product->shape[1];
    mix.weights.strides[0] = mix.weights.strides[1];
    mix.weights.shape[1] = 1;
    uint32_t n = 1;
    for (; n < product->shape[1]; mix.run.fitting = ++n) {
        if (n == count || nodes[n]->op != TENON_OP_ADD ||
            !is_term(nodes[n]->inputs[1], product, n) ||
            !(n == 1 ? is_term(nodes[n]->inputs[0], product, 0)
                     : is_running_sum(nodes[n]->inputs[0], nodes[n - 1]))) {
            return mix;
        }
    }
    end_at(&mix, nodes, n - 1, NULL);
    if (n < count && nodes[n]->op == TENON_OP_ADD) {
        bool is_first = is_running_sum(nodes[n]->inputs[0], nodes[n - 1]);
        const tenon_operand *base = nodes[n]->inputs[is_first];
        if (is_running_sum(nodes[n]->inputs[!is_first], nodes[n - 1]) &&
            tenon_same_shape(base, nodes[n - 1]->output)) {
            end_at(&mix, nodes, n, base);
            mix.run.fitting++;
            mix.run.is_full = true;
        }
    }
    return mix;
}

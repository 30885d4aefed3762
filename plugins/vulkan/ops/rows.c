/* The ops that work on whole rows. */
#include "ops.h"

#include <math.h>

void add_norm(program *p, const tenon_node *node, const tenon_operand *result,
              const tenon_operand *weight) {
    const tenon_norm_params *params = node->params;
    const tenon_operand *x = node->inputs[0];
    program_add(p, &(work){{SHADER_NORMS, {threads_for_row(p, x->shape[0]), node->op}},
                           tenon_rows(x),
                           {result, x, weight},
                           .scalars = {{.real = params ? params->epsilon : 0}}});
}

void add_softmax(program *p, const tenon_node *node) {
    const tenon_operand *x = node->inputs[0];
    bool takes_logarithm = node->op == TENON_OP_LOG_SOFTMAX;
    work rows = {{SHADER_SOFTMAX, {threads_for_row(p, x->shape[0]), takes_logarithm}},
                 tenon_rows(x),
                 {node->output, x},
                 .scalars = {{.real = 1}}};
    if (!takes_logarithm) {
        const tenon_softmax_params *params = node->params;
        rows.operands[2] = node->inputs[1];
        rows.operands[3] = node->inputs[2];
        rows.scalars[0].real = params->scale;
        rows.scalars[1].real = params->max_bias;
    }
    program_add(p, &rows);
}

/* The pair that makes this many turns over the original context. */
static double yarn_pair(const tenon_rope_params *params, double turns) {
    return params->dimensions * log(params->yarn_context / (2 * M_PI * turns)) /
           (2 * log((double)params->base));
}

void add_rope(program *p, const tenon_node *node) {
    const tenon_rope_params *params = node->params;
    double low = 0, high = 1;
    if (params->yarn_mix != 0) {
        low = fmax(0, floor(yarn_pair(params, params->yarn_beta_fast)));
        high = fmin(params->dimensions - 1.0, ceil(yarn_pair(params, params->yarn_beta_slow)));
    }
    program_add(p, &(work){{SHADER_ROPE, {THREADS}},
                           workgroups_over(p, node->output, 2),
                           {node->output, node->inputs[0], node->inputs[1], node->inputs[2]},
                           .scalars = {{params->dimensions / 2},
                                       {params->pairing == TENON_ROPE_HALVES},
                                       {.real = (float)(-2 * log2((double)params->base) /
                                                        MAX(params->dimensions, 1))},
                                       {.real = params->frequency_scale},
                                       {.real = params->magnitude},
                                       {.real = params->yarn_mix},
                                       {.real = (float)low},
                                       {.real = (float)fmax(high - low, 0.001)}}});
}

void add_hadamard(program *p, const tenon_node *node) {
    const tenon_operand *x = node->inputs[0];
    int64_t n = x->shape[0];
    if (n > SHARED_BYTES / (int64_t)sizeof(float)) {
        p->refusal = "a row is larger than shared memory";
        return;
    }
    program_add(p, &(work){{SHADER_HADAMARD, {threads_for_row(p, n), MAX(n, 128)}},
                           tenon_rows(x),
                           {node->output, x},
                           .scalars = {{.real = (float)(1 / sqrt((double)n))}}});
}

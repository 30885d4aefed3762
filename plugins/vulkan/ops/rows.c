/* The ops that work on whole rows. */
#include "ops.h"

#include <math.h>

void add_norm(program *p, const tenon_node *node, fusion fused) {
    const tenon_norm_params *params = node->params;
    const tenon_operand *x = node->inputs[0];
    program_add(p, &(work){{SHADER_NORMS, {threads_for_row(p, x->shape[0]), node->op}},
                           tenon_rows(x),
                           {fused.result, x, fused.partner},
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

void describe_rope(const tenon_node *node, scalar *first) {
    rope_terms terms = rope_terms_of(node);
    const tenon_rope_params *params = &terms.params;
    const scalar all[] = {{params->dimensions / 2},
                          {params->pairing == TENON_ROPE_HALVES},
                          {.real = terms.exponent_step},
                          {.real = params->frequency_scale},
                          {.real = params->magnitude},
                          {.real = params->yarn_mix},
                          {.real = terms.yarn_low},
                          {.real = terms.yarn_span},
                          {params->sections[0]},
                          {params->sections[1]},
                          {params->sections[2]},
                          {params->sections[3]},
                          {params->flags},
                          {params->offset}};
    memcpy(first, all, sizeof all);
}

void add_rope(program *p, const tenon_node *node) {
    work each = {{SHADER_ROPE, {THREADS}},
                 workgroups_over(p, node->output, 2),
                 .operands = {node->output, node->inputs[0], node->inputs[1], node->inputs[2]}};
    describe_rope(node, each.scalars);
    program_add(p, &each);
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

void add_cumsum(program *p, const tenon_node *node) {
    const tenon_operand *x = node->inputs[0];
    program_add(p, &(work){{SHADER_CUMSUM, {threads_for_row(p, x->shape[0] / 4)}},
                           tenon_rows(x),
                           .operands = {node->output, x}});
}

void add_sinkhorn(program *p, const tenon_node *node) {
    const tenon_sinkhorn_params *params = node->params;
    const tenon_operand *x = node->inputs[0];
    int64_t n = MAX(x->shape[0], 1);
    if (n > LARGEST_SINKHORN) {
        p->refusal = "a matrix is larger than 32 by 32";
        return;
    }
    program_add(p, &(work){{SHADER_SINKHORN, {THREADS, (uint32_t)n}},
                           howmany(tenon_rows(x), THREADS / n * n),
                           {node->output, x},
                           {{params->rounds}, {.real = params->epsilon}},
                           .operations = 16 * (double)tenon_elements(x) * params->rounds});
}

void add_mix_rows(program *p, const tenon_node *node) {
    const tenon_operand *result = node->output, *x = node->inputs[0];
    program_add(p, &(work){{SHADER_MIX_ROWS, {THREADS, format_constant(x)}},
                           workgroups_over(p, result, 4),
                           {result, x, node->inputs[1], node->inputs[2]},
                           .operations = 8 * (double)tenon_elements(result) * (double)x->shape[1]});
}

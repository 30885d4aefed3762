/* The ops that work on whole rows. */
#include "ops.h"

#include <math.h>

void add_norm(program *p, const tenon_node *node, fusion fused) {
    const kernel_set *kernels = &p->device->kernels;
    const tenon_norm_params *params = node->params;
    const tenon_operand *x = node->inputs[0];
    program_add(
        p, &(work){over_rows(params ? kernels->normalize : kernels->reduce_rows, x, 4),
                   {fused.result, x, fused.partner},
                   .parameters.norm = {.op = node->op, .epsilon = params ? params->epsilon : 0}});
}

void add_softmax(program *p, const tenon_node *node) {
    const tenon_operand *x = node->inputs[0];
    work rows = {over_rows(p->device->kernels.softmax, x, 4),
                 {node->output, x},
                 .parameters.softmax = {.takes_logarithm = true, .scale = 1}};
    if (node->op == TENON_OP_SOFTMAX) {
        const tenon_softmax_params *params = node->params;
        rows.operands[2] = node->inputs[1];
        rows.operands[3] = node->inputs[2];
        rows.parameters.softmax =
            (softmax_parameters){.scale = params->scale, .max_bias = params->max_bias};
    }
    program_add(p, &rows);
}

rotation rotation_of(const tenon_node *rope) {
    rope_terms terms = rope_terms_of(rope);
    const tenon_rope_params *params = &terms.params;
    const uint32_t *sections = params->sections;
    return (rotation){.pairs = params->dimensions / 2,
                      .pairs_halves = params->pairing == TENON_ROPE_HALVES,
                      .flags = params->flags,
                      .offset = params->offset,
                      .sections = {sections[0], sections[1], sections[2], sections[3]},
                      .exponent_step = terms.exponent_step,
                      .frequency_scale = params->frequency_scale,
                      .magnitude = params->magnitude,
                      .yarn_mix = params->yarn_mix,
                      .yarn_low = terms.yarn_low,
                      .yarn_span = terms.yarn_span};
}

void add_rope(program *p, const tenon_node *node) {
    tenon_operand threads = *node->output;
    threads.shape[1] = howmany(threads.shape[1], ROPE_HEADS);
    program_add(p, &(work){over_values(p, p->device->kernels.rope, &threads, 2, 1),
                           {node->output, node->inputs[0], node->inputs[1], node->inputs[2]},
                           .parameters.rope.rope = rotation_of(node)});
}

void add_hadamard(program *p, const tenon_node *node) {
    const kernel_set *kernels = &p->device->kernels;
    const tenon_operand *x = node->inputs[0];
    int64_t n = x->shape[0];
    launch_shape launch = over_rows(kernels->hadamard_in_shared, x, 2);
    launch.shared_bytes = (uint32_t)MIN(n * sizeof(float), UINT32_MAX);
    program_add(p, &(work){n >= 64 && n <= 512
                               ? over_values(p, kernels->hadamard_in_registers, x, n, WARP)
                               : launch,
                           {node->output, x},
                           .parameters.hadamard.scale = (float)(1 / sqrt((double)n))});
}

void add_cumsum(program *p, const tenon_node *node) {
    const tenon_operand *x = node->inputs[0];
    program_add(p,
                &(work){over_rows(p->device->kernels.cumsum, x, 4), .operands = {node->output, x}});
}

void add_sinkhorn(program *p, const tenon_node *node) {
    const tenon_sinkhorn_params *params = node->params;
    const tenon_operand *x = node->inputs[0];
    int64_t n = MAX(x->shape[0], 1);
    if (n > LARGEST_SINKHORN) {
        p->refusal = "a matrix is larger than 32 by 32";
        return;
    }
    program_add(
        p, &(work){{p->device->kernels.sinkhorn, howmany(tenon_rows(x), SINKHORN_THREADS / n * n),
                    SINKHORN_THREADS, SINKHORN_THREADS * (n | 1) * sizeof(float)},
                   {node->output, x},
                   .parameters.sinkhorn = {.rounds = params->rounds, .epsilon = params->epsilon},
                   .operations = 16 * (double)tenon_elements(x) * params->rounds});
}

void add_mix_rows(program *p, const tenon_node *node) {
    const tenon_operand *result = node->output, *x = node->inputs[0];
    program_add(p, &(work){over_values(p, p->device->kernels.mix_rows, result, 4, 1),
                           {result, x, node->inputs[1], node->inputs[2]},
                           .operations = 8 * (double)tenon_elements(result) * (double)x->shape[1]});
}

#include "ops.h"

enum { LONGEST_KEY = 1024, LONGEST_VALUE = 512, MOST_PARTS = 32, MATRIX_KEYS = 32 };

/* As many as leave the queries in shared memory and the sums in registers. */
static uint32_t choose_row_quads(int64_t rows, int64_t key_groups, int64_t value_groups) {
    uint32_t quads = rows <= 4 ? 1 : rows <= 8 ? 2 : 4;
    while (quads > 1 && (quads * key_groups > 32 || quads * value_groups > 16)) {
        quads /= 2;
    }
    return quads;
}

/* f16 lacks the range of bf16 and f32. */
static bool fits_f16(const tenon_operand *cache) {
    return cache->type != TENON_TYPE_F32 && cache->type != TENON_TYPE_BF16;
}

/* As shaders/attention_matrix.comp lays out its shared memory, and shares a row among threads. */
static bool suits_matrices(const device_abilities *can, uint32_t key_groups,
                           uint32_t value_groups) {
    uint32_t rows = MATRIX_SUBGROUPS * can->matrix.m, key_line = 4 * key_groups + 1;
    uint32_t quads =
        MAX(MATRIX_KEYS * (key_line + 4 * value_groups + 1), rows * key_line) + 14 * rows;
    return can->matrix.m && can->subgroup_size <= 4 * can->matrix.m && value_groups > 0 &&
           MAX(key_groups, value_groups) <= 8 &&
           16 * quads + 4 * rows + 16 <= can->properties.limits.maxComputeSharedMemorySize;
}

void add_attention(program *p, const tenon_node *node) {
    const tenon_attention_params *params = node->params;
    const tenon_operand *result = node->output, *q = node->inputs[0], *k = node->inputs[1],
                        *v = node->inputs[2];
    const tenon_operand *mask = node->inputs[3], *sinks = node->inputs[4];
    if (!is_readable(k->type) || !is_readable(v->type)) {
        p->refusal = "it cannot read a cache of this type";
        return;
    }
    if (k->shape[0] == 0) {
        p->refusal = "the head size is 0";
        return;
    }
    if (k->shape[0] > LONGEST_KEY || v->shape[0] > LONGEST_VALUE) {
        p->refusal = "a head is larger than shared memory";
        return;
    }
    uint32_t key_groups = howmany(k->shape[0], 32), value_groups = howmany(v->shape[0], 32);
    int64_t rows = q->shape[2] / k->shape[2] * q->shape[1];
    const device_abilities *can = &p->device->can;
    bool on_matrices = rows >= can->tuned.attention_rows && fits_f16(k) && fits_f16(v) &&
                       suits_matrices(can, key_groups, value_groups);
    uint32_t tile_rows = on_matrices ? MATRIX_SUBGROUPS * can->matrix.m
                                     : 4 * choose_row_quads(rows, key_groups, value_groups);
    int64_t tiles = howmany(rows, (int64_t)tile_rows) * k->shape[2] * q->shape[3];
    paging pages = paging_of(node);
    int64_t wanted = (int64_t)can->cores * can->tuned.attention_workgroups;
    int64_t parts =
        MAX(MIN(MIN(wanted / tiles, howmany(pages.cells, on_matrices ? MATRIX_KEYS : THREADS)),
                MOST_PARTS),
            1);
    tenon_operand target = *result;
    if (parts > 1) {
        target = program_workspace_at(
            p, 0, tenon_dense(TENON_TYPE_F32, v->shape[0] + 2, parts, tenon_rows(result), 1));
    }
    program_add(
        p, &(work){{on_matrices ? SHADER_ATTENTION_MATRIX : SHADER_ATTENTION,
                    {on_matrices ? MATRIX_SUBGROUPS * can->subgroup_size : THREADS,
                     format_constant(k), format_constant(v), key_groups, value_groups, tile_rows,
                     pages.table != NULL, can->matrix.m, can->matrix.n, can->matrix.k}},
                   tiles * parts,
                   {&target, q, k, v, mask, sinks, pages.table, pages.lengths},
                   {{(uint32_t)parts},
                    {(params->flags & TENON_ATTENTION_CAUSAL) != 0},
                    {(params->flags & TENON_ATTENTION_VALID_LENGTH) != 0},
                    {params->window},
                    {.real = params->scale},
                    {.real = params->max_bias},
                    {.real = params->softcap}},
                   .operations = 2.0 * (double)tenon_rows(q) * (double)pages.cells *
                                 (double)(k->shape[0] + v->shape[0]) / (on_matrices ? 4 : 1),
                   .bytes = pages.bytes});
    if (parts > 1) {
        program_add(p, &(work){{SHADER_ATTENTION_MERGE, {THREADS}},
                               workgroups_over(p, result, 1),
                               .operands = {result, &target, sinks}});
    }
}

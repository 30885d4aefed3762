#include "ops.h"

void add_move(program *p, const tenon_node *node) {
    static const uint32_t shaders[] = {[MOVE_CONVERTS] = SHADER_CONVERT,
                                       [MOVE_DECODES] = SHADER_DECODE,
                                       [MOVE_ENCODES] = SHADER_ENCODE};
    move m;
    const char *refusal = describe_move(node, &m);
    if (refusal) {
        p->refusal = refusal;
        return;
    }
    uint32_t format = m.kind == MOVE_DECODES   ? format_constant(&m.source)
                      : m.kind == MOVE_ENCODES ? m.result.type
                                               : 0;
    program_add(p, &(work){{shaders[m.kind], {THREADS, format}},
                           workgroups_over(p, m.moved, m.kind == MOVE_CONVERTS ? 1 : 32),
                           {&m.result, &m.source, m.indices},
                           {{node->op}, {.real = m.fill_value}, {.real = m.fill_step}, {m.skips}},
                           .operations = m.operations,
                           .bytes = m.bytes});
}

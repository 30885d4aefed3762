#include "ops.h"

/* The scalars of shaders/chain.comp, after RoPE's. */
enum { LINK_COUNT = 14, WIDTH, LENGTHS, INPUT_SLOTS = LENGTHS + CHAIN_SLOTS };

void add_chain(program *p, const chain *it) {
    const chain_code *code = &it->code;
    uint32_t links[CHAIN_LINKS][4];
    work each = {{SHADER_CHAIN, {THREADS}},
                 (uint64_t)it->rows,
                 .scalars = {[LINK_COUNT] = {code->link_count}, [WIDTH] = {code->width}},
                 .words = links[0],
                 .word_count = sizeof links / sizeof **links};
    each.written = list_chain_operands(it, each.operands);
    if (it->rope) {
        describe_rope(it->rope, each.scalars);
    }
    memcpy(each.scalars + LENGTHS, code->lengths, sizeof code->lengths);
    for (uint32_t i = 0; i < it->input_count; i++) {
        each.scalars[INPUT_SLOTS].whole |= code->input_slots[i] << 4 * i;
    }
    for (uint32_t i = 0; i < CHAIN_LINKS; i++) {
        chain_link link = code->links[i];
        links[i][0] = link.op | link.result << 8 | link.a << 16 | link.b << 24;
        links[i][1] = link.output;
        memcpy(&links[i][2], link.fields, sizeof link.fields);
    }
    program_add(p, &each);
}

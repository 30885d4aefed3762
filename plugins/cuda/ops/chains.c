#include "ops.h"

void add_chain(program *p, const chain *it) {
    uint32_t width = it->code.width;
    work each = {{p->device->kernels.chain, (uint64_t)it->rows, roundup(width, WARP),
                  REDUCTION_BYTES + sizeof(float) * width * it->slot_count},
                 .parameters.chain = {.code = it->code,
                                      .rope = it->rope ? rotation_of(it->rope) : (rotation){0}}};
    each.written = list_chain_operands(it, each.operands);
    program_add(p, &each);
}

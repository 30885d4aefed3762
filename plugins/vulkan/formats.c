#include "formats.h"

#include "program.h"

enum { WIDE = 1 << 28, PACKED = 1 << 29 };

bool is_wide(const tenon_operand *x) {
    return is_wide_at(x, start_of(x));
}

uint32_t format_constant(const tenon_operand *x) {
    uint32_t order = (is_wide(x) ? WIDE : 0) | (x->flags & TENON_OPERAND_PACKED ? PACKED : 0);
    if (!is_quantized(x->type)) {
        return x->type | order;
    }
    const tenon_type_info *info = tenon_type(x->type);
    struct block_parts own = block_parts[x->type];
    return x->type | own.head << 6 | own.body / 16 << 10 | info->block_bytes << 15 |
           info->block_length / 32 << 24 | order | own.traits << 30;
}

#include "gpu/blocks.h"

#include "formats/blocks.h"
#include "gpu/common.h"

const struct block_parts block_parts[TENON_TYPE_LIMIT] = {
#define PARTS(name, NAME, first, quads, traits)                                                    \
    [TENON_TYPE_##NAME] = {AT(name, first), 16 * (quads), traits},
#include "formats/block_parts.inc"
};

bool is_quantized(uint32_t type) {
    return type < TENON_TYPE_LIMIT && block_parts[type].body;
}

bool is_readable(uint32_t type) {
    return tenon_type_is_float(type) || type == TENON_TYPE_F8_E4M3 || is_quantized(type);
}

static bool is_all_body(uint32_t type) {
    return block_parts[type].body == tenon_type(type)->block_bytes;
}

bool is_wide_at(const tenon_operand *x, uint64_t address) {
    if (is_quantized(x->type) && !is_all_body(x->type)) {
        return x->flags & TENON_OPERAND_PACKED;
    }
    uint64_t bits = address | (uint64_t)tenon_row_bytes(x->type, x->shape[0]);
    for (int d = 1; d < TENON_RANK; d++) {
        bits |= x->shape[d] > 1 ? (uint64_t)x->strides[d] : 0;
    }
    return bits % 16 == 0 && tenon_has_dense_rows(x);
}

uint32_t packing_unit_rows(const tenon_operand *x) {
    uint32_t bits = (uint32_t)tenon_row_bytes(x->type, x->shape[0]) | 16;
    return 16 / (bits & -bits);
}

static uint32_t use(void *device, const tenon_node *node, uint32_t input) {
    (void)device;
    const tenon_operand *x = node->inputs[input];
    if (input != 0 || !is_quantized(x->type) || is_all_body(x->type) ||
        x->shape[1] % packing_unit_rows(x)) {
        return TENON_PACKING_UNREADABLE;
    }
    if (node->op == TENON_OP_MATMUL || node->op == TENON_OP_MATMUL_ID) {
        return TENON_PACKING_WANTED;
    }
    return node->op == TENON_OP_GET_ROWS && node->output->type != x->type
               ? TENON_PACKING_READABLE
               : TENON_PACKING_UNREADABLE;
}

static uint32_t unit_rows(void *device, const tenon_operand *weight) {
    (void)device;
    return packing_unit_rows(weight);
}

/* A packed unit is all its blocks' bodies, and then each block's head and tail. */
static void rearrange(const tenon_operand *weight, char *to, const char *from, bool packs) {
    const tenon_type_info *info = tenon_type(weight->type);
    size_t blocks = packing_unit_rows(weight) * weight->shape[0] / info->block_length;
    size_t head = block_parts[weight->type].head, body = block_parts[weight->type].body,
           rest = info->block_bytes - body;
    for (size_t i = 0; i < blocks; i++) {
        size_t start = i * info->block_bytes, rest_start = blocks * body + i * rest;
        const struct {
            size_t plain, packed, bytes;
        } moves[] = {{start, rest_start, head},
                     {start + head, i * body, body},
                     {start + head + body, rest_start + head, rest - head}};
        for (size_t m = 0; m < COUNT(moves); m++) {
            memcpy(to + (packs ? moves[m].packed : moves[m].plain),
                   from + (packs ? moves[m].plain : moves[m].packed), moves[m].bytes);
        }
    }
}

static void pack(void *device, const tenon_operand *weight, void *to, const void *from) {
    (void)device;
    rearrange(weight, to, from, true);
}

static void unpack(void *device, const tenon_operand *weight, void *to, const void *from) {
    (void)device;
    rearrange(weight, to, from, false);
}

const tenon_packing_table gpu_packing_table = {sizeof gpu_packing_table, use, unit_rows, pack,
                                               .unpack = unpack};

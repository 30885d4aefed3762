#include "formats.h"

#include "program.h"

enum { WIDE = 1 << 28, PACKED = 1 << 29 };
enum { BY_16 = 1, OFFSETS = 2 }; /* a scale for each 16 values, not 32; a minimum beside it */

/* A block is a head, a body and a tail; the decoders count their offsets from these parts. */
static const struct block_parts {
    uint16_t head, body;
    uint32_t traits;
} parts[TENON_TYPE_LIMIT] = {
    [TENON_TYPE_Q4_0] = {2, 16, 0},
    [TENON_TYPE_Q4_1] = {4, 16, OFFSETS},
    [TENON_TYPE_Q5_0] = {6, 16, 0},
    [TENON_TYPE_Q5_1] = {8, 16, OFFSETS},
    [TENON_TYPE_Q8_0] = {2, 32, 0},
    [TENON_TYPE_Q8_1] = {4, 32, 0},
    [TENON_TYPE_Q2_K] = {0, 80, BY_16 | OFFSETS},
    [TENON_TYPE_Q3_K] = {0, 96, BY_16},
    [TENON_TYPE_Q4_K] = {0, 144, OFFSETS},
    [TENON_TYPE_Q5_K] = {0, 176, OFFSETS},
    [TENON_TYPE_Q6_K] = {0, 208, BY_16},
    [TENON_TYPE_Q8_K] = {4, 256, 0},
    [TENON_TYPE_IQ1_S] = {2, 48, 0},
    [TENON_TYPE_IQ1_M] = {0, 48, BY_16},
    [TENON_TYPE_IQ2_XXS] = {2, 64, 0},
    [TENON_TYPE_IQ2_XS] = {2, 64, BY_16},
    [TENON_TYPE_IQ2_S] = {2, 80, BY_16},
    [TENON_TYPE_IQ3_XXS] = {2, 96, 0},
    [TENON_TYPE_IQ3_S] = {2, 64, 0},
    [TENON_TYPE_IQ4_NL] = {2, 16, 0},
    [TENON_TYPE_IQ4_XS] = {8, 128, 0},
    [TENON_TYPE_TQ1_0] = {0, 48, 0},
    [TENON_TYPE_TQ2_0] = {0, 64, 0},
    [TENON_TYPE_MXFP4] = {1, 16, 0},
    [TENON_TYPE_NVFP4] = {4, 32, BY_16},
};

static bool is_quantized(uint32_t type) {
    return type < TENON_TYPE_LIMIT && parts[type].body;
}

static bool is_all_body(uint32_t type) {
    return parts[type].body == tenon_type(type)->block_bytes;
}

bool is_readable(uint32_t type) {
    return tenon_type_is_float(type) || is_quantized(type);
}

bool has_aligned_rows(const tenon_operand *x) {
    uint64_t bits = address_of(x) | (uint64_t)tenon_row_bytes(x->type, x->shape[0]);
    for (int d = 1; d < TENON_RANK; d++) {
        bits |= x->shape[d] > 1 ? (uint64_t)x->strides[d] : 0;
    }
    return bits % 16 == 0 && tenon_has_dense_rows(x);
}

uint32_t format_constant(const tenon_operand *x) {
    if (!is_quantized(x->type)) {
        return x->type | (has_aligned_rows(x) ? WIDE : 0);
    }
    const tenon_type_info *info = tenon_type(x->type);
    struct block_parts own = parts[x->type];
    uint32_t order = x->flags & TENON_OPERAND_PACKED               ? PACKED | WIDE
                     : is_all_body(x->type) && has_aligned_rows(x) ? WIDE
                                                                   : 0;
    return x->type | own.head << 6 | own.body / 16 << 10 | info->block_bytes << 15 |
           info->block_length / 32 << 24 | order | own.traits << 30;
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
    size_t head = parts[weight->type].head, body = parts[weight->type].body,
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

const tenon_packing_table vulkan_packing_table = {sizeof vulkan_packing_table, use, unit_rows, pack,
                                                  unpack};

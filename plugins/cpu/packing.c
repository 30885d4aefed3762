#include "packing.h"

#include "formats/blocks.h"

/* The size of the numbers in the word at `offset` of a block, which are in the machine's order. */
static inline int number_bytes(uint32_t type, int64_t offset) {
    switch (type) {
    case TENON_TYPE_F32:
    case TENON_TYPE_Q8_K:
        return offset == 0 ? 4 : 1;
    case TENON_TYPE_Q4_1:
    case TENON_TYPE_Q8_1:
    case TENON_TYPE_Q4_K:
    case TENON_TYPE_Q5_K:
    case TENON_TYPE_IQ4_XS:
        return offset == 0 ? 2 : 1;
    case TENON_TYPE_Q5_0:
        return offset == AT(q5_0, high) ? 4 : 1;
    case TENON_TYPE_Q5_1:
        return offset == 0 ? 2 : offset == AT(q5_1, high) ? 4 : 1;
    case TENON_TYPE_Q2_K:
        return offset == AT(q2_K, scale) ? 2 : 1;
    case TENON_TYPE_IQ1_S:
        return offset >= AT(iq1_s, groups) ? 2 : 1;
    case TENON_TYPE_IQ1_M:
        return offset >= AT(iq1_m, words) ? 2 : 1;
    case TENON_TYPE_IQ2_XXS:
        return offset % 8 == AT(iq2_xxs, groups[0].word) ? 4 : 1;
    case TENON_TYPE_IQ2_XS:
        return offset < AT(iq2_xs, groups) ? 2 : 1;
    case TENON_TYPE_IQ3_XXS:
        return offset >= AT(iq3_xxs, words) ? 4 : 1;
    default:
        return 1;
    }
}

typedef struct strip_shape {
    uint32_t type;
    int64_t rows;
    int64_t block_bytes;
    int64_t lead;
    int64_t tail; /* where the remainder after the words starts */
} strip_shape;

static strip_shape shape_of(const cpu_kernels *kernels, uint32_t type) {
    int64_t bytes = tenon_type(type)->block_bytes, lead = kernels->weights[type].lead_bytes;
    return (strip_shape){.type = type,
                         .rows = kernels->weights[type].strip_rows,
                         .block_bytes = bytes,
                         .lead = lead,
                         .tail = bytes - (bytes - lead) % 4};
}

/* Turns a big-endian block's word into a strip's, or the reverse. */
static inline void reorder_word(char *at, uint32_t type, int64_t offset) {
    const int bytes = number_bytes(type, offset);
    uint32_t word;
    memcpy(&word, at, sizeof word);
    word = bytes == 4 ? word : bytes == 2 ? word << 16 | word >> 16 : __builtin_bswap32(word);
    memcpy(at, &word, sizeof word);
}

/* Moves the field at `offset` in a plain block to or from its place in a strip's block. */
static inline void move_field(const strip_shape *shape, char *strip, int64_t lane, char *plain,
                              int64_t offset, int64_t bytes, bool packing) {
    char *packed = strip + offset * shape->rows + lane * bytes;
    memcpy(packing ? packed : plain + offset, packing ? plain + offset : packed, bytes);
    if (CPU_IS_BIG_ENDIAN && bytes == 4) {
        reorder_word(packing ? packed : plain + offset, shape->type, offset);
    }
}

static inline void move_row(strip_shape shape, char *strip, int64_t lane, char *plain,
                            int64_t plain_stride, int64_t blocks, bool packing) {
    for (int64_t block = 0; block < blocks; block++) {
        if (shape.lead == 1) {
            move_field(&shape, strip, lane, plain, 0, 1, packing);
        } else if (shape.lead == 2) {
            move_field(&shape, strip, lane, plain, 0, 2, packing);
        }
        for (int64_t offset = shape.lead; offset < shape.tail; offset += 4) {
            move_field(&shape, strip, lane, plain, offset, 4, packing);
        }
        if (shape.tail < shape.block_bytes) {
            move_field(&shape, strip, lane, plain, shape.tail, 2, packing);
        }
        strip += shape.block_bytes * shape.rows;
        plain += plain_stride;
    }
}

void cpu_pack_tile(const cpu_kernels *kernels, const tenon_operand *w, const char *first_row,
                   int64_t rows, int64_t start, int64_t count, char *tile) {
    strip_shape shape = shape_of(kernels, w->type);
    int64_t block_length = tenon_type(w->type)->block_length;
    int64_t blocks = count / block_length, tile_rows = kernels->weights[w->type].tile_rows;
    int64_t row_bytes = blocks * shape.block_bytes;
    if (rows < tile_rows) {
        memset(tile, 0, tile_rows * row_bytes);
    }
    /* A few blocks of every row at a time, so that the lines being filled stay in the cache. */
    int64_t step = cpu_divide_up(256, shape.block_bytes);
    for (int64_t first = 0; first < rows; first += shape.rows) {
        for (int64_t block = 0; block < blocks; block += step) {
            char *strip = tile + first * row_bytes + block * shape.block_bytes * shape.rows;
            const char *plain = first_row + (start / block_length + block) * w->strides[0];
            for (int64_t lane = 0; lane < cpu_min(shape.rows, rows - first); lane++) {
                move_row(shape, strip, lane, (char *)plain + (first + lane) * w->strides[1],
                         w->strides[0], cpu_min(step, blocks - block), true);
            }
        }
    }
}

static void read_row(const cpu_kernels *kernels, const tenon_operand *w, const char *strips,
                     int64_t row, int64_t start, int64_t count, char *to) {
    strip_shape shape = shape_of(kernels, w->type);
    int64_t lane = row % shape.rows;
    const char *strip = strips + (row - lane) * tenon_row_bytes(w->type, w->shape[0]) +
                        tenon_row_bytes(w->type, start) * shape.rows;
    move_row(shape, (char *)strip, lane, to, shape.block_bytes,
             count / tenon_type(w->type)->block_length, false);
}

void cpu_read_packed_row(const cpu_kernels *kernels, const tenon_operand *w, int64_t row,
                         int64_t start, int64_t count, char *to) {
    const char *base = tenon_row_at(w, 0, 0, 0);
    int64_t rows = tenon_rows(w);
    if (row < rows - rows % kernels->weights[w->type].tile_rows) {
        read_row(kernels, w, base, row, start, count, to);
    } else {
        memcpy(to,
               base + row * tenon_row_bytes(w->type, w->shape[0]) + tenon_row_bytes(w->type, start),
               tenon_row_bytes(w->type, count));
    }
}

static uint32_t unit_rows(void *device, const tenon_operand *weight) {
    const cpu_device *cpu = device;
    return cpu->kernels.weights[weight->type].tile_rows;
}

static uint32_t use(void *device, const tenon_node *node, uint32_t input) {
    if (input == 0 && node->op == TENON_OP_GET_ROWS) {
        return TENON_PACKING_READABLE;
    }
    if (input == 0 && (node->op == TENON_OP_MATMUL || node->op == TENON_OP_MATMUL_ID)) {
        const tenon_operand *w = node->inputs[0];
        bool tiles_stay_in_a_matrix =
            tenon_rows(w) == w->shape[1] || w->shape[1] % unit_rows(device, w) == 0;
        return tiles_stay_in_a_matrix ? TENON_PACKING_WANTED : TENON_PACKING_UNREADABLE;
    }
    return TENON_PACKING_UNREADABLE;
}

static void pack(void *device, const tenon_operand *weight, void *to, const void *from) {
    const cpu_device *cpu = device;
    tenon_operand plain = tenon_dense(weight->type, weight->shape[0], 1, 1, 1);
    cpu_pack_tile(&cpu->kernels, &plain, from, unit_rows(device, weight), 0, weight->shape[0], to);
}

static void unpack(void *device, const tenon_operand *weight, void *to, const void *from) {
    const cpu_device *cpu = device;
    int64_t row_bytes = tenon_row_bytes(weight->type, weight->shape[0]);
    for (int64_t row = 0; row < unit_rows(device, weight); row++) {
        read_row(&cpu->kernels, weight, from, row, 0, weight->shape[0],
                 (char *)to + row * row_bytes);
    }
}

const tenon_packing_table cpu_packing_table = {sizeof(tenon_packing_table), use, unit_rows, pack,
                                               .unpack = unpack};

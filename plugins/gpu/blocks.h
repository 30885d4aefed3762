/* How the GPU plugins divide quantized blocks, and the packing that aligns them. */
#ifndef GPU_BLOCKS_H
#define GPU_BLOCKS_H

#include <stdbool.h>
#include <tenon/plugin_packing.h>

enum { BY_16 = 1, OFFSETS = 2 };

/* As block_parts.inc gives them; zeros for a type that is not quantized. */
extern const struct block_parts {
    uint16_t head, body;
    uint32_t traits;
} block_parts[TENON_TYPE_LIMIT];

extern const tenon_packing_table gpu_packing_table;

/* Whether it has blocks. f8_e4m3 has none: the kernels read it as they do floats. */
bool is_quantized(uint32_t type);
/* Whether the kernels can read rows of this type. */
bool is_readable(uint32_t type);
/* Whether the bodies of an operand's blocks, or its rows of floats, are whole aligned quads. */
bool is_wide_at(const tenon_operand *x, uint64_t address);
/* The fewest rows that fill a multiple of 16 bytes. */
uint32_t packing_unit_rows(const tenon_operand *x);

#endif

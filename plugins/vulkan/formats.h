/* How the shaders read each numeric type, and the packing that aligns its blocks. */
#ifndef VULKAN_FORMATS_H
#define VULKAN_FORMATS_H

#include <stdbool.h>
#include <tenon/plugin_packing.h>

extern const tenon_packing_table vulkan_packing_table;

/* Whether the shaders can read rows of this type. */
bool is_readable(uint32_t type);
/* Whether every row is dense and starts at a multiple of 16 bytes. */
bool has_aligned_rows(const tenon_operand *x);
/* The specialization constant that shaders/formats/blocks.glsl takes apart. */
uint32_t format_constant(const tenon_operand *x);
/* The fewest rows that fill a multiple of 16 bytes. */
uint32_t packing_unit_rows(const tenon_operand *x);

#endif

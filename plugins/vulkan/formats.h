/* How the shaders are told to read an operand. */
#ifndef VULKAN_FORMATS_H
#define VULKAN_FORMATS_H

#include "gpu/blocks.h"

/* Whether it can be read 16 bytes at a time. */
bool is_wide(const tenon_operand *x);
/* The specialization constant that shaders/formats/blocks.glsl takes apart. */
uint32_t format_constant(const tenon_operand *x);

#endif

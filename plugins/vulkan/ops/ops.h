/* What the code for the ops shares. gpu/backend.h lists their entries. */
#ifndef VULKAN_OPS_OPS_H
#define VULKAN_OPS_OPS_H

#include "vulkan/formats.h"
#include "vulkan/program.h"

enum { THREADS = 128 }; /* the largest workgroup that every device has */

/* The workgroups that give each thread `width` values of a row, as find_own_values expects. */
uint64_t workgroups_over(program *p, const tenon_operand *x, int64_t width);
/* For a kernel whose workgroup has a row. */
uint32_t threads_for_row(const program *p, int64_t length);
/* Whether it is absent, or f32 that can be read four values at a time. */
bool is_wide_f32(const tenon_operand *x);

/* Writes the scalars of shaders/rope.comp. */
void describe_rope(const tenon_node *node, scalar *first);
/* Whether a matmul_id has tokens enough to be sorted into tiles. */
bool is_routed(const tenon_operand *weights, int64_t pairs);

#endif

/* The steps of each op. The same code answers queries, so its refusals and its workspace must not
 * depend on where operands lie. */
#ifndef VULKAN_OPS_OPS_H
#define VULKAN_OPS_OPS_H

#include "gpu/nodes.h"
#include "vulkan/formats.h"
#include "vulkan/program.h"

enum { THREADS = 128 }; /* the largest workgroup that every device has */

/* Adds the first node, and perhaps some more with it. Returns how many it took. */
uint32_t add_nodes(program *p, const tenon_node *const *nodes, uint32_t count);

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

/* Adds the products of one column with which the nodes start, and the nodes around them, as one
 * step. Returns how many it took, which may be none. It needs no workspace, so no bid counts on it.
 */
uint32_t add_projections(program *p, const tenon_node *const *nodes, uint32_t count);

void add_move(program *p, const tenon_node *node);
void add_elementwise(program *p, const tenon_node *node);
void add_norm(program *p, const tenon_node *node, fusion fused);
void add_softmax(program *p, const tenon_node *node);
void add_rope(program *p, const tenon_node *node);
void add_hadamard(program *p, const tenon_node *node);
void add_cumsum(program *p, const tenon_node *node);
void add_sinkhorn(program *p, const tenon_node *node);
void add_mix_rows(program *p, const tenon_node *node);
void add_argsort(program *p, const tenon_node *node);
void add_product(program *p, const tenon_node *node, fusion fused);
void add_attention(program *p, const tenon_node *node);
void add_key_scores(program *p, const tenon_node *node);
void add_sparse_mask(program *p, const tenon_node *node);
void add_window(program *p, const tenon_node *node);
void add_recurrence(program *p, const tenon_node *node);

#endif

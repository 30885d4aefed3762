/* The launches of each op. The same code answers queries, so its refusals and its workspace must
 * hold wherever the operands come to lie. */
#ifndef CUDA_OPS_OPS_H
#define CUDA_OPS_OPS_H

#include "cuda/program.h"
#include "gpu/blocks.h"
#include "gpu/nodes.h"

/* How many times faster than plain f32 the tensor cores and dp4a are taken to be. */
enum { TENSOR_SPEED = 8, DOT_SPEED = 3 };

/* Adds the first node, and perhaps some more with it. Returns how many it took. */
uint32_t add_nodes(program *p, const tenon_node *const *nodes, uint32_t count);

/* Gives each `sharers` threads `width` values of a row, as find_own_values expects. */
launch_shape over_values(program *p, CUfunction kernel, const tenon_operand *x, int64_t width,
                         uint32_t sharers);
/* Gives each row a block, with a thread for about `width` values and room for reductions. */
launch_shape over_rows(CUfunction kernel, const tenon_operand *x, int64_t width);
/* Declares the most workspace that the parts of a split op can take after `end`. Small batches are
 * split and large ones are not, but it is for the largest that the host sets memory aside. */
void allow_for_parts(program *p, uint64_t end);
/* The only kind of result that the tensor-core and attention kernels write themselves. */
bool is_dense_f32(const tenon_operand *x);

/* A copy in the workspace of a cache of blocks or of f8_e4m3, in f16, which saturates. Only the
 * rows that the valid length or a table leaves in use need be copied. `table` may be null. */
tenon_operand add_f16_cache(program *p, uint64_t *end, const tenon_operand *cache,
                            bool has_valid_length, const tenon_operand *table);

rotation rotation_of(const tenon_node *rope);

/* Adds the products of one column with which the nodes start, and the nodes around them, as one
 * launch. Returns how many it took, which may be none. */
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
/* Whether a matmul_id has tokens enough to be sorted into tiles. */
bool is_routed(const tenon_operand *weights, int64_t pairs);
void add_product(program *p, const tenon_node *node, fusion fused);
void add_attention(program *p, const tenon_node *node);
void add_key_scores(program *p, const tenon_node *node);
void add_sparse_mask(program *p, const tenon_node *node);
void add_window(program *p, const tenon_node *node);
void add_recurrence(program *p, const tenon_node *node);

#endif

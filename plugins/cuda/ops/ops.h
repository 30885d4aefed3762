/* What the code for the ops shares. gpu/backend.h lists their entries. */
#ifndef CUDA_OPS_OPS_H
#define CUDA_OPS_OPS_H

#include "cuda/program.h"
#include "gpu/blocks.h"

/* How many times faster than plain f32 the tensor cores and dp4a are taken to be. */
enum { TENSOR_SPEED = 8, DOT_SPEED = 3 };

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

/* Whether a matmul_id has tokens enough to be sorted into tiles. */
bool is_routed(const tenon_operand *weights, int64_t pairs);

#endif

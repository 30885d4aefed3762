/* The ops of the engine. */
#ifndef CPU_OPS_H
#define CPU_OPS_H

#include "job.h"

typedef struct cpu_op {
    /* As the plugin's query, once every operand's type is known to be readable. A bid that is left
     * without a time gets that of moving the operands. */
    const char *(*query)(const cpu_device *device, const tenon_node *node, tenon_bid *bid);
    void (*run)(cpu_job *job);
} cpu_op;

extern const cpu_op cpu_copy, cpu_encode, cpu_get_rows, cpu_set_rows, cpu_repeat, cpu_get_relative;
extern const cpu_op cpu_fill, cpu_diagonal_mask, cpu_sparse_mask;
extern const cpu_op cpu_elementwise; /* any op that has a map kernel */
extern const cpu_op cpu_whole_rows;  /* the norms, the softmaxes, the sums and hadamard */
extern const cpu_op cpu_rope, cpu_sinkhorn, cpu_argsort;
extern const cpu_op cpu_matmul, cpu_mix_rows, cpu_attention, cpu_key_scores;
extern const cpu_op cpu_conv_2d, cpu_conv_transpose_2d, cpu_im2col, cpu_im2col_back;
extern const cpu_op cpu_pool, cpu_resize;
extern const cpu_op cpu_recurrence, cpu_delta_rule;

/* One row of a norm, rms_norm or l2_norm; `to` may be `x`. */
void cpu_normalize(const cpu_kernels *kernels, const tenon_node *norm, float *to, const float *x);

/* What ALiBi multiplies a head's mask by. */
float cpu_alibi_slope(float max_bias, int64_t head, int64_t heads);

#endif

/* One rule for each family of ops. */
#ifndef HOST_SHAPE_RULES_H
#define HOST_SHAPE_RULES_H

#include "op_rules.h"

shape_rule shape_custom, shape_copy, shape_encode, shape_get_rows, shape_set_rows;
shape_rule shape_fill, shape_repeat, shape_get_relative, shape_sparse_mask;
shape_rule shape_unary, shape_binary, shape_gated;
shape_rule shape_scale, shape_clamp, shape_leaky_relu, shape_xielu, shape_clamped_swiglu;
shape_rule shape_norm, shape_softmax, shape_rope, shape_hadamard, shape_reduction, shape_argsort;
shape_rule shape_sinkhorn;
shape_rule shape_matmul, shape_matmul_id, shape_mix_rows;
shape_rule shape_attention, shape_paged_attention, shape_key_scores;
shape_rule shape_im2col, shape_im2col_back, shape_conv_2d, shape_conv_transpose_2d, shape_pool;
shape_rule shape_resize;
shape_rule shape_ssm_scan, shape_rwkv_wkv6, shape_gated_delta, shape_rwkv_wkv7;
shape_rule shape_get_rows_back, shape_attention_back;

#endif

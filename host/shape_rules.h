/* One rule for each family of ops. */
#ifndef HOST_SHAPE_RULES_H
#define HOST_SHAPE_RULES_H

#include "op_rules.h"

shape_rule shape_custom, shape_copy, shape_get_rows, shape_set_rows;
shape_rule shape_unary, shape_binary, shape_gated;
shape_rule shape_norm, shape_softmax, shape_rope;
shape_rule shape_matmul, shape_attention;

#endif

/* How far each op's result may be from the reference's. */
#include "case.h"

#include <math.h>

/* By runs of op numbers. Any other op is exact. */
static const struct {
    uint32_t first, last;
    check_bound bound;
} bounds[] = {
    {TENON_OP_ADD, TENON_OP_DIV, {4e-7, 0, 0}},
    {TENON_OP_SCALE, TENON_OP_SCALE, {4e-7, 4e-7, 0}},
    {TENON_OP_LEAKY_RELU, TENON_OP_LEAKY_RELU, {4e-7, 0, 0}},
    {TENON_OP_XIELU, TENON_OP_XIELU, {4e-6, 4e-6, 0}},
    {TENON_OP_SILU, TENON_OP_GELU_QUICK, {4e-6, 2e-6, 0}},
    {TENON_OP_ELU, TENON_OP_TANH, {4e-6, 2e-6, 0}},
    {TENON_OP_SQR, TENON_OP_SQRT, {4e-7, 0, 0}},
    {TENON_OP_LOG, TENON_OP_EXPM1, {4e-6, 2e-6, 0}},
    {TENON_OP_SWIGLU, TENON_OP_CLAMPED_SWIGLU, {4e-6, 4e-6, 0}},
    {TENON_OP_NORM, TENON_OP_L2_NORM, {1e-5, 0, 1e-5}},
    {TENON_OP_SOFTMAX, TENON_OP_SOFTMAX, {2e-5, 1e-9, 0}},
    {TENON_OP_LOG_SOFTMAX, TENON_OP_LOG_SOFTMAX, {1e-5, 1e-5, 0}},
    {TENON_OP_ROPE, TENON_OP_ROPE, {0, 0, 2e-4}},
    {TENON_OP_HADAMARD, TENON_OP_HADAMARD, {0, 0, 1e-5}},
    {TENON_OP_CUMSUM, TENON_OP_CUMSUM, {1e-5, 0, 1e-5}},
    {TENON_OP_SINKHORN, TENON_OP_SINKHORN, {2e-5, 1e-9, 0}},
    {TENON_OP_SUM_ROWS, TENON_OP_SUM_ROWS, {1e-5, 1e-6, 1e-5}},
    {TENON_OP_MATMUL, TENON_OP_CONV_TRANSPOSE_2D, {2e-5, 0, 2e-5}},
    {TENON_OP_IM2COL, TENON_OP_IM2COL, {0, 0, 0}},
    {TENON_OP_MEAN_POOL, TENON_OP_RESIZE, {0, 0, 1e-5}},
    {TENON_OP_SSM_SCAN, TENON_OP_RWKV_WKV7, {2e-5, 0, 2e-5}},
    {TENON_OP_SILU_BACK, TENON_OP_SILU_BACK, {4e-6, 4e-6, 0}},
    {TENON_OP_GET_ROWS_BACK, TENON_OP_IM2COL_BACK, {0, 0, 1e-5}},
    {TENON_OP_ATTENTION_BACK_Q, TENON_OP_ATTENTION_BACK_V, {5e-5, 1e-6, 5e-5}},
};

check_bound check_op_bound(uint32_t op) {
    check_bound bound = {0};
    for (size_t i = 0; i < COUNT(bounds); i++) { /* a later row overrides */
        if (op >= bounds[i].first && op <= bounds[i].last) {
            bound = bounds[i].bound;
        }
    }
    return bound;
}

check_bound check_case_bound(const check_case *c) {
    check_bound sum = {c->slack, 0, c->slack};
    for (int n = 0; n < c->node_count; n++) {
        check_bound own = check_op_bound(c->nodes[n].op);
        sum.relative += own.relative;
        sum.absolute += own.absolute;
        sum.spread += own.spread;
    }
    if (c->node_count > 1) { /* a later node may cancel what an earlier one rounded */
        sum.spread = fmax(sum.spread, sum.relative);
    }
    return sum;
}

double check_rounding_slack(uint32_t type) {
    return type == F32 ? 0 : type == F16 ? SLACK_F16 : SLACK_8_BITS;
}

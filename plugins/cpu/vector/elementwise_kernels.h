/* The elementwise ops. */
#ifndef CPU_VECTOR_ELEMENTWISE_KERNELS_H
#define CPU_VECTOR_ELEMENTWISE_KERNELS_H

#include "row_kernels.h"

INLINE vfloat relu_of(vfloat x) {
    return larger(splat(0), x);
}

INLINE vfloat elu_of(vfloat x) {
    return choose(x > 0, x, exp_less_one(x));
}

INLINE vfloat sigmoid_of(vfloat x) {
    return 1.0f / (exp_of(-x) + 1.0f);
}

INLINE vfloat hardsigmoid_of(vfloat x) {
    return limited((x + 3.0f) * (1.0f / 6), 0, 1);
}

INLINE vfloat hardswish_of(vfloat x) {
    return bounded_below(x) * hardsigmoid_of(x);
}

INLINE vfloat sgn_of(vfloat x) {
    return choose(x > 0, splat(1), choose(x < 0, splat(-1), abs_of(x)));
}

INLINE vfloat neg_of(vfloat x) {
    return -x;
}

INLINE vfloat step_of(vfloat x) {
    return choose(x > 0, splat(1), choose(x <= 0, splat(0), x));
}

INLINE vfloat sqr_of(vfloat x) {
    return x * x;
}

INLINE vfloat expm1_of(vfloat x) {
    return choose(x > 30, whole_exp_of(x), exp_less_one(x));
}

INLINE vfloat floor_of(vfloat x) {
    vfloat whole = trunc_of(x);
    return choose(whole > x, whole - 1.0f, whole);
}

/* GCC 12 crashes on -floor_of(-x) for SVE. */
INLINE vfloat ceil_of(vfloat x) {
    vfloat whole = trunc_of(x);
    return choose(whole < x, whole + 1.0f, whole);
}

INLINE vfloat round_of(vfloat x) {
    vfloat whole = trunc_of(x);
    return choose(abs_of(x - whole) >= 0.5f, whole + sgn_of(x), whole);
}

INLINE vfloat xielu_lanes(vfloat x, UNUSED vfloat b, constants c) {
    const tenon_xielu_params *p = c.more;
    vfloat below = (exp_less_one(smaller(splat(p->epsilon), x)) - x) * p->below;
    return multiply_add(x, splat(p->slope), choose(x > 0, x * x * p->above, below));
}

INLINE vfloat sub_lanes(vfloat a, vfloat b, UNUSED constants c) {
    return a - b;
}

INLINE vfloat mul_lanes(vfloat a, vfloat b, UNUSED constants c) {
    return a * b;
}

INLINE vfloat div_lanes(vfloat a, vfloat b, UNUSED constants c) {
    return a / b;
}

INLINE vfloat unary_lanes(vfloat a, UNUSED vfloat b, constants c) {
    return c.of(a);
}

INLINE vfloat gated_lanes(vfloat a, vfloat b, constants c) {
    return c.of(a) * b;
}

INLINE vfloat scale_lanes(vfloat a, UNUSED vfloat b, constants c) {
    return multiply_add(a, splat(c.scale), splat(c.shift));
}

INLINE vfloat leaky_relu_lanes(vfloat a, UNUSED vfloat b, constants c) {
    return choose(a > 0, a, (c.scale == 0 ? bounded_below(a) : a) * c.scale);
}

/* Between the shift and the scale. */
INLINE vfloat clamp_lanes(vfloat a, UNUSED vfloat b, constants c) {
    return limited(a, c.shift, c.scale);
}

/* The shift is the limit, the scale is alpha, and `more` is the bias. */
INLINE vfloat clamped_swiglu_lanes(vfloat gate, vfloat up, constants c) {
    gate = smaller(splat(c.shift), gate);
    return gated(gate, gate * c.scale) * (limited(up, -c.shift, c.shift) + *(const float *)c.more);
}

static void IN_TIER(map_add)(float *to, const float *a, const float *b, int64_t n,
                             UNUSED const void *p) {
    map(to, a, b, n, (constants){0}, add_lanes);
}

static void IN_TIER(map_sub)(float *to, const float *a, const float *b, int64_t n,
                             UNUSED const void *p) {
    map(to, a, b, n, (constants){0}, sub_lanes);
}

static void IN_TIER(map_mul)(float *to, const float *a, const float *b, int64_t n,
                             UNUSED const void *p) {
    map(to, a, b, n, (constants){0}, mul_lanes);
}

static void IN_TIER(map_div)(float *to, const float *a, const float *b, int64_t n,
                             UNUSED const void *p) {
    map(to, a, b, n, (constants){0}, div_lanes);
}

static void IN_TIER(map_scale)(float *to, const float *a, const float *b, int64_t n,
                               const void *p) {
    const tenon_scale_params *params = p;
    map(to, a, b, n, (constants){.shift = params->bias, params->scale}, scale_lanes);
}

static void IN_TIER(map_clamp)(float *to, const float *a, const float *b, int64_t n,
                               const void *p) {
    const tenon_clamp_params *params = p;
    map(to, a, b, n, (constants){.shift = params->low, params->high}, clamp_lanes);
}

static void IN_TIER(map_leaky_relu)(float *to, const float *a, const float *b, int64_t n,
                                    const void *p) {
    const tenon_leaky_relu_params *params = p;
    map(to, a, b, n, (constants){.scale = params->slope}, leaky_relu_lanes);
}

static void IN_TIER(map_clamped_swiglu)(float *to, const float *a, const float *b, int64_t n,
                                        const void *p) {
    const tenon_clamped_swiglu_params *params = p;
    const float bias = params->flags & TENON_SWIGLU_NO_BIAS ? 0 : 1;
    map(to, a, b, n, (constants){.shift = params->limit, params->alpha, .more = &bias},
        clamped_swiglu_lanes);
}

static void IN_TIER(map_xielu)(float *to, const float *a, const float *b, int64_t n,
                               const void *p) {
    const tenon_xielu_params params = *(const tenon_xielu_params *)p;
    map(to, a, b, n, (constants){.more = &params}, xielu_lanes);
}

static void IN_TIER(map_silu)(float *to, const float *a, const float *b, int64_t n,
                              UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = silu_of}, unary_lanes);
}

static void IN_TIER(map_gelu)(float *to, const float *a, const float *b, int64_t n,
                              UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = gelu_of}, unary_lanes);
}

static void IN_TIER(map_gelu_erf)(float *to, const float *a, const float *b, int64_t n,
                                  UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = gelu_erf_of}, unary_lanes);
}

static void IN_TIER(map_gelu_quick)(float *to, const float *a, const float *b, int64_t n,
                                    UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = gelu_quick_of}, unary_lanes);
}

static void IN_TIER(map_relu)(float *to, const float *a, const float *b, int64_t n,
                              UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = relu_of}, unary_lanes);
}

static void IN_TIER(map_elu)(float *to, const float *a, const float *b, int64_t n,
                             UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = elu_of}, unary_lanes);
}

static void IN_TIER(map_sigmoid)(float *to, const float *a, const float *b, int64_t n,
                                 UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = sigmoid_of}, unary_lanes);
}

static void IN_TIER(map_hardsigmoid)(float *to, const float *a, const float *b, int64_t n,
                                     UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = hardsigmoid_of}, unary_lanes);
}

static void IN_TIER(map_hardswish)(float *to, const float *a, const float *b, int64_t n,
                                   UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = hardswish_of}, unary_lanes);
}

static void IN_TIER(map_tanh)(float *to, const float *a, const float *b, int64_t n,
                              UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = tanh_of}, unary_lanes);
}

static void IN_TIER(map_abs)(float *to, const float *a, const float *b, int64_t n,
                             UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = abs_of}, unary_lanes);
}

static void IN_TIER(map_sgn)(float *to, const float *a, const float *b, int64_t n,
                             UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = sgn_of}, unary_lanes);
}

static void IN_TIER(map_neg)(float *to, const float *a, const float *b, int64_t n,
                             UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = neg_of}, unary_lanes);
}

static void IN_TIER(map_step)(float *to, const float *a, const float *b, int64_t n,
                              UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = step_of}, unary_lanes);
}

static void IN_TIER(map_sqr)(float *to, const float *a, const float *b, int64_t n,
                             UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = sqr_of}, unary_lanes);
}

static void IN_TIER(map_sqrt)(float *to, const float *a, const float *b, int64_t n,
                              UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = square_root}, unary_lanes);
}

static void IN_TIER(map_log)(float *to, const float *a, const float *b, int64_t n,
                             UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = log_of}, unary_lanes);
}

static void IN_TIER(map_exp)(float *to, const float *a, const float *b, int64_t n,
                             UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = whole_exp_of}, unary_lanes);
}

static void IN_TIER(map_sin)(float *to, const float *a, const float *b, int64_t n,
                             UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = sin_of}, unary_lanes);
}

static void IN_TIER(map_cos)(float *to, const float *a, const float *b, int64_t n,
                             UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = cos_of}, unary_lanes);
}

static void IN_TIER(map_softplus)(float *to, const float *a, const float *b, int64_t n,
                                  UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = softplus_of}, unary_lanes);
}

static void IN_TIER(map_expm1)(float *to, const float *a, const float *b, int64_t n,
                               UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = expm1_of}, unary_lanes);
}

static void IN_TIER(map_floor)(float *to, const float *a, const float *b, int64_t n,
                               UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = floor_of}, unary_lanes);
}

static void IN_TIER(map_ceil)(float *to, const float *a, const float *b, int64_t n,
                              UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = ceil_of}, unary_lanes);
}

static void IN_TIER(map_round)(float *to, const float *a, const float *b, int64_t n,
                               UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = round_of}, unary_lanes);
}

static void IN_TIER(map_trunc)(float *to, const float *a, const float *b, int64_t n,
                               UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = trunc_of}, unary_lanes);
}

static void IN_TIER(map_swiglu)(float *to, const float *a, const float *b, int64_t n,
                                UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = silu_of}, gated_lanes);
}

static void IN_TIER(map_geglu)(float *to, const float *a, const float *b, int64_t n,
                               UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = gelu_of}, gated_lanes);
}

static void IN_TIER(map_geglu_erf)(float *to, const float *a, const float *b, int64_t n,
                                   UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = gelu_erf_of}, gated_lanes);
}

static void IN_TIER(map_geglu_quick)(float *to, const float *a, const float *b, int64_t n,
                                     UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = gelu_quick_of}, gated_lanes);
}

static void IN_TIER(map_reglu)(float *to, const float *a, const float *b, int64_t n,
                               UNUSED const void *p) {
    map(to, a, b, n, (constants){.of = relu_of}, gated_lanes);
}

static void install_elementwise(cpu_kernels *kernels) {
    kernels->maps[TENON_OP_ADD] = IN_TIER(map_add);
    kernels->maps[TENON_OP_SUB] = IN_TIER(map_sub);
    kernels->maps[TENON_OP_MUL] = IN_TIER(map_mul);
    kernels->maps[TENON_OP_DIV] = IN_TIER(map_div);
    kernels->maps[TENON_OP_SCALE] = IN_TIER(map_scale);
    kernels->maps[TENON_OP_CLAMP] = IN_TIER(map_clamp);
    kernels->maps[TENON_OP_LEAKY_RELU] = IN_TIER(map_leaky_relu);
    kernels->maps[TENON_OP_CLAMPED_SWIGLU] = IN_TIER(map_clamped_swiglu);
    kernels->maps[TENON_OP_SILU] = IN_TIER(map_silu);
    kernels->maps[TENON_OP_GELU] = IN_TIER(map_gelu);
    kernels->maps[TENON_OP_GELU_ERF] = IN_TIER(map_gelu_erf);
    kernels->maps[TENON_OP_GELU_QUICK] = IN_TIER(map_gelu_quick);
    kernels->maps[TENON_OP_RELU] = IN_TIER(map_relu);
    kernels->maps[TENON_OP_ELU] = IN_TIER(map_elu);
    kernels->maps[TENON_OP_SIGMOID] = IN_TIER(map_sigmoid);
    kernels->maps[TENON_OP_HARDSIGMOID] = IN_TIER(map_hardsigmoid);
    kernels->maps[TENON_OP_HARDSWISH] = IN_TIER(map_hardswish);
    kernels->maps[TENON_OP_TANH] = IN_TIER(map_tanh);
    kernels->maps[TENON_OP_ABS] = IN_TIER(map_abs);
    kernels->maps[TENON_OP_SGN] = IN_TIER(map_sgn);
    kernels->maps[TENON_OP_NEG] = IN_TIER(map_neg);
    kernels->maps[TENON_OP_STEP] = IN_TIER(map_step);
    kernels->maps[TENON_OP_SQR] = IN_TIER(map_sqr);
    kernels->maps[TENON_OP_SQRT] = IN_TIER(map_sqrt);
    kernels->maps[TENON_OP_LOG] = IN_TIER(map_log);
    kernels->maps[TENON_OP_EXP] = IN_TIER(map_exp);
    kernels->maps[TENON_OP_SIN] = IN_TIER(map_sin);
    kernels->maps[TENON_OP_COS] = IN_TIER(map_cos);
    kernels->maps[TENON_OP_SOFTPLUS] = IN_TIER(map_softplus);
    kernels->maps[TENON_OP_EXPM1] = IN_TIER(map_expm1);
    kernels->maps[TENON_OP_FLOOR] = IN_TIER(map_floor);
    kernels->maps[TENON_OP_CEIL] = IN_TIER(map_ceil);
    kernels->maps[TENON_OP_ROUND] = IN_TIER(map_round);
    kernels->maps[TENON_OP_TRUNC] = IN_TIER(map_trunc);
    kernels->maps[TENON_OP_XIELU] = IN_TIER(map_xielu);
    kernels->maps[TENON_OP_SWIGLU] = IN_TIER(map_swiglu);
    kernels->maps[TENON_OP_GEGLU] = IN_TIER(map_geglu);
    kernels->maps[TENON_OP_GEGLU_ERF] = IN_TIER(map_geglu_erf);
    kernels->maps[TENON_OP_GEGLU_QUICK] = IN_TIER(map_geglu_quick);
    kernels->maps[TENON_OP_REGLU] = IN_TIER(map_reglu);
}

#endif

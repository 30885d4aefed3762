#include "rule.h"

#include <math.h>

static void scale(translation *t) {
    tenon_scale_params params = {sizeof params, float_word(t, 0), float_word(t, 1)};
    EMIT(t, TENON_OP_SCALE, &params, t->out, t->in[0]);
}

static void clamp(translation *t) {
    tenon_clamp_params params = {sizeof params, float_word(t, 0), float_word(t, 1)};
    EMIT(t, TENON_OP_CLAMP, &params, t->out, t->in[0]);
}

static void leaky_relu(translation *t) {
    tenon_leaky_relu_params params = {sizeof params, float_word(t, 0)};
    EMIT(t, TENON_OP_LEAKY_RELU, &params, t->out, t->in[0]);
}

static void xielu(translation *t) {
    tenon_xielu_params params = {.size = sizeof params,
                                 .below = float_word(t, 1),
                                 .above = float_word(t, 2),
                                 .slope = float_word(t, 3),
                                 .epsilon = float_word(t, 4)};
    EMIT(t, TENON_OP_XIELU, &params, t->out, t->in[0]);
}

/* With one source, gate and up are the halves of its rows; word 1 swaps them. */
static void emit_gated(translation *t, const void *params) {
    value gate = t->in[0], up = t->in[1];
    if (!is_present(up)) {
        int64_t half = t->out.layout.shape[0];
        up = sliced(gate, 0, t->words[1] ? 0 : half, half);
        gate = sliced(gate, 0, t->words[1] ? half : 0, half);
    }
    EMIT(t, t->op, params, t->out, gate, up);
}

static void gated(translation *t) {
    emit_gated(t, NULL);
}

static void swiglu_with_bias(translation *t) {
    tenon_clamped_swiglu_params params = {sizeof params, float_word(t, 2), float_word(t, 3), 0};
    emit_gated(t, &params);
}

static void swiglu_clamped(translation *t) {
    tenon_clamped_swiglu_params params = {sizeof params, 1, float_word(t, 3), TENON_SWIGLU_NO_BIAS};
    emit_gated(t, &params);
}

/* The cosines and then the sines of a time at falling frequencies. Word 1 is the longest period. */
static void timestep_embedding(translation *t) {
    int64_t half = t->words[0] / 2, times = t->in[0].layout.shape[0];
    value angles = temporary(t, TENON_TYPE_F32, half, times, 1, 1);
    emit_fill(t, angles, 0, half ? -logf((float)t->words[1]) / (float)half : 0);
    EMIT(t, TENON_OP_EXP, NULL, angles, angles);
    EMIT(t, TENON_OP_MUL, NULL, angles, angles, permuted(t->in[0], 1, 0, 2, 3));
    EMIT(t, TENON_OP_COS, NULL, sliced(t->out, 0, 0, half), angles);
    EMIT(t, TENON_OP_SIN, NULL, sliced(t->out, 0, half, half), angles);
    emit_fill(t, sliced(t->out, 0, 2 * half, t->out.layout.shape[0] - 2 * half), 0, 0);
}

/* a [n, u, tokens] gains the rows of a table that ids [u, tokens] name. */
static void add_id(translation *t) {
    value rows = temporary_like(t, t->out, TENON_TYPE_F32);
    tenon_index_params params = index_params(t);
    EMIT(t, TENON_OP_GET_ROWS, &params, rows, stretched(t->in[1], 2, rows.layout.shape[2]),
         t->in[2]);
    EMIT(t, TENON_OP_ADD, NULL, t->out, t->in[0], rows);
}

/* Word 0 of a function or a gate is its number, from which ggml has given the name. */
const rule elementwise_rules[] = {
    {"ADD", emit_alike, 2, 0, TENON_OP_ADD},
    {"ADD1", emit_alike, 2, 0, TENON_OP_ADD},
    {"ADD_ID", add_id, 3, 0, 0},
    {"SUB", emit_alike, 2, 0, TENON_OP_SUB},
    {"MUL", emit_alike, 2, 0, TENON_OP_MUL},
    {"DIV", emit_alike, 2, 0, TENON_OP_DIV},
    {"SCALE", scale, 1, 2, 0},
    {"CLAMP", clamp, 1, 2, 0},
    {"LEAKY_RELU", leaky_relu, 1, 1, 0},
    {"SQR", emit_alike, 1, 0, TENON_OP_SQR},
    {"SQRT", emit_alike, 1, 0, TENON_OP_SQRT},
    {"LOG", emit_alike, 1, 0, TENON_OP_LOG},
    {"SIN", emit_alike, 1, 0, TENON_OP_SIN},
    {"COS", emit_alike, 1, 0, TENON_OP_COS},
    {"SILU_BACK", emit_alike, 2, 0, TENON_OP_SILU_BACK},
    {"TIMESTEP_EMBEDDING", timestep_embedding, 1, 2, 0},

    {"ABS", emit_alike, 1, 1, TENON_OP_ABS},
    {"SGN", emit_alike, 1, 1, TENON_OP_SGN},
    {"NEG", emit_alike, 1, 1, TENON_OP_NEG},
    {"STEP", emit_alike, 1, 1, TENON_OP_STEP},
    {"TANH", emit_alike, 1, 1, TENON_OP_TANH},
    {"ELU", emit_alike, 1, 1, TENON_OP_ELU},
    {"RELU", emit_alike, 1, 1, TENON_OP_RELU},
    {"SIGMOID", emit_alike, 1, 1, TENON_OP_SIGMOID},
    {"GELU", emit_alike, 1, 1, TENON_OP_GELU},
    {"GELU_ERF", emit_alike, 1, 1, TENON_OP_GELU_ERF},
    {"GELU_QUICK", emit_alike, 1, 1, TENON_OP_GELU_QUICK},
    {"SILU", emit_alike, 1, 1, TENON_OP_SILU},
    {"HARDSWISH", emit_alike, 1, 1, TENON_OP_HARDSWISH},
    {"HARDSIGMOID", emit_alike, 1, 1, TENON_OP_HARDSIGMOID},
    {"EXP", emit_alike, 1, 1, TENON_OP_EXP},
    {"EXPM1", emit_alike, 1, 1, TENON_OP_EXPM1},
    {"SOFTPLUS", emit_alike, 1, 1, TENON_OP_SOFTPLUS},
    {"FLOOR", emit_alike, 1, 1, TENON_OP_FLOOR},
    {"CEIL", emit_alike, 1, 1, TENON_OP_CEIL},
    {"ROUND", emit_alike, 1, 1, TENON_OP_ROUND},
    {"TRUNC", emit_alike, 1, 1, TENON_OP_TRUNC},
    {"XIELU", xielu, 1, 5, 0},

    {"SWIGLU", gated, 2, 2, TENON_OP_SWIGLU},
    {"SWIGLU_OAI", swiglu_with_bias, 2, 4, TENON_OP_CLAMPED_SWIGLU},
    {"SWIGLU_CLAMP", swiglu_clamped, 2, 4, TENON_OP_CLAMPED_SWIGLU},
    {"GEGLU", gated, 2, 2, TENON_OP_GEGLU},
    {"GEGLU_ERF", gated, 2, 2, TENON_OP_GEGLU_ERF},
    {"GEGLU_QUICK", gated, 2, 2, TENON_OP_GEGLU_QUICK},
    {"REGLU", gated, 2, 2, TENON_OP_REGLU},
    {0},
};

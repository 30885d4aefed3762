/* Cases of the unary, binary and gated ops. */
#include "../case.h"

#include <math.h>

static const double EXTREMES[] = {0,  -0.0,  14, -14, 100,      -100,      1e30, -1e30, 3,
                                  -3, 1e-30, 1,  -1,  INFINITY, -INFINITY, NAN,  88};

static void set_params(uint32_t op, check_params *params) {
    if (op == TENON_OP_SCALE) {
        params->scale = PARAMS(tenon_scale_params, .scale = -0.37f, .bias = 0.75f);
    } else if (op == TENON_OP_CLAMP) {
        params->clamp = PARAMS(tenon_clamp_params, .low = -1.5f, .high = 2.25f);
    } else if (op == TENON_OP_LEAKY_RELU) {
        params->leaky_relu = PARAMS(tenon_leaky_relu_params, .slope = 0.15f);
    } else if (op == TENON_OP_XIELU) {
        params->xielu = PARAMS(tenon_xielu_params, .slope = 0.5f, .above = 0.8f, .below = 1.3f,
                               .epsilon = -0.25f);
    } else if (op == TENON_OP_CLAMPED_SWIGLU) {
        params->clamped_swiglu = PARAMS(tenon_clamped_swiglu_params, .alpha = 1.5f, .limit = 1.25f);
    }
}

static check_case make_unary(uint32_t op, uint32_t type, int64_t n) {
    check_case c = {0};
    double low = op == TENON_OP_SQRT || op == TENON_OP_LOG ? 0.001 : -6;
    int x = TENSOR(&c, type, SHAPE(n, 3, 2, 2), .low = low, .high = 6);
    set_params(op, NODE(&c, op, check_add_like(&c, x, OUTPUT), x));
    return c;
}

static check_case make_binary(uint32_t op, uint32_t type, int64_t n) {
    check_case c = {0};
    int a = TENSOR(&c, type, SHAPE(n, 4, 2, 2), .low = -6, .high = 6);
    int b = TENSOR(&c, type, SHAPE(n, 4, 2, 2), .low = op == TENON_OP_DIV ? 0.25 : -2, .high = 2);
    set_params(op, NODE(&c, op, check_add_like(&c, a, OUTPUT), a, b));
    return c;
}

static check_case with_extremes(check_case c, int tensor) {
    c.note = "extreme values";
    c.tensors[tensor].value = fill_list;
    c.tensors[tensor].list = EXTREMES;
    c.tensors[tensor].list_count = COUNT(EXTREMES);
    return c;
}

/* Long enough to be shared among threads. */
static check_case lengthened(check_case c, int64_t n, int64_t rows) {
    for (int t = 1; t <= c.tensor_count; t++) {
        memcpy(c.tensors[t].shape, (int64_t[])SHAPE(n, rows), sizeof c.tensors[t].shape);
    }
    return c;
}

static void list_broadcasts(check_list *list, uint32_t op) {
    static const int64_t shapes[][TENON_RANK] = {{1, 1, 1, 1},  {38, 1, 1, 1}, {1, 4, 2, 2},
                                                 {19, 2, 1, 2}, {38, 4, 1, 1}, {2, 1, 2, 1}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        for (size_t t = 0; t < COUNT(check_floats); t++) {
            check_case c = make_binary(op, check_floats[t], 38);
            c.tensors[2].type = check_floats[(t + i) % COUNT(check_floats)];
            memcpy(c.tensors[2].shape, shapes[i], sizeof shapes[i]);
            check_add(list, c);
        }
    }
}

void check_list_elementwise(check_list *list) {
    static const struct {
        uint32_t first, last;
        int inputs;
    } runs[] = {{TENON_OP_ADD, TENON_OP_DIV, 2},
                {TENON_OP_SCALE, TENON_OP_LEAKY_RELU, 1},
                {TENON_OP_SILU, TENON_OP_TRUNC, 1},
                {TENON_OP_SWIGLU, TENON_OP_CLAMPED_SWIGLU, 2},
                {TENON_OP_SILU_BACK, TENON_OP_SILU_BACK, 2}};
    for (size_t i = 0; i < COUNT(runs); i++) {
        check_maker *make = runs[i].inputs == 1 ? make_unary : make_binary;
        for (uint32_t op = runs[i].first; op <= runs[i].last; op++) {
            check_add_op(list, make, op, runs[i].inputs);
            check_add(list, with_extremes(make(op, F32, 19), op == TENON_OP_SILU_BACK ? 2 : 1));
            check_add(list, lengthened(make(op, F32, 1), check_draw(list, 1025, 1100), 3));
            check_add(list, lengthened(make(op, F32, 1), LONG_ROW, 1));
        }
    }
    check_add_op(list, make_unary, TENON_OP_XIELU, 1);
    for (uint32_t op = TENON_OP_FLOOR; op <= TENON_OP_TRUNC; op++) {
        static const double edges[] = {
            0.5, -0.5, 1.5, -2.5, 0x1.fffffep-2, 0x1p23 - 0.5, 0x1p23 + 1, -0x1p31, 0x1p31 + 256};
        check_case c = make_unary(op, F32, 19);
        c.note = "ties and large values";
        c.tensors[1] = (check_tensor){F32, SHAPE(19, 3, 2, 2), LIST(edges)};
        check_add(list, c);
    }
    for (size_t i = 0; i < COUNT(check_floats); i++) {
        check_case c = make_binary(TENON_OP_CLAMPED_SWIGLU, check_floats[i], 37);
        c.note = "no bias";
        c.nodes->params.clamped_swiglu.flags = TENON_SWIGLU_NO_BIAS;
        check_add(list, c);
    }
    for (uint32_t op = TENON_OP_ADD; op <= TENON_OP_DIV; op++) {
        list_broadcasts(list, op);
        check_add(list, with_extremes(make_binary(op, F32, 19), 2));
    }
    for (uint32_t op = TENON_OP_SIN; op <= TENON_OP_COS; op++) {
        check_case turns = make_unary(op, F32, 257);
        turns.note = "thousands of turns";
        turns.tensors[1].low = -16000;
        turns.tensors[1].high = 16000;
        check_add(list, turns);
    }
    check_add(list, lengthened(make_binary(TENON_OP_ADD, F32, 1), 100003, 1));
    check_add_drilled(list, lengthened(make_binary(TENON_OP_ADD, F32, 1), 1024, 33));
    check_add(list, lengthened(make_binary(TENON_OP_SWIGLU, F32, 1), 3, 65537));
    check_case c = lengthened(make_binary(TENON_OP_ADD, F32, 1), 33553921, 1);
    c.is_large = true;
    c.note = "more than 65,535 workgroups of 512";
    check_add(list, c);
}

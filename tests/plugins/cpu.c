#include "cpu.h"

#include "support/tiers.h"

enum { THREAD_COUNTS = 2 };

bool use_setting(int index) {
    static const char *tiers[MOST_TIERS];
    static int count;
    count = count ? count : list_tiers(tiers);
    if (index >= THREAD_COUNTS * count) {
        return false;
    }
    rig.backend = "cpu";
    rig.isa = tiers[index / THREAD_COUNTS];
    rig.threads = index % THREAD_COUNTS ? 3 : 1;
    return true;
}

void assert_agrees(float *(*evaluate)(const void *call), const void *call, size_t count,
                   double bound) {
    rig.backend = "reference";
    rig.isa = NULL;
    const float *wanted = evaluate(call), *previous = wanted;
    for (int i = 0; use_setting(i); i++) {
        const float *got = evaluate(call);
        const char *tier = rig.isa ? rig.isa : "the best tier";
        double error = relative_error(got, wanted, count);
        ck_assert_msg(error <= bound, "%s is off by %g", tier, error);
        ck_assert_msg(rig.threads == 1 || memcmp(got, previous, count * sizeof *got) == 0,
                      "%s depends on the thread count", tier);
        previous = got;
    }
}

struct op_call {
    uint32_t op;
    const void *params;
    const struct inputs *inputs;
    struct shape shape;
};

static float *evaluate_op(const void *argument) {
    const struct op_call *call = argument;
    return compute(call->op, call->params, call->inputs, call->shape);
}

void assert_op_agrees(uint32_t op, const void *params, const struct inputs *inputs,
                      struct shape shape, double bound) {
    assert_agrees(evaluate_op, &(struct op_call){op, params, inputs, shape},
                  shape.n[0] * shape.n[1] * shape.n[2] * shape.n[3], bound);
}

tenon_operand exact_columns(struct shape shape, uint64_t seed) {
    tenon_operand x = zeros(F32, shape);
    for (int64_t i = 0; i < tenon_elements(&x); i++) {
        ((float *)x.memory)[i] = (i % 32 == 7 ? 127 : rintf(127 * random_float(&seed))) / 128;
    }
    return x;
}

tenon_operand as_weight(tenon_operand x) {
    x.flags = TENON_OPERAND_CONSTANT;
    return x;
}

tenon_operand transposed(tenon_operand x, int a, int b) {
    tenon_operand view = x;
    view.shape[a] = x.shape[b];
    view.shape[b] = x.shape[a];
    view.strides[a] = x.strides[b];
    view.strides[b] = x.strides[a];
    return view;
}

int main(void) {
    TCase *(*const cases[])(void) = {cpu_matmul_tests, cpu_attention_tests, cpu_row_tests,
                                     cpu_window_tests, NULL};
    return run_suite("cpu", cases);
}

#include "judge.h"

#include "kernels.h"
#include "story.h"

#include <math.h>

/* Aligned for any type. */
typedef int64_t store_copy[MOST_VALUES / 2];

static tenon_operand locate(const struct program *program, const struct view *x,
                            const struct place *places) {
    tenon_operand operand = x->layout;
    operand.memory = program->stores[places[x->root].store].judged;
    operand.offset += places[x->root].offset;
    return operand;
}

static tenon_operand copy_of(tenon_operand x, store_copy copy) {
    x.memory = memcpy(copy, tenon_row_at(&x, 0, 0, 0), tenon_span(&x));
    x.offset = 0;
    return x;
}

static tenon_operand packed_copy_of(tenon_operand plain, store_copy copy) {
    tenon_operand x = copy_of(plain, copy);
    const tenon_packing_table *table = cpu_kernels.packing;
    uint64_t unit = table->unit_rows(cpu_kernels.device, &x) * tenon_row_bytes(x.type, x.shape[0]);
    for (uint64_t at = 0; at + unit <= tenon_span(&x); at += unit) {
        table->pack(cpu_kernels.device, &x, (char *)x.memory + at, (char *)plain.memory + at);
    }
    x.flags = TENON_OPERAND_CONSTANT | TENON_OPERAND_PACKED;
    return x;
}

static void decode(const tenon_operand *x, float *values) {
    const int64_t *n = x->shape;
    tenon_operand dense = tenon_dense(TENON_TYPE_F32, n[0], n[1], n[2], n[3]);
    dense.memory = values;
    kernels_convert(&dense, x);
}

/* The root mean square of x, or of its difference from `other`. */
static double magnitude(const tenon_operand *x, const tenon_operand *other) {
    static float a[MOST_VALUES], b[MOST_VALUES];
    decode(x, a);
    if (other) {
        decode(other, b);
    }
    double sum = 0;
    for (int64_t i = 0; i < tenon_elements(x); i++) {
        double value = other ? (double)a[i] - b[i] : a[i];
        sum += value * value;
    }
    return sqrt(sum / (double)tenon_elements(x));
}

/* The relative error that an operand's type allows. */
static double tolerance_of(const tenon_operand *x) {
    if (x->type == TENON_TYPE_F32 || tenon_type_is_integer(x->type)) {
        return 1e-4;
    }
    return x->type == TENON_TYPE_F16 ? 3e-3 : 0.04;
}

/* The error is relative to the result, or to its terms if they cancel. */
static tenon_status compare(const tenon_node *node, const tenon_operand *wanted,
                            tenon_error *error) {
    double tolerance = tolerance_of(wanted), scale = magnitude(wanted, NULL);
    double terms = sqrt((double)node->inputs[0]->shape[0]);
    for (uint32_t i = 0; i < node->input_count; i++) {
        const tenon_operand *x = node->inputs[i];
        if (x && !tenon_type_is_integer(x->type)) {
            tolerance = fmax(tolerance, tolerance_of(x));
            terms *= magnitude(x, NULL);
        }
    }
    bool is_sum = node->op == TENON_OP_MATMUL || node->op == TENON_OP_MATMUL_ID ||
                  node->op == TENON_OP_CONV_2D || node->op == TENON_OP_SUM_ROWS;
    if (is_sum || node->op == TENON_OP_NORM) {
        scale = fmax(scale, is_sum ? terms : magnitude(node->inputs[0], NULL));
    }
    double allowed = tolerance * scale + 1e-6;
    double miss = magnitude(node->output, wanted);
    return miss <= allowed
               ? TENON_OK
               : TENON_FAIL(error, WRONG_RESULT, "%s on the CPU is %g from the reference, over %g",
                            tenon_op_name(node->op), miss, allowed);
}

tenon_status judge_node(const struct program *program, const struct instruction *node,
                        const struct place *places, enum method method, tenon_error *error) {
    static store_copy before[MOST_INPUTS], apart, packed;
    tenon_operand operands[MOST_INPUTS] = {0};
    const tenon_operand *inputs[MOST_INPUTS] = {0};
    for (uint32_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i].layout.size) {
            operands[i] = copy_of(locate(program, &node->inputs[i], places), before[i]);
            inputs[i] = &operands[i];
        }
    }
    tenon_operand output = locate(program, &node->output, places);
    bool is_exact = method == BY_REFERENCE || !inputs[0]; /* a fill */
    tenon_operand wanted = is_exact ? output : copy_of(output, apart);
    tenon_node plain = {sizeof plain, node->op, "judged",         &node->params,
                        &wanted,      inputs,   node->input_count};
    tenon_status status = kernels_run(&reference_kernels, &plain, program->valid_length, error);
    if (status != TENON_OK || is_exact) {
        return status;
    }
    plain.output = &output;
    tenon_operand weight =
        method == BY_CPU_PACKED ? packed_copy_of(operands[0], packed) : operands[0];
    inputs[0] = &weight;
    status = kernels_run(&cpu_kernels, &plain, program->valid_length, error);
    inputs[0] = &operands[0];
    return status ? status : compare(&plain, &wanted, error);
}

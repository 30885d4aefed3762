/* Recurrences. A step takes one head of one sequence through all its tokens. */
#include "op.h"

#include <inttypes.h>
#include <math.h>

static void load_state(double *to, const tenon_operand *states, int64_t head, int64_t index) {
    for (int64_t i = 0; i < states->shape[1]; i++) {
        row_load(to + i * states->shape[0], states, (row){i, head, index});
    }
}

/* Stores the run of `count` values that has number `index` among those from `start` on. */
static void store_run(const job *task, int64_t start, int64_t index, int64_t count,
                      const double *from) {
    row_store_part(task->output, (row){0}, start + index * count, count, from);
}

static double softplus(double x) {
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

/* `at` is the head, the token and the sequence. Returns the results, which are in `scratch`. */
static const double *scan_token(const job *task, row at, double *state, double *scratch) {
    const tenon_operand *const *in = task->inputs;
    int64_t size = in[0]->shape[0], channels = in[0]->shape[1], heads = in[0]->shape[2];
    row group = {at.i1 / (heads / in[4]->shape[1]), at.i2, at.i3};
    double *x = row_load(scratch, in[1], at);
    const double *b = row_load(x + channels, in[4], group);
    const double *c = row_load(x + channels + size, in[5], group);
    double *decay = row_load(x + channels + 2 * size, in[3], (row){at.i1, 0, 0});
    double step;
    row_load_part(&step, in[2], (row){at.i2, at.i3, 0}, at.i1, 1);
    step = softplus(step);
    for (int64_t i = 0; i < size; i++) {
        decay[i] = i < in[3]->shape[0] ? exp(step * decay[i]) : decay[0];
    }
    for (int64_t d = 0; d < channels; d++, state += size) {
        for (int64_t i = 0; i < size; i++) {
            state[i] = state[i] * decay[i] + step * x[d] * b[i];
        }
        x[d] = row_dot(state, c, size);
    }
    return x;
}

static tenon_status ssm_scan(const job *task, row at) {
    const tenon_operand *states = task->inputs[0], *x = task->inputs[1];
    int64_t head = at.i1, sequence = at.i2, heads = x->shape[1], tokens = x->shape[2];
    int64_t id = row_integer(task->inputs[6], (row){0}, sequence);
    if (id < 0 || id >= states->shape[3]) {
        return TENON_FAIL(task->error, TENON_OUT_OF_RANGE,
                          "state index %" PRId64 " is out of range: there are %" PRId64 " states",
                          id, states->shape[3]);
    }
    int64_t area = states->shape[0] * states->shape[1];
    double *state = task->scratch;
    load_state(state, states, head, id);
    for (int64_t t = 0; t < tokens; t++) {
        const double *results = scan_token(task, (row){head, t, sequence}, state, state + area);
        store_run(task, 0, head + heads * (t + tokens * sequence), x->shape[0], results);
    }
    store_run(task, tenon_elements(x), head + heads * sequence, area, state);
    return TENON_OK;
}

/* `at` is the head and the token. Returns the results, which are in `scratch`. */
static const double *wkv_token(const job *task, row at, double *state, double *scratch) {
    int64_t size = task->inputs[0]->shape[0];
    double *results = memset(scratch, 0, (size_t)size * sizeof *scratch);
    const double *in[5];
    for (int i = 0; i < 5; i++) {
        in[i] = row_load(scratch + (i + 1) * size, task->inputs[i], at);
    }
    const double *k = in[0], *v = in[1], *r = in[2], *first = in[3], *decay = in[4];
    for (int64_t i = 0; i < size; i++, state += size) {
        for (int64_t j = 0; j < size; j++) {
            results[j] += r[i] * (first[i] * k[i] * v[j] + state[j]);
            state[j] = state[j] * decay[i] + k[i] * v[j];
        }
    }
    return results;
}

static tenon_status rwkv_wkv6(const job *task, row at) {
    const tenon_operand *k = task->inputs[0], *states = task->inputs[5];
    int64_t head = at.i1, sequence = at.i2, size = k->shape[0], heads = k->shape[1];
    int64_t tokens = k->shape[2] / states->shape[3];
    double *state = task->scratch;
    load_state(state, states, head, sequence);
    for (int64_t t = sequence * tokens; t < (sequence + 1) * tokens; t++) {
        const double *results = wkv_token(task, (row){head, t, 0}, state, state + size * size);
        store_run(task, 0, head + heads * t, size, results);
    }
    store_run(task, tenon_elements(k), head + heads * sequence, size * size, state);
    return TENON_OK;
}

static void measure_heads(const tenon_operand *states, int64_t sequences, int64_t tokens,
                          work *needs) {
    int64_t area = states->shape[0] * states->shape[1];
    needs->grid = (row){states->shape[2], sequences, 1};
    needs->scratch = area + 3 * (states->shape[0] + states->shape[1]) + 1;
    needs->operations = 3 * (double)needs->scratch * (double)(tokens + 1);
}

static void measure_ssm_scan(const tenon_node *node, work *needs) {
    const tenon_operand *x = node->inputs[1];
    measure_heads(node->inputs[0], x->shape[3], x->shape[2], needs);
}

static void measure_rwkv_wkv6(const tenon_node *node, work *needs) {
    const tenon_operand *states = node->inputs[5];
    measure_heads(states, states->shape[3], node->inputs[0]->shape[2] / states->shape[3], needs);
}

const reference_op recurrence_ops[] = {
    {TENON_OP_SSM_SCAN, ssm_scan, .measure = measure_ssm_scan},
    {TENON_OP_RWKV_WKV6, rwkv_wkv6, .measure = measure_rwkv_wkv6},
    {0},
};

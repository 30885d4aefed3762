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

/* Takes a head's state through the token `at`, and returns the results, which are in `scratch`. */
typedef const double *token_function(const job *task, row at, double *state, double *scratch);

/* `x` has the shape of the results, and `at` is the head and the sequence. Where `x` has no
 * dimension for sequences, they follow each other among its tokens. */
static void run_head(const job *task, const tenon_operand *x, const tenon_operand *states,
                     int64_t sequences, int64_t first_state, row at, token_function *advance) {
    const tenon_recurrence_params *params = task->params;
    int64_t head = at.i1, sequence = at.i2, heads = x->shape[1];
    int64_t tokens = x->shape[2] * x->shape[3] / sequences;
    int64_t area = states->shape[0] * states->shape[1];
    double *state = task->scratch;
    load_state(state, states, head, first_state);
    for (int64_t done = 0; done <= tokens; done++) {
        int64_t age = tokens - done, t = done + tokens * sequence;
        if (age <= (params ? params->snapshots : 0)) {
            store_run(task, tenon_elements(x), head + heads * (sequence + sequences * age), area,
                      state);
        }
        if (age > 0) {
            row token = {head, t % x->shape[2], t / x->shape[2]};
            store_run(task, 0, head + heads * t, x->shape[0],
                      advance(task, token, state, state + area));
        }
    }
}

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
    int64_t id = row_integer(task->inputs[6], (row){0}, at.i2);
    if (id < 0 || id >= states->shape[3]) {
        return TENON_FAIL(task->error, TENON_OUT_OF_RANGE,
                          "state index %" PRId64 " is out of range: there are %" PRId64 " states",
                          id, states->shape[3]);
    }
    run_head(task, x, states, x->shape[3], id, at, scan_token);
    return TENON_OK;
}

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
    const tenon_operand *states = task->inputs[5];
    run_head(task, task->inputs[0], states, states->shape[3], at.i2, at, wkv_token);
    return TENON_OK;
}

static const double *wkv7_token(const job *task, row at, double *state, double *scratch) {
    int64_t size = task->inputs[0]->shape[0];
    double *in[6];
    for (int i = 0; i < 6; i++) {
        in[i] = row_load(scratch + i * size, task->inputs[i], at);
    }
    const double *r = in[0], *decay = in[1], *k = in[2], *a = in[4], *b = in[5];
    double *v = in[3];
    for (int64_t j = 0; j < size; j++, state += size) {
        double recalled = row_dot(state, a, size);
        for (int64_t i = 0; i < size; i++) {
            state[i] = state[i] * decay[i] + v[j] * k[i] + recalled * b[i];
        }
        v[j] = row_dot(state, r, size);
    }
    return v;
}

static tenon_status rwkv_wkv7(const job *task, row at) {
    const tenon_operand *states = task->inputs[6];
    run_head(task, task->inputs[0], states, states->shape[3], at.i2, at, wkv7_token);
    return TENON_OK;
}

static const double *delta_token(const job *task, row at, double *state, double *scratch) {
    const tenon_operand *const *in = task->inputs;
    int64_t size = in[0]->shape[0];
    row group = {at.i1, at.i2, at.i3 / (in[2]->shape[3] / in[0]->shape[3])};
    const double *q = row_load(scratch, in[0], group), *k = row_load(scratch + size, in[1], group);
    const double *gate = row_load(scratch + 2 * size, in[3], at);
    double *v = row_load(scratch + 3 * size, in[2], at), beta;
    row_load(&beta, in[4], at);
    for (int64_t j = 0; j < in[2]->shape[0]; j++, state += size) {
        for (int64_t i = 0; i < size; i++) {
            state[i] *= exp(gate[i % in[3]->shape[0]]);
        }
        double change = beta * (v[j] - row_dot(state, k, size));
        for (int64_t i = 0; i < size; i++) {
            state[i] += change * k[i];
        }
        v[j] = row_dot(state, q, size) / sqrt((double)size);
    }
    return v;
}

static tenon_status gated_delta(const job *task, row at) {
    const tenon_operand *states = task->inputs[5];
    run_head(task, task->inputs[2], states, states->shape[3], at.i2, at, delta_token);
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

static void measure_gated_delta(const tenon_node *node, work *needs) {
    const tenon_operand *v = node->inputs[2];
    measure_heads(node->inputs[5], v->shape[3], v->shape[2], needs);
}

static void measure_rwkv(const tenon_node *node, work *needs) {
    const tenon_operand *states = node->inputs[node->input_count - 1];
    measure_heads(states, states->shape[3], node->inputs[0]->shape[2] / states->shape[3], needs);
}

const reference_op recurrence_ops[] = {
    {TENON_OP_SSM_SCAN, ssm_scan, .measure = measure_ssm_scan},
    {TENON_OP_RWKV_WKV6, rwkv_wkv6, .measure = measure_rwkv},
    {TENON_OP_RWKV_WKV7, rwkv_wkv7, .measure = measure_rwkv},
    {TENON_OP_GATED_DELTA, gated_delta, .measure = measure_gated_delta},
    {0},
};

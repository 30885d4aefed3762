/* ssm_scan and rwkv_wkv6. A task takes one head of one sequence through all its tokens, with the
 * state's rows padded with zeros to whole vectors. Where a head has one channel, as in the first
 * Mamba, a task takes a block of heads instead, each in a lane. */
#include "ops.h"
#include "rows.h"

#include <math.h>

enum { HEAD_ROWS = 6 }; /* besides the state's */

typedef struct head {
    int64_t size, padded, channels;
    float *state, *rows[HEAD_ROWS];
} head;

static const tenon_operand *states_of(const tenon_node *node) {
    return node->inputs[node->op == TENON_OP_SSM_SCAN ? 0 : 5];
}

static head carve_head(cpu_carver *carver, const cpu_kernels *kernels, const tenon_node *node) {
    const int64_t *shape = states_of(node)->shape;
    head h = {shape[0], cpu_round_up(shape[0], kernels->attention.lanes), .channels = shape[1]};
    h.state = cpu_carve_floats(carver, h.padded * h.channels);
    for (int i = 0; i < HEAD_ROWS; i++) {
        h.rows[i] = cpu_carve_floats(carver, cpu_max(h.padded, h.channels));
    }
    return h;
}

static float *load_row(const cpu_job *job, uint32_t input, cpu_place at, float *to) {
    const tenon_operand *x = job->node->inputs[input];
    cpu_decode(job->kernels, x, cpu_row(x, at), 0, x->shape[0], to);
    return to;
}

static head start_head(const cpu_job *job, int64_t number, int64_t state_index, void *scratch) {
    cpu_carver carver = {scratch, 0};
    head h = carve_head(&carver, job->kernels, job->node);
    const tenon_operand *states = states_of(job->node);
    memset(scratch, 0, carver.used);
    for (int64_t i = 0; i < h.channels; i++) {
        cpu_decode(job->kernels, states, tenon_row_at(states, i, number, state_index), 0, h.size,
                   h.state + i * h.padded);
    }
    return h;
}

static void store_run(cpu_job *job, int64_t start, int64_t count, const float *values) {
    const tenon_operand *out = job->node->output;
    cpu_store(job, out, tenon_row_at(out, 0, 0, 0), start, count, values);
}

/* The states follow the results, of which there are as many as input 1 has values. `number` counts
 * the heads of all sequences, and then those of each snapshot. */
static void store_state(cpu_job *job, const head *h, int64_t number) {
    for (int64_t i = 0; i < h->channels; i++) {
        store_run(job, tenon_elements(job->node->inputs[1]) + (number * h->channels + i) * h->size,
                  h->size, h->state + i * h->padded);
    }
}

/* `at` is the head, the token and the sequence. Returns the results. */
static const float *scan_token(const cpu_job *job, const head *h, cpu_place at) {
    const tenon_operand *const *in = job->node->inputs;
    cpu_place group = {at.i1 / (in[0]->shape[2] / in[4]->shape[1]), at.i2, at.i3};
    float *x = load_row(job, 1, at, h->rows[0]), *decay = h->rows[1], step;
    const float *b = load_row(job, 4, group, h->rows[2]), *c = load_row(job, 5, group, h->rows[3]);
    cpu_decode(job->kernels, in[2], tenon_row_at(in[2], at.i2, at.i3, 0), at.i1, 1, &step);
    step = fmaxf(step, 0) + log1pf(expf(-fabsf(step)));
    cpu_decode(job->kernels, in[3], tenon_row_at(in[3], at.i1, 0, 0), 0, h->size, decay);
    job->kernels->rescale(decay, decay, 0, step, h->size);
    job->kernels->maps[TENON_OP_EXP](decay, decay, decay, h->size, NULL);
    for (int64_t i = 0; i < h->channels; i++) {
        x[i] =
            job->kernels->scan_row(h->state + i * h->padded, decay, b, c, step * x[i], h->padded);
    }
    return x;
}

/* The state that a sequence starts from. If there is no such, fails the job and is negative. */
static int32_t first_state(cpu_job *job, int64_t sequence) {
    const tenon_operand *ids = job->node->inputs[6];
    int32_t id =
        *(const int32_t *)((char *)tenon_row_at(ids, 0, 0, 0) + sequence * ids->strides[0]);
    if (id < 0 || id >= states_of(job->node)->shape[3]) {
        job->status = TENON_OUT_OF_RANGE;
        return -1;
    }
    return id;
}

static bool keeps_snapshot(const cpu_job *job, int64_t age) {
    const tenon_recurrence_params *params = job->node->params;
    return params && age <= params->snapshots;
}

static void scan_heads(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_operand *x = job->node->inputs[1];
    int64_t heads = x->shape[1], tokens = x->shape[2];
    for (int64_t task = begin; task < end; task++) {
        int64_t number = task % heads, sequence = task / heads;
        int32_t id = first_state(job, sequence);
        if (id < 0) {
            continue;
        }
        head h = start_head(job, number, id, scratch);
        for (int64_t t = 0; t < tokens; t++) {
            if (keeps_snapshot(job, tokens - t)) {
                store_state(job, &h, task + (tokens - t) * heads * x->shape[3]);
            }
            store_run(job, (number + heads * (t + tokens * sequence)) * h.channels, h.channels,
                      scan_token(job, &h, (cpu_place){number, t, sequence}));
        }
        store_state(job, &h, task);
    }
}

static bool has_head_lanes(const tenon_node *node) {
    return node->op == TENON_OP_SSM_SCAN && states_of(node)->shape[1] == 1;
}

static cpu_scan_block carve_block(cpu_carver *carver, int64_t size) {
    cpu_scan_block block = {.size = size};
    block.state = cpu_carve_floats(carver, size * CPU_SCAN_HEADS);
    block.a = cpu_carve_floats(carver, size * CPU_SCAN_HEADS);
    block.dt = cpu_carve_floats(carver, CPU_SCAN_HEADS);
    block.x = cpu_carve_floats(carver, CPU_SCAN_HEADS);
    block.b = cpu_carve_floats(carver, size);
    block.c = cpu_carve_floats(carver, size);
    return block;
}

static void gather(float *to, const void *from, int64_t stride, int64_t count) {
    cpu_copy_strided((char *)to, sizeof *to, from, stride, sizeof *to, count);
}

/* `at` is the first of `count` heads in one group, the token and the sequence. */
static void scan_block_token(cpu_job *job, const cpu_scan_block *block, cpu_place at,
                             int64_t count) {
    const tenon_operand *const *in = job->node->inputs;
    const int64_t *shape = in[1]->shape;
    cpu_place group = {at.i1 / (shape[1] / in[4]->shape[1]), at.i2, at.i3};
    load_row(job, 4, group, block->b);
    load_row(job, 5, group, block->c);
    gather(block->x, cpu_row(in[1], at), in[1]->strides[1], count);
    cpu_decode(job->kernels, in[2], tenon_row_at(in[2], at.i2, at.i3, 0), at.i1, count, block->dt);
    job->kernels->scan_lanes(block);
    store_run(job, at.i1 + shape[1] * (at.i2 + shape[2] * at.i3), count, block->x);
}

/* `first` is the number of the block's first head, as for store_state. */
static void store_block(cpu_job *job, const cpu_scan_block *block, int64_t first, int64_t count) {
    for (int64_t lane = 0; lane < count; lane++) {
        gather(block->b, block->state + lane, CPU_SCAN_HEADS * sizeof(float), block->size);
        store_run(job, tenon_elements(job->node->inputs[1]) + (first + lane) * block->size,
                  block->size, block->b);
    }
}

static void scan_block(cpu_job *job, int64_t first, int64_t count, int64_t sequence,
                       void *scratch) {
    const tenon_operand *states = states_of(job->node), *x = job->node->inputs[1],
                        *a = job->node->inputs[3];
    int32_t id = first_state(job, sequence);
    if (id < 0) {
        return;
    }
    cpu_carver carver = {scratch, 0};
    cpu_scan_block block = carve_block(&carver, states->shape[0]);
    memset(scratch, 0, carver.used);
    const char *state = tenon_row_at(states, 0, first, id), *decays = tenon_row_at(a, first, 0, 0);
    for (int64_t i = 0; i < block.size; i++) {
        gather(block.state + i * CPU_SCAN_HEADS, state + i * states->strides[0], states->strides[2],
               count);
        gather(block.a + i * CPU_SCAN_HEADS, decays + cpu_wrap(i, a->shape[0]) * a->strides[0],
               a->strides[1], count);
    }
    for (int64_t t = 0, age = x->shape[2]; age > 0; t++, age--) {
        if (keeps_snapshot(job, age)) {
            store_block(job, &block, (age * x->shape[3] + sequence) * x->shape[1] + first, count);
        }
        scan_block_token(job, &block, (cpu_place){first, t, sequence}, count);
    }
    store_block(job, &block, sequence * x->shape[1] + first, count);
}

static int64_t group_blocks(const tenon_node *node) {
    return cpu_divide_up(node->inputs[1]->shape[1] / node->inputs[4]->shape[1], CPU_SCAN_HEADS);
}

static void scan_blocks(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    int64_t groups = job->node->inputs[4]->shape[1], blocks = group_blocks(job->node);
    int64_t group_heads = job->node->inputs[1]->shape[1] / groups;
    for (int64_t task = begin; task < end; task++) {
        int64_t first = task % blocks * CPU_SCAN_HEADS, group = task / blocks % groups;
        scan_block(job, group * group_heads + first, cpu_min(CPU_SCAN_HEADS, group_heads - first),
                   task / blocks / groups, scratch);
    }
}

/* `at` is the head and the token. Returns the results. */
static const float *mix_token(const cpu_job *job, const head *h, cpu_place at) {
    const cpu_kernels *kernels = job->kernels;
    const float *k = load_row(job, 0, at, h->rows[0]), *v = load_row(job, 1, at, h->rows[1]);
    const float *r = load_row(job, 2, at, h->rows[2]), *decay = load_row(job, 4, at, h->rows[3]);
    float *bonus = load_row(job, 3, at, h->rows[4]), *results = h->rows[5];
    kernels->maps[TENON_OP_MUL](bonus, bonus, k, h->size, NULL);
    kernels->maps[TENON_OP_MUL](bonus, bonus, r, h->size, NULL);
    kernels->rescale(results, v, 0, kernels->sum(bonus, h->size), h->padded);
    for (int64_t i = 0; i < h->size; i++) {
        kernels->mix_row(results, h->state + i * h->padded, v, r[i], k[i], decay[i], h->padded);
    }
    return results;
}

static void mix_heads(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_operand *k = job->node->inputs[0];
    int64_t heads = k->shape[1], tokens = k->shape[2] / states_of(job->node)->shape[3];
    for (int64_t task = begin; task < end; task++) {
        int64_t number = task % heads, sequence = task / heads;
        head h = start_head(job, number, sequence, scratch);
        for (int64_t t = sequence * tokens; t < (sequence + 1) * tokens; t++) {
            store_run(job, (number + heads * t) * h.size, h.size,
                      mix_token(job, &h, (cpu_place){number, t, 0}));
        }
        store_state(job, &h, task);
    }
}

static const char *query(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    cpu_carver carver = {0};
    head h = carve_head(&carver, &device->kernels, node);
    if (has_head_lanes(node)) {
        carver.used = 0;
        carve_block(&carver, h.size);
    }
    bid->thread_workspace_bytes = carver.used;
    bid->nanoseconds =
        cpu_estimate(device, node, 8 * (double)h.padded * (double)tenon_elements(node->inputs[1]));
    return h.size > 0 ? NULL : "the state is empty";
}

static void run(cpu_job *job) {
    const tenon_operand *states = states_of(job->node);
    bool scans = job->node->op == TENON_OP_SSM_SCAN;
    int64_t sequences = (scans ? job->node->inputs[1] : states)->shape[3];
    int64_t tokens = job->node->inputs[1]->shape[2] / (scans ? 1 : sequences);
    if (has_head_lanes(job->node)) {
        cpu_for_ranges(job, sequences * job->node->inputs[4]->shape[1] * group_blocks(job->node),
                       (tokens + 2) * states->shape[0] * CPU_SCAN_HEADS, scan_blocks);
        return;
    }
    cpu_for_ranges(job, states->shape[2] * sequences,
                   (tokens + 2) * states->shape[0] * states->shape[1],
                   scans ? scan_heads : mix_heads);
}

const cpu_op cpu_recurrence = {query, run};

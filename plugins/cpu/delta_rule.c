/* gated_delta and rwkv_wkv7. The rows of a head's state never meet, so a task takes as many as stay
 * in the first-level cache through all of a sequence's tokens. */
#include "delta_rule.h"

#include "ops.h"
#include "rows.h"

#include <math.h>

enum { TASK_ROWS = 32, VECTORS = 5 };

typedef struct rule {
    const tenon_operand *states, *values;
    const tenon_operand *kept; /* gets the last state too; may be null */
    int64_t size, padded;      /* of a state's row, and with zeros to whole vectors */
    int64_t blocks;            /* of rows, in a head */
    int64_t sequences, tokens, snapshots;
} rule;

typedef struct rule_space {
    float *state, *values, *vectors[VECTORS];
} rule_space;

static rule rule_of(const cpu_kernels *kernels, const tenon_node *node) {
    const tenon_recurrence_params *params = node->params;
    const tenon_operand *states = node->inputs[node->input_count - 1];
    const tenon_operand *values = node->inputs[node->op == TENON_OP_GATED_DELTA ? 2 : 3];
    return (rule){.states = states,
                  .values = values,
                  .size = states->shape[0],
                  .padded = cpu_round_up(states->shape[0], kernels->attention.lanes),
                  .blocks = cpu_divide_up(states->shape[1], TASK_ROWS),
                  .sequences = states->shape[3],
                  .tokens = values->shape[2] * values->shape[3] / states->shape[3],
                  .snapshots = params ? params->snapshots : 0};
}

static rule_space carve(cpu_carver *carver, const rule *r) {
    rule_space s;
    for (int i = 0; i < VECTORS; i++) {
        s.vectors[i] = cpu_carve_floats(carver, r->padded);
    }
    s.values = cpu_carve_floats(carver, TASK_ROWS);
    s.state = cpu_carve_floats(carver, TASK_ROWS * r->padded);
    return s;
}

/* A row of an input, in whole vectors. `spare` ends in zeros. */
static const float *load_padded(const cpu_job *job, uint32_t input, cpu_place at, float *spare) {
    const rule *r = job->state;
    const tenon_operand *x = job->node->inputs[input];
    if (r->size == r->padded) {
        return cpu_load(job->kernels, x, cpu_row(x, at), 0, r->size, spare);
    }
    cpu_decode(job->kernels, x, cpu_row(x, at), 0, r->size, spare);
    return spare;
}

/* `at` is the head, the token and the sequence. */
static void load_gated_token(const cpu_job *job, const rule_space *s, cpu_place at,
                             cpu_delta_step *step) {
    const rule *r = job->state;
    const tenon_operand *const *in = job->node->inputs;
    cpu_place group = {at.i1, at.i2, at.i3 / (r->sequences / in[0]->shape[3])};
    float *decay = s->vectors[2], *probe = s->vectors[3];
    step->query = load_padded(job, 0, group, s->vectors[0]);
    step->key = load_padded(job, 1, group, s->vectors[1]);
    if (in[3]->shape[0] == 1) {
        job->kernels->ramp(decay, expf(*(const float *)cpu_row(in[3], at)), 0, 0, r->padded);
    } else {
        const float *gate = load_padded(job, 3, at, decay);
        job->kernels->maps[TENON_OP_EXP](decay, gate, gate, r->size, NULL);
    }
    job->kernels->maps[TENON_OP_MUL](probe, decay, step->key, r->padded, NULL);
    step->decay = decay;
    step->probe = probe;
    step->beta = *(const float *)cpu_row(in[4], at);
}

static void load_rwkv_token(const cpu_job *job, const rule_space *s, cpu_place at,
                            cpu_delta_step *step) {
    step->query = load_padded(job, 0, at, s->vectors[0]);
    step->decay = load_padded(job, 1, at, s->vectors[1]);
    step->key = load_padded(job, 2, at, s->vectors[2]);
    step->probe = load_padded(job, 4, at, s->vectors[3]);
    step->erased = load_padded(job, 5, at, s->vectors[4]);
}

/* Takes rows through the token that has this number among those of all sequences. */
static void advance(cpu_job *job, const rule_space *s, int64_t head, int64_t token,
                    int64_t first_row, cpu_delta_step *step) {
    const rule *r = job->state;
    const tenon_operand *out = job->node->output;
    const int64_t *n = r->values->shape;
    cpu_place at = {head, token % n[2], token / n[2]};
    bool is_gated = job->node->op == TENON_OP_GATED_DELTA;
    (is_gated ? load_gated_token : load_rwkv_token)(job, s, at, step);
    cpu_decode(job->kernels, r->values, cpu_row(r->values, at), first_row, step->rows, s->values);
    job->kernels->delta_step(step);
    if (is_gated) {
        job->kernels->rescale(s->values, s->values, 0, 1 / sqrtf((float)r->size), step->rows);
    }
    cpu_store(job, out, tenon_row_at(out, 0, 0, 0), (token * n[1] + head) * n[0] + first_row,
              step->rows, s->values);
    step->from = step->to;
    step->from_stride = step->length;
}

static void store_state(cpu_job *job, const tenon_operand *out, int64_t start,
                        const cpu_delta_step *step) {
    const rule *r = job->state;
    for (int64_t i = 0; i < step->rows; i++) {
        cpu_store(job, out, tenon_row_at(out, 0, 0, 0), start + i * r->size, r->size,
                  step->from + i * step->from_stride);
    }
}

/* Where it can, the first token reads the given state, and the last writes the final one. */
static void run_block(cpu_job *job, const rule_space *s, cpu_place first) {
    const rule *r = job->state;
    const tenon_operand *out = job->node->output, *states = r->states;
    const int64_t *n = states->shape;
    int64_t final =
        tenon_elements(r->values) + ((first.i3 * n[2] + first.i2) * n[1] + first.i1) * r->size;
    cpu_delta_step step = {.to = s->state,
                           .from = s->state,
                           .from_stride = r->padded,
                           .rows = cpu_min(TASK_ROWS, n[1] - first.i1),
                           .length = r->padded,
                           .values = s->values};
    const char *given = cpu_row(states, first);
    if (r->size == r->padded && cpu_has_f32_rows(states)) {
        step.from = (const float *)given;
        step.from_stride = states->strides[1] / sizeof(float);
    }
    for (int64_t i = 0; step.from == s->state && i < step.rows; i++) {
        float *row = memset(s->state + i * r->padded, 0, r->padded * sizeof(float));
        cpu_decode(job->kernels, states, given + i * states->strides[1], 0, r->size, row);
    }
    for (int64_t age = r->tokens; age > 0; age--) {
        if (age <= r->snapshots) {
            store_state(job, out, final + age * tenon_elements(states), &step);
        }
        if (age == 1 && r->size == r->padded) {
            step.to = cpu_target(out, tenon_row_at(out, 0, 0, 0), final, s->state);
        }
        advance(job, s, first.i2, (first.i3 + 1) * r->tokens - age, first.i1, &step);
    }
    store_state(job, out, final, &step);
    if (r->kept) {
        store_state(job, r->kept, final - tenon_elements(r->values), &step);
    }
}

static void run_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const rule *r = job->state;
    rule_space s = carve(&(cpu_carver){scratch, 0}, r);
    memset(scratch, 0, (char *)s.values - (char *)scratch);
    for (int64_t task = begin; task < end; task++) {
        int64_t head = task / r->blocks, heads = r->states->shape[2];
        run_block(job, &s, (cpu_place){task % r->blocks * TASK_ROWS, head % heads, head / heads});
    }
}

static const char *query(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    rule r = rule_of(&device->kernels, node);
    cpu_carver carver = {0};
    carve(&carver, &r);
    bid->thread_workspace_bytes = carver.used;
    bid->nanoseconds =
        cpu_estimate(device, node, 6 * (double)r.padded * (double)tenon_elements(r.values));
    return NULL;
}

static void run_rule(cpu_job *job, const rule *r) {
    job->state = r;
    cpu_for_ranges(job, r->blocks * r->states->shape[2] * r->sequences,
                   (r->tokens + 1) * TASK_ROWS * r->padded, run_range);
    job->state = NULL;
}

static void run(cpu_job *job) {
    rule r = rule_of(job->kernels, job->node);
    run_rule(job, &r);
}

const cpu_op cpu_delta_rule = {query, run};

tenon_status cpu_state_trip_run(const cpu_device *device, const state_trip *trip,
                                const tenon_launch *launch) {
    rule r = rule_of(&device->kernels, trip->node);
    tenon_operand cached = *r.states;
    if (trip->gather) {
        const tenon_operand *cache = trip->gather->inputs[0], *cells = trip->gather->inputs[1];
        int64_t cell = cpu_index(cells, tenon_row_at(cells, 0, 0, 0), 0);
        if (cell < 0 || cell >= cache->shape[1]) {
            return TENON_OUT_OF_RANGE;
        }
        cached.memory = cache->memory;
        cached.offset = cache->offset + cell * cache->strides[1];
    }
    r.states = &cached;
    r.kept = trip->kept.shape[0] ? &trip->kept : NULL;
    cpu_job job = {
        .device = device, .kernels = &device->kernels, .launch = launch, .node = trip->node};
    run_rule(&job, &r);
    return job.status;
}

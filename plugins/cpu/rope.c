/* Rotary position embedding. A token's sines and cosines serve all its heads. */
#include "ops.h"
#include "rows.h"

#include <math.h>

typedef struct rope_space {
    double *frequencies;
    uint8_t *sections; /* of each pair */
    float *cosines, *sines, *spare;
} rope_space;

static rope_space carve(cpu_carver *carver, int64_t length) {
    rope_space space;
    space.frequencies = cpu_carve(carver, length / 2 * (int64_t)sizeof(double));
    space.sections = cpu_carve(carver, length / 2);
    space.cosines = cpu_carve_floats(carver, length);
    space.sines = cpu_carve_floats(carver, length);
    space.spare = cpu_carve_floats(carver, length);
    return space;
}

static const char *query(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    (void)device;
    cpu_carver carver = {0};
    carve(&carver, node->output->shape[0]);
    bid->thread_workspace_bytes = carver.used;
    return NULL;
}

/* The dimensions over which the frequencies fall. */
static double span_of(const tenon_rope_params *p) {
    return p->flags & TENON_ROPE_AXIAL ? p->dimensions / 2.0 : p->dimensions;
}

/* The pair that turns `turns` times over YaRN's original context. */
static double yarn_pair(const tenon_rope_params *p, double turns, double (*whole)(double)) {
    double pair =
        span_of(p) * log(p->yarn_context / (2 * M_PI * turns)) / (2 * log((double)p->base));
    return p->flags & TENON_ROPE_YARN_EXACT ? pair : whole(pair);
}

/* Also says whether the pair starts its section. */
static uint8_t section_of(const tenon_rope_params *p, int64_t pair, bool *is_first) {
    int64_t cycle = (int64_t)p->sections[0] + p->sections[1] + p->sections[2] + p->sections[3];
    int64_t place = cycle ? pair % cycle : pair;
    uint8_t section = 0;
    if (p->flags & TENON_ROPE_INTERLEAVED) {
        section = place < 3 * (int64_t)p->sections[place % 3] ? place % 3 : 3;
    } else {
        for (; cycle && place >= p->sections[section]; section++) {
            place -= p->sections[section];
        }
    }
    *is_first = place == 0;
    return section;
}

static void find_frequencies(const cpu_job *job, const rope_space *space) {
    const tenon_rope_params *p = job->node->params;
    const tenon_operand *factors = job->node->inputs[2];
    int64_t pairs = p->dimensions / 2;
    const float *factor = factors ? cpu_load(job->kernels, factors, tenon_row_at(factors, 0, 0, 0),
                                             0, pairs, space->spare)
                                  : NULL;
    double low = 0, width = 1;
    if (p->yarn_mix != 0) {
        low = fmax(0, yarn_pair(p, p->yarn_beta_fast, floor));
        width = fmax(fmin(span_of(p) - 1, yarn_pair(p, p->yarn_beta_slow, ceil)) - low, 0.001);
    }
    double ratio = pow(p->base, -2 / span_of(p)), highest = p->flags & TENON_ROPE_INVERSE ? -1 : 1;
    double plain = highest;
    for (int64_t i = 0; i < pairs; i++) {
        bool is_first;
        space->sections[i] = section_of(p, i, &is_first);
        plain = is_first && p->flags & TENON_ROPE_AXIAL ? highest : plain;
        double mix =
            p->yarn_mix == 0 ? 0 : p->yarn_mix * (1 - fmin(fmax(((double)i - low) / width, 0), 1));
        space->frequencies[i] =
            plain / (factor ? factor[i] : 1) * (p->frequency_scale * (1 - mix) + mix);
        plain *= ratio;
    }
}

static void find_angles(const cpu_job *job, const rope_space *space, int64_t token) {
    const tenon_rope_params *p = job->node->params;
    const tenon_operand *positions = job->node->inputs[1];
    int64_t pairs = p->dimensions / 2;
    bool adjacent = p->pairing == TENON_ROPE_ADJACENT;
    for (int64_t i = 0; i < pairs; i++) {
        int64_t position =
            cpu_index(positions, tenon_row_at(positions, space->sections[i], 0, 0), token);
        /* Whole turns go while the angle is a double: f32 would lose late positions. */
        double turns = (double)position * space->frequencies[i] * (0.5 * M_1_PI);
        float angle = (float)((turns - rint(turns)) * (2 * M_PI));
        int64_t first = adjacent ? 2 * i : i, second = first + (adjacent ? 1 : pairs);
        float sine = p->magnitude * sinf(angle), cosine = p->magnitude * cosf(angle);
        space->cosines[first] = space->cosines[second] = cosine;
        space->sines[first] = -sine;
        space->sines[second] = sine;
    }
}

static void run_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_rope_params *p = job->node->params;
    const tenon_operand *in = job->node->inputs[0], *out = job->node->output;
    int64_t length = out->shape[0];
    rope_space space = carve(&(cpu_carver){scratch, 0}, length);
    find_frequencies(job, &space);
    for (int64_t i = begin; i < end; i++) {
        cpu_place at = cpu_place_of(out, i);
        if (i == begin || at.i1 == 0) {
            find_angles(job, &space, at.i2);
        }
        char *row = cpu_row(out, at);
        float *values = cpu_target(out, row, 0, space.spare);
        const float *x = cpu_load(job->kernels, in, cpu_row(in, at), 0, length, space.spare);
        if (p->dimensions < length) {
            memmove(values, x, length * sizeof(float));
        }
        if (p->dimensions > 0) {
            job->kernels->rotate[p->pairing](values + p->offset, x + p->offset, space.cosines,
                                             space.sines, p->dimensions);
        }
        cpu_store(job, out, row, 0, length, values);
    }
}

static void run(cpu_job *job) {
    cpu_for_ranges(job, tenon_rows(job->node->output), job->node->output->shape[0], run_range);
}

const cpu_op cpu_rope = {query, run};

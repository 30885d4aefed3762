/* key_scores. Each key of a tile has its own lane, so the sum over heads crosses none. */
#include "ops.h"
#include "rows.h"

#include <math.h>

enum { TASK_KEYS = 256, TASK_QUERIES = 32 }; /* the queries share the keys' decoding */

typedef struct score_space {
    float *panels; /* [tile][dimension][key] */
    float *keys, *queries, *weights, *products, *scores;
} score_space;

static score_space carve(cpu_carver *carver, const cpu_kernels *kernels, const tenon_operand *q) {
    int64_t d = q->shape[0], heads = q->shape[2], width = kernels->attention.tile_rows;
    score_space s;
    s.panels = cpu_carve_floats(carver, TASK_KEYS * d);
    s.keys = cpu_carve_floats(carver, width * d);
    s.queries = cpu_carve_floats(carver, heads * d);
    s.weights = cpu_carve_floats(carver, heads);
    s.products = cpu_carve_floats(carver, heads * width);
    s.scores = cpu_carve_floats(carver, TASK_KEYS);
    return s;
}

static void load_panel(const cpu_job *job, const score_space *s, float *panel, int64_t first,
                       int64_t batch) {
    const tenon_operand *q = job->node->inputs[0], *k = job->node->inputs[1];
    int64_t d = k->shape[0], width = job->kernels->attention.tile_rows;
    for (int64_t i = 0; i < width; i++) { /* spare lanes repeat the last key */
        const char *key = tenon_row_at(k, cpu_min(first + i, k->shape[1] - 1), 0,
                                       batch / (q->shape[3] / k->shape[3]));
        cpu_decode(job->kernels, k, key, 0, d, s->keys + i * d);
    }
    job->kernels->transpose((char *)panel, width * sizeof(float), (char *)s->keys,
                            d * sizeof(float), width, d, sizeof(float));
}

static void load_query(const cpu_job *job, const score_space *s, cpu_place at) {
    const tenon_operand *q = job->node->inputs[0], *weights = job->node->inputs[2];
    cpu_decode(job->kernels, weights, cpu_row(weights, at), 0, q->shape[2], s->weights);
    for (int64_t head = 0; head < q->shape[2]; head++) {
        cpu_decode(job->kernels, q, tenon_row_at(q, at.i1, head, at.i3), 0, q->shape[0],
                   s->queries + head * q->shape[0]);
    }
}

/* `loaded` counts the keys that are in the panels. Those after the last that the mask shows cost
 * nothing. */
static void score_query(cpu_job *job, const score_space *s, cpu_piece keys, int64_t *loaded) {
    const cpu_attention_kernels *kernels = &job->kernels->attention;
    const tenon_operand *mask = job->node->inputs[3], *out = job->node->output;
    int64_t d = job->node->inputs[0]->shape[0], heads = job->node->inputs[0]->shape[2];
    int64_t shown = heads && d ? keys.count : 0;
    memset(s->scores, 0, TASK_KEYS * sizeof(float));
    if (mask) {
        cpu_decode(job->kernels, mask, cpu_row(mask, keys.at), keys.start, keys.count, s->scores);
    }
    while (shown > 0 && s->scores[shown - 1] == -INFINITY) {
        shown--;
    }
    if (shown > 0) {
        load_query(job, s, keys.at);
    }
    for (int64_t first = 0; first < shown; first += kernels->tile_rows) {
        float *panel = s->panels + first * d;
        if (first == *loaded) {
            load_panel(job, s, panel, keys.start + first, keys.at.i3);
            *loaded += kernels->tile_rows;
        }
        kernels->multiply(
            &(cpu_tile_product){s->products, panel, s->queries, d, 1, d, heads, false});
        kernels->add_rectified(s->scores + first, s->products, s->weights, heads);
    }
    cpu_store(job, out, cpu_row(out, keys.at), keys.start, keys.count, s->scores);
}

static void run_tasks(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const int64_t *n = job->node->output->shape;
    score_space s = carve(&(cpu_carver){scratch, 0}, job->kernels, job->node->inputs[0]);
    int64_t across = cpu_divide_up(n[0], TASK_KEYS), down = cpu_divide_up(n[1], TASK_QUERIES);
    for (int64_t task = begin; task < end; task++) {
        int64_t start = task % across * TASK_KEYS, first = task / across % down * TASK_QUERIES,
                loaded = 0;
        cpu_piece keys = {
            {first, 0, task / across / down}, start, cpu_min(TASK_KEYS, n[0] - start)};
        for (; keys.at.i1 < cpu_min(first + TASK_QUERIES, n[1]); keys.at.i1++) {
            score_query(job, &s, keys, &loaded);
        }
    }
}

static const char *query(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    cpu_carver carver = {0};
    carve(&carver, &device->kernels, node->inputs[0]);
    bid->thread_workspace_bytes = carver.used;
    bid->nanoseconds = cpu_estimate(
        device, node, (double)tenon_elements(node->inputs[0]) * (double)node->output->shape[0]);
    return NULL;
}

static void run(cpu_job *job) {
    const int64_t *n = job->node->output->shape;
    cpu_for_each(job, cpu_divide_up(n[0], TASK_KEYS) * cpu_divide_up(n[1], TASK_QUERIES) * n[3],
                 run_tasks);
}

const cpu_op cpu_key_scores = {query, run};

/* The ops that write constants: fill and the masks. */
#include "ops.h"
#include "rows.h"

#include <math.h>

static const char *query_pieces(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    bid->thread_workspace_bytes = CPU_PIECE * sizeof(float);
    return device->kernels.codecs[node->output->type].encode ? NULL
                                                             : "it writes no integers but i32";
}

static void fill_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_fill_params *params = job->node->params;
    const tenon_operand *out = job->node->output;
    for (int64_t i = begin; i < end; i++) {
        cpu_piece piece = cpu_piece_of(out, i);
        char *row = cpu_row(out, piece.at);
        float *values = cpu_target(out, row, piece.start, scratch);
        if (params->step == 0) { /* which keeps -0 */
            cpu_set_floats(values, params->value, piece.count);
        } else {
            job->kernels->ramp(values, params->value, params->step, piece.start, piece.count);
        }
        cpu_store(job, out, row, piece.start, piece.count, values);
    }
}

static void diagonal_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_diagonal_mask_params *params = job->node->params;
    const tenon_operand *x = job->node->inputs[0], *out = job->node->output;
    for (int64_t i = begin; i < end; i++) {
        cpu_piece piece = cpu_piece_of(out, i);
        char *row = cpu_row(out, piece.at);
        float *values = cpu_target(out, row, piece.start, scratch);
        int64_t kept =
            cpu_min(cpu_max(piece.at.i1 + params->diagonal + 1 - piece.start, 0), piece.count);
        cpu_decode(job->kernels, x, cpu_row(x, piece.at), piece.start, kept, values);
        cpu_set_floats(values + kept, params->value, piece.count - kept);
        cpu_store(job, out, row, piece.start, piece.count, values);
    }
}

typedef struct sparse_row {
    float *values;
    const float *mask;
    int64_t cells;
} sparse_row;

static void keep_cell(const sparse_row *r, int64_t cell) {
    if (cell >= 0 && cell < r->cells) {
        r->values[cell] = r->mask[cell];
    }
}

static void keep_cells(const sparse_row *r, const tenon_operand *list, cpu_place at) {
    const char *cells = cpu_row(list, at);
    for (int64_t i = 0; i < list->shape[0]; i++) {
        keep_cell(r, cpu_index(list, cells, i));
    }
}

static void keep_picks(const sparse_row *r, const tenon_node *node, cpu_place at) {
    const tenon_operand *picks = node->inputs[1], *scores = node->inputs[2],
                        *members = node->inputs[3];
    int64_t choices = scores ? scores->shape[0] : members ? members->shape[1] : r->cells;
    const char *list = cpu_row(picks, at), *score = scores ? cpu_row(scores, at) : NULL;
    for (int64_t i = 0; i < picks->shape[0]; i++) {
        int64_t pick = cpu_index(picks, list, i);
        if (pick < 0 || pick >= choices ||
            (scores && !(*(const float *)(score + pick * scores->strides[0]) > -INFINITY))) {
            continue;
        }
        if (members) {
            keep_cells(r, members, (cpu_place){pick, 0, 0});
        } else {
            keep_cell(r, pick);
        }
    }
}

static void sparse_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_operand *mask = job->node->inputs[0], *extra = job->node->inputs[4];
    const tenon_operand *out = job->node->output;
    int64_t cells = out->shape[0];
    float *spare = scratch;
    for (int64_t i = begin; i < end; i++) {
        cpu_place at = cpu_place_of(out, i);
        char *row = cpu_row(out, at);
        sparse_row r = {cpu_target(out, row, 0, spare),
                        cpu_load(job->kernels, mask, cpu_row(mask, at), 0, cells, spare + cells),
                        cells};
        cpu_set_floats(r.values, -INFINITY, cells);
        keep_picks(&r, job->node, at);
        if (extra) {
            keep_cells(&r, extra, at);
        }
        cpu_store(job, out, row, 0, cells, r.values);
    }
}

static const char *query_sparse(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    (void)device;
    bid->thread_workspace_bytes = 2 * node->output->shape[0] * sizeof(float);
    return NULL;
}

static void run_fill(cpu_job *job) {
    cpu_for_pieces(job, job->node->output, fill_range);
}

static void run_diagonal(cpu_job *job) {
    cpu_for_pieces(job, job->node->output, diagonal_range);
}

static void run_sparse(cpu_job *job) {
    cpu_for_ranges(job, tenon_rows(job->node->output), job->node->output->shape[0], sparse_range);
}

const cpu_op cpu_fill = {query_pieces, run_fill};
const cpu_op cpu_diagonal_mask = {query_pieces, run_diagonal};
const cpu_op cpu_sparse_mask = {query_sparse, run_sparse};

/* mix_rows, and sinkhorn, which makes its weights. */
#include "ops.h"
#include "rows.h"

static const char *query_mix(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    int64_t sources = node->inputs[0]->shape[1];
    bid->thread_workspace_bytes = (2L * CPU_PIECE + sources) * sizeof(float);
    bid->nanoseconds =
        cpu_estimate(device, node, 4 * (double)sources * (double)tenon_elements(node->output));
    return NULL;
}

static void mix_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const cpu_kernels *kernels = job->kernels;
    const tenon_operand *x = job->node->inputs[0], *weights = job->node->inputs[1],
                        *base = job->node->inputs[2], *out = job->node->output;
    float *spare = scratch, *source = spare + CPU_PIECE, *factors = source + CPU_PIECE;
    for (int64_t i = begin; i < end; i++) {
        cpu_piece piece = cpu_piece_of(out, i);
        char *row = cpu_row(out, piece.at);
        float *sums = cpu_target(out, row, piece.start, spare);
        if (base) {
            cpu_decode(kernels, base, cpu_row(base, piece.at), piece.start, piece.count, sums);
        } else {
            memset(sums, 0, piece.count * sizeof *sums);
        }
        cpu_decode(kernels, weights, cpu_row(weights, piece.at), 0, x->shape[1], factors);
        for (int64_t k = 0; k < x->shape[1]; k++) {
            const char *from = tenon_row_at(x, k, piece.at.i2, piece.at.i3);
            kernels->add_scaled(sums, cpu_load(kernels, x, from, piece.start, piece.count, source),
                                factors[k], piece.count);
        }
        cpu_store(job, out, row, piece.start, piece.count, sums);
    }
}

static void run_mix(cpu_job *job) {
    cpu_for_pieces(job, job->node->output, mix_range);
}

static const char *query_sinkhorn(const cpu_device *device, const tenon_node *node,
                                  tenon_bid *bid) {
    const tenon_sinkhorn_params *params = node->params;
    int64_t n = node->output->shape[0];
    bid->thread_workspace_bytes = (n * n * device->kernels.attention.lanes + n) * sizeof(float);
    bid->nanoseconds = cpu_estimate(
        device, node, 16 * (double)params->rounds * (double)tenon_elements(node->output));
    return NULL;
}

/* An item is a matrix for each lane. */
static void sinkhorn_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_operand *x = job->node->inputs[0], *out = job->node->output;
    int64_t n = x->shape[0], lanes = job->kernels->attention.lanes;
    const int64_t bytes = sizeof(float);
    float *squares = scratch, *line = squares + n * n * lanes;
    for (int64_t first = begin * lanes * n; first < end * lanes * n; first += lanes * n) {
        int64_t rows = cpu_min(lanes * n, tenon_rows(x) - first);
        memset(squares, 0, n * n * lanes * bytes);
        for (int64_t i = 0; i < rows; i++) {
            cpu_decode(job->kernels, x, cpu_row(x, cpu_place_of(x, first + i)), 0, n, line);
            cpu_copy_strided((char *)&squares[i % n * n * lanes + i / n], lanes * bytes,
                             (char *)line, bytes, bytes, n);
        }
        job->kernels->sinkhorn(squares, n, job->node->params);
        for (int64_t i = 0; i < rows; i++) {
            cpu_copy_strided((char *)line, bytes, (char *)&squares[i % n * n * lanes + i / n],
                             lanes * bytes, bytes, n);
            cpu_store(job, out, cpu_row(out, cpu_place_of(out, first + i)), 0, n, line);
        }
    }
}

static void run_sinkhorn(cpu_job *job) {
    const tenon_sinkhorn_params *params = job->node->params;
    const int64_t *n = job->node->output->shape, lanes = job->kernels->attention.lanes;
    cpu_for_ranges(job, cpu_divide_up(n[2] * n[3], lanes), n[0] * n[1] * lanes * params->rounds,
                   sinkhorn_range);
}

const cpu_op cpu_mix_rows = {query_mix, run_mix};
const cpu_op cpu_sinkhorn = {query_sinkhorn, run_sinkhorn};

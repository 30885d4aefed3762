/* Ops whose every value comes from the same place in one or two inputs. */
#include "ops.h"
#include "rows.h"

static const char *query(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    (void)device;
    bid->thread_workspace_bytes = sizeof(float) * 2 * CPU_PIECE;
    return tenon_type_is_float(node->output->type) ? NULL : "its results are floats";
}

static const float *load(const cpu_job *job, uint32_t input, cpu_piece piece, float *spare) {
    const tenon_operand *x = job->node->inputs[input];
    return cpu_load(job->kernels, x, cpu_row(x, piece.at), piece.start, piece.count, spare);
}

static void run_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_operand *out = job->node->output;

    float *spare = scratch;
    for (int64_t i = begin; i < end; i++) {
        cpu_piece piece = cpu_piece_of(out, i);
        char *row = cpu_row(out, piece.at);
        float *values = cpu_target(out, row, piece.start, spare);
        const float *first = load(job, 0, piece, spare);
        const float *second =
            job->node->input_count > 1 ? load(job, 1, piece, spare + CPU_PIECE) : first;
        job->kernels->maps[job->node->op](values, first, second, piece.count, job->node->params);
        cpu_store(job, out, row, piece.start, piece.count, values);
    }
}

static void run(cpu_job *job) {
    cpu_for_pieces(job, job->node->output, run_range);
}

const cpu_op cpu_elementwise = {query, run};

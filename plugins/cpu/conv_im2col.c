/* im2col. Values move as they are stored, and are converted only if the types differ. */
#include "conv_taps.h"
#include "ops.h"

/* Gathers a piece of a row; `bytes` is the size of a value, and a constant where this is inlined.
 */
static inline void gather_window(const tenon_node *node, cpu_piece piece, size_t bytes, char *to) {
    const tenon_window_params window = *(const tenon_window_params *)node->params;
    const tenon_operand x = *node->inputs[0];
    int64_t kx = piece.start % window.kernel[0], line = piece.start / window.kernel[0];
    int64_t ky = line % window.kernel[1], channel = line / window.kernel[1];
    for (const char *end = to + piece.count * bytes; to < end; kx = 0) {
        int64_t y = cpu_tap(&window, 1, piece.at.i2, ky);
        const char *row =
            y >= 0 && y < x.shape[1] ? tenon_row_at(&x, y, channel, piece.at.i3) : NULL;
        for (; kx < window.kernel[0] && to < end; kx++, to += bytes) {
            int64_t column = cpu_tap(&window, 0, piece.at.i1, kx);
            if (row && column >= 0 && column < x.shape[0]) {
                memcpy(to, row + column * x.strides[0], bytes);
            } else {
                memset(to, 0, bytes);
            }
        }
        if (++ky == window.kernel[1]) {
            ky = 0;
            channel++;
        }
    }
}

static void gather_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_operand *output = job->node->output;
    uint32_t type = job->node->inputs[0]->type;
    bool converts = type != output->type || !tenon_has_dense_rows(output);
    float *values = scratch;
    for (int64_t i = begin; i < end; i++) {
        cpu_piece piece = cpu_piece_of(output, i);
        char *row = cpu_row(output, piece.at);
        char *to = converts ? (char *)(values + CPU_PIECE) : row + piece.start * output->strides[0];
        if (type == TENON_TYPE_F32) {
            gather_window(job->node, piece, sizeof(float), to);
        } else {
            gather_window(job->node, piece, sizeof(uint16_t), to);
        }
        if (converts) {
            job->kernels->codecs[type].decode(values, to, piece.count);
            cpu_store(job, output, row, piece.start, piece.count, values);
        }
    }
}

static const char *query_im2col(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    (void)device, (void)node;
    bid->thread_workspace_bytes = sizeof(float) * 2 * CPU_PIECE;
    return NULL;
}

static void run_im2col(cpu_job *job) {
    cpu_for_pieces(job, job->node->output, gather_range);
}

const cpu_op cpu_im2col = {query_im2col, run_im2col};

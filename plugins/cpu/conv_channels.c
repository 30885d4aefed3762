#include "conv_channels.h"

#include "rows.h"
#include "transpose.h"

enum { CHANNELS = CPU_TAP_CHANNELS, PIXELS = 64, MOST_TAPS = 16, FEW_PIXELS = 16 };

typedef struct channel_space {
    float filters[MOST_TAPS][CHANNELS], x[PIXELS + MOST_TAPS][CHANNELS], sums[CHANNELS];
} channel_space;

bool cpu_is_by_channels(const tenon_node *node) {
    const tenon_window_params *window = node->params;
    const tenon_operand *filters = node->inputs[0], *x = node->inputs[1], *out = node->output;
    bool is_depthwise = filters->shape[2] == 1 && filters->shape[3] == x->shape[2];
    bool is_plain_line = filters->shape[1] == 1 && x->shape[1] == 1 && window->stride[0] == 1 &&
                         window->dilation[0] == 1 && window->padding[0] == 0 &&
                         window->padding[1] == 0;
    return is_depthwise && is_plain_line && filters->shape[0] <= MOST_TAPS &&
           cpu_has_f32_rows(filters) && cpu_has_f32_rows(x) &&
           (out->shape[0] < FEW_PIXELS || out->strides[2] == tenon_row_bytes(out->type, 1));
}

int64_t cpu_by_channels_scratch_bytes(void) {
    return sizeof(channel_space);
}

/* The state is the output with its pixels and channels swapped. */
static void convolve_range(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const tenon_operand *filters = job->node->inputs[0], *x = job->node->inputs[1],
                        *out = job->state;
    const int64_t taps = filters->shape[0], blocks = cpu_divide_up(out->shape[0], CHANNELS);
    channel_space *s = scratch;
    for (int64_t i = begin; i < end; i++) {
        int64_t first = i % blocks * CHANNELS, batch = i / blocks;
        int64_t channels = cpu_min(CHANNELS, out->shape[0] - first);
        if (channels < CHANNELS) {
            memset(s, 0, sizeof *s);
        }
        job->kernels->transpose((char *)s->filters, sizeof *s->filters,
                                tenon_row_at(filters, 0, 0, first), filters->strides[3], channels,
                                taps, sizeof(float));
        for (int64_t start = 0; start < out->shape[2]; start += PIXELS) {
            int64_t pixels = cpu_min(PIXELS, out->shape[2] - start);
            job->kernels->transpose((char *)s->x, sizeof *s->x,
                                    (const char *)tenon_row_at(x, 0, first, batch) +
                                        start * sizeof(float),
                                    x->strides[2], channels, pixels + taps - 1, sizeof(float));
            for (int64_t pixel = 0; pixel < pixels; pixel++) {
                job->kernels->sum_taps(s->sums, s->filters[0], s->x[pixel], taps);
                cpu_store(job, out, tenon_row_at(out, 0, start + pixel, batch), first, channels,
                          s->sums);
            }
        }
    }
}

void cpu_convolve_by_channels(cpu_job *job) {
    tenon_operand out = *job->node->output;
    cpu_swap_dimensions(&out, 0, 2);
    job->state = &out;
    cpu_for_ranges(job, cpu_divide_up(out.shape[0], CHANNELS) * out.shape[3],
                   CHANNELS * (out.shape[2] + 2 * job->node->inputs[0]->shape[0]), convolve_range);
    job->state = NULL;
}

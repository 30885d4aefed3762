/* conv_2d, in f32. A block of im2col plays the weight of the tile GEMM and the filters play its
 * columns, so that lanes run along the image both when it is read and when the result is written.
 * The workspace is the filters as f32, and a fixed amount for each thread. */
#include "conv_channels.h"
#include "conv_taps.h"
#include "ops.h"
#include "tiles.h"

enum {
    BLOCK_PIXELS = CPU_MOST_TILE_ROWS,
    BLOCK_DEPTH = 512,   /* whole spans */
    BLOCK_FILTERS = 256, /* they share the gathering of a block */
    FEWEST_FILTERS = 4   /* in a group; with fewer, as when depthwise, taps are added directly */
};

typedef struct convolution {
    const tenon_operand *kernel, *x;
    const cpu_weight_kernels *floats;
    int64_t groups, filters, depth; /* the last two of one group */
    int64_t span_stride;
} convolution;

static convolution describe(const cpu_kernels *kernels, const tenon_node *node) {
    const tenon_window_params *window = node->params;
    const int64_t *shape = node->inputs[0]->shape;
    convolution c = {node->inputs[0], node->inputs[1], &kernels->weights[TENON_TYPE_F32],
                     .groups = cpu_max(window->groups, 1), .depth = shape[0] * shape[1] * shape[2]};
    c.filters = shape[3] / c.groups;
    c.span_stride = shape[3] * c.floats->form.span_bytes;
    return c;
}

static bool is_direct(const convolution *c) {
    return c->filters < FEWEST_FILTERS || c->depth == 0;
}

/* Value `index` of a group's filters belongs to this tap. */
static cpu_tap_source tap_at(const convolution *c, int64_t group, int64_t index) {
    const int64_t *shape = c->kernel->shape;
    int64_t line = index / shape[0];
    return (cpu_tap_source){c->x, index % shape[0], line % shape[1],
                            group * shape[2] + line / shape[1], 0};
}

static void next_tap(const convolution *c, cpu_tap_source *tap) {
    if (++tap->kx == c->kernel->shape[0]) {
        tap->kx = 0;
        if (++tap->ky == c->kernel->shape[1]) {
            tap->ky = 0;
            tap->channel++;
        }
    }
}

/* Decodes `count` values of one filter, from value `start`. */
static void decode_filter(const cpu_job *job, int64_t filter, int64_t start, int64_t count,
                          float *to) {
    const tenon_operand *kernel = job->node->inputs[0];
    if (tenon_is_dense(kernel)) {
        const char *first = tenon_row_at(kernel, 0, 0, filter);
        job->kernels->codecs[kernel->type].decode(to, first + tenon_row_bytes(kernel->type, start),
                                                  count);
        return;
    }
    for (int64_t done = 0, part; done < count; done += part) {
        cpu_tap_source tap = tap_at(job->state, 0, start + done);
        part = cpu_min(kernel->shape[0] - tap.kx, count - done);
        cpu_decode(job->kernels, kernel, tenon_row_at(kernel, tap.ky, tap.channel, filter), tap.kx,
                   part, to + done);
    }
}

static void convolve_directly(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const convolution *c = job->state;
    float *sums = scratch, *taps = sums + CPU_PIECE, *weights = taps + CPU_PIECE;
    for (int64_t i = begin; i < end; i++) {
        cpu_pixels pixels = cpu_pixel_block(job->node->output, CPU_PIECE, i);
        cpu_tap_source tap = tap_at(c, pixels.channel / c->filters, 0);
        memset(sums, 0, pixels.count * sizeof *sums);
        for (int64_t k = 0; k < c->depth; k++, next_tap(c, &tap)) {
            if (k % BLOCK_DEPTH == 0) {
                decode_filter(job, pixels.channel, k, cpu_min(BLOCK_DEPTH, c->depth - k), weights);
            }
            cpu_gather_tap(job, &pixels, &tap, taps);
            job->kernels->add_scaled(sums, taps, weights[k % BLOCK_DEPTH], pixels.count);
        }
        cpu_store_pixels(job, &pixels, sums);
    }
}

static char *prepared_filter(const cpu_job *job, int64_t filter, int64_t start) {
    const convolution *c = job->state;
    const cpu_column_form *form = &c->floats->form;
    return (char *)job->launch->workspace + start / form->span_length * c->span_stride +
           filter * form->span_bytes;
}

static void prepare_filters(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const convolution *c = job->state;
    for (int64_t filter = begin; filter < end; filter++) {
        for (int64_t start = 0; start < c->depth; start += BLOCK_DEPTH) {
            int64_t count = cpu_min(BLOCK_DEPTH, c->depth - start);
            decode_filter(job, filter, start, count, scratch);
            c->floats->form.prepare(prepared_filter(job, filter, start), c->span_stride, scratch,
                                    count, 0, 0);
        }
    }
}

typedef struct block_space {
    float *strips, *taps;
    float *sums, *part; /* [filter][pixel] */
    void *tiles;
} block_space;

static block_space carve(cpu_carver *carver, const cpu_kernels *kernels) {
    block_space space;
    space.strips = cpu_carve_floats(carver, (int64_t)BLOCK_DEPTH * BLOCK_PIXELS);
    space.taps = cpu_carve_floats(carver, BLOCK_PIXELS);
    space.sums = cpu_carve_floats(carver, (int64_t)BLOCK_FILTERS * BLOCK_PIXELS);
    space.part = cpu_carve_floats(carver, (int64_t)BLOCK_FILTERS * BLOCK_PIXELS);
    space.tiles = cpu_carve(carver, cpu_tiles_scratch_bytes(kernels, TENON_TYPE_F32));
    return space;
}

/* Writes `depth` taps of `rows` windows as packed f32 rows. Those past the pixels are zeros. */
static void gather_strips(const cpu_job *job, const cpu_pixels *pixels, cpu_tap_source tap,
                          int64_t depth, int64_t rows, const block_space *space) {
    enum { QUAD = 4 }; /* divides any strip, and moves in one instruction */
    const convolution *c = job->state;
    int64_t lanes = c->floats->strip_rows;
    memset(space->taps, 0, BLOCK_PIXELS * sizeof(float));
    for (int64_t k = 0; k < depth; k++, next_tap(c, &tap)) {
        cpu_gather_tap(job, pixels, &tap, space->taps);
        for (int64_t row = 0; row < rows; row += lanes) {
            for (int64_t i = 0; i < lanes; i += QUAD) {
                memcpy(space->strips + row * depth + k * lanes + i, space->taps + row + i,
                       QUAD * sizeof(float));
            }
        }
    }
}

/* Computes the pixels in `filters` channels of one group, from their own channel on. */
static void convolve_block(cpu_job *job, cpu_pixels pixels, int64_t filters,
                           const block_space *space) {
    const convolution *c = job->state;
    int64_t rows = cpu_round_up(pixels.count, c->floats->tile_rows);
    for (int64_t start = 0; start < c->depth; start += BLOCK_DEPTH) {
        int64_t depth = cpu_min(BLOCK_DEPTH, c->depth - start);
        gather_strips(job, &pixels, tap_at(c, pixels.channel / c->filters, start), depth, rows,
                      space);
        tenon_operand windows = tenon_dense(TENON_TYPE_F32, depth, rows, 1, 1);
        windows.flags = TENON_OPERAND_PACKED;
        cpu_tiles tiles = {.weight = &windows,
                           .matrix = (const char *)space->strips,
                           .rows = rows,
                           .columns = prepared_filter(job, pixels.channel, start),
                           .span_stride = c->span_stride,
                           .column_count = filters,
                           .sums = start ? space->part : space->sums,
                           .sums_stride = rows};
        cpu_multiply_tiles(job->kernels, &tiles, space->tiles);
        if (start) {
            job->kernels->add_scaled(space->sums, space->part, 1, filters * rows);
        }
    }
    for (int64_t i = 0; i < filters; i++, pixels.channel++) {
        cpu_store_pixels(job, &pixels, space->sums + i * rows);
    }
}

/* The output's shape, with one channel for each block of filters. */
static tenon_operand block_grid(const cpu_job *job) {
    const convolution *c = job->state;
    tenon_operand grid = *job->node->output;
    grid.shape[2] = c->groups * cpu_divide_up(c->filters, BLOCK_FILTERS);
    return grid;
}

static void convolve_blocks(cpu_job *job, int64_t begin, int64_t end, void *scratch) {
    const convolution *c = job->state;
    block_space space = carve(&(cpu_carver){scratch, 0}, job->kernels);
    tenon_operand grid = block_grid(job);
    int64_t per_group = grid.shape[2] / c->groups;
    for (int64_t i = begin; i < end; i++) {
        cpu_pixels pixels = cpu_pixel_block(&grid, BLOCK_PIXELS, i);
        int64_t first = pixels.channel % per_group * BLOCK_FILTERS;
        pixels.channel = pixels.channel / per_group * c->filters + first;
        convolve_block(job, pixels, cpu_min(BLOCK_FILTERS, c->filters - first), &space);
    }
}

static const char *query_conv(const cpu_device *device, const tenon_node *node, tenon_bid *bid) {
    convolution c = describe(&device->kernels, node);
    double products = (double)tenon_elements(node->output) * (double)c.depth;
    if (cpu_is_by_channels(node)) {
        bid->thread_workspace_bytes = cpu_by_channels_scratch_bytes();
        bid->nanoseconds = cpu_estimate(device, node, products);
        return NULL;
    }
    if (is_direct(&c)) {
        bid->thread_workspace_bytes = (2 * CPU_PIECE + BLOCK_DEPTH) * sizeof(float);
        bid->nanoseconds = cpu_estimate(device, node, products * CPU_TAP_COST);
        return NULL;
    }
    cpu_carver carver = {0};
    carve(&carver, &device->kernels);
    bid->thread_workspace_bytes = carver.used;
    bid->workspace_bytes = cpu_divide_up(c.depth, c.floats->form.span_length) * c.span_stride;
    bid->nanoseconds =
        cpu_estimate(device, node, products * (1 + CPU_TAP_COST / (double)c.filters));
    return NULL;
}

static void run_conv(cpu_job *job) {
    if (cpu_is_by_channels(job->node)) {
        cpu_convolve_by_channels(job);
        return;
    }
    convolution c = describe(job->kernels, job->node);
    job->state = &c;
    if (is_direct(&c)) {
        cpu_for_pixels(job, (double)c.depth, convolve_directly);
    } else {
        tenon_operand grid = block_grid(job);
        cpu_for_ranges(job, c.kernel->shape[3], c.depth, prepare_filters);
        cpu_for_each(job, cpu_pixel_blocks(&grid, BLOCK_PIXELS) * grid.shape[2] * grid.shape[3],
                     convolve_blocks);
    }
    job->state = NULL;
}

const cpu_op cpu_conv_2d = {query_conv, run_conv};

/* Convolution and pooling. A step makes a short piece of one output row, so scratch memory does not
 * grow with the image. */
#include "op.h"

#include <math.h>

enum { PIECE = 256 };

struct range {
    int64_t begin, end;
};

static int64_t tap(const tenon_window_params *window, int axis, int64_t i, int64_t k) {
    return i * window->stride[axis] + k * window->dilation[axis] - window->padding[axis];
}

/* How many of the points first + i * step, for i from 0 to count, lie before `limit`. */
static int64_t points_before(int64_t first, int64_t step, int64_t count, int64_t limit) {
    int64_t points = limit > first ? (limit - first + step - 1) / step : 0;
    return points < count ? points : count;
}

/* Which of those points lie in `places`. */
static struct range points_in(int64_t first, int64_t step, int64_t count, struct range places) {
    return (struct range){points_before(first, step, count, places.begin),
                          points_before(first, step, count, places.end)};
}

/* Loads those points of an image row, which may itself be outside the image. */
static void load_points(double *to, const tenon_operand *x, row at, int64_t first, int64_t step,
                        int64_t count, double outside) {
    for (int64_t i = 0; i < count; i++) {
        to[i] = outside;
    }
    struct range inside = points_in(first, step, count, (struct range){0, x->shape[0]});
    if (at.i1 >= 0 && at.i1 < x->shape[1] && inside.begin < inside.end) {
        tenon_operand points = *x;
        points.shape[0] = inside.end - inside.begin;
        points.offset += (uint64_t)((first + inside.begin * step) * x->strides[0]);
        points.strides[0] *= points.shape[0] > 1 ? step : 1;
        row_load(to + inside.begin, &points, at);
    }
}

static double value_at(const tenon_operand *x, row at, int64_t index) {
    double value;
    row_load_part(&value, x, at, index, 1);
    return value;
}

/* Part of an output row. */
struct piece {
    row at;
    int64_t start, count;
    double *values; /* its results */
    double *loaded; /* room for as many inputs */
};

static int64_t pieces_in_row(const tenon_operand *output) {
    return (output->shape[0] + PIECE - 1) / PIECE;
}

static struct piece start_piece(const job *task, row step, double initial) {
    int64_t pieces = pieces_in_row(task->output), start = step.i1 % pieces * PIECE;
    int64_t rest = task->output->shape[0] - start;
    struct piece piece = {{step.i1 / pieces, step.i2, step.i3},
                          start,
                          rest < PIECE ? rest : PIECE,
                          task->scratch,
                          task->scratch + PIECE};
    for (int64_t i = 0; i < piece.count; i++) {
        piece.values[i] = initial;
    }
    return piece;
}

static tenon_status store_piece(const job *task, const struct piece *piece) {
    row_store_part(task->output, piece->at, piece->start, piece->count, piece->values);
    return TENON_OK;
}

/* Loads tap (kx, ky) of each of the piece's windows from one channel. */
static void load_tap(const struct piece *piece, const tenon_window_params *window,
                     const tenon_operand *x, int64_t kx, int64_t ky, int64_t channel,
                     double outside) {
    row from = {tap(window, 1, piece->at.i1, ky), channel, piece->at.i3};
    load_points(piece->loaded, x, from, tap(window, 0, piece->start, kx), window->stride[0],
                piece->count, outside);
}

static tenon_status im2col(const job *task, row at) {
    const tenon_window_params *window = task->params;
    const tenon_operand *x = task->inputs[0];
    struct piece piece = start_piece(task, at, 0);
    for (int64_t i = 0; i < piece.count; i++) {
        int64_t kx = (piece.start + i) % window->kernel[0];
        int64_t line = (piece.start + i) / window->kernel[0];
        row from = {tap(window, 1, at.i2, line % window->kernel[1]), line / window->kernel[1],
                    at.i3};
        load_points(&piece.values[i], x, from, tap(window, 0, piece.at.i1, kx), 1, 1, 0);
    }
    return store_piece(task, &piece);
}

static tenon_status conv_2d(const job *task, row at) {
    const tenon_window_params *window = task->params;
    const tenon_operand *kernel = task->inputs[0];
    int64_t group = window->groups ? at.i2 / (kernel->shape[3] / window->groups) : 0;
    struct piece piece = start_piece(task, at, 0);
    for (int64_t z = 0; z < kernel->shape[2]; z++) {
        for (int64_t ky = 0; ky < kernel->shape[1]; ky++) {
            for (int64_t kx = 0; kx < kernel->shape[0]; kx++) {
                double weight = value_at(kernel, (row){ky, z, at.i2}, kx);
                load_tap(&piece, window, task->inputs[1], kx, ky, group * kernel->shape[2] + z, 0);
                for (int64_t i = 0; i < piece.count; i++) {
                    piece.values[i] += weight * piece.loaded[i];
                }
            }
        }
    }
    return store_piece(task, &piece);
}

/* The taps of window `i` that fall inside the image. */
static struct range taps_inside(const job *task, int axis, int64_t i) {
    const tenon_window_params *window = task->params;
    return points_in(tap(window, axis, i, 0), window->dilation[axis], window->kernel[axis],
                     (struct range){0, task->inputs[0]->shape[axis]});
}

/* Combines the taps of each window by the op's formula; `identity` changes nothing in it. */
static struct piece pool(const job *task, row at, double identity) {
    const tenon_window_params *window = task->params;
    struct piece piece = start_piece(task, at, identity);
    struct range rows = taps_inside(task, 1, piece.at.i1);
    for (int64_t ky = rows.begin; ky < rows.end; ky++) {
        for (int64_t kx = 0; kx < window->kernel[0]; kx++) {
            load_tap(&piece, window, task->inputs[0], kx, ky, at.i2, identity);
            for (int64_t i = 0; i < piece.count; i++) {
                piece.values[i] = task->op->binary(piece.values[i], piece.loaded[i]);
            }
        }
    }
    return piece;
}

static double larger(double a, double b) {
    return b > a || isnan(b) ? b : a;
}

static double sum(double a, double b) {
    return a + b;
}

static tenon_status max_pool(const job *task, row at) {
    struct piece piece = pool(task, at, -INFINITY);
    return store_piece(task, &piece);
}

static double taps_counted(const job *task, int axis, int64_t i) {
    const tenon_window_params *window = task->params;
    struct range inside = taps_inside(task, axis, i);
    return window->flags & TENON_WINDOW_SKIP_PADDING ? (double)(inside.end - inside.begin)
                                                     : window->kernel[axis];
}

static tenon_status mean_pool(const job *task, row at) {
    struct piece piece = pool(task, at, 0);
    double rows = taps_counted(task, 1, piece.at.i1);
    for (int64_t i = 0; i < piece.count; i++) {
        piece.values[i] /= fmax(1, rows * taps_counted(task, 0, piece.start + i));
    }
    return store_piece(task, &piece);
}

/* The reverse of load_tap: adds `weight` times each value of channel `z` of `x` to where its tap
 * (kx, ky) falls, if that is in the piece. */
static void spread_tap(const struct piece *piece, const tenon_window_params *window,
                       const tenon_operand *x, int64_t kx, int64_t ky, int64_t z, double weight) {
    struct range rows = points_in(tap(window, 1, 0, ky), window->stride[1], x->shape[1],
                                  (struct range){piece->at.i1, piece->at.i1 + 1});
    struct range columns = points_in(tap(window, 0, 0, kx), window->stride[0], x->shape[0],
                                     (struct range){piece->start, piece->start + piece->count});
    if (rows.begin < rows.end) {
        row_load_part(piece->loaded, x, (row){rows.begin, z, piece->at.i3}, columns.begin,
                      columns.end - columns.begin);
        for (int64_t i = columns.begin; i < columns.end; i++) {
            piece->values[tap(window, 0, i, kx) - piece->start] +=
                weight * piece->loaded[i - columns.begin];
        }
    }
}

static tenon_status conv_transpose_2d(const job *task, row at) {
    const tenon_operand *kernel = task->inputs[0];
    struct piece piece = start_piece(task, at, 0);
    for (int64_t z = 0; z < kernel->shape[3]; z++) {
        for (int64_t ky = 0; ky < kernel->shape[1]; ky++) {
            for (int64_t kx = 0; kx < kernel->shape[0]; kx++) {
                spread_tap(&piece, task->params, task->inputs[1], kx, ky, z,
                           value_at(kernel, (row){ky, at.i2, z}, kx));
            }
        }
    }
    return store_piece(task, &piece);
}

static tenon_status im2col_back(const job *task, row at) {
    const tenon_window_params *window = task->params;
    const tenon_operand *grad = task->inputs[0];
    tenon_operand images = *grad; /* [ow, oh, kw * kh * c, b] */
    for (int d = 0; d < 3; d++) {
        images.shape[d] = grad->shape[(d + 1) % 3];
        images.strides[d] = grad->strides[(d + 1) % 3];
    }
    struct piece piece = start_piece(task, at, 0);
    for (int64_t ky = 0; ky < window->kernel[1]; ky++) {
        for (int64_t kx = 0; kx < window->kernel[0]; kx++) {
            int64_t z = kx + window->kernel[0] * (ky + window->kernel[1] * at.i2);
            spread_tap(&piece, window, &images, kx, ky, z, 1);
        }
    }
    return store_piece(task, &piece);
}

static void measure_pieces(const tenon_node *node, work *needs, double taps) {
    needs->grid.i1 *= pieces_in_row(node->output);
    needs->scratch = (int64_t)2 * PIECE;
    needs->operations = taps * (40 + 3 * fmin((double)node->output->shape[0], PIECE));
}

static void measure_im2col(const tenon_node *node, work *needs) {
    measure_pieces(node, needs, 10);
}

static void measure_window(const tenon_node *node, work *needs) {
    const tenon_window_params *window = node->params;
    measure_pieces(node, needs, (double)window->kernel[0] * window->kernel[1]);
}

static void measure_convolution(const tenon_node *node, work *needs) {
    measure_pieces(node, needs,
                   (double)tenon_elements(node->inputs[0]) / (double)node->output->shape[2]);
}

const reference_op window_ops[] = {
    {TENON_OP_IM2COL, im2col, .measure = measure_im2col},
    {TENON_OP_CONV_2D, conv_2d, .measure = measure_convolution},
    {TENON_OP_CONV_TRANSPOSE_2D, conv_transpose_2d, .measure = measure_convolution},
    {TENON_OP_MAX_POOL, max_pool, .measure = measure_window, .binary = larger},
    {TENON_OP_MEAN_POOL, mean_pool, .measure = measure_window, .binary = sum},
    {TENON_OP_IM2COL_BACK, im2col_back, .measure = measure_window},
    {0},
};
